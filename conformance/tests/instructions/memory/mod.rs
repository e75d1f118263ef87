//! Memory instructions. Most cases are an [`access::Access`], which knows what its lanes reach.

mod access;
pub mod atomics;
pub mod buffer;
pub mod data_share;
pub mod direct;
mod form;
pub mod patterns;
pub mod pointers;
pub mod scalar;
pub mod transfers;
mod updates;

use gcnemu_isa_decode::{Generation, Processor};

/// Where gcnemu puts LDS and scratch among flat addresses. Kernels learn it from the queue.
pub const SHARED_BASE: u64 = 1 << 48;
pub const PRIVATE_BASE: u64 = 2 << 48;

/// A whole number of allocation units on every processor.
pub const LDS_BYTES: usize = 2560;

/// Some lanes of each quarter, without the first and the last.
pub const SOME_LANES: u64 = 0x7bde_f0f7_ad5b_f3b6;

/// The last word of a resource as compilers make it: only a data format, so that it is bound.
const RAW: u32 = 4 << 15;
/// In the same word: the lane is added to the index.
const ADD_LANE: u32 = 1 << 23;

fn resource(address: u64, stride: u32, records: u32, flags: u32) -> [u32; 4] {
    let high = (address >> 32) as u32 | stride << 16;
    [address as u32, high, records, flags]
}

/// The modifier that makes an atomic return the old value.
fn returning(processor: Processor) -> &'static str {
    if processor.generation() >= Generation::Cdna3 {
        "sc0"
    } else {
        "glc"
    }
}

pub fn dword(bytes: &[u8], at: usize) -> u32 {
    bytemuck::pod_read_unaligned(&bytes[at..at + 4])
}

pub fn set_dword(bytes: &mut [u8], at: usize, value: u32) {
    bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
}

/// `count` registers of a file, as the assembler spells them.
fn registers(file: char, first: usize, count: usize) -> String {
    format!("{file}[{first}:{}]", first + count - 1)
}

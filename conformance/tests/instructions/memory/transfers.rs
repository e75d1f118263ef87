//! Loads and stores of every width, through every form of address.

use gcnemu_isa_decode::{Generation, Processor};

use super::access::{Access, Part, Part::*, Width};
use super::form::Form;
use crate::harness::Case;

const fn load(names: [&'static str; 2], bytes: usize, signed: bool, part: Part) -> Width {
    Width {
        stores: false,
        names,
        bytes,
        signed,
        part,
    }
}

const fn store(names: [&'static str; 2], bytes: usize, part: Part) -> Width {
    Width {
        stores: true,
        ..load(names, bytes, false, part)
    }
}

/// For instructions that have their own names.
pub const fn plain(bytes: usize) -> Width {
    load(["", ""], bytes, false, Whole)
}

#[rustfmt::skip]
pub const WIDTHS: &[Width] = &[
    load(["load_ubyte",         "read_u8"],          1,  false, Whole),
    load(["load_sbyte",         "read_i8"],          1,  true,  Whole),
    load(["load_ushort",        "read_u16"],         2,  false, Whole),
    load(["load_sshort",        "read_i16"],         2,  true,  Whole),
    load(["load_dword",         "read_b32"],         4,  false, Whole),
    load(["load_dwordx2",       "read_b64"],         8,  false, Whole),
    load(["load_dwordx3",       "read_b96"],         12, false, Whole),
    load(["load_dwordx4",       "read_b128"],        16, false, Whole),
    load(["load_ubyte_d16",     "read_u8_d16"],      1,  false, LowHalf),
    load(["load_ubyte_d16_hi",  "read_u8_d16_hi"],   1,  false, HighHalf),
    load(["load_sbyte_d16",     "read_i8_d16"],      1,  true,  LowHalf),
    load(["load_sbyte_d16_hi",  "read_i8_d16_hi"],   1,  true,  HighHalf),
    load(["load_short_d16",     "read_u16_d16"],     2,  false, LowHalf),
    load(["load_short_d16_hi",  "read_u16_d16_hi"],  2,  false, HighHalf),
    store(["store_byte",         "write_b8"],         1,  Whole),
    store(["store_short",        "write_b16"],        2,  Whole),
    store(["store_dword",        "write_b32"],        4,  Whole),
    store(["store_dwordx2",      "write_b64"],        8,  Whole),
    store(["store_dwordx3",      "write_b96"],        12, Whole),
    store(["store_dwordx4",      "write_b128"],       16, Whole),
    store(["store_byte_d16_hi",  "write_b8_d16_hi"],  1,  HighHalf),
    store(["store_short_d16_hi", "write_b16_d16_hi"], 2,  HighHalf),
];

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = Vec::new();
    for form in Form::all(processor) {
        let slots = form.space().size() / 16 - 1;
        let access = Access::new(processor, form, |lane| (16 + lane * 7 % slots * 16) as i64);
        let mut accesses = vec![access];
        if processor.generation() >= Generation::Cdna2 {
            accesses.push(Access {
                file: 'a',
                ..access
            });
        }
        for access in accesses {
            cases.extend(WIDTHS.iter().filter_map(|&width| access.transfer(width)));
        }
    }
    cases
}

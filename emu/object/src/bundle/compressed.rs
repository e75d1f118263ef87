//! Compressed bundles: a `CCOB` header, and a plain bundle packed with zlib or zstd.

use std::io::Read;

use gcnemu_diagnostic::{Error, Result};
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};
use ruzstd::decoding::StreamingDecoder;

use super::corrupt;
use crate::number_at;

pub const MAGIC: &[u8] = b"CCOB";

/// The most that one bundle may unpack to.
pub const MAX_DECOMPRESSED_BYTES: u64 = 8 << 30;
/// Beyond a size that does no harm, a bundle that unpacks to so many times its own is taken for a bomb.
const MAX_RATIO: u64 = 1000;
const HARMLESS_BYTES: u64 = 256 << 20;
const CHUNK_BYTES: usize = 64 << 10;

enum Method {
    Zlib,
    Zstd,
}

pub struct Compressed<'a> {
    method: Method,
    packed: &'a [u8],
    plain_size: u64,
    /// The first half of the plain bundle's MD5.
    digest: u64,
}

impl<'a> Compressed<'a> {
    /// Reads the header at the start of `bytes`, and gives the bundle's size with it.
    pub fn parse(bytes: &'a [u8]) -> Result<(Self, usize)> {
        let short = || corrupt("it is cut short");
        let number = |at, size| number_at(bytes, at, size).ok_or_else(short);
        let (total_size, plain_size, header_size) = match number(4, 2)? {
            1 => (None, number(8, 4)?, 20),
            2 => (Some(number(8, 4)?), number(12, 4)?, 24),
            3 => (Some(number(8, 8)?), number(16, 8)?, 32),
            other => {
                return Err(Error::unsupported(format!(
                    "compressed offload bundle of version {other}; gcnemu reads 1 to 3"
                )));
            }
        };
        let method = match number(6, 2)? {
            0 => Method::Zlib,
            1 => Method::Zstd,
            other => {
                return Err(Error::unsupported(format!(
                    "offload bundle compressed by method {other}; gcnemu reads zlib and zstd"
                )));
            }
        };
        if plain_size > MAX_DECOMPRESSED_BYTES {
            return Err(Error::input(format!(
                "an offload bundle unpacks to {plain_size} bytes; the limit is {} GiB",
                MAX_DECOMPRESSED_BYTES >> 30
            )));
        }
        let end = total_size.map_or(bytes.len(), |size| size as usize);
        let mut bundle = Compressed {
            method,
            plain_size,
            digest: number(header_size - 8, 8)?,
            packed: bytes.get(header_size..end).ok_or_else(short)?,
        };
        let packed_size = bundle.packed.len() as u64;
        if plain_size > HARMLESS_BYTES.max(MAX_RATIO * packed_size) {
            return Err(Error::input(format!(
                "an offload bundle of {packed_size} bytes unpacks to {plain_size}; \
                 the limit is {} MiB, or {MAX_RATIO} times its size",
                HARMLESS_BYTES >> 20
            )));
        }
        if total_size.is_none() {
            // Only unpacking shows where a version 1 bundle ends.
            let (_, used) = bundle.decompress()?;
            bundle.packed = &bundle.packed[..used];
        }
        let size = header_size + bundle.packed.len();
        Ok((bundle, size))
    }

    pub fn unpack(&self) -> Result<Vec<u8>> {
        let (plain, _) = self.decompress()?;
        // LLVM's zstd frames have no checksum of their own.
        if md5::compute(&plain)[..8] != self.digest.to_le_bytes() {
            return Err(corrupt("its contents do not match its checksum"));
        }
        Ok(plain)
    }

    /// Gives the plain bytes, and how many packed ones they came from. Only address space is taken on
    /// the header's word.
    fn decompress(&self) -> Result<(Vec<u8>, usize)> {
        let mut input = self.packed;
        let mut plain = Vec::new();
        plain
            .try_reserve_exact(self.plain_size as usize + CHUNK_BYTES)
            .map_err(|_| {
                let size = self.plain_size;
                Error::input(format!(
                    "cannot unpack an offload bundle of {size} bytes: not enough memory"
                ))
            })?;
        match self.method {
            Method::Zstd => {
                // 128 MiB is the largest window that zstd uses unless told otherwise.
                let window = self.plain_size.clamp(128 << 20, 2 << 30);
                let decoder = StreamingDecoder::new_with_max_window_size(&mut input, window);
                let mut decoder = decoder.map_err(corrupt)?.take(self.plain_size + 1);
                decoder.read_to_end(&mut plain).map_err(corrupt)?;
            }
            Method::Zlib => {
                let mut state = InflateState::new_boxed(DataFormat::Zlib);
                let mut chunk = vec![0; CHUNK_BYTES];
                while plain.len() as u64 <= self.plain_size {
                    let step = inflate(&mut state, input, &mut chunk, MZFlush::None);
                    input = &input[step.bytes_consumed..];
                    plain.extend_from_slice(&chunk[..step.bytes_written]);
                    match step.status {
                        Ok(MZStatus::Ok) => {}
                        Ok(MZStatus::StreamEnd) => break,
                        _ => return Err(corrupt("its zlib stream is damaged")),
                    }
                }
            }
        }
        if plain.len() as u64 != self.plain_size {
            return Err(corrupt("it does not unpack to the size that it states"));
        }
        Ok((plain, self.packed.len() - input.len()))
    }
}

//! Finds the end of a code object or a bundle that a program gives by its address alone.

use gcnemu::{Error, Result};

use crate::pointer::In;

const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// How the compiler wraps a bundle for registration: a magic number, a version and a pointer.
const WRAPPER_MAGIC: &[u8] = b"FPIH";
const SECTION_WITHOUT_BYTES: u64 = 8;
const MAX_BYTES: u64 = 4 << 30;
const MAX_BUNDLE_ENTRIES: u64 = 1024;
const MAX_ID_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Image(In<u8>);

impl Image {
    pub fn new(start: In<u8>) -> Image {
        let image = Image(start);
        match image.starts_with(WRAPPER_MAGIC) {
            true => Image(start.cast().at(1).unwrap_or(In::NULL)),
            false => image,
        }
    }

    pub fn start(self) -> In<u8> {
        self.0
    }

    /// Stops at the first difference, since it may be a shorter string.
    fn starts_with(self, magic: &[u8]) -> bool {
        (magic.iter().enumerate()).all(|(at, &byte)| self.0.at(at) == Some(byte))
    }

    fn number(self, offset: u64, size: u64) -> u64 {
        let bytes = (offset..offset + size)
            .rev()
            .filter_map(|at| self.0.at(at as usize));
        bytes.fold(0, |number, byte| number << 8 | u64::from(byte))
    }

    pub fn size(self) -> Result<usize> {
        let size = if self.starts_with(b"\x7fELF\x02") {
            self.elf_size()
        } else if self.starts_with(BUNDLE_MAGIC) {
            self.bundle_size()
        } else if self.starts_with(b"CCOB") {
            match self.number(4, 2) {
                2 => Some(self.number(8, 4)),
                3 => Some(self.number(8, 8)),
                version => {
                    let message =
                        format!("a compressed bundle of version {version} in a program's memory");
                    return Err(Error::unsupported(message));
                }
            }
        } else {
            return Err(Error::input(
                "it is neither a code object nor an offload bundle",
            ));
        };
        let size = size.filter(|&size| size <= MAX_BYTES);
        size.map(|size| size as usize)
            .ok_or_else(|| Error::input("its header is corrupt"))
    }

    fn elf_size(self) -> Option<u64> {
        const SECTION_BYTES: u64 = 64;
        let (table, sections) = (self.number(0x28, 8), self.number(0x3c, 2));
        if table > MAX_BYTES {
            return None;
        }
        let headers = (0..sections).map(|index| table + index * SECTION_BYTES);
        let stored = headers.filter(|header| self.number(header + 4, 4) != SECTION_WITHOUT_BYTES);
        let ends = stored.map(|header| {
            self.number(header + 0x18, 8)
                .saturating_add(self.number(header + 0x20, 8))
        });
        ends.chain([table + sections * SECTION_BYTES]).max()
    }

    fn bundle_size(self) -> Option<u64> {
        let mut at = BUNDLE_MAGIC.len() as u64 + 8;
        let (entries, mut end) = (self.number(at - 8, 8), 0);
        for _ in 0..Some(entries).filter(|&count| count <= MAX_BUNDLE_ENTRIES)? {
            let [offset, size, id_bytes] = [0, 8, 16].map(|field| self.number(at + field, 8));
            end = end.max(offset.checked_add(size)?);
            at += 24 + Some(id_bytes).filter(|&bytes| bytes <= MAX_ID_BYTES)?;
        }
        Some(end.max(at))
    }
}

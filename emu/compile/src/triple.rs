//! Learns what LLVM IR was made for, which clang would overwrite while reading it.

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
const MODULE_BLOCK: u64 = 8;
const TRIPLE_RECORD: u64 = 2;
const ENTER_BLOCK: u64 = 1;
const PLAIN_RECORD: u64 = 3;

/// The target triple of text or bitcode, if it has one.
pub fn triple(ir: &[u8]) -> Option<String> {
    if ir.starts_with(BITCODE_MAGIC) {
        let at = 8 * BITCODE_MAGIC.len();
        return Bits { bytes: ir, at }.triple();
    }
    String::from_utf8_lossy(ir).lines().find_map(|line| {
        let rest = line.trim_start().strip_prefix("target")?.trim_start();
        Some(rest.strip_prefix("triple")?.split('"').nth(1)?.to_owned())
    })
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    /// LLVM writes the triple before it defines any abbreviation in the module's own block.
    fn triple(&mut self) -> Option<String> {
        let mut width = 2;
        loop {
            match self.fixed(width)? {
                ENTER_BLOCK => {
                    let (block, inner_width) = (self.variable(8)?, self.variable(4)?);
                    self.at = self.at.next_multiple_of(32);
                    let words = self.fixed(32)?;
                    match block {
                        MODULE_BLOCK => width = inner_width.min(32),
                        _ => self.at += 32 * words as usize,
                    }
                }
                PLAIN_RECORD => {
                    let (code, count) = (self.variable(6)?, self.variable(6)?);
                    let letters = (0..count).map(|_| Some(self.variable(6)? as u8 as char));
                    let text = letters.collect::<Option<String>>()?;
                    if code == TRIPLE_RECORD {
                        return Some(text);
                    }
                }
                _ => return None,
            }
        }
    }

    fn fixed(&mut self, width: u64) -> Option<u64> {
        (0..width).try_fold(0, |value, place| {
            let bit = self.bytes.get(self.at / 8)? >> (self.at % 8) & 1;
            self.at += 1;
            Some(value | u64::from(bit) << place)
        })
    }

    fn variable(&mut self, width: u64) -> Option<u64> {
        let (mut value, more) = (0, 1 << (width - 1));
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & !more) << shift;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }
}

//! DWARF's numbers of variable length.

use smallvec::SmallVec;

pub type Bytes = SmallVec<[u8; 10]>;

/// Padded to `least` bytes.
pub fn encode(mut value: i64, signed: bool, least: usize) -> Bytes {
    let mut bytes = Bytes::new();
    loop {
        let low = value as u8 & 0x7f;
        value = if signed {
            value >> 7
        } else {
            (value as u64 >> 7) as i64
        };
        let implied = -i64::from(signed && low & 0x40 != 0);
        if value == implied && bytes.len() + 1 >= least {
            bytes.push(low);
            return bytes;
        }
        bytes.push(low | 0x80);
    }
}

pub fn unsigned(value: u64) -> Bytes {
    encode(value as i64, false, 0)
}

pub fn signed(value: i64) -> Bytes {
    encode(value, true, 0)
}

//! HIP's printf, whose arguments take eight bytes each, and strings as many eights as they need.
//!
//! A call reaches the host as a message, or with `-mprintf-kind=buffered` as a record in the buffer.

use std::collections::HashMap;

use super::conversion::Conversion;
use super::{DAMAGED, expand};
use crate::number_at;

const SLOT_BYTES: usize = 8;

/// Takes a string and its padding. Triton ends an assertion's message with the data, not a zero.
fn take_string<'a>(data: &mut &'a [u8]) -> Option<&'a [u8]> {
    let last = (!data.is_empty()).then_some(data.len());
    let length = data.iter().position(|&byte| byte == 0).or(last)?;
    let padded = (length + 1).next_multiple_of(SLOT_BYTES).min(data.len());
    Some(&data.split_off(..padded)?[..length])
}

fn print(format: &[u8], mut data: &[u8], text: &mut Vec<u8>) {
    expand(format, text, |rest| {
        let mut slots = std::iter::from_fn(|| data.split_off(..SLOT_BYTES));
        let conversion = Conversion::parse(rest, &mut slots)?;
        if conversion.letter == b's' {
            return conversion.apply(take_string(&mut data)?);
        }
        match (conversion.letter, slots.next()?) {
            (b'n', _) => Some(Vec::new()),
            (_, slot) => conversion.apply(slot),
        }
    });
}

/// The text of a message, and whether it is for standard error.
pub fn message(mut data: &[u8]) -> Option<(Vec<u8>, bool)> {
    let is_error = data.split_off(..SLOT_BYTES)?[0] & 1 != 0;
    let mut text = Vec::new();
    print(take_string(&mut data)?, data, &mut text);
    Some((text, is_error))
}

/// The constant formats by their hashes, if the metadata is HIP's: `0:0:hash,format`.
pub(super) fn formats(descriptions: &[String]) -> Option<HashMap<u64, &str>> {
    let formats = descriptions.iter().map(|description| {
        let (hash, format) = description.strip_prefix("0:0:")?.split_once(',')?;
        Some((u64::from_str_radix(hash, 16).ok()?, format))
    });
    formats
        .collect::<Option<_>>()
        .filter(|_| !descriptions.is_empty())
}

/// Gives the size of the largest record. Each starts with its size, above two flags.
pub(super) fn print_records(
    formats: &HashMap<u64, &str>,
    mut records: &[u8],
    text: &mut Vec<u8>,
) -> Result<usize, &'static str> {
    const CONSTANT_FORMAT: u64 = 2;
    let mut largest = 0;
    while !records.is_empty() {
        let control = number_at(records, 0, 4).ok_or(DAMAGED)?;
        let size = control as usize >> 2;
        let record = records.split_off(..size).and_then(|record| record.get(4..));
        let mut data = record.ok_or(DAMAGED)?;
        let format = match control & CONSTANT_FORMAT {
            0 => take_string(&mut data),
            _ => (data.split_off(..SLOT_BYTES))
                .and_then(|hash| formats.get(&number_at(hash, 0, SLOT_BYTES)?))
                .map(|format| format.as_bytes()),
        };
        print(format.ok_or(DAMAGED)?, data, text);
        largest = largest.max(size);
    }
    Ok(largest)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_message_may_fill_its_last_word() {
        let message = super::message(b"\x01\0\0\0\0\0\0\0too big\n");
        assert_eq!(message, Some((b"too big\n".to_vec(), true)));
    }
}

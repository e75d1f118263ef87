//! The buffer that printf writes to.
//!
//! It starts with two 32-bit counts: the bytes of records so far, and the size of the whole buffer.
//! OpenCL's record is the 32-bit id of a call, and then its arguments, whose sizes are in the metadata.

mod conversion;
mod float;
pub mod hip;

use std::collections::HashMap;

use crate::number_at;
use conversion::Conversion;

const HEADER_BYTES: usize = 8;
const ID_BYTES: usize = 4;
const DAMAGED: &str = "the printf buffer is damaged or unfinished, so some output is missing";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printed {
    pub text: String,
    /// Why the text may not be all that was printed.
    pub warning: Option<&'static str>,
}

/// Makes a buffer empty and ready for a launch.
pub fn reset(buffer: &mut [u8]) {
    let capacity = u64::from(u32::try_from(buffer.len()).unwrap_or(u32::MAX));
    // A record that was reserved but never written must not show an earlier one.
    let used = number_at(buffer, 0, 4).unwrap_or_default() as usize;
    let written = buffer.len().min(HEADER_BYTES.saturating_add(used));
    buffer[..written].fill(0);
    if let Some(header) = buffer.first_chunk_mut::<HEADER_BYTES>() {
        *header = (capacity << 32).to_le_bytes();
    }
}

/// Formats the records of a buffer, given the metadata's descriptions of the calls.
pub fn format(formats: &[String], buffer: &[u8]) -> Printed {
    let mut text = Vec::new();
    let warning = print_records(formats, buffer, &mut text).err();
    Printed {
        text: String::from_utf8_lossy(&text).into_owned(),
        warning,
    }
}

fn print_records(
    formats: &[String],
    buffer: &[u8],
    text: &mut Vec<u8>,
) -> Result<(), &'static str> {
    let used = number_at(buffer, 0, 4).ok_or(DAMAGED)? as usize;
    let capacity = number_at(buffer, 4, 4).ok_or(DAMAGED)? as usize;
    let records = buffer[HEADER_BYTES..].get(..used);
    let written = records.unwrap_or(&buffer[HEADER_BYTES..]);
    let largest = match hip::formats(formats) {
        Some(formats) => hip::print_records(&formats, written, text)?,
        None => print_calls(formats, written, text)?,
    };
    // A call that finds no room leaves no trace.
    if records.is_none() {
        Err(DAMAGED)
    } else if largest != 0 && HEADER_BYTES + used + largest > capacity {
        Err("the printf buffer is full, so some output may be missing")
    } else {
        Ok(())
    }
}

/// Gives the size of the largest record that there could be.
fn print_calls(
    formats: &[String],
    mut rest: &[u8],
    text: &mut Vec<u8>,
) -> Result<usize, &'static str> {
    let mut calls: HashMap<u64, Option<Call>> = HashMap::new();
    for (id, call) in formats.iter().filter_map(|format| Call::parse(format)) {
        let known = calls.entry(id).or_insert_with(|| Some(call.clone()));
        known.take_if(|known| *known != call);
    }
    while !rest.is_empty() {
        let call = number_at(rest, 0, ID_BYTES).and_then(|id| calls.get(&id));
        let call = call.ok_or(DAMAGED)?.as_ref().ok_or(
            "printf calls from separately compiled objects share an id, so some output is missing",
        )?;
        let (record, after) = rest.split_at_checked(call.record_size()).ok_or(DAMAGED)?;
        call.print(&record[ID_BYTES..], text);
        rest = after;
    }
    let sizes = calls.values().flatten().map(Call::record_size);
    Ok(sizes.max().unwrap_or(0))
}

/// `convert` takes a conversion from the text after a `%`. One that is malformed, or has no
/// argument that fits it, is printed as it stands.
fn expand(
    format: &[u8],
    text: &mut Vec<u8>,
    mut convert: impl FnMut(&mut &[u8]) -> Option<Vec<u8>>,
) {
    let mut rest = format;
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        text.extend(&rest[..percent]);
        let start = &rest[percent..];
        rest = &start[1..];
        if let Some(after) = rest.strip_prefix(b"%") {
            text.push(b'%');
            rest = after;
            continue;
        }
        match convert(&mut rest) {
            Some(converted) => text.extend(converted),
            None => text.extend(&start[..start.len() - rest.len()]),
        }
    }
    text.extend(rest);
}

/// One printf call in the source.
#[derive(Clone, PartialEq)]
struct Call {
    sizes: Vec<u32>,
    format: String,
}

impl Call {
    fn parse(description: &str) -> Option<(u64, Call)> {
        let mut rest = description;
        let mut number = || {
            let (field, after) = rest.split_once(':')?;
            rest = after;
            field.parse::<u32>().ok()
        };
        let (id, count) = (number()?, number()?);
        let sizes = (0..count).map(|_| number()).collect::<Option<_>>()?;
        // LLVM escapes just these, and not the backslash itself.
        let escapes = [
            ("\\72", ":"),
            ("\\a", "\x07"),
            ("\\b", "\x08"),
            ("\\f", "\x0c"),
            ("\\n", "\n"),
            ("\\r", "\r"),
            ("\\v", "\x0b"),
        ];
        let format =
            (escapes.iter()).fold(rest.to_owned(), |text, (from, to)| text.replace(from, to));
        Some((id.into(), Call { sizes, format }))
    }

    fn record_size(&self) -> usize {
        ID_BYTES + self.sizes.iter().map(|&size| size as usize).sum::<usize>()
    }

    fn print(&self, mut data: &[u8], text: &mut Vec<u8>) {
        let mut arguments = (self.sizes.iter()).filter_map(|&size| data.split_off(..size as usize));
        expand(self.format.as_bytes(), text, |rest| {
            Conversion::parse(rest, &mut arguments)?.apply(arguments.next()?)
        });
    }
}

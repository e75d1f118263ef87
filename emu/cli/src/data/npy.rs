//! NumPy's `.npy` format, versions 1 to 3: a Python dictionary, then the elements.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use gcnemu::{Error, Result};

use super::array::{Array, Fill, Layout, Stored, unreadable};
use super::element::{Class, Element};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses a header past 10,000 bytes.
const MAX_HEADER: u64 = 1 << 17;

pub fn has_signature(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == MAGIC
}

/// Reads the header of a file of `length` bytes.
pub fn describe(path: &Path, length: u64) -> Result<Array> {
    let mut start = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_HEADER).read_to_end(&mut start))
        .map_err(|error| unreadable(path, error))?;
    parse(&start, path, length).map_err(|error| error.at(path.display()))
}

fn parse(start: &[u8], path: &Path, length: u64) -> Result<Array> {
    let damaged = || Error::input("the .npy header is damaged or cut short");
    let (header_length, rest) = match start.strip_prefix(MAGIC) {
        Some(&[1, 0, a, b, ref rest @ ..]) => (u32::from_le_bytes([a, b, 0, 0]), rest),
        Some(&[2 | 3, 0, a, b, c, d, ref rest @ ..]) => (u32::from_le_bytes([a, b, c, d]), rest),
        Some([] | [1..=3, ..]) => return Err(damaged()),
        Some(_) => return Err(Error::input("not version 1, 2 or 3 of the .npy format")),
        None => return Err(Error::input("not a .npy file: it lacks NumPy's signature")),
    };
    let header = rest.get(..header_length as usize).ok_or_else(damaged)?;
    let offset = (start.len() - rest.len() + header.len()) as u64;
    let header = String::from_utf8_lossy(header)
        .replace('"', "'")
        .replace(char::is_whitespace, "");
    let after = |key: &str| header.split_once(key).map(|(_, rest)| rest);
    let between = |key, end| Some(after(key)?.split_once(end)?.0);

    if after("'descr':[").is_some() {
        return Err(Error::input("a structured array cannot be read")
            .note("write its bytes to a .bin file with `tofile`"));
    }
    let descr = between("'descr':'", '\'').ok_or_else(damaged)?;
    let element = match descr.trim_start_matches(['<', '>', '|', '=']) {
        "b1" => Some(Element::U8),
        code => (Element::ALL.into_iter()).find(|&element| type_code(element) == code),
    };
    let element = element.ok_or_else(|| {
        Error::input(format!("elements of NumPy type `{descr}` cannot be read"))
            .note("integers, booleans and floats of up to 64 bits can")
    })?;
    let fortran_order = match after("'fortran_order':") {
        Some(rest) if rest.starts_with("True") => true,
        Some(rest) if rest.starts_with("False") => false,
        _ => return Err(damaged()),
    };
    let sizes = between("'shape':(", ')').ok_or_else(damaged)?;
    let mut shape = (sizes.split_terminator(','))
        .map(|size| size.trim_end_matches('L').parse().map_err(|_| damaged()))
        .collect::<Result<Vec<usize>>>()?;
    if shape.is_empty() {
        shape.push(1);
    }

    let layout = Layout::new(element, shape)?;
    let (needed, found) = (layout.bytes() as u64, length.saturating_sub(offset));
    if needed != found {
        return Err(Error::input(format!(
            "the header promises {layout}, {needed} bytes, but {found} follow"
        )));
    }
    let stored = Stored {
        path: path.into(),
        offset,
        big_endian: descr.starts_with('>'),
        fortran_order,
    };
    Ok(Array::new(layout, Fill::File(stored)))
}

/// NumPy has no bf16. It comes after f16 in `Element::ALL`, so reading never picks it.
fn type_code(element: Element) -> String {
    let letter = match element.class {
        Class::Signed => 'i',
        Class::Unsigned => 'u',
        Class::Float { .. } => 'f',
    };
    format!("{letter}{}", element.size)
}

/// Writes bf16 as f32, which holds it exactly.
pub fn write(out: &mut impl Write, layout: &Layout, bytes: &[u8]) -> io::Result<()> {
    let widened = layout.element == Element::BF16;
    let element = if widened {
        Element::F32
    } else {
        layout.element
    };
    let order = if element.size == 1 { '|' } else { '<' };
    let sizes: String = layout.shape.iter().map(|size| format!("{size},")).collect();
    let header = format!(
        "{{'descr': '{order}{}', 'fortran_order': False, 'shape': ({sizes}), }}",
        type_code(element)
    );
    // The elements start at a multiple of 64 bytes, after a line feed.
    let prefix = MAGIC.len() + 4;
    let length = (prefix + header.len() + 1).next_multiple_of(64) - prefix;
    out.write_all(&[MAGIC, &[1, 0], &(length as u16).to_le_bytes()].concat())?;
    writeln!(out, "{header:0$}", length - 1)?;
    if widened {
        (bytes.chunks(2)).try_for_each(|half| out.write_all(&[0, 0, half[0], half[1]]))
    } else {
        out.write_all(bytes)
    }
}

//! Buffers and registers as text.

use std::io::{self, Write};

use gcnemu::Result;

use crate::data::array::Layout;
use crate::registers::Values;
use crate::session::View;

const PER_LINE: usize = 8;
/// A row up to this long is printed on one line.
const LONGEST_ROW: usize = 32;

#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub name: &'a str,
    pub layout: &'a Layout,
    pub bytes: &'a [u8],
    hexadecimal: bool,
}

impl<'a> From<View<'a>> for Shown<'a> {
    fn from(view: View<'a>) -> Self {
        Shown {
            name: view.name,
            layout: &view.initial.layout,
            bytes: view.bytes,
            hexadecimal: false,
        }
    }
}

impl<'a> From<&'a Values> for Shown<'a> {
    fn from(values: &'a Values) -> Self {
        Shown {
            name: &values.name,
            layout: &values.layout,
            bytes: &values.bytes,
            hexadecimal: values.hexadecimal,
        }
    }
}

/// Every element, each line led by the index of its first.
pub fn print(out: &mut dyn Write, view: &Shown) -> io::Result<()> {
    let (layout, element) = (view.layout, view.layout.element);
    let (first, width) = (element.load(view.bytes, 0), 2 + 2 * element.size);
    if view.hexadecimal && (1..layout.count()).all(|at| element.load(view.bytes, at) == first) {
        let all = if layout.count() > 1 {
            " throughout"
        } else {
            ""
        };
        return writeln!(out, "{} = {first:#0width$x} ({first}){all}", view.name);
    }
    let row = layout.shape[layout.shape.len() - 1];
    let whole_rows = layout.shape.len() > 1 && row <= LONGEST_ROW;
    let per_line = if whole_rows { row } else { PER_LINE };
    let digits = (layout.count() - 1).to_string().len();
    writeln!(out, "{} ({layout})", view.name)?;
    let mut index = 0;
    for row in view.bytes.chunks(row * element.size) {
        for line in row.chunks(per_line * element.size) {
            write!(out, "  [{index:digits$}]")?;
            for number in element.numbers(line) {
                match view.hexadecimal {
                    true => write!(out, " {:#0width$x}", element.load(view.bytes, index))?,
                    false => write!(out, " {number}")?,
                }
                index += 1;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

/// How many elements changed, and a line of them from the first that did.
pub fn preview(view: &View) -> Result<Option<String>> {
    let layout = view.layout();
    let size = layout.element.size;
    let (mut changed, mut first) = (0usize, usize::MAX);
    view.initial.pieces(|start, before| {
        let after = &view.bytes[start * size..][..before.len()];
        if before == after {
            return;
        }
        for (index, (before, after)) in (start..).zip(before.chunks(size).zip(after.chunks(size))) {
            if before != after {
                changed += 1;
                first = first.min(index);
            }
        }
    })?;
    if changed == 0 {
        return Ok(None);
    }
    let numbers = layout.element.numbers(&view.bytes[first * size..]);
    let shown: Vec<String> = numbers.take(PER_LINE).map(|n| n.to_string()).collect();
    let count = layout.count();
    let more = if first + PER_LINE < count { " ..." } else { "" };
    Ok(Some(format!(
        "{} ({layout}): {changed} of {count} changed\n  [{first}] {}{more}",
        view.name,
        shown.join(" ")
    )))
}

//! How an argument is spelt, on the command line and in launch files alike.

use std::path::Path;

use gcnemu::{Error, Result, Sampler};

use super::array::{Array, Fill, Layout, has_extension};
use super::element::Element;
use super::npy;
use super::texture::{self, Texture};

/// Far above the 4 KiB that runtimes allow all of a kernel's arguments.
const MAX_VALUE_BYTES: usize = 1 << 20;
/// C promises 63 levels.
const MAX_NESTING: usize = 63;
const FORMS: &str =
    "an argument reads like i32=7, f32x2=1,2, {i32=1; f32=2}, f32:256=iota, in.npy or lds:1024";

pub enum Spelt {
    Value(Value),
    Buffer(Array),
    Local(u32),
    Image(Array, Texture),
    Sampler(Sampler),
}

/// An argument that is passed by value.
#[derive(Clone, Debug)]
pub struct Value {
    pub bytes: Vec<u8>,
    /// The type of a scalar, or of a vector's components.
    pub element: Option<Element>,
    alignment: usize,
}

/// Files are looked for in `folder`, and `seed` serves a `random` that names none.
pub fn parse(text: &str, folder: &Path, seed: u64) -> Result<Spelt> {
    let text = text.trim();
    let after_word = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let word = &text[..text.len() - after_word.len()];
    let rest = after_word.trim_start();
    let in_file = || {
        let path = folder.join(text);
        let array = Array::in_file(&path)?;
        // Its header would be taken for elements.
        if !array.typed && npy::has_signature(&path) {
            return Err(Error::input(format!(
                "{} is a NumPy array, so its name must end in .npy",
                path.display()
            ))
            .note(format!(
                "to pass its bytes as they are, give a type: {}=FILE.bin",
                array.layout
            )));
        }
        Ok(Spelt::Buffer(array))
    };
    match rest.chars().next() {
        Some('{') if word.is_empty() => value(text, 0).map(Spelt::Value),
        Some(':') if word.eq_ignore_ascii_case("lds") => {
            Ok(Spelt::Local(Element::U32.parse(&rest[1..])? as u32))
        }
        Some(':' | '=' | '[') if !is_type(word) && folder.join(text).exists() => in_file(),
        Some(':') if word.eq_ignore_ascii_case("sampler") => {
            texture::sampler(&rest[1..]).map(Spelt::Sampler)
        }
        Some(':') if word.to_ascii_lowercase().starts_with("image") => {
            let (description, contents) = split_contents(text);
            let (texture, layout) = Texture::parse(description)?;
            Ok(Spelt::Image(
                filled(layout, contents, folder, seed)?,
                texture,
            ))
        }
        Some(':') => buffer(word, &rest[1..], folder, seed).map(Spelt::Buffer),
        Some('=' | '[') => value(text, 0).map(Spelt::Value),
        _ if text.parse::<f64>().is_ok() => Err(Error::input(format!(
            "a number needs a type, as in i32={text} or f32={text}"
        ))),
        _ if text.contains(['.', '/']) => in_file(),
        _ => Err(Error::input("this is neither a value, a buffer nor a file").note(FORMS)),
    }
}

fn is_type(word: &str) -> bool {
    Element::named(word.split(['x', 'X']).next().unwrap_or(word)).is_some()
}

fn element(name: &str) -> Result<Element> {
    Element::named(name.trim()).ok_or_else(|| {
        let names = Element::ALL.map(|element| element.name).join(", ");
        Error::input(format!("unknown type `{}`", name.trim()))
            .note(format!("the types are {names}"))
            .note(FORMS)
    })
}

fn size(text: &str) -> Result<usize> {
    let digits = text.trim().replace('_', "");
    if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return Err(Error::input(format!(
            "`{text}` is not a number of elements"
        )));
    }
    // What overflows is refused by the caller's limit.
    Ok(digits.parse().unwrap_or(usize::MAX))
}

pub fn sizes(shape: &str) -> Result<Vec<usize>> {
    shape.split(['x', 'X']).map(size).collect()
}

fn list(element: Element, text: &str) -> Result<Vec<u64>> {
    let text = text.trim_end();
    let items = text.strip_suffix(',').unwrap_or(text).split(',');
    items.map(|item| element.parse(item)).collect()
}

fn buffer(type_name: &str, rest: &str, folder: &Path, seed: u64) -> Result<Array> {
    if let Some((scalar, width)) = type_name.split_once(['x', 'X'])
        && is_type(scalar)
    {
        let width = if width == "3" { "4" } else { width };
        return Err(Error::input(format!(
            "a buffer of N such vectors is spelt {scalar}:Nx{width}"
        )));
    }
    let (shape, contents) = split_contents(rest);
    let layout = Layout::new(element(type_name)?, sizes(shape)?)?;
    filled(layout, contents, folder, seed)
}

fn split_contents(text: &str) -> (&str, Option<&str>) {
    match text.split_once('=') {
        Some((description, contents)) => (description, Some(contents.trim())),
        None => (text, None),
    }
}

fn filled(layout: Layout, contents: Option<&str>, folder: &Path, seed: u64) -> Result<Array> {
    let Some(contents) = contents else {
        return Ok(Array::new(layout, Fill::Zeros));
    };
    let lower = contents.to_ascii_lowercase();
    let fill = if lower == "iota" {
        Fill::Iota
    } else if lower == "random" {
        Fill::Random { seed }
    } else if let Some(seed) = lower.strip_prefix("random:") {
        let seed = Element::U64.parse(seed)?;
        Fill::Random { seed }
    } else if ["bin", "npy"]
        .iter()
        .any(|format| has_extension(contents.as_ref(), format))
    {
        file_of(&layout, &folder.join(contents))?
    } else {
        let hint =
            "a buffer's contents are a list of numbers, iota, random, random:SEED or FILE.bin";
        let values = list(layout.element, contents).map_err(|error| error.note(hint))?;
        if values.len() > layout.count() {
            return Err(Error::input(format!(
                "{} values do not fit in {layout}",
                values.len()
            )));
        }
        Fill::List(values)
    };
    Ok(Array::new(layout, fill))
}

fn file_of(layout: &Layout, path: &Path) -> Result<Fill> {
    let file = Array::in_file(path)?;
    let (path, found) = (path.display(), &file.layout);
    if file.typed && found != layout {
        return Err(Error::input(format!("{path} holds {found}, not {layout}")));
    }
    if found.bytes() != layout.bytes() {
        return Err(Error::input(format!(
            "{path} has {} bytes, but {layout} takes {}",
            found.bytes(),
            layout.bytes()
        )));
    }
    Ok(file.fill)
}

/// A scalar, a vector, an array of either, or a struct, laid out as OpenCL C does.
fn value(text: &str, depth: usize) -> Result<Value> {
    let text = text.trim();
    if let Some(members) = text.strip_prefix('{') {
        return structure(members.strip_suffix('}').ok_or_else(unbalanced)?, depth);
    }
    let Some((type_name, values)) = text.split_once('=') else {
        return Err(Error::input(format!(
            "`{text}` is not of the form TYPE=VALUE"
        )));
    };
    let type_name = type_name.trim();
    let (vector, length) = match type_name.strip_suffix(']').and_then(|t| t.split_once('[')) {
        Some((vector, length)) => (vector, Some(size(length)?)),
        None => (type_name, None),
    };
    let (element, width) = match vector.split_once(['x', 'X']) {
        Some((scalar, width)) if is_type(scalar) => match size(width)? {
            width @ (2 | 3 | 4 | 8 | 16) => (element(scalar)?, width),
            _ => return Err(Error::input("a vector has 2, 3, 4, 8 or 16 components")),
        },
        _ => (element(vector)?, 1),
    };
    // A vector is aligned to its size, and one of three components takes the room of four.
    let alignment = width.next_power_of_two() * element.size;
    let vectors = length.unwrap_or(1);
    within_limit(vectors.saturating_mul(alignment))?;

    let (values, count) = (list(element, values)?, vectors * width);
    if values.len() != 1 && values.len() != count {
        let error = Error::input(format!(
            "{type_name} takes {}, not {}",
            crate::console::plural(count, "value"),
            values.len()
        ));
        return Err(match count {
            1 => error.note(format!("a buffer is spelt {element}:{}=…", values.len())),
            _ => error,
        });
    }
    let mut bytes = Vec::new();
    for index in 0..count {
        element.push(&mut bytes, values[index % values.len()]);
        if (index + 1) % width == 0 {
            pad(&mut bytes, alignment);
        }
    }
    let element = length.is_none().then_some(element);
    Ok(Value {
        bytes,
        element,
        alignment,
    })
}

fn structure(members: &str, depth: usize) -> Result<Value> {
    if depth >= MAX_NESTING {
        return Err(Error::input(format!(
            "structs nest at most {MAX_NESTING} deep"
        )));
    }
    let mut open = 0;
    let ends_member = |c| {
        open += i32::from(c == '{') - i32::from(c == '}');
        c == ';' && open == 0
    };
    let (mut bytes, mut alignment) = (Vec::new(), 1);
    for member in members.split(ends_member).filter(|m| !m.trim().is_empty()) {
        if !member.contains('{') && member.matches('=').count() > 1 {
            return Err(Error::input("the members of a struct are separated by `;`"));
        }
        let member = value(member, depth + 1)?;
        pad(&mut bytes, member.alignment);
        bytes.extend(member.bytes);
        within_limit(bytes.len())?;
        alignment = alignment.max(member.alignment);
    }
    pad(&mut bytes, alignment);
    within_limit(bytes.len())?;
    let element = None;
    Ok(Value {
        bytes,
        element,
        alignment,
    })
}

fn pad(bytes: &mut Vec<u8>, alignment: usize) {
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
}

fn within_limit(bytes: usize) -> Result<()> {
    match bytes {
        1..=MAX_VALUE_BYTES => Ok(()),
        _ => Err(Error::input(format!(
            "a value takes from 1 to {MAX_VALUE_BYTES} bytes"
        ))),
    }
}

fn unbalanced() -> Error {
    Error::input("a struct must end with `}`")
        .note("in a shell, put it in quotes: '{i32=1; f32=2}'")
}

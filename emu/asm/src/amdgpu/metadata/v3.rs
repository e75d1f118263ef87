//! The metadata of version 3 on: YAML in the source, and MessagePack in the note.

use std::fmt::Write;

use gcnemu_isa_decode::SyntaxError;
use gcnemu_object::{Access, AddressSpace, ValueKind};
use serde::Deserialize;

use super::schema::{Dialect, Member, Need::*, Shape, Shape::*};
use super::value::{Key, Value, loose_boolean, unsigned};
use super::yaml::{self, Node, double_quoted};

/// The key of the list of kernels, and that of each one's symbol.
pub const KERNEL_SYMBOLS: [&str; 2] = ["amdhsa.kernels", ".symbol"];

#[rustfmt::skip]
const DOCUMENT: Shape = Map(&[
    Member("amdhsa.version", Integers(2),   Required),
    Member("amdhsa.printf",  List(&Text),   Optional),
    Member("amdhsa.kernels", List(&KERNEL), Required),
]);

const LANGUAGES: &[&str] = &[
    "OpenCL C",
    "OpenCL C++",
    "HCC",
    "HIP",
    "OpenMP",
    "Assembler",
];

#[rustfmt::skip]
const KERNEL: Shape = Map(&[
    Member(".name",                       Text,             Required),
    Member(".symbol",                     Text,             Required),
    Member(".language",                   OneOf(LANGUAGES), Optional),
    Member(".language_version",           Integers(2),      Optional),
    Member(".args",                       List(&ARGUMENT),  Optional),
    Member(".reqd_workgroup_size",        Integers(3),      Optional),
    Member(".workgroup_size_hint",        Integers(3),      Optional),
    Member(".cluster_dims",               Integers(3),      Optional),
    Member(".vec_type_hint",              Text,             Optional),
    Member(".device_enqueue_symbol",      Text,             Optional),
    Member(".kernarg_segment_size",       Integer,          Required),
    Member(".group_segment_fixed_size",   Integer,          Required),
    Member(".private_segment_fixed_size", Integer,          Required),
    Member(".uses_dynamic_stack",         Bool,             Optional),
    Member(".workgroup_processor_mode",   Integer,          Optional),
    Member(".kernarg_segment_align",      Integer,          Required),
    Member(".wavefront_size",             Integer,          Required),
    Member(".sgpr_count",                 Integer,          Required),
    Member(".vgpr_count",                 Integer,          Required),
    Member(".max_flat_workgroup_size",    Integer,          Required),
    Member(".sgpr_spill_count",           Integer,          Optional),
    Member(".vgpr_spill_count",           Integer,          Optional),
    Member(".uniform_work_group_size",    Integer,          Optional),
]);

#[rustfmt::skip]
const ARGUMENT: Shape = Map(&[
    Member(".name",          Text,                       Optional),
    Member(".type_name",     Text,                       Optional),
    Member(".size",          Integer,                    Required),
    Member(".offset",        Integer,                    Required),
    Member(".value_kind",    OneOf(ValueKind::NAMES),    Required),
    Member(".pointee_align", Integer,                    Optional),
    Member(".address_space", OneOf(AddressSpace::NAMES), Optional),
    Member(".access",        OneOf(Access::NAMES),       Optional),
    Member(".actual_access", OneOf(Access::NAMES),       Optional),
    Member(".is_const",      Bool,                       Optional),
    Member(".is_restrict",   Bool,                       Optional),
    Member(".is_volatile",   Bool,                       Optional),
    Member(".is_pipe",       Bool,                       Optional),
]);

/// The note's contents.
pub fn encode(root: &Node) -> Result<Vec<u8>, SyntaxError> {
    let document = Dialect::Open.read(root, DOCUMENT)?;
    rmp_serde::to_vec(&document).map_err(|error| root.error(error))
}

/// What LLVM lets through in a kernel's map, although no kernel can be loaded or run with it.
pub fn doubts(kernel: &Node) -> Vec<SyntaxError> {
    let number = |node: &Node, key| unsigned(node.get(key)?.text()?);
    let mut doubts = Vec::new();
    let segment = number(kernel, ".kernarg_segment_size").unwrap_or(u64::MAX);
    for argument in kernel.items(".args") {
        let end = number(argument, ".offset").zip(number(argument, ".size"));
        let doubt = match end.map(|(offset, size)| offset.saturating_add(size)) {
            None => "this argument's offset or size is negative".to_owned(),
            Some(end) if end > segment => {
                format!("this argument ends at byte {end} of a kernarg segment of {segment}")
            }
            Some(_) => continue,
        };
        doubts.extend(argument.get(".offset").map(|node| node.error(doubt)));
    }
    if number(kernel, ".wavefront_size") != Some(64) {
        let size = kernel.get(".wavefront_size");
        doubts.extend(size.map(|node| node.error("these processors have waves of 64 lanes")));
    }
    doubts
}

pub fn decode(note: &[u8]) -> Option<Value> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(note);
    reader.set_max_depth(16);
    Value::deserialize(&mut reader).ok()
}

/// YAML that assembles to the document, if there is any.
pub fn print(document: &Value) -> Option<String> {
    let mut text = String::from("---");
    write(&mut text, document, 0, false);
    text += "\n...\n";
    let again = decode(&encode(&yaml::parse(&text).ok()?).ok()?)?;
    (again == *document).then_some(text)
}

/// Continues a line that ends with a key's colon or, if `after_dash`, with an item's dash.
fn write(out: &mut String, value: &Value, indent: usize, after_dash: bool) {
    let start = |out: &mut String, index| match after_dash && index == 0 {
        true => out.push(' '),
        false => *out += &format!("\n{:indent$}", ""),
    };
    let _ = match value {
        Value::Map(map) if map.is_empty() => write!(out, " {{}}"),
        Value::Map(map) => map
            .iter()
            .enumerate()
            .try_for_each(|(index, (key, value))| {
                start(out, index);
                match key {
                    Key::Text(text) => write!(out, "{}:", spelt(text)),
                    Key::Signed(number) => write!(out, "{number}:"),
                    Key::Unsigned(number) => write!(out, "{number}:"),
                    Key::Bool(truth) => write!(out, "{truth}:"),
                }
                .map(|()| write(out, value, indent + 2, false))
            }),
        Value::List(items) if items.is_empty() => write!(out, " []"),
        Value::List(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            start(out, index);
            write!(out, "-").map(|()| write(out, item, indent + 2, true))
        }),
        Value::Nil => write!(out, " !nil \"\""),
        Value::Bool(truth) => write!(out, " {truth}"),
        Value::Unsigned(number) => write!(out, " {number}"),
        Value::Signed(number) => write!(out, " {number}"),
        Value::Float(number) => write!(out, " !float {number:?}"),
        Value::Text(text) if needs_tag(text) => write!(out, " !str {}", spelt(text)),
        Value::Text(text) => write!(out, " {}", spelt(text)),
    };
}

/// Whether some version of LLVM would read the text as another type.
fn needs_tag(text: &str) -> bool {
    let unsigned = text.trim_start().trim_start_matches(['+', '-']);
    let start = unsigned.get(..4).unwrap_or(unsigned).to_ascii_lowercase();
    !matches!(Value::untagged(text), Value::Text(_))
        || loose_boolean(text).is_some()
        || start.starts_with("0x")
        || start == "nan("
}

/// Quoted, unless it is a simple name.
pub fn spelt(text: &str) -> String {
    let simple = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-' | ' ');
    let start = text.strip_prefix('.').unwrap_or(text);
    let is_simple = start.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(simple)
        && !text.ends_with(' ')
        // It could end the block, or a conditional around it.
        && !text.to_ascii_lowercase().starts_with(".end");
    match is_simple {
        true => text.to_owned(),
        false => double_quoted(text),
    }
}

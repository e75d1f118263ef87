//! The metadata of version 2, whose note holds the YAML again, in LLVM's own layout.

use gcnemu_isa_decode::SyntaxError;

use super::schema::{Dialect, Member, Need::*, Shape, Shape::*};
use super::value::Value;
use super::yaml::{Node, double_quoted};

/// The key of the list of kernels, and that of each one's symbol.
pub const KERNEL_SYMBOLS: [&str; 2] = ["Kernels", "Name"];

const NUMBERS: Shape = List(&Unsigned(32));
const ACCESS: Shape = OneOf(&["Default", "ReadOnly", "WriteOnly", "ReadWrite"]);
const NO_REGISTER: u64 = 0xffff;

#[rustfmt::skip]
const DOCUMENT: &[Member] = &[
    Member("Version", NUMBERS,       Required),
    Member("Printf",  List(&Text),   Optional),
    Member("Kernels", List(&KERNEL), Optional),
];

#[rustfmt::skip]
const KERNEL: Shape = Map(&[
    Member("Name",            Text,    Required),
    Member("SymbolName",      Text,    Required),
    Member("Language",        Text,    Optional),
    Member("LanguageVersion", NUMBERS, Optional),
    Member("Attrs", Map(&[
        Member("ReqdWorkGroupSize", NUMBERS, Optional),
        Member("WorkGroupSizeHint", NUMBERS, Optional),
        Member("VecTypeHint",       Text,    Optional),
        Member("RuntimeHandle",     Text,    Optional),
    ]), Optional),
    Member("Args", List(&ARGUMENT), Optional),
    Member("CodeProps", Map(&[
        Member("KernargSegmentSize",      Unsigned(64), Required),
        Member("GroupSegmentFixedSize",   Unsigned(32), Required),
        Member("PrivateSegmentFixedSize", Unsigned(32), Required),
        Member("KernargSegmentAlign",     Unsigned(32), Required),
        Member("WavefrontSize",           Unsigned(32), Required),
        Member("NumSGPRs",                Unsigned(16), Or(0)),
        Member("NumVGPRs",                Unsigned(16), Or(0)),
        Member("MaxFlatWorkGroupSize",    Unsigned(32), Or(0)),
        Member("IsDynamicCallStack",      Bool,         Optional),
        Member("IsXNACKEnabled",          Bool,         Optional),
        Member("NumSpilledSGPRs",         Unsigned(16), Or(0)),
        Member("NumSpilledVGPRs",         Unsigned(16), Or(0)),
    ]), Optional),
    Member("DebugProps", Map(&[
        Member("DebuggerABIVersion",                NUMBERS,      Optional),
        Member("ReservedNumVGPRs",                  Unsigned(16), Or(0)),
        Member("ReservedFirstVGPR",                 Unsigned(16), Or(NO_REGISTER)),
        Member("PrivateSegmentBufferSGPR",          Unsigned(16), Or(NO_REGISTER)),
        Member("WavefrontPrivateSegmentOffsetSGPR", Unsigned(16), Or(NO_REGISTER)),
    ]), Optional),
]);

#[rustfmt::skip]
const ARGUMENT: Shape = Map(&[
    Member("Name",     Text,         Optional),
    Member("TypeName", Text,         Optional),
    Member("Size",     Unsigned(32), Required),
    Member("Align",    Unsigned(32), Required),
    Member("ValueKind", OneOf(&[
        "ByValue", "GlobalBuffer", "DynamicSharedPointer", "Sampler", "Image", "Pipe", "Queue",
        "HiddenGlobalOffsetX", "HiddenGlobalOffsetY", "HiddenGlobalOffsetZ", "HiddenNone",
        "HiddenPrintfBuffer", "HiddenHostcallBuffer", "HiddenDefaultQueue",
        "HiddenCompletionAction", "HiddenMultiGridSyncArg",
    ]), Required),
    Member("ValueType", OneOf(&[
        "Struct", "I8", "U8", "I16", "U16", "F16", "I32", "U32", "F32", "I64", "U64", "F64",
    ]), Optional),
    Member("PointeeAlign", Unsigned(32), Or(0)),
    Member("AddrSpaceQual", OneOf(&[
        "Private", "Global", "Constant", "Local", "Generic", "Region",
    ]), Optional),
    Member("AccQual",       ACCESS, Optional),
    Member("ActualAccQual", ACCESS, Optional),
    Member("IsConst",       Bool,   Optional),
    Member("IsRestrict",    Bool,   Optional),
    Member("IsVolatile",    Bool,   Optional),
    Member("IsPipe",        Bool,   Optional),
]);

pub fn read(root: &Node) -> Result<Value, SyntaxError> {
    Dialect::Closed.read(root, Map(DOCUMENT))
}

/// The note's contents.
pub fn encode(root: &Node) -> Result<Vec<u8>, SyntaxError> {
    Ok(print(&read(root)?, quoted_as_llvm).into_bytes())
}

/// `spell` quotes a text.
pub fn print(document: &Value, spell: fn(&str) -> String) -> String {
    let lines = lines(document, DOCUMENT, spell);
    format!("---\n{}\n...\n", lines.join("\n"))
}

fn lines(map: &Value, members: &[Member], spell: fn(&str) -> String) -> Vec<String> {
    let scalar = |value: &Value| match value {
        Value::Text(text) => spell(text),
        Value::Bool(truth) => truth.to_string(),
        Value::Unsigned(number) => number.to_string(),
        _ => "0".to_owned(),
    };
    let mut all = Vec::new();
    for member @ &Member(name, shape, _) in members {
        let value = map.get(name).unwrap_or(&Value::Nil);
        if is_left_out(member, value) {
            continue;
        }
        let key = format!("{name}:");
        let nested = match (shape, value) {
            (Map(members), _) => lines(value, members, spell),
            (List(Map(members)), Value::List(items)) => {
                let items = items.iter().map(|item| lines(item, members, spell));
                items.flat_map(dashed).collect()
            }
            (List(Text), Value::List(items)) => {
                Vec::from_iter(items.iter().map(|item| format!("- {}", scalar(item))))
            }
            (_, Value::List(items)) => {
                let items = Vec::from_iter(items.iter().map(scalar));
                all.push(format!("{key:16} [ {} ]", items.join(", ")));
                continue;
            }
            _ => {
                all.push(format!("{key:16} {}", scalar(value)));
                continue;
            }
        };
        if !nested.is_empty() {
            all.push(key);
            all.extend(nested.iter().map(|line| format!("  {line}")));
        }
    }
    all
}

fn dashed(lines: Vec<String>) -> impl Iterator<Item = String> {
    let marks = std::iter::once("- ").chain(std::iter::repeat("  "));
    marks.zip(lines).map(|(mark, line)| mark.to_owned() + &line)
}

fn is_left_out(&Member(name, _, need): &Member, value: &Value) -> bool {
    let is_empty = |value: &Value| match value {
        Value::Nil | Value::Bool(false) => true,
        Value::Text(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        _ => false,
    };
    match name {
        "CodeProps" => false,
        "ValueType" => true,
        "DebugProps" => value.get("DebuggerABIVersion").is_none_or(is_empty),
        _ if need == Required => false,
        _ => is_empty(value) || matches!(*value, Value::Unsigned(number) if need == Or(number)),
    }
}

fn quoted_as_llvm(text: &str) -> String {
    const WORDS: &[&str] = &[
        "", "null", "Null", "NULL", "true", "True", "TRUE", "false", "False", "FALSE", ".inf",
        ".Inf", ".INF", ".nan", ".NaN", ".NAN",
    ];
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_-^., \t".contains(c);
    let is_number = text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && !text.starts_with("0b")
        && !matches!(Value::untagged(text), Value::Text(_));
    if text.contains(|c: char| !c.is_ascii() || c.is_control() && c != '\t') {
        double_quoted(text)
    } else if WORDS.contains(&text)
        || is_number
        || text.trim() != text
        || text.starts_with(['-', ','])
        || !text.chars().all(is_safe)
    {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        text.to_owned()
    }
}

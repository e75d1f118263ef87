//! The changes that need no more than one line to be seen: types, casts, variables and null.

use std::collections::HashMap;

use crate::syntax::{items, leading_type, prefixed, replace_each};

const LOCAL: &str = "ptr addrspace(3)";
/// Address 0 of local memory is in use, so its null pointer is another.
const LOCAL_NULL: &str = "addrspacecast (ptr null to ptr addrspace(3))";

pub fn convert(spir: &str) -> String {
    let mut ir = String::with_capacity(spir.len());
    let mut strings = HashMap::new();
    for line in spir.lines().filter(|line| !is_dropped(line)) {
        let line = with_target_types(line);
        if line.starts_with("define ") {
            strings.clear();
        }
        ir += &match line.trim_start().split_once(" = ") {
            _ if line.starts_with("attributes ") => without_hints(&line),
            _ if line.contains("@printf(") && line.starts_with(' ') => {
                let words = line.split_inclusive([' ', ',', ')']).map(|word| {
                    let (name, end) = word.split_at(word.trim_end_matches([',', ')']).len());
                    strings.get(name).map_or(name, String::as_str).to_owned() + end
                });
                without_convention(&String::from_iter(words))
            }
            Some((name, value)) if name.starts_with('%') => {
                if let Some(global) = start_of_global(value, &strings) {
                    strings.insert(name.to_owned(), global);
                }
                definition(name, value)
            }
            // A shared object may refer to a variable directly only if it is not exported.
            Some((name, value)) if name.starts_with('@') => {
                with_local_null(&format!("{name} = {}", without_locality(value)))
            }
            _ if line.starts_with(' ') => with_local_null(&without_convention(&line)),
            _ => with_local_null(&line),
        };
        ir.push('\n');
    }
    ir
}

/// Lifetime markers must name a variable itself, and these now have a cast in between.
fn is_dropped(line: &str) -> bool {
    line.starts_with("target ")
        || line.starts_with("source_filename ")
        || line.contains(" void @llvm.lifetime.")
}

fn with_target_types(line: &str) -> String {
    let line = replace_each(line, "target", |handle| {
        let pointer = match handle.split('"').nth(1)? {
            "spirv.Image" => "ptr addrspace(1)",
            "spirv.Sampler" => "ptr addrspace(2)",
            "spirv.Event" => "ptr",
            _ => return None,
        };
        Some(pointer.into())
    });
    let line = replace_each(&line, " addrspace", |space| match space {
        "2" => Some(" addrspace(4)".into()),
        "4" => Some(String::new()),
        _ => None,
    });
    replace_each(&line, "addrspacecast ", |cast| {
        is_idle(cast).then(|| format!("bitcast ({cast})"))
    })
}

/// Whether this was a cast between private and generic, which are now the same.
fn is_idle(cast: &str) -> bool {
    let to = cast.rsplit_once(" to ").map(|(_, to)| items(to));
    to.is_some_and(|to| to.first() == Some(&leading_type(cast)))
}

/// Unoptimised modules forbid inlining, without which gfx6 could not use their private variables.
fn without_hints(attributes: &str) -> String {
    let bare = attributes
        .replace(" noinline ", " ")
        .replace(" optnone ", " ");
    bare.replacen("= {", "= { nounwind", 1)
}

fn without_locality(variable: &str) -> String {
    let (kind, value) = variable.split_at(variable.find('"').unwrap_or(variable.len()));
    kind.replacen("dso_local ", "", 1) + value
}

/// `tail` goes too: it promises that the caller's variables stay unread, unless they are `byval`.
fn without_convention(instruction: &str) -> String {
    let marks = [
        " spir_func ",
        " spir_kernel ",
        " fastcc ",
        " coldcc ",
        " tail ",
    ];
    let line = format!(" {instruction}");
    let line = marks
        .iter()
        .fold(line, |line, mark| line.replacen(mark, " ", 1));
    line[1..].to_owned()
}

/// The global that `value` points to the start of. LLVM's printf wants to see strings by name.
fn start_of_global(value: &str, known: &HashMap<String, String>) -> Option<String> {
    let pointer = match value.split_once(' ')? {
        ("bitcast", cast) => cast.rsplit_once(" to ")?.0,
        ("getelementptr", operands) => {
            let operands = items(operands);
            let mut indices = operands.iter().skip(2).filter(|o| !o.starts_with('!'));
            indices
                .all(|index| index.ends_with(" 0"))
                .then_some(*operands.get(1)?)?
        }
        _ => return None,
    };
    match pointer.strip_prefix("ptr addrspace(4) ")? {
        name if name.starts_with('@') => Some(name.into()),
        name => known.get(name).cloned(),
    }
}

/// A line that defines a value or a type.
fn definition(name: &str, value: &str) -> String {
    let (operation, operands) = value.split_once(' ').unwrap_or((value, ""));
    let value = match operation {
        "type" => return format!("{name} = {}", as_stored(value)),
        "alloca" => {
            let slot = prefixed("spir.slot.", &name[1..]);
            let operands = items(operands).into_iter().filter(|o| !o.starts_with('!'));
            let operands = as_stored(&Vec::from_iter(operands).join(", "));
            return format!(
                "  %{slot} = alloca {operands}, addrspace(5)\n  \
                 {name} = addrspacecast ptr addrspace(5) %{slot} to ptr"
            );
        }
        "addrspacecast" if is_idle(operands) => format!("bitcast {operands}"),
        "getelementptr" => {
            let element = items(value)[0];
            as_stored(element) + &value[element.len()..]
        }
        // These state a type once for several values.
        "phi" if leading_type(operands) == LOCAL => {
            value.replace("[ null,", &format!("[ {LOCAL_NULL},"))
        }
        "icmp" if items(operands)[0].contains(LOCAL) => {
            value.replace(", null", &format!(", {LOCAL_NULL}"))
        }
        _ => without_convention(value),
    };
    format!("  {name} = {}", with_local_null(&value))
}

/// A type with the size that it had: local pointers have shrunk to 32 bits.
fn as_stored(kind: &str) -> String {
    kind.replace(LOCAL, "i64")
}

fn with_local_null(line: &str) -> String {
    let null = format!("{LOCAL} {LOCAL_NULL}");
    let line = line.replace(&format!("{LOCAL} null"), &null);
    line.replace(&format!("{LOCAL} noundef null"), &null)
}

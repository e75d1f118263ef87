//! Replaces built-in functions that the device libraries get wrong.

use std::collections::BTreeSet;

use crate::adapters::numbered;
use crate::ir::source_name;
use crate::syntax::Signature;

pub fn with_repairs(ir: &str) -> String {
    let mut known = BTreeSet::from_iter(Signature::all(ir).map(|f| f.name.to_owned()));
    let mut amended = String::with_capacity(ir.len());
    for line in ir.split_inclusive('\n') {
        let declared = Signature::of(line).filter(|function| !function.is_defined);
        let repair =
            |function| signed_difference(&function).or_else(|| three_halves(&function, &mut known));
        amended += declared.and_then(repair).as_deref().unwrap_or(line);
    }
    amended
}

fn heading(function: &Signature) -> String {
    let (result, parameters) = (function.result(), numbered(&function.types()));
    format!(
        "define internal {result} @{}({parameters}) alwaysinline",
        function.name
    )
}

/// The libraries subtract signed numbers, which overflows when the two are far apart.
fn signed_difference(function: &Signature) -> Option<String> {
    let mangled = function.name.strip_prefix("_Z8abs_diff")?;
    let kind = function.result();
    let is_signed = mangled.trim_end_matches("S_").ends_with(['i', 'l']);
    let flags = kind.replace("i32", "i1").replace("i64", "i1");
    (is_signed && function.types() == [kind; 2]).then(|| {
        format!(
            "{} {{
  %above = icmp sgt {kind} %p0, %p1
  %down = sub {kind} %p0, %p1
  %up = sub {kind} %p1, %p0
  %result = select {flags} %above, {kind} %down, {kind} %up
  ret {kind} %result
}}\n",
            heading(function)
        )
    })
}

/// The libraries' `vloada_half3` and `vstorea_half3` touch a fourth element. The functions
/// without the `a` do not, but step by three elements where these step by four.
fn three_halves(function: &Signature, known: &mut BTreeSet<String>) -> Option<String> {
    let name = source_name(function.name);
    if name != "vloada_half3" && !name.starts_with("vstorea_half3") || name == function.name {
        return None;
    }
    let (plain, mangled) = (
        name.replacen("a_", "_", 1),
        function.name.split_once(name)?.1,
    );
    let (callee, types) = (
        format!("_Z{}{plain}{mangled}", plain.len()),
        function.types(),
    );
    let (result, [data @ .., "i64", pointer]) = (function.result(), &types[..]) else {
        return None;
    };
    let (offset, address) = (data.len(), data.len() + 1);
    let data = String::from_iter(data.iter().map(|kind| format!("{kind} %p0, ")));
    let call = format!("call {result} @{callee}({data}i64 0, {pointer} %at)");
    let ending = match result {
        "void" => format!("{call}\n  ret void"),
        _ => format!("%result = {call}\n  ret {result} %result"),
    };
    let declaration = match known.insert(callee.clone()) {
        true => format!("declare {result} @{callee}({})\n", types.join(", ")),
        false => String::new(),
    };
    Some(format!(
        "{declaration}{} {{
  %elements = shl i64 %p{offset}, 2
  %at = getelementptr half, {pointer} %p{address}, i64 %elements
  {ending}
}}\n",
        heading(function)
    ))
}

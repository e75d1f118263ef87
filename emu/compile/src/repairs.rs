//! Replaces built-in functions that the device libraries get wrong.

use std::collections::{BTreeSet, HashMap};

use crate::adapters::numbered;
use crate::ir::source_name;
use crate::syntax::{Signature, prefixed, rename};

pub fn with_repairs(ir: &str) -> String {
    let mut known = BTreeSet::from_iter(Signature::all(ir).map(|f| f.name.to_owned()));
    let (mut new_names, mut definitions) = (HashMap::new(), String::new());
    for function in Signature::all(ir).filter(|function| !function.is_defined) {
        let mut callees = Callees {
            known: &mut known,
            declarations: &mut definitions,
        };
        let body = signed_difference(&function)
            .or_else(|| three_halves(&function, &mut callees))
            .or_else(|| rounded_half(&function, &mut callees))
            .or_else(|| saturated_nan(&function))
            .or_else(|| negative_zero(&function));
        if let Some(body) = body {
            let (name, result) = (prefixed("repaired.", function.name), function.result());
            let parameters = numbered(&function.types());
            definitions += &format!(
                "define internal {result} @{name}({parameters}) alwaysinline {{{body}\n}}\n"
            );
            new_names.insert(function.name, name);
        }
    }
    if new_names.is_empty() {
        return ir.into();
    }
    let is_replaced =
        |name: &str| new_names.contains_key(name) && !definitions.contains(&format!("@{name}("));
    let mut amended = String::with_capacity(ir.len());
    for line in ir.split_inclusive('\n') {
        match Signature::of(line).filter(|function| !function.is_defined) {
            // At -O0 clang 19 crashes on a library function that is linked but never called.
            Some(function) if is_replaced(function.name) => {}
            Some(_) => amended += line,
            None => amended += &rename(line, |name| new_names.get(name).map(String::as_str)),
        }
    }
    amended + &definitions
}

/// The library's functions that repairs call, and the program perhaps does not.
struct Callees<'a> {
    known: &'a mut BTreeSet<String>,
    declarations: &'a mut String,
}

impl Callees<'_> {
    fn declare(&mut self, result: &str, name: &str, types: &[&str]) {
        if self.known.insert(name.into()) {
            *self.declarations += &format!("declare {result} @{name}({})\n", types.join(", "));
        }
    }
}

/// As many of `element` as `kind` has elements.
fn shaped_like(kind: &str, element: &str) -> String {
    match kind.split_once(" x ") {
        Some((count, _)) => format!("{count} x {element}>"),
        None => element.into(),
    }
}

/// The type of a built-in function's only parameter, if its elements are mangled as one of `letters`.
fn only_parameter<'a>(function: &Signature<'a>, letters: &[&str]) -> Option<&'a str> {
    let name = source_name(function.name);
    let mangled = function.name.strip_prefix("_Z")?.split_once(name)?.1;
    let element = mangled.strip_prefix("Dv").map_or(Some(mangled), |vector| {
        vector.split_once('_').map(|parts| parts.1)
    })?;
    let kind = function.types().first().copied();
    kind.filter(|_| letters.contains(&element))
}

const FLOATS: &[&str] = &["Dh", "f", "d"];

/// The libraries saturate NaN to the least value of a signed type, where OpenCL has 0.
fn saturated_nan(function: &Signature) -> Option<String> {
    let conversion = source_name(function.name).strip_prefix("convert_")?;
    let kind = only_parameter(function, FLOATS).filter(|_| conversion.contains("_sat"))?;
    let (name, result, flags) = (function.name, function.result(), shaped_like(kind, "i1"));
    Some(format!(
        "
  %is_nan = fcmp uno {kind} %p0, %p0
  %number = select {flags} %is_nan, {kind} zeroinitializer, {kind} %p0
  %result = call {result} @{name}({kind} %number)
  ret {result} %result"
    ))
}

/// The libraries give +0 for -0.
fn negative_zero(function: &Signature) -> Option<String> {
    let is_odd = ["expm1", "log1p", "sinh", "tanh"].contains(&source_name(function.name));
    let kind =
        only_parameter(function, FLOATS).filter(|&kind| is_odd && kind == function.result())?;
    let (name, flags) = (function.name, shaped_like(kind, "i1"));
    Some(format!(
        "
  %is_zero = fcmp oeq {kind} %p0, zeroinitializer
  %other = call {kind} @{name}({kind} %p0)
  %result = select {flags} %is_zero, {kind} %p0, {kind} %other
  ret {kind} %result"
    ))
}

/// The libraries clamp a signed integer to a `short` before they round it to a half in some
/// direction, and round a negative one the wrong way. A float holds all that is in a half's range.
fn rounded_half(function: &Signature, callees: &mut Callees) -> Option<String> {
    let mode = source_name(function.name).strip_prefix("convert_half")?;
    let is_directed = ["_rtz", "_rtp", "_rtn"]
        .iter()
        .any(|end| mode.ends_with(end));
    let kind = only_parameter(function, &["s", "i", "l"]).filter(|_| is_directed)?;
    let callee = format!("{}f", &function.name[..function.name.len() - 1]);
    let (result, floats) = (function.result(), shaped_like(kind, "float"));
    callees.declare(result, &callee, &[&floats]);
    Some(format!(
        "
  %float = sitofp {kind} %p0 to {floats}
  %result = call {result} @{callee}({floats} %float)
  ret {result} %result"
    ))
}

/// The libraries subtract signed numbers, which overflows when the two are far apart.
fn signed_difference(function: &Signature) -> Option<String> {
    let mangled = function.name.strip_prefix("_Z8abs_diff")?;
    let kind = function.result();
    let is_signed = mangled.trim_end_matches("S_").ends_with(['i', 'l']);
    let flags = shaped_like(kind, "i1");
    (is_signed && function.types() == [kind; 2]).then(|| {
        format!(
            "
  %above = icmp sgt {kind} %p0, %p1
  %down = sub {kind} %p0, %p1
  %up = sub {kind} %p1, %p0
  %result = select {flags} %above, {kind} %down, {kind} %up
  ret {kind} %result"
        )
    })
}

/// The libraries' `vloada_half3` and `vstorea_half3` touch a fourth element. The functions
/// without the `a` do not, but step by three elements where these step by four.
fn three_halves(function: &Signature, callees: &mut Callees) -> Option<String> {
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
    callees.declare(result, &callee, &types);
    Some(format!(
        "
  %elements = shl i64 %p{offset}, 2
  %at = getelementptr half, {pointer} %p{address}, i64 %elements
  {ending}"
    ))
}

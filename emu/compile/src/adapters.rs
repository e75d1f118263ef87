//! Small functions that pass their arguments on to a built-in function that takes other pointers.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::ir::{GENERIC_QUALIFIER, source_name};
use crate::syntax::Signature;

/// A list of parameters called `%p0`, `%p1` and so on.
pub fn numbered(types: &[impl AsRef<str>]) -> String {
    let types = types.iter().enumerate();
    Vec::from_iter(types.map(|(index, kind)| format!("{} %p{index}", kind.as_ref()))).join(", ")
}

/// Defines `name` as a call of `callee`, whose pointers are in other address spaces.
pub fn adapter(name: &str, own: (&str, &[&str]), callee: &str, real: (&str, &[&str])) -> String {
    let cast = |from: &str, value: &str, to: &str| match from == to {
        true => format!("select i1 true, {from} {value}, {from} poison"),
        false => format!("addrspacecast {from} {value} to {to}"),
    };
    let parameters = numbered(own.1);
    let mut text = format!(
        "define internal {} @{name}({parameters}) alwaysinline convergent {{\n",
        own.0
    );
    let mut arguments = Vec::new();
    for (index, (from, to)) in own.1.iter().zip(real.1).enumerate() {
        let _ = writeln!(
            text,
            "  %a{index} = {}",
            cast(from, &format!("%p{index}"), to)
        );
        arguments.push(format!("{to} %a{index}"));
    }
    let call = format!("call {} @{callee}({})", real.0, arguments.join(", "));
    text + &match own.0 {
        "void" => format!("  {call}\n  ret void\n}}\n"),
        result => format!(
            "  %real = {call}\n  %result = {}\n  ret {result} %result\n}}\n",
            cast(real.0, "%real", result)
        ),
    }
}

/// Without generic pointers, OpenCL C 3.0 has atomic functions for each address space.
pub fn is_named_atomic(symbol: &str) -> bool {
    source_name(symbol).starts_with("atomic_")
        && ["PU3AS1VU7_Atomic", "PU3AS3VU7_Atomic"]
            .iter()
            .any(|pointer| symbol.contains(pointer))
}

/// Defines those functions by the generic ones, which are all that old libraries have.
pub fn with_generic_atomics(ir: &str) -> String {
    let mut declared = BTreeSet::from_iter(Signature::all(ir).map(|f| f.name.to_owned()));
    let mut amended = String::with_capacity(ir.len());
    for line in ir.split_inclusive('\n') {
        let Some(function) =
            Signature::of(line).filter(|f| !f.is_defined && is_named_atomic(f.name))
        else {
            amended += line;
            continue;
        };
        let generic = ["U3AS1", "U3AS3", "U3AS5"].iter();
        let generic = generic.fold(function.name.to_owned(), |name, space| {
            name.replace(space, GENERIC_QUALIFIER)
        });
        let (result, types) = (function.result(), function.types());
        let flat = types.iter().map(|kind| {
            if kind.starts_with("ptr ") {
                "ptr"
            } else {
                kind
            }
        });
        let flat = Vec::from_iter(flat);
        amended += &adapter(function.name, (result, &types), &generic, (result, &flat));
        if declared.insert(generic.clone()) {
            let list = flat.join(", ");
            let _ = writeln!(
                amended,
                "declare hidden {result} @{generic}({list}) convergent"
            );
        }
    }
    amended
}

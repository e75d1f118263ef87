//! Turns IR for spir64 into IR for amdgcn.
//!
//! Private pointers become flat ones, so that they keep the 64 bits that the module may count on.
//! LLVM narrows them again where it can.

mod functions;
mod lines;

use std::collections::HashMap;

use gcnemu_diagnostic::{Error, Result};

use crate::syntax::{Signature, rename};

/// Source whose IR shows what clang would give a module for the target and the options.
pub const TEMPLATE: &str = "kernel void k(void) {}";

/// Metadata and attribute groups that are added have numbers from here on.
const FRESH: u32 = 2_000_000_000;

/// `exports` says whether other modules may call its functions.
pub fn retarget(spir: &str, template: &str, exports: bool) -> Result<String> {
    let unexpected = || Error::input("clang printed IR in a form that gcnemu does not know");
    let mut ir = from_template(template).ok_or_else(unexpected)?;
    let converted = lines::convert(spir);
    let mut plan = functions::Plan::new(&converted, exports);
    let mut body = String::with_capacity(converted.len());
    for line in converted.lines() {
        match Signature::of(line) {
            Some(function) => plan.add(&function, &mut body),
            None => body += &functions::without_copies(line),
        }
        body.push('\n');
    }
    let renamed: HashMap<_, _> = plan.renamed.into_iter().collect();
    for line in body.split_inclusive('\n') {
        // The list names the kernels themselves.
        ir += &match line.starts_with("@llvm.") {
            true => line.to_owned(),
            false => rename(line, |name| renamed.get(name).map(String::as_str)),
        };
    }
    Ok(ir + &plan.added)
}

/// The template's target, its module flags, and its kernel's attributes as the group `FRESH`.
fn from_template(template: &str) -> Option<String> {
    let lines = || template.lines();
    let mut ir = String::new();
    for line in lines().filter(|line| line.starts_with("target ")) {
        ir.extend([line, "\n"]);
    }
    let kernel = Signature::all(template).find(Signature::is_kernel)?;
    let group = kernel.tail.split(' ').find(|word| word.starts_with('#'))?;
    let start = format!("attributes {group} = ");
    let attributes = lines().find_map(|line| line.strip_prefix(&start))?;
    let named = attributes.split(' ').filter(|word| word.starts_with('"'));
    let (size, named): (Vec<_>, Vec<_>) = named.partition(|word| word.contains("flat-work-group"));
    let (size, named) = (size.join(" "), named.join(" "));
    ir += &format!("attributes #{FRESH} = {{ convergent nounwind {named} }}\n");
    ir += &format!("attributes #{} = {{ nounwind {size} }}\n", FRESH + 1);
    let flags = lines().filter(|line| line.contains("_code_object_version\", i32 "));
    for (number, line) in (FRESH..).zip(flags) {
        let flag = line.split_once(" = ")?.1;
        ir += &format!("!llvm.module.flags = !{{!{number}}}\n!{number} = {flag}\n");
    }
    Some(ir)
}

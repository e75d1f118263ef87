//! Makes global constructors run: each once, in order, from one kernel of the kind `init`.

use std::fmt::Write;

use crate::syntax::{Signature, bracketed, items, leading_name, leading_type};

const LIST: &str = "@llvm.global_ctors = appending global ";

/// The constructors' names, in the order in which they must run.
pub fn names(ir: &str) -> Vec<&str> {
    let list = ir.lines().find_map(|line| line.strip_prefix(LIST));
    let list = list.and_then(|list| bracketed(list[leading_type(list).len()..].trim_start()));
    let entries = items(list.unwrap_or_default()).into_iter();
    let mut entries = Vec::from_iter(entries.filter_map(|entry| {
        let fields = bracketed(entry[leading_type(entry).len()..].trim_start())?;
        let priority = items(fields)
            .first()?
            .strip_prefix("i32 ")?
            .parse::<i64>()
            .ok()?;
        Some((priority, leading_name(fields.split_once('@')?.1)))
    }));
    entries.sort_by_key(|(priority, _)| *priority);
    entries.into_iter().map(|(_, name)| name).collect()
}

/// Makes ordinary functions of the constructors that are kernels, as those of C++ for OpenCL are.
/// Such a one would be listed among the kernels, and would end the wave that calls it.
pub fn demote(ir: String) -> String {
    let names = names(&ir);
    if names.is_empty() {
        return ir;
    }
    let demoted = |line: &str| match Signature::of(line) {
        Some(f) if f.is_defined && f.is_kernel() && names.contains(&f.name) => {
            format!("define internal void @{}(){}", f.name, f.tail)
        }
        _ => line.to_owned(),
    };
    ir.split_inclusive('\n').map(demoted).collect()
}

/// Adds the kernel. LLVM's own calls through `.init_array`, which only a linked object has.
pub fn with_init_kernel(ir: &str, names: &[&str]) -> String {
    let first = Signature::all(ir).find(|function| function.name == names[0]);
    // They hold the floating-point mode.
    let attributes = first.and_then(|f| f.tail.split(' ').find(|word| word.starts_with('#')));
    let lines = ir.split_inclusive('\n');
    let mut amended = String::from_iter(lines.filter(|line| !line.starts_with(LIST)));
    let _ = writeln!(
        amended,
        "define protected amdgpu_kernel void @amdgcn.device.init() {} \"device-init\" {{",
        attributes.unwrap_or_default()
    );
    for name in names {
        let _ = writeln!(amended, "  call void @{name}()");
    }
    amended + "  ret void\n}\n"
}

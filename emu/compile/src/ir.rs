//! Reads and amends the LLVM IR that clang's front end prints.

use std::collections::BTreeSet;
use std::fmt::Write;

use gcnemu_isa_decode::{Generation, Processor};

use crate::options::{Options, ROUNDED_SQRT};

/// How the generic address space was once mangled.
pub const GENERIC_QUALIFIER: &str = "U3AS0";

/// Starts the name of a kernel's callable copy.
pub const KERNEL_COPY: &str = "__clang_ocl_kern_imp_";

/// The code-object version that the module was made for, if it says.
pub fn code_object_version(ir: &str) -> Option<u32> {
    let mut nodes = ir.lines().filter(|line| line.starts_with('!'));
    let (_, number) = nodes.find_map(|line| line.split_once("_code_object_version\", i32 "))?;
    Some(number.strip_suffix('}')?.parse::<u32>().ok()? / 100)
}

/// The processors that the module's functions were made for.
pub fn processors(ir: &str) -> impl Iterator<Item = &str> {
    let groups = ir.lines().filter(|line| line.starts_with("attributes #"));
    groups.filter_map(|line| line.split_once(r#""target-cpu"=""#)?.1.split('"').next())
}

/// The functions that the module calls but does not define, intrinsics aside.
pub fn external_functions(ir: &str) -> Vec<&str> {
    ir.lines()
        .filter_map(|line| line.strip_prefix("declare ")?.split_once('@'))
        .filter_map(|(_, rest)| Some(rest.split_once('(')?.0))
        .filter(|name| !name.starts_with("llvm."))
        .collect()
}

/// The name in the source of a function of OpenCL C, whose name may be mangled.
pub fn source_name(symbol: &str) -> &str {
    let demangled = symbol.strip_prefix("_Z").and_then(|rest| {
        let digits = rest.find(|c: char| !c.is_ascii_digit())?;
        rest[digits..].get(..rest[..digits].parse().ok()?)
    });
    demangled.unwrap_or(symbol)
}

/// Renames calls for libraries that a clang before 17 built, which spelt out the address space of
/// a generic pointer in mangled names.
pub fn with_old_mangling(ir: &str, functions: &[&str]) -> String {
    functions
        .iter()
        .fold(ir.to_owned(), |ir, function| match old_mangling(function) {
            Some(old) => ir.replace(&format!("@{function}("), &format!("@{old}(")),
            None => ir,
        })
}

/// `None` for a function that takes no generic pointer.
pub fn old_mangling(symbol: &str) -> Option<String> {
    let name = source_name(symbol);
    let (head, parameters) = symbol.split_at(symbol.find(name)? + name.len());
    let mut old = head.to_owned();
    for (at, letter) in parameters.char_indices() {
        old.push(letter);
        if letter == 'P' && !parameters[at + 1..].starts_with("U3AS") {
            old += GENERIC_QUALIFIER;
        }
    }
    (old != symbol).then_some(old)
}

/// Replaces the half-precision sine of old libraries, which gives NaN for every finite number.
pub const HALF_SINE: &str = "
declare hidden float @__ocml_sin_f32(float)
define weak_odr hidden half @__ocml_sin_f16(half %x) {
  %wide = fpext half %x to float
  %sine = call float @__ocml_sin_f32(float %wide)
  %narrow = fptrunc float %sine to half
  ret half %narrow
}
";

pub fn is_half_sine(symbol: &str) -> bool {
    source_name(symbol) == "sin" && symbol.ends_with("Dh")
}

/// Gives printf a copy, with the byte 0xff appended, of each string whose length is a multiple of 4.
///
/// Since release 16, LLVM writes such a string without its terminator, and the later arguments a
/// dword early. The reader of the buffer drops the byte again.
pub fn pad_printed_strings(ir: &str) -> String {
    let padded_copy = |name: &str| {
        let definition = ir
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(" = "))?;
        let (size, text) = definition
            .split_once(" constant [")?
            .1
            .split_once(" x i8] c\"")?;
        let size = size.parse::<u32>().ok().filter(|size| size % 4 == 1)? + 1;
        let text = text.split_once("\\00\"")?.0;
        let kind = "private addrspace(4) constant";
        Some(format!(
            "{name}.padded = {kind} [{size} x i8] c\"{text}\\FF\\00\"\n"
        ))
    };
    let (mut amended, mut copies) = (String::with_capacity(ir.len()), BTreeSet::new());
    for line in ir.split_inclusive('\n') {
        let format_end = line
            .find("@printf(")
            .and_then(|at| Some(at + line[at..].find(',')?));
        let (call, arguments) = line.split_at(format_end.unwrap_or(line.len()));
        amended += call;
        for word in arguments.split_inclusive([' ', ',', ')']) {
            let name = word.trim_end_matches([' ', ',', ')']);
            match name.starts_with('@').then(|| padded_copy(name)).flatten() {
                Some(copy) => {
                    copies.insert(copy);
                    amended += &word.replacen(name, &format!("{name}.padded"), 1);
                }
                None => amended += word,
            }
        }
    }
    amended.extend(copies);
    amended
}

/// Withdraws the promise that no workgroup is partial.
///
/// clang makes it for all of OpenCL C 1.x, with no option against it. In a partial workgroup
/// `get_local_size`, `get_num_groups` and `get_global_size` would then be silently wrong.
pub fn allow_partial_workgroups(ir: &str) -> String {
    let mut amended = String::with_capacity(ir.len());
    for line in ir.split_inclusive('\n') {
        if line.starts_with("attributes #") {
            let line = line.replace(r#" "uniform-work-group-size"="true""#, "");
            amended += &line.replace(r#" "uniform-work-group-size" "#, " ");
        } else {
            amended += line;
        }
    }
    amended
}

/// Keeps the body of a function that is `inline` alone. By C99's rules a call that is not inlined
/// would be undefined, but OpenCL programs expect it to work.
pub fn keep_inline_functions(ir: &str) -> String {
    ir.replace("\ndefine available_externally ", "\ndefine linkonce_odr ")
}

/// Lets LLVM drop the callable copy that clang 21 and later make of each kernel. Compiling it
/// takes as long again, and gives a baseless warning if the kernel has local variables.
pub fn hide_kernel_copies(ir: &str) -> String {
    let copy = |linkage| format!("\ndefine {linkage} void @{KERNEL_COPY}");
    ir.replace(&copy("protected"), &copy("internal"))
        .replace(&copy("hidden"), &copy("internal"))
}

/// Defines the constants that configure the device libraries. The libraries come with a file for
/// each value, but not for processors and versions newer than they are.
pub fn with_constants(ir: &str, constants: &[(&str, &str, u32)], linkage: &str) -> String {
    let redefined = |line: &str| {
        let name = line
            .strip_prefix("@__oclc_")
            .and_then(|rest| rest.split_once(' '));
        name.is_some_and(|(name, _)| constants.iter().any(|constant| constant.0 == name))
    };
    let mut amended: String = ir
        .split_inclusive('\n')
        .filter(|line| !redefined(line))
        .collect();
    for (name, kind, value) in constants {
        let definition = format!("{linkage} hidden addrspace(4) constant {kind} {value}");
        let _ = writeln!(amended, "@__oclc_{name} = {definition}");
    }
    amended
}

/// The name, type and value of each constant, as clang's own driver would choose them.
pub fn constants(
    processor: Processor,
    version: u32,
    options: &Options,
) -> [(&'static str, &'static str, u32); 8] {
    let flag = |opencl, hip| match options.is_hip {
        true => options.switch(hip) == Some(true),
        false => options.has(opencl),
    };
    let fast = flag("-cl-fast-relaxed-math", "fast-math");
    let finite = fast || flag("-cl-finite-math-only", "finite-math-only");
    let inexact = fast || flag("-cl-unsafe-math-optimizations", "unsafe-math-optimizations");
    let rounded_sqrt = match options.is_hip {
        true => options.switch("hip-fp32-correctly-rounded-divide-sqrt") != Some(false),
        false => options.has(ROUNDED_SQRT),
    };
    let flushes = flushes_denormals(processor, options);
    [
        ("ISA_version", "i32", isa_version(processor)),
        ("ABI_version", "i32", 100 * version),
        ("wavefrontsize_log2", "i32", 6),
        ("wavefrontsize64", "i8", 1),
        ("daz_opt", "i8", flushes.into()),
        ("finite_only_opt", "i8", finite.into()),
        ("unsafe_math_opt", "i8", inexact.into()),
        ("correctly_rounded_sqrt32", "i8", rounded_sqrt.into()),
    ]
}

/// By default clang flushes single-precision denormals on chips where they, or FMA, are slow.
pub fn flushes_denormals(processor: Processor, options: &Options) -> bool {
    let usual = processor.generation() < Generation::Gfx9 && processor.name() != "gfx801";
    match options.is_hip {
        true => (options.switch("gpu-flush-denormals-to-zero")).unwrap_or(usual),
        false => usual || options.has("-cl-denorms-are-zero"),
    }
}

/// 1000 × major + 100 × minor + stepping. A generic target counts as its oldest member.
fn isa_version(processor: Processor) -> u32 {
    let name = match processor.name() {
        "gfx9-generic" => "gfx900",
        "gfx9-4-generic" => "gfx942",
        name => name,
    };
    let digits = name["gfx".len()..].chars().filter_map(|c| c.to_digit(16));
    digits
        .zip([1000, 100, 1])
        .map(|(digit, weight)| digit * weight)
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn isa_versions_are_those_of_the_device_libraries() {
        for (name, version) in [("gfx803", 8003), ("gfx90a", 9010), ("gfx942", 9402)] {
            assert_eq!(isa_version(Processor::named(name).unwrap()), version);
        }
    }

    /// Each pair is one function as clang 22 and clang 15 mangle it.
    #[test]
    fn generic_pointers_get_their_old_names() {
        let pairs = [
            ("_Z5fractDv4_fPS_", "_Z5fractDv4_fPU3AS0S_"),
            ("_Z6vload4mPKf", "_Z6vload4mPU3AS0Kf"),
            (
                "_Z37atomic_compare_exchange_weak_explicitPVU7_AtomiciPii12memory_orderS4_",
                "_Z37atomic_compare_exchange_weak_explicitPU3AS0VU7_AtomiciPU3AS0ii12memory_orderS4_",
            ),
        ];
        for (new, old) in pairs {
            assert_eq!(old_mangling(new).as_deref(), Some(old));
            assert_eq!(old_mangling(old), None);
        }
        assert_eq!(old_mangling("_Z5fractfPU3AS1f"), None);
    }

    #[test]
    fn mangled_names_are_shortened() {
        assert_eq!(source_name("_Z13get_global_idj"), "get_global_id");
        assert_eq!(source_name("printf"), "printf");
        assert_eq!(source_name("_Z99x"), "_Z99x");
    }
}

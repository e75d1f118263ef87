//! Whole files through the assembler and the disassembler, against LLVM. See docs/testing.md.

mod compiled;
mod directives;
mod kernel_directives;
mod kernel_fields;
mod listings;
mod summary;

fn main() {
    let suites = [
        directives::trials(),
        kernel_directives::trials(),
        kernel_fields::trials(),
        compiled::trials(),
        listings::trials(),
    ];
    gcnemu_conformance::run_trials(suites.into_iter().flatten().collect())
}

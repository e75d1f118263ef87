//! The part of `opencl.bc` that a module calls.
//!
//! clang prepares all of a library's thousands of functions before it links any, which is half the
//! cost of a small build. Cutting an excerpt costs less than that, and many programs share one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use gcnemu_diagnostic::Result;

use crate::pipeline::Build;
use crate::{Compiled, cache, ir};

impl Build<'_> {
    pub fn excerpt(&mut self, library: &Path, module: &str) -> Result<PathBuf> {
        let names = ir::external_functions(module).into_iter();
        // Those are in the other libraries, whose declarations must keep their types.
        let names = names.filter(|name| !name.starts_with("__ocml") && !name.starts_with("__ockl"));
        let names = names.map(|name| {
            if name == "printf" {
                "__printf_alloc"
            } else {
                name
            }
        });
        // The library's definitions replace these, whatever their types.
        let declarations = names.map(|name| format!("declare void @{name}()\n"));
        let declarations = String::from_iter(BTreeSet::from_iter(declarations));
        let toolchain = self.job.toolchain;
        let entry = cache::Entry::keyed(toolchain, "excerpt", &[declarations.as_bytes()]);
        if let Some(known) = entry.as_ref().and_then(cache::Entry::load) {
            return self.write("excerpt.bc", known.bytes);
        }
        let mut command = Command::new(&toolchain.clang.path);
        command.args(["-target", "amdgcn-amd-amdhsa", "-nogpulib", "-w"]);
        command.args(["-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
        command.args([
            "-fno-crash-diagnostics",
            "-Xclang",
            "-mlink-bitcode-file",
            "-Xclang",
        ]);
        command
            .arg(library)
            .arg(self.write("wanted.ll", declarations)?);
        let bytes = self.produce(command, "excerpt.bc", "compile")?;
        if let Some(entry) = entry {
            let warnings = String::new();
            entry.store(&[], &Compiled { bytes, warnings });
        }
        Ok(self.folder.join("excerpt.bc"))
    }
}

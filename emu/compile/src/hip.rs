//! The device's side of a HIP source file.

use std::path::{Path, PathBuf};
use std::process::Command;

use gcnemu_diagnostic::{Error, Result};

use crate::options::as_argument;
use crate::pipeline::{Build, Job};
use crate::{ir, tools};

/// What HIP 5's headers expect of clang. Release 22 no longer has it, and the reciprocal of two
/// halves in release 15 gives the second one's twice.
const PRELUDE: &str = r#"#pragma clang system_header
#ifndef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#ifndef __AMDGCN_WAVEFRONT_SIZE__
#define __AMDGCN_WAVEFRONT_SIZE__ 64
#endif
#ifndef __managed__
#define __managed__ __attribute__((managed))
#endif
#define __llvm_amdgcn_rcp_f16(x) ((_Float16)1 / (x))
#define __llvm_amdgcn_rcp_2f16(x) \
  ((_Float16)1 / static_cast<_Float16 __attribute__((ext_vector_type(2)))>(x))
"#;

/// Where `-mprintf-kind=buffered` gets its memory. Old device libraries have it in `opencl.bc`.
const PRINTF_ALLOCATOR: &str = "__printf_alloc";

impl Build<'_> {
    pub fn hip(&mut self, path: &Path) -> Result<String> {
        let (job, options) = (self.job, self.job.options);
        let root = job.toolchain.hip.as_ref().expect("it is sought for HIP");
        let mut command = Command::new(&job.toolchain.clang.path);
        command
            .args(["-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output"])
            .args(["-fuse-cuid=none", "-fhip-kernel-arg-name"])
            .arg(format!("--offload-arch={}", job.clang_target()))
            .arg(format!("--rocm-path={}", root.display()));
        // Without it, release 15 takes Debian's HIP for one too old to use clang's own headers.
        command.args(version(root).map(|version| format!("--hip-version={version}")));
        // clang would search it last, after the headers of any other HIP in /usr.
        if root != Path::new("/usr") {
            command.arg("-isystem").arg(root.join("include"));
        }
        job.add_options(&mut command);
        job.add_early_options(&mut command);
        let standard = options.standard.as_deref().unwrap_or("gnu++17");
        command.arg(format!("-std={standard}"));
        command.arg("-include").arg(self.write("hip.h", PRELUDE)?);
        command.args(&options.preprocessor).arg(as_argument(path));
        let ir = self.compile_source(command).map_err(with_advice)?;
        Ok(with_managed_variables(&ir))
    }

    /// Gives the module as the back end needs it, and the libraries to link.
    pub fn for_hip_libraries(&mut self, front: &str) -> Result<(String, Vec<PathBuf>)> {
        let job = self.job;
        let folder = job.toolchain.libraries.as_ref().ok_or_else(|| {
            Error::input("HIP needs the ROCm device libraries, and they were not found")
                .note(tools::INSTALL_LIBRARIES)
        })?;
        let functions = ir::external_functions(front);
        let wanted = |name: &&str| *name != "opencl.bc" || functions.contains(&PRINTF_ALLOCATOR);
        let names = ["hip.bc"]
            .into_iter()
            .chain(tools::LIBRARIES)
            .filter(wanted);
        let libraries = names.map(|name| as_argument(&folder.join(name)));
        let libraries = Vec::from_iter(libraries.filter(|path| path.is_file()));

        let mut module = front.to_owned();
        let takes_sine = |name: &&str| matches!(*name, "__ocml_sin_f16" | "__ocml_sin_2f16");
        if functions.iter().any(takes_sine)
            && crate::pipeline::has_old_mangling(&folder.join("opencl.bc"))
        {
            let is_replaced = |line: &&str| {
                let names = ["@__ocml_sin_f16(", "@__ocml_sin_f32("];
                line.starts_with("declare ") && names.iter().any(|name| line.contains(name))
            };
            let lines = front.split_inclusive('\n');
            module = String::from_iter(lines.filter(|line| !is_replaced(line))) + ir::HALF_SINE;
        }
        Ok((module, libraries))
    }
}

impl Job<'_> {
    /// What clang's driver would tell the back end of a HIP build.
    pub fn add_hip_back_end_options(&self, command: &mut Command) {
        // A device function that no kernel calls is dropped, with what it leaves undefined.
        command.args(["-mllvm", "-amdgpu-internalize-symbols"]);
        let mode = match ir::flushes_denormals(self.target.processor, self.options) {
            true => "preserve-sign",
            false => "ieee",
        };
        command.args(["-Xclang", &format!("-fdenormal-fp-math-f32={mode}")]);
    }
}

/// Such as `5.2`.
fn version(root: &Path) -> Option<String> {
    let header = std::fs::read_to_string(root.join("include/hip/hip_version.h")).ok()?;
    let number = |part| {
        let (_, rest) = header.split_once(&format!("#define HIP_VERSION_{part} "))?;
        rest.split_whitespace().next()
    };
    Some(format!("{}.{}", number("MAJOR")?, number("MINOR")?))
}

fn with_advice(error: Error) -> Error {
    let said = error.to_string();
    let undeclared = |name| said.contains(&format!("undeclared identifier '{name}'"));
    if said.contains("'cmath' file not found") || said.contains("standard C++ header 'cmath'") {
        error.note("HIP needs the host's C++ headers (Debian and Ubuntu: `apt install g++`)")
    } else if ["threadIdx", "blockIdx"].into_iter().any(undeclared) {
        error.note("start the file with `#include <hip/hip_runtime.h>`")
    } else {
        error
    }
}

/// Code reaches a `__managed__` variable through a pointer that the host program would set.
/// This points it at the variable's first value, `NAME.managed`.
fn with_managed_variables(ir: &str) -> String {
    fn variable(line: &str) -> Option<&str> {
        Some(line.strip_prefix('@')?.split_once(" = ")?.0)
    }
    let variables = ir.lines().filter_map(variable);
    let managed = Vec::from_iter(variables.filter_map(|name| name.strip_suffix(".managed")));
    let amended = ir.split_inclusive('\n').map(|line| {
        match variable(line).filter(|name| managed.contains(name)) {
            Some(name) => line.replacen(" null", &format!(" @{name}.managed"), 1),
            None => line.to_owned(),
        }
    });
    amended.collect()
}

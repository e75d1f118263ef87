//! Turns each kind of input into the text of one module of LLVM IR for the target.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use gcnemu_diagnostic::{Error, Result};

use crate::extensions::Enabled;
use crate::module::Module;
use crate::options::{Output, as_argument};
use crate::pipeline::{Build, temporary_file_error};
use crate::source::{Input, OpenCl, has_extension};
use crate::syntax::Signature;
use crate::{constructors, includes, ir, spir, spirv, triple};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const IR_AS_IT_IS: [&str; 4] = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"];

/// A damaged module can keep llvm-spirv busy for ever. A sound one takes it about a second a MiB.
const TRANSLATION_SECONDS: u64 = 20;

impl Build<'_> {
    pub fn front_end(&mut self) -> Result<String> {
        let ir = match self.job.input {
            Input::Modules(modules) => return self.join(modules),
            // HIP's `blockDim` must be the same in all workgroups, so they stay uniform.
            Input::Hip { path, .. } => return self.hip(path),
            Input::OpenCl(source) => self.opencl(source)?,
            Input::Ir(ir) => self.llvm(ir)?,
            Input::Spirv(module) => self.spirv(module)?,
        };
        let ir = constructors::demote(ir);
        let is_uniform = self.job.options.has("-cl-uniform-work-group-size");
        Ok(match is_uniform {
            true => ir,
            false => ir::allow_partial_workgroups(&ir),
        })
    }

    fn opencl(&mut self, source: &OpenCl) -> Result<String> {
        let options = self.job.options;
        let is_cpp = match &options.standard {
            Some(standard) => standard.starts_with("CLC++"),
            None => (source.path).is_some_and(|path| has_extension(path, "clcpp")),
        };
        let standard = options.standard.as_deref();
        let has_features = is_cpp || standard.is_some_and(|name| !name.starts_with("CL1"));
        let enabled = Enabled::new(self.job.target.processor, &options.extensions);
        let mut command = self.job.early_clang();
        command.args(enabled.arguments(has_features));
        command.arg("-include");
        command.arg(self.write("features.h", enabled.retractions())?);
        command.args(standard.map(|name| format!("-cl-std={name}")));
        // Without optimisation clang would leave `inline` functions undefined, as C99 allows.
        if !is_cpp && options.optimisation == "-O0" && options.output != Output::Module {
            command.arg("-fgnu89-inline");
        }
        if !source.headers.is_empty() {
            let folder = self.write_headers(source.headers)?;
            command.arg("-I").arg(&folder);
            command.arg(format!("-ffile-prefix-map={}/=", folder.display()));
        }
        command.args(&options.preprocessor);
        command.args([
            "-cl-kernel-arg-info",
            "-x",
            if is_cpp { "clcpp" } else { "cl" },
        ]);
        match source.path {
            Some(path) => _ = command.arg(as_argument(path)),
            // A file among the headers finds them before any in the current folder.
            None if !source.headers.is_empty() => {
                let text = source.text.strip_prefix(BYTE_ORDER_MARK);
                let text = [b"#line 1 \"<stdin>\"\n", text.unwrap_or(&source.text)].concat();
                command.args(["-iquote", "."]);
                command.arg(self.write("input/<stdin>", text)?);
            }
            None => {
                self.input = Some(self.write("source.cl", &source.text)?);
                command.arg("-");
            }
        }
        Ok(ir::keep_inline_functions(&self.compile_source(command)?))
    }

    /// Runs the front end, and notes which files it includes.
    pub fn compile_source(&mut self, mut command: Command) -> Result<String> {
        let rule = self.folder.join("dependencies");
        // Past the driver, which in release 22 drops `-MD` for HIP's device side.
        for word in ["-sys-header-deps", "-MT", "kernel", "-dependency-file"] {
            command.args(["-Xclang", word]);
        }
        command.arg("-Xclang").arg(&rule);
        let ir = self.emit_ir(command, "compile")?;
        let rule = fs::read(rule).map_err(temporary_file_error)?;
        self.included = includes::prerequisites(&String::from_utf8_lossy(&rule));
        (self.included).retain(|name| !Path::new(name).starts_with(self.folder));
        Ok(ir)
    }

    fn write_headers(&self, headers: &[(String, String)]) -> Result<std::path::PathBuf> {
        let folder = self.folder.join("input");
        for (name, text) in headers.iter().rev() {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&folder))
                .and_then(|()| fs::write(&path, text))
                .map_err(|error| {
                    Error::input(format!("cannot make the header `{name}`: {error}"))
                })?;
        }
        Ok(folder)
    }

    fn spirv(&mut self, module: &[u8]) -> Result<String> {
        let translator = self.job.toolchain.translator.as_ref();
        let translator = translator.expect("it is sought for SPIR-V");
        let (minor, newest) = (spirv::minor_version(module), translator.newest_minor());
        if minor > newest {
            return Err(Error::input(format!(
                "{} is SPIR-V 1.{minor}, but {} reads only up to 1.{newest}",
                self.job.name,
                translator.path.display()
            )));
        }
        let mut command = Command::new(&translator.path);
        command.args(["-r", "--spirv-target-env=CL2.0"]);
        command.arg("--spirv-gen-kernel-arg-name-md");
        command.arg(self.write("module.spv", module)?);
        command.current_dir(self.folder);
        let mebibytes = module.len() as u64 >> 20;
        self.limit = Some(Duration::from_secs(TRANSLATION_SECONDS * (1 + mebibytes)));
        let bitcode = self.execute(command, "module.bc", "translate")?;
        self.spir(&bitcode)
    }

    fn llvm(&mut self, ir: &[u8]) -> Result<String> {
        let job = self.job;
        job.toolchain.clang.check_reads_ir()?;
        let ir = ir.strip_prefix(BYTE_ORDER_MARK).unwrap_or(ir);
        // With the input's own name, which clang's messages then show.
        let name = Path::new(&job.name).file_name().unwrap_or_default();
        fs::create_dir(self.folder.join("input")).map_err(temporary_file_error)?;
        let path = self.write(&format!("input/{}", name.display()), ir)?;
        let triple = triple::triple(ir).unwrap_or_default();
        let refuse = |reason| Err(Error::input(reason).at(&job.name));
        let parts = Vec::from_iter(triple.split('-'));
        match parts[..] {
            ["spir64" | "spirv64", ..] => return self.spir(&path),
            [""] | ["amdgcn"] | ["amdgcn", _] | ["amdgcn", _, "amdhsa" | "unknown" | "", ..] => {}
            _ => {
                return refuse(format!(
                    "this IR is for {triple}, not amdgcn-amd-amdhsa or spir64"
                ));
            }
        }
        let ir = self.reprint(job.early_clang(), &path)?;
        let processor = job.target.processor;
        if let Some(other) = ir::processors(&ir).find(|name| *name != processor.name()) {
            return refuse(format!("this IR is for {other}, not for {processor}"));
        }
        if let Some(own) = ir::code_object_version(&ir) {
            let _ = job.ir_version.set(own);
            if own != job.version() {
                return refuse(format!("this IR is for code-object version {own}"));
            }
        }
        Ok(ir)
    }

    fn spir(&mut self, path: &Path) -> Result<String> {
        let mut command = Command::new(&self.job.toolchain.clang.path);
        command.args(["-target", "spir64", "-fno-crash-diagnostics"]);
        let spir = self.reprint(command, path)?;
        let mut command = self.job.early_clang();
        command.args(["-g0", "-cl-no-stdinc", "-w"]);
        command.arg(self.write("template.cl", spir::TEMPLATE)?);
        let template = self.emit_ir(command, "compile")?;
        let exports = matches!(self.job.options.output, Output::Module | Output::Unlinked);
        spir::retarget(&spir, &template, exports)
    }

    /// Checks IR, and gives it in the form in which this clang prints it.
    fn reprint(&mut self, mut command: Command, path: &Path) -> Result<String> {
        command.args(["-Wno-override-module", "-fverify-intermediate-code"]);
        command.args(["-x", "ir"]).arg(path);
        self.emit_ir(command, "read")
    }

    fn join(&mut self, modules: &[Module]) -> Result<String> {
        let release = self.job.toolchain.clang.release;
        if let Some(other) = modules.iter().find(|module| module.release != release) {
            return Err(Error::input(format!(
                "a module was compiled by clang {}, and cannot be linked by clang {release}",
                other.release
            )));
        }
        if let [only] = modules {
            return Ok(only.ir.into());
        }
        check_calls(modules)?;
        let mut link = self.job.early_clang();
        for (index, module) in modules.iter().enumerate() {
            let mut command = self.job.early_clang();
            command.args(["-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
            command.arg(self.write("module.ll", module.ir)?);
            let bitcode = self.execute(command, &format!("module{index}.bc"), "link")?;
            link.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]);
            link.arg(bitcode);
        }
        self.add_empty_source(&mut link)?;
        self.emit_ir(link, "link")
    }

    fn emit_ir(&mut self, mut command: Command, action: &str) -> Result<String> {
        command.args(IR_AS_IT_IS);
        let ir = self.produce(command, "front.ll", action)?;
        Ok(String::from_utf8_lossy(&ir).into_owned())
    }
}

/// Refuses a function that is declared otherwise than it is defined. LLVM would drop the call.
fn check_calls(modules: &[Module]) -> Result<()> {
    let functions = || modules.iter().flat_map(|module| Signature::all(module.ir));
    // The names of structs are each module's own.
    let shape = |function: &Signature<'_>| {
        let types = [function.result()].into_iter().chain(function.types());
        let types = types.map(|kind| {
            if kind.starts_with('%') {
                "struct"
            } else {
                kind
            }
        });
        Vec::from_iter(types).join(", ")
    };
    let exported = functions().filter(|f| f.is_defined && !f.head.starts_with("internal "));
    let defined: HashMap<_, _> = exported.map(|f| (f.name, shape(&f))).collect();
    let differs = |f: &Signature| defined.get(f.name).is_some_and(|own| *own != shape(f));
    match functions().find(|function| !function.is_defined && differs(function)) {
        None => Ok(()),
        Some(function) => Err(Error::input(format!(
            "cannot link the program: `{}` is declared with other types than it is defined with",
            ir::source_name(function.name)
        ))),
    }
}

//! Turns each kind of input into the text of one module of LLVM IR for the target.

use std::fs;
use std::path::Path;
use std::process::Command;

use gcnemu_diagnostic::{Error, Result};

use crate::extensions::Enabled;
use crate::module::Module;
use crate::options::{Output, as_argument};
use crate::pipeline::{Build, temporary_file_error};
use crate::source::{Input, OpenCl, has_extension};
use crate::{includes, ir};

const IR_AS_IT_IS: [&str; 4] = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"];

impl Build<'_> {
    pub fn front_end(&mut self) -> Result<String> {
        let ir = match self.job.input {
            Input::Modules(modules) => return self.join(modules),
            Input::OpenCl(source) => self.opencl(source)?,
            Input::Ir(_) | Input::Spirv(_) => return Err(Error::unsupported("LLVM IR")),
        };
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
        let rule = self.folder.join("dependencies");
        command.args(["-MD", "-MT", "kernel", "-MF"]).arg(&rule);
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
                let text = source.text.strip_prefix("\u{feff}".as_bytes());
                let text = [b"#line 1 \"<stdin>\"\n", text.unwrap_or(&source.text)].concat();
                command.args(["-iquote", "."]);
                command.arg(self.write("headers/<stdin>", text)?);
            }
            None => {
                self.input = Some(self.write("source.cl", &source.text)?);
                command.arg("-");
            }
        }
        let ir = self.emit_ir(command, "compile")?;
        let rule = fs::read(rule).map_err(temporary_file_error)?;
        self.included = includes::prerequisites(&String::from_utf8_lossy(&rule));
        (self.included).retain(|name| !Path::new(name).starts_with(self.folder));
        Ok(ir::keep_inline_functions(&ir))
    }

    fn write_headers(&self, headers: &[(String, String)]) -> Result<std::path::PathBuf> {
        let folder = self.folder.join("headers");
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

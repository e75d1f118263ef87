//! Runs the tools. A build from source takes three processes: clang's front end, its back end, and lld.
//!
//! The front end runs apart so that its output can be amended (see [`crate::ir`]). printf takes one
//! more process: LLVM turns the calls into buffer writes only while `printf` is undefined, and the
//! device libraries define it as a stub that prints nothing.

use std::cell::{LazyCell, OnceCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::{Generation, Target};

use crate::extensions::Needs;
use crate::options::{self, Options, Output, as_argument};
use crate::source::Input;
use crate::tools::{self, INSTALL_LIBRARIES, LIBRARIES, MODERN_RELEASE, Toolchain};
use crate::{Compiled, adapters, constructors, ir, module, process};

const REMOVAL_REMARKS: &str = "-Rpass=amdgpu-remove-incompatible-functions";

pub struct Job<'a> {
    /// What messages call the input.
    pub name: String,
    pub input: &'a Input<'a>,
    pub target: Target,
    pub options: &'a Options,
    pub toolchain: &'a Toolchain,
    /// The code-object version that LLVM IR turned out to be made for.
    pub ir_version: OnceCell<u32>,
}

/// A job that is under way.
pub struct Build<'a> {
    pub job: &'a Job<'a>,
    pub folder: &'a Path,
    /// The files that the source included.
    pub included: Vec<String>,
    /// The next tool's standard input, and the time that it may take.
    pub input: Option<PathBuf>,
    pub limit: Option<Duration>,
    warnings: String,
}

impl Job<'_> {
    /// Gives the result, and the files that were included.
    pub fn run(&self) -> Result<(Compiled, Vec<String>)> {
        let folder = crate::temporary::Folder::new().map_err(temporary_file_error)?;
        let mut build = Build {
            job: self,
            folder: folder.path(),
            included: Vec::new(),
            input: None,
            limit: None,
            warnings: String::new(),
        };
        let ir = build.front_end()?;
        let bytes = match self.options.output {
            Output::Module => module::write(self, &ir),
            Output::Unlinked | Output::Assembly => build.back_end(&ir)?,
            Output::Linked => build.back_end(&ir).and_then(|_| build.link())?,
        };
        let warnings = build.warnings;
        Ok((Compiled { bytes, warnings }, build.included))
    }

    /// The version asked for, or else the one that is usual for this clang.
    pub fn version(&self) -> u32 {
        let usual = match self.toolchain.clang.release {
            _ if tools::is_generic(self.target.processor) => 6,
            // From version 5 on, LLVM's functions look for the apertures of these chips at address 0.
            _ if self.target.processor.generation() < Generation::Gfx9 => 4,
            ..=17 => 4,
            18..=20 => 5,
            _ => 6,
        };
        let own = self.ir_version.get().copied();
        self.options.code_object_version.or(own).unwrap_or(usual)
    }

    pub fn clang_target(&self) -> Target {
        let mut target = self.target;
        if self.version() == 2 {
            // Version 2 can name these chips only with the mode off.
            match target.processor.name() {
                "gfx906" => target.sramecc = target.sramecc.or(Some(false)),
                "gfx90c" => target.xnack = target.xnack.or(Some(false)),
                _ => {}
            }
        }
        target
    }

    fn clang(&self) -> Command {
        let mut command = Command::new(&self.toolchain.clang.path);
        command.args(["-target", "amdgcn-amd-amdhsa"]);
        command.arg(format!("-mcpu={}", self.clang_target()));
        self.add_options(&mut command);
        command
    }

    pub fn add_options(&self, command: &mut Command) {
        command
            .arg("-nogpulib")
            .arg(format!("-mcode-object-version={}", self.version()))
            .args(["-fno-crash-diagnostics", "-Qunused-arguments"])
            // OpenCL compilers only warn about this, and so did clang before 22.
            .arg("-Wno-error=incompatible-pointer-types")
            .args(&self.options.general)
            .arg(&self.options.optimisation);
    }

    /// clang for the steps up to the binding of printf.
    pub fn early_clang(&self) -> Command {
        let mut command = self.clang();
        self.add_early_options(&mut command);
        command
    }

    pub fn add_early_options(&self, command: &mut Command) {
        if (15..MODERN_RELEASE).contains(&self.toolchain.clang.release) {
            command.args(["-Xclang", "-no-opaque-pointers"]);
        }
    }

    /// Explains why the back end found no instruction for something.
    fn with_missing_hardware(&self, error: Error) -> Error {
        let (said, generation) = (error.to_string(), self.target.processor.generation());
        if !said.contains("Cannot select") {
            error
        } else if generation < Generation::Gfx8 && said.contains("permute") {
            error.note("shuffles need gfx8 or later")
        } else if generation == Generation::Gfx6 {
            error.note("gfx6 has no flat addressing, so generic pointers cannot work")
        } else {
            error
        }
    }

    /// The files to link in order to define `functions`.
    fn libraries(&self, functions: &[&str]) -> Result<Vec<PathBuf>> {
        let mut names = functions.iter().map(|symbol| ir::source_name(symbol));
        let Some(first) = names.clone().next() else {
            return Ok(Vec::new());
        };
        let (source, processor) = (&self.name, self.target.processor);
        // clang would emit an image instruction all the same.
        if !Needs::Images.is_met_by(processor)
            && let Some(name) =
                names.find(|n| n.starts_with("read_image") || n.starts_with("write_image"))
        {
            let message = format!("{source} calls `{name}`, but {processor} has no images");
            return Err(Error::input(message));
        }
        // The libraries define these, but they need a runtime's help.
        let absent = ["__enqueue_kernel", "__read_pipe", "__write_pipe"];
        let is_absent = |name: &&&str| absent.iter().any(|start| name.starts_with(start));
        if let Some(name) = functions.iter().find(is_absent) {
            let message = format!("{source} calls `{name}`: there are no pipes or device queues");
            return Err(Error::unsupported(message));
        }
        let folder = self.toolchain.libraries.as_ref().ok_or_else(|| {
            let message =
                format!("{source} calls `{first}`, and the ROCm device libraries were not found");
            Error::input(message).note(INSTALL_LIBRARIES)
        })?;
        Ok(LIBRARIES.map(|name| as_argument(&folder.join(name))).into())
    }
}

impl Build<'_> {
    /// Gives the module as the back end needs it, and the libraries to link.
    fn for_opencl_libraries(&mut self, front: &str) -> Result<(String, Vec<PathBuf>)> {
        let (job, front) = (self.job, &crate::repairs::with_repairs(front));
        let functions = ir::external_functions(front);
        let mut libraries = job.libraries(&functions)?;
        let old = job.toolchain.clang.release < MODERN_RELEASE;

        let mut module = self.with_constructors(front)?;
        if functions.contains(&"printf") && job.toolchain.clang.release > 15 {
            module = ir::pad_printed_strings(&crate::printf::amend_calls(&module));
        }
        // Another object may call the kernels of an unlinked one.
        if job.options.output != Output::Unlinked {
            module = ir::hide_kernel_copies(&module);
        }
        let takes_generic_pointer = |function: &&str| ir::old_mangling(function).is_some();
        let are_old = LazyCell::new(|| libraries.iter().any(|library| has_old_mangling(library)));
        if functions.iter().any(takes_generic_pointer) && *are_old {
            module = ir::with_old_mangling(&module, &functions);
        }
        if functions.iter().any(|name| adapters::is_named_atomic(name)) && !old && *are_old {
            module = adapters::with_generic_atomics(&module);
        }
        if functions.iter().any(|name| ir::is_half_sine(name)) && *are_old {
            module += ir::HALF_SINE;
        }
        if let Some(opencl) = libraries.first_mut().filter(|_| !old) {
            *opencl = self.excerpt(opencl, &module)?;
        }
        Ok((module, libraries))
    }

    fn back_end(&mut self, front: &str) -> Result<Vec<u8>> {
        let (job, is_hip) = (self.job, self.job.options.is_hip);
        let (mut module, libraries) = match is_hip {
            true => self.for_hip_libraries(front)?,
            false => self.for_opencl_libraries(front)?,
        };
        let functions = ir::external_functions(front);
        let prints = functions.contains(&"printf") && !is_hip;
        let old = job.toolchain.clang.release < MODERN_RELEASE;
        let indirect = prints || old && !libraries.is_empty();
        if !libraries.is_empty() || front.contains("@__oclc_") {
            // Until the libraries are linked nothing uses the constants, and only weak ones are kept.
            let linkage = if indirect { "weak_odr" } else { "linkonce_odr" };
            let constants = ir::constants(job.target.processor, job.version(), job.options);
            module = ir::with_constants(&module, &constants, linkage);
        }
        let module = self.write("kernel.ll", &module)?;

        let mut command = job.clang();
        if indirect {
            // Linking into an empty source file works with every clang, and drops the declaration
            // of printf, which would pull in the stub and crash clang 19 at -O0.
            let bitcode = self.assemble(&module, prints, old)?;
            command
                .args(["-Xclang", "-mlink-bitcode-file", "-Xclang"])
                .arg(bitcode);
            self.add_empty_source(&mut command)?;
        } else {
            command.arg(module);
        }
        for library in &libraries {
            command
                .args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"])
                .arg(library);
        }
        if is_hip {
            job.add_hip_back_end_options(&mut command);
        } else if !old && !matches!(job.input, Input::OpenCl(_)) {
            command.arg("-fverify-intermediate-code");
        }
        command.args([REMOVAL_REMARKS, "-fno-caret-diagnostics"]);
        let assembly = job.options.output == Output::Assembly;
        command.arg(if assembly { "-S" } else { "-c" });
        let object = self.produce(command, "kernel.o", "compile");
        let object = object.map_err(|error| job.with_missing_hardware(error))?;
        self.refuse_removed_functions(front, &functions)?;
        Ok(object)
    }

    fn with_constructors(&self, ir: &str) -> Result<String> {
        let refuse = |what| Err(Error::unsupported(what).at(&self.job.name));
        if ir.contains("\n@llvm.global_dtors = ") {
            return refuse("global destructors");
        }
        match &constructors::names(ir)[..] {
            [] => Ok(ir.into()),
            _ if self.job.version() == 2 => refuse("global constructors in code-object version 2"),
            names => Ok(constructors::with_init_kernel(ir, names)),
        }
    }

    /// Gives clang something to link bitcode into.
    pub fn add_empty_source(&self, command: &mut Command) -> Result<()> {
        command.args(["-g0", "-Wno-empty-translation-unit"]);
        command.arg(self.write("empty.cl", "")?);
        Ok(())
    }

    /// LLVM drops a function that needs what the target lacks, and then all code that leads to a
    /// call. That is harmless for the libraries' variants for other chips, which are never called;
    /// but optimisation leaves none of those.
    fn refuse_removed_functions(&mut self, front: &str, functions: &[&str]) -> Result<()> {
        let said = std::mem::take(&mut self.warnings);
        let is_optimised = self.job.options.optimisation != "-O0";
        let passes_halves = functions.iter().any(|function| function.contains("Dh"));
        for line in said.split_inclusive('\n') {
            let Some((_, remark)) = line.split_once("removing function '") else {
                self.warnings += line;
                continue;
            };
            let (name, reason) = remark.split_once("': ").unwrap_or((remark, ""));
            let is_called = is_optimised || front.contains(&format!("@{name}("));
            if is_called
                || passes_halves && name.ends_with("f16") && reason.contains("16-bit-insts")
            {
                let (source, target) = (&self.job.name, self.job.target);
                let feature = reason.split(' ').next().unwrap_or_default();
                return Err(Error::input(format!(
                    "{source} needs `{name}`, which needs {feature}, but {target} lacks that"
                )));
            }
        }
        Ok(())
    }

    /// Turns the module into bitcode, in which printf calls have become buffer writes.
    fn assemble(&mut self, module: &Path, prints: bool, old: bool) -> Result<PathBuf> {
        let mut command = self.job.early_clang();
        if !prints {
            command.args(["-Xclang", "-disable-llvm-passes"]);
        } else if old && self.job.options.optimisation == "-O0" {
            // These bind printf only when optimising. The functions stay marked `optnone`.
            command.arg("-O1");
        }
        command.args(["-c", "-emit-llvm"]).arg(module);
        self.execute(command, "kernel.bc", "compile")
    }

    fn link(&mut self) -> Result<Vec<u8>> {
        let toolchain = self.job.toolchain;
        let lld = toolchain.lld.as_ref().ok_or_else(|| {
            Error::input("lld is needed to link a code object, and none was found")
                .note(tools::install_lld(Some(&toolchain.clang)))
        })?;
        let mut command = Command::new(lld);
        command.args(["-shared", "--no-undefined", "--threads=1", "kernel.o"]);
        command.current_dir(self.folder);
        self.produce(command, "kernel.so", "link")
    }

    /// [`Self::execute`], giving the file's contents.
    pub fn produce(&mut self, command: Command, output: &str, action: &str) -> Result<Vec<u8>> {
        fs::read(self.execute(command, output, action)?).map_err(temporary_file_error)
    }

    /// Runs a tool that makes the file `output`, and gives that file's path.
    pub fn execute(&mut self, mut command: Command, output: &str, action: &str) -> Result<PathBuf> {
        let program = Path::new(command.get_program()).display().to_string();
        let output = self.folder.join(output);
        let _ = fs::remove_file(&output);
        command.arg("-o").arg(&output);
        let (input, limit) = (self.input.take(), self.limit.take());
        let finished = process::run(&mut command, self.folder, input.as_deref(), limit)
            .map_err(|error| Error::input(format!("cannot run {program}: {error}")))?;
        // Messages name the files as the user knows them.
        let folder = format!("{}/", self.folder.display());
        let said = finished.said.replace(&format!("{folder}input/"), "");
        let said = said.replace(&folder, "");
        let is_made = fs::metadata(&output).is_ok_and(|about| about.len() > 0);
        // The status may be unknown, but a tool that fails leaves no output.
        if finished.status.is_none_or(|status| status.success()) && is_made {
            // Each step would repeat a warning about an option.
            if !self.warnings.contains(&said) {
                self.warnings += &said;
            }
            return Ok(output);
        }
        if let Some(error) = options::complaint_in(&said) {
            return Err(error);
        }
        let (source, target) = (&self.job.name, self.job.target);
        let error = Error::input(format!("cannot {action} {source} for {target}"));
        // A crash's stack dump and selection graph are of no use to the kernel's author.
        let cause = said
            .lines()
            .take_while(|line| !line.starts_with("PLEASE submit a bug"));
        let cause = cause.filter(|line| !line.is_empty() && !line.trim_start().starts_with("0x"));
        Err(match Vec::from_iter(cause).join("\n").as_str() {
            "" => error.note(match finished.status {
                Some(status) => format!("{program} failed ({status})"),
                None => format!("{program} failed"),
            }),
            cause => error.note(cause),
        })
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::write(&path, text).map_err(temporary_file_error)?;
        Ok(path)
    }
}

/// Bitcode holds its symbols' names as plain text, at its end.
pub fn has_old_mangling(library: &Path) -> bool {
    let pointer = format!("P{}", ir::GENERIC_QUALIFIER);
    let is_pointer = |bytes: &[u8]| bytes == pointer.as_bytes();
    fs::read(library).is_ok_and(|bytes| bytes.windows(pointer.len()).rev().any(is_pointer))
}

pub fn temporary_file_error(error: std::io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::input(format!(
        "cannot use a temporary file in {}: {error}",
        folder.display()
    ))
    .note("set TMPDIR to a folder that can be written")
}

//! Building, compiling and linking programs, and the binaries that come of it.

use std::sync::Arc;

use gcnemu::{BuildOptions, CodeObject, Error, KernelInfo, Result};
use gcnemu_compile::{Compiled, Source};
use opencl_sys::*;

use super::context::Context;
use super::device::{self, Device, device};
use super::handle::{Object, Raw, publish};
use super::kernel::Entry;
use super::pointer::{In, Out, UserData};
use super::program::{Origin, Program};
use super::wrap::guarded;
use super::{Cl, require, text};
use crate::machine::{Code, machine};
use crate::{debugging, lock};

/// A library is a module with this line before it.
const LIBRARY_MARK: &[u8] = b"gcnemu library\n";
const UNIFORM: &str = "-cl-uniform-work-group-size";

type Notify = Option<extern "C" fn(Raw<Program>, UserData)>;

#[derive(Clone)]
pub enum Binary {
    Object(Vec<u8>),
    Library(Vec<u8>),
    /// To the program, it is the code object's ELF file.
    Executable(Arc<Executable>),
}

pub struct Executable {
    pub code: Arc<Code>,
    /// One for each kernel.
    pub entries: Vec<Entry>,
}

/// The codes for a bad option and for a bad program, which each of the three calls has its own of.
struct Errors(i32, i32);

impl Executable {
    pub fn kernels(&self) -> &[KernelInfo] {
        self.code.object.kernels()
    }
}

impl Binary {
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Binary> {
        let (target, library) = (device().target, bytes.strip_prefix(LIBRARY_MARK));
        match (
            gcnemu_compile::module_target(library.unwrap_or(&bytes)),
            library,
        ) {
            (None, _) => Binary::executable(bytes, false),
            (Some(built), _) if built != target => Err(Error::input(format!(
                "the binary is for {built}, not {target}"
            ))),
            (_, Some(module)) => Ok(Binary::Library(module.into())),
            (_, None) => Ok(Binary::Object(bytes)),
        }
    }

    fn executable(file: Vec<u8>, is_uniform: bool) -> Result<Binary> {
        let options = BuildOptions::new().target(device().target.to_string());
        let object = CodeObject::from_bytes(file.clone(), &options)?;
        let entries =
            gcnemu::inspect::kernels(&object).map(|kernel| Entry::new(kernel, is_uniform));
        Ok(Binary::Executable(Arc::new(Executable {
            entries: entries.collect(),
            code: Arc::new(Code::new(object, file)),
        })))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Binary::Object(module) => module.clone(),
            Binary::Library(module) => [LIBRARY_MARK, module].concat(),
            Binary::Executable(executable) => executable.code.file.clone(),
        }
    }

    pub fn kind(&self) -> u32 {
        match self {
            Binary::Object(_) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Binary::Library(_) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Binary::Executable(_) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }
    }

    fn into_module(self) -> Option<Vec<u8>> {
        match self {
            Binary::Object(module) | Binary::Library(module) => Some(module),
            Binary::Executable(_) => None,
        }
    }
}

/// The program's options, after those that source always gets.
fn options_for(source: Source, given: &[String]) -> Vec<String> {
    let (mut options, settings) = (Vec::new(), machine().map(|machine| &machine.settings));
    if let Source::Text(_) | Source::TextWithHeaders(..) = source {
        options.push(
            if is_debugged() {
                "-g"
            } else {
                "-gline-tables-only"
            }
            .to_owned(),
        );
        let language = given
            .iter()
            .rev()
            .find_map(|word| word.strip_prefix("-cl-std="));
        if language.is_none_or(|name| name.to_ascii_uppercase().starts_with("CL1")) {
            options.push(UNIFORM.into());
        }
    }
    let level = settings.and_then(|settings| settings.level.as_ref());
    options.extend(
        given
            .iter()
            .cloned()
            .chain(level.map(|it| format!("-O{it}"))),
    );
    options
}

fn is_debugged() -> bool {
    machine().is_some_and(|machine| machine.settings.debug.is_some())
}

fn executable(source: Source, given: &[String]) -> Result<(Binary, String)> {
    let options = options_for(source, given);
    let Compiled { bytes, warnings } = gcnemu_compile::compile(source, device().target, &options)?;
    let is_uniform = options.iter().any(|word| word == UNIFORM);
    Ok((Binary::executable(bytes, is_uniform)?, warnings))
}

fn module(
    source: Source,
    given: &[String],
    wrap: fn(Vec<u8>) -> Binary,
) -> Result<(Binary, String)> {
    let options = options_for(source, given);
    let compiled = gcnemu_compile::compile_module(source, device().target, &options)?;
    Ok((wrap(compiled.bytes), compiled.warnings))
}

impl Program {
    /// Runs one step of building, and keeps its log and its result.
    fn step(
        &self,
        options: In<u8>,
        errors: Errors,
        make: impl FnOnce(&[String]) -> Result<(Binary, String)>,
    ) -> Cl {
        let options = options.text();
        let mut build = lock(&self.build);
        let is_busy = build.status == CL_BUILD_IN_PROGRESS || self.has_kernel_objects();
        require(!is_busy, CL_INVALID_OPERATION)?;
        (build.status, build.options) = (CL_BUILD_IN_PROGRESS, options.clone());
        drop(build);

        let made = match text::words(&options.unwrap_or_default()) {
            None => Err((
                errors.0,
                "error: the options have an unclosed quote".to_owned(),
            )),
            Some(words) => make(&words).map_err(|error| {
                let is_option = gcnemu_compile::is_option_error(&error);
                (
                    if is_option { errors.0 } else { errors.1 },
                    error.to_string(),
                )
            }),
        };
        let mut build = lock(&self.build);
        match made {
            Ok((binary, warnings)) => {
                (build.status, build.log, build.binary) =
                    (CL_BUILD_SUCCESS, warnings, Some(binary));
                Ok(())
            }
            Err((code, log)) => {
                (build.status, build.log) = (CL_BUILD_ERROR, log + "\n");
                build
                    .binary
                    .take_if(|_| !matches!(self.origin, Origin::Binary));
                Err(code)
            }
        }
    }

    /// Calls `make` with its source or its SPIR-V, or else with the module that it holds.
    fn with_source(
        &self,
        headers: &[(String, String)],
        make: impl FnOnce(Source) -> Result<(Binary, String)>,
    ) -> Result<(Binary, String)> {
        let build = lock(&self.build);
        let (constants, binary) = (build.constants.clone(), build.binary.clone());
        drop(build);
        match (&self.origin, binary) {
            (Origin::Source(bytes), _) => {
                let text = text::source(bytes);
                let filed = is_debugged().then(|| debugging::with_file(&text)).flatten();
                match (filed.as_deref().unwrap_or(&text), headers) {
                    (text, []) => make(Source::Text(text)),
                    (text, _) => make(Source::TextWithHeaders(text, headers)),
                }
            }
            (Origin::Spirv(module, _), _) => make(Source::Spirv(module, &constants)),
            (_, Some(Binary::Object(module) | Binary::Library(module))) => {
                make(Source::Modules(&[&module]))
            }
            (_, Some(executable)) => Ok((executable, String::new())),
            (_, None) => Err(Error::input("the program has no binary")),
        }
    }

    /// Builds are never in the background, so the callback comes before the call returns.
    fn announce(&self, outcome: Cl, notify: Notify, data: UserData) -> Cl {
        if let Some(notify) = notify.filter(|_| outcome != Err(CL_INVALID_OPERATION)) {
            notify(self.raw(), data);
        }
        outcome
    }
}

pub fn build(
    program: Raw<Program>,
    count: u32,
    devices: In<Raw<Device>>,
    options: In<u8>,
    notify: Notify,
    data: UserData,
) -> Cl {
    let program = program.get()?;
    device::check_list(count, devices)?;
    data.check_with(&notify)?;
    require(
        !matches!(program.origin, Origin::Linked),
        CL_INVALID_OPERATION,
    )?;
    let errors = Errors(CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE);
    let outcome = program.step(options, errors, |words| {
        program.with_source(&[], |source| executable(source, words))
    });
    program.announce(outcome, notify, data)
}

pub fn compile(
    program: Raw<Program>,
    count: u32,
    devices: In<Raw<Device>>,
    options: In<u8>,
    header_count: u32,
    headers: In<Raw<Program>>,
    names: In<In<u8>>,
    notify: Notify,
    data: UserData,
) -> Cl {
    let program = program.get()?;
    device::check_list(count, devices)?;
    data.check_with(&notify)?;
    let lists = headers.list(header_count).zip(names.list(header_count));
    let (headers, names) = lists.ok_or(CL_INVALID_VALUE)?;
    let header = |(header, name): (Raw<Program>, In<u8>)| match &header.get()?.origin {
        Origin::Source(bytes) => Ok((name.text().ok_or(CL_INVALID_VALUE)?, text::source(bytes))),
        _ => Err(CL_INVALID_OPERATION),
    };
    let headers = headers
        .into_iter()
        .zip(names)
        .map(header)
        .collect::<Cl<Vec<_>>>()?;
    let has_source = matches!(program.origin, Origin::Source(_) | Origin::Spirv(..));
    require(has_source, CL_INVALID_OPERATION)?;
    let errors = Errors(CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE);
    let outcome = program.step(options, errors, |words| {
        program.with_source(&headers, |source| module(source, words, Binary::Object))
    });
    program.announce(outcome, notify, data)
}

/// Unlike the other calls that make an object, it gives one even when linking fails, for its log.
pub extern "C" fn link(
    context: Raw<Context>,
    count: u32,
    devices: In<Raw<Device>>,
    options: In<u8>,
    input_count: u32,
    inputs: In<Raw<Program>>,
    notify: Notify,
    data: UserData,
    code: Out<i32>,
) -> Raw<Program> {
    let mut linked = Raw::default();
    let outcome = guarded(|| {
        let context = context.get()?;
        device::check_list(count, devices)?;
        data.check_with(&notify)?;
        let inputs = inputs.list(input_count).filter(|inputs| !inputs.is_empty());
        let module_of = |input: Raw<Program>| {
            let binary = lock(&input.get()?.build).binary.clone();
            binary
                .and_then(Binary::into_module)
                .ok_or(CL_INVALID_OPERATION)
        };
        let modules = inputs.ok_or(CL_INVALID_VALUE)?.into_iter().map(module_of);
        let modules = modules.collect::<Cl<Vec<_>>>()?;
        let modules = Vec::from_iter(modules.iter().map(Vec::as_slice));

        let program = Program::new(context, Origin::Linked, None);
        let errors = Errors(CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE);
        let outcome = program.step(options, errors, |words| {
            match words.iter().any(|word| word == "-create-library") {
                true => module(Source::Modules(&modules), words, Binary::Library),
                false => executable(Source::Modules(&modules), words),
            }
        });
        require(
            outcome != Err(CL_INVALID_LINKER_OPTIONS),
            CL_INVALID_LINKER_OPTIONS,
        )?;
        linked = publish(program.clone());
        program.announce(outcome, notify, data)
    });
    code.set(outcome.err().unwrap_or(CL_SUCCESS));
    linked
}

//! Compiles OpenCL C, C++ for OpenCL, HIP, LLVM IR and SPIR-V to AMDGPU code objects with
//! whichever clang is installed.
//!
//! Internal to gcnemu: this interface may change in any release.

#![forbid(unsafe_code)]

mod adapters;
mod cache;
mod constructors;
mod excerpt;
mod extensions;
mod front;
mod hip;
mod includes;
mod ir;
mod module;
mod options;
mod pipeline;
mod printf;
mod process;
mod record;
mod repairs;
mod source;
mod spir;
mod spirv;
mod survey;
mod syntax;
mod temporary;
mod tools;
mod triple;

use gcnemu_diagnostic::Result;
use gcnemu_isa_decode::Target;

pub use cache::folder as cache_folder;
pub use extensions::{extensions, features};
pub use gcnemu_object::demangle::{demangled, parameter_types, split_outside_brackets};
pub use module::module_target;
pub use options::is_option_error;
pub use source::{MAX_SOURCE_BYTES, Source};
pub use spirv::{spirv_constants, spirv_versions};
pub use survey::{Component, Found, survey};
pub use temporary::abandon_builds;

use options::{Options, Output};
use pipeline::Job;
use source::Input;
use tools::Toolchain;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    /// A linked code object; with `-c` an unlinked one; with `-S` assembly text; or a module.
    pub bytes: Vec<u8>,
    /// What the tools printed. Empty if they had nothing to say.
    pub warnings: String,
}

/// Builds a code object. The options are OpenCL's and clang's, with `-O2` as the default.
pub fn compile(source: Source, target: Target, options: &[String]) -> Result<Compiled> {
    build(source, target, Options::parse(options, source.is_hip())?)
}

/// Builds a module for [`Source::Modules`], in which symbols may still be undefined.
pub fn compile_module(source: Source, target: Target, options: &[String]) -> Result<Compiled> {
    let mut options = Options::parse(options, source.is_hip())?;
    options.output = Output::Module;
    build(source, target, options)
}

fn build(source: Source, target: Target, mut options: Options) -> Result<Compiled> {
    options.check_library_options(matches!(source, Source::Modules(_)))?;
    let input = Input::read(source, target)?;
    if let Input::Modules(modules) = &input {
        module::inherit_options(modules, &mut options)?;
    }
    let mut toolchain = Toolchain::choose(target.processor, options.code_object_version)?;
    match input {
        Input::Spirv(_) => toolchain.translator = Some(tools::translator(&toolchain.clang)?),
        Input::Hip { .. } => toolchain.hip = Some(tools::hip_root(Some(&toolchain.clang))?),
        _ => {}
    }
    let job = Job {
        name: source.name(),
        input: &input,
        target,
        options: &options,
        toolchain: &toolchain,
        ir_version: Default::default(),
    };
    let entry = cache::Entry::of(&job);
    if let Some(compiled) = entry.as_ref().and_then(cache::Entry::load) {
        return Ok(compiled);
    }
    let started = std::time::SystemTime::now();
    let (compiled, included) = job.run()?;
    if let Some(entry) = entry
        && let Some(watched) = includes::watched(&job, &included, started)
    {
        entry.store(&watched, &compiled);
    }
    Ok(compiled)
}

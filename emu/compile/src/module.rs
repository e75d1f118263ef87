//! Modules: the front end's IR, with what the back end must know of how it was made.

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Target;

use crate::options::{Options, PERMISSIONS, ROUNDED_SQRT};
use crate::pipeline::Job;
use crate::record;

const MAGIC: &[u8] = b"gcnemu module 1\n";

pub struct Module<'a> {
    pub bytes: &'a [u8],
    pub ir: &'a str,
    /// Of the clang that made it.
    pub release: u32,
    target: Target,
    version: u32,
    optimisation: &'a str,
    math: Vec<&'a str>,
}

/// The target of an intact result of [`crate::compile_module`].
pub fn module_target(bytes: &[u8]) -> Option<Target> {
    Some(Module::read(bytes)?.target)
}

pub fn write(job: &Job, ir: &str) -> Vec<u8> {
    let target = job.target.to_string();
    let (release, version) = (job.toolchain.clang.release, job.version());
    let (release, version) = (release.to_string(), version.to_string());
    let math = PERMISSIONS.into_iter().chain([ROUNDED_SQRT]);
    let fields = [ir, &target, &release, &version, &job.options.optimisation];
    let fields = fields
        .into_iter()
        .chain(math.filter(|name| job.options.has(name)));
    [MAGIC, &record::join(fields.map(str::as_bytes))].concat()
}

impl<'a> Module<'a> {
    fn read(bytes: &'a [u8]) -> Option<Module<'a>> {
        let fields = record::split(bytes.strip_prefix(MAGIC)?)?;
        let fields = fields.into_iter().map(|field| str::from_utf8(field).ok());
        let fields: Vec<&str> = fields.collect::<Option<_>>()?;
        let ([ir, target, release, version, optimisation], math) = fields.split_first_chunk()?;
        Some(Module {
            bytes,
            ir,
            release: release.parse().ok()?,
            target: target.parse().ok()?,
            version: version.parse().ok()?,
            optimisation: Some(*optimisation).filter(|word| word.starts_with("-O"))?,
            math: math.into(),
        })
    }

    pub fn read_for(bytes: &'a [u8], target: Target) -> Result<Module<'a>> {
        let module = Module::read(bytes).ok_or_else(|| {
            Error::input(match bytes.starts_with(MAGIC) {
                true => "a module is damaged",
                false => "an input is not a module that this version of gcnemu compiled",
            })
        })?;
        if module.target != target {
            let own = module.target;
            let message = format!("a module was compiled for {own}, not for {target}");
            return Err(Error::input(message));
        }
        Ok(module)
    }
}

/// Gives a link the options that its modules were compiled with.
///
/// All modules share one copy of the device libraries, which may therefore be only as inexact as
/// every module allows. A link's own math options are permissions too, and are not used.
pub fn inherit_options(modules: &[Module], options: &mut Options) -> Result<()> {
    let version = options.code_object_version.unwrap_or(modules[0].version);
    if let Some(other) = modules.iter().find(|module| module.version != version) {
        return Err(Error::input(format!(
            "a module for code-object version {} cannot be linked at version {version}",
            other.version
        )));
    }
    options.code_object_version = Some(version);
    // The functions of a module that was not optimised are marked, and stay so.
    let mut levels = modules.iter().map(|module| module.optimisation);
    options.optimisation = levels.find(|level| *level != "-O0").unwrap_or("-O0").into();
    (options.general).retain(|word| !PERMISSIONS.contains(&word.as_str()));
    let count = |name| modules.iter().filter(|m| m.math.contains(&name)).count();
    let allowed = |name: &&'static str| count(*name) == modules.len();
    let inherited = PERMISSIONS.into_iter().filter(allowed);
    let inherited = inherited.chain((count(ROUNDED_SQRT) > 0).then_some(ROUNDED_SQRT));
    options.general.extend(inherited.map(String::from));
    Ok(())
}

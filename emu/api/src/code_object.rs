//! Getting machine code: from a file, from bytes or from source.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use gcnemu_compile::Source;
use gcnemu_device::Limits;
use gcnemu_isa_decode::{Target, TargetError};
use gcnemu_object::{self as object, KernelKind, bundle::Bundles};

use crate::{Error, KernelInfo, Result, assembly, kernel_name, refusal};

const DEFAULT_TARGET: &str = "gfx900";
const LINE_TABLES: &str = "-gline-tables-only";
/// The largest ROCm libraries have under 2 GiB.
const MAX_FILE_BYTES: u64 = 4 << 30;
/// Enough to say what a file is that holds no code.
const START_BYTES: u64 = 64 << 10;

/// The target to compile for or to choose, and the compiler's options.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    target: Option<String>,
    options: Vec<String>,
}

impl BuildOptions {
    /// A code object's own target, and for source gfx900 at `-O2`.
    pub fn new() -> BuildOptions {
        BuildOptions::default()
    }

    /// A target id such as `gfx906` or `gfx90a:xnack-`. It is checked when it is used.
    pub fn target(mut self, target: impl Into<String>) -> BuildOptions {
        self.target = Some(target.into());
        self
    }

    /// Adds one of clang's options, such as `-O3` or `-DN=16`.
    pub fn option(mut self, option: impl Into<String>) -> BuildOptions {
        self.options.push(option.into());
        self
    }

    fn wanted(&self) -> Result<Option<Target>> {
        self.target.as_deref().map(parse_target).transpose()
    }

    #[doc(hidden)]
    pub fn wanted_or_default(&self) -> Result<Target> {
        parse_target(self.target.as_deref().unwrap_or(DEFAULT_TARGET))
    }
}

/// A target id. That of a GPU with 32-lane waves is unsupported, and not wrong.
pub fn parse_target(text: &str) -> Result<Target> {
    text.parse().map_err(|error: TargetError| match error {
        TargetError::Wave32(_) => Error::unsupported(error.to_string()),
        _ => Error::input(error.to_string()),
    })
}

/// Of a bundle's targets, the default one, or else the only processor that gcnemu has.
fn usual_target(targets: &[String]) -> Result<Target> {
    let default = parse_target(DEFAULT_TARGET)?;
    let known = Vec::from_iter(targets.iter().filter_map(|name| parse_target(name).ok()));
    match (&known[..], targets) {
        ([only], _) => Ok(*only),
        ([], [first, ..]) => parse_target(first),
        _ if known
            .iter()
            .any(|&target| object::bundle::suits(target, default)) =>
        {
            Ok(default)
        }
        ([first, ..], _)
            if known
                .iter()
                .all(|target| target.processor == first.processor) =>
        {
            Ok(first.processor.into())
        }
        ([], []) => Ok(default),
        _ => Err(
            Error::input("there is code for several targets, so one must be named")
                .note(format!("targets: {}", targets.join(", "))),
        ),
    }
}

/// Machine code for one target, checked but not yet in a GPU's memory. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct CodeObject(pub(crate) Arc<Contents>);

#[derive(Debug)]
pub(crate) struct Contents {
    /// One, or for a host program or library one for each of its source files.
    pub units: Vec<object::CodeObject>,
    pub kernels: Vec<KernelInfo>,
    /// For each of `kernels`, its unit and its index there.
    pub places: Vec<(usize, usize)>,
    pub names: kernel_name::Index,
    warnings: String,
}

impl CodeObject {
    /// Compiles a `.cl`, `.clcpp`, `.hip`, `.ll`, `.bc` or `.spv` file with clang, assembles a `.s`
    /// file, and reads any other file as [`from_bytes`](Self::from_bytes) does.
    pub fn open(path: impl AsRef<Path>, options: &BuildOptions) -> Result<CodeObject> {
        let path = path.as_ref();
        let extension = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_ascii_lowercase();
        match extension.as_str() {
            "cl" | "clcpp" | "hip" | "ll" | "bc" | "spv" => {
                CodeObject::build(Source::File(path), options)
            }
            "s" | "asm" => {
                let source = gcnemu_asm::read_source_file(path)?;
                CodeObject::assembled(&path.to_string_lossy(), &source, options)
            }
            _ => CodeObject::from_bytes(read(path)?, options)
                .map_err(|error| error.at(path.display())),
        }
    }

    /// Compiles OpenCL C with clang.
    pub fn compile(source: &str, options: &BuildOptions) -> Result<CodeObject> {
        CodeObject::build(Source::Text(source), options)
    }

    /// Assembles LLVM's syntax, with no outside tool. It takes the options `-I` and `-D`.
    ///
    /// Source without a kernel descriptor becomes one kernel, named `instructions`.
    pub fn assemble(source: &str, options: &BuildOptions) -> Result<CodeObject> {
        CodeObject::assemble_from("<source>", source.as_bytes(), options)
    }

    #[doc(hidden)]
    pub fn assemble_from(
        name: &str,
        source: impl Read,
        options: &BuildOptions,
    ) -> Result<CodeObject> {
        CodeObject::assembled(name, &gcnemu_asm::read_source(name, source)?, options)
    }

    fn assembled(name: &str, source: &str, options: &BuildOptions) -> Result<CodeObject> {
        let (unit, warnings) =
            assembly::assemble(name, source, options.wanted()?, &options.options)?;
        Ok(CodeObject::new(vec![unit], warnings))
    }

    /// Reads a code object, linked or not; an offload bundle; or a host program or library with bundles.
    pub fn from_bytes(bytes: Vec<u8>, options: &BuildOptions) -> Result<CodeObject> {
        let wanted = options.wanted()?;
        let Some(bundles) = Bundles::find(&bytes)? else {
            let unit = object::CodeObject::parse(&bytes)?;
            let (built, code) = (unit.target(), CodeObject::new(vec![unit], String::new()));
            return match wanted.filter(|&wanted| !object::bundle::suits(built, wanted)) {
                Some(wanted) => Err(refusal::wrong_target(&code, wanted)),
                None => Ok(code),
            };
        };
        let wanted = match wanted {
            Some(wanted) => wanted,
            None => usual_target(&bundles.targets()?)?,
        };
        let units = bundles
            .code_objects(wanted)?
            .into_iter()
            .map(|bytes| object::CodeObject::parse(&bytes));
        Ok(CodeObject::new(
            units.collect::<Result<_>>()?,
            String::new(),
        ))
    }

    fn build(source: Source, options: &BuildOptions) -> Result<CodeObject> {
        // First, so that the caller's own `-g` option overrides it.
        let all = [&[LINE_TABLES.to_owned()], &options.options[..]].concat();
        let compiled = gcnemu_compile::compile(source, options.wanted_or_default()?, &all)?;
        Ok(CodeObject::new(
            vec![object::CodeObject::parse(&compiled.bytes)?],
            compiled.warnings,
        ))
    }

    fn new(units: Vec<object::CodeObject>, warnings: String) -> CodeObject {
        let (mut kernels, mut places) = (Vec::new(), Vec::new());
        for (unit_index, unit) in units.iter().enumerate() {
            let largest_workgroup = Limits::of(unit.target().processor).max_workgroup_size;
            for (index, kernel) in unit
                .kernels()
                .iter()
                .enumerate()
                .filter(|(_, kernel)| kernel.kind == KernelKind::Normal)
            {
                kernels.push(KernelInfo::new(kernel, largest_workgroup));
                places.push((unit_index, index));
            }
        }
        CodeObject(Arc::new(Contents {
            names: kernel_name::Index::default(),
            units,
            kernels,
            places,
            warnings,
        }))
    }

    /// Its target id, such as `gfx906:xnack-`.
    pub fn target(&self) -> String {
        self.0.units[0].target().to_string()
    }

    /// Its code-object version, from 2 to 6.
    pub fn version(&self) -> u32 {
        self.0.units[0].version()
    }

    /// What the compiler had to say, if it was built from source.
    pub fn warnings(&self) -> &str {
        &self.0.warnings
    }

    /// The kernels that can be launched.
    pub fn kernels(&self) -> &[KernelInfo] {
        &self.0.kernels
    }

    /// The kernel of this name, or with `None` the only one. A C++ kernel also goes by its name in
    /// the source, such as `add`, `ns::add<float>` or `add(int*, int)`.
    pub fn kernel(&self, name: Option<&str>) -> Result<&KernelInfo> {
        let index = self.0.names.choose(self.kernels(), name)?;
        Ok(&self.kernels()[index])
    }
}

fn unreadable(path: &Path, error: std::io::Error) -> Error {
    Error::input(format!("cannot read {}: {error}", path.display()))
}

fn open(path: &Path) -> Result<File> {
    let about = std::fs::metadata(path).map_err(|error| unreadable(path, error))?;
    if !about.is_file() {
        return Err(Error::input("not an ordinary file").at(path.display()));
    }
    if about.len() > MAX_FILE_BYTES {
        let limit = format!("a file of code may have {} GiB", MAX_FILE_BYTES >> 30);
        return Err(Error::input(limit).at(path.display()));
    }
    File::open(path).map_err(|error| unreadable(path, error))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (open(path)?, Vec::new());
    let unreadable = |error| unreadable(path, error);
    let start = file.by_ref().take(START_BYTES).read_to_end(&mut bytes);
    start.map_err(unreadable)?;
    if object::bundle::may_hold_code(&bytes) {
        file.read_to_end(&mut bytes).map_err(unreadable)?;
    }
    Ok(bytes)
}

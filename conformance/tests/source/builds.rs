//! Sample programs, built in the ways that give different DWARF.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gcnemu_conformance::{Failed, tool_output, tool_text};
use gcnemu_object::CodeObject;
use gcnemu_object::source::Source;

pub type Outcome<T = ()> = Result<T, Failed>;

pub struct Build {
    pub file: &'static str,
    clang: &'static str,
    target: &'static str,
    options: &'static str,
    object: OnceLock<Outcome<CodeObject>>,
}

pub const fn build(
    file: &'static str,
    clang: &'static str,
    target: &'static str,
    options: &'static str,
) -> Build {
    Build {
        file,
        clang,
        target,
        options,
        object: OnceLock::new(),
    }
}

#[rustfmt::skip]
pub static BUILDS: [Build; 15] = [
    build("sample.cl",  "clang-22", "gfx900", "-O0 -g"),
    build("sample.cl",  "clang-22", "gfx942", "-O0 -g -c"),
    build("sample.cl",  "clang-19", "gfx803", "-O0 -g -gdwarf-4 -mcode-object-version=4"),
    build("sample.cl",  "clang-15", "gfx90a", "-O0 -g -c"),
    build("sample.cl",  "clang-22", "gfx906", "-O2 -g"),
    build("sample.cl",  "clang-19", "gfx942", "-O2 -g -c"),
    build("sample.cl",  "clang-22", "gfx908", "-O0 -gline-tables-only"),
    build("sample.cl",  "clang-22", "gfx900", "-O2 -gline-tables-only -c"),
    build("sample.hip", "clang-22", "gfx950", "-O0 -g"),
    build("sample.hip", "clang-22", "gfx906", "-O0 -g -c"),
    build("sample.hip", "clang-19", "gfx942", "-O0 -g"),
    build("sample.hip", "clang-15", "gfx900", "-O0 -g"),
    build("sample.hip", "clang-22", "gfx90a", "-O2 -g"),
    build("sample.hip", "clang-15", "gfx908", "-O2 -g"),
    build("sample.hip", "clang-19", "gfx900", "-O0 -gline-tables-only"),
];

impl Build {
    pub fn name(&self) -> String {
        let (options, language) = (
            self.options.replace(' ', ""),
            if self.is_hip() { "hip" } else { "cl" },
        );
        format!("{language}::{}::{}{options}", self.clang, self.target)
    }

    pub fn tools(&self) -> [&str; 4] {
        [
            self.clang,
            "ld.lld-22",
            "llvm-symbolizer-22",
            "llvm-dwarfdump-22",
        ]
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.split(' ').any(|own| own == option)
    }

    pub fn is_hip(&self) -> bool {
        self.file.ends_with(".hip")
    }

    pub fn path(&self) -> PathBuf {
        sample_path(self.file)
    }

    /// The number of the line that ends in the comment `// marker`.
    pub fn line(&self, marker: &str) -> Outcome<u64> {
        let (text, comment) = (fs::read_to_string(self.path())?, format!("// {marker}"));
        let index = text.lines().position(|line| line.ends_with(&comment));
        Ok(index.ok_or(format!("no line is marked {marker}"))? as u64 + 1)
    }

    pub fn load(&self) -> Outcome<(&CodeObject, Source)> {
        let object = self
            .object
            .get_or_init(|| self.compile(&self.path()))
            .as_ref()
            .map_err(Failed::clone)?;
        Ok((object, Source::new(object)))
    }

    pub fn compile(&self, path: &Path) -> Outcome<CodeObject> {
        let language = match self.is_hip() {
            true => {
                "-x hip --cuda-device-only -nogpuinc --no-gpu-bundle-output -std=c++17 --offload-arch="
            }
            false => "-x cl -cl-std=CL2.0 -cl-no-stdinc -target amdgcn-amd-amdhsa -mcpu=",
        };
        let options = format!(
            "{language}{} {} -nogpulib -S -o -",
            self.target, self.options
        );
        let text = tool_output(self.clang, options.split(' ').chain(path.to_str()), "")?;
        // By way of assembly, because clang itself links all that it builds from HIP.
        let assemble = format!(
            "-x assembler -target amdgcn-amd-amdhsa -mcpu={} {} -w -nogpulib -c - -o -",
            self.target, self.options
        );
        let mut bytes = tool_output(self.clang, assemble.split(' '), text)?;
        if !self.has("-c") {
            let file = tempfile::NamedTempFile::new()?;
            fs::write(&file, bytes)?;
            bytes = tool_output(
                "ld.lld-22",
                ["-shared", "-o", "-"]
                    .into_iter()
                    .chain(file.path().to_str()),
                "",
            )?;
        }
        Ok(CodeObject::parse(&bytes)?)
    }
}

pub fn sample_path(file: &str) -> PathBuf {
    PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests", "source", file])
}

/// The output of a tool whose last argument is `flag` joined with the object's path.
pub fn inspect(
    tool: &str,
    flag: &str,
    options: &[&str],
    object: &CodeObject,
    input: &str,
) -> Outcome<String> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, object.file())?;
    let last = format!("{flag}{}", file.path().display());
    tool_text(tool, options.iter().chain([&&*last]), input)
}

/// The offset of each dword of code.
pub fn offsets(object: &CodeObject) -> Vec<u64> {
    object
        .executable()
        .iter()
        .flat_map(|code| code.clone().step_by(4))
        .collect()
}

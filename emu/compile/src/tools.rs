//! Finds clang, lld and the device libraries, by looking at files alone: a cache hit starts nothing.

use std::env;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Processor;

use crate::process;

/// The LLVM releases that are looked for.
const RELEASES: RangeInclusive<u32> = 14..=40;
/// The release that advice names when several would do.
const ADVISED_RELEASE: u32 = 22;

/// In the order in which they are linked: each needs only those after it.
pub const LIBRARIES: [&str; 3] = ["opencl.bc", "ocml.bc", "ockl.bc"];

pub const INSTALL_LIBRARIES: &str = "install them (Debian and Ubuntu: `apt install \
    rocm-device-libs`), or set GCNEMU_DEVICE_LIBS to the folder that holds ocml.bc";

pub const INSTALL_TRANSLATOR: &str = "install it (Debian 12: `apt install llvm-spirv-15`)";

pub const INSTALL_HIP: &str = "install them (Debian and Ubuntu: `apt install libamdhip64-dev`; \
    ROCm: `hip-dev`), or set HIP_PATH to the folder that holds include/hip";

/// The first clang that links built-in bitcode into IR, and binds printf with opaque pointers.
pub const MODERN_RELEASE: u32 = 17;

#[derive(Clone, Debug)]
pub struct Clang {
    pub path: PathBuf,
    pub release: u32,
    /// With links followed.
    real_path: PathBuf,
}

/// The tools for one build. lld and the libraries are reported missing only if they are needed.
pub struct Toolchain {
    pub clang: Clang,
    pub lld: Option<PathBuf>,
    pub libraries: Option<PathBuf>,
    /// Sought only for SPIR-V.
    pub translator: Option<Translator>,
    /// The folder that holds `include/hip`. Sought only for HIP.
    pub hip: Option<PathBuf>,
}

/// llvm-spirv.
pub struct Translator {
    pub path: PathBuf,
    pub release: Option<u32>,
}

impl Translator {
    /// Of the versions 1.x of SPIR-V that it reads.
    pub fn newest_minor(&self) -> u32 {
        match self.release {
            Some(19..) => 6,
            _ => 4,
        }
    }
}

/// The newest llvm-spirv whose bitcode this clang can read.
pub fn translator(clang: &Clang) -> Result<Translator> {
    clang.check_reads_ir()?;
    let beside = Some(clang.real_path.with_file_name("llvm-spirv")).filter(|path| path.is_file());
    let candidates = releases_on_path("llvm-spirv").chain(beside);
    let mut found = candidates.filter_map(|path| {
        let name = path.canonicalize().ok()?.file_name()?.to_owned();
        let release = name.to_str()?.rsplit('-').next().and_then(leading_number);
        let path = std::path::absolute(path).ok()?;
        Some(Translator { path, release })
    });
    let found = found.find(|one| one.release.is_none_or(|release| release <= clang.release));
    found.ok_or_else(|| {
        let release = clang.release;
        let message = format!("SPIR-V needs llvm-spirv {release} or older, and none was found");
        Error::input(message).note(INSTALL_TRANSLATOR)
    })
}

impl Toolchain {
    pub fn choose(processor: Processor, version: Option<u32>) -> Result<Toolchain> {
        let wanted = match version {
            Some(version) => format!("{processor} at code-object version {version}"),
            None => processor.to_string(),
        };
        let able = releases_for(processor, version);
        if able.is_empty() || is_generic(processor) && version.is_some_and(|v| v < 6) {
            return Err(Error::input(format!("no clang can build {wanted}")));
        }
        let installed = clangs()?;
        let Some(clang) = installed.iter().find(|clang| able.contains(&clang.release)) else {
            return Err(no_clang(&wanted, &able, installed));
        };
        Ok(Toolchain {
            lld: lld(Some(clang)),
            libraries: libraries(Some(clang))?,
            clang: clang.clone(),
            translator: None,
            hip: None,
        })
    }
}

fn no_clang(wanted: &str, able: &RangeInclusive<u32>, installed: &[Clang]) -> Error {
    let (first, last) = (*able.start(), *able.end());
    let span = match last == *RELEASES.end() {
        true => format!("{first} or later"),
        false => format!("{first} to {last}"),
    };
    let message = match installed {
        [] => "clang is needed to compile source, and none was found".into(),
        _ => format!("{wanted} needs clang {span}"),
    };
    let error = installed
        .iter()
        .fold(Error::input(message), |error, clang| {
            error.note(format!(
                "{} is clang {}",
                clang.path.display(),
                clang.release
            ))
        });
    // Debian 12 and 13 carry these.
    let packaged = [ADVISED_RELEASE, 19, 15];
    let release = packaged.into_iter().find(|release| able.contains(release));
    error.note(install_clang(release.unwrap_or(last)))
}

pub fn install_clang(release: u32) -> String {
    format!(
        "install it (Debian and Ubuntu: `apt install clang-{release} lld-{release} \
         rocm-device-libs`), or set GCNEMU_CLANG to its path"
    )
}

pub fn install_any_clang() -> String {
    install_clang(ADVISED_RELEASE)
}

pub fn install_lld(clang: Option<&Clang>) -> String {
    let release = clang.map_or(ADVISED_RELEASE, |clang| clang.release);
    format!("install it (Debian and Ubuntu: `apt install lld-{release}`)")
}

pub fn is_generic(processor: Processor) -> bool {
    processor.name().ends_with("-generic")
}

/// The clang releases that know both a processor and a code-object version.
fn releases_for(processor: Processor, version: Option<u32>) -> RangeInclusive<u32> {
    let (oldest, newest) = RELEASES.into_inner();
    let by_processor = match processor.name() {
        "gfx940" => (15, 20),
        "gfx941" => (17, 20),
        "gfx942" => (17, newest),
        "gfx9-generic" => (19, newest),
        "gfx950" | "gfx9-4-generic" => (20, newest),
        _ => (oldest, newest),
    };
    let by_version = match version {
        Some(2 | 3) => (oldest, 17),
        Some(5) => (15, newest),
        Some(6) => (19, newest),
        _ => (oldest, newest),
    };
    by_processor.0.max(by_version.0)..=by_processor.1.min(by_version.1)
}

pub fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.into())
}

fn on_path(name: &Path) -> Vec<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let candidates = env::split_paths(&folders).map(|folder| folder.join(name));
    candidates.filter(|path| path.is_file()).collect()
}

/// The programs on PATH called `name-N`, newest first, and then `name`.
fn releases_on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let numbered = RELEASES.rev().map(move |n| format!("{name}-{n}"));
    (numbered.chain([name.to_owned()])).flat_map(|name| on_path(name.as_ref()))
}

fn children(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

fn rocm_roots() -> Vec<PathBuf> {
    let mut roots = Vec::from_iter(variable("ROCM_PATH"));
    roots.push("/opt/rocm".into());
    let versioned = |path: &PathBuf| path.to_string_lossy().starts_with("/opt/rocm-");
    roots.extend(children("/opt").into_iter().filter(versioned));
    roots
}

/// Every clang that may be used, newest first.
pub fn clangs() -> Result<&'static [Clang]> {
    static FOUND: OnceLock<Result<Vec<Clang>>> = OnceLock::new();
    let found = FOUND.get_or_init(|| {
        if let Some(chosen) = variable("GCNEMU_CLANG") {
            return Ok(vec![chosen_clang(&chosen)?]);
        }
        let in_rocm = rocm_roots().into_iter();
        let in_rocm = in_rocm.map(|root| root.join("llvm/bin/clang"));
        let candidates = releases_on_path("clang").chain(in_rocm);
        let mut found: Vec<Clang> = Vec::new();
        for clang in candidates.filter_map(Clang::at) {
            if !found.iter().any(|known| known.real_path == clang.real_path) {
                found.push(clang);
            }
        }
        found.sort_by_key(|clang| std::cmp::Reverse(clang.release));
        Ok(found)
    });
    found.as_deref().map_err(Error::clone)
}

fn chosen_clang(chosen: &Path) -> Result<Clang> {
    let refuse = |why| Error::input(format!("GCNEMU_CLANG is {}, which {why}", chosen.display()));
    let path = match chosen.components().count() {
        1 => on_path(chosen).into_iter().next(),
        _ => Some(chosen.to_owned()).filter(|path| path.is_file()),
    };
    let path = path.ok_or_else(|| refuse("was not found"))?;
    // A wrapper script has no resource folder beside it, so it has to be asked.
    let ask = || {
        let (mut command, folder) = (Command::new(&path), crate::temporary::Folder::new().ok()?);
        let finished = process::run(command.arg("--version"), folder.path(), None, None);
        let text = finished.ok()?.said;
        Some(Clang {
            release: leading_number(text.split_once("clang version ")?.1)?,
            real_path: path.canonicalize().ok()?,
            path: std::path::absolute(&path).ok()?,
        })
    };
    let clang = Clang::at(path.clone());
    clang.or_else(ask).ok_or_else(|| refuse("is not clang"))
}

fn leading_number(text: &str) -> Option<u32> {
    text.split('.').next()?.parse().ok()
}

impl Clang {
    pub fn check_reads_ir(&self) -> Result<()> {
        if self.release >= MODERN_RELEASE {
            return Ok(());
        }
        let message = format!(
            "LLVM IR and SPIR-V need clang {MODERN_RELEASE} or later, not {}",
            self.release
        );
        Err(Error::input(message).note(install_any_clang()))
    }

    /// Learns the release from the name of the resource folder, `lib/clang/N`.
    fn at(path: PathBuf) -> Option<Clang> {
        let real_path = path.canonicalize().ok()?;
        let name = real_path.file_name()?.to_str()?;
        let release = match name.strip_prefix("clang")?.strip_prefix('-') {
            Some(suffix) => leading_number(suffix)?,
            None => (resource_folders(&real_path).iter())
                .filter_map(|folder| leading_number(folder.file_name()?.to_str()?))
                .max()?,
        };
        Some(Clang {
            path: std::path::absolute(path).ok()?,
            release,
            real_path,
        })
    }
}

fn resource_folders(clang: &Path) -> Vec<PathBuf> {
    let prefix = clang.ancestors().nth(2);
    prefix.map_or_else(Vec::new, |prefix| children(prefix.join("lib/clang")))
}

/// The lld that came with this clang, or else the newest.
pub fn lld(clang: Option<&Clang>) -> Option<PathBuf> {
    let beside = clang.map(|clang| clang.real_path.with_file_name("ld.lld"));
    let found = beside.filter(|path| path.is_file());
    std::path::absolute(found.or_else(|| releases_on_path("ld.lld").next())?).ok()
}

/// The folder that holds `include/hip`: the user's choice, or else the nearest to this clang.
pub fn hip_root(clang: Option<&Clang>) -> Result<PathBuf> {
    const HEADER: &str = "include/hip/hip_runtime.h";
    let chosen = variable("HIP_PATH");
    let message = match &chosen {
        Some(root) => format!("HIP_PATH is {}, which holds no {HEADER}", root.display()),
        None => "HIP's headers are needed, and hip/hip_runtime.h was not found".into(),
    };
    let near = clang.iter().flat_map(|clang| clang.real_path.ancestors());
    let near = near.skip(2).take(3).map(Path::to_owned);
    let roots = match chosen {
        Some(root) => vec![root],
        None => Vec::from_iter(near.chain(["/usr".into()]).chain(rocm_roots())),
    };
    let found = roots.into_iter().find(|root| root.join(HEADER).is_file());
    let found = found.and_then(|root| root.canonicalize().ok());
    found.ok_or_else(|| Error::input(message).note(INSTALL_HIP))
}

/// The folder of device libraries nearest to this clang, which cannot read those of a later one.
pub fn libraries(clang: Option<&Clang>) -> Result<Option<PathBuf>> {
    let lacks = |folder: &Path| {
        LIBRARIES
            .into_iter()
            .find(|name| !folder.join(name).is_file())
    };
    if let Some(folder) = variable("GCNEMU_DEVICE_LIBS") {
        return match lacks(&folder) {
            None => Ok(Some(folder)),
            Some(name) => {
                let folder = folder.display();
                let message = format!("GCNEMU_DEVICE_LIBS is {folder}, which holds no {name}");
                Err(Error::input(message).note(INSTALL_LIBRARIES))
            }
        };
    }
    let mut roots = Vec::new();
    if let Some(clang) = clang {
        for folder in resource_folders(&clang.real_path) {
            roots.extend([folder.join("lib"), folder]);
        }
        roots.extend(
            clang
                .real_path
                .ancestors()
                .skip(2)
                .take(3)
                .map(Path::to_owned),
        );
    }
    roots.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    roots.extend(["/usr/lib64", "/usr/lib"].map(PathBuf::from));
    // Debian 13 keeps them with the clang that built them.
    let older = RELEASES
        .rev()
        .filter(|n| clang.is_none_or(|clang| *n <= clang.release));
    let older = older.map(|n| PathBuf::from(format!("/usr/lib/llvm-{n}/lib/clang/{n}")));
    let roots = roots
        .into_iter()
        .chain(older)
        .chain(std::iter::once_with(rocm_roots).flatten());
    let mut folders = roots.map(|root| root.join("amdgcn/bitcode"));
    Ok(folders.find(|folder| lacks(folder).is_none()))
}

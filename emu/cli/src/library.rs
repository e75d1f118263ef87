//! The runtime library that the command carries, and unpacking it.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use gcnemu::{Error, Result};

static LIBRARY: Option<(u64, &[u8])> = gcnemu_embed::shared_library!(gcnemu_runtime);

const TRITON_MODULE: &str = include_str!("../../runtime/python/gcnemu_triton.py");

pub const ICD_FILE: &str = "gcnemu.icd";
pub const HIP_FOLDER: &str = "hip";
pub const PYTHON_FOLDER: &str = "python";
pub const HIP_NAMES: [&str; 4] = [
    "libamdhip64.so",
    "libamdhip64.so.5",
    "libamdhip64.so.6",
    "libamdhip64.so.7",
];

/// Gives a folder below `root` that has the library, an `.icd` file that names it, HIP's names for it,
/// and the Python module for Triton.
pub fn unpack(root: &Path) -> Result<PathBuf> {
    let (digest, bytes) =
        LIBRARY.ok_or_else(|| Error::unsupported("this build of gcnemu has no runtime library"))?;
    let write = || {
        let folder = std::path::absolute(root.join(format!("runtime/{digest:016x}")))?;
        let library = folder.join("libgcnemu.so");
        std::fs::create_dir_all(folder.join(HIP_FOLDER))?;
        ensure(&folder, &library, bytes)?;
        for name in HIP_NAMES {
            match std::os::unix::fs::symlink("../libgcnemu.so", folder.join(HIP_FOLDER).join(name))
            {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        let python = folder.join(PYTHON_FOLDER);
        std::fs::create_dir_all(&python)?;
        ensure(
            &python,
            &python.join("gcnemu_triton.py"),
            TRITON_MODULE.as_bytes(),
        )?;
        let line = [library.as_os_str().as_encoded_bytes(), b"\n"].concat();
        ensure(&folder, &folder.join(ICD_FILE), &line).map(|()| folder)
    };
    write().map_err(|error| {
        Error::input(format!(
            "cannot put the runtime library in {}: {error}",
            root.display()
        ))
    })
}

/// The file appears whole, since other processes may be loading it.
fn ensure(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    if std::fs::read(path).is_ok_and(|found| found == bytes) {
        return Ok(());
    }
    // A copy for the whole system keeps this mode, and must serve other users.
    let readable = Permissions::from_mode(0o644);
    let mut file = tempfile::Builder::new()
        .permissions(readable)
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

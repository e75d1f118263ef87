//! Lists programs/ for `gcnemu examples`, since `cargo install` installs nothing but the command.

use std::path::Path;
use std::{env, fs, io};

/// Other files there are someone's results or an editor's backups.
const EXTENSIONS: [&str; 7] = ["c", "cl", "hip", "md", "npy", "ron", "s"];

fn search(folder: &Path, prefix: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().display().to_string());
        let extension = path.extension().unwrap_or_default();
        if name.starts_with('.') {
            continue;
        } else if entry.file_type()?.is_dir() {
            search(&path, &format!("{prefix}{name}/"), entries)?;
        } else if EXTENSIONS.iter().any(|known| extension == *known) {
            let name = format!("{prefix}{name}");
            entries.push(format!("({name:?}, include_bytes!({path:?}))"));
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../programs");
    let mut entries = Vec::new();
    search(&fs::canonicalize("../../programs")?, "", &mut entries)?;
    entries.sort();
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    let list = format!("&[{}]", entries.join(",\n"));
    fs::write(Path::new(&out).join("programs.rs"), list)
}

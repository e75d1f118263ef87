//! Turns the command's `main.rs` into the root of a library whose modules are public.

use std::path::{Path, PathBuf};

fn main() -> std::io::Result<()> {
    let folder = Path::new("../../../emu/cli/src").canonicalize()?;
    let main = folder.join("main.rs");
    println!("cargo::rerun-if-changed={}", main.display());
    let mut root = String::new();
    for line in std::fs::read_to_string(main)?.lines() {
        if let Some(name) = line
            .strip_prefix("mod ")
            .and_then(|it| it.strip_suffix(';'))
        {
            let file = Some(folder.join(name).with_extension("rs")).filter(|it| it.exists());
            let file = file.unwrap_or(folder.join(name).join("mod.rs"));
            root += &format!("#[path = {file:?}]\npub {line}\n");
        } else if line.starts_with("enum ") {
            root += &format!("pub {line}\n");
        } else if !line.starts_with("//!") {
            root += &format!("{line}\n");
        }
    }
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    // In place of what the command's own build script makes.
    std::fs::write(out.join("programs.rs"), "&[]")?;
    std::fs::write(out.join("root.rs"), root)
}

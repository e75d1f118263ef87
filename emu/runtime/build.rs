use std::env;
use std::path::PathBuf;
use std::process::Command;

/// A HIP program names the versions of the symbols that it needs. Each must exist, but may be empty.
const HIP_VERSIONS: &str =
    "4.2 4.3 4.4 4.5 5.0 5.1 5.2 5.3 5.4 5.5 5.6 5.7 6.0 6.1 6.2 6.3 6.4 6.5 7.0 7.1 7.2";

fn link_with(argument: &str) {
    println!("cargo::rustc-cdylib-link-arg={argument}");
}

/// The folder of the lld that comes with Rust.
fn bundled_lld() -> Option<PathBuf> {
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    let sysroot =
        String::from_utf8(rustc.args(["--print", "sysroot"]).output().ok()?.stdout).ok()?;
    let folder = format!(
        "{}/lib/rustlib/{}/bin/gcc-ld",
        sysroot.trim(),
        env::var("HOST").ok()?
    );
    Some(PathBuf::from(folder)).filter(|folder| folder.join("ld.lld").exists())
}

/// GNU ld refuses named versions beside the nameless one that rustc gives it.
fn declare_hip_versions() -> Option<()> {
    let (lld, script) = (
        bundled_lld()?,
        PathBuf::from(env::var_os("OUT_DIR")?).join("hip.map"),
    );
    let nodes = HIP_VERSIONS
        .split(' ')
        .map(|version| format!("hip_{version} {{}};\n"));
    std::fs::write(&script, String::from_iter(nodes)).ok()?;
    link_with(&format!("-B{}", lld.display()));
    link_with("-fuse-ld=lld");
    link_with("-Xlinker");
    link_with(&format!("--version-script={}", script.display()));
    Some(())
}

fn main() {
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // The loader unloads libraries at exit, while threads of this one may still run.
        link_with("-Wl,-z,nodelete");
        // The command carries a copy of the library.
        link_with("-Wl,--strip-debug");
        if declare_hip_versions().is_none() {
            println!(
                "cargo::warning=this Rust has no lld, so the loader will warn when a HIP program starts"
            );
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}

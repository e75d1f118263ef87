fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // The loader unloads libraries at exit, while threads of this one may still run.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
        // The command carries a copy of the library.
        println!("cargo::rustc-cdylib-link-arg=-Wl,--strip-debug");
    }
    println!("cargo::rerun-if-changed=build.rs");
}

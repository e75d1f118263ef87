//! Puts a dependency's shared library inside a program, since `cargo install` installs only programs.
//!
//! Internal to gcnemu: this interface may change in any release.
//!
//! Cargo builds all the crate types of a dependency, so the shared library lies beside the `.rlib`
//! that it names on the compiler's command line. A nested build would compile everything twice.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;

use proc_macro::TokenStream;

/// `shared_library!(NAME)` is `Some((digest, bytes))` for the crate `NAME`. It is `None` under
/// `cargo check`, and on targets that have no shared libraries.
#[proc_macro]
pub fn shared_library(name: TokenStream) -> TokenStream {
    let expression = library(&name.to_string()).unwrap_or("None".into());
    expression.parse().expect("the expression is valid")
}

fn library(name: &str) -> Option<String> {
    let named = |argument: std::ffi::OsString| {
        let path = argument.to_str()?.strip_prefix(name)?.strip_prefix('=')?;
        path.ends_with(".rlib").then(|| PathBuf::from(path))
    };
    let path = std::env::args_os().find_map(named)?.with_extension("so");
    let mut digest = DefaultHasher::new();
    digest.write(&std::fs::read(&path).ok()?);
    let (digest, path) = (digest.finish(), std::path::absolute(path).ok()?);
    Some(format!(
        "Some(({digest}, include_bytes!({:?})))",
        path.to_str()?
    ))
}

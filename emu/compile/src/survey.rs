//! What is installed, for `gcnemu doctor`.

use std::path::PathBuf;

use crate::{cache, tools};

/// One thing that compiling needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Component {
    /// `clang`, `lld`, `device libraries`, `HIP headers`, `llvm-spirv` or `cache`.
    pub name: &'static str,
    pub purpose: &'static str,
    /// The preferred one comes first.
    pub found: Vec<Found>,
    /// What is wrong and how to mend it. Set exactly when nothing was found.
    pub advice: Option<String>,
    /// Whether kernels compile without it.
    pub optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub path: PathBuf,
    /// The LLVM release, where it is known.
    pub release: Option<u32>,
}

pub fn survey() -> Vec<Component> {
    let clangs = tools::clangs();
    let newest = clangs.as_ref().ok().and_then(|clangs| clangs.first());
    let one = |path: Option<PathBuf>| {
        Vec::from_iter(path.map(|path| Found {
            path,
            release: None,
        }))
    };
    let component = |name, purpose, found: Vec<Found>, advice: String| Component {
        name,
        purpose,
        advice: found.is_empty().then_some(advice),
        found,
        optional: matches!(name, "cache" | "HIP headers" | "llvm-spirv"),
    };
    let (found_clangs, clang_advice) = match &clangs {
        Ok(clangs) => {
            let found = clangs.iter().map(|clang| Found {
                path: clang.path.clone(),
                release: Some(clang.release),
            });
            (found.collect(), tools::install_any_clang())
        }
        Err(error) => (Vec::new(), error.message().to_owned()),
    };
    let (libraries, library_advice) = match tools::libraries(newest) {
        Ok(folder) => (one(folder), tools::INSTALL_LIBRARIES.to_owned()),
        Err(error) => (Vec::new(), error.message().to_owned()),
    };
    let (lld, lld_advice) = (one(tools::lld(newest)), tools::install_lld(newest));
    let translator = newest.and_then(|clang| tools::translator(clang).ok());
    let translator = Vec::from_iter(translator.map(|found| Found {
        path: found.path,
        release: found.release,
    }));
    let translator_advice = format!(
        "{}, with clang {} or later",
        tools::INSTALL_TRANSLATOR,
        tools::MODERN_RELEASE
    );
    let hip = tools::hip_root(newest).map(|root| root.join("include/hip"));
    let hip_advice = match &hip {
        Err(error) if tools::variable("HIP_PATH").is_some() => error.message().to_owned(),
        _ => tools::INSTALL_HIP.to_owned(),
    };
    let cache = one(cache::folder().filter(|folder| cache::new_file(folder).is_ok()));
    let cache_advice = "set GCNEMU_CACHE to a folder that can be written".to_owned();
    vec![
        component("clang", "compiles OpenCL C", found_clangs, clang_advice),
        component("lld", "links code objects", lld, lld_advice),
        component(
            "device libraries",
            "provide OpenCL's built-in functions",
            libraries,
            library_advice,
        ),
        component("HIP headers", "compile HIP", one(hip.ok()), hip_advice),
        component("llvm-spirv", "reads SPIR-V", translator, translator_advice),
        component("cache", "keeps compiled kernels", cache, cache_advice),
    ]
}

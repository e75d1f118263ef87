//! Works out which files a compiled result depends on, besides its source.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::pipeline::Job;

/// Text that makes a result depend on the clock, or on files that clang does not list.
const UNTRACKABLE: &[&str] = &[
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "__has_include",
    "__has_embed",
    ".incbin",
    ".include",
];

/// A path, and the digest of the file there if there is one.
pub type Watched = (String, Option<[u8; 16]>);

pub fn digest(path: &Path) -> Option<[u8; 16]> {
    path.is_file()
        .then(|| Some(md5::compute(fs::read(path).ok()?).0))?
}

/// The files that were included, and the places where a new file would be found before one of them.
/// `None` if the result must not be cached.
pub fn watched(job: &Job, names: &[String], started: SystemTime) -> Option<Vec<Watched>> {
    let untrackable = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        UNTRACKABLE.iter().any(|word| text.contains(word))
    };
    let options = job.options;
    if job.input.parts().into_iter().any(untrackable)
        || untrackable(options.preprocessor.concat().as_bytes())
    {
        return None;
    }
    // The current folder is searched for `-include` and for source given as text.
    let mut folders = BTreeSet::from([PathBuf::new()]);
    folders.extend(options.include_folders.iter().map(|folder| plain(folder)));
    let mut source = None;
    if let Some((path, text)) = job.input.file() {
        if fs::read(path).ok()? != text {
            return None;
        }
        source = Some(plain(path));
        folders.extend(path.parent().map(plain));
    }
    let (mut included, mut installed) = (Vec::new(), Vec::new());
    for name in names {
        let path = plain(name.as_ref());
        // clang's own headers change only when it does.
        let is_clangs = name.contains("/lib/clang/") && name.contains("/include/opencl-c");
        if is_clangs || name == "<stdin>" || name == "-" || Some(&path) == source.as_ref() {
            continue;
        }
        let changed = fs::metadata(&path).ok()?.modified().ok()?;
        if changed >= started {
            return None;
        }
        if is_installed(job, &path) {
            installed.push(path);
            continue;
        }
        if untrackable(&fs::read(&path).ok()?) {
            return None;
        }
        folders.extend(path.parent().map(Path::to_owned));
        included.push(path);
    }
    let mut paths = BTreeSet::new();
    for path in &included {
        for name in folders
            .iter()
            .filter_map(|from| path.strip_prefix(from).ok())
        {
            paths.extend(folders.iter().map(|folder| folder.join(name)));
        }
    }
    for path in installed {
        let parts = Vec::from_iter(&path);
        let below_include = parts.iter().rev().take_while(|part| **part != "include");
        for first in parts.len() - below_include.count()..parts.len() {
            let name = PathBuf::from_iter(&parts[first..]);
            paths.extend(folders.iter().map(|folder| folder.join(&name)));
        }
        paths.insert(path);
    }
    // Any word that is passed on to LLVM may name a file.
    let words = options
        .general
        .iter()
        .filter_map(|word| word.rsplit('=').next());
    paths.extend(words.map(PathBuf::from).filter(|path| path.is_file()));
    let watch = |path: PathBuf| Some((path.to_str()?.to_owned(), digest(&path)));
    paths.into_iter().map(watch).collect()
}

/// Whether this is a header of HIP, clang or the host's C++ library, of which HIP includes hundreds.
/// They use `__has_include`, but only to ask about each other.
fn is_installed(job: &Job, path: &Path) -> bool {
    job.toolchain.hip.as_ref().is_some_and(|root| {
        let folders = [&root.join("include"), Path::new("/usr/include")];
        let is_compilers = |part| path.to_string_lossy().contains(part);
        folders.iter().any(|folder| path.starts_with(folder))
            || ["/lib/clang/", "/include/c++/", "/lib/gcc/"]
                .into_iter()
                .any(is_compilers)
    })
}

/// The path without a leading `./`, as clang lists it.
fn plain(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}

/// The file names after the colon of a makefile rule.
pub fn prerequisites(rule: &str) -> Vec<String> {
    let list = rule.split_once(':').map_or("", |(_, list)| list);
    // No path holds a NUL, so it can stand for an escaped space.
    let list = list.replace("\\\n", " ").replace("\\ ", "\0");
    let names = list.split([' ', '\n']).filter(|name| !name.is_empty());
    let unescape = |name: &str| {
        name.replace('\0', " ")
            .replace("\\#", "#")
            .replace("$$", "$")
    };
    names.map(unescape).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn makefile_escapes_are_undone() {
        let rule = "kernel: my\\ file.cl \\\n  a$$b\\#.h /usr/c:d.h\n";
        assert_eq!(
            super::prerequisites(rule),
            ["my file.cl", "a$b#.h", "/usr/c:d.h"]
        );
    }
}

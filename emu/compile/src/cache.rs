//! Compiled results on disk: one file for each, named by a digest of all that went into it.
//!
//! A file appears by renaming, so that concurrent readers see all of it or none. It is a
//! [`record`] of the warnings, the result, and a path and a digest for each watched file.
//! Any trouble with the cache just means compiling again.

use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::includes::{Watched, digest};
use crate::pipeline::Job;
use crate::tools::{LIBRARIES, Toolchain, variable};
use crate::{Compiled, record};

const MAX_BYTES: u64 = 512 << 20;
/// What a file takes up at least.
const BLOCK_BYTES: u64 = 4096;
/// About this much is stored between two looks at the cache's size.
const BYTES_BETWEEN_TRIMS: u64 = 8 << 20;
const HOUR: Duration = Duration::from_secs(3600);
const UNFINISHED: &str = ".unfinished-";

/// An FNV-1a digest of the code that decides how a kernel is built, so that changing it takes effect.
const RECIPE: u64 = {
    let code = concat!(
        include_str!("adapters.rs"),
        include_str!("constructors.rs"),
        include_str!("excerpt.rs"),
        include_str!("extensions.rs"),
        include_str!("front.rs"),
        include_str!("hip.rs"),
        include_str!("ir.rs"),
        include_str!("module.rs"),
        include_str!("pipeline.rs"),
        include_str!("printf.rs"),
        include_str!("repairs.rs"),
        include_str!("spir/functions.rs"),
        include_str!("spir/lines.rs"),
        include_str!("spir/mod.rs"),
        include_str!("syntax.rs"),
    )
    .as_bytes();
    let (mut digest, mut index) = (0xcbf2_9ce4_8422_2325_u64, 0);
    while index < code.len() {
        digest = (digest ^ code[index] as u64).wrapping_mul(0x100_0000_01b3);
        index += 1;
    }
    digest
};

pub fn folder() -> Option<PathBuf> {
    variable("GCNEMU_CACHE").or_else(|| {
        let chosen = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        let caches = chosen.or_else(|| Some(variable("HOME")?.join(".cache")))?;
        Some(caches.join("gcnemu"))
    })
}

pub fn new_file(folder: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    NamedTempFile::with_prefix_in(UNFINISHED, folder)
}

pub struct Entry {
    folder: PathBuf,
    name: String,
}

impl Entry {
    pub fn of(job: &Job) -> Option<Entry> {
        // Debug information records the current folder.
        let debug = (job.options.general.iter()).any(|word| word.starts_with("-g"));
        let current = debug.then(|| std::env::current_dir().ok());
        let setting = (job.target, job.options, current, &job.toolchain.hip);
        Entry::keyed(job.toolchain, setting, &job.input.parts())
    }

    /// The entry for what these tools make of `parts`.
    pub fn keyed(toolchain: &Toolchain, setting: impl Debug, parts: &[&[u8]]) -> Option<Entry> {
        let mut tools = vec![toolchain.clang.path.clone()];
        tools.extend(toolchain.lld.clone());
        tools.extend(toolchain.translator.iter().map(|tool| tool.path.clone()));
        if let Some(folder) = &toolchain.libraries {
            tools.extend(LIBRARIES.map(|name| folder.join(name)));
        }
        let stamp = |path: &PathBuf| {
            let about = fs::metadata(path).ok()?;
            Some((about.len(), about.modified().ok()?))
        };
        let stamps: Vec<_> = tools.iter().map(stamp).collect::<Option<_>>()?;
        let version = (env!("CARGO_PKG_VERSION"), RECIPE, toolchain.clang.release);
        let setting = format!("{:?}", (version, tools, stamps, setting));
        let key = record::join(
            [setting.as_bytes()]
                .into_iter()
                .chain(parts.iter().copied()),
        );
        Some(Entry {
            folder: folder()?,
            name: format!("{:x}", md5::Digest(*key.first_chunk()?)),
        })
    }

    pub fn load(&self) -> Option<Compiled> {
        let (mut file, mut record) = (File::open(self.folder.join(&self.name)).ok()?, Vec::new());
        file.read_to_end(&mut record).ok()?;
        let fields = record::split(&record)?;
        let ([warnings, bytes], watched) = fields.split_first_chunk()?;
        for [path, known] in watched.as_chunks().0 {
            if digest(str::from_utf8(path).ok()?.as_ref()) != (*known).try_into().ok() {
                return None;
            }
        }
        // The time of a file tells when it was last used.
        let changed = file.metadata().and_then(|about| about.modified());
        if changed.is_ok_and(is_stale) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some(Compiled {
            bytes: bytes.to_vec(),
            warnings: str::from_utf8(warnings).ok()?.to_owned(),
        })
    }

    pub fn store(&self, watched: &[Watched], compiled: &Compiled) {
        let mut fields = vec![compiled.warnings.as_bytes(), &compiled.bytes];
        for (path, digest) in watched {
            fields.extend([path.as_bytes(), digest.as_slice().as_flattened()]);
        }
        let record = record::join(fields);
        let _ = self.write(&record);
        // The name serves as a random number, so that processes need no shared count.
        let draw = u64::from_str_radix(&self.name[..8], 16).unwrap_or(0) % BYTES_BETWEEN_TRIMS;
        if draw < (record.len() as u64).next_multiple_of(BLOCK_BYTES) {
            trim(&self.folder, MAX_BYTES);
        }
    }

    fn write(&self, body: &[u8]) -> io::Result<()> {
        let mut file = new_file(&self.folder)?;
        file.write_all(body)?;
        file.persist(self.folder.join(&self.name))?;
        Ok(())
    }
}

fn is_stale(time: SystemTime) -> bool {
    time.elapsed().is_ok_and(|age| age > HOUR)
}

/// Removes the results that were used longest ago, and what killed processes left. Other files stay.
fn trim(folder: &Path, limit: u64) {
    let mut results = Vec::new();
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        let Ok((size, Ok(used))) = file.metadata().map(|about| (about.len(), about.modified()))
        else {
            continue;
        };
        if name.len() == 32 && name.bytes().all(|letter| letter.is_ascii_hexdigit()) {
            results.push((used, size.next_multiple_of(BLOCK_BYTES), file.path()));
        } else if name.starts_with(UNFINISHED) && is_stale(used) {
            let _ = fs::remove_file(file.path());
        }
    }
    results.sort();
    let mut total = 0;
    for (_, size, path) in results.iter().rev() {
        total += size;
        if total > limit {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_keeps_recent_results_and_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            ("a".repeat(32), 3, true),
            ("b".repeat(32), 5, false),
            ("c".repeat(32), 0, true),
            ("notes".into(), 9, true),
            (format!("{UNFINISHED}old"), 2, false),
            (format!("{UNFINISHED}new"), 0, true),
        ];
        for (name, hours, _) in &files {
            let mut file = File::create(folder.path().join(name)).unwrap();
            file.write_all(b"small").unwrap();
            file.set_modified(SystemTime::now() - HOUR * *hours)
                .unwrap();
        }
        trim(folder.path(), 2 * BLOCK_BYTES);
        for (name, _, stays) in files {
            assert_eq!(folder.path().join(&name).exists(), stays, "{name}");
        }
    }
}

//! Compiled results on disk: one file for each, named by a digest of all that went into it.
//!
//! A file appears by renaming, so that concurrent readers see all of it or none. It holds a digest of
//! the rest, and then fields that each start with their length: the warnings, the result, and a path
//! and a digest for each watched file. Any trouble with the cache just means compiling again.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::includes::{Watched, digest};
use crate::pipeline::Job;
use crate::tools::{LIBRARIES, variable};
use crate::{Compiled, Source};

/// An FNV-1a digest of the code that decides how a kernel is built, so that changing it takes effect.
const RECIPE: u64 = {
    let code = concat!(include_str!("pipeline.rs"), include_str!("ir.rs")).as_bytes();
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
    NamedTempFile::new_in(folder)
}

pub struct Entry {
    folder: PathBuf,
    name: String,
}

impl Entry {
    pub fn of(job: &Job) -> Option<Entry> {
        let toolchain = job.toolchain;
        let mut tools = vec![toolchain.clang.path.clone()];
        tools.extend(toolchain.lld.clone());
        if let Some(folder) = &toolchain.libraries {
            tools.extend(LIBRARIES.map(|name| folder.join(name)));
        }
        let stamp = |path: &PathBuf| {
            let about = fs::metadata(path).ok()?;
            Some((about.len(), about.modified().ok()?))
        };
        let stamps: Vec<_> = tools.iter().map(stamp).collect::<Option<_>>()?;
        let file = match job.source {
            Source::File(path) => Some(path),
            Source::Text(_) => None,
        };
        // Debug information records the current folder.
        let debug = job
            .options
            .general
            .iter()
            .any(|word| word.starts_with("-g"));
        let current = debug.then(|| std::env::current_dir().ok());
        let version = (env!("CARGO_PKG_VERSION"), RECIPE, toolchain.clang.release);
        let setting = (
            version,
            tools,
            stamps,
            job.target,
            job.options,
            file,
            current,
        );
        let mut key = format!("{setting:?}\0").into_bytes();
        key.extend(job.text);
        Some(Entry {
            folder: folder()?,
            name: format!("{:x}", md5::compute(key)),
        })
    }

    pub fn load(&self) -> Option<Compiled> {
        let file = fs::read(self.folder.join(&self.name)).ok()?;
        let (sum, mut rest) = file.split_first_chunk::<16>()?;
        if *sum != md5::compute(rest).0 {
            return None;
        }
        let mut field = || {
            let (length, after) = rest.split_first_chunk()?;
            let (field, after) = after.split_at_checked(u64::from_le_bytes(*length) as usize)?;
            rest = after;
            Some(field)
        };
        let warnings = str::from_utf8(field()?).ok()?.to_owned();
        let bytes = field()?.to_vec();
        while let Some(path) = field() {
            if digest(str::from_utf8(path).ok()?.as_ref()) != field()?.try_into().ok() {
                return None;
            }
        }
        Some(Compiled { bytes, warnings })
    }

    pub fn store(&self, watched: &[Watched], compiled: &Compiled) {
        let mut body = Vec::new();
        let mut field = |bytes: &[u8]| {
            body.extend((bytes.len() as u64).to_le_bytes());
            body.extend(bytes);
        };
        field(compiled.warnings.as_bytes());
        field(&compiled.bytes);
        for (path, digest) in watched {
            field(path.as_bytes());
            field(digest.as_slice().as_flattened());
        }
        let _ = self.write(&body);
    }

    fn write(&self, body: &[u8]) -> io::Result<()> {
        let mut file = new_file(&self.folder)?;
        file.write_all(&md5::compute(body).0)?;
        file.write_all(body)?;
        file.persist(self.folder.join(&self.name))?;
        Ok(())
    }
}

//! Compiled results on disk: one file for each, named by a digest of all that went into it.
//!
//! A file appears by renaming, so that concurrent readers see all of it or none. It is a
//! [`record`] of the warnings, the result, and a path and a digest for each watched file.
//! Any trouble with the cache just means compiling again.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::includes::{Watched, digest};
use crate::pipeline::Job;
use crate::tools::{LIBRARIES, variable};
use crate::{Compiled, record};

/// An FNV-1a digest of the code that decides how a kernel is built, so that changing it takes effect.
const RECIPE: u64 = {
    let code = concat!(
        include_str!("constructors.rs"),
        include_str!("extensions.rs"),
        include_str!("front.rs"),
        include_str!("ir.rs"),
        include_str!("module.rs"),
        include_str!("pipeline.rs"),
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
        tools.extend(toolchain.translator.iter().map(|tool| tool.path.clone()));
        if let Some(folder) = &toolchain.libraries {
            tools.extend(LIBRARIES.map(|name| folder.join(name)));
        }
        let stamp = |path: &PathBuf| {
            let about = fs::metadata(path).ok()?;
            Some((about.len(), about.modified().ok()?))
        };
        let stamps: Vec<_> = tools.iter().map(stamp).collect::<Option<_>>()?;
        // Debug information records the current folder.
        let debug = job
            .options
            .general
            .iter()
            .any(|word| word.starts_with("-g"));
        let current = debug.then(|| std::env::current_dir().ok());
        let version = (env!("CARGO_PKG_VERSION"), RECIPE, toolchain.clang.release);
        let setting = (version, tools, stamps, job.target, job.options, current);
        let setting = format!("{setting:?}");
        let key = record::join([setting.as_bytes()].into_iter().chain(job.input.parts()));
        Some(Entry {
            folder: folder()?,
            name: format!("{:x}", md5::Digest(*key.first_chunk()?)),
        })
    }

    pub fn load(&self) -> Option<Compiled> {
        let file = fs::read(self.folder.join(&self.name)).ok()?;
        let fields = record::split(&file)?;
        let ([warnings, bytes], watched) = fields.split_first_chunk()?;
        for [path, known] in watched.as_chunks().0 {
            if digest(str::from_utf8(path).ok()?.as_ref()) != (*known).try_into().ok() {
                return None;
            }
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
        let _ = self.write(&record::join(fields));
    }

    fn write(&self, body: &[u8]) -> io::Result<()> {
        let mut file = new_file(&self.folder)?;
        file.write_all(body)?;
        file.persist(self.folder.join(&self.name))?;
        Ok(())
    }
}

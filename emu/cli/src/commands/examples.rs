//! `gcnemu examples`: the copy of programs/ that the command carries.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use gcnemu::{Error, Result};

use crate::Status;
use crate::console::{self, plural};

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));
const README: &str = include_str!("../../../../programs/README.md");

pub const EXAMPLES: &str = "\
Examples:
  gcnemu examples
  gcnemu examples programs
  gcnemu run programs/dpp_reduce.ron";

#[derive(clap::Args)]
pub struct Options {
    /// Write them into this folder; a file that is already there is never replaced
    #[arg(value_hint = clap::ValueHint::DirPath)]
    folder: Option<PathBuf>,
}

pub fn examples(options: &Options) -> Result<Status> {
    match &options.folder {
        Some(folder) => write_all(folder),
        None => list(),
    }?;
    Ok(Status::Fine)
}

/// The first two columns of the README's tables.
fn list() -> Result<()> {
    let mut rows = README.lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("| [")?.split_once(']')?;
        Some((name, rest.split(" | ").nth(1)?))
    });
    console::out(|out| rows.try_for_each(|(name, about)| writeln!(out, "{name:21}{about}")))?;
    console::remark("`gcnemu examples FOLDER` writes them out, with their launch files");
    Ok(())
}

fn write_all(folder: &Path) -> Result<()> {
    let mut written = 0;
    for (name, bytes) in FILES {
        let path = folder.join(name);
        if path.symlink_metadata().is_err() {
            create(&path, bytes).map_err(|error| {
                Error::input(format!("cannot write {}: {error}", path.display()))
            })?;
            written += 1;
        } else if !holds(&path, bytes) {
            console::remark(format_args!("kept {}, which differs", path.display()));
        }
    }
    let (files, folder) = (plural(written, "file"), folder.display());
    console::remark(match FILES.len() - written {
        0 => format!("wrote {files} in {folder}"),
        others => format!("wrote {files} in {folder}; {others} already there"),
    });
    Ok(())
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    path.metadata()
        .is_ok_and(|about| about.len() == bytes.len() as u64)
        && fs::read(path).is_ok_and(|found| found == bytes)
}

/// The file appears whole, or the next run would take half of one for the user's work.
fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        // Its message would name the temporary file.
        .map_err(|error| error.kind())?;
    file.as_file_mut().write_all(bytes)?;
    file.persist_noclobber(path)?;
    Ok(())
}

//! Writing files whole or not at all: each is written under another name, and then renamed.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use gcnemu::{Error, Result};
use tempfile::NamedTempFile;

use crate::{console, interrupt};

pub struct Destination {
    /// As the user gave it.
    pub path: PathBuf,
    /// The file to replace, with links followed. A device or a pipe has none, and is written to.
    pub file: Option<PathBuf>,
}

/// Contents that are written, but do not have their name yet.
pub struct Draft<'a> {
    destination: &'a Destination,
    temporary: Option<NamedTempFile>,
}

impl Destination {
    /// Refuses what could not be written.
    pub fn new(path: &Path) -> Result<Self> {
        let file = resolve(path).map_err(|error| unwritable(path, error))?;
        let path = path.to_owned();
        Ok(Destination { path, file })
    }

    pub fn draft(
        &self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<Draft<'_>> {
        let attempt = || {
            let temporary = self.file.as_deref().map(temporary_beside).transpose()?;
            let mut out = BufWriter::new(match &temporary {
                Some(temporary) => temporary.as_file().try_clone()?,
                None => OpenOptions::new().write(true).open(&self.path)?,
            });
            write(&mut out)?;
            out.flush().map(|()| temporary)
        };
        Ok(Draft {
            destination: self,
            temporary: attempt().map_err(|error| unwritable(&self.path, error))?,
        })
    }
}

/// Gives all the drafts their names. Ctrl-C does not come between them.
pub fn publish<'a>(drafts: impl IntoIterator<Item = Draft<'a>>) -> Result<()> {
    let _uninterrupted = interrupt::hold();
    for draft in drafts {
        let Destination { path, file } = draft.destination;
        if let Some((temporary, file)) = draft.temporary.zip(file.as_ref()) {
            (temporary.persist(file)).map_err(|error| unwritable(path, error.error))?;
        }
    }
    Ok(())
}

/// Writes what a command made of `input` to its `-o`, where `-` is standard output.
pub fn deliver(bytes: &[u8], input: &Path, output: &Path) -> Result<()> {
    if output == Path::new("-") {
        if io::stdout().is_terminal() && bytes.contains(&0) {
            return Err(
                Error::input("a code object is not for the terminal").note("give -o a file")
            );
        }
        return console::out(|out| out.write_all(bytes));
    }
    interrupt::install();
    let destination = Destination::new(output)?;
    if destination.file.is_some() && destination.file == input.canonicalize().ok() {
        return Err(Error::input("the output would replace the input").at(output.display()));
    }
    publish([destination.draft(|out| out.write_all(bytes))?])
}

fn resolve(path: &Path) -> io::Result<Option<PathBuf>> {
    let file = match fs::metadata(path) {
        Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => return Ok(None),
        Ok(_) => {
            // Renaming would replace even a file that is protected from writing.
            OpenOptions::new().write(true).open(path)?;
            path.canonicalize()?
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        Err(error) => {
            let path = std::path::absolute(path)?;
            match (path.parent(), path.file_name()) {
                (Some(folder), Some(name)) if !path.to_string_lossy().ends_with('/') => {
                    folder.canonicalize()?.join(name)
                }
                _ => return Err(error),
            }
        }
    };
    temporary_beside(&file)?;
    Ok(Some(file))
}

/// An empty file with the permissions that `file` has, or would get.
fn temporary_beside(file: &Path) -> io::Result<NamedTempFile> {
    let mut interruption = interrupt::hold();
    let temporary = tempfile::Builder::new()
        .prefix(".gcnemu-")
        .make_in(file.parent().unwrap_or(file), |path| File::create_new(path))?;
    interruption.unfinished.push(temporary.path().into());
    if let Ok(existing) = file.metadata() {
        temporary
            .as_file()
            .set_permissions(existing.permissions())?;
    }
    Ok(temporary)
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    Error::input(format!("cannot write {}: {error}", path.display()))
}

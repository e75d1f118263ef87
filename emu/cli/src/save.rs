//! Saving buffers. Each file is written under another name, and all are renamed at the end.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use gcnemu::{Error, Result};
use tempfile::NamedTempFile;

use crate::data::array::has_extension;
use crate::data::{image, npy};
use crate::interrupt;
use crate::session::{Session, View};

pub struct Save {
    buffer: usize,
    /// As the user gave it.
    path: PathBuf,
    /// The file to replace, with links followed. A device or a pipe has none, and is written to.
    file: Option<PathBuf>,
}

/// Refuses what could not be saved, before time is spent on the launches.
pub fn prepare(session: &Session) -> Result<Vec<Save>> {
    let mut saves: Vec<Save> = Vec::new();
    for (name, path) in &session.plan.save {
        let buffer = session.select(name)?;
        if has_extension(path, "png") {
            let layout = &session.plan.buffers[buffer].array.layout;
            image::format(layout).map_err(|error| error.at(path.display()))?;
        }
        let file = destination(path).map_err(|error| unwritable(path, error))?;
        if file.is_some() && saves.iter().any(|earlier| earlier.file == file) {
            return Err(Error::input(format!(
                "{} would be saved twice",
                path.display()
            )));
        }
        let path = path.clone();
        saves.push(Save { buffer, path, file });
    }
    Ok(saves)
}

pub fn save_all(session: &Session, saves: &[Save]) -> Result<()> {
    let mut written = Vec::new();
    for save in saves {
        let view = session.view(save.buffer)?;
        let temporary = save.write(&view);
        written.push(temporary.map_err(|error| unwritable(&save.path, error))?);
    }
    let _uninterrupted = interrupt::hold();
    for (save, temporary) in saves.iter().zip(written) {
        if let (Some(file), Some(temporary)) = (&save.file, temporary) {
            (temporary.persist(file)).map_err(|error| unwritable(&save.path, error.error))?;
        }
    }
    Ok(())
}

impl Save {
    fn write(&self, view: &View) -> io::Result<Option<NamedTempFile>> {
        let temporary = self.file.as_deref().map(temporary_beside).transpose()?;
        let mut out = BufWriter::new(match &temporary {
            Some(temporary) => temporary.as_file().try_clone()?,
            None => OpenOptions::new().write(true).open(&self.path)?,
        });
        if has_extension(&self.path, "npy") {
            npy::write(&mut out, view.layout(), view.bytes)?;
        } else if has_extension(&self.path, "png") {
            image::write(&mut out, view.layout(), view.bytes)?;
        } else {
            out.write_all(view.bytes)?;
        }
        out.flush()?;
        Ok(temporary)
    }
}

fn destination(path: &Path) -> io::Result<Option<PathBuf>> {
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

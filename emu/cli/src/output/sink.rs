//! What a path that is to be written stands for.

use std::fs::{self, File};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::{Path, PathBuf};

/// Linux's limit.
const MAX_LINKS: usize = 40;

#[derive(PartialEq)]
pub enum Sink {
    /// A file to make or to replace, with links followed.
    File(PathBuf),
    /// One that the process was started with, as `-` or `/dev/stderr` name. If the shell has opened
    /// a file there, to replace it would lose what else is written to it.
    Descriptor(RawFd),
    /// A device or a pipe.
    Stream,
}

pub const STDOUT: Sink = Sink::Descriptor(libc::STDOUT_FILENO);

impl Sink {
    pub fn of(path: &Path) -> io::Result<Sink> {
        if path == Path::new("-") {
            return Ok(STDOUT);
        }
        let file = match follow(path)? {
            Sink::File(file) => file,
            other => return Ok(other),
        };
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => return Ok(Sink::Stream),
            // Renaming would replace even a file that is protected from writing.
            Ok(_) => drop(File::options().write(true).open(path)?),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            Err(error) if path.to_string_lossy().ends_with('/') => return Err(error),
            Err(_) => {}
        }
        Ok(Sink::File(file))
    }
}

/// Unlike `canonicalize`, it follows a link to a file that is not there yet, and stops at a descriptor.
fn follow(path: &Path) -> io::Result<Sink> {
    let descriptors = Path::new("/proc/self/fd").canonicalize().ok();
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        let folder = folder.canonicalize()?;
        if descriptors.as_ref() == Some(&folder) {
            let number = name.to_string_lossy().parse().ok().filter(is_inherited);
            return number
                .map(Sink::Descriptor)
                .ok_or(io::ErrorKind::NotFound.into());
        }
        match fs::read_link(folder.join(name)) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(Sink::File(folder.join(name))),
        }
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

/// The process's own are closed on `exec`.
fn is_inherited(descriptor: &RawFd) -> bool {
    // SAFETY: it only asks for flags, and fails if the descriptor is not open.
    unsafe { libc::fcntl(*descriptor, libc::F_GETFD) == 0 }
}

pub fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: nothing closes a descriptor that the process was started with.
    let borrowed = unsafe { BorrowedFd::borrow_raw(descriptor) };
    borrowed.try_clone_to_owned().map(File::from)
}

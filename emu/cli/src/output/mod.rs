//! Writing files whole or not at all: each is written under another name, and then renamed.

mod claims;
mod sink;

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use gcnemu::{Error, Result};
use tempfile::NamedTempFile;

pub use claims::{Claims, SAVE};
use sink::{STDOUT, Sink};

use crate::{console, interrupt};

pub struct Destination {
    /// As the user gave it.
    pub path: PathBuf,
    sink: Sink,
}

/// Contents that are written, but do not have their name yet.
pub struct Draft<'a> {
    destination: &'a Destination,
    temporary: Option<NamedTempFile>,
}

impl Destination {
    /// Refuses what could not be written.
    fn new(path: &Path) -> Result<Self> {
        let unwritable = |error| unwritable(path, error);
        let sink = Sink::of(path).map_err(unwritable)?;
        if let Sink::File(file) = &sink {
            temporary_beside(file).map_err(unwritable)?;
        }
        let path = path.to_owned();
        Ok(Destination { path, sink })
    }

    pub fn is_terminal(&self) -> bool {
        self.sink == STDOUT && io::stdout().is_terminal()
    }

    pub fn draft(
        &self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<Draft<'_>> {
        let mut temporary = None;
        let attempt = || {
            let mut out = BufWriter::new(match &self.sink {
                Sink::File(file) => temporary
                    .insert(temporary_beside(file)?)
                    .as_file()
                    .try_clone(),
                Sink::Descriptor(number) => sink::duplicate(*number),
                Sink::Stream => File::options().write(true).open(&self.path),
            }?);
            write(&mut out).and_then(|()| out.flush())
        };
        match attempt() {
            // A reader that has had enough is no error.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(unwritable(&self.path, error))
            }
            _ => Ok(Draft {
                destination: self,
                temporary,
            }),
        }
    }
}

/// Gives all the drafts their names. A signal does not come between them.
pub fn publish<'a>(drafts: impl IntoIterator<Item = Draft<'a>>) -> Result<()> {
    let _uninterrupted = interrupt::hold();
    for draft in drafts {
        let Destination { path, sink } = draft.destination;
        if let (Some(temporary), Sink::File(file)) = (draft.temporary, sink) {
            (temporary.persist(file)).map_err(|error| unwritable(path, error.error))?;
        }
    }
    Ok(())
}

/// What a run gave before it failed is better than nothing, but not better than an earlier file.
pub fn publish_if_new<'a>(drafts: impl IntoIterator<Item = Draft<'a>>, since: &str) -> Result<()> {
    let is_new = |draft: &Draft| match &draft.destination.sink {
        Sink::File(file) if file.exists() => {
            let path = draft.destination.path.display();
            console::remark(format_args!("{path} is left as it was, since {since}"));
            false
        }
        _ => true,
    };
    publish(Vec::from_iter(drafts.into_iter().filter(is_new)))
}

/// Writes what a command made of `input` to its `-o`.
pub fn deliver(bytes: &[u8], input: &Path, output: &Path) -> Result<()> {
    interrupt::install();
    let mut claims = Claims::default();
    claims.protect(input);
    let destination = claims.open("-o", output)?;
    if destination.is_terminal() && bytes.contains(&0) {
        return Err(Error::input("a code object is not for the terminal").note("give -o a file"));
    }
    publish([destination.draft(|out| out.write_all(bytes))?])
}

/// An empty file with the owner and permissions that `file` has, or would get.
fn temporary_beside(file: &Path) -> io::Result<NamedTempFile> {
    let mut interruption = interrupt::hold();
    let temporary = tempfile::Builder::new()
        .prefix(".gcnemu-")
        .make_in(file.parent().unwrap_or(file), |path| File::create_new(path))?;
    interruption.unfinished.push(temporary.path().into());
    if let Ok(existing) = file.metadata() {
        // Only root can give a file away, and only a member can give it to a group.
        let _ = fchown(&temporary, None, Some(existing.gid()));
        let _ = fchown(&temporary, Some(existing.uid()), None);
        temporary
            .as_file()
            .set_permissions(existing.permissions())?;
    }
    Ok(temporary)
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    let name = match path == Path::new("-") {
        true => Path::new("to standard output"),
        false => path,
    };
    Error::input(format!("cannot write {}: {error}", name.display()))
}

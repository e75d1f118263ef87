//! Reads a user's file within a limit, and turns it into text. docs/limits.md lists the limits.
//!
//! Internal to gcnemu: this interface may change in any release.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

/// How long a named pipe may be without a writer.
const PATIENCE_MS: i32 = 500;

/// The size that one kind of file may have.
#[derive(Clone, Copy)]
pub struct Limit {
    /// Such as "a launch file".
    pub what: &'static str,
    pub mib: u64,
}

impl Limit {
    pub const fn bytes(self) -> u64 {
        self.mib << 20
    }

    pub fn check(self, bytes: u64) -> io::Result<()> {
        let Limit { what, mib } = self;
        match bytes <= self.bytes() {
            true => Ok(()),
            false => Err(io::Error::other(format!("{what} has at most {mib} MiB"))),
        }
    }

    /// All of a file, a pipe or a device.
    pub fn read(self, path: &Path) -> io::Result<Vec<u8>> {
        // A plain open of a pipe would wait for a writer for ever.
        let mut options = File::options();
        let file = (options.read(true).custom_flags(libc::O_NONBLOCK)).open(path)?;
        let about = file.metadata()?;
        self.check(about.len())?;
        let mut first = Vec::new();
        if about.file_type().is_fifo() {
            await_writer(&file, &mut first)?;
        }
        // SAFETY: the descriptor is open, and its flags are shared with no other.
        unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFL, 0) };
        self.read_from(first.chain(file))
    }

    pub fn read_from(self, source: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        source.take(self.bytes() + 1).read_to_end(&mut bytes)?;
        self.check(bytes.len() as u64).map(|()| bytes)
    }
}

/// Only reading tells a slow writer from none, so this may take the `first` byte.
fn await_writer(pipe: &File, first: &mut Vec<u8>) -> io::Result<()> {
    let mut awaited = libc::pollfd {
        fd: pipe.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    // SAFETY: it is given one valid record.
    let has_news = unsafe { libc::poll(&mut awaited, 1, PATIENCE_MS) } > 0;
    match pipe.take(1).read_to_end(first) {
        Ok(0) if !has_news => Err(io::Error::other("it is a pipe that nothing writes to")),
        _ => Ok(()),
    }
}

/// UTF-8, or what a byte-order mark names, with `\n` for any line ending. A byte that does not fit
/// becomes U+FFFD, which is harmless in a comment.
pub fn text(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    with_newlines(text).into_owned()
}

/// With `\n` for any line ending.
pub fn with_newlines(text: Cow<str>) -> Cow<str> {
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text,
    }
}

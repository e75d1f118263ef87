//! Standard output, which may be a terminal, or full.

use std::io::{self, ErrorKind, IsTerminal, Write};

pub fn has_colour() -> bool {
    let is = |name, test: fn(&str) -> bool| {
        std::env::var_os(name).is_some_and(|value| test(&value.to_string_lossy()))
    };
    io::stdout().is_terminal()
        && !is("NO_COLOR", |value| !value.is_empty())
        && !is("TERM", |value| value == "dumb")
}

/// Commands ignore a failed write, so this reports the first. A reader that has had enough is no failure.
#[derive(Default)]
pub struct Output {
    pub has_failed: bool,
}

impl Output {
    fn note(&mut self, error: &io::Error) {
        let is_harmless = matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::Interrupted);
        if !is_harmless && !std::mem::replace(&mut self.has_failed, true) {
            let _ = writeln!(
                io::stderr(),
                "error: cannot write to standard output: {error}"
            );
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout().write(bytes).inspect_err(|it| self.note(it))
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush().inspect_err(|it| self.note(it))
    }
}

//! Writing to the terminal, which may have gone away.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use gcnemu::{Error, Result};

/// Lets `write` write to standard output. A reader that has had enough is no error.
pub fn out(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    out_to(&mut io::stdout().lock(), write)
}

/// The same for whatever takes the place of standard output.
pub fn out_to(
    to: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let mut stdout = BufWriter::new(to);
    written(write(&mut stdout).and_then(|()| stdout.flush()))
}

/// What the outcome of a write to standard output means for the command.
pub fn written(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::input(format!(
            "cannot write to standard output: {error}"
        ))),
        _ => Ok(()),
    }
}

/// Writes one line of JSON to standard output.
pub fn json(value: &impl serde::Serialize) -> Result<()> {
    out(|out| {
        serde_json::to_writer(&mut *out, value)?;
        writeln!(out)
    })
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn remark(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// A compiler's warnings already say what they are.
pub fn warn(warning: &str) {
    match warning.contains("warning: ") {
        true => remark(warning),
        false => remark(format!("warning: {warning}")),
    }
}

pub fn plural(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Shortens a user's text for quoting in a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

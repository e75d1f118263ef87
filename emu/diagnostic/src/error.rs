//! The one error type of the project.

use std::fmt;

use crate::Finding;

/// A result whose error is gcnemu's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Whose problem an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The kernel has a bug, which [`Error::findings`] describes.
    Kernel,
    /// A file, an argument or an option is wrong, or a tool is missing.
    Input,
    /// The input may be right, but gcnemu cannot run it.
    Unsupported,
    /// The launch was stopped on request.
    Interrupted,
}

/// Why something could not be done. `Display` gives the whole report.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    notes: Vec<String>,
    findings: Vec<Finding>,
}

impl Error {
    /// Whose problem this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without notes or findings.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What was found in the kernel. Empty unless the kind is [`ErrorKind::Kernel`], or a
    /// check had found something before the launch was stopped.
    pub fn findings(&self) -> &[Finding] {
        &self.0.findings
    }
}

// The workspace builds errors with these; they are no part of the public interface.
#[doc(hidden)]
impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Error(Box::new(Details {
            kind,
            message: message.into(),
            notes: Vec::new(),
            findings: Vec::new(),
        }))
    }

    pub fn input(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Input, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Unsupported, message)
    }

    pub fn found(finding: Finding) -> Self {
        let mut error = Error::new(ErrorKind::Kernel, finding.message.clone());
        error.0.findings.push(finding);
        error
    }

    /// Makes a failure of what was found on the way to an outcome.
    pub fn concluding<T>(outcome: Result<T>, findings: Vec<Finding>) -> Result<T> {
        let Some(first) = findings.first() else {
            return outcome;
        };
        let mut error = outcome
            .err()
            .unwrap_or_else(|| Error::new(ErrorKind::Kernel, &first.message));
        error.0.findings.splice(0..0, findings);
        Err(error)
    }

    /// Adds a line below the message: a place, a hint, or what to do.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// The same, but as part of the first finding if there is one.
    pub fn finding_note(mut self, note: impl Into<String>) -> Self {
        let Details {
            findings, notes, ..
        } = &mut *self.0;
        let finding = findings.first_mut();
        finding
            .map_or(notes, |finding| &mut finding.notes)
            .push(note.into());
        self
    }

    /// Puts the place, such as a file's name, before the message.
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &self.0;
        let reports = Vec::from_iter(details.findings.iter().map(Finding::to_string));
        f.write_str(&reports.join("\n"))?;
        match details.kind {
            ErrorKind::Kernel if !reports.is_empty() => {}
            _ if !reports.is_empty() => {
                write!(f, "\n{}", Error::new(details.kind, &details.message))?
            }
            ErrorKind::Unsupported => write!(f, "unsupported: {}", details.message)?,
            ErrorKind::Interrupted => write!(f, "interrupted: {}", details.message)?,
            ErrorKind::Kernel | ErrorKind::Input => write!(f, "error: {}", details.message)?,
        }
        for line in details.notes.iter().flat_map(|note| note.lines()) {
            write!(f, "\n  {line}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

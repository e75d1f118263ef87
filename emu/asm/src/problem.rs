//! Errors and warnings, and how they read.

use std::fmt::Write;

use gcnemu_diagnostic::{Error, ErrorKind};

use crate::limits;
use crate::source::{Sources, Span};

pub type Parsed<T> = Result<T, Problem>;

/// Something wrong at a place in the source.
#[derive(Clone, Debug)]
pub struct Problem(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    span: Span,
    message: String,
    notes: Vec<String>,
    earlier: Option<Span>,
    kind: ErrorKind,
    fatal: bool,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Problem(Box::new(Details {
            span,
            message: message.into(),
            notes: Vec::new(),
            earlier: None,
            kind: ErrorKind::Input,
            fatal: false,
        }))
    }

    /// The source may be right, but gcnemu cannot assemble it.
    pub fn unsupported(mut self) -> Self {
        self.0.kind = ErrorKind::Unsupported;
        self
    }

    /// Nothing after this is worth reading.
    pub fn fatal(mut self) -> Self {
        self.0.fatal = true;
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Points to the first definition of what is defined again.
    pub fn first_defined(mut self, span: Span) -> Self {
        self.0.earlier = Some(span);
        self
    }

    /// Adds "did you mean", if one of `known` is close to `word`.
    pub fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(word, known) {
            Some(name) => self.did_you_mean(name),
            None => self,
        }
    }

    /// Adds what another problem says.
    pub fn because(mut self, cause: Problem) -> Self {
        self.0.notes.push(cause.0.message);
        self.0.notes.extend(cause.0.notes);
        self
    }

    pub fn did_you_mean(self, name: &str) -> Self {
        self.note(format!("did you mean `{name}`?"))
    }

    pub fn span(&self) -> Span {
        self.0.span
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    fn render(&self, sources: &Sources) -> String {
        let details = &self.0;
        let mut text = format!("{}: {}", sources.describe(details.span), details.message);
        let excerpt = sources.excerpt(details.span);
        let earlier = (details.earlier).map(|at| format!("first at {}", sources.describe(at)));
        let notes = excerpt.into_iter().flatten();
        let notes = notes.chain(details.notes.clone()).chain(earlier);
        for note in notes.chain(sources.chain(details.span)) {
            let _ = write!(text, "\n  {note}");
        }
        text
    }
}

/// The one of `known` that `word` may be a misspelling of.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (word.len() / 3).min(3);
    let word = word.to_ascii_lowercase();
    let distance = |name: &str| strsim::osa_distance(&word, &name.to_ascii_lowercase());
    let (distance, name) = (known.into_iter())
        .filter(|name| name.len().abs_diff(word.len()) <= allowed && name.len() < 100)
        .map(|name| (distance(name), name))
        .min()?;
    (distance <= allowed).then_some(name)
}

/// All that a run has to say.
#[derive(Default)]
pub struct Report {
    errors: Vec<Problem>,
    messages: String,
    warnings: usize,
}

impl Report {
    pub fn error(&mut self, problem: Problem) {
        let same = |other: &Problem| {
            other.span() == problem.span() && other.message() == problem.message()
        };
        if !self.is_over() && !self.errors.iter().any(same) {
            self.errors.push(problem);
        }
    }

    pub fn warning(&mut self, problem: &Problem, sources: &Sources) {
        self.warnings += 1;
        if self.warnings <= limits::PROBLEMS {
            self.print(&format!("warning: {}", problem.render(sources)));
        } else if self.warnings == limits::PROBLEMS + 1 {
            self.print("warning: further warnings are not shown");
        }
    }

    pub fn print(&mut self, line: &str) {
        self.messages.extend([line, "\n"]);
    }

    pub fn first_error(&self) -> Option<String> {
        let first = &self.errors.first()?.0;
        Some(
            [std::slice::from_ref(&first.message), &first.notes]
                .concat()
                .join("; "),
        )
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn is_over(&self) -> bool {
        self.errors.len() >= limits::PROBLEMS || self.errors.last().is_some_and(|last| last.0.fatal)
    }

    /// The warnings and printed lines, or the errors followed by those.
    pub fn finish(self, sources: &Sources) -> Result<String, Error> {
        let Some((first, others)) = self.errors.split_first() else {
            return Ok(self.messages);
        };
        let mut text = first.render(sources);
        for problem in others {
            let error = Error::new(problem.0.kind, problem.render(sources));
            let _ = write!(text, "\n{error}");
        }
        if self.errors.len() >= limits::PROBLEMS {
            let _ = write!(text, "\nstopped after {} errors", limits::PROBLEMS);
        }
        for line in self.messages.lines() {
            text.extend(["\n", line]);
        }
        Err(Error::new(first.0.kind, text))
    }
}

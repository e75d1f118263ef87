//! Where commands come from: options, files, a pipe or the terminal.

use std::collections::VecDeque;
use std::io::{BufRead, IsTerminal, Read, Write};
use std::path::PathBuf;

use gcnemu::{Error, Result};
use gcnemu_input::Limit;
use rustyline::error::ReadlineError;
use rustyline::history::{FileHistory, History};
use rustyline::{CompletionType, Config, Editor};

use crate::complete::Words;

pub const PROMPT: &str = "(gcnemu) ";
const SCRIPT: Limit = Limit {
    what: "a script",
    mib: 16,
};
const LINE: Limit = Limit {
    what: "a line of commands",
    mib: 16,
};
const DEEPEST: usize = 16;

#[derive(Default)]
pub struct Line {
    /// Empty only when it was typed so.
    pub text: String,
    pub place: Option<String>,
    pub is_scripted: bool,
    /// How many files it is within.
    depth: usize,
}

pub struct Input {
    pending: VecDeque<Line>,
    is_batch: bool,
    /// Why standard input was given up.
    pub failure: Option<Error>,
    history: Option<FileHistory>,
}

fn command_in(line: &str) -> Option<String> {
    let text = line.trim();
    (!text.is_empty() && !text.starts_with('#')).then(|| text.into())
}

fn history_file() -> Option<PathBuf> {
    Some(gcnemu_compile::cache_folder()?.join("history"))
}

impl Input {
    pub fn new(commands: Vec<String>, is_batch: bool) -> Input {
        let lines = commands
            .iter()
            .flat_map(|it| it.lines())
            .filter_map(command_in);
        let pending = lines.map(|text| Line {
            text,
            is_scripted: true,
            ..Line::default()
        });
        Input {
            pending: pending.collect(),
            is_batch,
            failure: None,
            history: None,
        }
    }

    /// Puts a file's commands next.
    pub fn source(&mut self, path: &str, from: &Line) -> Result<()> {
        if from.depth == DEEPEST {
            return Err(Error::input(format!(
                "`source` may be nested {DEEPEST} deep"
            )));
        }
        let bytes = SCRIPT.read(path.as_ref());
        let bytes = bytes.map_err(|error| Error::input(format!("cannot read {path}: {error}")))?;
        let text = gcnemu_input::text(&bytes);
        for (index, line) in Vec::from_iter(text.lines().enumerate()).into_iter().rev() {
            if let Some(text) = command_in(line) {
                self.pending.push_front(Line {
                    text,
                    place: Some(format!("{path}:{}", index + 1)),
                    is_scripted: from.is_scripted,
                    depth: from.depth + 1,
                });
            }
        }
        Ok(())
    }

    pub fn abandon_file(&mut self) {
        while self.pending.pop_front_if(|line| line.depth != 0).is_some() {}
    }

    /// The lines up to `end`.
    pub fn block(&mut self, words: impl Fn() -> Words) -> Result<Vec<String>> {
        if self.pending.is_empty() && !self.is_batch && std::io::stdin().is_terminal() {
            let _ = writeln!(
                std::io::stdout(),
                "Type one command on each line, and then `end`."
            );
        }
        let mut lines = Vec::new();
        loop {
            match self.next("> ", &words) {
                None => return Err(Error::input("the commands have no `end`")),
                Some(line) if line.text == "end" => return Ok(lines),
                Some(line) => lines.extend(command_in(&line.text)),
            }
        }
    }

    /// `None` at the end.
    pub fn next(&mut self, prompt: &str, words: impl FnOnce() -> Words) -> Option<Line> {
        let text = match self.pending.pop_front() {
            None if self.is_batch || self.failure.is_some() => return None,
            None if std::io::stdin().is_terminal() => self.typed(prompt, words())?,
            None => piped(prompt)
                .map_err(|error| self.failure = Some(error))
                .ok()??,
            line => return line,
        };
        Some(Line {
            text,
            ..Line::default()
        })
    }

    /// An editor takes Ctrl-C for as long as it exists, so each line has its own.
    fn typed(&mut self, prompt: &str, words: Words) -> Option<String> {
        let config = Config::builder().completion_type(CompletionType::List);
        let config = config
            .auto_add_history(true)
            .max_history_size(1000)
            .ok()?
            .build();
        let history = self.history.take().unwrap_or_else(|| {
            let mut history = FileHistory::with_config(&config);
            let _ = history_file().map(|path| history.load(&path));
            history
        });
        let mut editor = Editor::with_history(config, history).ok()?;
        editor.set_helper(Some(words));
        let line = loop {
            match editor.readline(prompt) {
                Ok(line) if line.trim().starts_with('#') => {}
                Err(ReadlineError::Interrupted | ReadlineError::Signal(_)) => {}
                read => break read.ok()?,
            }
        };
        let _ = history_file().map(|path| editor.append_history(&path));
        self.history = Some(std::mem::take(editor.history_mut()));
        Some(line.trim().into())
    }
}

/// Each is shown after the prompt, so that the output reads like a terminal's.
fn piped(prompt: &str) -> Result<Option<String>> {
    loop {
        let (mut line, mut stdin) = (Vec::new(), std::io::stdin().lock().take(LINE.bytes() + 1));
        let read = stdin.read_until(b'\n', &mut line);
        read.and_then(|size| LINE.check(size as u64))
            .map_err(|error| Error::input(format!("cannot read standard input: {error}")))?;
        if line.is_empty() {
            return Ok(None);
        }
        if let Some(text) = command_in(&gcnemu_input::text(&line)) {
            let _ = writeln!(
                std::io::stdout(),
                "{prompt}{}",
                crate::shell::harmless(&text)
            );
            return Ok(Some(text));
        }
    }
}

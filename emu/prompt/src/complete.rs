//! What the tab key offers.

use std::collections::BTreeSet;

use gcnemu_expression::{dollar_names, locals};
use rustyline::completion::Completer;
use rustyline::{Context, Helper, highlight::Highlighter, hint::Hinter, validate::Validator};

use crate::Shell;
use crate::commands::{COMMANDS, find};
use crate::info::TOPICS;

pub struct Words {
    places: BTreeSet<String>,
    values: BTreeSet<String>,
}

pub fn words(shell: &Shell) -> Words {
    let code = shell.session.code();
    let files = code.source().files().into_iter();
    let files = files.map(|position| format!("{}:", crate::listing::short_name(&position)));
    let functions = code
        .names()
        .filter(|name| !name.starts_with("__") && !name.contains('.'));
    let mut values = BTreeSet::from_iter(dollar_names().map(|name| format!("${name}")));
    if let Ok(view) = shell.session.view() {
        values.extend(locals(&view).into_iter().map(|local| local.name));
        values.extend(view.arguments().into_iter().map(|(name, _)| name));
    }
    Words {
        places: files
            .chain(functions.map(gcnemu_compile::demangled))
            .collect(),
        values,
    }
}

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let is_part = |c: char| c.is_alphanumeric() || "_$-.:".contains(c);
        let start = line[..end].trim_end_matches(is_part).len();
        let first = line[..start]
            .split([' ', '/'])
            .find(|word| !word.is_empty());
        let all: Vec<&str> = match first.map(|word| find(word).map_or("", |it| it.names[0])) {
            None | Some("help") => COMMANDS.iter().map(|it| it.names[0]).collect(),
            Some("info") => TOPICS.iter().map(|topic| topic.0).collect(),
            Some("break" | "tbreak" | "until" | "clear" | "list" | "disassemble")
                if !line.contains(" if ") =>
            {
                self.places.iter().map(String::as_str).collect()
            }
            _ => self.values.iter().map(String::as_str).collect(),
        };
        let fitting = all
            .into_iter()
            .filter(|word| word.starts_with(&line[start..end]));
        Ok((start, fitting.map(String::from).collect()))
    }
}

impl Hinter for Words {
    type Hint = String;
}

impl Highlighter for Words {}
impl Validator for Words {}
impl Helper for Words {}

//! Carries out one command after another on a session.

use std::collections::{HashMap, VecDeque};
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gcnemu::{Error, Result};
use gcnemu_debug::{Session, WaveId};
use gcnemu_expression::{Expression, Value};
use gcnemu_object::source::Position;

use crate::commands::find;
use crate::data::{Displayed, Examined};

/// What commands remember, also from one launch to the next.
#[derive(Default)]
pub struct Memory {
    pub(crate) has_colour: bool,
    pub(crate) displays: Vec<Displayed>,
    pub(crate) last_display: u32,
    /// Whether to stop at the start of each launch, and at its end.
    pub(crate) catches: [bool; 2],
    pub(crate) has_seen_bug: bool,
    /// Where `x` and `list` go on.
    pub(crate) examined: Option<Examined>,
    pub(crate) listed: Option<Position>,
    /// The first line that `list` last showed.
    pub(crate) first_listed: u64,
    pub(crate) sources: HashMap<Arc<Path>, Option<Arc<[String]>>>,
    /// By the numbers of breakpoints, the commands that follow a hit.
    pub(crate) actions: HashMap<u32, Vec<String>>,
    /// What an empty line does.
    repeated: String,
}

pub(crate) enum Leave {
    With(Result<u64>),
    Detach,
    Quit,
}

pub struct Shell<'s, 'd, 'a> {
    pub session: &'s mut Session<'d, 'a>,
    pub(crate) memory: &'s mut Memory,
    pub(crate) out: &'s mut dyn Write,
    pub(crate) is_last: bool,
    /// Whether the user has been stopped in this launch, and so may want to look back from its end.
    pub(crate) has_stopped: bool,
    /// The time of the fault that was last shown.
    pub(crate) fault_time: Option<u64>,
    pub(crate) announced: Option<WaveId>,
    pub(crate) announced_lane: usize,
    /// The commands of the breakpoint that the waves have stopped at, which have yet to run.
    pub(crate) due: VecDeque<String>,
    pub(crate) leave: Option<Leave>,
}

impl Memory {
    pub fn new(has_colour: bool) -> Memory {
        Memory {
            has_colour,
            ..Memory::default()
        }
    }
}

/// Source and names must not be able to steer the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() && !matches!(c, '\t' | '\n'),
        "\u{fffd}",
    )
}

/// Splits off the first word.
pub fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}

/// Splits off a command's name, which needs no space after it.
pub fn split_name(line: &str) -> (&str, &str) {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-');
    match line.split_at(line.len() - rest.len()) {
        ("", _) => (line, ""),
        (name, rest) => (name, rest.trim()),
    }
}

/// Such as "lanes 0-3,8".
pub fn lanes_text(mask: u64) -> String {
    let lanes = Vec::from_iter((0..64).filter(|lane| mask >> lane & 1 != 0));
    let runs = lanes.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    match lanes.len() {
        0 => "no lanes".into(),
        1 => format!("lane {}", lanes[0]),
        _ => format!("lanes {}", Vec::from_iter(runs).join(",")),
    }
}

impl<'s, 'd, 'a> Shell<'s, 'd, 'a> {
    pub fn new(
        session: &'s mut Session<'d, 'a>,
        memory: &'s mut Memory,
        out: &'s mut dyn Write,
        is_last: bool,
    ) -> Self {
        Shell {
            announced: Some(session.focus.wave),
            announced_lane: session.focus.lane,
            due: VecDeque::new(),
            session,
            memory,
            out,
            is_last,
            has_stopped: false,
            fault_time: None,
            leave: None,
        }
    }

    pub fn execute(&mut self, line: &str) -> Result<()> {
        let (name, rest) = split_name(line);
        self.memory.repeated.clear();
        let command = find(name)?;
        self.memory.repeated = match command.names[0] {
            "list" if rest == "-" => line.into(),
            name @ ("x" | "list") => name.into(),
            _ if command.repeats => line.into(),
            _ => String::new(),
        };
        let outcome = (command.run)(self, rest);
        self.session
            .code()
            .take_caveat()
            .inspect(|caveat| self.say(caveat));
        outcome
    }

    /// Whether a command has asked for the launch to end.
    pub fn wants_to_leave(&self) -> bool {
        self.leave.is_some()
    }

    /// One of a breakpoint's commands, which an empty line does not repeat.
    pub(crate) fn act(&mut self, line: &str) -> Result<()> {
        if self.session.debugger.interrupt.swap(false, Relaxed) {
            self.due.clear();
            self.say("Interrupted.");
            return Ok(());
        }
        let typed = std::mem::take(&mut self.memory.repeated);
        let outcome = self.execute(line);
        self.memory.repeated = typed;
        outcome
    }

    pub(crate) fn repeat(&mut self) -> Result<()> {
        match self.memory.repeated.clone() {
            line if line.is_empty() => Ok(()),
            line => self.execute(&line),
        }
    }

    /// A reader that has gone away is no error.
    pub(crate) fn say(&mut self, line: impl Display) {
        let _ = writeln!(self.out, "{}", harmless(&line.to_string()));
    }

    pub(crate) fn evaluate(&self, text: &str) -> Result<Value> {
        Expression::parse(text)?.evaluate(&self.session.view()?)
    }

    pub(crate) fn number(&self, text: &str) -> Result<u64> {
        match self.evaluate(text)? {
            value if value.is_float() => Err(Error::input(format!("`{text}` is not an integer"))),
            value => value.as_u64(self.session.focus.lane),
        }
    }

    /// One if there is no text.
    pub(crate) fn count(&self, text: &str) -> Result<u64> {
        match if text.is_empty() {
            1
        } else {
            self.number(text)?
        } {
            count if count as i64 >= 0 => Ok(count),
            _ => Err(Error::input("the count is negative")),
        }
    }

    pub(crate) fn wave_text(&self, id: WaveId) -> String {
        let [x, y, z] = self.session.id_of(id.group);
        format!("workgroup ({x}, {y}, {z}), wave {}", id.wave)
    }
}

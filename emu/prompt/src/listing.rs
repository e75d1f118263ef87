//! The commands that show frames, source and instructions.

use std::io::Read;

use gcnemu::{Error, Result};
use gcnemu_debug::Frame;
use gcnemu_expression::{Format, locals};
use gcnemu_object::source::Position;

use crate::Shell;
use crate::running::Detail;
use crate::shell::first_word;

const LISTED_LINES: u64 = 10;
const MAX_SOURCE_BYTES: u64 = 64 << 20;
const LONGEST_ARGUMENT: usize = 24;

pub fn short_name(position: &Position) -> String {
    let name = position.path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

pub fn line_text(position: &Position) -> String {
    format!("{}:{}", short_name(position), position.line)
}

fn read_lines(position: &Position) -> Option<Vec<String>> {
    let (mut bytes, path) = (Vec::new(), Some(&position.path).filter(|it| it.is_file())?);
    let mut file = std::fs::File::open(path).ok()?.take(MAX_SOURCE_BYTES);
    file.read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(
        text.trim_start_matches('\u{feff}')
            .lines()
            .map(String::from)
            .collect(),
    )
}

impl Shell<'_, '_, '_> {
    fn own_frame(&self) -> Result<Frame> {
        let frame = self
            .session
            .frames()
            .into_iter()
            .nth(self.session.focus.frame);
        frame.ok_or_else(|| Error::input("that wave is not running"))
    }

    /// The line that is in focus, or failing that the kernel's first.
    pub(crate) fn default_position(&self) -> Result<Position> {
        let code = self.session.code();
        let frames = self
            .session
            .frames()
            .into_iter()
            .skip(self.session.focus.frame);
        let first = || {
            code.listing(code.entry())
                .take(1000)
                .find_map(|it| code.source().position(it.offset))
        };
        let position = frames
            .filter_map(|frame| frame.position)
            .next()
            .or_else(first);
        position.ok_or_else(|| Error::input("the code has no source lines; build it with -g"))
    }

    /// Gives whether there is such a line.
    fn show_line(&mut self, position: &Position, line: u64) -> bool {
        let lines = self.memory.sources.entry(position.path.clone());
        let lines = lines.or_insert_with(|| read_lines(position)).as_ref();
        let text = lines
            .and_then(|lines| lines.get(line.checked_sub(1)? as usize))
            .cloned();
        text.map(|text| self.say(format!("{line}\t{text}").trim_end()))
            .is_some()
    }

    pub(crate) fn instruction_text(&self, offset: u64) -> String {
        let (code, listed) = (self.session.code(), self.session.code().listed(offset));
        let symbol = listed
            .symbol
            .map(|symbol| format!(" <{}>", shortened(&symbol)));
        let target = listed.target.map(|target| match code.label_at(target) {
            Some(label) => format!("  ; {label}"),
            None => format!("  ; {target:#x}"),
        });
        format!(
            "{offset:#x}{}: {}{}",
            symbol.unwrap_or_default(),
            listed.text,
            target.unwrap_or_default()
        )
    }

    pub(crate) fn show_instruction(&mut self, offset: u64) {
        let is_next = self.own_frame().is_ok_and(|frame| frame.offset == offset);
        let text = self.instruction_text(offset);
        self.say(format!("{} {text}", if is_next { "=>" } else { "  " }));
    }

    /// With its arguments in the lane in focus.
    fn frame_text(&self, index: usize, frame: &Frame) -> Result<String> {
        let view = self.session.view_of(self.session.focus.wave, index)?;
        let parameters = locals(&view).into_iter().filter(|local| local.is_parameter);
        let arguments = Vec::from_iter(parameters.map(|local| {
            let text = local.value.text(self.session.focus.lane, Format::Natural);
            format!(
                "{}={}",
                local.name,
                if text.len() > LONGEST_ARGUMENT {
                    "..."
                } else {
                    &text
                }
            )
        }));
        let place = frame
            .position
            .as_ref()
            .map_or(format!("{:#x}", frame.offset), line_text);
        let inlined = if frame.is_inlined { ", inlined" } else { "" };
        Ok(format!(
            "{} ({}) at {place}{inlined}",
            frame.function,
            arguments.join(", ")
        ))
    }

    pub(crate) fn show_frame(
        &mut self,
        detail: Detail,
        has_heading: bool,
        has_number: bool,
    ) -> Result<()> {
        let (frame, index) = (self.own_frame()?, self.session.focus.frame);
        if has_heading {
            let number = if has_number {
                format!("#{index}  ")
            } else {
                String::new()
            };
            self.say(number + &self.frame_text(index, &frame)?);
        }
        self.memory.listed = None;
        let has_line = frame
            .position
            .is_some_and(|it| self.show_line(&it, it.line));
        if detail == Detail::Instruction || !has_line {
            self.show_instruction(frame.offset);
        }
        Ok(())
    }

    pub(crate) fn backtrace(&mut self) -> Result<()> {
        for (index, frame) in self.session.frames().iter().enumerate() {
            self.say(format!("#{index:<3}{}", self.frame_text(index, frame)?));
        }
        Ok(())
    }

    pub(crate) fn frame(&mut self, number: &str) -> Result<()> {
        if !number.is_empty() {
            let (index, count) = (self.number(number)? as usize, self.session.frames().len());
            if index >= count {
                return Err(Error::input(format!("the frames are 0 to {}", count - 1)));
            }
            self.session.focus.frame = index;
        }
        self.show_frame(Detail::Line, true, true)
    }

    pub(crate) fn move_frame(&mut self, count: &str, is_up: bool) -> Result<()> {
        let (own, count) = (self.session.focus.frame, self.count(count)? as usize);
        let (index, end) = match is_up {
            true => (
                (own + count).min(self.session.frames().len() - 1),
                "outermost",
            ),
            false => (own.saturating_sub(count), "innermost"),
        };
        if index == own && count != 0 {
            return Err(Error::input(format!("this is the {end} frame")));
        }
        self.session.focus.frame = index;
        self.frame("")
    }

    pub(crate) fn list(&mut self, place: &str) -> Result<()> {
        let around = |it: Position| Position {
            line: it.line.saturating_sub(LISTED_LINES / 2).max(1),
            ..it
        };
        let range = place
            .split_once(',')
            .and_then(|(a, b)| Some((a.trim().parse().ok()?, b.trim().parse::<u64>().ok()?)));
        let first = match (place.parse(), range) {
            _ if place.is_empty() => self
                .memory
                .listed
                .take()
                .map_or_else(|| self.default_position().map(around), Ok)?,
            (Ok(line), _) => around(Position {
                line,
                ..self.default_position()?
            }),
            (_, Some((line, _))) => Position {
                line,
                ..self.default_position()?
            },
            _ => {
                let code = self.session.code();
                let offset = self.existing_location(place)?.resolve(code)[0];
                around(
                    code.source()
                        .position(offset)
                        .ok_or_else(|| Error::input("that code has no source lines"))?,
                )
            }
        };
        let last = range.map_or(first.line.saturating_add(LISTED_LINES - 1), |(_, last)| {
            last
        });
        let shown = (first.line..=last)
            .take_while(|&line| self.show_line(&first, line))
            .count() as u64;
        self.memory.listed = Some(Position {
            line: first.line + shown,
            ..first.clone()
        });
        match self.memory.sources.get(&first.path) {
            Some(None) => Err(Error::input(format!(
                "cannot read {}",
                first.path.display()
            ))),
            _ if shown == 0 => Err(Error::input(format!(
                "{} has no line {}",
                short_name(&first),
                first.line
            ))),
            _ => Ok(()),
        }
    }

    pub(crate) fn disassemble(&mut self, text: &str) -> Result<()> {
        let (has_source, text) = match first_word(text) {
            ("/s" | "/m", rest) => (true, rest),
            _ => (false, text),
        };
        let code = self.session.code();
        let offset = |text: &str| Result::Ok(code.offset_of(self.number(text)?));
        let range = match text.rsplit_once(',').filter(|_| !text.ends_with('>')) {
            Some((start, end)) => match end.trim().strip_prefix('+') {
                Some(bytes) => offset(start)?..offset(start)?.saturating_add(self.number(bytes)?),
                None => offset(start)?..offset(end)?,
            },
            None => {
                let inside = match self.existing_location(text) {
                    _ if text.is_empty() => self.own_frame()?.offset,
                    Ok(location) => location.resolve(code)[0],
                    Err(error) => offset(text).map_err(|_| error)?,
                };
                code.function_around(inside).unwrap_or(inside..inside)
            }
        };
        if !code.is_code(range.start) {
            return Err(Error::input(format!(
                "there is no code at {:#x}",
                range.start
            )));
        }
        let mut last = None;
        for listed in code
            .listing(range.start)
            .take_while(|it| it.offset < range.end)
        {
            if let Some(position) = code.source().position(listed.offset).filter(|_| has_source)
                && last.replace(position.clone()).as_ref() != Some(&position)
                && !self.show_line(&position, position.line)
            {
                self.say(line_text(&position));
            }
            code.label_at(listed.offset)
                .inspect(|label| self.say(format!("{label}:")));
            self.show_instruction(listed.offset);
        }
        Ok(())
    }
}

/// A long C++ name would fill every line, so it leaves only its `+0x10`.
fn shortened(symbol: &str) -> &str {
    let offset = symbol.rfind('+').filter(|&at| at > 32);
    &symbol[offset.unwrap_or(0)..]
}

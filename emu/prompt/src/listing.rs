//! The commands that show frames, source and instructions.

use gcnemu::{Error, Result};
use gcnemu_debug::{Frame, Location};
use gcnemu_expression::{Format, Space, State, locals};
use gcnemu_object::source::{Position, read_lines};

use crate::Shell;
use crate::running::Detail;
use crate::shell::first_word;

const LISTED_LINES: u64 = 10;
const LONGEST_ARGUMENT: usize = 24;

pub fn short_name(position: &Position) -> String {
    let name = position.path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

pub fn line_text(position: &Position) -> String {
    format!("{}:{}", short_name(position), position.line)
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
        // A bare line number is never meant to be in the language's own headers.
        let frames = frames.clone().filter(Frame::is_own).chain(frames);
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
        let lines = lines.or_insert_with(|| read_lines(&position.path)).as_ref();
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
        self.say(self.marked_instruction(offset));
    }

    fn marked_instruction(&self, offset: u64) -> String {
        let is_next = self.own_frame().is_ok_and(|frame| frame.offset == offset);
        let text = self.instruction_text(offset);
        format!("{} {text}", if is_next { "=>" } else { "  " })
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

    /// For a wave that is inside a built-in function, where the user's code called that.
    pub(crate) fn show_own_caller(&mut self) -> Result<()> {
        let frames = self.session.frames();
        if let Some(index @ 1..) = frames.iter().position(Frame::is_own) {
            self.say(format!(
                "  within #{index} {}",
                self.frame_text(index, &frames[index])?
            ));
        }
        Ok(())
    }

    /// A negative count gives the outermost frames.
    pub(crate) fn backtrace(&mut self, text: &str) -> Result<()> {
        let (is_full, count) = match first_word(text) {
            ("full" | "-full", rest) => (true, rest),
            _ => (false, text),
        };
        let (frames, own) = (self.session.frames(), self.session.focus.frame);
        let count = if count.is_empty() {
            i64::MAX
        } else {
            self.number(count)? as i64
        };
        let shown = frames.len().min(count.unsigned_abs() as usize);
        let first = if count < 0 { frames.len() - shown } else { 0 };
        for (index, frame) in frames.iter().enumerate().skip(first).take(shown) {
            self.say(format!("#{index:<3}{}", self.frame_text(index, frame)?));
            if is_full && frame.is_own() {
                self.session.focus.frame = index;
                let outcome = self.variables(false);
                self.session.focus.frame = own;
                outcome?;
            }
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

    /// A line counts even if it has no code.
    fn position_of(&self, place: &str) -> Result<Position> {
        let code = self.session.code();
        if let Location::Line { file, line } = self.location(place)?
            && let Some((position, _)) = code.places_of_line(&file, 0)
        {
            return Ok(Position { line, ..position });
        }
        let offset = self.existing_location(place)?.resolve(code)[0];
        let position = code.source().position(offset);
        position.ok_or_else(|| Error::input("that code has no source lines"))
    }

    /// The first line to list, and the last one if that is given.
    fn lines_in(&self, text: &str) -> Result<(Position, Option<u64>)> {
        let back = |it: Position, by: u64| Position {
            line: it.line.saturating_sub(by).max(1),
            ..it
        };
        let up_to = |it: Position| (back(it.clone(), LISTED_LINES - 1), Some(it.line));
        let range = text
            .rsplit_once(',')
            .filter(|_| !text.ends_with(['>', ')']));
        let range = range.map(|(first, last)| (first.trim(), last.trim()));
        Ok(match (text, self.memory.listed.clone(), range) {
            ("" | "+", Some(next), _) => (next, None),
            ("" | "+" | ".", ..) | ("-", None, _) => {
                (back(self.default_position()?, LISTED_LINES / 2), None)
            }
            ("-", Some(next), _) => match self.memory.first_listed.saturating_sub(1) {
                0 => return Err(Error::input("that was the start of the file")),
                line => up_to(Position { line, ..next }),
            },
            (.., Some(("", last))) => up_to(self.position_of(last)?),
            (.., Some((first, ""))) => (self.position_of(first)?, None),
            (.., Some((first, last))) => {
                let first = back(self.position_of(first)?, 0);
                let last = match last.strip_prefix('+') {
                    Some(count) => first.line.saturating_add(self.count(count)?),
                    None => self.position_of(last)?.line,
                };
                (first, Some(last))
            }
            _ => (back(self.position_of(text)?, LISTED_LINES / 2), None),
        })
    }

    pub(crate) fn list(&mut self, text: &str) -> Result<()> {
        let (first, last) = self.lines_in(text)?;
        let last = last.unwrap_or(first.line.saturating_add(LISTED_LINES - 1));
        self.memory.first_listed = first.line;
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
        let (flags, text) = match first_word(text) {
            (flags, rest) if flags.starts_with('/') => (&flags[1..], rest),
            _ => ("", text),
        };
        if !flags.chars().all(|flag| "smr".contains(flag)) {
            return Err(Error::input("give /s for source, or /r for the encoding"));
        }
        let has_source = flags.contains(['s', 'm']);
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
            let mut line = self.marked_instruction(listed.offset);
            if flags.contains('r') {
                let mut bytes = vec![0; listed.size.into()];
                (self.session.view()?).read(
                    Space::Global,
                    code.base + listed.offset,
                    0,
                    &mut bytes,
                );
                let dwords = bytes.chunks(4).map(|it| Format::Hex.text(it));
                line += &format!("  ; {}", Vec::from_iter(dwords).join(" "));
            }
            self.say(line);
        }
        Ok(())
    }
}

/// A long C++ name would fill every line, so it leaves only its `+0x10`.
fn shortened(symbol: &str) -> &str {
    let offset = symbol.rfind('+').filter(|&at| at > 32);
    &symbol[offset.unwrap_or(0)..]
}

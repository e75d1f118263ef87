//! The commands that show and change values.

use gcnemu::{Error, Result};
use gcnemu_expression::{Expression, Format, Place, Space, State, Value};

use crate::Shell;
use crate::breakpoints::ids_in;
use crate::grid::{Grid, WIDEST};
use crate::shell::{first_word, harmless};

const MAX_EXAMINED: u64 = 1 << 20;
const LONGEST_STRING: u64 = 200;
/// Settings that gdb's scripts often start with, and that mean nothing here.
const COSMETIC: [&str; 8] = [
    "pagination",
    "confirm",
    "width",
    "height",
    "print",
    "style",
    "breakpoint",
    "verbose",
];

pub struct Displayed {
    pub id: u32,
    pub text: String,
}

#[derive(Clone, Copy)]
enum Unit {
    Number(Format, usize),
    Instruction,
    Text,
}

#[derive(Clone, Copy)]
pub struct Examined {
    space: Space,
    address: u64,
    count: u64,
    unit: Unit,
}

pub fn split_format(text: &str) -> Result<(Format, &str)> {
    match text.strip_prefix('/').map(first_word) {
        Some((format, rest)) => Ok((format.parse()?, rest)),
        None => Ok((Format::Natural, text)),
    }
}

/// The letters after `x/N`. `natural` is the type that the address points at.
fn unit_of(letters: &str, natural: Option<Format>) -> Result<Unit> {
    let size_of = |letter| "bhwg".find(letter).map(|index| 1 << index);
    let (format, size) = match letters.parse::<Format>() {
        _ if letters == "i" => return Ok(Unit::Instruction),
        _ if letters == "s" => return Ok(Unit::Text),
        Ok(format) => (format, None),
        Err(error) => {
            let size = letters.chars().find_map(size_of);
            match &*letters.replacen(|letter| size_of(letter).is_some(), "", 1) {
                "" if size.is_some() => (Format::Hex, size),
                "" => (natural.unwrap_or(Format::Hex), None),
                rest => (rest.parse().map_err(|_| error)?, size),
            }
        }
    };
    let size = format.size().or(size).or(natural.and_then(Format::size));
    Ok(Unit::Number(format, size.unwrap_or(4)))
}

fn address_text(space: Space, address: u64) -> String {
    match space {
        Space::Global => format!("{address:#x}"),
        Space::Lds => format!("local#{address:#x}"),
        Space::Scratch => format!("private_lane#{address:#x}"),
    }
}

impl Shell<'_, '_, '_> {
    /// A grid if the lanes differ, or if it is a register.
    pub(crate) fn show_value(&mut self, name: &str, value: &Value, format: Format) -> Result<()> {
        let (view, focus) = (self.session.view()?, self.session.focus);
        let own = value.text(focus.lane, format);
        if !value.is_per_lane() {
            self.say(format!("{name} = {own}"));
            return Ok(());
        }
        let texts = Vec::from_iter((0..64).map(|lane| harmless(&value.text(lane, format))));
        let mut grid = Grid {
            texts,
            active: view.exec(),
            changed: 0,
        };
        let mut is_register = false;
        for place in value.places(&view) {
            if let Place::Bits {
                register,
                lane: Some(lane),
                ..
            } = place
            {
                is_register = true;
                grid.changed |= self.session.changed(focus.wave, register) & 1 << lane;
            }
        }
        let is_alike = |lane: usize| grid.active >> lane & 1 == 0 || grid.texts[lane] == own;
        if !is_register && (0..64).all(is_alike) {
            self.say(format!("{name} = {own}"));
        } else if grid.width() > WIDEST {
            self.say(format!("{name} = {own} (in lane {})", focus.lane));
        } else {
            self.say(format!("{name} ="));
            let _ = writeln!(self.out, "{}", grid.rows(self.memory.has_colour).join("\n"));
        }
        Ok(())
    }

    pub(crate) fn print(&mut self, text: &str) -> Result<()> {
        let (format, text) = split_format(text)?;
        let last = format!("${}", self.session.debugger.values.history.len());
        let expression = Expression::parse(if text.is_empty() && last != "$0" {
            &last
        } else {
            text
        })?;
        if expression.is_assignment() {
            self.assign(&expression)?;
        }
        let value = expression.evaluate(&self.session.view()?)?;
        self.session.debugger.values.history.push(value.clone());
        self.show_value(
            &format!("${}", self.session.debugger.values.history.len()),
            &value,
            format,
        )
    }

    fn assign(&mut self, assignment: &Expression) -> Result<()> {
        let (focus, [time, horizon]) = (self.session.focus, self.session.time());
        let (target, values) = (assignment.dollar_target(), &self.session.debugger.values);
        let new = target.filter(|name| values.get(name).is_none());
        self.session.assign(focus.wave, focus.frame, assignment)?;
        // It may be a slip for a register's name.
        new.inspect(|name| self.say(format!("`{name}` is a new variable of the debugger.")));
        if target.is_some() {
            return Ok(());
        }
        self.fault_time = None;
        if time < horizon {
            self.say("What came after this moment is forgotten.");
        }
        Ok(())
    }

    pub(crate) fn set(&mut self, text: &str) -> Result<()> {
        let text = match first_word(text) {
            ("var" | "variable", rest) => rest,
            (word, _) if COSMETIC.contains(&word) && !text.contains('=') => return Ok(()),
            ("exec-direction", _) => {
                return Err(Error::input(
                    "go back with `rc`, `rs`, `rn`, `rsi` and `rni`",
                ));
            }
            _ => text,
        };
        match Expression::parse(text)? {
            assignment if assignment.is_assignment() => self.assign(&assignment),
            _ => Err(Error::input("give an assignment, as in `set $v0[5] = 1`")),
        }
    }

    pub(crate) fn what_is(&mut self, text: &str) -> Result<()> {
        let name = self.evaluate(text)?.type_name();
        self.say(format!("type = {name}"));
        Ok(())
    }

    fn show_display(&mut self, id: u32, text: &str) -> Result<()> {
        let is_dump = |spec: &str| spec.parse::<Format>().is_err();
        if first_word(text).0.strip_prefix('/').is_some_and(is_dump) {
            return self.examine(text);
        }
        let (format, text) = split_format(text)?;
        self.show_value(&format!("{id}: {text}"), &self.evaluate(text)?, format)
    }

    /// Those that make no sense here, such as another function's variables, are left out.
    pub(crate) fn show_displays(&mut self) {
        let displays = std::mem::take(&mut self.memory.displays);
        for Displayed { id, text } in &displays {
            let _ = self.show_display(*id, text);
        }
        self.memory.displays = displays;
    }

    pub(crate) fn display(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            self.show_displays();
            return Ok(());
        }
        let (id, text) = (self.memory.last_display + 1, text.to_owned());
        self.show_display(id, &text)?;
        self.memory.last_display = id;
        self.memory.displays.push(Displayed { id, text });
        Ok(())
    }

    pub(crate) fn undisplay(&mut self, text: &str) -> Result<()> {
        let (ids, displays) = (ids_in(text)?, &mut self.memory.displays);
        if let Some(id) = ids
            .iter()
            .find(|&&id| displays.iter().all(|it| it.id != id))
        {
            return Err(Error::input(format!("there is no display {id}")));
        }
        displays.retain(|it| !ids.is_empty() && !ids.contains(&it.id));
        Ok(())
    }

    fn to_examine(&self, text: &str) -> Result<Examined> {
        let (spec, text) = text.strip_prefix('/').map_or(("", text), first_word);
        let letters = spec.trim_start_matches(|c: char| c.is_ascii_digit());
        let count = &spec[..spec.len() - letters.len()];
        let count = (!count.is_empty()).then(|| count.parse().unwrap_or(u64::MAX));
        if count > Some(MAX_EXAMINED) {
            return Err(Error::input(format!(
                "`x` shows up to {MAX_EXAMINED} at once"
            )));
        }
        if text.is_empty() {
            let last = self
                .memory
                .examined
                .ok_or_else(|| Error::input("give an address"))?;
            let unit = if letters.is_empty() {
                last.unit
            } else {
                unit_of(letters, None)?
            };
            return Ok(Examined {
                count: count.unwrap_or(last.count),
                unit,
                ..last
            });
        }
        let value = self.evaluate(text)?;
        let (space, address) = value.address(&self.session.view()?, self.session.focus.lane)?;
        let (count, unit) = (count.unwrap_or(1), unit_of(letters, value.element())?);
        Ok(Examined {
            space,
            address,
            count,
            unit,
        })
    }

    fn read(&self, space: Space, address: u64, size: usize) -> Result<Vec<u8>> {
        let (mut bytes, lane) = (vec![0; size], self.session.focus.lane);
        let read = self.session.view()?.read(space, address, lane, &mut bytes);
        let missing = || {
            Error::input(format!(
                "there is no memory at {}",
                address_text(space, address)
            ))
        };
        read.map(|()| bytes).ok_or_else(missing)
    }

    pub(crate) fn examine(&mut self, text: &str) -> Result<()> {
        let mut examined = self.to_examine(text)?;
        let (space, mut left) = (examined.space, examined.count);
        while left != 0 {
            let address = examined.address;
            let label = address_text(space, address);
            let (count, bytes) = match examined.unit {
                Unit::Instruction => {
                    let code = self.session.code();
                    let listed = code.listing(code.offset_of(address)).next();
                    let listed = listed
                        .ok_or_else(|| Error::input(format!("there is no code at {label}")))?;
                    self.show_instruction(listed.offset);
                    (1, listed.size.into())
                }
                Unit::Text => {
                    self.read(space, address, 1)?;
                    let bytes =
                        (0..LONGEST_STRING).map_while(|at| self.read(space, address + at, 1).ok());
                    let text = Vec::from_iter(bytes.flatten().take_while(|&byte| byte != 0));
                    self.say(format!("{label}: {:?}", String::from_utf8_lossy(&text)));
                    (1, text.len() + 1)
                }
                Unit::Number(format, size) => {
                    let read =
                        |at: u64| self.read(space, address.wrapping_add(at * size as u64), size);
                    read(0)?;
                    let most = left.min(if size < 4 { 8 } else { 4 });
                    let texts = Vec::from_iter(
                        (0..most).map_while(|at| Some(format.text(&read(at).ok()?))),
                    );
                    self.say(format!("{label}:\t{}", texts.join("\t")));
                    (texts.len(), texts.len() * size)
                }
            };
            (left, examined.address) = (left - count as u64, address.wrapping_add(bytes as u64));
            self.memory.examined = Some(examined);
        }
        Ok(())
    }
}

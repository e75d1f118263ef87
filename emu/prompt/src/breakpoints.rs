//! The commands that set and manage breakpoints and watchpoints.

use gcnemu::{Error, Result};
use gcnemu_debug::{Access, Location, Trigger, Watch};
use gcnemu_expression::Expression;

use crate::Shell;
use crate::data::split_format;
use crate::shell::first_word;

fn split_condition(text: &str) -> Result<(&str, Option<Expression>)> {
    let leading = text.strip_prefix("if ").map(|rest| ("", rest));
    match leading.or(text.split_once(" if ")) {
        Some((place, condition)) => Ok((place.trim(), Some(Expression::condition(condition)?))),
        None => Ok((text, None)),
    }
}

pub fn ids_in(text: &str) -> Result<Vec<u32>> {
    let words = text.split([' ', ',']).filter(|word| !word.is_empty());
    let parse = |word: &str| {
        word.parse()
            .map_err(|_| Error::input(format!("`{word}` is not a number")))
    };
    words.map(parse).collect()
}

impl Shell<'_, '_, '_> {
    pub(crate) fn location(&self, text: &str) -> Result<Location> {
        let code = self.session.code();
        let line = |(file, line): (&str, &str)| {
            let file = file.trim().trim_matches(['"', '\'']).into();
            Some(Location::Line {
                file,
                line: line.trim().parse().ok()?,
            })
        };
        if text.is_empty() {
            return Location::at_address(code, self.number("$pc")?);
        }
        if text.starts_with('*') || text.starts_with("0x") {
            return Location::at_address(code, self.number(text.trim_start_matches('*'))?);
        }
        if let Ok(line) = text.parse() {
            let file = self.default_position()?.path.display().to_string();
            return Ok(Location::Line { file, line });
        }
        let place = text.rsplit_once(':').and_then(line);
        Ok(place.unwrap_or_else(|| Location::Name(text.into())))
    }

    pub(crate) fn existing_location(&self, text: &str) -> Result<Location> {
        let (location, code) = (self.location(text)?, self.session.code());
        if !location.resolve(code).is_empty() {
            return Ok(location);
        }
        Err(Error::input(match &location {
            Location::Line { file, line } if code.places_of_line(file, 0).is_some() => {
                format!("{file} has no code at or after line {line}")
            }
            Location::Line { file, .. } => format!("no code comes from a file `{file}`"),
            _ => format!("there is no kernel, function or label `{text}`"),
        }))
    }

    /// Where its places are.
    pub(crate) fn places_text(&self, location: &Location) -> String {
        let code = self.session.code();
        let offsets = location.resolve(code);
        let Some(&first) = offsets.first() else {
            return format!("{location}, which this kernel's code does not have");
        };
        let line = code
            .source()
            .position(first)
            .map(|it| format!(", {}", crate::listing::line_text(&it)));
        let others = (offsets.len() > 1).then(|| format!(" ({} places)", offsets.len()));
        format!(
            "{first:#x}{}{}",
            line.unwrap_or_default(),
            others.unwrap_or_default()
        )
    }

    pub(crate) fn set_breakpoint(&mut self, text: &str, is_temporary: bool) -> Result<()> {
        let (place, condition) = split_condition(text)?;
        // A later launch may bring other code.
        let location = match self.is_last {
            true => self.existing_location(place)?,
            false => self.location(place)?,
        };
        let places = self.places_text(&location);
        let point = self
            .session
            .debugger
            .points
            .add(Trigger::Reaching(location));
        (point.condition, point.is_temporary) = (condition, is_temporary);
        let (id, noun) = (
            point.id,
            if is_temporary {
                "Temporary breakpoint"
            } else {
                "Breakpoint"
            },
        );
        self.say(format!("{noun} {id} at {places}"));
        Ok(())
    }

    pub(crate) fn set_watchpoint(&mut self, text: &str, access: Access) -> Result<()> {
        let text = match first_word(text) {
            ("-l" | "-location", rest) => rest,
            _ => text,
        };
        let (format, text) = split_format(text)?;
        let (text, condition) = split_condition(text)?;
        let watch = Watch::new(&self.session.view()?, text, access, format)?;
        let point = self.session.debugger.points.add(Trigger::Touching(watch));
        point.condition = condition;
        let id = point.id;
        self.say(format!("Watchpoint {id}: {text}"));
        Ok(())
    }

    pub(crate) fn catch(&mut self, what: &str) -> Result<()> {
        match what {
            "launch" => self.memory.catches[0] = true,
            "end" => self.memory.catches[1] = true,
            "none" => self.memory.catches = [false; 2],
            _ => return Err(Error::input("give `launch`, `end` or `none`")),
        }
        Ok(())
    }

    /// All if there is no text.
    fn chosen(&mut self, text: &str) -> Result<Vec<u32>> {
        let points = &mut self.session.debugger.points;
        if text.is_empty() {
            return Ok(points.all().iter().map(|point| point.id).collect());
        }
        ids_in(text)?
            .into_iter()
            .map(|id| Ok(points.get(id)?.id))
            .collect()
    }

    fn leading_id<'t>(&mut self, text: &'t str) -> Result<(u32, &'t str)> {
        let (id, rest) = first_word(text);
        let id = ids_in(id)?.first().copied();
        Ok((
            id.ok_or_else(|| Error::input("give a breakpoint's number"))?,
            rest,
        ))
    }

    pub(crate) fn condition(&mut self, text: &str) -> Result<()> {
        let (id, text) = self.leading_id(text)?;
        let condition = (!text.is_empty())
            .then(|| Expression::condition(text))
            .transpose()?;
        self.session.debugger.points.get(id)?.condition = condition;
        Ok(())
    }

    pub(crate) fn ignore(&mut self, text: &str) -> Result<()> {
        let (id, count) = self.leading_id(text)?;
        self.session.debugger.points.get(id)?.ignored = self.count(count)?;
        Ok(())
    }

    pub(crate) fn delete(&mut self, text: &str) -> Result<()> {
        let ids = self.chosen(text)?;
        self.session
            .debugger
            .points
            .remove(|point| ids.contains(&point.id));
        Ok(())
    }

    pub(crate) fn enable(&mut self, text: &str, is_enabled: bool) -> Result<()> {
        for id in self.chosen(text)? {
            self.session.debugger.points.get(id)?.is_enabled = is_enabled;
        }
        Ok(())
    }
}

//! The commands that set and manage breakpoints and watchpoints.

use gcnemu::{Error, Result};
use gcnemu_debug::{Access, Location, Trigger, Watch};
use gcnemu_expression::Expression;

use crate::Shell;
use crate::data::split_format;
use crate::shell::first_word;

const WIDEST_RANGE: u32 = 1 << 16;

fn split_condition(text: &str) -> Result<(&str, Option<Expression>)> {
    let is_word = |&(place, rest): &(&str, &str)| {
        place.chars().next_back().is_none_or(char::is_whitespace)
            && !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_')
    };
    let mut splits = text
        .match_indices("if")
        .map(|(at, _)| (&text[..at], &text[at + 2..]));
    match splits.find(is_word) {
        Some((place, condition)) => Ok((place.trim(), Some(Expression::condition(condition)?))),
        None => Ok((text, None)),
    }
}

pub fn ids_in(text: &str) -> Result<Vec<u32>> {
    let words = text.split([' ', ',']).filter(|word| !word.is_empty());
    let mut ids = Vec::new();
    for word in words {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        match (first.parse::<u32>(), last.parse()) {
            (Ok(first), Ok(last))
                if (first..first.saturating_add(WIDEST_RANGE)).contains(&last) =>
            {
                ids.extend(first..=last)
            }
            _ => {
                return Err(Error::input(format!(
                    "`{word}` is not a number, or a range such as 2-4"
                )));
            }
        }
    }
    Ok(ids)
}

impl Shell<'_, '_, '_> {
    pub(crate) fn location(&self, text: &str) -> Result<Location> {
        let code = self.session.code();
        let line = |(file, line): (&str, &str)| {
            let file = file.trim().trim_matches(['"', '\'']).into();
            Some(Location::Line {
                file,
                line: line.trim().parse().ok().filter(|_| !line.contains('+'))?,
            })
        };
        if text.is_empty() {
            return Location::at_address(code, self.number("$pc")?);
        }
        if text.starts_with('*') || text.starts_with("0x") {
            return Location::at_address(code, self.number(text.trim_start_matches('*'))?);
        }
        if let Ok(number) = text.parse::<i64>() {
            let own = self.default_position()?;
            let from = if text.starts_with(['+', '-']) {
                own.line
            } else {
                0
            };
            let (file, line) = (
                own.path.display().to_string(),
                from.saturating_add_signed(number),
            );
            return Ok(Location::Line { file, line });
        }
        if [" thread ", " wave ", " lane "]
            .iter()
            .any(|it| text.contains(it))
        {
            return Err(Error::input(
                "choose waves by a condition, as in `if $group == 2 && $wave == 1`",
            ));
        }
        let place = text.rsplit_once(':').and_then(line);
        // gdb's `FILE:FUNCTION` and quotes.
        let name = match text.split_once(':') {
            Some((file, name))
                if file.contains('.')
                    && name.starts_with(|c: char| c.is_alphabetic() || c == '_') =>
            {
                name
            }
            _ => text,
        };
        Ok(place.unwrap_or_else(|| Location::Name(name.trim_matches('\'').into())))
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
        let position = match location {
            Location::Line { file, line } => code.places_of_line(file, *line).map(|it| it.0),
            _ => code.source().position(first),
        };
        let line = position.map(|it| format!(", {}", crate::listing::line_text(&it)));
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
    pub(crate) fn chosen(&mut self, text: &str) -> Result<Vec<u32>> {
        let text = match first_word(text) {
            (word, rest) if "breakpoints".starts_with(word) => rest,
            _ => text,
        };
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

    /// By default for the latest breakpoint.
    pub(crate) fn set_actions(&mut self, text: &str, actions: Vec<String>) -> Result<()> {
        let ids = self.chosen(text)?;
        let last = ids.len().checked_sub(1);
        let last = last.ok_or_else(|| Error::input("there are no breakpoints"))?;
        for &id in &ids[if text.is_empty() { last } else { 0 }..] {
            self.memory.actions.insert(id, actions.clone());
        }
        Ok(())
    }

    pub(crate) fn clear(&mut self, place: &str) -> Result<()> {
        let (location, code) = (self.location(place)?, self.session.code());
        let (offsets, points) = (location.resolve(code), &mut self.session.debugger.points);
        let count = points.all().len();
        points.remove(|point| match &point.trigger {
            Trigger::Reaching(own) => {
                *own == location || own.resolve(code).iter().any(|it| offsets.contains(it))
            }
            Trigger::Touching(_) => false,
        });
        match points.all().len() == count {
            true => Err(Error::input("there is no breakpoint there")),
            false => Ok(()),
        }
    }

    pub(crate) fn delete(&mut self, text: &str) -> Result<()> {
        if let ("display", ids) = first_word(text) {
            return self.undisplay(ids);
        }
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

//! `printf` and `echo`.

use gcnemu::{Error, Result};
use gcnemu_expression::{Expression, Format};

use crate::Shell;

const WIDEST_FIELD: usize = 1000;

fn unescaped(text: &str) -> String {
    let (mut plain, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        plain.push(match (c == '\\').then(|| chars.next()).flatten() {
            Some('n') => '\n',
            Some('t') => '\t',
            other => other.unwrap_or(c),
        });
    }
    plain
}

/// Splits at the commas that are outside quotes and brackets.
fn arguments(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let parts = text.split(|c| {
        match c {
            _ if std::mem::take(&mut is_escaped) => return false,
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => return c == ',' && depth == 0,
        }
        false
    });
    parts.map(str::trim).collect()
}

impl Shell<'_, '_, '_> {
    pub(crate) fn echo(&mut self, text: &str) -> Result<()> {
        self.say_whole_lines(&unescaped(text));
        Ok(())
    }

    /// The prompt would overwrite a line that has no end.
    fn say_whole_lines(&mut self, text: &str) {
        self.say(text.strip_suffix('\n').unwrap_or(text));
    }

    /// `spec` is what stands between the percent sign and the letter.
    fn field(&self, spec: &str, letter: char, argument: &str) -> Result<String> {
        let wrong = || Error::input(format!("there is no conversion `%{spec}{letter}`"));
        let sizes = spec.trim_start_matches(['-', '#', '0']);
        let (flags, sizes) = (
            &spec[..spec.len() - sizes.len()],
            sizes.trim_end_matches(['l', 'z']),
        );
        let size = |text: &str| match text {
            "" => Ok(0),
            _ => (text.parse().ok().filter(|&it| it <= WIDEST_FIELD)).ok_or_else(wrong),
        };
        let (width, digits) = sizes.split_once('.').unwrap_or((sizes, "6"));
        let (width, digits, lane) = (size(width)?, size(digits)?, self.session.focus.lane);
        let value = self.evaluate(argument)?;
        let natural = value.text(lane, Format::Natural);
        let integer = || {
            let whole = value.as_u64(lane)?;
            Result::Ok(if spec.ends_with(['l', 'z']) {
                (whole as i64, whole)
            } else {
                ((whole as i32).into(), (whole as u32).into())
            })
        };
        let (prefix, text) = match letter {
            'd' | 'i' => ("", integer()?.0.to_string()),
            'u' => ("", integer()?.1.to_string()),
            'x' => (
                if flags.contains('#') { "0x" } else { "" },
                format!("{:x}", integer()?.1),
            ),
            'p' => ("0x", format!("{:x}", value.as_u64(lane)?)),
            'c' => ("", char::from(integer()?.1 as u8).into()),
            'g' => ("", natural),
            'f' => {
                let double = Expression::parse(&format!("((double)({argument})).u64"))?;
                let bits = double.evaluate(&self.session.view()?)?.as_u64(lane)?;
                ("", format!("{:.digits$}", f64::from_bits(bits)))
            }
            _ => return Err(wrong()),
        };
        let (prefix, text) = text
            .strip_prefix('-')
            .map_or((prefix, &*text), |rest| ("-", rest));
        Ok(match (flags.contains('-'), flags.contains('0')) {
            (true, _) => format!("{:<width$}", format!("{prefix}{text}")),
            (_, true) => format!("{prefix}{text:0>0$}", width.saturating_sub(prefix.len())),
            _ => format!("{:>width$}", format!("{prefix}{text}")),
        })
    }

    pub(crate) fn printf(&mut self, text: &str) -> Result<()> {
        let mut arguments = arguments(text).into_iter();
        let template = arguments
            .next()
            .and_then(|it| it.strip_prefix('"')?.strip_suffix('"'));
        let template = unescaped(template.ok_or_else(|| Error::input("give a format in quotes"))?);
        let (mut line, mut rest) = (String::new(), &*template);
        let unfitting = || Error::input("the format does not fit the number of values");
        while let Some((before, after)) = rest.split_once('%') {
            let tail =
                after.trim_start_matches(|c: char| c.is_ascii_digit() || "-#.lz".contains(c));
            let letter = tail
                .chars()
                .next()
                .ok_or_else(|| Error::input("the format ends in a conversion"))?;
            line += before;
            line += &match (&after[..after.len() - tail.len()], letter) {
                ("", '%') => "%".into(),
                (spec, _) => self.field(spec, letter, arguments.next().ok_or_else(unfitting)?)?,
            };
            rest = &tail[letter.len_utf8()..];
        }
        if arguments.next().is_some() {
            return Err(unfitting());
        }
        self.say_whole_lines(&(line + rest));
        Ok(())
    }
}

//! One conversion of a format, such as `%-8.3v4hlf`.

use super::float;
use crate::number_at;

/// The largest width or precision. A double has at most 1,074 decimals.
const MAX_WIDTH: usize = 4096;

pub struct Conversion {
    left: bool,
    zeros: bool,
    alternative: bool,
    /// What stands before a number that is not negative.
    plus: &'static str,
    width: usize,
    precision: Option<usize>,
    elements: usize,
    /// The size of an integer, if a length modifier gives it.
    length: Option<usize>,
    pub letter: u8,
}

fn take(text: &mut &[u8], prefix: &str) -> bool {
    let rest = text.strip_prefix(prefix.as_bytes());
    rest.map(|rest| *text = rest).is_some()
}

fn take_number(text: &mut &[u8]) -> i64 {
    let mut number = 0_i64;
    while let [digit @ b'0'..=b'9', rest @ ..] = *text {
        number = number
            .saturating_mul(10)
            .saturating_add((digit - b'0').into());
        *text = rest;
    }
    number
}

impl Conversion {
    /// Takes the conversion from the text after a `%`. A `*` takes an argument.
    pub fn parse<'a>(
        text: &mut &[u8],
        arguments: &mut impl Iterator<Item = &'a [u8]>,
    ) -> Option<Conversion> {
        let count = text
            .iter()
            .take_while(|byte| b"-+ #0".contains(byte))
            .count();
        let flags = text.split_off(..count)?;
        let mut amount = |text: &mut &[u8]| match take(text, "*") {
            true => Some(i64::from(number_at(arguments.next()?, 0, 4)? as i32)),
            false => Some(take_number(text)),
        };
        let width = amount(text)?;
        let precision = match take(text, ".") {
            true => usize::try_from(amount(text)?).ok(),
            false => None,
        };
        let elements = if take(text, "v") {
            take_number(text)
        } else {
            1
        };
        let lengths = [
            ("hh", 1),
            ("hl", 4),
            ("h", 2),
            ("ll", 8),
            ("l", 8),
            ("z", 8),
            ("j", 8),
            ("t", 8),
            ("L", 8),
        ];
        let length = lengths.into_iter().find(|(name, _)| take(text, name));
        let plus = ["+", " "]
            .into_iter()
            .find(|sign| flags.contains(&sign.as_bytes()[0]));
        Some(Conversion {
            left: flags.contains(&b'-') || width < 0,
            zeros: flags.contains(&b'0'),
            alternative: flags.contains(&b'#'),
            plus: plus.unwrap_or_default(),
            width: width.unsigned_abs() as usize,
            precision,
            elements: elements as usize,
            length: length.map(|(_, size)| size),
            letter: *text.split_off_first()?,
        })
    }

    pub fn apply(&self, argument: &[u8]) -> Option<Vec<u8>> {
        if self.width.max(self.precision.unwrap_or(0)) > MAX_WIDTH {
            return None;
        }
        if self.letter == b's' {
            let string = argument.split(|&byte| byte == 0).next()?;
            // What gcnemu's compile step pads some strings with. No UTF-8 text has this byte.
            let string = string.strip_suffix(b"\xff").unwrap_or(string);
            let shown = string.get(..self.precision.unwrap_or(usize::MAX));
            return Some(self.pad("", shown.unwrap_or(string), false));
        }
        // A vector of three takes the room of four. LLVM widens elements that would not fill a word.
        let stored = match self.elements {
            3 => 4,
            1 | 2 | 4 | 8 | 16 => self.elements,
            _ => return None,
        };
        let size = argument.len() / stored;
        if !size.is_power_of_two() {
            return None;
        }
        let elements = (0..self.elements).map(|index| {
            let bits = number_at(argument, index * size, size)?;
            self.element(bits, size)
        });
        Some(elements.collect::<Option<Vec<_>>>()?.join(&b','))
    }

    fn element(&self, bits: u64, size: usize) -> Option<Vec<u8>> {
        Some(match self.letter {
            b'c' => self.pad("", &[bits as u8], false),
            b'p' if bits == 0 => self.pad("", b"(nil)", false),
            b'p' => self.pad("0x", format!("{bits:x}").as_bytes(), false),
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => self.integer(bits, size),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                self.float(float::widen(bits, size)?)
            }
            _ => return None,
        })
    }

    fn integer(&self, bits: u64, size: usize) -> Vec<u8> {
        let implied = if self.elements == 1 { 4 } else { size };
        let unused = 64 - 8 * self.length.unwrap_or(implied).min(size);
        let (signed, unsigned) = ((bits << unused) as i64 >> unused, bits << unused >> unused);
        let marked = self.alternative && unsigned != 0;
        let (prefix, mut digits) = match self.letter {
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' => (if marked { "0x" } else { "" }, format!("{unsigned:x}")),
            b'X' => (if marked { "0X" } else { "" }, format!("{unsigned:X}")),
            _ if signed < 0 => ("-", signed.unsigned_abs().to_string()),
            _ => (self.plus, signed.to_string()),
        };
        if let Some(precision) = self.precision {
            digits = format!("{:0>precision$}", digits.trim_start_matches('0'));
        }
        if self.letter == b'o' && self.alternative && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.pad(prefix, digits.as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let style = self.letter.to_ascii_lowercase();
        let sign = if value.is_sign_negative() {
            "-"
        } else {
            self.plus
        };
        let base = if style == b'a' && value.is_finite() {
            "0x"
        } else {
            ""
        };
        let mut prefix = format!("{sign}{base}");
        let mut digits = float::digits(value.abs(), style, self.precision, self.alternative);
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(&prefix, digits.as_bytes(), value.is_finite())
    }

    fn pad(&self, prefix: &str, body: &[u8], zeros_allowed: bool) -> Vec<u8> {
        let prefix = prefix.as_bytes();
        let room = self.width.saturating_sub(prefix.len() + body.len());
        if self.left {
            [prefix, body, &vec![b' '; room]].concat()
        } else if self.zeros && zeros_allowed {
            [prefix, &vec![b'0'; room], body].concat()
        } else {
            [&vec![b' '; room], prefix, body].concat()
        }
    }
}

//! How far repeats inside each other are sure to expand, so that too many are refused at once.

use super::Frame;
use crate::assembler::Assembler;
use crate::directives::is_data;
use crate::source::Text;

impl Assembler<'_> {
    /// A lower bound on the lines that `count` copies of `body` produce. There is one only if it
    /// holds nothing but instructions, data, assignments, and repeats with a decimal count, since
    /// anything else might skip lines.
    pub(super) fn least_lines(&self, body: &Text, count: u64) -> Option<u64> {
        let text = body.as_str();
        if !text.contains(".rep") || text.contains('\\') {
            return None;
        }
        let mut frame = Frame {
            text: body.clone(),
            read: 0,
            conditions: None,
        };
        let (mut copies, mut outer, mut lines) = (count, Vec::new(), 0u64);
        while let Some(line) = frame.next_line() {
            lines = lines.saturating_add(copies);
            let mut cursor = line.cursor();
            if cursor.at_end() {
                continue;
            }
            match cursor.word()? {
                word if cursor.eat(":") || self.macro_named(word).is_some() => return None,
                ".rept" | ".rep" => {
                    // A leading zero means octal.
                    let digits = Some(cursor.take_rest()).filter(|it| !it.starts_with(['0', '+']));
                    outer.push(copies);
                    copies = copies.saturating_mul(digits?.parse().ok()?);
                }
                ".endr" => copies = outer.pop()?,
                word if word.starts_with('.') && !is_data(word) => return None,
                _ => {}
            }
        }
        Some(lines)
    }
}

//! Comments become spaces before a text is read, so that nothing else has to know of them.

use std::borrow::Cow;

/// Every position keeps its meaning. A line break inside `/* */` ends no statement; it becomes a
/// form feed, which reads as a space.
/// Also gives the offset of a `/*` that is never closed.
pub fn blank(text: &str) -> (Cow<'_, str>, Option<usize>) {
    let bytes = text.as_bytes();
    let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |it| from + it);
    let special = |byte: &u8| matches!(byte, b';' | b'/' | b'#' | b'"' | b'\'');
    let (mut blanked, mut unclosed) = (String::new(), None);
    let mut at = 0;
    while let Some(skipped) = bytes[at..].iter().position(special) {
        at += skipped;
        let end = match bytes[at..] {
            [b';', ..] | [b'/', b'/', ..] => line_end(at),
            [b'#', ..] if starts_statement(&bytes[..at]) => line_end(at),
            [b'/', b'*', ..] => match text[at + 2..].find("*/") {
                Some(length) => at + length + 4,
                None => {
                    unclosed = Some(at);
                    text.len()
                }
            },
            _ => {
                at += quoted_length(&bytes[at..]).unwrap_or(1);
                continue;
            }
        };
        blanked.push_str(&text[blanked.len()..at]);
        let space = |&byte: &u8| if byte == b'\n' { '\x0c' } else { ' ' };
        blanked.extend(bytes[at..end].iter().map(space));
        at = end;
    }
    if blanked.is_empty() {
        return (Cow::Borrowed(text), unclosed);
    }
    blanked.push_str(&text[blanked.len()..]);
    (Cow::Owned(blanked), unclosed)
}

fn starts_statement(before: &[u8]) -> bool {
    let last = before.iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
    matches!(last, None | Some(b'\n' | b':'))
}

/// The length of the string or character at the start of `text`. A string that is never closed
/// takes the rest of its line.
pub fn quoted_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'\'', b'\\', b' '..=b'~', b'\'', ..] => Some(4),
        [b'\'', b' '..=b'~', b'\'', ..] => Some(3),
        [b'"', ..] => {
            let mut at = 1;
            loop {
                match text[at..] {
                    [] | [b'\n', ..] => return Some(at),
                    [b'"', ..] => return Some(at + 1),
                    [b'\\', b'"' | b'\\', ..] => at += 2,
                    _ => at += 1,
                }
            }
        }
        _ => None,
    }
}

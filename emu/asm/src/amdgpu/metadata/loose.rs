//! What LLVM reads inside braces, although it is no YAML: lists with dashes, and no comma after a
//! closing bracket or quote. Hand-written kernels of version 2 nearly all rely on it.

/// Proper YAML, and the way back from it to what was written.
pub struct Mended {
    pub text: String,
    /// The offsets in `text` of the characters that were added.
    added: Vec<usize>,
}

#[derive(PartialEq)]
enum Open {
    Map,
    List,
    Dashes,
}

impl Mended {
    /// Only a document that is in braces as a whole changes.
    pub fn new(source: &str) -> Mended {
        let mut mended = Mended {
            text: String::with_capacity(source.len()),
            added: Vec::new(),
        };
        // `after_value` is set once a value has ended with a bracket or a quote.
        let (mut rest, mut open, mut after_value) = (source, Vec::new(), false);
        while let Some(first) = rest.chars().next() {
            let (token, after) = rest.split_at(token_length(rest));
            if first.is_whitespace() || first == '#' {
                mended.text += token;
                rest = after;
                continue;
            }
            if open.is_empty() && first != '{' {
                break;
            }
            if open.last() == Some(&Open::Dashes)
                && (matches!(token, "," | "}") || after_value && !matches!(token, "-" | ":"))
            {
                open.pop();
                mended.add(']');
            }
            match (token, open.last()) {
                ("-", Some(Open::Map)) => {
                    open.push(Open::Dashes);
                    mended.text.push('[');
                }
                ("-", Some(Open::Dashes)) => mended.text.push(','),
                (_, Some(Open::Map)) if after_value && !matches!(token, "," | ":" | "}") => {
                    mended.add(',');
                    mended.text += token;
                }
                _ => mended.text += token,
            }
            match token {
                "{" => open.push(Open::Map),
                "[" => open.push(Open::List),
                "}" | "]" => drop(open.pop()),
                _ => {}
            }
            after_value = matches!(first, '}' | ']' | '"' | '\'');
            rest = after;
        }
        mended.text += rest;
        mended
    }

    fn add(&mut self, character: char) {
        self.added.push(self.text.len());
        self.text.push(character);
    }

    /// Where the byte at `offset` of the text was written.
    pub fn original(&self, offset: usize) -> usize {
        offset - self.added.partition_point(|&added| added < offset)
    }
}

/// The length of the comment, scalar or single character that `text` starts with.
fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_blank = |at: usize| bytes.get(at).is_none_or(u8::is_ascii_whitespace);
    let first_of = |ends: &dyn Fn(usize) -> bool| (1..bytes.len()).find(|&at| ends(at));
    let end = match bytes[0] {
        b'#' => text.find('\n'),
        b'-' if is_blank(1) => Some(1),
        b'{' | b'}' | b'[' | b']' | b',' | b':' => Some(1),
        quote @ (b'"' | b'\'') => {
            let mut at = 1;
            loop {
                match (quote, bytes.get(at..).unwrap_or_default()) {
                    (_, []) => break None,
                    (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => at += 2,
                    (_, [byte, ..]) if *byte == quote => break Some(at + 1),
                    _ => at += 1,
                }
            }
        }
        _ if is_blank(0) => Some(1),
        _ => first_of(&|at| match bytes[at] {
            b':' => is_blank(at + 1),
            b'#' => is_blank(at - 1),
            byte => b"{}[],".contains(&byte),
        }),
    };
    end.unwrap_or(text.len())
}

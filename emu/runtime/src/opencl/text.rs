//! The source and the build options that a program gives.

use std::fmt::Write;

/// Bytes that are not UTF-8 become octal escapes, which mean the same in a literal.
pub fn source(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            let _ = write!(text, "\\{byte:o}");
        }
    }
    text
}

/// The character constant with which `text` starts, such as `'a'` or `'\n'`.
fn character_constant(text: &str) -> Option<&str> {
    let mut letters = text.strip_prefix('\'')?.chars();
    let rest = match letters.next()? {
        '\\' => letters.next().map(|_| letters.as_str())?,
        _ => letters
            .as_str()
            .starts_with('\'')
            .then_some(letters.as_str())?,
    };
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_hexdigit());
    Some(&text[..text.len() - rest.strip_prefix('\'')?.len()])
}

/// Splits options at white space outside quotes. `None` if a quote is not closed.
///
/// A shell's rules would change what a macro means: they take the quotes from `'1'`, the
/// backslash from `\n`, and everything from a `#` on.
pub fn words(options: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut rest = options;
    while let Some(letter) = rest.chars().next() {
        let is_in_macro = quote.is_none() && word.contains('=');
        if let Some(constant) = character_constant(rest).filter(|_| is_in_macro) {
            word += constant;
            rest = &rest[constant.len()..];
            continue;
        }
        rest = &rest[letter.len_utf8()..];
        match letter {
            '\\' if rest.starts_with('"') || quote.is_none() && rest.starts_with([' ', '\'']) => {
                word += &rest[..1];
                rest = &rest[1..];
            }
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ if quote.is_none() && letter.is_ascii_whitespace() => {
                words.push(std::mem::take(&mut word));
            }
            _ => word.push(letter),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    quote.is_none().then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_but_macros_keep_their_meaning() {
        let cases: [(&str, &[&str]); 6] = [
            (" -I \"my folder\"\r\n-I'a'", &["-I", "my folder", "-Ia"]),
            (r"-I my\ folder -Ia\b", &["-I", "my folder", r"-Ia\b"]),
            (
                "-DA='1' -DB=' ' -DC='1 + 2'",
                &["-DA='1'", "-DB=' '", "-DC=1 + 2"],
            ),
            (r"-DA='\'' -DB='\x41'", &[r"-DA='\''", r"-DB='\x41'"]),
            (
                r#"-DA=\"a\n\" -DB="\"é b\"""#,
                &[r#"-DA="a\n""#, r#"-DB="é b""#],
            ),
            ("-D S(x)=#x #y -w", &["-D", "S(x)=#x", "#y", "-w"]),
        ];
        for (options, expected) in cases {
            assert_eq!(words(options).unwrap(), expected);
        }
        assert_eq!(words("-DA=\"b"), None);
    }
}

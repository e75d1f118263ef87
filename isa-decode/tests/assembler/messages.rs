//! Errors and warnings, with their places. `GCNEMU_BLESS=1` rewrites messages.txt.

use std::fmt::Write;
use std::{env, fs};

use super::assemble_for;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/assembler/messages.txt");

#[test]
fn each_message_names_cause_and_place() {
    let expected = fs::read_to_string(PATH).unwrap();
    let mut actual = String::new();
    for line in expected.lines().filter(|line| line.starts_with("gfx")) {
        let (target, text) = line.split_once(' ').unwrap();
        let (span, message) = match assemble_for(target, text) {
            Err(error) => (error.span.clone(), error.to_string()),
            Ok(assembled) => {
                let warning = assembled.warning.expect(line);
                (
                    warning.start..warning.end,
                    format!("warning: {}", warning.message),
                )
            }
        };
        let indent = " ".repeat(target.len() + 1 + span.start);
        let carets = "^".repeat(span.len().max(1));
        writeln!(actual, "{line}\n{indent}{carets} {message}").unwrap();
    }
    if env::var_os("GCNEMU_BLESS").is_some_and(|value| value == "1") {
        return fs::write(PATH, actual).unwrap();
    }
    for (actual, expected) in actual.lines().zip(expected.lines()) {
        assert_eq!(actual, expected);
    }
    assert_eq!(actual.lines().count(), expected.lines().count());
}

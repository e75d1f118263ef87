//! Reads what an assembler says, in whatever style it has.

use crate::console::excerpt;

/// The lines that its errors name, each with the gist of its error.
pub fn blamed(said: &str) -> Vec<(usize, String)> {
    let located = |line| Some((line_number(line)?.0, gist(line)));
    said.lines()
        .filter(|line| !is_remark(line))
        .filter_map(located)
        .collect()
}

/// Some assemblers report an error and exit with 0 all the same.
pub fn names_an_error(said: &str) -> bool {
    let is_error =
        |line: &str| line.to_lowercase().contains("error:") && line_number(line).is_some();
    said.lines().any(|line| is_error(line) && !is_remark(line))
}

fn is_remark(line: &str) -> bool {
    let line = line.to_lowercase();
    line.contains("warning") || line.contains("note:")
}

/// Finds `file:12:` or `line 12`, and gives what follows too.
fn line_number(line: &str) -> Option<(usize, &str)> {
    let first_word = line.split(' ').next().unwrap_or_default();
    let after_file = first_word.find(':').map(|colon| colon + 1);
    let marks = [".s:", ".s(", "<stdin>:", "line ", "Line "].into_iter();
    let after_marks = marks.filter_map(|mark| Some(line.find(mark)? + mark.len()));
    after_marks.chain(after_file).find_map(|start| {
        let rest = line[start..].trim_start_matches(|c: char| c.is_ascii_digit());
        Some((line[start..line.len() - rest.len()].parse().ok()?, rest))
    })
}

/// The first error, without its place.
pub fn gist(said: &str) -> String {
    let lines = || said.lines().filter(|line| !line.trim().is_empty());
    if said.contains("Traceback (most recent call last)") {
        // Python says what went wrong after where.
        return excerpt(lines().next_back().unwrap_or_default());
    }
    let error = lines().find(|line| line.to_lowercase().contains("error"));
    let line = error.or(lines().next()).unwrap_or_default();
    let is_place = |c: char| c.is_ascii_digit() || ":,) ".contains(c);
    let text = line_number(line).map_or(line, |(_, rest)| rest.trim_start_matches(is_place));
    let text = ["error:", "Error:"]
        .iter()
        .find_map(|word| text.split_once(word))
        .map_or(text, |(_, rest)| rest);
    excerpt(text.trim())
}

/// A message without the names and numbers that change from one line to the next.
pub fn pattern(message: &str) -> String {
    let sentence = message.split([';', '\n']).next().unwrap_or_default();
    let sentence = sentence.split(", did you mean").next().unwrap_or_default();
    let is_general =
        |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "_'\"".contains(c));
    let unquoted = sentence.split('`').step_by(2);
    let words = unquoted.flat_map(str::split_whitespace).filter(is_general);
    words.collect::<Vec<_>>().join(" ")
}

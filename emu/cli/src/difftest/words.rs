//! The words of an instruction's line, and what is out of the ordinary in them.
//!
//! Nothing here decides a verdict: it only guides shrinking and grouping.

use std::collections::BTreeSet;

pub const SUFFIXES: [&str; 4] = ["_e32", "_e64", "_dpp", "_sdwa"];
/// The DPP control that stands for all of them.
pub const PLAINEST_DPP: &str = "row_mirror";
/// A vector instruction reads something other than vector registers.
const SCALAR_SOURCE: &str = "scalar source";
const NUMBER: &str = "number";
/// Features so common that unrelated bugs share them.
pub const COMMON: [&str; 2] = [SCALAR_SOURCE, NUMBER];
/// These decide the size of an operand, so they cannot be dropped even where they are innocent.
const SHAPING: [&str; 6] = ["offen", "idxen", "addr64", "dmask", "off", "vcc"];

pub type Features = BTreeSet<String>;

#[derive(Clone)]
pub struct Word {
    pub text: String,
    /// The spaces and comma that follow it.
    pub gap: String,
}

/// Splits at spaces and commas, but not inside brackets.
pub fn split(line: &str) -> Vec<Word> {
    let (mut words, mut depth) = (Vec::<Word>::new(), 0);
    for c in line.chars() {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        match words.last_mut() {
            Some(word) if depth <= 0 && (c == ',' || c.is_whitespace()) => word.gap.push(c),
            Some(word) if word.gap.is_empty() => word.text.push(c),
            _ => words.push(Word {
                text: c.into(),
                gap: String::new(),
            }),
        }
    }
    words
}

pub fn join(words: &[Word]) -> String {
    let line: String = words.iter().flat_map(|it| [&*it.text, &it.gap]).collect();
    line.trim_end().into()
}

impl Word {
    pub fn tidied(&self) -> Word {
        Word {
            text: self.text.replace(' ', ""),
            gap: if self.gap.contains(',') { ", " } else { " " }.into(),
        }
    }
}

/// An operand taken apart: `-|v1|` has the wrappers `-` and `|`, and the core `v1`.
pub struct Wrapped<'a> {
    pub wrappers: Vec<(&'static str, &'static str)>,
    pub core: &'a str,
}

impl<'a> Wrapped<'a> {
    pub fn new(mut core: &'a str) -> Wrapped<'a> {
        let kinds = [
            ("-", ""),
            ("|", "|"),
            ("neg(", ")"),
            ("abs(", ")"),
            ("sext(", ")"),
        ];
        let mut wrappers = Vec::new();
        while !is_number(core)
            && let Some((kind, inner)) = (kinds.iter())
                .find_map(|kind| Some((kind, core.strip_prefix(kind.0)?.strip_suffix(kind.1)?)))
        {
            wrappers.push(*kind);
            core = inner;
        }
        Wrapped { wrappers, core }
    }

    pub fn around(&self, core: &str) -> String {
        let wrap = |inner, (before, after): &(&str, &str)| format!("{before}{inner}{after}");
        self.wrappers.iter().rfold(core.to_owned(), wrap)
    }
}

pub fn is_number(text: &str) -> bool {
    (text.strip_prefix('-').unwrap_or(text)).starts_with(|c: char| c.is_ascii_digit())
}

/// With the radix that it is written in.
pub fn integer(text: &str) -> Option<(i128, u32)> {
    let size = text.strip_prefix('-').unwrap_or(text);
    let (radix, digits) = match size.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        Some(_) if size.starts_with('0') => (8, size),
        _ => (10, size),
    };
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some((if size == text { value } else { -value }, radix))
}

pub struct Registers<'a> {
    pub file: &'a str,
    pub count: usize,
    /// Whether it is spelt as `v7` or `s[4:7]` are.
    pub is_plain: bool,
}

pub fn registers(text: &str) -> Option<Registers<'_>> {
    let listed = text.strip_prefix('[');
    let named = listed.unwrap_or(text);
    let (file, numbers) = named.split_at(named.find(|c: char| !c.is_alphabetic())?);
    if !["v", "s", "a", "acc", "ttmp"].contains(&file) || numbers.starts_with('_') {
        return None;
    }
    let number = |text: &str| u16::try_from(integer(text.trim_matches(['[', ']', ' ']))?.0).ok();
    let (count, plain) = match numbers.split_once(':') {
        _ if listed.is_some() => (text.split(',').count(), String::new()),
        Some((first, last)) => {
            let (first, last) = (number(first)?, number(last)?);
            let plain = (first < last).then(|| format!("[{first}:{last}]"));
            (
                usize::from(last.checked_sub(first)?) + 1,
                plain.unwrap_or_default(),
            )
        }
        None => (1, number(numbers)?.to_string()),
    };
    let is_plain = numbers == plain;
    Some(Registers {
        file,
        count,
        is_plain,
    })
}

/// The letters that a modifier or a function starts with.
fn name(text: &str) -> &str {
    text.split([':', '(']).next().unwrap_or_default()
}

pub fn is_dpp_control(text: &str) -> bool {
    let starts = ["quad_perm", "row_", "wave_"];
    starts.iter().any(|start| text.starts_with(start)) && name(text) != "row_mask"
}

/// The first word, without the suffix that chooses an encoding.
pub fn mnemonic(line: &str) -> Option<String> {
    let word = line.split_whitespace().next()?.to_lowercase();
    let stem = SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix));
    Some(stem.unwrap_or(&word).to_owned())
}

/// All that sets a line apart from a bare mnemonic with plain registers.
pub fn features(line: &str) -> Features {
    let words = split(line);
    let Some(first) = words.first().filter(|_| !line.contains('\n')) else {
        return Features::new();
    };
    let mut found: Vec<&str> = SUFFIXES
        .into_iter()
        .filter(|it| first.text.ends_with(it))
        .collect();
    found.extend(
        first
            .text
            .contains(char::is_uppercase)
            .then_some("upper case"),
    );
    let tidied: Vec<Word> = words.iter().map(Word::tidied).collect();
    found.extend((join(&tidied) != line).then_some("spacing"));
    for pair in words.windows(2) {
        let operand = Wrapped::new(&pair[1].text);
        found.extend(operand.wrappers.iter().map(|wrapper| wrapper.0));
        found.extend(features_of_core(operand.core));
        let is_source = first.text.starts_with("v_") && pair[0].gap.contains(',');
        let is_vector = registers(operand.core).is_some_and(|it| it.file.starts_with(['v', 'a']));
        found.extend((is_source && !is_vector && operand.core != "vcc").then_some(SCALAR_SOURCE));
    }
    found.retain(|it| !SHAPING.contains(it) && *it != PLAINEST_DPP);
    found.into_iter().map(String::from).collect()
}

fn features_of_core(core: &str) -> Vec<&str> {
    let value = integer(core.rsplit(':').next().unwrap_or(core));
    let mut found = match (registers(core), value) {
        (Some(registers), _) => {
            let file = Some(registers.file).filter(|file| !["v", "s"].contains(file));
            let spelling = if core.starts_with('[') {
                "list"
            } else {
                "brackets"
            };
            file.into_iter()
                .chain((!registers.is_plain).then_some(spelling))
                .collect()
        }
        _ if is_dpp_control(core) => vec!["dpp", name(core)],
        _ if core.starts_with("vcc_") => vec!["half of vcc"],
        _ if core.contains(':') => vec![name(core)],
        _ if !is_number(core) => vec![name(core).trim_end_matches("_lo").trim_end_matches("_hi")],
        (_, Some((-16..=64, _))) => vec![NUMBER],
        (_, Some(_)) => vec![NUMBER, "literal"],
        (_, None) => vec![NUMBER, "float"],
    };
    match value {
        Some((_, 2)) => found.push("binary"),
        Some((_, 8)) => found.push("octal"),
        _ => {}
    }
    found
}

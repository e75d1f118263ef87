//! Finds a kernel by its symbol, or by its name in C++ source.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use gcnemu_compile::{demangled, parameter_types, split_outside_brackets};

use crate::{Error, KernelInfo, Result};

const LISTED: usize = 20;

/// Made as it is needed, so that a lookup does not take longer the more kernels there are.
#[derive(Debug, Default)]
pub(crate) struct Index {
    symbols: OnceLock<HashMap<String, usize>>,
    /// By the word that no spelling can leave out.
    by_word: OnceLock<HashMap<String, Vec<Spellings>>>,
    found: Mutex<HashMap<String, usize>>,
}

/// The ways to spell one kernel.
#[derive(Debug)]
struct Spellings {
    index: usize,
    /// Such as `ns::add<float>`.
    name: String,
    /// Such as `(float*, int)`.
    parameters: String,
}

impl Spellings {
    fn new((index, kernel): (usize, &KernelInfo)) -> Spellings {
        let types = parameter_types(&kernel.name);
        Spellings {
            index,
            name: demangled(&kernel.name),
            parameters: types.map_or(String::new(), |types| format!("({})", types.join(", "))),
        }
    }

    /// Such as `add`.
    fn word(&self) -> String {
        let parts = split_outside_brackets(&self.name, "::");
        let own = without_spaces(parts.last().unwrap_or(&""));
        words(&own).next().unwrap_or_default().into()
    }

    /// Template arguments and parameters may be left out, and unless `is_whole` outer namespaces too.
    fn include(&self, wanted: &str, is_whole: bool, plain: fn(&str) -> String) -> bool {
        let (parts, wanted) = (split_outside_brackets(&self.name, "::"), plain(wanted));
        (0..if is_whole { 1 } else { parts.len() }).any(|first| {
            let name = parts[first..].join("::");
            let arguments = parts[parts.len() - 1].split_once('<');
            let bare = &name[..name.len() - arguments.map_or(0, |split| split.1.len() + 1)];
            [&name, bare].into_iter().any(|name| {
                plain(name) == wanted || plain(&format!("{name}{}", self.parameters)) == wanted
            })
        })
    }
}

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_letter(letter))
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Without what C++ lets one write in several ways: the place of `const`, `int` after `unsigned`,
/// and the type of a number.
fn loosely(text: &str) -> String {
    let text = text.replace("unsigned int", "unsigned");
    let mut plain = String::new();
    for piece in text.split_inclusive(|letter| !is_letter(letter)) {
        let (word, mark) = piece.split_at(piece.trim_end_matches(|c| !is_letter(c)).len());
        plain += match word {
            "const" => "",
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
                word.trim_end_matches(['u', 'l'])
            }
            _ => word,
        };
        plain += mark.trim();
    }
    plain
}

fn refusal(message: String, choices: &[&Spellings]) -> Error {
    let listed = &choices[..choices.len().min(LISTED)];
    let names = listed.iter().map(|choice| {
        let namesakes = choices.iter().filter(|other| other.name == choice.name);
        match namesakes.count() {
            1 => choice.name.clone(),
            _ => format!("{}{}", choice.name, choice.parameters),
        }
    });
    let more = if choices.len() > LISTED { ", …" } else { "" };
    let names = Vec::from_iter(names).join(", ");
    Error::input(message).note(format!("kernels: {names}{more}"))
}

impl Index {
    /// The index of the kernel called `name`, or of the only one. `kernels` must be the same each time.
    pub fn choose(&self, kernels: &[KernelInfo], name: Option<&str>) -> Result<usize> {
        let name = match (kernels, name) {
            ([], _) => return Err(Error::input("the code object has no kernels")),
            ([_], None) => return Ok(0),
            (_, None) => {
                let message = format!("there are {} kernels, so one must be named", kernels.len());
                return Err(refusal(message, &Vec::from_iter(&spellings(kernels))));
            }
            (_, Some(name)) => name,
        };
        // Of two with one symbol, the first counts.
        let last_first = kernels.iter().enumerate().rev();
        let symbols = last_first.map(|(index, kernel)| (kernel.name.clone(), index));
        let symbols = self.symbols.get_or_init(|| symbols.collect());
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&index) = symbols.get(name).or(found.get(name)) {
            return Ok(index);
        }
        let index = search(kernels, &self.candidates(kernels, name), name)?;
        found.insert(name.into(), index);
        Ok(index)
    }

    fn candidates(&self, kernels: &[KernelInfo], name: &str) -> Vec<&Spellings> {
        let by_word = self.by_word.get_or_init(|| {
            let mut by_word = HashMap::<_, Vec<_>>::new();
            for one in spellings(kernels) {
                by_word.entry(one.word()).or_default().push(one);
            }
            by_word
        });
        let name = without_spaces(name);
        let mut all = Vec::from_iter(words(&name).filter_map(|word| by_word.get(word)).flatten());
        all.sort_by_key(|one| one.index);
        all.dedup_by_key(|one| one.index);
        all
    }
}

fn spellings(kernels: &[KernelInfo]) -> Vec<Spellings> {
    kernels.iter().enumerate().map(Spellings::new).collect()
}

fn search(kernels: &[KernelInfo], candidates: &[&Spellings], name: &str) -> Result<usize> {
    for plain in [without_spaces, loosely] {
        for is_whole in [true, false] {
            let fitting = candidates
                .iter()
                .filter(|one| one.include(name, is_whole, plain));
            let fitting = Vec::from_iter(fitting.copied());
            let Some(first) = fitting.first() else {
                continue;
            };
            // Each source file of a program has its own copy of a template's instance.
            let is_copy = |one: &&Spellings| kernels[one.index].name == kernels[first.index].name;
            return match fitting.iter().all(is_copy) {
                true => Ok(first.index),
                false => Err(refusal(
                    format!("several kernels are called `{name}`, so name one in full"),
                    &fitting,
                )),
            };
        }
    }
    let mut all = spellings(kernels);
    all.sort_by_cached_key(|one| {
        let before_arguments = one.name.split('<').next().unwrap_or_default();
        let own = before_arguments.rsplit("::").next().unwrap_or_default();
        strsim::levenshtein(own, name).min(strsim::levenshtein(&one.name, name))
    });
    Err(refusal(
        format!("there is no kernel `{name}`"),
        &Vec::from_iter(&all),
    ))
}

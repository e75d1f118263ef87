//! A command with placeholders. It is split into words once, and no shell ever sees it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use gcnemu::{Error, Result};
use gcnemu_isa_decode::Target;

use crate::console::excerpt;

const PLACEHOLDERS: [&str; 5] = ["{input}", "{output}", "{target}", "{features}", "{folder}"];
const LLVM_MC_ARGUMENTS: &str = "-triple=amdgcn-amd-amdhsa -mcpu={target} -mattr={features} \
    -filetype=obj -I {folder} {input} -o {output}";

pub struct Template {
    words: Vec<String>,
}

pub struct Values<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
    pub target: Target,
    pub folder: &'a Path,
}

impl Template {
    pub fn parse(text: &str) -> Result<Template> {
        let refusal = |why: &str| Error::input(format!("the command `{}` {why}", excerpt(text)));
        let words = shlex::split(text).ok_or_else(|| refusal("has a quote that is not closed"))?;
        if words.is_empty() {
            return Err(refusal("is empty"));
        }
        let is_operator = |word: &&String| ["|", "<", ">", "&&", "||", ";"].contains(&&***word);
        if let Some(operator) = words.iter().find(is_operator) {
            return Err(refusal(&format!("has `{operator}`, but no shell runs it"))
                .note("put it in a script that takes {input} and {output} as arguments"));
        }
        if let Some(unknown) = words.iter().find(|word| is_unknown_placeholder(word)) {
            return Err(refusal(&format!("has the unknown placeholder `{unknown}`"))
                .note(format!("the placeholders are {}", PLACEHOLDERS.join(", "))));
        }
        let mut template = Template { words };
        if file_name(template.program()).starts_with("llvm-mc")
            && !PLACEHOLDERS.iter().any(|it| template.has(it))
        {
            let arguments = LLVM_MC_ARGUMENTS.split(' ').map(String::from);
            template.words.extend(arguments);
        }
        Ok(template)
    }

    pub fn program(&self) -> &str {
        &self.words[0]
    }

    /// The program without its folder, or the script if the program is given one first.
    pub fn name(&self) -> &str {
        let script = self.words.get(1).filter(|word| Path::new(word).is_file());
        file_name(script.map_or(self.program(), String::as_str))
    }

    pub fn has(&self, placeholder: &str) -> bool {
        self.words.iter().any(|word| word.contains(placeholder))
    }

    pub fn command(&self, values: &Values) -> Command {
        let features = features(values.target);
        let values: [&OsStr; PLACEHOLDERS.len()] = [
            values.input.as_ref(),
            values.output.as_ref(),
            values.target.processor.name().as_ref(),
            features.as_ref(),
            values.folder.as_ref(),
        ];
        let mut command = Command::new(fill(&self.words[0], values));
        command.args(self.words[1..].iter().map(|word| fill(word, values)));
        command
    }
}

fn file_name(path: &str) -> &str {
    Path::new(path)
        .file_name()
        .and_then(OsStr::to_str)
        .unwrap_or(path)
}

fn is_unknown_placeholder(word: &str) -> bool {
    let name = word.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
    name.is_some_and(|name| name.chars().all(char::is_alphabetic)) && !PLACEHOLDERS.contains(&word)
}

/// Works in one pass, so that a value which looks like a placeholder stays as it is.
fn fill(word: &str, values: [&OsStr; PLACEHOLDERS.len()]) -> OsString {
    let mut filled = OsString::new();
    for piece in word.split_inclusive('}') {
        let mut pairs = PLACEHOLDERS.iter().zip(values);
        match pairs.find_map(|(name, value)| Some([piece.strip_suffix(name)?.as_ref(), value])) {
            Some(parts) => filled.extend(parts),
            None => filled.push(piece),
        }
    }
    filled
}

/// The modes of a target, as LLVM's `-mattr` takes them.
fn features(target: Target) -> String {
    let modes = [("xnack", target.xnack), ("sramecc", target.sramecc)].into_iter();
    let signed =
        modes.filter_map(|(name, on)| Some(["-", "+"][usize::from(on?)].to_owned() + name));
    signed.collect::<Vec<_>>().join(",")
}

//! Expressions, macros, sections and relocations, from the cases in directives.txt.

use gcnemu_asm::{Options, assemble};
use gcnemu_conformance::{Failed, Trial, at, trial};
use gcnemu_isa_decode::Target;

use crate::summary::{Summary, llvm};

pub struct Case<'a> {
    pub source: String,
    pub target: Target,
    /// If it is given, LLVM 14 is the judge.
    pub version: Option<u32>,
    /// Parts of our errors and warnings.
    pub said: Vec<&'a str>,
    pub unlike_llvm: bool,
}

pub fn trials() -> Vec<Trial> {
    let groups = include_str!("directives.txt").split("\n\n# ").skip(1);
    let to_trial = |group: &'static str| {
        let (heading, lines) = group.split_once('\n').unwrap();
        let name = format!("directives::{}", heading.to_lowercase().replace(' ', "_"));
        trial(name, &["llvm-mc-22"], move || {
            let failures = (lines.lines()).filter_map(|line| check(line).map_err(at(line)).err());
            let messages = Vec::from_iter(failures.filter_map(|it| it.message().map(String::from)));
            match messages.is_empty() {
                true => Ok(()),
                false => Err(messages.join("\n").into()),
            }
        })
    };
    groups.map(to_trial).collect()
}

fn check(line: &str) -> Result<(), Failed> {
    let mut parts = line.trim_start_matches("~ ").split(" => ");
    Case {
        source: parts.next().unwrap_or_default().replace(" ;; ", "\n") + "\n",
        target: "gfx900".parse()?,
        version: None,
        said: parts.collect(),
        unlike_llvm: line.starts_with('~'),
    }
    .check()
}

impl Case<'_> {
    pub fn check(&self) -> Result<(), Failed> {
        let options = Options {
            target: Some(self.target),
            code_object_version: self.version,
            ..Options::default()
        };
        let outcome = |source: &str| match assemble("test.s", source, &options) {
            Ok(output) => (Some(output.bytes), output.warnings),
            Err(error) => (None, error.to_string()),
        };
        let (ours, message) = outcome(&self.source);
        let is_said = self.said.iter().all(|part| message.contains(part));
        if !is_said || self.said.is_empty() != message.is_empty() {
            return Err(format!("we say: {message}").into());
        }
        let (bytes, again) = outcome(&format!("\u{feff}{}", self.source.replace('\n', "\r\n")));
        if (&bytes, &again) != (&ours, &message) {
            return Err(format!("CRLF and a byte-order mark change the result: {again}").into());
        }
        let tool = ["llvm-mc-22", "llvm-mc-14"][usize::from(self.version.is_some())];
        let agreement = match (ours, llvm(tool, &self.source, self.target, self.version)) {
            (Some(ours), Ok(theirs)) => Summary::of(&ours)?.same_as(&Summary::of(&theirs)?),
            (Some(_), Err(error)) => Err(error),
            (None, Ok(_)) => Err("LLVM accepts it".into()),
            (None, Err(_)) => Ok(()),
        };
        match (agreement, self.unlike_llvm) {
            (agreement, false) => agreement,
            (Ok(()), true) => Err("LLVM agrees after all".into()),
            (Err(_), true) => Ok(()),
        }
    }
}

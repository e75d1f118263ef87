//! Finds the pages of the manual, and the commands on them.

use std::fs;

use crate::scratch::repository;

/// Other blocks hold no commands.
const SHELLS: [&str; 5] = ["sh", "bash", "shell", "zsh", "console"];
const PROGRAMS: [&str; 4] = ["gcnemu ", "cargo ", "conformance/run", ".ci/"];

pub struct Page {
    /// From the repository's root.
    pub path: String,
    pub text: String,
}

pub struct Command {
    pub line: String,
    /// The output that a `console` block gives it.
    pub shown: Vec<String>,
}

fn search(folder: &str, pages: &mut Vec<Page>) {
    for entry in repository().join(folder).read_dir().unwrap() {
        let entry = entry.unwrap();
        let path = format!("{folder}{}", entry.file_name().display());
        if path.ends_with(".md") {
            let text = fs::read_to_string(entry.path()).unwrap();
            pages.push(Page { path, text });
        } else if !folder.is_empty() && entry.path().is_dir() {
            search(&format!("{path}/"), pages);
        }
    }
}

/// A command without the variables that are set for it.
pub fn without_variables(mut line: &str) -> &str {
    while let Some((first, rest)) = line.split_once(' ')
        && first.starts_with(char::is_uppercase)
        && first.contains('=')
    {
        line = rest;
    }
    line
}

impl Page {
    pub fn all() -> Vec<Page> {
        let mut pages = Vec::new();
        for folder in ["", "docs/", "programs/"] {
            search(folder, &mut pages);
        }
        pages.sort_by(|one, other| one.path.cmp(&other.path));
        pages
    }

    /// Each block's language and contents.
    fn fenced(&self) -> impl Iterator<Item = (&str, &str)> {
        let blocks = self.text.split("```").skip(1).step_by(2);
        blocks.filter_map(|block| block.split_once('\n'))
    }

    pub fn blocks(&self, language: &str) -> Vec<&str> {
        let blocks = self.fenced().filter(|block| block.0 == language);
        Vec::from_iter(blocks.map(|block| block.1))
    }

    pub fn commands(&self) -> Vec<Command> {
        let mut commands: Vec<Command> = Vec::new();
        for (language, block) in self.fenced().filter(|it| SHELLS.contains(&it.0)) {
            let prompt = if language == "console" { "$ " } else { "" };
            assert!(block.starts_with(prompt), "{}: {block}", self.path);
            for line in block.replace("\\\n", "").lines() {
                match line.strip_prefix(prompt) {
                    Some(line) if line.is_empty() || line.starts_with('#') => {}
                    Some(line) => commands.push(Command {
                        line: line.split("  # ").next().unwrap().trim().into(),
                        shown: Vec::new(),
                    }),
                    None => commands.last_mut().unwrap().shown.push(line.into()),
                }
            }
        }
        commands
    }

    /// The commands within sentences and tables.
    pub fn spans(&self) -> Vec<&str> {
        let prose = self.text.split("```").step_by(2).flat_map(str::lines);
        let spans = prose.flat_map(|line| line.split('`').skip(1).step_by(2));
        Vec::from_iter(spans.filter(|span| {
            let command = without_variables(span);
            PROGRAMS.iter().any(|program| command.starts_with(program))
        }))
    }
}

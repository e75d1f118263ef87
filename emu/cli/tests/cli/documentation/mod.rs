//! Every command that the manual and `--help` show is run, unless `elsewhere` lists it.
//!
//! A page's commands run in order in one folder, in bash, and must succeed. In a `console` block
//! each must also say the lines that follow it.

mod crates;
mod elsewhere;
mod library;
mod page;

use std::os::unix::fs::{PermissionsExt, symlink};

use gcnemu_conformance::{TOOLCHAIN, Trial, trial};

use crate::hip_source::HEADER;
use crate::scratch::{Scratch, repository, subcommands};
use page::Page;

/// What a command needs if it has this text. The first two stand for a compiler.
const TOOLS: [(&str, &[&str]); 9] = [
    ("programs", TOOLCHAIN),
    (".ron", TOOLCHAIN),
    ("test programs", &[HEADER]),
    (".hip", &[HEADER]),
    ("hipcc ", &["hipcc"]),
    ("-lOpenCL", &["cc", "/usr/include/CL/cl.h"]),
    ("clinfo", &["clinfo"]),
    ("llvm-mc", &["llvm-mc-14", "llvm-mc-15", "llvm-mc-22"]),
    ("my-as", &["llvm-mc-22"]),
];

/// Stands for the reader's own assembler.
const MY_AS: &str = r#"#!/bin/sh
[ "$1" = --cpu ] || set -- --cpu gfx900 "$@"
exec llvm-mc-22 -triple=amdgcn-amd-amdhsa -filetype=obj -mcpu="$2" "$3" -o "$5"
"#;

fn tools<'a>(commands: impl Iterator<Item = &'a str> + Clone) -> Vec<&'static str> {
    let needed = TOOLS
        .iter()
        .filter(|(sign, _)| commands.clone().any(|it| it.contains(sign)));
    Vec::from_iter(needed.flat_map(|(_, tools)| tools.iter().copied()))
}

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        trial("documentation::contents", &[], || {
            contents();
            Ok(())
        }),
        trial("documentation::crate_order", &[], || {
            crates::order();
            Ok(())
        }),
        elsewhere::trial_of_entries(),
        library::trial_of_example(),
    ];
    for page in Page::all() {
        let commands = page.commands();
        let runnable = commands.iter().map(|command| &*command.line);
        let tools = tools(runnable.filter(|line| elsewhere::entry(&page, line).is_none()));
        if !commands.is_empty() || !page.spans().is_empty() {
            let name = format!("documentation::{}", page.path);
            trials.push(trial(name, &tools, move || {
                run(&page);
                Ok(())
            }));
        }
    }
    for command in subcommands().into_iter().chain([String::new()]) {
        let examples = help_examples(&command);
        let name = format!("documentation::help {command}");
        let tools = tools(examples.iter().map(|it| &**it));
        trials.push(trial(name.trim_end(), &tools, move || {
            let own = format!("gcnemu {command}");
            assert!(examples.iter().any(|it| it.contains(&own)), "no example");
            // As for someone who has no checkout.
            let scratch = Scratch::empty();
            for line in examples {
                scratch.shell(&line).exits(0);
            }
            Ok(())
        }));
    }
    trials
}

fn help_examples(command: &str) -> Vec<String> {
    let help = Scratch::empty().gcnemu(&format!("{command} --help")).stdout;
    let lines = help.lines().skip_while(|line| *line != "Examples:").skip(1);
    Vec::from_iter(lines.map_while(|line| Some(line.strip_prefix("  ")?.into())))
}

fn run(page: &Page) {
    let scratch = Scratch::empty();
    scratch.gcnemu("examples programs").exits(0);
    symlink(repository().join("emu"), scratch.path("emu")).unwrap();
    scratch.write("bin/my-as", MY_AS);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(scratch.path("bin/my-as"), executable).unwrap();
    for file in page.blocks("ron") {
        if let Some((name, _)) = file.strip_prefix("// ").and_then(|it| it.split_once(':')) {
            scratch.write(name, file);
        }
    }

    for command in page.commands() {
        match elsewhere::entry(page, &command.line) {
            Some(cover) => cover.check(&scratch, &command.line),
            None if command.line.contains("my-as") => {
                // Its stand-in accepts some lines that are out of range, which is a difference.
                let line = format!("{} || [ $? = 1 ]", command.line);
                scratch.shell(&line).exits(0).says(" the same");
            }
            None => {
                let ran = scratch.shell(&command.line).exits(0);
                command.shown.iter().fold(ran, |ran, line| ran.says(line));
            }
        }
    }
    let dangling = scratch.shell("find . -xtype l").exits(0);
    assert_eq!(dangling.stdout, "", "a link leads nowhere");

    for span in page.spans() {
        match elsewhere::entry(page, span) {
            Some(cover) => cover.check(&scratch, span),
            None => has_options(&scratch, span),
        }
    }
}

/// A command within a sentence has placeholders or parts left out, so only its options are checked.
fn has_options(scratch: &Scratch, span: &str) {
    let mut words = span.split(' ').take_while(|word| *word != "--");
    assert_eq!(words.next(), Some("gcnemu"), "nothing checks `{span}`");
    let command = words
        .next()
        .filter(|word| word.starts_with(char::is_lowercase));
    let help = scratch.gcnemu(&format!("{} --help", command.unwrap_or("")));
    let options = words.filter(|word| word.starts_with("--"));
    options.fold(help.exits(0), |help, option| {
        help.says(option.split('=').next().unwrap())
    });
}

fn contents() {
    let pages = Page::all();
    let readme = pages.iter().find(|page| page.path == "README.md").unwrap();
    for page in pages.iter().filter(|page| page.path.starts_with("docs/")) {
        let is_listed = readme.text.contains(&format!("]({}) |", page.path));
        assert!(is_listed, "the README's table lacks {}", page.path);
    }
}

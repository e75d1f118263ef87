//! The launches that the debugger is fuzzed on, and commands from its tests.

use crate::texts;

/// A program among the samples, and its options.
pub const LAUNCHES: [(&str, &str); 8] = [
    ("exchange.s", "--grid 3 --block 100 --arg u32:1"),
    ("stray.s", "--arg u32:60"),
    ("hasty.s", "--check"),
    ("calls.co", "--grid 2 --block 66 --arg i32:132 --arg i32=3"),
    ("odd.co", "--block 128 --arg i32:128"),
    (
        "scale.co",
        "--grid 2 --block 4 --arg f32:8=iota --arg f32=0.5",
    ),
    ("shift.co", "--block 128 --arg i32:128=iota --arg i32=2"),
    (
        "sample.co",
        "--block 2 --arg u32:70000 --arg f32:2 --arg i32=6",
    ),
];

/// A kernel whose registers are edited may never end.
pub const LIMITS: &str = "--threads 1 --max-instructions 20000";

/// Those of sample.cl.
const VARIABLES: &str =
    "tile narrow one odd h v.wz colour item squares *anywhere entry table counter";

/// Runs of commands, each with the index of its launch.
pub fn commands() -> Vec<(usize, Vec<String>)> {
    let mut all = Vec::new();
    let pages = ["emu/cli/tests/cli/debugger", "docs"].map(|folder| texts(folder, ""));
    for session in pages.iter().flatten().flat_map(|it| it.split("$ gcnemu ")) {
        let is_its = |(file, _): &(&str, _)| {
            let stem = file.split('.').next().unwrap();
            session.starts_with(&format!("debug {stem}."))
        };
        let launch = LAUNCHES.iter().position(is_its).unwrap_or(3);
        let typed = session.lines().filter_map(|line| {
            let command = line.strip_prefix("(gcnemu) ").or(line.strip_prefix("> "));
            command.map(String::from)
        });
        let typed = Vec::from_iter(typed);
        for part in typed.chunks(6) {
            all.push((launch, [&typed[..typed.len().min(2)], part].concat()));
        }
    }
    for expression in expressions().into_iter().step_by(8) {
        all.push((0, vec!["si 9".into(), format!("p {expression}")]));
    }
    for name in VARIABLES.split(' ') {
        for command in ["p", "whatis", "watch", "x/4x &", "display/x"] {
            all.push((
                7,
                vec!["until 42".into(), format!("{command} {name}"), "n".into()],
            ));
        }
    }
    all
}

/// The variables, and the first string of each line of the language's tests.
pub fn expressions() -> Vec<String> {
    let tests = texts("emu/expression/tests/expression", ".rs").concat();
    let strings = tests.lines().filter_map(|line| line.split('"').nth(1));
    strings
        .chain(VARIABLES.split(' '))
        .map(String::from)
        .collect()
}

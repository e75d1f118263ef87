//! `gcnemu completions`, with Tab pressed in the real shells.

use gcnemu_conformance::Trial;

use super::case;
use crate::scratch::Scratch;
use crate::terminal::Terminal;

/// What is typed before Tab, and the word that must come of it.
const WORDS: [(&str, &str); 5] = [
    ("gcnemu prof", "profile"),
    ("gcnemu run --max-i", "--max-instructions"),
    ("gcnemu run my_k", "my_kernel.cl"),
    ("gcnemu run x.cl --target gfx95", "gfx950"),
    ("gcnemu exec --device veg", "vega64"),
];

pub fn trials() -> [Trial; 4] {
    [
        case("completions::bash", &[], |scratch| {
            scratch.write("rc", "PS1='ready> '; source <(gcnemu completions bash)");
            press_tab(scratch, "bash --noprofile --rcfile rc -i");
        }),
        case("completions::zsh", &["zsh"], |scratch| {
            let setup = "PS1='ready> '; fpath+=~/.zfunc; autoload -U compinit; compinit -u";
            scratch.write(".zshrc", setup);
            let install = "mkdir .zfunc; gcnemu completions zsh > .zfunc/_gcnemu";
            scratch.shell(install).exits(0);
            press_tab(scratch, "zsh --no-global-rcs -i");
        }),
        case("completions::fish", &["fish"], fish),
        case("completions::other_shells", &[], |scratch| {
            for shell in ["elvish", "powershell"] {
                let ran = scratch.gcnemu(&format!("completions {shell}"));
                ran.exits(0).says("--max-instructions");
            }
            scratch.gcnemu("completions csh").refuses("bash, elvish");
        }),
    ]
}

/// The line is run with `gcnemu` as a function that repeats its last word.
fn press_tab(scratch: &Scratch, shell: &str) {
    scratch.write("my_kernel.cl", "");
    let mut terminal = Terminal::open(scratch.shell_command(&format!("exec {shell}")));
    terminal.wait_for("ready> ");
    terminal.press("gcnemu() { echo \"<${@: -1}>\"; }\n");
    for (typed, word) in WORDS {
        terminal.wait_for("\n");
        terminal.wait_for("ready> ");
        terminal.press(&format!("{typed}\t\n"));
        terminal.wait_for(&format!("<{word}>"));
    }
}

fn fish(scratch: &Scratch) {
    scratch.write("my_kernel.cl", "");
    for (typed, word) in WORDS {
        let script = format!("gcnemu completions fish | source; complete -C \"{typed}\"");
        let ran = scratch.shell(&format!("fish --no-config -c '{script}'"));
        let offered = ran.exits(0).stdout;
        assert_eq!(offered.split(['\t', '\n']).next(), Some(word), "{typed}");
    }
}

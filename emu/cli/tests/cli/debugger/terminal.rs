//! The prompt in a real terminal.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::Scratch;

struct Terminal<'s>(&'s Scratch);

impl Terminal<'_> {
    fn tmux(&self, words: &[&str]) -> String {
        let mut tmux = Command::new("tmux");
        tmux.args(["-f", "/dev/null", "-S"])
            .arg(self.0.path("socket"))
            .args(words);
        tmux.current_dir(self.0.path(""))
            .env("GCNEMU_CACHE", self.0.path(""))
            .env_remove("NO_COLOR");
        String::from_utf8_lossy(&tmux.output().unwrap().stdout).into()
    }

    /// Presses keys, and waits until the screen, with its colours, has `wanted` so many times.
    #[track_caller]
    fn press(&self, keys: &[&str], wanted: &str, times: usize) {
        self.tmux(&[&["send-keys"], keys].concat());
        let started = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p", "-e", "-S", "-"]);
            if screen.matches(wanted).count() >= times {
                return;
            }
            assert!(
                started.elapsed().as_secs() < 60,
                "no {wanted:?} in:\n{screen}"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Keys that come before the prompt would be the terminal's to edit.
    #[track_caller]
    fn command(&self, keys: &[&str], prompts: usize) {
        self.press(keys, "(gcnemu)", prompts);
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

pub fn terminal(scratch: &Scratch) {
    scratch.write(
        "spin.s",
        "s_mov_b64 exec, 15\nv_mov_b32 v3, 7\nagain:\ns_add_u32 s9, s9, 1\ns_branch again\n",
    );
    let terminal = Terminal(scratch);
    let shell = "trap : INT; \"$0\" debug spin.s; echo \"status $?\"; \"$0\" debug spin.s";
    terminal.tmux(&[
        "new-session",
        "-d",
        "-x",
        "100",
        "-y",
        "100",
        "sh",
        "-c",
        shell,
        env!("CARGO_BIN_EXE_gcnemu"),
    ]);
    terminal.command(&[], 1);
    terminal.command(&["si", "Enter"], 2);
    terminal.command(&["Enter"], 3);
    terminal.command(&["p $v3", "Enter"], 4);
    terminal.press(&[], "\x1b[1m7", 4);
    terminal.press(&[], "\x1b[2m0", 60);
    terminal.press(&["disas", "Tab"], "disassemble", 1);
    terminal.press(&["C-u", "tb ag", "Tab"], "tb again", 1);
    terminal.command(&["C-c"], 5);
    terminal.press(&["echo off it goes", "Enter"], "off it goes", 2);
    terminal.command(&[], 6);
    terminal.press(&["c", "Enter"], "(gcnemu) c\n", 1);
    std::thread::sleep(Duration::from_millis(500));
    terminal.press(&["C-c"], "Interrupted.", 1);
    terminal.press(&["p $s9 > 100", "Enter"], "$2 = 1", 1);
    terminal.command(&[], 8);
    terminal.press(&["C-d"], "status 0", 1);
    terminal.command(&[], 9);
    terminal.press(&["Up"], "p $s9 > 100", 2);
}

//! Runs someone else's program, which may hang, flood its output or leave children behind.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::interrupt;

pub const MAX_FILE_BYTES: u64 = 256 << 20;

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    /// One of its files grew past [`MAX_FILE_BYTES`].
    Flooded,
}

/// `written` are the files that the program writes.
pub fn run(command: &mut Command, written: &[&Path], timeout: Duration) -> io::Result<Ending> {
    // In a group of its own, a wrapper script can be ended together with what it started.
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = {
        let mut state = interrupt::hold();
        let child = command.spawn()?;
        state.children.push(child.id());
        child
    };
    let is_flooded = |path: &&Path| fs::metadata(path).is_ok_and(|it| it.len() > MAX_FILE_BYTES);
    let started = Instant::now();
    let ending = loop {
        let exited = child.try_wait()?;
        if written.iter().any(is_flooded) {
            break Ending::Flooded;
        } else if let Some(status) = exited {
            break Ending::Exited(status);
        } else if started.elapsed() > timeout {
            break Ending::TimedOut;
        }
        let pause = started.elapsed() / 8;
        thread::sleep(pause.clamp(Duration::from_micros(500), Duration::from_millis(20)));
    };
    if child.try_wait()?.is_none() {
        interrupt::end_group(child.id());
        child.kill()?;
        child.wait()?;
    }
    interrupt::hold().children.retain(|&id| id != child.id());
    Ok(ending)
}

/// Whether a status is more than a refusal: a signal, a shell's report of one, or a Rust panic.
pub fn is_crash(status: ExitStatus) -> bool {
    matches!(status.code(), None | Some(101 | 129..=159))
}

//! Runs a tool from inside a program that may have done anything to its signals and streams.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// These are meant for the host program or its compiler, and the cache knows nothing of them.
const HOST_VARIABLES: [&str; 7] = [
    "LD_PRELOAD",
    "LD_AUDIT",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC_INCLUDE_PATH",
    "CCC_OVERRIDE_OPTIONS",
];

pub struct Finished {
    /// `None` if the host program ignores `SIGCHLD`, or reaped the child itself.
    pub status: Option<ExitStatus>,
    /// Its standard output and error.
    pub said: String,
}

/// Runs `command` with `input` as its standard input, and stops it after `limit`.
///
/// All three streams are files: unlike pipes, they work when the host has closed its own streams,
/// and no process that the host forks meanwhile can hold them open.
pub fn run(
    command: &mut Command,
    folder: &Path,
    input: Option<&Path>,
    limit: Option<Duration>,
) -> io::Result<Finished> {
    for name in HOST_VARIABLES {
        command.env_remove(name);
    }
    let path = folder.join("said");
    let log = File::create(&path)?;
    command.stdin(File::open(input.unwrap_or("/dev/null".as_ref()))?);
    let mut child = command.stdout(log.try_clone()?).stderr(log).spawn()?;
    if let Some(limit) = limit {
        stop_after(&mut child, limit)?;
    }
    // Even when it fails, this returns only once the child has ended.
    let status = child.wait().ok();
    let said = String::from_utf8_lossy(&fs::read(path)?).into_owned();
    Ok(Finished { status, said })
}

fn stop_after(child: &mut Child, limit: Duration) -> io::Result<()> {
    let started = Instant::now();
    while let Ok(None) = child.try_wait() {
        if started.elapsed() > limit {
            child.kill()?;
            let _ = child.wait();
            let message = format!("it did not finish in {} s", limit.as_secs());
            return Err(io::Error::new(io::ErrorKind::TimedOut, message));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

//! Times a program's launches, and logs each for `gcnemu exec` to sum up.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::Path;

use gcnemu::inspect::Ready;
use gcnemu::{Error, Result};
use gcnemu_device::Card;
use gcnemu_timing::{Coverage, Options, Profiler};

use crate::clock;

pub struct Profiling {
    profiler: Profiler,
    log: File,
}

fn unwritable(error: std::io::Error) -> Error {
    Error::input(format!("cannot write the profile: {error}"))
}

impl Profiling {
    pub fn new(card: Card, times_all: bool, log: &Path) -> Result<Profiling> {
        let coverage = if times_all {
            Coverage::Everything
        } else {
            Coverage::Sampled
        };
        let log = OpenOptions::new().create(true).append(true).open(log);
        Ok(Profiling {
            profiler: Profiler::new(
                card,
                Options {
                    coverage,
                    ..Options::default()
                },
            ),
            log: log.map_err(unwritable)?,
        })
    }

    pub fn launch(&mut self, ready: Ready) -> Result<u64> {
        let (profile, instructions) = self.profiler.launch(ready)?;
        clock::advance(profile.seconds);
        // In one piece, since other processes write there too.
        let line = serde_json::to_string(&profile.brief()).unwrap_or_default() + "\n";
        self.log.write_all(line.as_bytes()).map_err(unwritable)?;
        Ok(instructions)
    }
}

//! `exec --profile`: each process of the program logs its launches, and they are summed up at the end.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use gcnemu::Result;
use gcnemu_device::Card;
use gcnemu_runtime::settings;
use gcnemu_timing::report::Summary;

use super::{ExecOptions, unwritable};
use crate::console;
use crate::output::{Claims, Destination, publish, publish_if_new};

pub struct Log {
    file: File,
    report: Option<Destination>,
}

impl Log {
    pub fn new(folder: &Path, options: &ExecOptions, command: &mut Command) -> Result<Log> {
        let path: PathBuf = folder.join("profile");
        command.env(settings::PROFILE, &path);
        let mut claims = Claims::default();
        claims.protect(command.get_program().as_ref());
        if let Some(file) = options.device.as_deref().filter(|it| Card::is_path(it)) {
            claims.protect(file.as_ref());
        }
        let open = |report| claims.open("--report", report);
        Ok(Log {
            file: File::create_new(&path).map_err(|error| unwritable(&path, error))?,
            report: options.report.as_deref().map(open).transpose()?,
        })
    }

    pub fn sum_up(self, has_succeeded: bool) -> Result<()> {
        let lines = BufReader::new(self.file)
            .lines()
            .map_while(std::io::Result::ok);
        // A process that was killed may have left half a line.
        let summary: Summary = lines
            .filter_map(|line| serde_json::from_str(&line).ok())
            .collect();
        match summary.kernels.is_empty() {
            true => console::remark("gcnemu: no launch was profiled"),
            false => console::remark(summary.to_string().trim_end()),
        }
        let write = |out: &mut dyn Write| writeln!(out, "{}", serde_json::to_string(&summary)?);
        let draft = self
            .report
            .as_ref()
            .map(|file| file.draft(|out| write(out)));
        match has_succeeded {
            true => publish(draft.transpose()?),
            false => publish_if_new(draft.transpose()?, "the program failed"),
        }
    }
}

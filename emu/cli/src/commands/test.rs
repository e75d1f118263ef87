//! `gcnemu test`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use gcnemu::{Error, Result};

use crate::data::array::unreadable;
use crate::expect::Expectation;
use crate::options::TestOptions;
use crate::plan::{Plan, is_launch_file};
use crate::session::Session;
use crate::{Status, console, interrupt};

pub fn test(options: &TestOptions) -> Result<Status> {
    interrupt::install();
    let mut files = Vec::new();
    for path in &options.paths {
        files.extend(launch_files(path)?);
    }
    let (mut passed, mut failed, mut worst) = (0, 0, Status::Fine);
    for file in &files {
        let (status, reports) = match failures(file, options) {
            Ok(failures) if failures.is_empty() => (Status::Fine, failures),
            Ok(failures) => (Status::Failed, failures),
            Err(error) => (Status::of(&error), vec![error.to_string()]),
        };
        let (verdict, count) = match status {
            Status::Fine => ("ok  ", &mut passed),
            _ => ("FAIL", &mut failed),
        };
        *count += 1;
        console::out(|out| {
            writeln!(out, "{verdict} {}", file.display())?;
            let mut lines = reports.iter().flat_map(|report| report.lines());
            lines.try_for_each(|line| writeln!(out, "  {line}"))
        })?;
        worst = worst.max(status);
        if status == Status::Interrupted {
            break;
        }
    }
    console::out(|out| writeln!(out, "{passed} passed, {failed} failed"))?;
    Ok(worst)
}

fn failures(file: &Path, options: &TestOptions) -> Result<Vec<String>> {
    let mut plan = Plan::open(file, &options.build)?;
    if plan.expectations.is_empty() {
        return Err(Error::input("it expects nothing, so it cannot pass")
            .at(file.display())
            .note("add an `expect` list, or start it with `gcnemu run`"));
    }
    plan.ask_for(options.checking.asked(options.check)?);
    plan.limit(&options.limits);
    let mut session = Session::new(plan)?;
    let result = session.run();
    for warning in &session.warnings {
        console::warn(warning);
    }
    match result {
        Ok(()) => session.failures(None),
        Err(fault) if Expectation::all_foresee(&session.plan.expectations, &fault) => {
            session.failures(Some(&fault))
        }
        Err(error) => Err(error),
    }
}

fn launch_files(path: &Path) -> Result<Vec<PathBuf>> {
    let metadata = path.metadata().map_err(|error| unreadable(path, error))?;
    let mut files = Vec::new();
    if metadata.is_dir() {
        search(path, &mut files)?;
    } else if is_launch_file(path) {
        files.push(path.into());
    }
    if files.is_empty() {
        let problem = if metadata.is_dir() {
            "holds no"
        } else {
            "is not a"
        };
        return Err(Error::input(format!(
            "{} {problem} launch file (.ron)",
            path.display()
        )));
    }
    files.sort();
    Ok(files)
}

/// Skips hidden entries, and links to folders, which could form a loop.
fn search(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    for entry in entries.map_err(|error| unreadable(folder, error))? {
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if path.is_dir() && !path.is_symlink() {
            search(&path, files)?;
        } else if is_launch_file(&path) {
            files.push(path);
        }
    }
    Ok(())
}

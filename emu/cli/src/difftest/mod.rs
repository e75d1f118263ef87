//! `gcnemu difftest`: one assembler against another.
//!
//! Lines come from the generator or from files. A `Contest` has both assemblers work on them and
//! gives a `Verdict` on each, running the code where the bytes differ. A `Tally` counts the verdicts,
//! and `group` shrinks the differences and sorts them by cause.

mod align;
mod assembler;
mod batch;
mod behaviour;
mod contest;
mod equivalence;
mod fields;
mod file;
mod generated;
mod group;
mod inputs;
mod messages;
mod options;
mod output;
mod process;
mod reduce;
mod report;
mod simplify;
mod source;
mod states;
mod tally;
mod template;
mod values;
mod verdict;
mod whole;
mod words;

use std::path::Path;
use std::time::Duration;

use gcnemu::{Error, Result};
use gcnemu_isa_decode::{Target, TargetError};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

pub use options::{EXAMPLES, Options};

use crate::{Status, console, interrupt};
use assembler::{Assembler, Setting};
use contest::Contest;
use report::{Report, TargetReport};
use source::Source;
use tally::Tally;

const DEFAULT_TARGET: &str = "gfx900";
const PROGRESS: &str = "{prefix} [{wide_bar}] {msg}, {elapsed}";

pub fn difftest(options: &Options) -> Result<Status> {
    interrupt::install();
    let result = compare(options);
    if let (Err(error), true) = (&result, options.json) {
        console::json(&json!({ "error": error.to_string() }))?;
    }
    result
}

fn compare(options: &Options) -> Result<Status> {
    let assemblers = [
        Assembler::parse(&options.assembler)?,
        Assembler::parse(&options.against)?,
    ];
    let names = match assemblers.each_ref().map(Assembler::name) {
        [one, other] if one == other => ["first", "second"].map(String::from),
        names => names.map(String::from),
    };
    let sources = options.files.iter().map(|path| Source::read(path));
    let sources: Vec<Source> = sources.collect::<Result<_>>()?;
    let work = plan(options, &sources)?;
    let targets: Vec<Target> = work.iter().map(|&(target, _)| target).collect();
    generated::check_patterns(&options.generated, &targets)?;

    let mut reports = Vec::new();
    for (target, sources) in work {
        let progress = progress_bar(target);
        let setting = Setting {
            progress: &progress,
            target,
            folder: Path::new("."),
            timeout: Duration::from_secs(options.timeout),
        };
        let contest = Contest::new(&assemblers, &names, setting, options.seed)?;
        reports.push(compare_on_target(contest, &sources, options)?);
    }
    let statuses = reports.iter().map(TargetReport::status);
    let status = statuses
        .filter(|&it| it != Status::Fine)
        .min()
        .unwrap_or(Status::Fine);
    let report = Report {
        assemblers: &names,
        seed: options.seed,
        targets: reports,
    };
    match options.json {
        true => console::json(&report)?,
        false => console::out(|out| report.write(out))?,
    }
    Ok(status)
}

/// Each target, with the files to assemble for it.
fn plan<'a>(options: &Options, sources: &'a [Source]) -> Result<Vec<(Target, Vec<&'a Source>)>> {
    if !options.targets.is_empty() {
        let with_all = |name: &String| Ok((target(name)?, sources.iter().collect()));
        return options.targets.iter().map(with_all).collect();
    }
    let default = target(DEFAULT_TARGET)?;
    let mut work: Vec<(Target, Vec<&Source>)> = Vec::new();
    for source in sources {
        let own = source.target().unwrap_or(default);
        match work.iter_mut().find(|(target, _)| *target == own) {
            Some((_, sources)) => sources.push(source),
            None => work.push((own, vec![source])),
        }
    }
    if work.is_empty() {
        work.push((default, Vec::new()));
    }
    Ok(work)
}

fn target(name: &str) -> Result<Target> {
    name.parse().map_err(|error| match error {
        TargetError::Wave32(_) => Error::unsupported(error.to_string()),
        _ => Error::input(error.to_string()),
    })
}

/// It is drawn only on a terminal.
fn progress_bar(target: Target) -> ProgressBar {
    let style = ProgressStyle::with_template(PROGRESS).expect("the template is valid");
    ProgressBar::new(0)
        .with_style(style.progress_chars("=> "))
        .with_prefix(target.to_string())
        .with_message("comparing")
        .with_finish(ProgressFinish::AndClear)
}

fn compare_on_target<'a>(
    mut contest: Contest<'a>,
    sources: &[&'a Source],
    options: &Options,
) -> Result<TargetReport> {
    let mut tally = Tally::new(contest.setting.target);
    if sources.is_empty() {
        generated::compare(&contest, &options.generated, options.seed, &mut tally)?;
    }
    let progress = contest.setting.progress;
    progress.inc_length(sources.iter().map(|it| 2 * it.lines().len() as u64).sum());
    for source in sources {
        contest.setting.folder = source.folder();
        file::compare(&contest, source, &mut tally)?;
    }
    progress.set_message("shrinking");
    let differences = std::mem::take(&mut tally.differences).into_values();
    let findings = group::group(&contest, differences.collect())?;
    for (name, side) in contest.judge.names.iter().zip(&contest.sides) {
        if side.has_given_up() {
            let note = format!(
                "{name} was given up after it hung on {} lines",
                batch::MAX_HANGS
            );
            tally.notes.insert(note);
        }
    }
    Ok(TargetReport::new(tally, findings))
}

//! `gcnemu profile`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use clap::Args;
use gcnemu::Result;
use gcnemu_timing::report::{Profile, Summary, html, perfetto};
use gcnemu_timing::{Coverage, Options, Profiler};
use serde::Serialize;

use super::run::Outcome;
use crate::options::RunOptions;
use crate::output::{Destination, Draft, publish, publish_if_new};
use crate::plan::Plan;
use crate::session::Session;
use crate::{Status, interrupt, progress};

pub const EXAMPLES: &str = "\
`gcnemu run --help` lists the forms of --arg.

Examples:
  gcnemu examples programs    # writes the files used here
  gcnemu profile programs/matmul.ron --device mi300a
  gcnemu profile programs/histogram.ron --device mi50 --warm --html profile.html --trace trace.json";

#[derive(Args)]
pub struct ProfileOptions {
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    timing: Timing,
}

#[derive(Args)]
#[command(next_help_heading = "Profiling")]
struct Timing {
    /// Time a second launch, which finds the caches as a first would leave them
    #[arg(long)]
    warm: bool,
    /// Time every workgroup, however long that takes [default: a sample of a large grid]
    #[arg(long)]
    time_all: bool,
    /// The wave-instructions that a sample should have; a launch of up to three samples is timed whole
    #[arg(long, value_name = "N", default_value_t = Options::default().sample, conflicts_with = "time_all")]
    #[arg(value_parser = clap::value_parser!(u64).range(10_000..=1 << 48))]
    sample: u64,
    /// Do not execute the workgroups outside the sample, so that there are no results
    #[arg(long, conflicts_with_all = ["time_all", "print", "save"])]
    skip_rest: bool,
    /// Write a page with the annotated source and assembly, a roofline and a timeline; - is standard output
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the timeline as JSON that Perfetto opens; - is standard output
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

#[derive(Default, Serialize)]
struct Report {
    #[serde(flatten)]
    summary: Summary,
    launches: Vec<Profile>,
}

pub fn profile(ProfileOptions { run, timing }: &ProfileOptions) -> Result<Status> {
    interrupt::install();
    let mut outcome = Outcome::default();
    outcome.hides_previews = true;
    let report = Plan::for_run(run).and_then(|mut plan| {
        let files = timing.destinations(&mut plan)?;
        plan.checking = None;
        if timing.skip_rest {
            (plan.expectations, plan.print, plan.save) = Default::default();
        }
        let (mut report, mut drafts) = (Report::default(), Vec::new());
        // Drafted before buffers are saved, so that none is if these cannot be written.
        outcome.reach(plan, |session| {
            timing.time(session, &mut report.launches)?;
            report.summary = report.launches.iter().map(Profile::brief).collect();
            report.draft(&files).map(|written| drafts = written)
        })?;
        match outcome.failures.is_empty() {
            true => publish(drafts)?,
            false => publish_if_new(drafts, "an expectation failed")?,
        }
        Ok(report)
    });
    match report {
        Ok(report) => outcome.report_with(Ok(()), run.json, Some(report)),
        Err(error) => outcome.report(Err(error), run.json),
    }
}

impl Timing {
    /// Refuses what could not be written, before time is spent on the launches.
    fn destinations(&self, plan: &mut Plan) -> Result<[Option<Destination>; 2]> {
        let mut open = |option, path: Option<&PathBuf>| {
            path.map(|path| plan.claims.open(option, path)).transpose()
        };
        Ok([
            open("--html", self.html.as_ref())?,
            open("--trace", self.trace.as_ref())?,
        ])
    }

    fn time(&self, session: &mut Session, launches: &mut Vec<Profile>) -> Result<()> {
        let options = Options {
            is_warm: self.warm,
            coverage: match (self.time_all, self.skip_rest) {
                (true, _) => Coverage::Everything,
                (_, true) => Coverage::SampleOnly,
                _ => Coverage::Sampled,
            },
            sample: self.sample,
            is_detailed: true,
        };
        let mut profiler = Profiler::new(session.choose_card(), options);
        let mut longest = BTreeMap::new();
        let outcome = session.run_by(&mut |ready, _, _| {
            let (monitor, name) = (ready.dispatch.monitor, ready.kernel.info().demangled());
            let launch = || progress::during(&name, monitor, || profiler.launch(ready));
            let (profile, instructions) = interrupt::during(monitor, launch)?;
            // Timelines are large, so only the longest launch of each kernel keeps its own.
            let (known, new) = (
                longest.entry(name).or_insert(launches.len()),
                launches.len(),
            );
            launches.push(profile);
            if *known != new {
                let is_longer = launches[new].seconds > launches[*known].seconds;
                let shorter = if is_longer {
                    std::mem::replace(known, new)
                } else {
                    new
                };
                launches[shorter].timeline = Default::default();
            }
            Ok(instructions)
        });
        let is_partial = |it: &Profile| it.timed_workgroups < it.workgroups;
        if self.skip_rest && launches.iter().rev().skip(1).any(is_partial) {
            let warning =
                "a launch was not executed whole, so later ones ran on other data than they would";
            session.warnings.push(warning.into());
        }
        outcome
    }
}

impl Report {
    fn longest_launches(&self) -> Vec<&Profile> {
        let has_timeline = |it: &&Profile| !it.timeline.spans.is_empty();
        self.launches.iter().filter(has_timeline).collect()
    }

    fn several(&self) -> Option<&Summary> {
        (self.launches.len() > 1).then_some(&self.summary)
    }

    fn draft<'a>(&self, [page, trace]: &'a [Option<Destination>; 2]) -> Result<Vec<Draft<'a>>> {
        let page = page.iter().map(|file| {
            file.draft(|out| html::write(out, self.several(), &self.longest_launches()))
        });
        let trace = trace
            .iter()
            .map(|file| file.draft(|out| perfetto::write(out, &self.launches)));
        page.chain(trace).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(summary) = self.several() else {
            return self.launches.iter().try_for_each(|only| only.fmt(f));
        };
        writeln!(f, "{summary}\nThe longest launch of each kernel follows.")?;
        self.longest_launches()
            .iter()
            .try_for_each(|profile| write!(f, "\n{profile}"))
    }
}

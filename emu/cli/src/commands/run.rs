//! `gcnemu run` and `gcnemu check`.

use std::fmt::Display;
use std::io::Write;

use gcnemu::{Error, Finding, Result};
use serde::{Serialize, Serializer};

use crate::console::{self, plural};
use crate::options::{CheckOptions, TracedOptions};
use crate::plan::Plan;
use crate::registers::{self, Selection, Values};
use crate::session::Session;
use crate::show::Shown;
use crate::{Status, interrupt, save, show};

/// How far a run got.
#[derive(Default)]
pub struct Outcome {
    session: Option<Session>,
    printed: Vec<Item>,
    pub failures: Vec<String>,
    /// Whether the command has something else to show than the buffers that changed.
    pub hides_previews: bool,
    warnings_shown: usize,
}

/// What one `--print` names.
enum Item<R = Values> {
    Buffer(usize),
    Registers(R),
}

#[derive(Serialize)]
struct Report<'a, T> {
    #[serde(flatten)]
    more: T,
    instructions: u64,
    host_seconds: f64,
    findings: &'a [Finding],
    output: &'a str,
    printed: Vec<Printed<'a>>,
    failures: &'a [String],
    warnings: &'a [String],
    error: Option<String>,
}

#[derive(Serialize)]
struct Printed<'a> {
    name: &'a str,
    r#type: &'static str,
    shape: &'a [usize],
    #[serde(serialize_with = "values")]
    values: Shown<'a>,
}

/// Streams the elements, which would take far more room as a tree.
fn values<S: Serializer>(shown: &Shown, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(shown.layout.element.numbers(shown.bytes))
}

pub fn run(TracedOptions { run, tracing }: &TracedOptions) -> Result<Status> {
    interrupt::install();
    let mut outcome = Outcome::default();
    let result = Plan::for_run(run).and_then(|mut plan| match &tracing.trace {
        Some(path) => {
            plan.checking = None;
            let to = tracing.open(path, &mut plan.claims)?;
            outcome.reach(plan, |session| tracing.run(&to, session))
        }
        None => outcome.reach(plan, Session::run),
    });
    outcome.report(result, run.json)
}

pub fn check(CheckOptions { run, checking }: &CheckOptions) -> Result<Status> {
    interrupt::install();
    let mut outcome = Outcome::default();
    let result = Plan::for_run(run).and_then(|mut plan| {
        plan.ask_for(Some(checking));
        outcome.reach(plan, Session::run)
    });
    outcome.report(result, run.json)
}

impl Outcome {
    pub fn report(self, result: Result<()>, is_json: bool) -> Result<Status> {
        self.report_with(result, is_json, None::<&str>)
    }

    /// `more` adds fields to the JSON, or text after the results.
    pub fn report_with(
        mut self,
        result: Result<()>,
        is_json: bool,
        more: Option<impl Serialize + Display>,
    ) -> Result<Status> {
        self.show_warnings();
        if is_json {
            self.report_json(result.as_ref().err(), more)?;
        } else {
            self.report_text(result.is_ok(), more)?;
        }
        result?;
        for failure in &self.failures {
            console::remark(format!("failed: {failure}"));
        }
        if self.failures.is_empty() {
            return Ok(Status::Fine);
        }
        if (self.session).is_some_and(|session| !session.plan.save.is_empty()) {
            console::remark("nothing was saved, since an expectation failed");
        }
        Ok(Status::Failed)
    }

    pub fn warnings(&self) -> &[String] {
        self.session
            .as_ref()
            .map_or(&[], |session| &session.warnings)
    }

    pub fn reach(
        &mut self,
        plan: Plan,
        run: impl FnOnce(&mut Session) -> Result<()>,
    ) -> Result<()> {
        self.session = Some(Session::new(plan)?);
        self.show_warnings();
        let session = self.session.as_mut().expect("it was just made");
        // An argument that is named like a register comes first.
        let item = |name: &String| {
            let registers = |error| Selection::parse(name).map(Item::Registers).ok_or(error);
            session.select(name).map(Item::Buffer).or_else(registers)
        };
        let items: Vec<_> = session.plan.print.iter().map(item).collect::<Result<_>>()?;
        let saves = save::prepare(session)?;
        run(session)?;
        for item in items {
            self.printed
                .push(match (item, session.monitor.registers()) {
                    (Item::Buffer(buffer), _) => Item::Buffer(buffer),
                    (Item::Registers(chosen), Some([_, end])) => {
                        Item::Registers(chosen.values(end)?)
                    }
                    (Item::Registers(_), None) => return Err(Error::input("no wave has run")),
                });
        }
        self.failures = session.failures(None)?;
        if self.failures.is_empty() {
            save::save_all(session, &saves)?;
        }
        Ok(())
    }

    fn show_warnings(&mut self) {
        let warnings = self.session.iter().flat_map(|session| &session.warnings);
        for warning in warnings.skip(self.warnings_shown) {
            console::warn(warning);
            self.warnings_shown += 1;
        }
    }

    fn views(&self) -> Result<Vec<Shown<'_>>> {
        let views = self.session.iter().flat_map(|session| {
            self.printed.iter().map(|item| match item {
                Item::Buffer(buffer) => session.view(*buffer).map(Shown::from),
                Item::Registers(values) => Ok(values.into()),
            })
        });
        views.collect()
    }

    /// Gives whether there was nothing to show, although there are buffers.
    pub fn write_results(&self, completed: bool, out: &mut dyn Write) -> Result<bool> {
        let Some(session) = &self.session else {
            return Ok(false);
        };
        let plan = &session.plan;
        let previewing =
            completed && !self.hides_previews && plan.print.is_empty() && plan.save.is_empty();
        let mut previews = Vec::new();
        if previewing {
            for buffer in 0..plan.buffers.len() {
                previews.extend(show::preview(&session.view(buffer)?)?);
            }
        }
        let changed = match session.monitor.registers() {
            Some([start, end]) if previewing && session.has_only_registers() => {
                registers::changed(start, end)?
            }
            _ => Vec::new(),
        };
        let mut views = self.views()?;
        views.extend(changed.iter().map(Shown::from));
        console::out_to(out, |out| {
            write!(out, "{}", session.output)?;
            if !session.output.is_empty() && !session.output.ends_with('\n') {
                writeln!(out)?;
            }
            views.iter().try_for_each(|view| show::print(out, view))?;
            previews
                .iter()
                .try_for_each(|preview| writeln!(out, "{preview}"))
        })?;
        Ok(previewing && previews.is_empty() && !plan.buffers.is_empty())
    }

    fn report_text(&self, completed: bool, more: Option<impl Display>) -> Result<()> {
        let is_diverted = |session: &Session| session.plan.claims.is_stdout_diverted;
        let out: &mut dyn Write = match self.session.as_ref().is_some_and(is_diverted) {
            true => &mut std::io::stderr(),
            false => &mut std::io::stdout(),
        };
        if self.write_results(completed, out)? {
            console::remark("no buffer changed");
        }
        if let Some(more) = more {
            console::out_to(out, |out| write!(out, "{more}"))?;
        } else if let Some(session) = self.session.as_ref().filter(|_| completed) {
            let verdict = if session.plan.checking.is_some() {
                "; nothing found"
            } else {
                ""
            };
            console::remark(format!(
                "{}: {} in {:.1} ms{verdict}",
                session.describe()?,
                plural(session.instructions, "instruction"),
                session.host_seconds * 1e3
            ));
        }
        Ok(())
    }

    fn report_json(&self, error: Option<&Error>, more: impl Serialize) -> Result<()> {
        let (session, views) = (self.session.as_ref(), self.views()?);
        let printed = views.iter().map(|&view| Printed {
            name: view.name,
            r#type: view.layout.element.name,
            shape: &view.layout.shape,
            values: view,
        });
        console::json(&Report {
            more,
            instructions: session.map_or(0, |session| session.instructions),
            host_seconds: session.map_or(0.0, |session| session.host_seconds),
            findings: error.map_or(&[], Error::findings),
            output: session.map_or("", |session| &session.output),
            printed: printed.collect(),
            failures: &self.failures,
            warnings: self.warnings(),
            error: error.map(Error::to_string),
        })
    }
}

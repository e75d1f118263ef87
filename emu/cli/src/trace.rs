//! `run --trace`: a line for each instruction, as text or as JSON.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use gcnemu::{Error, ErrorKind, Result};
use gcnemu_debug::{Traced, Written};
use gcnemu_expression::Space;
use serde_json::{Value, json};

use crate::data::array::has_extension;
use crate::output::{Claims, Destination, publish, publish_if_new};
use crate::session::Session;
use crate::{console, interrupt};

#[derive(Args)]
#[command(next_help_heading = "Tracing")]
pub struct Tracing {
    /// Write each instruction, with what it wrote, to a file; - is standard output
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// [default: jsonl for a file that ends in .jsonl or .json, and otherwise text]
    #[arg(long, value_name = "FORMAT", requires = "trace", ignore_case = true)]
    trace_format: Option<Format>,
    /// Trace only these workgroups [default: all]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = id, requires = "trace")]
    trace_workgroup: Vec<[u32; 3]>,
    /// Trace only these waves of each [default: all]
    #[arg(long, value_name = "N", value_delimiter = ',', requires = "trace")]
    trace_wave: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Jsonl,
}

fn id(text: &str) -> std::result::Result<[u32; 3], &'static str> {
    let ids = text.split(',').map(|id| id.trim().parse().ok());
    match ids.collect::<Option<Vec<u32>>>() {
        Some(ids) if ids.len() <= 3 => {
            Ok([0, 1, 2].map(|axis| ids.get(axis).copied().unwrap_or(0)))
        }
        _ => Err("give X[,Y[,Z]], each counting from 0"),
    }
}

fn space_name(space: Space) -> &'static str {
    match space {
        Space::Global => "global",
        Space::Lds => "lds",
        Space::Scratch => "scratch",
    }
}

fn as_text(traced: &Traced, line: &mut String) -> std::fmt::Result {
    let (
        [x, y, z],
        Traced {
            wave,
            offset,
            instruction,
            ..
        },
    ) = (traced.workgroup, traced);
    write!(line, "{x},{y},{z} w{wave} {offset:#x} {instruction}")?;
    let mut separator = " ;";
    for (name, written) in traced.registers {
        write!(line, "{} {name}=", std::mem::take(&mut separator))?;
        match written {
            Written::Scalar(value) => write!(line, "{value:x}")?,
            Written::Vector {
                lanes: u64::MAX,
                values,
            } if **values == [values[0]; 64] => write!(line, "[{:x}*64]", values[0])?,
            Written::Vector { lanes, values } => {
                line.push('[');
                for (lane, value) in values.iter().enumerate() {
                    match lanes >> lane & 1 {
                        0 => line.push_str("- "),
                        _ => write!(line, "{value:x} ")?,
                    }
                }
                line.replace_range(line.len() - 1.., "]");
            }
        }
    }
    for stored in traced.memory {
        write!(
            line,
            "{} {}",
            std::mem::take(&mut separator),
            space_name(stored.space)
        )?;
        if stored.space == Space::Scratch {
            write!(line, "[{}]", stored.lane)?;
        }
        write!(line, "@{:x}=[", stored.address)?;
        let size = if stored.bytes.len().is_multiple_of(4) {
            4
        } else {
            1
        };
        for unit in stored.bytes.chunks(size) {
            unit.iter()
                .rev()
                .try_for_each(|byte| write!(line, "{byte:02x}"))?;
            line.push(' ');
        }
        line.replace_range(line.len() - 1.., "]");
    }
    Ok(())
}

fn as_json(traced: &Traced, launch: usize) -> Value {
    let registers = traced.registers.iter().map(|(name, written)| {
        let value = match written {
            Written::Scalar(value) => json!(value),
            Written::Vector { lanes, values } => (0..64)
                .map(|lane| (lanes >> lane & 1 != 0).then_some(values[lane]))
                .collect(),
        };
        (name.clone(), value)
    });
    let memory = traced.memory.iter().map(|stored| {
        let bytes = String::from_iter(stored.bytes.iter().map(|byte| format!("{byte:02x}")));
        json!({"space": space_name(stored.space), "lane": stored.lane, "address": stored.address, "bytes": bytes})
    });
    json!({
        "launch": launch,
        "workgroup": traced.workgroup,
        "wave": traced.wave,
        "pc": traced.offset,
        "instruction": traced.instruction,
        "exec": format!("{:#018x}", traced.exec),
        "registers": Value::from_iter(registers),
        "memory": Value::from_iter(memory),
    })
}

impl Tracing {
    pub fn open(&self, path: &Path, claims: &mut Claims) -> Result<Destination> {
        let destination = claims.open("--trace", path)?;
        // Scripts expect the results after a trace in text.
        claims.is_stdout_diverted &= self.is_json(path);
        Ok(destination)
    }

    fn is_json(&self, path: &Path) -> bool {
        self.trace_format.map_or(
            has_extension(path, "jsonl") || has_extension(path, "json"),
            |format| format == Format::Jsonl,
        )
    }

    /// The trace of a kernel that faults is whole, and that is when it is wanted.
    pub fn run(&self, to: &Destination, session: &mut Session) -> Result<()> {
        let mut outcome = Ok(());
        let draft = to.draft(|out| self.write(&to.path, session, out).map(|it| outcome = it))?;
        match outcome.as_ref().map_err(Error::kind) {
            Ok(()) | Err(ErrorKind::Kernel) => publish([draft])?,
            Err(ErrorKind::Input) => {}
            Err(_) => publish_if_new([draft], "the run was cut short")?,
        }
        outcome
    }

    fn write(
        &self,
        path: &Path,
        session: &mut Session,
        out: &mut dyn Write,
    ) -> io::Result<Result<()>> {
        let is_json = self.is_json(path);
        let is_chosen = |id: [u32; 3], wave: usize| {
            (self.trace_workgroup.is_empty() || self.trace_workgroup.contains(&id))
                && (self.trace_wave.is_empty() || self.trace_wave.contains(&wave))
        };
        let (mut launches, mut lines, mut failure, mut line) = (0, 0u64, None, String::new());
        let outcome = session.run_by(&mut |mut ready, _, _| {
            let (name, monitor) = (ready.kernel.info().demangled(), ready.dispatch.monitor);
            let mut heading =
                (!is_json).then(|| format!("; launch {launches}: {}\n", name.escape_debug()));
            let launch = launches;
            (launches, ready.options) = (launches + 1, None);
            let mut write = |traced: &Traced| {
                line.clear();
                line.extend(heading.take());
                let _ = match is_json {
                    true => write!(line, "{}", as_json(traced, launch)),
                    false => as_text(traced, &mut line),
                };
                lines += 1;
                writeln!(out, "{line}")
                    .map_err(|error| Error::input(failure.insert(error).to_string()))
            };
            interrupt::during(monitor, || {
                gcnemu_debug::trace(ready, &is_chosen, &mut write)
            })
        });
        if lines == 0 && outcome.is_ok() {
            console::warn("no wave fits --trace-workgroup and --trace-wave, so the trace is empty");
        }
        match failure {
            // A reader that has had enough ends the run.
            Some(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Err(Error::new(
                ErrorKind::Interrupted,
                "the trace's reader has gone",
            ))),
            Some(error) => Err(error),
            None => Ok(outcome),
        }
    }
}

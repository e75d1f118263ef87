//! A kernel in `gcnemu info`, for people.

use std::fmt::Display;
use std::io::{self, Write};

use gcnemu::KernelInfo;
use gcnemu::inspect::{Example, Inspected, Requirements};
use gcnemu_device::{Processors, WAVE_SIZE};
use serde_json::Value;

use super::metadata::{self, Fields};
use crate::console::plural;

pub fn write_row(out: &mut dyn Write, label: &str, text: impl Display) -> io::Result<()> {
    writeln!(out, "  {label:11} {text}")
}

/// What the file states, such as `offset 8, const`.
fn stated(fields: Fields) -> String {
    let phrase = |(name, value): (&str, Value)| {
        let name = name.replace('_', " ");
        match value {
            Value::Null | Value::Bool(false) => None,
            Value::Bool(true) => Some(name),
            Value::String(text) => Some(format!("{name} {}", text.escape_debug())),
            value => Some(format!("{name} {value}")),
        }
    };
    Vec::from_iter(fields.into_iter().filter_map(phrase)).join(", ")
}

pub fn write_kernel(out: &mut dyn Write, kernel: Inspected) -> io::Result<()> {
    writeln!(out, "\n{}", kernel.info.signature())?;
    write_metadata(out, kernel)?;
    write_resources(out, kernel.info)?;
    let (size, occupancy) = kernel.occupancy();
    let (waves, limiter) = (plural(occupancy.waves_per_simd, "wave"), occupancy.limiter);
    let text = format!("{waves} a SIMD, limited by {limiter}, in workgroups of {size}");
    write_row(out, "occupancy", text)?;
    write_requirements(out, &kernel.requirements())
}

fn write_metadata(out: &mut dyn Write, kernel: Inspected) -> io::Result<()> {
    let definition = kernel.definition;
    let explicit = metadata::arguments(definition, false).zip(&kernel.info.parameters);
    for (index, (argument, parameter)) in explicit.enumerate() {
        let words = [parameter.type_name.as_deref(), parameter.name.as_deref()];
        let declaration = Vec::from_iter(words.into_iter().flatten()).join(" ");
        let (kind, size) = (super::kind(parameter), plural(parameter.size, "byte"));
        let details = stated(metadata::of_argument(argument));
        let text = format!("{declaration} ({kind}, {size}): {details}");
        write_row(out, &format!("argument {index}"), text.trim())?;
    }
    for argument in metadata::arguments(definition, true) {
        let (kind, size) = (argument.kind.name(), plural(argument.size, "byte"));
        let mut details = metadata::of_argument(argument);
        details.retain(|&(name, _)| name != "value_kind");
        write_row(
            out,
            "hidden",
            format!("{kind} ({size}): {}", stated(details)),
        )?;
    }
    match definition.arguments {
        Some(_) => write_row(out, "metadata", stated(metadata::of_kernel(definition)))?,
        None => write_row(out, "metadata", "none")?,
    }
    let mut debug = definition.metadata.debug.iter();
    debug.try_for_each(|debug| write_row(out, "debugger", stated(metadata::of_debugger(debug))))
}

fn write_resources(out: &mut dyn Write, kernel: &KernelInfo) -> io::Result<()> {
    let both = |sgprs, vgprs| format!("{}, {}", plural(sgprs, "SGPR"), plural(vgprs, "VGPR"));
    let mut registers = both(kernel.sgprs, kernel.vgprs);
    if kernel.agprs != 0 {
        registers += &format!(", {}", plural(kernel.agprs, "AGPR"));
    }
    let mut scratch = format!("{} bytes a work-item", kernel.scratch_bytes);
    if kernel.dynamic_stack {
        scratch += ", and a dynamic stack";
    }
    let workgroup = match kernel.required_workgroup_size {
        Some([x, y, z]) => format!("exactly {x},{y},{z}"),
        None => format!("at most {}", plural(kernel.max_workgroup_size, "work-item")),
    };
    let rows = [
        ("kernarg", plural(kernel.kernarg_bytes, "byte")),
        ("registers", registers),
        ("spills", both(kernel.sgpr_spills, kernel.vgpr_spills)),
        ("LDS", format!("{} bytes a workgroup", kernel.lds_bytes)),
        ("scratch", scratch),
        ("workgroup", format!("{workgroup}, in waves of {WAVE_SIZE}")),
    ];
    rows.into_iter()
        .try_for_each(|(label, text)| write_row(out, label, text))
}

fn write_requirements(out: &mut dyn Write, requirements: &Requirements) -> io::Result<()> {
    for need in &requirements.needs {
        match &need.example {
            Some(Example { address, text }) => {
                write_row(out, "needs", format!("{need}: `{text}` at {address:#x}"))?;
            }
            None => write_row(out, "needs", need)?,
        }
    }
    if !requirements.is_complete {
        write_row(
            out,
            "needs",
            "also what the functions need that it calls through pointers",
        )?;
    }
    let targets = requirements.targets();
    let names = Vec::from_iter(targets.iter().map(|processor| processor.name()));
    match names.as_slice() {
        [] => write_row(out, "targets", "none"),
        _ if targets == Processors::all() => write_row(out, "targets", "all"),
        _ => write_row(out, "targets", names.join(" ")),
    }
}

//! `gcnemu difftest`, on llvm-mc and on scripts that put known bugs into it.

pub mod assemblers;
pub mod files;
pub mod findings;
pub mod verdicts;

use serde_json::Value;

use crate::Scratch;

const LLVM: &str = "llvm-mc-22 -triple=amdgcn-amd-amdhsa -filetype=obj -mcpu=$3";
const WRAPPED: &str = "difftest 'sh wrapper.sh {input} {output} {target}'";

/// Makes [`WRAPPED`] an assembler that edits its source with sed. `tail` ends its command.
fn wrap(scratch: &Scratch, edits: &str, tail: &str) {
    scratch.write("edits.sed", edits);
    let script = format!("sed -E -f edits.sed \"$1\" | {LLVM} -o \"$2\" {tail}");
    scratch.write("wrapper.sh", script);
}

/// The report on the only target.
#[track_caller]
fn report(scratch: &Scratch, line: &str, status: i32) -> Value {
    let ran = scratch.gcnemu(&format!("{line} --json")).exits(status);
    ran.json()["targets"][0].take()
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

fn column<'a>(report: &'a Value, field: &str) -> Vec<&'a str> {
    findings(report).iter().map(|it| text(&it[field])).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The gravest finding whose `field` has this value.
#[track_caller]
fn finding<'a>(report: &'a Value, field: &str, value: impl Into<Value>) -> &'a Value {
    let value = value.into();
    let found = findings(report).iter().find(|it| it[field] == value);
    found.unwrap_or_else(|| panic!("no {field} is {value} in {report:#}"))
}

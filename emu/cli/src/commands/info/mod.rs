//! `gcnemu info`.

mod json;
mod metadata;
mod text;

use gcnemu::inspect::{self, Inspected};
use gcnemu::{Parameter, ParameterKind, Result};
use serde_json::{Value, json};

use crate::Status;
use crate::console::{self, plural};
use crate::options::InfoOptions;
use crate::plan::Plan;

pub fn info(options: &InfoOptions) -> Result<Status> {
    let result = describe(options);
    if let (Err(error), true) = (&result, options.json) {
        console::json(&json!({ "error": error.to_string() }))?;
    }
    result.map(|()| Status::Fine)
}

fn describe(options: &InfoOptions) -> Result<()> {
    let code = Plan::open(&options.input, &options.build)?.build()?;
    let chosen = (options.kernel.as_deref())
        .map(|name| code.kernel(Some(name)))
        .transpose()?;
    let is_chosen = |kernel: &Inspected| chosen.is_none_or(|info| std::ptr::eq(info, kernel.info));
    let mut kernels = inspect::kernels(&code).filter(is_chosen);
    let printf: Vec<&String> = inspect::printf_formats(&code).collect();
    let (target, version) = (code.target(), code.version());
    if options.json {
        let kernels: Vec<Value> = kernels.map(json::kernel).collect();
        return console::json(&json!({
            "target": target,
            "version": version,
            "printf": printf,
            "kernels": kernels,
        }));
    }
    console::out(|out| {
        let count = plural(code.kernels().len(), "kernel");
        writeln!(out, "{target}, code object version {version}, {count}")?;
        for format in printf {
            text::write_row(out, "printf", json!(format))?;
        }
        kernels.try_for_each(|kernel| text::write_kernel(out, kernel))
    })
}

fn kind(parameter: &Parameter) -> &'static str {
    match parameter.kind {
        ParameterKind::Value => "value",
        ParameterKind::Buffer => "buffer",
        ParameterKind::Local => "local",
        ParameterKind::Image => "image",
        ParameterKind::Sampler => "sampler",
        _ => "other",
    }
}

//! `gcnemu info`.

use std::io::{self, Write};

use gcnemu::{KernelInfo, Parameter, ParameterKind, Result};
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
    let kernels = match &options.kernel {
        Some(name) => std::slice::from_ref(code.kernel(Some(name))?),
        None => code.kernels(),
    };
    let (target, version) = (code.target(), code.version());
    if options.json {
        let kernels: Vec<Value> = kernels.iter().map(kernel_json).collect();
        return console::json(&json!({ "target": target, "version": version, "kernels": kernels }));
    }
    console::out(|out| {
        let count = plural(code.kernels().len(), "kernel");
        writeln!(out, "{target}, code object version {version}, {count}")?;
        kernels
            .iter()
            .try_for_each(|kernel| write_kernel(out, kernel))
    })
}

fn kind(parameter: &Parameter) -> &'static str {
    match parameter.kind {
        ParameterKind::Value => "value",
        ParameterKind::Buffer => "buffer",
        ParameterKind::Local => "local",
        _ => "other",
    }
}

fn write_kernel(out: &mut dyn Write, kernel: &KernelInfo) -> io::Result<()> {
    writeln!(out, "\n{}", kernel.signature())?;
    let mut row = |label: &str, text: String| writeln!(out, "  {label:12}{text}");
    for (index, parameter) in kernel.parameters.iter().enumerate() {
        let words = [parameter.type_name.as_deref(), parameter.name.as_deref()];
        let declaration = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let facts = format!("({}, {})", kind(parameter), plural(parameter.size, "byte"));
        row(
            &format!("argument {index}"),
            format!("{declaration} {facts}").trim().into(),
        )?;
    }
    row("kernarg", plural(kernel.kernarg_bytes, "byte"))?;
    let (sgprs, vgprs) = (plural(kernel.sgprs, "SGPR"), plural(kernel.vgprs, "VGPR"));
    row(
        "registers",
        match kernel.agprs {
            0 => format!("{sgprs}, {vgprs}"),
            agprs => format!("{sgprs}, {vgprs}, {}", plural(agprs, "AGPR")),
        },
    )?;
    let (sgprs, vgprs) = (
        plural(kernel.sgpr_spills, "SGPR"),
        plural(kernel.vgpr_spills, "VGPR"),
    );
    row("spills", format!("{sgprs}, {vgprs}"))?;
    row("LDS", format!("{} bytes a workgroup", kernel.lds_bytes))?;
    let stack = if kernel.dynamic_stack {
        ", and a dynamic stack"
    } else {
        ""
    };
    row(
        "scratch",
        format!("{} bytes a work-item{stack}", kernel.scratch_bytes),
    )?;
    row(
        "workgroup",
        match kernel.required_workgroup_size {
            Some([x, y, z]) => format!("exactly {x},{y},{z}"),
            None => format!("at most {}", plural(kernel.max_workgroup_size, "work-item")),
        },
    )
}

fn kernel_json(kernel: &KernelInfo) -> Value {
    let arguments = kernel.parameters.iter().map(|parameter| {
        json!({
            "name": parameter.name,
            "type": parameter.type_name,
            "kind": kind(parameter),
            "size": parameter.size,
        })
    });
    json!({
        "name": kernel.name,
        "signature": kernel.signature(),
        "arguments": arguments.collect::<Vec<_>>(),
        "kernarg_bytes": kernel.kernarg_bytes,
        "sgprs": kernel.sgprs,
        "vgprs": kernel.vgprs,
        "agprs": kernel.agprs,
        "sgpr_spills": kernel.sgpr_spills,
        "vgpr_spills": kernel.vgpr_spills,
        "lds_bytes": kernel.lds_bytes,
        "scratch_bytes": kernel.scratch_bytes,
        "dynamic_stack": kernel.dynamic_stack,
        "max_workgroup_size": kernel.max_workgroup_size,
        "required_workgroup_size": kernel.required_workgroup_size,
    })
}

//! A kernel in `gcnemu info --json`.

use gcnemu::inspect::{Inspected, Need};
use gcnemu_device::{Processors, WAVE_SIZE};
use gcnemu_object::Argument;
use serde_json::{Value, json};

use super::metadata::{self, Fields};

fn extended(mut object: Value, fields: Fields) -> Value {
    for (name, value) in fields {
        object[name] = value;
    }
    object
}

fn names(processors: Processors) -> Value {
    processors
        .iter()
        .map(|processor| processor.name())
        .collect()
}

fn argument(argument: &Argument, type_name: &Option<String>, kind: &str) -> Value {
    let basics = json!({
        "name": argument.name,
        "type": type_name,
        "kind": kind,
        "size": argument.size,
    });
    extended(basics, metadata::of_argument(argument))
}

fn need(need: &Need) -> Value {
    json!({
        "name": need.name,
        "amount": need.demand.map(|demand| demand.amount),
        "address": need.example.as_ref().map(|example| example.address),
        "instruction": need.example.as_ref().map(|example| &example.text),
        "targets": names(need.targets),
    })
}

pub fn kernel(kernel: Inspected) -> Value {
    let (info, definition) = (kernel.info, kernel.definition);
    let explicit = metadata::arguments(definition, false).zip(&info.parameters);
    let explicit = explicit
        .map(|(place, parameter)| argument(place, &parameter.type_name, super::kind(parameter)));
    let hidden = metadata::arguments(definition, true)
        .map(|place| argument(place, &place.type_name, "hidden"));
    let debug = definition.metadata.debug.as_ref();
    let (requirements, (workgroup_size, occupancy)) = (kernel.requirements(), kernel.occupancy());
    let facts = json!({
        "name": info.name,
        "signature": info.signature(),
        "arguments": explicit.collect::<Value>(),
        "hidden_arguments": hidden.collect::<Value>(),
        "kernarg_bytes": info.kernarg_bytes,
        "sgprs": info.sgprs,
        "vgprs": info.vgprs,
        "agprs": info.agprs,
        "sgpr_spills": info.sgpr_spills,
        "vgpr_spills": info.vgpr_spills,
        "lds_bytes": info.lds_bytes,
        "scratch_bytes": info.scratch_bytes,
        "dynamic_stack": info.dynamic_stack,
        "wavefront_size": WAVE_SIZE,
        "max_workgroup_size": info.max_workgroup_size,
        "required_workgroup_size": info.required_workgroup_size,
        "debug": debug.map(|debug| extended(json!({}), metadata::of_debugger(debug))),
        "occupancy": {
            "waves_per_simd": occupancy.waves_per_simd,
            "limited_by": occupancy.limiter.to_string(),
            "workgroup_size": workgroup_size,
        },
        "requirements": {
            "needs": requirements.needs.iter().map(need).collect::<Value>(),
            "targets": names(requirements.targets()),
            "complete": requirements.is_complete,
        },
    });
    extended(facts, metadata::of_kernel(definition))
}

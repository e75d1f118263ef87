//! A kernel's metadata as named values, from which both the text and the JSON are made.

use gcnemu_object::{Access, AddressSpace, Argument, DebugProperties, Kernel};
use serde_json::{Value, json};

/// A value is `null` where the file says nothing.
pub type Fields = Vec<(&'static str, Value)>;

macro_rules! fields {
    ($($name:literal: $value:expr,)*) => {
        vec![$(($name, json!($value))),*]
    };
}

/// The explicit arguments, or else the hidden ones.
pub fn arguments(kernel: &Kernel, hidden: bool) -> impl Iterator<Item = &Argument> {
    let all = kernel.arguments.iter().flatten();
    all.filter(move |argument| argument.kind.is_hidden() == hidden)
}

pub fn of_kernel(kernel: &Kernel) -> Fields {
    let metadata = &kernel.metadata;
    let max_workgroups = Some(metadata.max_workgroups).filter(|axes| *axes != [None; 3]);
    fields! {
        "symbol": metadata.symbol,
        "language": metadata.language,
        "language_version": metadata.language_version,
        "kernarg_alignment": metadata.kernarg_alignment,
        "workgroup_size_hint": metadata.workgroup_size_hint,
        "vector_type_hint": metadata.vector_type_hint,
        "runtime_handle": metadata.device_enqueue_symbol,
        "max_workgroups": max_workgroups,
        "uniform_workgroups": metadata.uniform_work_group_size,
    }
}

pub fn of_debugger(debug: &DebugProperties) -> Fields {
    fields! {
        "abi_version": debug.abi_version,
        "reserved_vgprs": debug.reserved_vgprs,
        "first_reserved_vgpr": debug.first_reserved_vgpr,
        "private_segment_buffer_sgpr": debug.private_segment_buffer_sgpr,
        "private_segment_offset_sgpr": debug.private_segment_offset_sgpr,
    }
}

/// All but its name, type and size.
pub fn of_argument(argument: &Argument) -> Fields {
    fields! {
        "value_kind": argument.kind.name(),
        "offset": argument.offset,
        "alignment": argument.alignment,
        "value_type": argument.value_type,
        "address_space": argument.address_space.map(AddressSpace::name),
        "pointee_alignment": argument.pointee_alignment,
        "access": argument.access.map(Access::name),
        "actual_access": argument.actual_access.map(Access::name),
        "const": argument.is_const,
        "restrict": argument.is_restrict,
        "volatile": argument.is_volatile,
        "pipe": argument.is_pipe,
    }
}

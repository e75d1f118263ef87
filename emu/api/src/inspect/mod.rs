//! All that is known of a kernel before it runs, for `gcnemu info`; and a wave's registers.
//!
//! Internal to gcnemu: this interface may change in any release.

#![allow(missing_docs)]

pub(crate) mod needs;
mod reach;
mod ready;

use gcnemu_device::{Occupancy, Resources, occupancy};
use gcnemu_isa_decode::Processor;
use gcnemu_object as object;

pub use crate::code_object::parse_target;
pub use gcnemu_check::Unwritten;
pub use gcnemu_core::{Addresses, HostBytes, Snapshot, half_from_single, single_from_half};
pub use needs::{Example, Need, Requirements};
pub use ready::Ready;

use crate::geometry::Geometry;
use crate::{CodeObject, KernelInfo, Launch, Parameter, Result, refusal};

#[derive(Clone, Copy)]
pub struct Inspected<'a> {
    pub info: &'a KernelInfo,
    pub definition: &'a object::Kernel,
    unit: &'a object::CodeObject,
}

/// In the order of [`CodeObject::kernels`].
pub fn kernels(code: &CodeObject) -> impl Iterator<Item = Inspected<'_>> {
    let places = code.0.places.iter().zip(code.kernels());
    places.map(|(&(unit, index), info)| {
        let unit = &code.0.units[unit];
        let definition = &unit.kernels()[index];
        Inspected {
            info,
            definition,
            unit,
        }
    })
}

/// One, or for a host program or library one for each of its source files.
pub fn units(code: &CodeObject) -> &[object::CodeObject] {
    &code.0.units
}

/// The printf calls, as the metadata spells them.
pub fn printf_formats(code: &CodeObject) -> impl Iterator<Item = &String> {
    code.0.units.iter().flat_map(|unit| unit.printf_formats())
}

/// The size of the variables that keep their values from one launch to the next.
pub fn global_variable_bytes(code: &CodeObject) -> u64 {
    let variables = code.0.units.iter().flat_map(|unit| {
        let symbols = unit.symbols().iter();
        symbols.filter(|symbol| unit.writable().contains(&symbol.offset))
    });
    variables.fold(0, |total, symbol| total.saturating_add(symbol.size))
}

/// The type of the numbers in `float`, `float4` or `float4*`, such as `f32`. A typedef or a struct
/// tells nothing.
pub fn declared_element(parameter: &Parameter) -> Option<&'static str> {
    let name = parameter.type_name.as_deref()?.trim();
    let name = name.strip_suffix('*').unwrap_or(name).trim_end();
    let name = name.strip_suffix(" const").unwrap_or(name);
    let vector = name.strip_prefix("HIP_vector_type<");
    let name = vector
        .and_then(|rest| rest.split(',').next())
        .unwrap_or(name);
    let widths = ["2", "3", "4", "8", "16"];
    let scalar = widths.iter().find_map(|width| name.strip_suffix(width));
    Some(
        match scalar.filter(|_| !name.contains('_')).unwrap_or(name) {
            "char" | "signed char" => "i8",
            "short" => "i16",
            "int" | "atomic_int" => "i32",
            "long" | "long long" | "atomic_long" => "i64",
            "uchar" | "unsigned char" => "u8",
            "ushort" | "unsigned short" => "u16",
            "uint" | "unsigned int" | "atomic_uint" => "u32",
            "ulong" | "unsigned long" | "unsigned long long" | "atomic_ulong" => "u64",
            "half" | "_Float16" | "__half" | "__half2" => "f16",
            "hip_bfloat16" | "__hip_bfloat16" | "std::bfloat16_t" => "bf16",
            "float" | "atomic_float" => "f32",
            "double" | "atomic_double" => "f64",
            _ => return None,
        },
    )
}

/// Why a kernel can never run in workgroups of this size with this much dynamic LDS.
pub fn check_workgroup(
    kernel: &KernelInfo,
    processor: Processor,
    block: [u32; 3],
    shared: u32,
) -> Result<()> {
    let geometry = Geometry::new(&Launch::workgroups(&[1], &block))?;
    let lds_bytes = u64::from(kernel.lds_bytes) + u64::from(shared);
    refusal::check_workgroup(kernel, processor, geometry, lds_bytes, &[])
}

impl Inspected<'_> {
    /// Decodes all the code that the kernel can reach.
    pub fn requirements(self) -> Requirements {
        Requirements::of(self.unit, self.definition, self.info)
    }

    /// The largest workgroup size that the kernel accepts, and its occupancy at that size.
    pub fn occupancy(self) -> (u32, Occupancy) {
        let info = self.info;
        let workgroup_size = info
            .required_work_items()
            .unwrap_or(info.max_workgroup_size);
        let resources = Resources {
            vgprs: info.vgprs,
            sgprs: info.sgprs,
            lds_bytes: info.lds_bytes,
            workgroup_size,
        };
        (
            workgroup_size,
            occupancy(self.unit.target().processor, resources),
        )
    }
}

//! The MessagePack metadata of version 3 and later.

use gcnemu_diagnostic::Result;
use serde::Deserialize;

use crate::elf::Elf;
use crate::{Access, AddressSpace, Argument, KernelKind, Metadata, ValueKind, corrupt};

const NT_AMDGPU_METADATA: u32 = 32;

/// The metadata of a whole file, of any version.
#[derive(Default)]
pub struct Described {
    pub kernels: Vec<DescribedKernel>,
    pub printf_formats: Vec<String>,
}

pub struct DescribedKernel {
    pub name: String,
    pub kind: KernelKind,
    pub arguments: Vec<Argument>,
    pub kernarg_bytes: u32,
    pub dynamic_stack: bool,
    pub metadata: Metadata,
}

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelMap>,
    #[serde(rename = "amdhsa.printf", default)]
    printf: Vec<String>,
}

#[derive(Deserialize)]
struct KernelMap {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    symbol: String,
    #[serde(rename = ".kind")]
    kind: Option<String>,
    #[serde(rename = ".language")]
    language: Option<String>,
    #[serde(rename = ".language_version")]
    language_version: Option<[u32; 2]>,
    #[serde(rename = ".args", default)]
    arguments: Vec<ArgumentMap>,
    #[serde(rename = ".reqd_workgroup_size")]
    required_workgroup_size: Option<[u32; 3]>,
    #[serde(rename = ".workgroup_size_hint")]
    workgroup_size_hint: Option<[u32; 3]>,
    #[serde(rename = ".vec_type_hint")]
    vector_type_hint: Option<String>,
    #[serde(rename = ".device_enqueue_symbol")]
    device_enqueue_symbol: Option<String>,
    #[serde(rename = ".kernarg_segment_size", default)]
    kernarg_bytes: u32,
    #[serde(rename = ".kernarg_segment_align")]
    kernarg_alignment: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    sgprs: Option<u32>,
    #[serde(rename = ".vgpr_count")]
    vgprs: Option<u32>,
    #[serde(rename = ".agpr_count")]
    agprs: Option<u32>,
    #[serde(rename = ".sgpr_spill_count", default)]
    sgpr_spills: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    vgpr_spills: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_workgroup_size: Option<u32>,
    // LLVM's manual and its code spell these differently.
    #[serde(rename = ".max_num_workgroups_x", alias = ".max_num_work_groups_x")]
    max_workgroups_x: Option<u32>,
    #[serde(rename = ".max_num_workgroups_y", alias = ".max_num_work_groups_y")]
    max_workgroups_y: Option<u32>,
    #[serde(rename = ".max_num_workgroups_z", alias = ".max_num_work_groups_z")]
    max_workgroups_z: Option<u32>,
    #[serde(rename = ".uniform_work_group_size", default)]
    uniform_work_group_size: u32,
    #[serde(rename = ".uses_dynamic_stack", default)]
    dynamic_stack: bool,
}

/// An argument under the keys of either format. Version 2 gives an alignment instead of an offset.
#[derive(Deserialize)]
pub struct ArgumentMap {
    #[serde(rename = ".name", alias = "Name")]
    name: Option<String>,
    #[serde(rename = ".type_name", alias = "TypeName")]
    type_name: Option<String>,
    #[serde(rename = ".offset")]
    offset: Option<u32>,
    #[serde(rename = "Align")]
    alignment: Option<u32>,
    #[serde(rename = ".size", alias = "Size")]
    size: u32,
    #[serde(rename = ".value_kind", alias = "ValueKind")]
    kind: String,
    #[serde(rename = ".value_type", alias = "ValueType")]
    value_type: Option<String>,
    #[serde(rename = ".pointee_align", alias = "PointeeAlign")]
    pointee_alignment: Option<u32>,
    #[serde(rename = ".address_space", alias = "AddrSpaceQual")]
    address_space: Option<String>,
    #[serde(rename = ".access", alias = "AccQual")]
    access: Option<String>,
    #[serde(rename = ".actual_access", alias = "ActualAccQual")]
    actual_access: Option<String>,
    #[serde(rename = ".is_const", alias = "IsConst", default)]
    is_const: bool,
    #[serde(rename = ".is_restrict", alias = "IsRestrict", default)]
    is_restrict: bool,
    #[serde(rename = ".is_volatile", alias = "IsVolatile", default)]
    is_volatile: bool,
    #[serde(rename = ".is_pipe", alias = "IsPipe", default)]
    is_pipe: bool,
}

pub fn read(elf: &Elf) -> Result<Described> {
    let mut described = Described::default();
    // A file linked from several objects has a note from each.
    for note in elf.notes("AMDGPU", NT_AMDGPU_METADATA) {
        let mut reader = rmp_serde::Deserializer::from_read_ref(note);
        reader.set_max_depth(32);
        let document = Document::deserialize(&mut reader)
            .map_err(|error| corrupt(format!("its metadata cannot be read: {error}")))?;
        described.printf_formats.extend(document.printf);
        for kernel in document.kernels {
            described.kernels.push(kernel.convert()?);
        }
    }
    Ok(described)
}

impl KernelMap {
    fn convert(self) -> Result<DescribedKernel> {
        let kind = match self.kind.as_deref() {
            None | Some("normal") => KernelKind::Normal,
            Some("init") => KernelKind::Init,
            Some("fini") => KernelKind::Fini,
            Some(other) => {
                let name = self.name;
                return Err(corrupt(format!("kernel `{name}` has the kind `{other}`")));
            }
        };
        Ok(DescribedKernel {
            kind,
            arguments: arguments(&self.name, self.arguments)?,
            name: self.name,
            kernarg_bytes: self.kernarg_bytes,
            dynamic_stack: self.dynamic_stack,
            metadata: Metadata {
                symbol: Some(self.symbol),
                language: self.language,
                language_version: self.language_version,
                kernarg_alignment: self.kernarg_alignment,
                sgprs: self.sgprs,
                vgprs: self.vgprs,
                agprs: self.agprs,
                sgpr_spills: self.sgpr_spills,
                vgpr_spills: self.vgpr_spills,
                max_workgroup_size: self.max_workgroup_size,
                required_workgroup_size: self.required_workgroup_size,
                workgroup_size_hint: self.workgroup_size_hint,
                max_workgroups: [
                    self.max_workgroups_x,
                    self.max_workgroups_y,
                    self.max_workgroups_z,
                ],
                uniform_work_group_size: self.uniform_work_group_size != 0,
                vector_type_hint: self.vector_type_hint,
                device_enqueue_symbol: self.device_enqueue_symbol,
                debug: None,
            },
        })
    }
}

pub fn arguments(kernel: &str, maps: Vec<ArgumentMap>) -> Result<Vec<Argument>> {
    let mut end = 0_u32;
    let mut arguments = Vec::with_capacity(maps.len());
    for (index, map) in maps.into_iter().enumerate() {
        let bad = |cause| corrupt(format!("argument {index} of kernel `{kernel}` {cause}"));
        let pointee_alignment = map.pointee_alignment.filter(|&alignment| alignment != 0);
        let mut alignments = map.alignment.into_iter().chain(pointee_alignment);
        if !alignments.all(u32::is_power_of_two) {
            return Err(bad("has an alignment that is not a power of two"));
        }
        let offset = (map.offset)
            .or_else(|| end.checked_next_multiple_of(map.alignment?))
            .ok_or_else(|| bad("has no offset"))?;
        end = offset.saturating_add(map.size);
        arguments.push(Argument {
            name: map.name,
            type_name: map.type_name,
            offset,
            size: map.size,
            alignment: map.alignment,
            kind: ValueKind::named(&map.kind),
            value_type: map.value_type,
            pointee_alignment,
            address_space: map.address_space.as_deref().and_then(AddressSpace::named),
            access: map.access.as_deref().and_then(Access::named),
            actual_access: map.actual_access.as_deref().and_then(Access::named),
            is_const: map.is_const,
            is_restrict: map.is_restrict,
            is_volatile: map.is_volatile,
            is_pipe: map.is_pipe,
        });
    }
    Ok(arguments)
}

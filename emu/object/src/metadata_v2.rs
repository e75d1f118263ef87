//! The YAML metadata of version 2.

use gcnemu_diagnostic::Result;
use serde::Deserialize;

use crate::elf::Elf;
use crate::metadata::{ArgumentMap, Described, DescribedKernel, arguments};
use crate::{DebugProperties, KernelKind, Metadata, corrupt};

const NT_AMD_HSA_METADATA: u32 = 10;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Document {
    #[serde(default)]
    printf: Vec<String>,
    #[serde(default)]
    kernels: Vec<KernelMap>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct KernelMap {
    name: String,
    symbol_name: Option<String>,
    language: Option<String>,
    language_version: Option<[u32; 2]>,
    #[serde(default)]
    attrs: Attributes,
    #[serde(default)]
    args: Vec<ArgumentMap>,
    #[serde(default)]
    code_props: CodeProperties,
    debug_props: Option<DebugProperties>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Attributes {
    reqd_work_group_size: Option<[u32; 3]>,
    work_group_size_hint: Option<[u32; 3]>,
    vec_type_hint: Option<String>,
    runtime_handle: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct CodeProperties {
    kernarg_segment_size: u32,
    kernarg_segment_align: Option<u32>,
    max_flat_work_group_size: Option<u32>,
    is_dynamic_call_stack: bool,
    #[serde(rename = "NumSGPRs")]
    sgprs: Option<u32>,
    #[serde(rename = "NumVGPRs")]
    vgprs: Option<u32>,
    #[serde(rename = "NumSpilledSGPRs")]
    sgpr_spills: u32,
    #[serde(rename = "NumSpilledVGPRs")]
    vgpr_spills: u32,
}

pub fn read(elf: &Elf) -> Result<Described> {
    let mut described = Described::default();
    for note in elf.notes("AMD", NT_AMD_HSA_METADATA) {
        let text = note.split(|&byte| byte == 0).next().unwrap_or_default();
        // The default budget ends at about a thousand kernels. Without aliases a document cannot
        // have more nodes than bytes.
        let options = serde_saphyr::options! {
            with_snippet: false,
            budget: serde_saphyr::budget! {
                max_nodes: text.len() + 1,
                max_events: 2 * text.len() + 16,
                max_aliases: 0,
            },
        };
        let document: Document = serde_saphyr::from_slice_with_options(text, options)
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
        let (attributes, code) = (self.attrs, self.code_props);
        Ok(DescribedKernel {
            kind: KernelKind::Normal,
            arguments: arguments(&self.name, self.args)?,
            name: self.name,
            kernarg_bytes: code.kernarg_segment_size,
            dynamic_stack: code.is_dynamic_call_stack,
            metadata: Metadata {
                symbol: self.symbol_name,
                language: self.language,
                language_version: self.language_version,
                kernarg_alignment: code.kernarg_segment_align,
                sgprs: code.sgprs,
                vgprs: code.vgprs,
                sgpr_spills: code.sgpr_spills,
                vgpr_spills: code.vgpr_spills,
                max_workgroup_size: code.max_flat_work_group_size,
                required_workgroup_size: attributes.reqd_work_group_size,
                workgroup_size_hint: attributes.work_group_size_hint,
                vector_type_hint: attributes.vec_type_hint,
                device_enqueue_symbol: attributes.runtime_handle,
                debug: self.debug_props,
                ..Metadata::default()
            },
        })
    }
}

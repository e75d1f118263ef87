//! A kernel, in one model for every code-object version.

use crate::Descriptor;

/// The largest kernarg segment that is accepted. Real runtimes allow a few KiB.
pub const MAX_KERNARG_BYTES: u32 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub name: String,
    pub kind: KernelKind,
    pub descriptor_offset: u64,
    /// The first instruction. A kernel that preloads arguments starts 256 bytes later when they
    /// have been preloaded.
    pub entry_offset: u64,
    pub descriptor: Descriptor,
    /// Explicit and hidden arguments, all inside the kernarg segment. `None` without metadata.
    pub arguments: Option<Vec<Argument>>,
    /// All defaults for a kernel without metadata.
    pub metadata: Metadata,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KernelKind {
    #[default]
    Normal,
    /// Runs once after loading.
    Init,
    /// Runs once before unloading.
    Fini,
}

/// What the compiler says about a kernel, besides its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// The descriptor's symbol: `name.kd`, or `name@kd` in version 2.
    pub symbol: Option<String>,
    pub language: Option<String>,
    pub language_version: Option<[u32; 2]>,
    pub kernarg_alignment: Option<u32>,
    /// Registers used, not rounded up. Since gfx908, `vgprs` allows for the AGPRs too.
    pub sgprs: Option<u32>,
    pub vgprs: Option<u32>,
    pub agprs: Option<u32>,
    pub sgpr_spills: u32,
    pub vgpr_spills: u32,
    pub max_workgroup_size: Option<u32>,
    pub required_workgroup_size: Option<[u32; 3]>,
    pub workgroup_size_hint: Option<[u32; 3]>,
    pub max_workgroups: [Option<u32>; 3],
    /// Whether the code assumes that no workgroup is partial. Stated from version 5 on.
    pub uniform_work_group_size: bool,
    pub vector_type_hint: Option<String>,
    pub device_enqueue_symbol: Option<String>,
    /// Version 2's `DebugProps`.
    pub debug: Option<DebugProperties>,
}

/// The registers that a version 2 kernel sets aside for a debugger.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default)]
pub struct DebugProperties {
    #[serde(rename = "DebuggerABIVersion")]
    pub abi_version: Option<[u32; 2]>,
    #[serde(rename = "ReservedNumVGPRs")]
    pub reserved_vgprs: u32,
    #[serde(rename = "ReservedFirstVGPR")]
    pub first_reserved_vgpr: Option<u32>,
    #[serde(rename = "PrivateSegmentBufferSGPR")]
    pub private_segment_buffer_sgpr: Option<u32>,
    #[serde(rename = "WavefrontPrivateSegmentOffsetSGPR")]
    pub private_segment_offset_sgpr: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    pub name: Option<String>,
    pub type_name: Option<String>,
    pub offset: u32,
    pub size: u32,
    /// Only version 2 states it, in place of the offset.
    pub alignment: Option<u32>,
    pub kind: ValueKind,
    /// Such as `F32` or `struct`, which only old compilers state.
    pub value_type: Option<String>,
    /// The alignment of a dynamic LDS pointer's block: a power of two.
    pub pointee_alignment: Option<u32>,
    pub address_space: Option<AddressSpace>,
    /// The access that the source declares.
    pub access: Option<Access>,
    /// The access that the code makes.
    pub actual_access: Option<Access>,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    pub is_pipe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
    Generic,
    Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// Whether two names are the same but for style: version 2 writes `ByValue` for `by_value`.
fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        let bytes = name.bytes().filter(|&byte| byte != b'_');
        bytes.map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

fn named<T: Clone>(names: &[(&str, T)], name: &str) -> Option<T> {
    let exact = names.iter().find(|(known, _)| *known == name);
    let found = exact.or_else(|| names.iter().find(|(known, _)| same_name(known, name)));
    found.map(|(_, value)| value.clone())
}

macro_rules! names {
    ($type:ty: $($value:ident $name:literal,)*) => {
        impl $type {
            pub const NAMES: &[&str] = &[$($name),*];

            pub(crate) fn named(name: &str) -> Option<Self> {
                named(&[$(($name, Self::$value)),*], name)
            }

            /// The name that version 3 and later use.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$value => $name,)*
                }
            }
        }
    };
}

names! {
    AddressSpace:
    Private "private",
    Global "global",
    Constant "constant",
    Local "local",
    Generic "generic",
    Region "region",
}

names! {
    Access:
    ReadOnly "read_only",
    WriteOnly "write_only",
    ReadWrite "read_write",
}

macro_rules! value_kinds {
    ($($kind:ident $name:literal,)*) => {
        /// How an argument is set up: the metadata's `.value_kind`.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum ValueKind {
            $($kind,)*
            Unknown(String),
        }

        impl ValueKind {
            pub const NAMES: &[&str] = &[$($name),*];

            pub(crate) fn named(name: &str) -> Self {
                const NAMES: &[(&str, ValueKind)] = &[$(($name, ValueKind::$kind),)*];
                named(NAMES, name).unwrap_or_else(|| Self::Unknown(name.into()))
            }

            /// The name that version 3 and later use.
            pub fn name(&self) -> &str {
                match self {
                    $(Self::$kind => $name,)*
                    Self::Unknown(name) => name,
                }
            }
        }
    };
}

value_kinds! {
    ByValue "by_value",
    GlobalBuffer "global_buffer",
    DynamicSharedPointer "dynamic_shared_pointer",
    Sampler "sampler",
    Image "image",
    Pipe "pipe",
    Queue "queue",
    HiddenGlobalOffsetX "hidden_global_offset_x",
    HiddenGlobalOffsetY "hidden_global_offset_y",
    HiddenGlobalOffsetZ "hidden_global_offset_z",
    HiddenNone "hidden_none",
    HiddenPrintfBuffer "hidden_printf_buffer",
    HiddenHostcallBuffer "hidden_hostcall_buffer",
    HiddenDefaultQueue "hidden_default_queue",
    HiddenCompletionAction "hidden_completion_action",
    HiddenMultigridSyncArg "hidden_multigrid_sync_arg",
    HiddenBlockCountX "hidden_block_count_x",
    HiddenBlockCountY "hidden_block_count_y",
    HiddenBlockCountZ "hidden_block_count_z",
    HiddenGroupSizeX "hidden_group_size_x",
    HiddenGroupSizeY "hidden_group_size_y",
    HiddenGroupSizeZ "hidden_group_size_z",
    HiddenRemainderX "hidden_remainder_x",
    HiddenRemainderY "hidden_remainder_y",
    HiddenRemainderZ "hidden_remainder_z",
    HiddenGridDims "hidden_grid_dims",
    HiddenHeapV1 "hidden_heap_v1",
    HiddenDynamicLdsSize "hidden_dynamic_lds_size",
    HiddenPrivateBase "hidden_private_base",
    HiddenSharedBase "hidden_shared_base",
    HiddenQueuePtr "hidden_queue_ptr",
}

impl ValueKind {
    /// Whether the runtime supplies the argument, rather than the caller.
    pub fn is_hidden(&self) -> bool {
        self.name().starts_with("hidden_") || self.name().starts_with("Hidden")
    }
}

//! What a code object says about a kernel.

use gcnemu_compile::{demangled, parameter_types};
use gcnemu_object::{self as object, AddressSpace, ValueKind};

/// A kernel's signature and resources.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Its name, as the code object spells it.
    pub name: String,
    /// The parameters that a launch supplies. Empty if [`has_metadata`](Self::has_metadata) is not set.
    pub parameters: Vec<Parameter>,
    /// Without metadata the parameters are unknown, and arguments are laid out in order, as C would.
    pub has_metadata: bool,
    /// The scalar registers that it uses.
    pub sgprs: u32,
    /// The vector registers that it uses. From gfx90a on, this includes its AGPRs.
    pub vgprs: u32,
    /// The accumulation registers that it uses.
    pub agprs: u32,
    /// How often the compiler spilled a scalar register.
    pub sgpr_spills: u32,
    /// How often the compiler spilled a vector register.
    pub vgpr_spills: u32,
    /// The LDS of a workgroup, before any that the launch adds.
    pub lds_bytes: u32,
    /// The private memory of a work-item, before any dynamic stack.
    pub scratch_bytes: u32,
    /// Whether its stack may outgrow `scratch_bytes`, as with recursion.
    pub dynamic_stack: bool,
    /// The size of its arguments, hidden ones included.
    pub kernarg_bytes: u32,
    /// The most work-items that a workgroup may have.
    pub max_workgroup_size: u32,
    /// The only workgroup size that it accepts, if it has one.
    pub required_workgroup_size: Option<[u32; 3]>,
    /// Whether it was compiled on the promise that no workgroup is partial.
    pub whole_workgroups_only: bool,
}

/// One explicit parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name, if the compiler kept it.
    pub name: Option<String>,
    /// Its type in the source, such as `float*`, if the compiler kept it.
    pub type_name: Option<String>,
    /// The kind of argument that it takes.
    pub kind: ParameterKind,
    /// Its bytes among the kernel's arguments.
    pub size: u32,
    qualifier: &'static str,
}

/// The kind of argument that a [`Parameter`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// A scalar, a vector or a struct.
    Value,
    /// A pointer to global or constant memory.
    Buffer,
    /// A pointer to LDS.
    Local,
    /// An image.
    Image,
    /// A sampler.
    Sampler,
    /// A pipe or a queue.
    Other,
}

impl KernelInfo {
    pub(crate) fn new(kernel: &object::Kernel, largest_workgroup: u32) -> KernelInfo {
        let (descriptor, metadata) = (&kernel.descriptor, &kernel.metadata);
        let explicit = kernel
            .arguments
            .iter()
            .flatten()
            .filter(|argument| !argument.kind.is_hidden());
        let stated_size = metadata.max_workgroup_size.filter(|&size| size != 0);
        let mut parameters = Vec::from_iter(explicit.map(Parameter::new));
        // HIP's metadata has no types, but a mangled name has.
        if parameters.iter().all(|one| one.type_name.is_none())
            && let Some(types) = parameter_types(&kernel.name)
            && types.len() == parameters.len()
        {
            for (parameter, type_name) in parameters.iter_mut().zip(types) {
                (parameter.type_name, parameter.qualifier) = (Some(type_name), "");
            }
        }
        KernelInfo {
            name: kernel.name.clone(),
            parameters,
            has_metadata: kernel.arguments.is_some(),
            sgprs: metadata.sgprs.unwrap_or(descriptor.sgprs),
            vgprs: metadata.vgprs.unwrap_or(descriptor.vgprs),
            agprs: metadata.agprs.unwrap_or(0),
            sgpr_spills: metadata.sgpr_spills,
            vgpr_spills: metadata.vgpr_spills,
            lds_bytes: descriptor.lds_bytes,
            scratch_bytes: descriptor.scratch_bytes,
            dynamic_stack: descriptor.dynamic_stack,
            kernarg_bytes: descriptor.kernarg_bytes,
            max_workgroup_size: stated_size
                .unwrap_or(largest_workgroup)
                .min(largest_workgroup),
            whole_workgroups_only: metadata.uniform_work_group_size,
            required_workgroup_size: metadata
                .required_workgroup_size
                .filter(|size| *size != [0; 3]),
        }
    }

    pub(crate) fn required_work_items(&self) -> Option<u32> {
        let sides = self.required_workgroup_size?;
        Some(sides.into_iter().fold(1, u32::saturating_mul))
    }

    /// What messages call it, such as `ns::add<float>`.
    #[doc(hidden)]
    pub fn demangled(&self) -> String {
        demangled(&self.name)
    }

    /// Such as `saxpy(global float* y, float a)`.
    pub fn signature(&self) -> String {
        let parameters: Vec<String> = self.parameters.iter().map(Parameter::declaration).collect();
        format!(
            "{}({})",
            self.demangled(),
            if self.has_metadata {
                parameters.join(", ")
            } else {
                "…".to_owned()
            }
        )
    }
}

impl Parameter {
    fn new(argument: &object::Argument) -> Parameter {
        let (kind, qualifier) = match (&argument.kind, argument.address_space) {
            (ValueKind::ByValue, _) => (ParameterKind::Value, ""),
            (ValueKind::GlobalBuffer, Some(AddressSpace::Constant)) => {
                (ParameterKind::Buffer, "constant ")
            }
            (ValueKind::GlobalBuffer, _) if argument.is_const => {
                (ParameterKind::Buffer, "global const ")
            }
            (ValueKind::GlobalBuffer, _) => (ParameterKind::Buffer, "global "),
            (ValueKind::DynamicSharedPointer, _) => (ParameterKind::Local, "local "),
            (ValueKind::Image, _) => (ParameterKind::Image, ""),
            (ValueKind::Sampler, _) => (ParameterKind::Sampler, ""),
            _ => (ParameterKind::Other, ""),
        };
        Parameter {
            name: argument.name.clone(),
            type_name: argument.type_name.clone(),
            kind,
            size: argument.size,
            qualifier,
        }
    }

    pub(crate) fn declaration(&self) -> String {
        let type_name = self.type_name.clone().unwrap_or_else(|| match self.kind {
            ParameterKind::Buffer | ParameterKind::Local => "void*".to_owned(),
            _ => format!("<{} bytes>", self.size),
        });
        let name = self
            .name
            .as_ref()
            .map(|name| format!(" {name}"))
            .unwrap_or_default();
        format!("{}{type_name}{name}", self.qualifier)
    }
}

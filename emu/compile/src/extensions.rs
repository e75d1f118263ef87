//! The optional parts of OpenCL C that work on each processor, and the macros that announce them.

use std::collections::BTreeSet;

use gcnemu_isa_decode::{Generation, Processor};

#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Images,
    Halves,
    /// Generic pointers.
    Flat,
    /// `amd_qsad` compiles for gfx6 too, where its opcode is another instruction.
    PackedSad,
}

impl Needs {
    pub fn is_met_by(self, processor: Processor) -> bool {
        let generation = processor.generation();
        match self {
            Needs::Nothing => true,
            Needs::Images => generation < Generation::Cdna3,
            Needs::Halves => generation >= Generation::Gfx8,
            Needs::Flat | Needs::PackedSad => generation > Generation::Gfx6,
        }
    }
}

const EXTENSIONS: &[(&str, Needs)] = &[
    ("cl_khr_byte_addressable_store", Needs::Nothing),
    ("cl_khr_global_int32_base_atomics", Needs::Nothing),
    ("cl_khr_global_int32_extended_atomics", Needs::Nothing),
    ("cl_khr_local_int32_base_atomics", Needs::Nothing),
    ("cl_khr_local_int32_extended_atomics", Needs::Nothing),
    ("cl_khr_int64_base_atomics", Needs::Nothing),
    ("cl_khr_int64_extended_atomics", Needs::Nothing),
    ("cl_khr_fp64", Needs::Nothing),
    ("cl_khr_fp16", Needs::Halves),
    ("cl_khr_3d_image_writes", Needs::Images),
    ("cl_khr_depth_images", Needs::Images),
    ("cl_khr_subgroups", Needs::Nothing),
    ("cl_amd_media_ops", Needs::Nothing),
    ("cl_amd_media_ops2", Needs::PackedSad),
];

const FEATURES: &[(&str, Needs)] = &[
    ("__opencl_c_int64", Needs::Nothing),
    ("__opencl_c_fp64", Needs::Nothing),
    ("__opencl_c_images", Needs::Images),
    ("__opencl_c_3d_image_writes", Needs::Images),
    ("__opencl_c_read_write_images", Needs::Images),
    ("__opencl_c_generic_address_space", Needs::Flat),
    ("__opencl_c_program_scope_global_variables", Needs::Nothing),
    // The device libraries' atomic functions take generic pointers, which gfx6 has only if
    // they are optimised away.
    ("__opencl_c_atomic_order_acq_rel", Needs::Flat),
    ("__opencl_c_atomic_order_seq_cst", Needs::Flat),
    ("__opencl_c_atomic_scope_device", Needs::Flat),
    ("__opencl_c_atomic_scope_all_devices", Needs::Flat),
    ("__opencl_c_subgroups", Needs::Nothing),
    ("__opencl_c_work_group_collective_functions", Needs::Nothing),
];

/// clang announces these for all of OpenCL C 2.0.
const NEVER: [&str; 2] = ["__opencl_c_pipes", "__opencl_c_device_enqueue"];

/// These need nothing of the device, and stay on.
const CLANGS_OWN: [&str; 6] = [
    "cl_clang_storage_class_specifiers",
    "__cl_clang_bitfields",
    "__cl_clang_function_pointers",
    "__cl_clang_function_scope_local_variables",
    "__cl_clang_non_portable_kernel_param_types",
    "__cl_clang_variadic_functions",
];

/// Switching off the first switches off the second, or clang would refuse the combination.
const DEPENDENTS: &[(&str, &str)] = &[
    ("cl_khr_fp64", "__opencl_c_fp64"),
    ("__opencl_c_fp64", "cl_khr_fp64"),
    ("cl_khr_subgroups", "__opencl_c_subgroups"),
    ("__opencl_c_subgroups", "cl_khr_subgroups"),
    ("cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"),
    ("__opencl_c_3d_image_writes", "cl_khr_3d_image_writes"),
    ("__opencl_c_images", "cl_khr_3d_image_writes"),
    ("__opencl_c_images", "__opencl_c_3d_image_writes"),
    ("__opencl_c_images", "__opencl_c_read_write_images"),
];

/// The extensions of the kernel language that work on `processor`.
pub fn extensions(processor: Processor) -> Vec<&'static str> {
    available(EXTENSIONS, processor)
}

/// The optional features of OpenCL C 3.0 that work on `processor`.
pub fn features(processor: Processor) -> Vec<&'static str> {
    available(FEATURES, processor)
}

fn available(table: &[(&'static str, Needs)], processor: Processor) -> Vec<&'static str> {
    let met = table.iter().filter(|row| row.1.is_met_by(processor));
    met.map(|row| row.0).collect()
}

/// The extensions and features of one build.
pub struct Enabled<'a> {
    names: BTreeSet<&'a str>,
    processor: Processor,
}

impl<'a> Enabled<'a> {
    /// The processor's own, after the changes that `-cl-ext` asks for.
    pub fn new(processor: Processor, changes: &'a [(bool, String)]) -> Enabled<'a> {
        let all = || extensions(processor).into_iter().chain(features(processor));
        let mut names = BTreeSet::from_iter(all());
        for (on, name) in changes {
            let dependents = DEPENDENTS.iter().filter(|pair| pair.0 == name);
            let group = dependents.map(|pair| pair.1).chain([name.as_str()]);
            match (on, name.as_str()) {
                (true, "all") => names.extend(all()),
                (false, "all") => names.retain(|name| *name == "__opencl_c_int64"),
                (true, _) => names.extend(group),
                (false, _) => group.for_each(|name| _ = names.remove(name)),
            }
        }
        Enabled { names, processor }
    }

    /// clang's options. It defines only some of the macros itself, and which depends on its release.
    pub fn arguments(&self, has_features: bool) -> Vec<String> {
        let mut list = "-cl-ext=-all".to_owned();
        list.extend(CLANGS_OWN.map(|name| format!(",+{name}")));
        // The type `half` works everywhere, although its built-in functions do not.
        if !Needs::Halves.is_met_by(self.processor) {
            list += ",+cl_khr_fp16";
        }
        list.extend(self.names.iter().map(|name| format!(",+{name}")));
        let mut words = vec!["-Xclang".into(), list, "-D__OPENCL_VERSION__=300".into()];
        if self.names.contains("__opencl_c_images") {
            words.push("-D__IMAGE_SUPPORT__=1".into());
        }
        let macros = self.names.iter();
        let macros = macros.filter(|name| has_features || !name.starts_with("__opencl_c_"));
        words.extend(macros.map(|name| format!("-D{name}=1")));
        words
    }

    /// A header that takes back what clang announces without being asked.
    pub fn retractions(&self) -> String {
        let known = EXTENSIONS.iter().chain(FEATURES).map(|row| row.0);
        let absent = known.chain(NEVER).filter(|name| !self.names.contains(name));
        // OpenCL C 2.0 always has generic pointers, and its built-in functions depend on this macro.
        let absent = absent.filter(|name| *name != "__opencl_c_generic_address_space");
        let lines = absent.map(|name| format!("#undef {name}\n"));
        String::from("#pragma clang system_header\n") + &String::from_iter(lines)
    }
}

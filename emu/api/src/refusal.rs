//! Refuses what a target cannot run, naming all that is missing at once.

use gcnemu_isa_decode::{Processor, Target};

use crate::geometry::{Geometry, spelt};
use crate::inspect::{self, needs};
use crate::{CodeObject, Error, Kernel, KernelInfo, Result};

/// `lds_bytes` is all the LDS of a workgroup.
pub(crate) fn check_launch(kernel: &Kernel, geometry: Geometry, lds_bytes: u64) -> Result<()> {
    let (info, processor) = (kernel.info(), kernel.unit().target().processor);
    check_workgroup(
        info,
        processor,
        geometry,
        lds_bytes,
        &kernel.foreign_needs(),
    )
}

pub(crate) fn check_workgroup(
    info: &KernelInfo,
    processor: Processor,
    geometry: Geometry,
    lds_bytes: u64,
    foreign_needs: &[needs::Need],
) -> Result<()> {
    let demands = needs::demands(info, lds_bytes, geometry.workgroup_size());
    let mut causes = Vec::from_iter(wrong_workgroup(info, geometry));
    causes.extend(
        demands
            .into_iter()
            .filter_map(|demand| needs::shortfall(demand, processor)),
    );
    causes.extend(
        foreign_needs
            .iter()
            .filter_map(|need| need.shortfall(processor)),
    );
    let headline = || format!("kernel `{}` cannot be launched", info.demangled());
    match causes.as_slice() {
        [] => Ok(()),
        [only] => Err(Error::input(format!("{}: {only}", headline()))),
        _ => Err(causes
            .into_iter()
            .fold(Error::input(headline()), Error::note)),
    }
}

/// Why the kernel itself does not take workgroups of this size.
fn wrong_workgroup(kernel: &KernelInfo, geometry: Geometry) -> Option<String> {
    let given = || spelt(&geometry.block[..geometry.dimensions as usize]);
    match (kernel.required_workgroup_size, kernel.max_workgroup_size) {
        (Some(required), _) if required != geometry.block => Some(format!(
            "it requires workgroups of {}, not {}",
            spelt(&required),
            given()
        )),
        (_, most @ ..1024) if geometry.workgroup_size() > most => Some(format!(
            "it takes workgroups of at most {most} work-items, not {}; \
             `__attribute__((amdgpu_flat_work_group_size(1, 1024)))` raises that limit",
            given()
        )),
        _ => None,
    }
}

/// For code that was built for another target than the one that is wanted.
pub(crate) fn wrong_target(code: &CodeObject, wanted: Target) -> Error {
    const KERNELS_LISTED: usize = 5;
    let mut lacking = inspect::kernels(code).filter_map(|kernel| {
        let needs = kernel.requirements().needs;
        let causes = needs
            .iter()
            .filter_map(|need| need.shortfall(wanted.processor));
        let lines = causes.map(|cause| format!("kernel `{}`: {cause}", kernel.info.demangled()));
        Some(Vec::from_iter(lines)).filter(|lines| !lines.is_empty())
    });
    let mut notes: Vec<String> = lacking.by_ref().take(KERNELS_LISTED).flatten().collect();
    if notes.is_empty() {
        notes.push(format!("build it again for {wanted}"));
    } else if lacking.next().is_some() {
        notes.push("`gcnemu info` shows what its other kernels need".into());
    }
    let error = Error::input(format!(
        "the code object is for {}, not {wanted}",
        code.target()
    ));
    notes.into_iter().fold(error, Error::note)
}

//! Code objects, bundles, printf, compiling and occupancy, against LLVM's tools and glibc.

mod bundles;
mod compiling;
mod damage;
mod descriptors;
mod environment;
mod linking;
mod metadata;
mod modules;
mod occupancy;
mod printf;
mod spirv;
mod support;

fn main() {
    environment::serve_as_child();
    let topics = [
        bundles::trials(),
        compiling::trials(),
        damage::trials(),
        descriptors::trials(),
        environment::trials(),
        linking::trials(),
        metadata::trials(),
        modules::trials(),
        spirv::trials(),
        occupancy::trials(),
        printf::trials(),
    ];
    gcnemu_conformance::run_trials(topics.into_iter().flatten().collect())
}

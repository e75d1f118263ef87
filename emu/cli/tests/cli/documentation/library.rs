//! The Rust of the README, which also opens the crate's documentation. It needs clang, and a
//! doctest cannot be ignored for the lack of a tool, so it runs here.

use gcnemu_conformance::{Failed, TOOLCHAIN, Trial, trial};

use super::page::Page;
use crate::scratch::repository;

#[rustfmt::skip]
fn example() -> Result<(), Failed> {
    use gcnemu::{BuildOptions, CodeObject, Gpu, Launch};

    let source = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }";
    let code = CodeObject::compile(source, &BuildOptions::new().target("gfx906"))?;
    let mut gpu = Gpu::new()?;
    let kernel = gpu.load(&code)?.kernel("scale")?;
    let x = gpu.upload(&[1.5f32; 256])?;
    gpu.launch(&kernel, &Launch::workgroups(&[4], &[64]).arg(x).arg(2.0f32))?;
    assert_eq!(gpu.download::<f32>(x)?, [3.0; 256]);
    Ok(())
}

fn is_here(block: &str) {
    let squeezed = |text: &str| {
        let lines = text
            .lines()
            .map(|it| it.trim_start_matches([' ', '/', '!']));
        String::from_iter(lines.filter(|line| !line.starts_with("# ")))
    };
    let this = squeezed(include_str!("library.rs"));
    assert!(this.contains(&squeezed(block)), "no test runs:\n{block}");
}

pub fn trial_of_example() -> Trial {
    trial("documentation::library", TOOLCHAIN, || {
        for page in Page::all() {
            let blocks = page.blocks("rust").into_iter();
            blocks.filter(|it| it.contains("gcnemu")).for_each(is_here);
        }
        for entry in repository().join("emu/api/src").read_dir()? {
            let text = std::fs::read_to_string(entry?.path()).unwrap_or_default();
            let blocks = text.split("```").filter_map(|it| it.split_once('\n'));
            for (_, block) in blocks.filter(|it| ["no_run", "ignore"].contains(&it.0)) {
                is_here(block);
            }
        }
        example()
    })
}

//! Real code: every function of Debian's rocRAND, for each of its wave64 targets.

use std::{env, fs};

use gcnemu_conformance::{Failed, Trial, trial};
use gcnemu_isa_decode::{Target, TargetError, decode};
use gcnemu_object::bundle::Bundles;
use gcnemu_object::{CodeObject, SymbolKind};

use crate::report::note;

pub fn test() -> Trial {
    let path = format!("/usr/lib/{}-linux-gnu/librocrand.so.1", env::consts::ARCH);
    trial("rocrand", &[&path.clone()], move || check(&path))
}

fn check(path: &str) -> Result<(), Failed> {
    let file = fs::read(path)?;
    let bundles = Bundles::find(&file)?.ok_or("no bundles")?;
    let (mut targets, mut kernels, mut instructions) = (0, 0, 0);
    for name in bundles.targets()? {
        let target = match name.parse::<Target>() {
            Err(TargetError::Wave32(_)) => continue,
            parsed => parsed?,
        };
        targets += 1;
        for bytes in bundles.code_objects(target)? {
            let object = CodeObject::parse(&bytes)?;
            kernels += object.kernels().len();
            instructions += decode_functions(&object)?;
        }
    }
    note(format_args!(
        "rocRAND: {targets} targets, {kernels} kernels, {instructions} instructions"
    ));
    assert!(targets > 1 && kernels > 10 * targets && instructions > 10 * kernels);
    Ok(())
}

/// Returns the number of instructions. Each function must end where an instruction does.
fn decode_functions(object: &CodeObject) -> Result<usize, Failed> {
    let symbols = object.symbols().iter();
    let functions: Vec<_> = symbols
        .filter(|symbol| symbol.kind == SymbolKind::Function && symbol.size > 0)
        .collect();
    for kernel in object.kernels() {
        let covered = functions.iter().any(|it| it.offset == kernel.entry_offset);
        assert!(covered, "no function is the code of {}", kernel.name);
    }
    let (target, mut count) = (object.target(), 0);
    for function in functions {
        let code = &object.contents()[function.offset as usize..][..function.size as usize];
        let mut at = 0;
        while at < code.len() {
            let instruction = decode(target.processor, &code[at..])
                .map_err(|error| format!("{target}, {}+{at:#x}: {error}", function.name))?;
            at += usize::from(instruction.size);
            count += 1;
        }
    }
    Ok(count)
}

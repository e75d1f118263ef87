//! A code object, and all that is read from it.
//!
//! A byte of padding in the ELF header says what is done with it.

#![no_main]

use gcnemu::{BuildOptions, inspect};
use gcnemu_expression::{Expression, locals};
use gcnemu_fuzz::blank::Blank;
use gcnemu_fuzz::{files, listing, target};
use gcnemu_object::CodeObject;
use gcnemu_object::source::Source;

target!(seeds, test, gcnemu_fuzz::guard::Bounded);

const PADDING: usize = 15;
const USES: [fn(&CodeObject); 3] = [load, listing::check, debug];

fn seeds() -> Vec<Vec<u8>> {
    let objects = [".o", ".co"].map(|ending| files(".", ending)).concat();
    let each_use = |object: &Vec<u8>| {
        [0, 1, 2].map(|tag| [&object[..PADDING], &[tag], &object[PADDING + 1..]].concat())
    };
    objects.iter().flat_map(each_use).collect()
}

fn test(input: &[u8]) {
    match CodeObject::parse(input) {
        Ok(object) => USES[usize::from(input[PADDING]) % USES.len()](&object),
        Err(error) => assert!(!error.message().is_empty()),
    }
}

fn load(object: &CodeObject) {
    let (size, code, writable) = (object.image_size(), object.executable(), object.writable());
    let initialised = object.contents().len() as u64;
    assert!(writable.start <= writable.end && writable.end <= size && initialised <= size);
    for range in code {
        assert!(range.start <= range.end && range.end <= initialised);
        assert!(range.end.min(writable.end) <= range.start.max(writable.start));
    }
    assert!(
        object
            .symbols()
            .iter()
            .all(|it| it.offset + it.size <= size)
    );
    for kernel in object.kernels() {
        assert!(code.iter().any(|it| it.contains(&kernel.entry_offset)));
        let mut arguments = kernel.arguments.iter().flatten();
        assert!(arguments.all(|it| it.offset + it.size <= kernel.descriptor.kernarg_bytes));
        object.line_at(kernel.entry_offset);
    }
    if size < 1 << 20 {
        let _ = object.link(1 << 40, &mut vec![0; size as usize]);
    }
    for id in 0..object.printf_formats().len().min(3) as u32 {
        let words = [56, 64, id + 1].into_iter().chain([0x4142_0043; 13]);
        object.printf(&Vec::from_iter(words.flat_map(u32::to_le_bytes)));
    }

    let code = gcnemu::CodeObject::from_bytes(object.file().into(), &BuildOptions::new()).unwrap();
    inspect::global_variable_bytes(&code);
    for kernel in inspect::kernels(&code).take(4) {
        kernel.requirements().targets();
        kernel.occupancy();
        kernel.info.signature();
        let _ = code.kernel(Some(&kernel.info.demangled()));
    }
}

fn debug(object: &CodeObject) {
    let source = Source::new(object);
    let mut offsets = Vec::new();
    for first in source.files().iter().take(2) {
        for later in [0, 7, 28] {
            let places = source.places_of_line(&first.file, first.line.saturating_add(later));
            offsets.extend(places.into_iter().flat_map(|it| it.1).take(1));
        }
    }
    offsets.extend(source.places_of_function("twice").first());
    offsets.extend(object.executable().iter().take(1).map(|it| it.end / 8 * 4));
    for offset in offsets {
        object.line_at(offset);
        source.is_in_prologue(offset);
        let depth = source.inline_depth(offset);
        assert_eq!(source.scopes(offset).len(), depth);
        let state = Blank::new(object, &source, offset, depth.saturating_sub(1));
        for local in locals(&state).iter().take(16) {
            state.show(&local.value, 2);
        }
    }
    for name in source.global_names().take(8) {
        if let Ok(expression) = Expression::parse(name) {
            let state = Blank::new(object, &source, 0, 0);
            let _ = expression.evaluate(&state).map(|it| state.show(&it, 2));
        }
    }
}

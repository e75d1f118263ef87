//! Damaged DWARF gives less information, and never a panic.

use gcnemu_conformance::{Random, full};
use gcnemu_expression::{Format, locals};
use gcnemu_object::CodeObject;
use gcnemu_object::source::Source;
use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection};

use crate::builds::{Build, Outcome, offsets};
use crate::snapshot;

pub fn mutations(build: &Build) -> Outcome {
    let (original, _) = build.load()?;
    let elf =
        ElfFile64::<LittleEndian>::parse(original.file()).map_err(|error| error.to_string())?;
    let sections = elf
        .sections()
        .filter(|section| section.name().is_ok_and(|name| name.contains(".debug_")));
    let ranges =
        sections.filter_map(|section| section.elf_section_header().file_range(LittleEndian));
    let places =
        Vec::from_iter(ranges.flat_map(|(start, size)| start as usize..(start + size) as usize));
    let (mut random, offsets) = (Random::new(3), offsets(original));
    let rounds = if full() { 2000 } else { 25 };
    let mut with_lines = 0;
    for _ in 0..rounds {
        let mut bytes = original.file().to_vec();
        for _ in 0..=random.below(4) {
            let at = *random.pick(&places);
            let values = [
                0,
                1,
                0x7f,
                0xff,
                bytes[at] ^ 1 << random.below(8),
                random.u32() as u8,
            ];
            bytes[at] = *random.pick(&values);
        }
        let Ok(object) = CodeObject::parse(&bytes) else {
            continue;
        };
        let source = Source::new(&object);
        with_lines += usize::from(!source.files().is_empty());
        source.places_of_line(build.file, random.below(60) as u64);
        source.places_of_function("twice");
        let mut state = snapshot::blank(&object, &source);
        for _ in 0..3 {
            state.frame.offset = *random.pick(&offsets);
            let depth = source.inline_depth(state.frame.offset);
            assert_eq!(source.scopes(state.frame.offset).len(), depth);
            state.frame.scope = random.below(depth);
            for local in locals(&state) {
                assert!(!local.value.text(0, Format::Natural).is_empty());
                for (_, child) in local.value.children(&state, 1).iter().take(8) {
                    assert!(!child.text(0, Format::Hex).is_empty());
                    child.places(&state);
                }
            }
        }
    }
    assert!(with_lines > rounds / 2, "{with_lines}");
    Ok(())
}

//! The addresses of a shared object's sections, and the segments that hold them.

use object::elf::*;

use super::Section;
use super::elf::{self, Segment};
use crate::problem::Parsed;
use crate::source::Span;

const PAGE: u64 = 0x1000;

/// In the order of their addresses. Each but the last is a segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Constants,
    Code,
    /// Written by the loader only.
    Relocated,
    Data,
    NotLoaded,
}

pub fn class(section: &Section) -> Class {
    let relocated = [
        ".got",
        ".dynamic",
        ".data.rel.ro",
        ".init_array",
        ".fini_array",
    ];
    match [SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE].map(|flag| section.has(flag)) {
        [false, ..] => Class::NotLoaded,
        [_, true, _] => Class::Code,
        [_, _, false] => Class::Constants,
        _ if relocated.contains(&&*section.name) => Class::Relocated,
        _ => Class::Data,
    }
}

fn covering(sections: &[Section], kind: u32, flags: u32, alignment: u64) -> Segment {
    let start = sections[0].address;
    let end = |section: &Section| section.address + section.size - start;
    let stored = sections.iter().rfind(|section| section.kind != SHT_NOBITS);
    Segment {
        kind,
        flags,
        offset: sections[0].offset.unwrap_or_default(),
        address: start,
        file_size: stored.map_or(0, end),
        size: sections.last().map_or(0, end),
        alignment,
    }
}

/// Gives the loaded sections their addresses and offsets.
pub fn place(sections: &mut [Section]) -> Parsed<Vec<Segment>> {
    let loaded = sections.partition_point(|section| section.has(SHF_ALLOC));
    let sections = &mut sections[..loaded];
    let same_class = |a: &Section, b: &Section| class(a) == class(b);
    let notes = sections.iter().filter(|s| s.kind == SHT_NOTE).count();
    // Beside these: the table itself, PT_DYNAMIC, PT_GNU_RELRO and PT_GNU_STACK.
    let count = sections.chunk_by(same_class).count() + notes + 4;
    let table = Segment {
        kind: PT_PHDR,
        flags: PF_R,
        offset: elf::HEADER_SIZE,
        address: elf::HEADER_SIZE,
        file_size: elf::SEGMENT_SIZE * count as u64,
        size: elf::SEGMENT_SIZE * count as u64,
        alignment: 8,
    };
    let (mut segments, mut others) = (vec![table], Vec::new());
    let (mut address, mut offset) = (table.address + table.size, table.offset + table.size);
    for group in sections.chunk_by_mut(same_class) {
        let class = class(&group[0]);
        let alignment = group.iter().fold(PAGE, |most, s| most.max(s.alignment));
        if class != Class::Constants {
            address = address.next_multiple_of(PAGE) + address % PAGE;
            address = address.next_multiple_of(group[0].alignment);
            offset += address.wrapping_sub(offset) % alignment;
        }
        let below = address - offset;
        for section in group.iter_mut() {
            section.address = address.next_multiple_of(section.alignment);
            address = section.address + section.size;
            section.offset = Some(offset);
            if section.kind != SHT_NOBITS {
                (section.offset, offset) = (Some(section.address - below), address - below);
            }
            if offset > 2 * crate::limits::OUTPUT_BYTES {
                return Err(crate::emit::too_large(Span::default()));
            }
            let alone = std::slice::from_ref(section);
            match section.kind {
                SHT_DYNAMIC => others.push(covering(alone, PT_DYNAMIC, PF_R | PF_W, 8)),
                SHT_NOTE => others.push(covering(alone, PT_NOTE, PF_R, section.alignment)),
                _ => {}
            }
        }
        let flags = match class {
            Class::Constants => PF_R,
            Class::Code => PF_R | PF_X,
            _ => PF_R | PF_W,
        };
        let mut segment = covering(group, PT_LOAD, flags, alignment);
        if class == Class::Constants {
            // The first segment also holds the headers.
            segment.file_size += segment.address;
            segment.size += segment.address;
            (segment.offset, segment.address) = (0, 0);
        } else if class == Class::Relocated {
            others.push(covering(group, PT_GNU_RELRO, PF_R, 1));
        }
        segments.push(segment);
    }
    segments.extend(others);
    segments.push(Segment {
        kind: PT_GNU_STACK,
        flags: PF_R | PF_W,
        ..Segment::default()
    });
    Ok(segments)
}

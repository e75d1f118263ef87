//! Choosing the section, and the sections that directives of their own fill.

use object::elf::*;

use super::Table;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::limits;
use crate::problem::{Parsed, Problem};
use crate::sections::{Identity, Section, SectionId, is_within};

pub const DIRECTIVES: Table = &[
    (".section", |asm, cursor| section(asm, cursor, false)),
    (".pushsection", |asm, cursor| section(asm, cursor, true)),
    (".popsection", pop),
    (".previous", previous),
    (".subsection", subsection),
    (".text", |asm, cursor| plain(asm, cursor, ".text")),
    (".data", |asm, cursor| plain(asm, cursor, ".data")),
    (".bss", |asm, cursor| plain(asm, cursor, ".bss")),
    (".rodata", |asm, cursor| plain(asm, cursor, ".rodata")),
    (".tdata", |asm, cursor| plain(asm, cursor, ".tdata")),
    (".tbss", |asm, cursor| plain(asm, cursor, ".tbss")),
    (".ident", ident),
    (".version", version),
];

const WRITABLE: u32 = SHF_ALLOC | SHF_WRITE;
const STRINGS: u32 = SHF_MERGE | SHF_STRINGS;

/// What a name implies, also when a dot and more follow it.
const CONVENTIONS: &[(&str, u32, u32)] = &[
    (".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    (".init", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    (".fini", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    (".rodata", SHT_PROGBITS, SHF_ALLOC),
    (".rodata1", SHT_PROGBITS, SHF_ALLOC),
    (".eh_frame", SHT_PROGBITS, SHF_ALLOC),
    (".data", SHT_PROGBITS, WRITABLE),
    (".data1", SHT_PROGBITS, WRITABLE),
    (".bss", SHT_NOBITS, WRITABLE),
    (".tdata", SHT_PROGBITS, WRITABLE | SHF_TLS),
    (".tbss", SHT_NOBITS, WRITABLE | SHF_TLS),
    (".init_array", SHT_INIT_ARRAY, WRITABLE),
    (".fini_array", SHT_FINI_ARRAY, WRITABLE),
    (".preinit_array", SHT_PREINIT_ARRAY, WRITABLE),
    (".note", SHT_NOTE, 0),
    (".debug_str", SHT_PROGBITS, STRINGS),
    (".debug_line_str", SHT_PROGBITS, STRINGS),
];

const FLAGS: &[(char, &str, u32)] = &[
    ('a', "alloc", SHF_ALLOC),
    ('w', "write", SHF_WRITE),
    ('x', "execinstr", SHF_EXECINSTR),
    ('T', "tls", SHF_TLS),
    ('e', "exclude", SHF_EXCLUDE),
    ('M', "merge", SHF_MERGE),
    ('S', "strings", SHF_STRINGS),
    ('o', "link_order", SHF_LINK_ORDER),
    ('G', "group", SHF_GROUP),
    ('R', "retain", SHF_GNU_RETAIN),
];

const TYPES: &[(&str, u32)] = &[
    ("progbits", SHT_PROGBITS),
    ("nobits", SHT_NOBITS),
    ("note", SHT_NOTE),
    ("init_array", SHT_INIT_ARRAY),
    ("fini_array", SHT_FINI_ARRAY),
    ("preinit_array", SHT_PREINIT_ARRAY),
    ("llvm_linker_options", 0x6fff_4c01),
    ("llvm_dependent_libraries", 0x6fff_4c04),
    ("llvm_offloading", 0x6fff_4c0b),
];

fn conventional(name: &str) -> Section {
    let fits = |stem| is_within(name, stem) || (stem == ".note" && name.starts_with(stem));
    let convention = CONVENTIONS.iter().find(|&&(stem, ..)| fits(stem));
    let &(_, kind, flags) = convention.unwrap_or(&("", SHT_PROGBITS, 0));
    Section {
        identity: Identity {
            name: name.to_owned(),
            ..Identity::default()
        },
        kind,
        flags,
        entry_size: u64::from(flags == STRINGS),
        alignment: 1,
        ..Section::default()
    }
}

impl Assembler<'_> {
    /// The section of this name. If it is new, it has the type and flags that the name implies.
    pub fn conventional_section(&mut self, name: &str) -> SectionId {
        let section = conventional(name);
        (self.sections.find(&section.identity)).unwrap_or_else(|| self.sections.add(section))
    }

    fn switch_section(&mut self, to: SectionId) {
        self.lines.forget_pending();
        self.sections.switch(to);
    }
}

fn plain(asm: &mut Assembler, cursor: &mut Cursor, name: &str) -> Parsed<()> {
    let section = asm.conventional_section(name);
    asm.switch_section(section);
    subsection(asm, cursor)
}

fn subsection(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    if !cursor.at_end()
        && let (number, span) = asm.integer(cursor)?
        && number != 0
    {
        return Err(Problem::new(span, "subsections other than 0").unsupported());
    }
    Ok(())
}

/// `name[, "flags"[, @type[, entry size][, linked symbol][, group[, comdat]][, unique, N]]]`
fn section(asm: &mut Assembler, cursor: &mut Cursor, push: bool) -> Parsed<()> {
    let span = cursor.here();
    let name = match cursor.peek() {
        Some(b'"') => cursor.quoted()?,
        Some(b',') | None => return Err(cursor.expected("a section's name")),
        _ => cursor.take((cursor.rest().find([',', ' ', '\t'])).unwrap_or(cursor.rest().len())),
    };
    let mut new = conventional(name);
    let mut described = cursor.eat(",");
    if described && push && !matches!(cursor.peek(), Some(b'"' | b'#')) {
        subsection(asm, cursor)?;
        described = cursor.eat(",");
    }
    let mut typed = false;
    if described {
        let (flags, same_group) = flags(cursor)?;
        described = flags != 0;
        new.flags |= flags;
        typed = cursor.eat(",");
        if typed {
            new.kind = kind(asm, cursor)?;
        }
        details(asm, cursor, flags, &mut new)?;
        let current = asm.sections.current();
        if same_group && current.identity.group.is_some() {
            (new.identity.group, new.comdat) = (current.identity.group, current.comdat);
            new.flags |= SHF_GROUP;
        }
    }
    let id = match asm.sections.find(&new.identity) {
        Some(id) => {
            let old = &asm.sections[id];
            let same = (old.flags, old.entry_size) == (new.flags, new.entry_size);
            if (typed && old.kind != new.kind) || ((typed || described) && !same) {
                let message = format!("`{name}` had another type or other flags before");
                return Err(Problem::new(span, message));
            }
            id
        }
        None if asm.sections.all.len() >= limits::SECTIONS => {
            let message = format!("there are over {} sections", limits::SECTIONS);
            return Err(Problem::new(span, message).fatal());
        }
        None => asm.sections.add(new),
    };
    if push {
        let sections = &mut asm.sections;
        sections.stack.push((sections.current, sections.previous));
    }
    asm.switch_section(id);
    Ok(())
}

/// `"ax"` or `#alloc, #execinstr`; and whether `?` asks for the current section's group.
fn flags(cursor: &mut Cursor) -> Parsed<(u32, bool)> {
    let span = cursor.here();
    let unknown = |flag: &str| Problem::new(span, format!("unknown section flag `{flag}`"));
    let mut flags = 0;
    if cursor.peek() == Some(b'#') {
        while cursor.eat("#") {
            let name = cursor.name()?;
            let flag = FLAGS.iter().find(|flag| flag.1 == name);
            flags |= flag.ok_or_else(|| unknown(name))?.2;
            cursor.eat(",");
        }
        return Ok((flags, false));
    }
    let letters = cursor.quoted()?;
    if letters.starts_with(|c: char| c.is_ascii_digit()) {
        let number = crate::expression::wide_integer(&mut Cursor::new(letters, span.start + 1))?;
        return Ok((number as u32, false));
    }
    for letter in letters.chars().filter(|&letter| letter != '?') {
        let flag = FLAGS.iter().find(|flag| flag.0 == letter);
        flags |= flag.ok_or_else(|| unknown(&letter.to_string()))?.2;
    }
    Ok((flags, letters.contains('?')))
}

fn kind(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<u32> {
    if !cursor.eat("@") && !cursor.eat("%") && cursor.peek() != Some(b'"') {
        return Err(cursor.expected("a type, such as `@progbits`"));
    }
    if matches!(cursor.peek(), Some(b'0'..=b'9')) {
        return Ok(asm.natural(cursor)? as u32);
    }
    cursor.one_of("section type", TYPES)
}

/// What the flags call for after the type.
fn details(asm: &mut Assembler, cursor: &mut Cursor, flags: u32, new: &mut Section) -> Parsed<()> {
    if flags & SHF_MERGE != 0 {
        cursor.expect(",")?;
        new.entry_size = asm.natural(cursor)?;
    }
    if flags & SHF_LINK_ORDER != 0 {
        cursor.expect(",")?;
        if !cursor.eat_word("0") {
            new.identity.linked_to = Some(asm.symbol_named(cursor)?);
        }
    }
    if flags & SHF_GROUP != 0 {
        cursor.expect(",")?;
        new.identity.group = Some(asm.symbol_named(cursor)?);
    }
    while cursor.eat(",") {
        if new.identity.group.is_some() && cursor.eat_word("comdat") {
            new.comdat = true;
        } else if cursor.eat_word("unique") {
            cursor.expect(",")?;
            new.identity.unique = Some(asm.integer(cursor)?.0);
        } else {
            return Err(cursor.expected("`comdat` or `unique`"));
        }
    }
    Ok(())
}

fn pop(asm: &mut Assembler, _: &mut Cursor) -> Parsed<()> {
    let unopened = || Problem::new(asm.statement, "no `.pushsection` is open");
    let (current, previous) = asm.sections.stack.pop().ok_or_else(unopened)?;
    asm.switch_section(current);
    asm.sections.previous = previous;
    Ok(())
}

fn previous(asm: &mut Assembler, _: &mut Cursor) -> Parsed<()> {
    let first = || Problem::new(asm.statement, "no section came before this one");
    asm.switch_section(asm.sections.previous.ok_or_else(first)?);
    Ok(())
}

fn ident(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let text = cursor.quoted()?;
    let comments = asm.sections.named(".comment", SHT_PROGBITS, STRINGS);
    asm.sections[comments].entry_size = 1;
    let lead = if asm.sections[comments].size == 0 {
        "\0"
    } else {
        ""
    };
    asm.in_section(comments, |asm| {
        asm.emit(format!("{lead}{text}\0").as_bytes())
    })
}

fn version(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    const NT_VERSION: u32 = 1;
    asm.conventional_section(".note");
    asm.add_note(cursor.quoted()?, NT_VERSION, &[])
}

//! Printing the sections, with their symbols and relocations.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use gcnemu_isa_decode::Instruction;
use gcnemu_object::relocation::Kind;
use object::elf;

use super::names::{Labels, Names, always_quoted, printable, quoted};
use super::program::{Home, Place, Program, Relocation, Section, Symbol};
use super::records::{self, IF_VERSION_2, Record};
use super::spelling::Speller;
use super::{data, put};
use crate::amdgpu::STT_AMDGPU_HSA_KERNEL;

/// What asks for a relocation in a literal.
fn suffix(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Abs32Lo => "@abs32@lo",
        Kind::Abs32Hi => "@abs32@hi",
        Kind::GotPcRel => "@gotpcrel",
        Kind::GotPcRel32Lo => "@gotpcrel32@lo",
        Kind::GotPcRel32Hi => "@gotpcrel32@hi",
        Kind::Rel32Lo => "@rel32@lo",
        Kind::Rel32Hi => "@rel32@hi",
        _ => return None,
    })
}

/// From this many on, the same word over and over is taken for padding.
const PADDING_WORDS: u64 = 8;

pub fn print(
    program: &Program,
    labels: &Labels,
    speller: &mut Speller,
    names: &mut Names,
) -> String {
    let mut printer = Printer {
        program,
        labels,
        speller,
        names,
        marks: BTreeMap::new(),
        out: String::new(),
    };
    printer.declare();
    let mut seen = HashSet::new();
    for (index, section) in program.sections.iter().enumerate() {
        if !section.kept.is_empty() {
            printer.section(index, !seen.insert(&section.name));
        }
    }
    printer.out
}

struct Printer<'a> {
    program: &'a Program<'a>,
    labels: &'a Labels,
    speller: &'a mut Speller,
    names: &'a mut Names,
    /// The names to define at each place, each with the lines that go before it.
    marks: BTreeMap<Place, Vec<(String, String)>>,
    out: String,
}

fn attributes(symbol: &Symbol, name: &str) -> String {
    let mut out = String::new();
    let binding = ["", ".globl", ".weak"].get(usize::from(symbol.binding));
    let visibility = ["", ".internal", ".hidden", ".protected"][usize::from(symbol.visibility)];
    for directive in [binding.unwrap_or(&".globl"), visibility] {
        if !directive.is_empty() {
            put!(out, "\t{directive} {name}");
        }
    }
    match (symbol.place(), symbol.kind) {
        (None, _) => return out,
        (_, elf::STT_FUNC) => put!(out, "\t.type {name},@function"),
        (_, elf::STT_OBJECT) => put!(out, "\t.type {name},@object"),
        (_, STT_AMDGPU_HSA_KERNEL) => {
            put!(out, "{IF_VERSION_2}\n\t.amdgpu_hsa_kernel {name}\n\t.endif");
        }
        _ => {}
    }
    if symbol.size > 0 {
        put!(out, "\t.size {name}, {}", symbol.size);
    }
    out
}

fn sum(name: Option<String>, addend: i64) -> String {
    match name {
        Some(name) if addend == 0 => name,
        Some(name) => format!("{name}{addend:+}"),
        None => addend.to_string(),
    }
}

impl<'a> Printer<'a> {
    /// Prints the symbols that have no place, and notes where the others go.
    fn declare(&mut self) {
        for (&index, name) in &self.labels.symbols {
            let (symbol, name) = (&self.program.symbols[index], quoted(name));
            let (lines, size) = (attributes(symbol, &name), symbol.size);
            match symbol.home {
                Home::At(place) if self.is_implied(place, index) => {}
                Home::At(place) => self.marks.entry(place).or_default().push((name, lines)),
                Home::Absolute(value) => put!(self.out, "{lines}\t.set {name}, {value:#x}"),
                Home::Common { alignment } => {
                    let power = alignment.max(1).ilog2();
                    put!(self.out, "{lines}\t.comm {name}, {size}, {power}");
                }
                Home::Lds { alignment } => {
                    put!(self.out, "{lines}\t.amdgpu_lds {name}, {size}, {alignment}");
                }
                Home::Undefined | Home::Nowhere => self.out += &lines,
            }
        }
        for (&place, name) in &self.labels.added {
            let marks = self.marks.entry(place).or_default();
            marks.push((name.clone(), String::new()));
        }
    }

    /// The symbol that `.amdhsa_kernel` takes for a record, if that directive can stand for it.
    fn kernel_of(&self, record: Record) -> Option<(usize, &'a String)> {
        let Record::Descriptor { symbol, entry } = record else {
            return None;
        };
        let names = &self.labels.symbols;
        let (entry, name) = names.get_key_value(&entry?)?;
        (names.get(&symbol)?.strip_suffix(".kd")? == name).then_some((*entry, name))
    }

    fn is_implied(&self, place: Place, symbol: usize) -> bool {
        let records = &self.program.sections[place.section].records;
        (records.get(&place.offset))
            .is_some_and(|&it| it.symbol() == Some(symbol) && self.kernel_of(it).is_some())
    }

    fn section(&mut self, index: usize, is_namesake: bool) {
        let section = &self.program.sections[index];
        let flag = |flag, letter| {
            if section.flags & flag != 0 {
                letter
            } else {
                ""
            }
        };
        let flags = [flag(elf::SHF_WRITE, "w"), flag(elf::SHF_EXECINSTR, "x")].concat();
        let kind = match section.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            _ => "progbits",
        };
        let is_simple = |it: char| it.is_ascii_alphanumeric() || it == '.' || it == '_';
        let name = match section.name.starts_with('.') && section.name.chars().all(is_simple) {
            true => section.name.clone(),
            false => always_quoted(&printable(&section.name)),
        };
        let unique = is_namesake.then(|| format!(",unique,{index}"));
        let unique = unique.unwrap_or_default();
        put!(self.out, "\n\t.section {name},\"a{flags}\",@{kind}{unique}");
        for part in &section.kept {
            let alignment = (section.alignment | part.start).trailing_zeros();
            put!(self.out, "\t.p2align {alignment}");
            let mut at = part.start;
            while at < part.end {
                at += self.item(index, at..part.end);
            }
            if part.end == section.size {
                self.define(index, part.end..part.end + 1);
            }
        }
    }

    /// The labels of an item that is about to be printed.
    fn define(&mut self, section: usize, item: Range<u64>) {
        let place = |offset| Place { section, offset };
        for (place, marks) in self.marks.range(place(item.start)..place(item.end)) {
            for (name, lines) in marks {
                let space = if lines.is_empty() { "" } else { "\n" };
                match place.offset - item.start {
                    0 => put!(self.out, "{space}{lines}{name}:"),
                    inside => put!(self.out, "{lines}\t.set {name}, .+{inside}"),
                }
            }
        }
    }

    /// Prints what `rest` starts with, and gives its size.
    fn item(&mut self, index: usize, rest: Range<u64>) -> u64 {
        let (section, offset) = (&self.program.sections[index], rest.start);
        let place = Place {
            section: index,
            offset,
        };
        let item = if let Some(&record) = section.records.get(&offset) {
            self.record(section, place, record)
        } else if let Some(instruction) = section.instructions.get(&offset) {
            self.instruction(section, place, instruction, rest.end)
        } else {
            self.data(section, place, rest.end)
        };
        let end = offset + item.size;
        self.define(index, offset..end);
        // They come first, because LLVM 22 gets a place before `.` wrong.
        let relocations = section.relocations.range(offset..end);
        for (at, relocation) in relocations.filter(|_| !item.is_symbolic) {
            let (name, addend) = self.labels.operand(self.program, relocation);
            let place = sum(Some(".".into()), (at - offset) as i64);
            let value = sum(name.map(quoted), addend);
            let kind = relocation.kind.name();
            put!(self.out, "\t.reloc {place}, {kind}, {value}");
        }
        self.out += &item.text;
        item.size
    }

    /// The next offset after `place` that has a label or a relocation, or else `end`.
    fn next_stop(&self, section: &Section, place: Place, end: u64) -> u64 {
        let after = Place {
            offset: place.offset + 1,
            ..place
        };
        let mark = self.marks.range(after..).next().map(|(place, _)| *place);
        let mark = mark.filter(|it| it.section == place.section);
        let relocation = section.relocations.range(after.offset..).next();
        let record = section.records.range(after.offset..).next();
        let stops = [
            mark.map(|it| it.offset),
            relocation.map(|it| *it.0),
            record.map(|it| *it.0),
        ];
        stops.into_iter().flatten().fold(end, u64::min)
    }

    fn record(&self, section: &Section, place: Place, record: Record) -> Item {
        let size = record.size();
        let bytes = &section.bytes[place.offset as usize..][..size];
        let fields = |indent| records::descriptor_fields(self.program, bytes, indent);
        let kernel = self.kernel_of(record);
        let text = match (record, kernel) {
            (_, Some((entry, name))) => {
                let (entry, name) = (&self.program.symbols[entry], quoted(name));
                // The descriptor's symbol copies what is known of the kernel's at this line.
                let ahead = match entry.binding {
                    _ if entry.place() < Some(place) => String::new(),
                    elf::STB_LOCAL => format!("\t.local {name}\n"),
                    _ => attributes(entry, &name),
                };
                let fields = fields("\t\t");
                format!("{ahead}\t.amdhsa_kernel {name}\n{fields}\t.end_amdhsa_kernel\n")
            }
            (Record::Descriptor { .. }, _) => fields("\t; ") + &data::print(bytes),
            (Record::Header { .. }, _) => records::header(bytes),
            (Record::Blank, _) => format!("\t.zero {size}\n"),
        };
        Item::new(text, size as u64, kernel.is_some())
    }

    fn data(&self, section: &Section, place: Place, end: u64) -> Item {
        let at = place.offset;
        let code = section.instructions.range(at..).next();
        let end = self.next_stop(section, place, code.map_or(end, |it| end.min(*it.0)));
        let bytes = section.slice(at, (end - at) as usize);
        match (bytes, section.relocations.get(&at)) {
            (None, _) => Item::new(format!("\t.zero {}\n", end - at), end - at, false),
            (Some(bytes), Some(it)) if it.kind == Kind::Abs64 && bytes.starts_with(&[0; 8]) => {
                let (name, addend) = self.labels.operand(self.program, it);
                let text = format!("\t.quad {}\n", sum(name.map(quoted), addend));
                Item::new(text, 8, true)
            }
            (Some(bytes), _) => Item::new(data::print(bytes), end - at, false),
        }
    }

    fn instruction(&mut self, section: &Section, place: Place, it: &Instruction, end: u64) -> Item {
        let (at, size) = (place.offset, u64::from(it.size));
        let bytes = &section.bytes[at as usize..][..size as usize];
        let mut relocations = section.relocations.range(at..at + size);
        let symbolic = match (relocations.next(), relocations.next()) {
            (Some((&field, relocation)), None) if field == at + 4 && bytes[4..] == [0; 4] => {
                self.with_symbol(bytes, relocation)
            }
            _ => None,
        };
        let is_symbolic = symbolic.is_some();
        let spelt = symbolic.map_or_else(|| self.speller.spell(it, bytes, self.names), Ok);
        let text = match (spelt, section.branches.get(&at)) {
            (Ok(text), Some(&offset)) => {
                let label = (self.labels).branch(self.program, Place { offset, ..place });
                let spellings = [quoted(label), always_quoted(label)];
                (spellings
                    .iter()
                    .find_map(|it| self.speller.with_label(&text, it)))
                .unwrap_or(text)
            }
            (Ok(text) | Err(text), _) => text,
        };
        let words = String::from_iter(data::dwords(bytes).map(|word| format!(" {word:08X}")));
        let address = section.address.wrapping_add(at);
        let line = format!("\t{text:59} ; {address:06x}:{words}\n");
        match self.repeats(section, place, bytes, end) {
            count @ PADDING_WORDS.. => Item::new(
                format!("\t.rept {count}\n{line}\t.endr\n"),
                4 * count,
                false,
            ),
            _ => Item::new(line, size, is_symbolic),
        }
    }

    /// How many times a word that pads code stands here in a row.
    fn repeats(&self, section: &Section, place: Place, bytes: &[u8], end: u64) -> u64 {
        if !matches!(bytes, [0, 0, 0, 0] | [0, 0, 0x80, 0xbf]) {
            return 1;
        }
        let end = self.next_stop(section, place, end);
        let words = section.bytes[place.offset as usize..end as usize].chunks(4);
        words.take_while(|word| *word == bytes).count() as u64
    }

    fn with_symbol(&self, bytes: &[u8], relocation: &Relocation) -> Option<String> {
        let suffix = suffix(relocation.kind)?;
        let (name, addend) = self.labels.operand(self.program, relocation);
        // Only in quotes is a name such as `v0` not a register.
        let mut spellings = [quoted(name?), always_quoted(name?)].into_iter();
        spellings
            .find_map(|name| (self.speller).with_literal(bytes, &sum(Some(name + suffix), addend)))
    }
}

/// The lines for some bytes of a section.
struct Item {
    text: String,
    size: u64,
    /// Whether the text asks for the relocations of these bytes by itself.
    is_symbolic: bool,
}

impl Item {
    fn new(text: String, size: u64, is_symbolic: bool) -> Item {
        Item {
            text,
            size,
            is_symbolic,
        }
    }
}

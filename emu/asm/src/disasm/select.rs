//! Cutting a program down to what one kernel can reach.
//!
//! Code is kept function by function. A section of data is kept whole or not at all, since an
//! address may point beside the thing that it is used to reach.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use gcnemu_object::KernelKind;
use object::elf;

use super::program::{Home, Place, Program};
use super::records::{Record, symbol_name};

/// Constructors and destructors stay too.
pub fn keep_kernel(program: &mut Program, name: &str) {
    let object = program.object;
    let kernels = (object.kernels().iter())
        .filter(|kernel| kernel.name == name || kernel.kind != KernelKind::Normal);
    let roots: HashSet<_> = (kernels.map(|it| symbol_name(it, object.version()))).collect();
    let mut search = Search::new(program);
    for (section, it) in program.sections.iter().enumerate() {
        for (&offset, record) in &it.records {
            if (record.symbol()).is_some_and(|it| roots.contains(&program.symbols[it].name)) {
                search.keep_record(Place { section, offset });
            }
        }
    }
    while let Some(place) = search.waiting.pop() {
        search.keep(place);
    }
    let Search { parts, records, .. } = search;
    for (index, section) in program.sections.iter_mut().enumerate() {
        let own = parts.range((index, 0, 0)..(index + 1, 0, 0));
        section.kept.clear();
        for &(_, start, end) in own {
            match section.kept.last_mut() {
                Some(last) if start <= last.end => last.end = last.end.max(end),
                _ => section.kept.push(start..end),
            }
        }
        for (&offset, record) in &mut section.records {
            if let Record::Descriptor { symbol, .. } = *record
                && !records.contains(&(index, offset))
            {
                let inside = offset..offset + record.size() as u64;
                section.relocations.extract_if(inside, |_, _| true).count();
                program.symbols[symbol].home = Home::Nowhere;
                *record = Record::Blank;
            }
        }
    }
}

struct Search<'a> {
    program: &'a Program<'a>,
    /// Where the functions start.
    functions: BTreeSet<Place>,
    waiting: Vec<Place>,
    /// The section, start and end of all that is kept.
    parts: BTreeSet<(usize, u64, u64)>,
    records: HashSet<(usize, u64)>,
}

impl<'a> Search<'a> {
    fn new(program: &'a Program) -> Self {
        let is_function = |kind| kind != elf::STT_NOTYPE && kind != elf::STT_OBJECT;
        let functions = (program.symbols.iter()).filter(|it| is_function(it.kind));
        Search {
            program,
            functions: functions.filter_map(|symbol| symbol.place()).collect(),
            waiting: Vec::new(),
            parts: BTreeSet::new(),
            records: HashSet::new(),
        }
    }

    fn keep_record(&mut self, place @ Place { section, offset }: Place) {
        match self.program.sections[section].records.get(&offset) {
            Some(Record::Header { .. }) => self.waiting.push(place),
            Some(record) if self.records.insert((section, offset)) => {
                let end = offset + record.size() as u64;
                self.parts.insert((section, offset, end));
                self.follow(section, offset..end);
            }
            _ => {}
        }
    }

    fn keep(&mut self, place: Place) {
        let section = &self.program.sections[place.section];
        let beside = |it: &&Place| section.is_code() && it.section == place.section;
        let mut before = self.functions.range(..=place).rev();
        let mut after = self.functions.range(place..).filter(|&&it| it != place);
        let start = before.next().filter(beside).map_or(0, |it| it.offset);
        let end = after.next().filter(beside);
        let end = end.map_or(section.size, |it| it.offset);
        if let Some(Record::Descriptor { .. }) = section.records.get(&place.offset) {
            self.keep_record(place);
        }
        if !self.parts.insert((place.section, start, end)) {
            return;
        }
        let mut at = start;
        for (&offset, record) in section.records.range(start..end) {
            self.follow(place.section, at..offset);
            at = offset + record.size() as u64;
        }
        self.follow(place.section, at.min(end)..end);
    }

    fn follow(&mut self, section: usize, part: Range<u64>) {
        let (program, here) = (self.program, &self.program.sections[section]);
        let relocations = here.relocations.range(part.clone());
        (self.waiting).extend(relocations.filter_map(|(_, it)| program.aim(it)));
        let branches = here.branches.range(part);
        (self.waiting).extend(branches.map(|(_, &offset)| Place { section, offset }));
    }
}

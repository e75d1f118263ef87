//! Reads `.debug_info` into [`Entries`].

use std::ops::Range;

use gimli::{AttributeValue, DebuggingInformationEntry, LittleEndian, Operation};

use super::entries::{Described, EVERYWHERE, Entries, Entry, Id, Unit};
use crate::CodeObject;
use crate::debug_section::{self, Reader};
use crate::elf::Elf;
use crate::layout::Layout;
use crate::lines::name_from;
use crate::relocation::Tables;

const MAX_DEPTH: usize = 256;

type Dwarf<'a> = gimli::Dwarf<Reader<'a>>;
type RawUnit<'a> = gimli::Unit<Reader<'a>>;
type Value<'a> = AttributeValue<Reader<'a>>;

pub fn read(object: &CodeObject) -> Entries {
    let Some(sections) = sections(object) else {
        return Entries::default();
    };
    let dwarf = sections.borrow(|bytes| Reader::new(bytes, LittleEndian));
    let mut builder = Builder {
        object,
        dwarf: &dwarf,
        entries: Entries::default(),
        offsets: Vec::new(),
        budget: 64 * object.file().len() + (1 << 20),
    };
    let mut headers = dwarf.units();
    while let Ok(Some(header)) = headers.next() {
        // Each unit parses a table of abbreviations, which may be as large as the file.
        if builder.spend(object.file().len() / 256).is_none() {
            break;
        }
        if let Ok(unit) = dwarf.unit(header) {
            builder.add_unit(&unit);
        }
    }
    builder.finish()
}

fn sections(object: &CodeObject) -> Option<gimli::DwarfSections<Vec<u8>>> {
    let elf = Elf::parse(object.file()).ok()?;
    let symbols = elf.symbols().ok()?;
    let layout = Layout::of(&elf, &symbols, Tables::read(&elf).ok()?.got_slots()).ok()?;
    let section = |id: gimli::SectionId| {
        Ok::<_, ()>(debug_section::read(&elf, &symbols, &layout, id.name()).unwrap_or_default())
    };
    gimli::DwarfSections::load(section).ok()
}

struct Builder<'a> {
    object: &'a CodeObject,
    dwarf: &'a Dwarf<'a>,
    /// Until `finish`, their references are offsets in the section.
    entries: Entries,
    offsets: Vec<usize>,
    /// Entries may share lists and strings, so the file's size alone does not bound the work.
    budget: usize,
}

impl<'a> Builder<'a> {
    fn spend(&mut self, amount: usize) -> Option<()> {
        let left = self.budget.checked_sub(amount);
        self.budget = left.unwrap_or(0);
        left.map(drop)
    }

    fn add_unit(&mut self, unit: &RawUnit<'a>) {
        let table = unit.line_program.as_ref();
        self.entries.units.push(Unit {
            encoding: unit.encoding(),
            folder: unit.comp_dir.map(|folder| name_from(folder.slice())),
            line_table: table.map(|table| table.header().offset().0),
            is_opencl: false,
            clang_version: None,
            has_new_spaces: false,
        });
        let (mut cursor, mut open, mut depth) = (unit.entries(), Vec::<Id>::new(), 0);
        while let Ok(Some((step, raw))) = cursor.next_dfs() {
            depth += step;
            let offset = raw.offset().to_debug_info_offset(&unit.header);
            let (Ok(depth @ ..MAX_DEPTH), Some(offset)) = (usize::try_from(depth), offset) else {
                break;
            };
            let Some(mut entry) = self.entry(unit, raw) else {
                break;
            };
            open.truncate(depth);
            entry.parent = open.last().copied();
            open.push(self.entries.all.len());
            self.entries.all.push(entry);
            self.offsets.push(offset.0);
            for &id in &open {
                self.entries.all[id].end = self.offsets.len();
            }
        }
    }

    fn entry(
        &mut self,
        unit: &RawUnit<'a>,
        raw: &DebuggingInformationEntry<Reader<'a>>,
    ) -> Option<Entry> {
        let mut entry = Entry {
            tag: Some(raw.tag()),
            unit: self.entries.units.len() - 1,
            ..Entry::default()
        };
        let (mut low, mut high, mut size) = (None, None, None);
        let mut attributes = raw.attrs();
        self.spend(8)?;
        while let Some(attribute) = attributes.next().ok()? {
            self.spend(1)?;
            let (value, number) = (attribute.value(), attribute.udata_value());
            let is_set = value == AttributeValue::Flag(true);
            let address = || self.dwarf.attr_address(unit, value).ok().flatten();
            match attribute.name() {
                gimli::DW_AT_name => entry.name = self.text(unit, value),
                gimli::DW_AT_linkage_name => entry.linkage_name = self.text(unit, value),
                gimli::DW_AT_type => entry.type_id = Some(reference(unit, value)?),
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                    entry.origin = reference(unit, value);
                }
                gimli::DW_AT_low_pc => low = address(),
                gimli::DW_AT_high_pc => (high, size) = (address(), number),
                gimli::DW_AT_ranges => entry.ranges = self.ranges(unit, value).unwrap_or_default(),
                gimli::DW_AT_location | gimli::DW_AT_frame_base => {
                    entry.locations = self.locations(unit, value).unwrap_or_default();
                }
                gimli::DW_AT_const_value => entry.constant = constant(attribute.raw_value()),
                gimli::DW_AT_byte_size => entry.byte_size = number,
                gimli::DW_AT_alignment => entry.alignment = number,
                gimli::DW_AT_count => entry.count = number,
                gimli::DW_AT_upper_bound => entry.count = number.and_then(|n| n.checked_add(1)),
                gimli::DW_AT_data_member_location => {
                    // A virtual base has an expression here, which puts it out of reach.
                    entry.member_offset = Some(number.unwrap_or(u64::MAX));
                }
                gimli::DW_AT_bit_size => entry.bit_size = number,
                gimli::DW_AT_data_bit_offset => entry.data_bit_offset = number,
                gimli::DW_AT_bit_offset => entry.high_bit_offset = number.or(Some(u64::MAX)),
                gimli::DW_AT_call_file => entry.call_file = attribute.raw_value().udata_value()?,
                gimli::DW_AT_call_line => entry.call_line = number?,
                gimli::DW_AT_GNU_vector => entry.is_vector = is_set,
                gimli::DW_AT_declaration => entry.is_declaration = is_set,
                gimli::DW_AT_enum_class => entry.is_enum_class = is_set,
                gimli::DW_AT_producer => {
                    let version = self.text(unit, value).and_then(|text| clang_version(&text));
                    self.entries.units[entry.unit].clang_version = version;
                }
                _ => match value {
                    AttributeValue::Encoding(encoding) => entry.encoding = Some(encoding),
                    AttributeValue::AddressClass(class) => entry.address_class = Some(class.0),
                    AttributeValue::Language(language) => {
                        self.entries.units[entry.unit].is_opencl =
                            language == gimli::DW_LANG_OpenCL;
                    }
                    _ => {}
                },
            }
        }
        if let Some(low) = low {
            let high = high.or(size.and_then(|size| low.checked_add(size)));
            entry.ranges.extend(high.map(|high| low..high));
        }
        // The linker leaves the functions that it drops at address 0.
        let image = &self.object.image;
        entry
            .ranges
            .retain(|range| !range.is_empty() && image.is_code(range.start));
        Some(entry)
    }

    fn text(&mut self, unit: &RawUnit<'a>, value: Value<'a>) -> Option<Box<str>> {
        let bytes = self.dwarf.attr_string(unit, value).ok()?.slice();
        self.spend(bytes.len())?;
        Some(name_from(bytes).into())
    }

    fn ranges(&mut self, unit: &RawUnit<'a>, value: Value<'a>) -> Option<Vec<Range<u64>>> {
        let mut list = self.dwarf.attr_ranges(unit, value).ok()??;
        let mut ranges = Vec::new();
        while let Some(raw) = list.next_raw().ok()? {
            self.spend(8)?;
            ranges.extend(
                list.convert_raw(raw)
                    .ok()?
                    .map(|range| range.begin..range.end),
            );
        }
        Some(ranges)
    }

    fn locations(&mut self, unit: &RawUnit<'a>, value: Value<'a>) -> Option<Vec<Described>> {
        if let Some(expression) = value.exprloc_value() {
            return Some(vec![self.described(unit, EVERYWHERE, expression)?]);
        }
        let mut list = self.dwarf.attr_locations(unit, value).ok()??;
        let mut locations = Vec::new();
        while let Some(raw) = list.next_raw().ok()? {
            self.spend(8)?;
            if let Some(gimli::LocationListEntry { range, data }) = list.convert_raw(raw).ok()? {
                locations.push(self.described(unit, range.begin..range.end, data)?);
            }
        }
        Some(locations)
    }

    fn described(
        &mut self,
        unit: &RawUnit<'a>,
        range: Range<u64>,
        expression: gimli::Expression<Reader<'a>>,
    ) -> Option<Described> {
        self.spend(expression.0.len())?;
        let address = match expression.operations(unit.encoding()).next() {
            Ok(Some(Operation::Address { address })) => Some(address),
            Ok(Some(Operation::AddressIndex { index })) => self.dwarf.address(unit, index).ok(),
            _ => None,
        };
        let (mut operations, mut narrows) = (expression.operations(unit.encoding()), false);
        while let Ok(Some(operation)) = operations.next() {
            if let Operation::Convert { base_type } = operation {
                self.spend(64)?;
                let size = |ty: DebuggingInformationEntry<_>| {
                    ty.attr(gimli::DW_AT_byte_size).ok()??.udata_value()
                };
                narrows |= unit.entry(base_type).ok().and_then(size) < Some(4);
            }
        }
        let expression = expression.0.slice().into();
        Some(Described {
            range,
            expression,
            address,
            narrows,
        })
    }

    fn finish(mut self) -> Entries {
        const PRIVATE_SUFFIX: [u8; 3] = [
            gimli::DW_OP_lit5.0,
            gimli::DW_OP_swap.0,
            gimli::DW_OP_xderef.0,
        ];
        for unit in &mut self.entries.units {
            // Before clang 22, only OpenCL's pointers have address classes.
            unit.has_new_spaces = match unit.clang_version {
                Some(..=20) => false,
                Some(22..) => true,
                _ => !unit.is_opencl,
            };
        }
        for (id, entry) in self.entries.all.iter_mut().enumerate() {
            let find = |offset| self.offsets.binary_search(&offset).ok();
            // A lost type must not read as `void`, so it becomes an entry that is no type.
            entry.type_id = entry.type_id.map(|offset| find(offset).unwrap_or(id));
            entry.origin = entry.origin.and_then(find);
            self.entries.units[entry.unit].has_new_spaces |=
                matches!(entry.address_class, Some(3 | 5))
                    || (entry.locations.iter()).any(|at| at.expression.ends_with(&PRIVATE_SUFFIX));
        }
        self.entries
    }
}

fn reference(unit: &RawUnit, value: Value) -> Option<usize> {
    match value {
        AttributeValue::UnitRef(offset) => offset
            .0
            .checked_add(unit.header.offset().as_debug_info_offset()?.0),
        AttributeValue::DebugInfoRef(offset) => Some(offset.0),
        _ => None,
    }
}

/// Numbers are widened to 16 bytes, so that any type may take its share.
fn constant(value: Value) -> Option<Box<[u8]>> {
    let number = match value {
        AttributeValue::Block(bytes) => return Some(bytes.slice().into()),
        AttributeValue::Sdata(number) => i128::from(number),
        _ => i128::from(value.udata_value()?),
    };
    Some(number.to_le_bytes().into())
}

fn clang_version(producer: &str) -> Option<u32> {
    let (_, version) = producer.split_once("clang version ")?;
    version.split('.').next()?.parse().ok()
}

//! What counts in a code object when two assemblers are compared, and the ways to make one.

use std::collections::BTreeSet;
use std::fmt::Debug;

use gcnemu_asm::Options;
use gcnemu_conformance::{Failed, same, tool_output};
use gcnemu_isa_decode::Target;
use gcnemu_object::Elf;
use object::read::elf::{SectionHeader, Sym};
use object::{LittleEndian as Le, SectionIndex, elf};

const SHT_LLVM_ADDRSIG: u32 = 0x6fff_4c03;

/// All of a file that does not depend on the order of its sections and symbols.
pub struct Summary {
    /// The ABI version and the flags.
    pub header: (u8, u32),
    /// Each section's name, type, flags, alignment and entry size.
    pub attributes: BTreeSet<String>,
    /// Each section's name and contents, or size if it has only zeros.
    pub sections: Vec<(String, Vec<u8>)>,
    pub relocations: BTreeSet<String>,
    pub symbols: BTreeSet<String>,
}

impl Summary {
    pub fn of(bytes: &[u8]) -> Result<Summary, Failed> {
        let file = Elf::parse(bytes)?;
        let table = file.symbols()?;
        let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
        let named = |index: SectionIndex| {
            let section = file.sections.section(index).ok()?;
            let name = file.sections.section_name(Le, section).ok()?;
            let tables = [
                elf::SHT_NULL,
                elf::SHT_SYMTAB,
                elf::SHT_STRTAB,
                elf::SHT_RELA,
                elf::SHT_GROUP,
                SHT_LLVM_ADDRSIG,
            ];
            (!tables.contains(&section.sh_type(Le))).then(|| text(name))
        };
        let mut summary = Summary {
            header: (file.header.e_ident.abi_version, file.header.e_flags.get(Le)),
            attributes: BTreeSet::new(),
            sections: Vec::new(),
            relocations: BTreeSet::new(),
            symbols: BTreeSet::new(),
        };
        for (index, section) in file.sections.enumerate() {
            if let Some(name) = named(index).filter(|_| section.sh_size(Le) > 0) {
                let contents = match section.sh_type(Le) {
                    elf::SHT_NOBITS => section.sh_size(Le).to_le_bytes().to_vec(),
                    _ => section.data(Le, bytes)?.to_vec(),
                };
                let (kind, flags) = (section.sh_type(Le), section.sh_flags(Le));
                let (alignment, unit) = (section.sh_addralign(Le), section.sh_entsize(Le));
                (summary.attributes).insert(format!("{name} {kind} {flags:#x} {alignment} {unit}"));
                summary.sections.push((name, contents));
            }
            let entries = section.rela(Le, bytes)?.map(|(entries, _)| entries);
            let Some((entries, patched)) = entries.zip(named(section.info_link(Le))) else {
                continue;
            };
            for entry in entries {
                let symbol = &table.symbols()[entry.r_sym(Le, false) as usize];
                let (at, kind) = (entry.r_offset.get(Le), entry.r_type(Le, false));
                let (base, offset) = match named(SectionIndex(symbol.st_shndx(Le).into())) {
                    Some(section) if symbol.is_local() => (section, symbol.st_value(Le)),
                    _ => (text(table.symbol_name(Le, symbol)?), 0),
                };
                let addend = entry.r_addend.get(Le) + offset as i64;
                (summary.relocations).insert(format!("{patched}+{at:#x}: {kind} {base}{addend:+}"));
            }
        }
        summary.sections.sort_by(|a, b| a.0.cmp(&b.0));
        for symbol in table.iter().filter(|it| it.st_type() != elf::STT_SECTION) {
            let (index, name) = (symbol.st_shndx(Le), text(table.symbol_name(Le, symbol)?));
            let home = named(SectionIndex(index.into())).unwrap_or(format!("{index:#x}"));
            // LLVM lists its predefined symbols, which nothing reads.
            let unlisted = [".L", ".amdgcn.", ".option.", ".kernel."];
            if !unlisted.iter().any(|start| name.starts_with(start)) {
                let (value, size) = (symbol.st_value(Le), symbol.st_size(Le));
                let (info, other) = (symbol.st_info(), symbol.st_other());
                (summary.symbols).insert(format!("{name} {home}+{value} {size} {info:x} {other}"));
            }
        }
        Ok(summary)
    }

    pub fn section(&self, name: &str) -> &[u8] {
        let found = self.sections.iter().find(|it| it.0 == name);
        found.map_or(&[], |it| &it.1)
    }

    pub fn same_section(&self, wanted: &Summary, name: &str) -> Result<(), Failed> {
        same(self.section(name), wanted.section(name)).map_err(gcnemu_conformance::at(name))
    }

    pub fn same_as(&self, wanted: &Summary) -> Result<(), Failed> {
        if self.header != wanted.header {
            return Err(format!("header {:x?}, expected {:x?}", self.header, wanted.header).into());
        }
        same_set("sections", &self.attributes, &wanted.attributes)?;
        for (got, wanted) in self.sections.iter().zip(&wanted.sections) {
            same(&got.1, &wanted.1).map_err(gcnemu_conformance::at(&got.0))?;
        }
        same_set("relocations", &self.relocations, &wanted.relocations)?;
        same_set("symbols", &self.symbols, &wanted.symbols)
    }
}

fn same_set<T: Debug + Ord>(
    what: &str,
    got: &BTreeSet<T>,
    wanted: &BTreeSet<T>,
) -> Result<(), Failed> {
    let only = |a: &BTreeSet<T>, b| format!("{:?}", Vec::from_iter(a.difference(b).take(4)));
    match got == wanted {
        true => Ok(()),
        false => Err(format!(
            "{what}: {}, expected {}",
            only(got, wanted),
            only(wanted, got)
        )
        .into()),
    }
}

/// A relocatable object from our assembler.
pub fn ours(source: &str, target: Option<Target>, version: Option<u32>) -> Result<Vec<u8>, Failed> {
    let options = Options {
        target,
        code_object_version: version,
        ..Options::default()
    };
    Ok(gcnemu_asm::assemble("test.s", source, &options)?.bytes)
}

/// The options with which llvm-mc writes an object to its standard output.
pub fn llvm_options(target: Target, version: Option<u32>) -> Vec<String> {
    let mut options = Vec::from(["-triple=amdgcn-amd-amdhsa", "-filetype=obj"].map(String::from));
    options.push(format!("-mcpu={}", target.processor));
    for (name, mode) in [("xnack", target.xnack), ("sramecc", target.sramecc)] {
        options.extend(mode.map(|on| format!("-mattr={}{name}", if on { '+' } else { '-' })));
    }
    options.extend(version.map(|it| format!("--amdhsa-code-object-version={it}")));
    options
}

pub fn llvm(
    tool: &str,
    source: &str,
    target: Target,
    version: Option<u32>,
) -> Result<Vec<u8>, Failed> {
    // llvm-mc-22 can loop for ever on padding in code that is no whole number of words.
    let command = ["60", tool].map(String::from).into_iter();
    tool_output(
        "timeout",
        command.chain(llvm_options(target, version)),
        source,
    )
}

/// A loadable object from our assembler, for the target that the source names.
pub fn linked(source: &str) -> Result<Vec<u8>, Failed> {
    let options = Options {
        link: true,
        ..Options::default()
    };
    Ok(gcnemu_asm::assemble("test.s", source, &options)?.bytes)
}

pub fn lld(object: &[u8]) -> Result<Vec<u8>, Failed> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, object)?;
    let path = file.path().to_string_lossy();
    tool_output("ld.lld-22", ["-shared", "-o", "-", &path], "")
}

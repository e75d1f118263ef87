//! The ELF container: what kind of file this is, its tables and its notes.

use gcnemu_diagnostic::{Error, Result};
use object::LittleEndian as Le;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader, SectionHeader};

use crate::{corrupt, number_at};

pub type Header = FileHeader64<Le>;
pub type SectionTable<'a> = object::read::elf::SectionTable<'a, Header>;
pub type SymbolTable<'a> = object::read::elf::SymbolTable<'a, Header>;

pub struct Elf<'a> {
    pub bytes: &'a [u8],
    pub header: &'a Header,
    pub linked: bool,
    pub segments: &'a [ProgramHeader64<Le>],
    pub sections: SectionTable<'a>,
    pub notes: Vec<Note<'a>>,
}

pub struct Note<'a> {
    pub owner: &'a [u8],
    pub kind: u32,
    pub contents: &'a [u8],
}

/// The `e_machine` of an ELF file.
pub fn machine(bytes: &[u8]) -> Option<u16> {
    let field = number_at(bytes.strip_prefix(&elf::ELFMAG)?, 14, 2)? as u16;
    Some(match bytes[5] {
        elf::ELFDATA2MSB => field.swap_bytes(),
        _ => field,
    })
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if machine(bytes) != Some(elf::EM_AMDGPU) {
            let what = describe(bytes);
            return Err(Error::input(format!("not an AMDGPU code object: {what}")));
        }
        if bytes[4] == elf::ELFCLASS32 {
            return Err(Error::unsupported(
                "this is a 32-bit (R600) code object; gcnemu models gfx6 to gfx9",
            ));
        }
        let header = Header::parse(bytes).map_err(corrupt)?;
        header.endian().map_err(corrupt)?;
        let linked = match header.e_type(Le) {
            elf::ET_DYN => true,
            elf::ET_REL => false,
            other => {
                return Err(Error::input(format!(
                    "the ELF type is {other}, but a code object is shared (3) or relocatable (1)"
                )));
            }
        };
        let cut_short = |error| corrupt(error).note("the file may have been cut short");
        let mut elf = Elf {
            bytes,
            header,
            linked,
            segments: header.program_headers(Le, bytes).map_err(cut_short)?,
            sections: header.sections(Le, bytes).map_err(cut_short)?,
            notes: Vec::new(),
        };
        if elf.sections.is_empty() {
            return Err(Error::input("the code object has no section headers"));
        }
        // Many headers for the same bytes would multiply the work without bound.
        let contents = elf
            .sections
            .iter()
            .filter(|s| s.sh_type(Le) != elf::SHT_NULL);
        let sizes = contents.filter_map(|section| section.file_range(Le));
        if sizes.fold(0, |sum, (_, size)| size.saturating_add(sum)) > bytes.len() as u64 {
            return Err(corrupt("its sections are larger than the file"));
        }
        elf.read_notes().map_err(corrupt)?;
        Ok(elf)
    }

    fn read_notes(&mut self) -> object::Result<()> {
        let mut lists: Vec<NoteIterator<'a, Header>> = Vec::new();
        for section in self.sections.iter() {
            lists.extend(section.notes(Le, self.bytes)?);
        }
        if lists.is_empty() {
            for segment in self.segments {
                lists.extend(segment.notes(Le, self.bytes)?);
            }
        }
        for mut list in lists {
            while let Some(note) = list.next()? {
                self.notes.push(Note {
                    owner: note.name(),
                    kind: note.n_type(Le),
                    contents: note.desc(),
                });
            }
        }
        Ok(())
    }

    /// The contents of each note of one owner and kind.
    pub fn notes(&self, owner: &str, kind: u32) -> impl Iterator<Item = &'a [u8]> {
        self.notes
            .iter()
            .filter(move |note| note.owner == owner.as_bytes() && note.kind == kind)
            .map(|note| note.contents)
    }

    /// The full symbol table, or the dynamic one in a stripped file.
    pub fn symbols(&self) -> Result<SymbolTable<'a>> {
        let table = |kind| self.sections.symbols(Le, self.bytes, kind).map_err(corrupt);
        match table(elf::SHT_SYMTAB)? {
            full if full.is_empty() => table(elf::SHT_DYNSYM),
            full => Ok(full),
        }
    }
}

/// Says what a file is that is not an AMDGPU ELF file.
pub fn describe(bytes: &[u8]) -> String {
    const SIGNATURES: &[(&[u8], &str)] = &[
        (b"\x7fELF", "an ELF file that is cut short"),
        (b"__CLANG_OFFLOAD_BUNDLE__", "an offload bundle"),
        (b"CCOB", "a compressed offload bundle"),
        (b"BC\xc0\xde", "LLVM bitcode"),
        (b"\x03\x02\x23\x07", "SPIR-V"),
        (b"!<arch>\n", "a static library"),
        (b"\x1f\x8b", "a gzip file"),
    ];
    if let Some(machine) = machine(bytes) {
        let name = match machine {
            elf::EM_X86_64 => "x86-64",
            elf::EM_386 => "x86",
            elf::EM_AARCH64 => "AArch64",
            elf::EM_RISCV => "RISC-V",
            190 => "NVIDIA GPUs",
            other => return format!("this is an ELF file for machine {other}"),
        };
        return format!("this is an ELF file for {name}");
    }
    let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    match SIGNATURES
        .iter()
        .find(|(start, _)| bytes.starts_with(start))
    {
        Some((_, what)) => format!("this is {what}"),
        None if bytes.is_empty() => "the file is empty".into(),
        None if bytes.iter().take(1024).all(is_text) => "this is text".into(),
        None => "this is not an ELF file".into(),
    }
}

//! What an assembler wrote: an ELF file, or else raw code.

use std::collections::{BTreeMap, BTreeSet};

use object::{
    File, Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    Section, SectionIndex, SectionKind,
};

#[derive(Clone)]
pub struct Output {
    /// The executable sections, one after another.
    pub code: Vec<u8>,
    /// The whole file, if it is a relocatable one. A linker changes all but the code.
    relocatable: Option<Vec<u8>>,
}

/// All of a relocatable file that a program depends on, apart from its code.
#[derive(Default)]
pub struct Contents {
    pub data: BTreeMap<String, Vec<u8>>,
    /// A description of each global symbol.
    pub symbols: BTreeSet<String>,
    pub relocations: BTreeSet<String>,
}

fn is_code(section: &Section) -> bool {
    section.kind() == SectionKind::Text || section.name() == Ok(".text")
}

fn is_data(section: &Section) -> bool {
    use SectionKind::*;
    matches!(section.kind(), Data | ReadOnlyData | ReadOnlyString | Note) && !is_code(section)
}

impl Output {
    pub fn read(bytes: Vec<u8>) -> object::Result<Output> {
        if !bytes.starts_with(&object::elf::ELFMAG) {
            return Ok(Output {
                code: bytes,
                relocatable: None,
            });
        }
        let (file, mut code) = (File::parse(&*bytes)?, Vec::new());
        for section in file.sections().filter(is_code) {
            code.extend(section.data()?);
        }
        let relocatable = (file.kind() == ObjectKind::Relocatable).then_some(bytes);
        Ok(Output { code, relocatable })
    }

    /// `in_code` describes an offset into [`Self::code`].
    pub fn contents(&self, in_code: impl Fn(usize) -> String) -> object::Result<Option<Contents>> {
        let Some(bytes) = &self.relocatable else {
            return Ok(None);
        };
        let file = File::parse(&**bytes)?;
        let place = |index: SectionIndex, offset: u64| -> object::Result<String> {
            let section = file.section_by_index(index)?;
            let earlier = file
                .sections()
                .filter(|it| it.index().0 < index.0 && is_code(it));
            Ok(match is_code(&section) {
                true => {
                    in_code(earlier.map(|it| it.size()).fold(offset, u64::wrapping_add) as usize)
                }
                false => format!("{}+{offset:#x}", section.name()?),
            })
        };
        let mut contents = Contents::default();
        for symbol in file
            .symbols()
            .filter(|it| it.is_global() && !it.is_undefined())
        {
            let place = match symbol.section_index() {
                Some(index) => place(index, symbol.address())?,
                None => format!("{:#x}", symbol.address()),
            };
            contents
                .symbols
                .insert(format!("`{}` at {place}", symbol.name()?));
        }
        for section in file.sections().filter(|it| is_code(it) || is_data(it)) {
            if is_data(&section) {
                let data = contents.data.entry(section.name()?.into()).or_default();
                data.extend(section.data()?);
            }
            for (offset, relocation) in section.relocations() {
                let (RelocationFlags::Elf { r_type }, addend) =
                    (relocation.flags(), relocation.addend())
                else {
                    continue;
                };
                let symbol = match relocation.target() {
                    RelocationTarget::Symbol(index) => Some(file.symbol_by_index(index)?),
                    _ => None,
                };
                // A local symbol may be named, or reached from the start of its section.
                let target =
                    match symbol.map(|it| (it.section_index().filter(|_| it.is_local()), it)) {
                        Some((Some(index), it)) => {
                            place(index, it.address().wrapping_add_signed(addend))?
                        }
                        Some((None, it)) => format!("`{}`{addend:+}", it.name()?),
                        None => addend.to_string(),
                    };
                let at = place(section.index(), offset)?;
                let description = format!("one of type {r_type} at {at}, to {target}");
                contents.relocations.insert(description);
            }
        }
        Ok(Some(contents))
    }
}

//! Notes as directives.

use std::collections::HashMap;

use gcnemu_object::Note;

use super::names::Labels;
use super::program::Program;
use super::records::IF_VERSION_2;
use super::{data, put};
use crate::amdgpu::identity::{isa_version, target_id, with_xnack_stepping};
use crate::amdgpu::metadata::value::Value;
use crate::amdgpu::metadata::{v2, v3, yaml};
use crate::amdgpu::note;

/// What goes before the sections, and what goes after them.
#[derive(Default)]
pub struct Printed {
    pub before: String,
    pub after: String,
}

/// With `is_partial`, the kernels that are not listed are left out of the metadata.
pub fn print(program: &Program, labels: &Labels, notes: &[Note], is_partial: bool) -> Printed {
    let records = program.sections.iter().flat_map(|it| it.records.values());
    let listed = records.filter_map(|record| {
        let symbol = record.symbol()?;
        Some((&*program.symbols[symbol].name, labels.symbols.get(&symbol)?))
    });
    let kernels = Kernels {
        listed: listed.collect(),
        is_partial,
    };
    let (target, is_old) = (program.object.target(), program.object.version() == 2);
    let (mut before, mut after) = (String::new(), String::new());
    if is_old {
        // These two come from the target, which an old file may state in other ways.
        let [major, minor, stepping] = with_xnack_stepping(isa_version(target.processor), target);
        let version = notes.iter().find(|it| is(it, note::CODE_OBJECT_VERSION));
        let mut version = data::dwords(version.map_or(&[], |it| it.contents));
        let version = [2, 1].map(|usual| version.next().unwrap_or(usual));
        put!(before, "{IF_VERSION_2}");
        put!(
            before,
            "\t.hsa_code_object_version {},{}",
            version[0],
            version[1]
        );
        put!(
            before,
            "\t.hsa_code_object_isa {major},{minor},{stepping},\"AMD\",\"AMDGPU\"\n\t.endif"
        );
    }
    for it in notes {
        let text = match is_old {
            true if is(it, note::CODE_OBJECT_VERSION) || is(it, note::ISA_VERSION) => continue,
            true if is(it, note::ISA_NAME) => {
                let id = target_id(target, 2);
                Some(format!(
                    "{IF_VERSION_2}\n\t.amd_amdgpu_isa \"{id}\"\n\t.endif\n"
                ))
            }
            true if is(it, note::METADATA_V2) => kernels.metadata_v2(it.contents),
            false if is(it, note::METADATA) => kernels.metadata(it.contents),
            // Such as a build id, which would no longer be true.
            _ if !it.owner.starts_with(b"AMD") => continue,
            _ => None,
        };
        after += "\n";
        after += &text.unwrap_or_else(|| raw(it.owner, it.kind, it.contents));
    }
    Printed { before, after }
}

fn is(note: &Note, (owner, kind): (&str, u32)) -> bool {
    note.owner == owner.as_bytes() && note.kind == kind
}

struct Kernels<'a> {
    /// From the file's name for a kernel's symbol to the listing's.
    listed: HashMap<&'a str, &'a String>,
    is_partial: bool,
}

impl Kernels<'_> {
    /// Makes the `key` of each of the document's `kernels` agree with the listing.
    fn adjust(&self, document: &mut Value, [kernels, key]: [&str; 2]) {
        let Some(Value::List(kernels)) = document.get_mut(kernels) else {
            return;
        };
        kernels.retain_mut(|kernel| match kernel.get_mut(key) {
            Some(Value::Text(symbol)) if self.listed.contains_key(&**symbol) => {
                *symbol = self.listed[&**symbol].clone();
                true
            }
            _ => !self.is_partial,
        });
    }

    fn metadata(&self, contents: &[u8]) -> Option<String> {
        let mut document = v3::decode(contents)?;
        self.adjust(&mut document, v3::KERNEL_SYMBOLS);
        Some(match v3::print(&document) {
            Some(yaml) => format!("\t.amdgpu_metadata\n{yaml}\t.end_amdgpu_metadata\n"),
            None => {
                let (owner, kind) = note::METADATA;
                raw(owner.as_bytes(), kind, &rmp_serde::to_vec(&document).ok()?)
            }
        })
    }

    fn metadata_v2(&self, contents: &[u8]) -> Option<String> {
        let text = str::from_utf8(contents).ok()?.trim_end_matches('\0');
        let mut document = v2::read(&yaml::parse(text).ok()?).ok()?;
        self.adjust(&mut document, v2::KERNEL_SYMBOLS);
        let (yaml, name) = (v2::print(&document, v3::spelt), "amd_amdgpu_hsa_metadata");
        Some(format!(
            "{IF_VERSION_2}\n\t.{name}\n{yaml}\t.end_{name}\n\t.endif\n"
        ))
    }
}

/// A note that no directive would give.
fn raw(owner: &[u8], kind: u32, contents: &[u8]) -> String {
    let mut out = String::from("\t.section .note,\"a\",@note\n\t.p2align 2\n");
    put!(
        out,
        "\t.long {}, {}, {kind}",
        owner.len() + 1,
        contents.len()
    );
    for part in [&[owner, &[0]].concat(), contents] {
        put!(out, "{}\t.p2align 2", data::print(part));
    }
    out
}

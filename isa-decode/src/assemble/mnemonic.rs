//! Finds an instruction by its name, or says why the chip has none of that name.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::item::Span;
use super::spelling::closest;
use super::{Result, suggest};
use crate::Generation::*;
use crate::*;

/// The encoding that a suffix asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Also the only form of an instruction outside the vector ALU.
    Short,
    Long,
    Sdwa,
    Dpp,
}

const SUFFIXES: [(&str, Form); 4] = [
    ("_e32", Form::Short),
    ("_e64", Form::Long),
    ("_sdwa", Form::Sdwa),
    ("_dpp", Form::Dpp),
];

#[derive(Clone, Copy, Debug)]
pub struct Mnemonic {
    pub opcode: Opcode,
    pub spelling: &'static Spelling,
    pub suffix: Option<Form>,
    /// A bit for each form.
    forms: u8,
}

impl Mnemonic {
    pub fn has(&self, form: Form) -> bool {
        self.forms >> form as u8 & 1 != 0
    }

    /// Whether the instruction has the form, and the suffix does not rule it out.
    pub fn allows(&self, form: Form) -> bool {
        self.has(form) && self.suffix.is_none_or(|suffix| suffix == form)
    }

    fn new(processor: Processor, opcode: Opcode) -> Option<Mnemonic> {
        use Opcode::*;
        let (spelling, row) = (opcode.spelling(processor)?, opcode.row());
        let generation = processor.generation();
        let long_only = matches!(
            spelling.format,
            Format::Vop3 | Format::Vop3p | Format::Scaled
        );
        let lane = matches!(opcode, VReadlaneB32 | VWritelaneB32);
        let early_interpolation = spelling.format == Format::Vintrp && generation < Gfx8;
        let long = long_only || opcode.has_both_lengths(spelling.format) && !early_interpolation;
        let extensible = generation >= Gfx8 && !long_only;
        // gfx9 took SDWA away from v_mac.
        let sdwa =
            row.has(Trait::Sdwa) && !(generation >= Gfx9 && matches!(opcode, VMacF32 | VMacF16));
        let wide = row.dst.dwords() > 1 || row.src[0].dwords() > 1;
        let dpp = row.has(Trait::Dpp) && (!wide || generation >= Cdna2);
        let forms = [
            !long_only || lane,
            long && !lane,
            extensible && sdwa,
            extensible && dpp,
        ];
        Some(Mnemonic {
            opcode,
            spelling,
            suffix: None,
            forms: (0..4).map(|n| u8::from(forms[n]) << n).sum(),
        })
    }
}

type Table = HashMap<Box<str>, Mnemonic>;

fn table(processor: Processor) -> &'static Table {
    static TABLES: [OnceLock<Table>; u32::BITS as usize] = [const { OnceLock::new() }; _];
    TABLES[processor.bit().trailing_zeros() as usize].get_or_init(|| {
        let mut table = Table::with_capacity(Opcode::ALL.len());
        let all = Opcode::ALL.iter();
        for mnemonic in all.filter_map(|&opcode| Mnemonic::new(processor, opcode)) {
            table.insert(mnemonic.spelling.mnemonic.into(), mnemonic);
            add_aliases(&mut table, processor, mnemonic);
        }
        table
    })
}

/// The spellings that LLVM reads but never prints.
fn add_aliases(table: &mut Table, processor: Processor, mut mnemonic: Mnemonic) {
    use Opcode::*;
    let (generation, name) = (processor.generation(), mnemonic.spelling.mnemonic);
    let alias = match mnemonic.opcode {
        VAddCoU32 | VSubCoU32 | VSubrevCoU32 if generation < Gfx8 => {
            mnemonic.forms = 1 << Form::Long as u8;
            name.replace("_i32", "_co_u32")
        }
        VMulLoU32 if generation >= Gfx8 => "v_mul_lo_i32".to_owned(),
        VAccvgprReadB32 | VAccvgprWriteB32 => name.replace("_b32", ""),
        opcode => match opcode.row().action {
            Action::Matrix(shape) if generation >= Cdna3 && shape.a != Element::F8F6F4 => {
                // gfx90a's style has no count of blocks, and nothing between shape and type.
                let parts: Vec<&str> = name.split('_').collect();
                let kinds = &parts[4 + usize::from(shape.blocks > 1)..];
                if kinds.len() > 1 && !shape.sparse {
                    return;
                }
                let old = parts[..4].join("_") + &kinds.concat();
                if shape.a == Element::BF16 && !shape.sparse && opcode.row().src[0].dwords() == 2 {
                    table.insert(format!("{old}_1k").into(), mnemonic);
                }
                old
            }
            _ => return,
        },
    };
    table.insert(alias.into(), mnemonic);
}

pub fn find(processor: Processor, word: &str, span: Span) -> Result<Mnemonic> {
    let lowered;
    let mut word = word;
    if word.bytes().any(|letter| letter.is_ascii_uppercase()) {
        lowered = word.to_ascii_lowercase();
        word = &lowered;
    }
    let mut suffixes = SUFFIXES.iter();
    let (name, suffix) = suffixes
        .find_map(|&(suffix, form)| Some((word.strip_suffix(suffix)?, Some(form))))
        .unwrap_or((word, None));
    match table(processor).get(name) {
        Some(&found) if suffix.is_none_or(|form| found.has(form)) => {
            Ok(Mnemonic { suffix, ..found })
        }
        Some(_) => {
            let message = format!(
                "`{name}` has no `{}` form on {processor}",
                &word[name.len()..]
            );
            suggest(span, message, Some(name))
        }
        None => unknown(processor, name, &word[name.len()..], span),
    }
}

#[cold]
fn unknown(processor: Processor, name: &str, suffix: &str, span: Span) -> Result<Mnemonic> {
    let owners = Processor::all().filter_map(|other| Some((other, table(other).get(name)?)));
    let gap = |other: Processor| (other.generation() as u8).abs_diff(processor.generation() as u8);
    let nearest = owners.min_by_key(|&(other, _)| (other.has(Feature::EarlyCdna3), gap(other)));
    let Some((owner, found)) = nearest else {
        let known = Opcode::ALL
            .iter()
            .filter_map(|each| each.mnemonic(processor));
        let nearest = closest(name, known).map(|name| format!("{name}{suffix}"));
        return suggest(
            span,
            format!("unknown instruction `{name}{suffix}`"),
            nearest,
        );
    };
    let renamed = found.opcode.mnemonic(processor);
    let message = format!("{processor} has no `{name}`, which is an instruction of {owner}");
    suggest(span, message, renamed.map(|name| format!("{name}{suffix}")))
}

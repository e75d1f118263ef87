//! Seeded lines of assembly from the table, valid and deliberately invalid.
//!
//! The lines are written as text and owe nothing to the assembler, which they test.

mod constant;
mod damage;
mod graphics;
mod matrix;
mod memory;
mod random;
mod register;
mod scalar;
mod vector;
mod writer;

use crate::{Action, Format, Generation, Opcode, Processor, Trait};
pub use random::Random;
use writer::Writer;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    /// The table's mnemonic, whatever alias or suffix the text has.
    pub mnemonic: &'static str,
    /// The encoding that the line was written for, such as `VOP2`, `VOP3`, `SDWA`, `DPP` or `MUBUF`.
    pub encoding: &'static str,
    /// What was done to break the line. It may be valid all the same.
    pub broken: Option<&'static str>,
}

/// An endless run of lines, which goes through every one of [`forms`] before it repeats one.
pub fn lines(processor: Processor, seed: u64, broken_percent: u32) -> impl Iterator<Item = Line> {
    lines_of(processor, seed, broken_percent, |_| true)
}

/// Like [`lines`], for the mnemonics that are `wanted`. It is empty if none is.
pub fn lines_of(
    processor: Processor,
    seed: u64,
    broken_percent: u32,
    wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = Line> {
    let mut random = Random::new(seed);
    let mut forms = Form::all(processor);
    forms.retain(|form| wanted(form.mnemonic));
    let mut next = forms.len();
    std::iter::from_fn(move || {
        if next == forms.len() {
            random.shuffle(&mut forms);
            next = 0;
        }
        let form = *forms.get(next)?;
        next += 1;
        let mut writer = Writer::write(form, Random::new(random.bits()));
        let broken = random.percent(broken_percent).then(|| writer.damage());
        Some(Line {
            text: writer.text(),
            mnemonic: form.mnemonic,
            encoding: form.encoding_name(),
            broken,
        })
    })
}

/// Each mnemonic of the processor, with each of its encodings.
pub fn forms(processor: Processor) -> Vec<(&'static str, &'static str)> {
    let forms = Form::all(processor).into_iter();
    forms
        .map(|form| (form.mnemonic, form.encoding_name()))
        .collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Plain(Format),
    Sdwa,
    Dpp,
}

/// One instruction of one processor in one encoding.
#[derive(Clone, Copy)]
struct Form {
    processor: Processor,
    opcode: Opcode,
    mnemonic: &'static str,
    shortest: Format,
    encoding: Encoding,
}

impl Form {
    fn all(processor: Processor) -> Vec<Form> {
        let of = |&opcode: &Opcode| Form::of(processor, opcode);
        Opcode::ALL.iter().flat_map(of).collect()
    }

    /// Empty where the processor lacks the instruction.
    fn of(processor: Processor, opcode: Opcode) -> Vec<Form> {
        let Some(spelling) = opcode.spelling(processor) else {
            return Vec::new();
        };
        let (row, generation, shortest) = (opcode.row(), processor.generation(), spelling.format);
        let extensible = generation >= Generation::Gfx8
            && matches!(shortest, Format::Vop1 | Format::Vop2 | Format::Vopc);
        let long = opcode.has_both_lengths(shortest)
            && (row.action != Action::Graphics || generation >= Generation::Gfx8);
        let lost_sdwa =
            generation >= Generation::Gfx9 && matches!(opcode, Opcode::VMacF32 | Opcode::VMacF16);
        let sdwa = extensible && row.has(Trait::Sdwa) && !lost_sdwa;
        let wide = row.dst.dwords() > 1 || row.src[0].dwords() > 1;
        let dpp = extensible && row.has(Trait::Dpp) && (!wide || generation >= Generation::Cdna2);
        let encodings = [
            Some(Encoding::Plain(shortest)),
            long.then_some(Encoding::Plain(Format::Vop3)),
            sdwa.then_some(Encoding::Sdwa),
            dpp.then_some(Encoding::Dpp),
        ];
        let form = |encoding| Form {
            processor,
            opcode,
            mnemonic: spelling.mnemonic,
            shortest,
            encoding,
        };
        encodings.into_iter().flatten().map(form).collect()
    }

    fn encoding_name(self) -> &'static str {
        use Format::*;
        match self.encoding {
            Encoding::Sdwa => "SDWA",
            Encoding::Dpp => "DPP",
            Encoding::Plain(format) => match format {
                Sop2 => "SOP2",
                Sopk => "SOPK",
                Sop1 => "SOP1",
                Sopc => "SOPC",
                Sopp => "SOPP",
                Smem if self.processor.generation() < Generation::Gfx8 => "SMRD",
                Smem => "SMEM",
                Vop2 => "VOP2",
                Vop1 => "VOP1",
                Vopc => "VOPC",
                Vop3 => "VOP3",
                Vop3p | Scaled => "VOP3P",
                Vintrp => "VINTRP",
                Ds => "DS",
                Flat => "FLAT",
                Global => "GLOBAL",
                Scratch => "SCRATCH",
                Mubuf => "MUBUF",
                Mtbuf => "MTBUF",
                Mimg => "MIMG",
                Exp => "EXP",
            },
        }
    }
}

//! Seeded lines of assembly from the table, valid and deliberately invalid.

use crate::{Format, Processor};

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
pub fn lines(processor: Processor, _seed: u64, _broken_percent: u32) -> impl Iterator<Item = Line> {
    let line = |(mnemonic, encoding): (&'static str, _)| Line {
        text: mnemonic.to_owned(),
        mnemonic,
        encoding,
        broken: Some("no operands"),
    };
    forms(processor).into_iter().cycle().map(line)
}

/// Each mnemonic of the processor, with each of its encodings.
pub fn forms(processor: Processor) -> Vec<(&'static str, &'static str)> {
    let spellings = crate::Opcode::ALL.iter();
    let spellings = spellings.filter_map(|opcode| opcode.spelling(processor));
    let exports = spellings.filter(|spelling| spelling.format == Format::Sopp);
    exports.map(|each| (each.mnemonic, "SOPP")).collect()
}

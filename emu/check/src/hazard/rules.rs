//! The wait states that software must insert, apart from those around matrix and dot products.

use std::ops::RangeInclusive;

use gcnemu_isa_decode::Generation::{self, *};

use super::events::Event::{self, *};
use super::events::Unit;
use super::matrix_rules;

#[derive(Debug)]
pub struct Rule {
    generations: RangeInclusive<Generation>,
    pub earlier: Event,
    pub later: Event,
    pub conditions: &'static [Condition],
    /// After a matrix product of 2, 4, 8 and 16 passes.
    waits: [u8; 4],
    pub text: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    /// The earlier instruction is of this kind.
    From(Unit),
    NotFrom(Unit),
    /// The later one is.
    To(Unit),
    NotTo(Unit),
    /// The one between them is.
    Across(Unit),
    OtherOpcode,
    SameRegisters,
    /// The registers overlap only in part.
    OtherRegisters,
    /// Either the registers or the numbers of passes differ.
    Unchained,
}

impl Rule {
    pub fn needed(&self, passes: u8) -> u32 {
        self.waits[passes.max(2).ilog2() as usize - 1].into()
    }
}

pub const fn by_passes(
    generations: RangeInclusive<Generation>,
    earlier: Event,
    later: Event,
    waits: [u8; 4],
    conditions: &'static [Condition],
    text: &'static str,
) -> Rule {
    Rule {
        generations,
        earlier,
        later,
        conditions,
        waits,
        text,
    }
}

pub const fn rule(
    generations: RangeInclusive<Generation>,
    earlier: Event,
    later: Event,
    waits: u8,
    conditions: &'static [Condition],
    text: &'static str,
) -> Rule {
    by_passes(generations, earlier, later, [waits; 4], conditions, text)
}

pub fn of(generation: Generation) -> impl Iterator<Item = &'static Rule> {
    let all = RULES.iter().chain(matrix_rules::RULES);
    all.filter(move |rule| rule.generations.contains(&generation))
}

const SET_TWICE: &str = "two writes of one hardware register";
const WIDE_STORE: &str =
    "a store of more than 64 bits and a vector instruction that overwrites its data";
const NOT_TRANSCENDENTAL: &[Condition] = &[Condition::NotTo(Unit::Transcendental)];

#[rustfmt::skip]
pub static RULES: &[Rule] = &[
    rule(Gfx6..=Cdna4,  SetRegister,  GetRegister,      2, &[], "a write of a hardware register and its read"),
    rule(Gfx6..=Gfx7,   SetRegister,  SetRegister,      1, &[], SET_TWICE),
    rule(Gfx8..=Cdna4,  SetRegister,  SetRegister,      2, &[], SET_TWICE),
    rule(Gfx8..=Cdna4,  SetRegister,  LeaveTrap,        1, &[], "a write of TRAPSTS and the return from a trap"),
    rule(Gfx6..=Cdna4,  SetVskip,     GetRegister,      2, &[], "s_setvskip and a read of MODE"),
    rule(Gfx6..=Cdna4,  ChangeVskip,  VectorIssue,      2, &[], "a write of MODE's VSKIP bit and a vector instruction"),

    rule(Gfx8..=Cdna4,  SaluWrite,    MessageM0,        1, &[], "a scalar instruction's write of M0 and its use by a message or by GDS"),
    rule(Gfx9..=Cdna4,  SaluWrite,    AddressM0,        1, &[], "a scalar instruction's write of M0 and its use as an index or an LDS address"),
    rule(Gfx6..=Gfx6,   SaluWrite,    ScalarBufferRead, 4, &[], "a scalar instruction's write of an SGPR and its use by a scalar buffer load"),

    rule(Gfx6..=Gfx6,   ValuWrite,    ScalarLoadRead,   4, &[], "a vector instruction's write of an SGPR and its use by a scalar load"),
    rule(Gfx8..=Cdna4,  ValuWrite,    MemoryScalar,     5, &[], "a vector instruction's write of an SGPR and its use by a vector memory instruction"),
    rule(Gfx6..=Cdna4,  ValuWrite,    ZeroFlag,         5, &[], "a vector instruction's write of VCC or EXEC and the use of VCCZ or EXECZ as a source"),
    rule(Gfx6..=Cdna4,  ValuWrite,    LaneSelect,       4, &[], "a vector instruction's write of an SGPR and its use to select a lane"),
    rule(Gfx6..=Cdna4,  ValuWrite,    DivisionFlag,     4, &[], "a vector instruction's write of VCC and v_div_fmas"),
    rule(Gfx8..=Cdna4,  ValuWrite,    DppRead,          2, &[], "a vector instruction's write of a VGPR and its use by DPP"),
    rule(Gfx8..=Cdna4,  ValuWrite,    DppExec,          5, &[], "a vector instruction's write of EXEC and a DPP instruction"),
    rule(Cdna3..=Cdna4, ValuWrite,    ScalarOperand,    2, &[], "a vector instruction's write of a scalar register and its use by another"),
    rule(Cdna3..=Cdna4, ValuWrite,    LaneRead,         1, &[], "a vector instruction's write of a VGPR and a read of one of its lanes"),
    rule(Cdna3..=Cdna4, ValuWrite,    LaneExec,         4, &[], "a vector instruction's write of EXEC and a read or write of one lane"),
    rule(Cdna4..=Cdna4, ValuWrite,    SwapRead,         2, &[], "a vector instruction's write of a VGPR and its use by v_permlane"),
    rule(Cdna4..=Cdna4, ValuWrite,    SwapExec,         4, &[], "a vector instruction's write of EXEC and v_permlane"),

    rule(Gfx7..=Cdna2,  WideData,     Overwrite,        1, &[], WIDE_STORE),
    rule(Cdna3..=Cdna4, WideData,     Overwrite,        2, &[], WIDE_STORE),
    rule(Cdna3..=Cdna4, ShiftedWrite, Forwarded,        1, &[], "a write of part of a VGPR and a vector instruction that reads or keeps it"),
    rule(Cdna3..=Cdna4, TranscendentalWrite, ValuRead,  1, NOT_TRANSCENDENTAL, "a transcendental instruction and the use of its result by an ordinary one"),
];

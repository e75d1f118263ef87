//! What the parser hands to the encoder: the operands and modifiers of a statement, in order.

use std::ops::Range;

use crate::layout::code;

/// Bytes of the statement.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Item {
    pub kind: Kind,
    pub span: Span,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// `lit()`: a literal, even if an inline constant has the value.
    pub lit: bool,
}

impl Item {
    /// Whether it has none of `abs`, `neg` and `sext`.
    pub fn is_plain(&self) -> bool {
        !(self.neg || self.abs || self.sext)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    Register(Register),
    Integer(i64),
    Float(f64),
    Deferred(u32),
    #[default]
    Off,
    /// An operand with a syntax of its own, such as `hwreg(...)` or `attr0.x`, as its field holds it.
    Field(u16),
    Modifier(Modifier, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub file: File,
    /// As this chip encodes it.
    pub number: u8,
    pub dwords: u8,
}

impl Register {
    pub fn code(self) -> u16 {
        let vector = matches!(self.file, File::Vector | File::Accumulator);
        u16::from(self.number) + u16::from(vector) * code::FIRST_VGPR
    }

    pub fn overlaps(self, other: Register) -> bool {
        let reaches =
            |from: Register, to: Register| from.code() + u16::from(from.dwords) > to.code();
        self.file == other.file && reaches(self, other) && reaches(other, self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    Scalar,
    Vector,
    Accumulator,
    /// `src_scc`, `src_shared_base` and the like, which serve as 32 or 64 bits.
    Special,
    LdsDirect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Clamp,
    Omod,
    OpSel,
    OpSelHi,
    NegLo,
    NegHi,
    TruthTable,
    DstSel,
    DstUnused,
    Src0Sel,
    Src1Sel,
    DppControl,
    RowMask,
    BankMask,
    BoundCtrl,
    FetchInactive,
    Cbsz,
    Abid,
    Blgp,
    /// What double-precision products have in place of `blgp`.
    Neg,
    Offset,
    InstOffset,
    Offset0,
    Offset1,
    Gds,
    /// A run of cache bits: GLC in bit 0, then SLC and SCC.
    Cache,
    Lds,
    Idxen,
    Offen,
    Addr64,
    Tfe,
    BufferFormat,
    Dfmt,
    Nfmt,
    Dmask,
    Unorm,
    R128,
    A16,
    Lwe,
    Da,
    D16,
    High,
    Done,
    Compr,
    Vm,
}

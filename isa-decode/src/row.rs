//! What a row of the instruction table says about an instruction, whatever its encoding.

use serde::Deserialize;

/// For a memory instruction, `dst` is the data that it can return and `src` the data that it sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub dst: Type,
    pub src: [Type; 3],
    pub action: Action,
    pub timing: Timing,
    pub dataflow: Dataflow,
    /// A bit for each [`Trait`].
    pub(crate) traits: u64,
}

impl Row {
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits & wanted.bit() != 0
    }
}

/// Instructions of one class cost the same on any one chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Timing {
    Scalar,
    Branch,
    /// Waits, barriers, messages and the rest of SOPP.
    Control,
    ScalarMemory,
    /// Vector ALU at full rate.
    Full,
    /// A fused 32-bit multiply-add, which is slow on some early chips.
    Fma,
    /// Shifts, comparisons and moves of 64-bit integers.
    Wide,
    /// 32-bit integer multiplies and quad SADs.
    Quarter,
    Transcendental,
    Double,
    DoubleMultiply,
    DoubleTranscendental,
    Matrix,
    DataShare,
    VectorMemory,
    Export,
}

/// Which parts of the sources a part of the result depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Dataflow {
    /// All of each source, in the same lane.
    Lanewise,
    /// The selector, and the source that it selects.
    Select,
    /// Each bit depends on a few bits of the same lane: moves, logic and shifts.
    Bitwise,
    /// A value moves unchanged between lanes.
    LaneMove,
    Matrix,
}

/// What an instruction accepts, and how its operands depart from its encoding's usual ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Trait {
    /// Takes `abs` and `neg` on its floating-point sources; in VOP3P, on all of them.
    Signs,
    Clamp,
    Omod,
    OpSel,
    /// Has two sources, but uses bits 2 and 3 of `op_sel` to select a byte of the destination.
    ByteSelect,
    Sdwa,
    Dpp,
    /// Has no VOP3 form.
    ShortOnly,
    /// Writes `mask_dst` as well as `dst`.
    CarryOut,
    /// The third source is the destination.
    Accumulates,
    /// Reads the destination, or keeps part of it, without naming it as a source.
    Merges,
    /// Writes its source too.
    Swaps,
    /// The second source is a literal.
    ConstantFactor,
    /// The third source is a literal.
    ConstantAddend,
    /// The only source is a literal.
    LiteralSource,
    /// The first source is a register: a VGPR, if the instruction is a vector one.
    RegisterSource,
    /// The destination is an SGPR, and any second source is scalar.
    ScalarDst,
    ScalarSources,
    AgprDst,
    AgprSource,
    /// `op_sel_hi` says which sources are 16-bit floats; the others are 32-bit ones.
    Mixed,
    TruthTable,

    // What the immediate of a scalar instruction holds.
    Constant,
    Count,
    ExitCode,
    /// A signed distance in dwords from the next instruction.
    Branches,
    Counters,
    Message,
    HardwareRegister,
    IndexMode,

    NoAddress,
    /// The base of a scalar access is a buffer descriptor.
    Descriptor,
    /// The data field holds a mode.
    Probe,
    /// A cache instruction that takes scope bits from gfx940 on.
    Scope,
    /// Can load to LDS.
    Lds,
    /// Can load to LDS on gfx950.
    WideLds,
    /// Always uses LDS.
    LdsOnly,
    GdsOnly,
    Sampler,
    D16,
}

impl Trait {
    pub(crate) fn bit(self) -> u64 {
        1 << self as u32
    }
}

/// The encodings, each of which numbers its opcodes separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Sop2,
    Sopk,
    Sop1,
    Sopc,
    Sopp,
    /// SMRD too.
    Smem,
    Vop2,
    Vop1,
    Vopc,
    Vop3,
    Vop3p,
    /// A VOP3P matrix instruction after a prefix that holds its scales.
    Scaled,
    Vintrp,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
    Mtbuf,
    Mimg,
    Exp,
}

/// The type of an operand. It decides the register count, and how a constant is widened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Type {
    #[default]
    None,
    B16,
    F16,
    BF16,
    /// Any 32-bit integer, and packed bytes or nibbles.
    B32,
    F32,
    /// A literal is zero-extended.
    B64,
    /// A literal is sign-extended.
    I64,
    /// A literal is the high dword.
    F64,
    /// Two halves in one register.
    PackedB16,
    PackedF16,
    PackedBF16,
    /// Two dwords in two registers.
    PackedB32,
    PackedF32,
    /// One bit for each lane, in a pair of scalar registers.
    Mask,
    /// This many registers.
    Dwords(u8),
}

impl Type {
    pub fn dwords(self) -> u8 {
        match self {
            Type::None => 0,
            Type::B64 | Type::I64 | Type::F64 | Type::PackedB32 | Type::PackedF32 | Type::Mask => 2,
            Type::Dwords(count) => count,
            _ => 1,
        }
    }

    pub fn is_float(self) -> bool {
        use Type::*;
        matches!(
            self,
            F16 | BF16 | F32 | F64 | PackedF16 | PackedBF16 | PackedF32
        )
    }
}

/// The meaning of an instruction that belongs to a regular family.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Action {
    /// In no family: the interpreter finds its meaning by its opcode.
    #[default]
    Own,
    /// `v_cmp*`, `s_cmp_*` and `s_cmpk_*`.
    Compare(Comparison),
    Load(Transfer),
    Store(Transfer),
    Atomic(Atomic),
    /// Invalidates, writes back, discards or probes a cache.
    Cache,
    Matrix(MatrixShape),
    Image(ImageAction),
    /// Has no meaning in a compute kernel.
    Graphics,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Comparison {
    pub condition: Condition,
    pub number: Number,
    pub writes_exec: bool,
}

/// The kind of number that an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Number {
    I16,
    U16,
    F16,
    I32,
    U32,
    F32,
    I64,
    U64,
    F64,
    PackedF16,
    PackedBF16,
}

/// For integers, `ne` and `lg` are both `Lg`, and `t` is `Tru`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Condition {
    F,
    Lt,
    Eq,
    Le,
    Gt,
    Lg,
    Ge,
    O,
    U,
    Nge,
    Nlg,
    Ngt,
    Nle,
    Neq,
    Nlt,
    Tru,
    Class,
}

/// What a load or a store moves for one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Transfer {
    pub data: Data,
    pub half: Half,
    pub addressing: Addressing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Data {
    U8,
    I8,
    U16,
    I16,
    /// At each address, where there are two.
    Dwords(u8),
    /// This many components, converted from or to a buffer format.
    Format(u8),
}

/// The part of a register that a transfer uses: `Low` for `d16`, `High` for `d16_hi`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Half {
    #[default]
    Whole,
    Low,
    High,
}

/// How the address is formed, where one encoding has several ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Addressing {
    #[default]
    Plain,
    /// `s_buffer_*`.
    ScalarBuffer,
    /// `s_scratch_*`.
    ScalarScratch,
    /// `ds_*2`: two addresses, with offsets counted in elements.
    Pair,
    /// `ds_*2st64`.
    PairStride64,
    /// `ds_*_addtid`.
    AddLane,
    /// `ds_*_src2`: the data comes from LDS too. `ds_write_src2` is a `Swap`.
    SecondSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Atomic {
    pub operation: AtomicOperation,
    pub number: Number,
    pub addressing: Addressing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum AtomicOperation {
    Swap,
    /// DS takes the expected value first; the other encodings take it second.
    CompareSwap,
    Add,
    Sub,
    ReverseSub,
    Inc,
    Dec,
    Min,
    Max,
    And,
    Or,
    Xor,
    MaskOr,
    Wrap,
    /// `ds_condxchg32`.
    ConditionalSwap,
}

/// `blocks` independent products of an m×k and a k×n matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct MatrixShape {
    pub m: u8,
    pub n: u8,
    pub k: u8,
    pub blocks: u8,
    pub a: Element,
    pub b: Element,
    pub sparse: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Element {
    F64,
    F32,
    XF32,
    F16,
    BF16,
    I8,
    FP8,
    BF8,
    /// An 8-, 6- or 4-bit float, chosen by a field of the instruction.
    F8F6F4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum ImageAction {
    Load {
        mip: bool,
        packing: Packing,
    },
    Store {
        mip: bool,
        packing: Packing,
    },
    /// The number is the 32-bit one; DMASK may widen it to 64 bits.
    Atomic(AtomicOperation, Number),
    Resinfo,
    Sample(Sampling),
    Gather(Sampling),
}

/// `pck` and `pck_sgn`: the texel's bits, with no conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Packing {
    None,
    Unsigned,
    Signed,
}

/// Which extra address components a sampling instruction takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Sampling {
    pub level: MipLevel,
    pub offset: bool,
    pub compare: bool,
    pub clamp: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum MipLevel {
    Implicit,
    Bias,
    Derivatives,
    Explicit,
    Zero,
}

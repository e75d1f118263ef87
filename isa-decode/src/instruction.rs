//! One decoded instruction, with its fields in the same form on every generation.

use crate::Opcode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// Length in bytes, with any literal.
    pub size: u8,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    Scalar(Scalar),
    ScalarMemory(ScalarMemory),
    Vector(Vector),
    DataShare(DataShare),
    Flat(Flat),
    Buffer(Buffer),
    Image(Image),
    Export(Export),
    Interpolate(Interpolate),
}

/// A register operand names the first register; the table row says how many follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operand {
    #[default]
    None,
    /// A scalar register by its gfx9 number, below 128: see [`crate::sgpr`].
    Sgpr(u8),
    Vgpr(u8),
    Agpr(u8),
    /// An inline integer, from -16 to 64.
    Integer(i8),
    Float(InlineFloat),
    /// The dword after the instruction, not yet widened to the operand's type.
    Literal(u32),
    Special(Special),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineFloat {
    Half,
    MinusHalf,
    One,
    MinusOne,
    Two,
    MinusTwo,
    Four,
    MinusFour,
    InverseTwoPi,
}

/// A source that is neither a register nor a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    PopsExitingWaveId,
    Vccz,
    Execz,
    Scc,
    LdsDirect,
}

/// SOP1, SOP2, SOPC, SOPK and SOPP.
///
/// SOPK's register field is `dst` when it is written (even if read too), else `src[0]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scalar {
    pub dst: Operand,
    pub src: [Operand; 2],
    /// SIMM16, or the mode field of `s_set_gpr_idx_on`.
    pub immediate: u16,
}

/// SMEM and SMRD.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScalarMemory {
    pub data: Operand,
    pub base: Operand,
    /// In bytes, although SMRD encodes dwords.
    pub offset: Option<i64>,
    pub soffset: Operand,
    pub cache: CachePolicy,
    /// What `s_atc_probe` has in place of `data`.
    pub probe: u8,
}

/// Every vector ALU encoding.
///
/// Operands stand in the order of the row's types, with those that a short encoding only implies
/// filled in: VCC as a carry or selector, `dst` as the addend of `v_mac`, the constant of `v_madmk`.
/// In the modifier fields bit n belongs to `src[n]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vector {
    pub dst: Operand,
    /// Receives one bit for each lane: a comparison's result, or a carry.
    pub mask_dst: Operand,
    pub src: [Operand; 3],
    /// For packed instructions, `neg_lo`.
    pub neg: u8,
    pub abs: u8,
    /// Bit 3 selects the half of the destination.
    pub op_sel: u8,
    pub clamp: bool,
    pub omod: OutputModifier,
    pub encoding: VectorEncoding,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutputModifier {
    #[default]
    None,
    Times2,
    Times4,
    Halved,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VectorEncoding {
    /// VOP1, VOP2 or VOPC.
    #[default]
    Short,
    /// VOP3A or VOP3B.
    Long,
    /// VOP3P. The mixed-precision instructions report their NEG_HI field as `abs` instead.
    Packed {
        op_sel_hi: u8,
        neg_hi: u8,
    },
    Sdwa(Sdwa),
    Dpp(Dpp),
    Matrix(MatrixControls),
    /// `v_bitop3`, whose modifier bits hold a truth table.
    TruthTable(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sdwa {
    pub dst_sel: Select,
    pub dst_unused: Unused,
    pub src_sel: [Select; 2],
    pub sign_extend: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    Dword,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unused {
    Pad,
    SignExtend,
    Preserve,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp {
    pub control: DppControl,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// Set: a lane with no valid source reads zero. Clear: it is not written.
    pub bound_ctrl: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DppControl {
    QuadPerm(u8),
    RowShl(u8),
    RowShr(u8),
    RowRor(u8),
    WaveShl,
    WaveRol,
    WaveShr,
    WaveRor,
    RowMirror,
    RowHalfMirror,
    RowBcast15,
    RowBcast31,
    RowNewBcast(u8),
}

/// The raw control fields of MFMA and SMFMAC, whose meaning depends on the instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MatrixControls {
    pub cbsz: u8,
    pub abid: u8,
    pub blgp: u8,
    pub scale: Option<MatrixScale>,
}

/// The prefix of the 16-byte `v_mfma_scale` instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MatrixScale {
    pub src: [Operand; 2],
    pub op_sel: u8,
    pub op_sel_hi: u8,
}

/// DS. A field that the instruction does not use is `Operand::None`.
///
/// The value that `ds_swizzle_b32` moves is `address`; that of a GWS instruction is `data[0]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DataShare {
    pub dst: Operand,
    pub address: Operand,
    pub data: [Operand; 2],
    /// OFFSET0 in the low byte, OFFSET1 in the high one.
    pub offset: u16,
    pub gds: bool,
}

/// FLAT, GLOBAL and SCRATCH.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flat {
    pub segment: Segment,
    /// `None` for a store, a load to LDS, and an atomic that returns nothing.
    pub dst: Operand,
    pub address: Operand,
    pub saddr: Operand,
    pub data: Operand,
    pub offset: i16,
    /// The data goes to LDS, whether a bit or the opcode says so.
    pub lds: bool,
    pub cache: CachePolicy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Segment {
    #[default]
    Flat,
    Scratch,
    Global,
}

/// MUBUF and MTBUF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    pub data: Operand,
    pub address: Operand,
    pub resource: Operand,
    pub soffset: Operand,
    pub offset: u16,
    pub offen: bool,
    pub idxen: bool,
    pub addr64: bool,
    pub lds: bool,
    pub tfe: bool,
    /// Only MTBUF has one.
    pub format: Option<BufferFormat>,
    pub cache: CachePolicy,
}

/// The raw DFMT and NFMT fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BufferFormat {
    pub data: u8,
    pub number: u8,
}

/// From gfx940 on, `glc` is spelt `sc0`, `slc` is `nt` and `scc` is `sc1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CachePolicy {
    /// On an atomic: return the old value.
    pub glc: bool,
    pub slc: bool,
    pub scc: bool,
}

/// MIMG.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub data: Operand,
    pub address: Operand,
    pub resource: Operand,
    pub sampler: Operand,
    pub dmask: u8,
    pub unorm: bool,
    pub da: bool,
    pub r128: bool,
    pub a16: bool,
    pub d16: bool,
    pub tfe: bool,
    pub lwe: bool,
    pub cache: CachePolicy,
}

/// EXP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Export {
    pub target: u8,
    pub enable: u8,
    pub src: [u8; 4],
    pub compressed: bool,
    pub done: bool,
    pub valid_mask: bool,
}

/// VINTRP, and the interpolation instructions of VOP3.
///
/// The attribute stands in place of `src[0]`. The parameter of `v_interp_mov_f32` is an integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interpolate {
    pub vector: Vector,
    pub attribute: u8,
    pub channel: u8,
    pub high: bool,
}

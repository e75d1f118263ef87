//! The wait states around matrix products, dot products and the moves to and from AGPRs.

use gcnemu_isa_decode::Generation::*;

use super::events::Event::*;
use super::events::Unit::*;
use super::rules::Condition::*;
use super::rules::{Rule, by_passes, rule};

const INPUT: &str = "a vector instruction's write of a register and its use by a matrix product";
const EXEC: &str = "a vector instruction's write of EXEC and a matrix product";
const FACTOR: &str = "a matrix product and the use of its result as a factor of another";
const CHAIN: &str = "a matrix product and another that adds to its result";
const OVERLAP: &str = "a matrix product and another whose addend overlaps its result in part";
const UNCHAINED: &str =
    "a matrix product and one of another kind or range of registers that adds to its result";
const READ: &str = "a matrix product and a vector instruction that reads its result";
const SENT: &str = "a matrix product and a memory instruction that reads its result";
const REPLACED: &str = "a matrix product and an instruction that overwrites its result";
const HELD: &str = "a matrix product and an instruction that overwrites its addend";
const DOT_READ: &str = "a dot product and a different instruction that reads its result";
const DOT_REPLACED: &str = "a dot product and a different instruction that overwrites its result";
const DOT_FACTOR: &str = "a dot product and the use of its result as a factor of another";
const ACROSS_MOVE: &str = "a vector instruction's write of a VGPR and its use by a memory instruction just after an AGPR move";

/// Columns of four give the wait states after a product of 2, 4, 8 and 16 passes.
#[rustfmt::skip]
pub static RULES: &[Rule] = &[
    // gfx908, where only products and the two moves reach the AGPRs.
    rule(Cdna1..=Cdna1, ValuWrite, Factor,          2, &[], INPUT),
    rule(Cdna1..=Cdna1, ValuWrite, Factor,          3, &[From(AccumulatorWrite)], INPUT),
    rule(Cdna1..=Cdna1, ValuWrite, Addend,          1, &[], INPUT),
    rule(Cdna1..=Cdna1, ValuWrite, ValuRead,        2, &[To(AccumulatorWrite)], "a vector instruction's write of a VGPR and its move to an AGPR"),
    rule(Cdna1..=Cdna1, ValuWrite, ValuRead,        3, &[To(AccumulatorRead)], "a move to an AGPR and a move from it"),
    rule(Cdna1..=Cdna1, ValuWrite, AccumulatorExec, 4, &[], "a vector instruction's write of EXEC and a move to an AGPR"),
    rule(Cdna1..=Cdna1, ValuWrite, MemoryRead,      2, &[From(AccumulatorRead)], "a move from an AGPR and the use of its result by a memory instruction"),
    rule(Cdna1..=Cdna1, ValuWrite, MemoryRead,      2, &[Across(AccumulatorRead)], ACROSS_MOVE),
    rule(Cdna1..=Cdna1, ValuWrite, MemoryRead,      2, &[Across(AccumulatorWrite)], ACROSS_MOVE),
    by_passes(Cdna1..=Cdna1, ProductWrite, Addend,    [2, 0,  2,  2], &[OtherRegisters], OVERLAP),
    by_passes(Cdna1..=Cdna1, ProductWrite, Factor,    [4, 0,  4,  4], &[], FACTOR),
    by_passes(Cdna1..=Cdna1, ProductWrite, ValuRead,  [4, 0, 10, 18], &[], READ),
    by_passes(Cdna1..=Cdna1, ProductWrite, ValuWrite, [1, 0,  7, 15], &[], REPLACED),
    by_passes(Cdna1..=Cdna1, AddendHeld,   ValuWrite, [0, 0,  5, 13], &[], HELD),

    // Before a product.
    rule(Cdna1..=Cdna4, ValuWrite, ProductExec, 4, &[], EXEC),
    rule(Cdna2..=Cdna4, ValuWrite, Factor,      2, &[NotFrom(Dot)], INPUT),
    rule(Cdna2..=Cdna4, ValuWrite, Addend,      2, &[NotFrom(Dot)], INPUT),

    // After a dot product.
    rule(Cdna2..=Cdna4, DotWrite, DotFactor,   3, &[], DOT_FACTOR),
    rule(Cdna2..=Cdna4, DotWrite, ValuRead,    3, &[OtherOpcode], DOT_READ),
    rule(Cdna2..=Cdna4, DotWrite, MemoryRead,  3, &[], DOT_READ),
    rule(Cdna2..=Cdna4, DotWrite, ValuWrite,   3, &[OtherOpcode], DOT_REPLACED),
    rule(Cdna2..=Cdna4, DotWrite, MemoryWrite, 3, &[], DOT_REPLACED),

    // After a product of narrow factors; on gfx90a also of f32.
    by_passes(Cdna2..=Cdna2, ProductWrite, Addend,      [2, 0,  8, 16], &[From(Xdl), To(Xdl), OtherRegisters], OVERLAP),
    by_passes(Cdna2..=Cdna2, ProductWrite, Addend,      [3, 0,  9, 17], &[From(Xdl), To(Dgemm), OtherRegisters], OVERLAP),
    by_passes(Cdna3..=Cdna4, ProductWrite, Addend,      [2, 0,  0,  0], &[SameRegisters], CHAIN),
    by_passes(Cdna3..=Cdna3, ProductWrite, Addend,      [3, 5,  9, 17], &[From(Xdl), To(Xdl), Unchained], UNCHAINED),
    by_passes(Cdna3..=Cdna3, ProductWrite, Addend,      [3, 5,  9, 17], &[From(Xdl), NotTo(Xdl)], UNCHAINED),
    by_passes(Cdna4..=Cdna4, ProductWrite, Addend,      [4, 6, 10, 18], &[From(Xdl), To(Xdl), Unchained], UNCHAINED),
    by_passes(Cdna4..=Cdna4, ProductWrite, Addend,      [4, 6, 10, 18], &[From(Xdl), To(Xdl), OtherOpcode], UNCHAINED),
    by_passes(Cdna4..=Cdna4, ProductWrite, Addend,      [3, 6, 10, 18], &[From(Xdl), NotTo(Xdl)], UNCHAINED),
    by_passes(Cdna2..=Cdna3, ProductWrite, Factor,      [5, 7, 11, 19], &[From(Xdl)], FACTOR),
    by_passes(Cdna2..=Cdna3, ProductWrite, ValuRead,    [5, 7, 11, 19], &[From(Xdl)], READ),
    by_passes(Cdna2..=Cdna3, ProductWrite, MemoryRead,  [5, 7, 11, 19], &[From(Xdl)], SENT),
    by_passes(Cdna2..=Cdna3, ProductWrite, ValuWrite,   [5, 7, 11, 19], &[From(Xdl)], REPLACED),
    by_passes(Cdna2..=Cdna3, ProductWrite, MemoryWrite, [5, 7, 11, 19], &[From(Xdl)], REPLACED),
    by_passes(Cdna4..=Cdna4, ProductWrite, Factor,      [5, 8, 12, 20], &[From(Xdl)], FACTOR),
    by_passes(Cdna4..=Cdna4, ProductWrite, ValuRead,    [5, 8, 12, 20], &[From(Xdl)], READ),
    by_passes(Cdna4..=Cdna4, ProductWrite, MemoryRead,  [5, 8, 12, 20], &[From(Xdl)], SENT),
    by_passes(Cdna4..=Cdna4, ProductWrite, ValuWrite,   [5, 8, 12, 20], &[From(Xdl)], REPLACED),
    by_passes(Cdna4..=Cdna4, ProductWrite, MemoryWrite, [5, 8, 12, 20], &[From(Xdl)], REPLACED),
    by_passes(Cdna2..=Cdna4, AddendHeld,   ValuWrite,   [1, 3,  7, 15], &[], HELD),
    by_passes(Cdna2..=Cdna4, AddendHeld,   MemoryWrite, [1, 3,  7, 15], &[], HELD),

    // After a product of f32 factors.
    by_passes(Cdna3..=Cdna4, ProductWrite, Addend,      [2, 4,  8, 16], &[From(Sgemm), NotTo(Xdl), Unchained], UNCHAINED),
    by_passes(Cdna3..=Cdna4, ProductWrite, Factor,      [4, 6, 10, 18], &[From(Sgemm)], FACTOR),
    by_passes(Cdna3..=Cdna4, ProductWrite, ValuRead,    [4, 6, 10, 18], &[From(Sgemm)], READ),
    by_passes(Cdna3..=Cdna4, ProductWrite, MemoryRead,  [4, 6, 10, 18], &[From(Sgemm)], SENT),
    by_passes(Cdna3..=Cdna4, ProductWrite, ValuWrite,   [4, 6, 10, 18], &[From(Sgemm)], REPLACED),
    by_passes(Cdna3..=Cdna4, ProductWrite, MemoryWrite, [4, 6, 10, 18], &[From(Sgemm)], REPLACED),

    // After a product of f64 factors: 4x4 takes 4 passes, and 16x16 takes 8, or 16 on gfx950.
    by_passes(Cdna2..=Cdna4, ProductWrite, Addend,      [0, 4,  0,  0], &[From(Dgemm), To(Dgemm), SameRegisters], CHAIN),
    by_passes(Cdna2..=Cdna4, ProductWrite, Addend,      [0, 4,  9, 17], &[From(Dgemm), NotTo(Xdl), OtherRegisters], OVERLAP),
    by_passes(Cdna2..=Cdna4, ProductWrite, Factor,      [0, 6, 11, 19], &[From(Dgemm)], FACTOR),
    by_passes(Cdna2..=Cdna4, ProductWrite, ValuRead,    [0, 6, 11, 19], &[From(Dgemm)], READ),
    by_passes(Cdna2..=Cdna4, ProductWrite, MemoryRead,  [0, 9, 18, 18], &[From(Dgemm)], SENT),
    by_passes(Cdna2..=Cdna4, ProductWrite, ValuWrite,   [0, 6, 11, 11], &[From(Dgemm)], REPLACED),
    by_passes(Cdna2..=Cdna4, ProductWrite, MemoryWrite, [0, 6, 11, 11], &[From(Dgemm)], REPLACED),
    rule(Cdna2..=Cdna4, ProductIssue, DoubleFma,  2, &[From(Dgemm)], "an f64 matrix product and an f64 multiply-add"),
    rule(Cdna2..=Cdna2, ValuWrite,    MemoryRead, 2, &[Across(Dgemm)], "a vector instruction's write of a register and its use by a memory instruction just after an f64 matrix product"),
];

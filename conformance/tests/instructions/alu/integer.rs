//! The vector instructions on integers and bits.

use gcnemu_isa_decode::Opcode::{self, *};

use super::lane::{Answer, Lane};
use super::{bits, extend, first_set, from_bits, low_bits};

/// The result of `v_screen_partition_4se_b32` for each source, as the Vega manual lists them.
const PARTITIONS: &str = "\
    137f5fff7ffffffff26efafffbffffffdf4cff5fffdfffff9bf8fffafffeffff\
    ffff4cdf6fffeffffffff89bf99ffdffffff7f13ff9fffbfffff6ef26ff6fff7\
    bfffffff23bfaffff7fffffff19df5ffffefffffef8cffaffffdffff67f4fff5\
    9fffdfffffff8ceff66ffefffffff467ff6fff7fffffbf239ff9fffbffff9df1";

fn u(value: u64, width: u32) -> i128 {
    low_bits(value, width).into()
}

fn i(value: u64, width: u32) -> i128 {
    extend(value, width).into()
}

type Reader = fn(u64, u32) -> i128;

/// The pairs of `width`-bit parts of two dwords.
fn parts(a: u64, b: u64, width: u32, read: Reader) -> impl Iterator<Item = (i128, i128)> {
    (0..32 / width).map(move |n| (read(a >> (n * width), width), read(b >> (n * width), width)))
}

fn dot(a: u64, b: u64, width: u32, read: Reader) -> i128 {
    parts(a, b, width, read).map(|(a, b)| a * b).sum()
}

fn sad(a: u64, b: u64, width: u32) -> i128 {
    parts(a, b, width, u).map(|(a, b)| (a - b).abs()).sum()
}

fn masked_sad(a: u64, b: u64) -> i128 {
    let counted = parts(a, b, 8, u).filter(|&(_, b)| b != 0);
    counted.map(|(a, b)| (a - b).abs()).sum()
}

/// Four results of `width` bits each.
fn four(width: u32, part: impl Fn(u32) -> u64) -> u128 {
    let placed = |n| u128::from(low_bits(part(n), width)) << (n * width);
    (0..4).map(placed).sum()
}

fn permuted(bytes: u64, selector: u64) -> u64 {
    match selector & 0xff {
        at @ 0..8 => bytes >> (8 * at),
        at @ 8..12 => 0xff * (bytes >> (16 * (at - 8) + 15) & 1),
        12 => 0,
        _ => 0xff,
    }
}

fn saturated(value: i128, width: u32, signed: bool) -> u64 {
    let lowest = if signed { -1 << (width - 1) } else { 0 };
    low_bits(value.clamp(lowest, lowest + (1 << width) - 1) as u64, width)
}

#[rustfmt::skip]
pub fn answer(opcode: Opcode, lane: &Lane) -> Option<Answer> {
    let [a, b, c] = lane.src;
    let fit = |value, width, signed| if lane.clamp { saturated(value, width, signed) } else { value as u64 };
    let unsigned = |value, width| fit(value, width, false);
    let signed = |value, width| fit(value, width, true);
    let carrying = |value: i128| Some(Answer::from(unsigned(value, 32)).with(value >> 32 != 0));
    let sorted = |count: usize, rank: usize, read: Reader, width| {
        let mut values = lane.src.map(|value| read(value, width));
        values[..count].sort_unstable();
        values[rank] as u64
    };
    let lanes_below: u64 = (1 << lane.index) - 1;
    let [a32, b32, c32] = lane.src.map(|value| u(value, 32));
    Some(Answer::from(match opcode {
        VMovB32 | VMovB64 => a,
        VCndmaskB32 => if c == 1 { b } else { a },
        VNotB32 => !a,
        VAndB32 => a & b,
        VOrB32 => a | b,
        VXorB32 => a ^ b,
        VXnorB32 => !(a ^ b),
        VOr3B32 => a | b | c,
        VAndOrB32 => a & b | c,
        VBfiB32 => a & b | !a & c,
        VBfmB32 => low_bits(!0, a as u32 % 32) << (b % 32),
        VBfeU32 => low_bits(a >> (b % 32), c as u32 % 32),
        VBfeI32 => extend((i(a, 32) >> (b % 32)) as u64, c as u32 % 32) as u64,
        VBfrevB32 => from_bits(bits(a, 32).rev()),
        VFfblB32 => first_set(bits(a, 32)),
        VFfbhU32 => first_set(bits(a, 32).rev()),
        VFfbhI32 => first_set(bits(a, 32).rev().map(|bit| bit != (i(a, 32) < 0))),
        VBcntU32B32 => u64::from(a.count_ones()) + b,
        VMbcntLoU32B32 => u64::from((a & lanes_below).count_ones()) + b,
        VMbcntHiU32B32 => u64::from((a << 32 & lanes_below).count_ones()) + b,
        VAlignbitB32 => (a << 32 | b) >> (c % 32),
        VAlignbyteB32 => (a << 32 | b) >> (c % 4 * 8),
        VPermB32 => four(8, |n| permuted(a << 32 | b, c >> (8 * n))) as u64,
        VScreenPartition4seB32 => u64::from_str_radix(&PARTITIONS[a as usize % 256..][..1], 16).ok()?,

        VLshlB32 => a << (b % 32),
        VLshrB32 => a >> (b % 32),
        VAshrI32 => (i(a, 32) >> (b % 32)) as u64,
        VLshlB64 => a << (b % 64),
        VLshrB64 => a >> (b % 64),
        VAshrI64 => (i(a, 64) >> (b % 64)) as u64,
        VLshlrevB16 => b << (a % 16),
        VLshrrevB16 => (u(b, 16) >> (a % 16)) as u64,
        VAshrrevI16 => (i(b, 16) >> (a % 16)) as u64,
        VLshlrevB32 => b << (a % 32),
        VLshrrevB32 => b >> (a % 32),
        VAshrrevI32 => (i(b, 32) >> (a % 32)) as u64,
        VLshlrevB64 => b << (a % 64),
        VLshrrevB64 => b >> (a % 64),
        VAshrrevI64 => (i(b, 64) >> (a % 64)) as u64,
        VLshlOrB32 => a << (b % 32) | c,
        VLshlAddU32 => (a << (b % 32)) + c,
        VAddLshlU32 => (a + b) << (c % 32),
        VLshlAddU64 => (a << if b % 8 <= 4 { b % 8 } else { 0 }).wrapping_add(c),

        VAddCoU32 => return carrying(a32 + b32),
        VSubCoU32 => return carrying(a32 - b32),
        VSubrevCoU32 => return carrying(b32 - a32),
        VAddcCoU32 => return carrying(a32 + b32 + c32),
        VSubbCoU32 => return carrying(a32 - b32 - c32),
        VSubbrevCoU32 => return carrying(b32 - a32 - c32),
        VAddU32 => unsigned(a32 + b32, 32),
        VSubU32 => unsigned(a32 - b32, 32),
        VSubrevU32 => unsigned(b32 - a32, 32),
        VAddI32 => signed(i(a, 32) + i(b, 32), 32),
        VSubI32 => signed(i(a, 32) - i(b, 32), 32),
        VAddU16 => unsigned(u(a, 16) + u(b, 16), 16),
        VSubU16 => unsigned(u(a, 16) - u(b, 16), 16),
        VSubrevU16 => unsigned(u(b, 16) - u(a, 16), 16),
        VAddI16 => signed(i(a, 16) + i(b, 16), 16),
        VSubI16 => signed(i(a, 16) - i(b, 16), 16),
        VAdd3U32 => a + b + c,
        VXadU32 => (a ^ b) + c,

        VMulLoU16 => unsigned(u(a, 16) * u(b, 16), 16),
        VMulLoU32 | VMulLoI32 => a * b,
        VMulHiU32 => (a * b) >> 32,
        VMulHiI32 => ((i(a, 32) * i(b, 32)) >> 32) as u64,
        VMulU32U24 => unsigned(u(a, 24) * u(b, 24), 32),
        VMulI32I24 => signed(i(a, 24) * i(b, 24), 32),
        VMulHiU32U24 => ((u(a, 24) * u(b, 24)) >> 32) as u64,
        VMulHiI32I24 => ((i(a, 24) * i(b, 24)) >> 32) as u64,
        VMadU16 | VMadLegacyU16 => unsigned(u(a, 16) * u(b, 16) + u(c, 16), 16),
        VMadI16 | VMadLegacyI16 => signed(i(a, 16) * i(b, 16) + i(c, 16), 16),
        VMadU32U16 => unsigned(u(a, 16) * u(b, 16) + c32, 32),
        VMadI32I16 => signed(i(a, 16) * i(b, 16) + i(c, 32), 32),
        VMadU32U24 => unsigned(u(a, 24) * u(b, 24) + c32, 32),
        VMadI32I24 => signed(i(a, 24) * i(b, 24) + i(c, 32), 32),
        VMadU64U32 | VMadI64I32 => {
            let read = if opcode == VMadI64I32 { i } else { u };
            let sum = read(a, 32) * read(b, 32) + read(c, 64);
            return Some(Answer::from(fit(sum, 64, opcode == VMadI64I32)).with(sum >> 64 & 1 != 0));
        }
        VDot2I32I16 | VDot2cI32I16 => signed(dot(a, b, 16, i) + i(c, 32), 32),
        VDot4I32I8 | VDot4cI32I8 => signed(dot(a, b, 8, i) + i(c, 32), 32),
        VDot8I32I4 | VDot8cI32I4 => signed(dot(a, b, 4, i) + i(c, 32), 32),
        VDot2U32U16 => unsigned(dot(a, b, 16, u) + c32, 32),
        VDot4U32U8 => unsigned(dot(a, b, 8, u) + c32, 32),
        VDot8U32U4 => unsigned(dot(a, b, 4, u) + c32, 32),

        VMinU16 => sorted(2, 0, u, 16),
        VMinI16 => sorted(2, 0, i, 16),
        VMinU32 => sorted(2, 0, u, 32),
        VMinI32 => sorted(2, 0, i, 32),
        VMaxU16 => sorted(2, 1, u, 16),
        VMaxI16 => sorted(2, 1, i, 16),
        VMaxU32 => sorted(2, 1, u, 32),
        VMaxI32 => sorted(2, 1, i, 32),
        VMin3U16 => sorted(3, 0, u, 16),
        VMin3I16 => sorted(3, 0, i, 16),
        VMin3U32 => sorted(3, 0, u, 32),
        VMin3I32 => sorted(3, 0, i, 32),
        VMed3U16 => sorted(3, 1, u, 16),
        VMed3I16 => sorted(3, 1, i, 16),
        VMed3U32 => sorted(3, 1, u, 32),
        VMed3I32 => sorted(3, 1, i, 32),
        VMax3U16 => sorted(3, 2, u, 16),
        VMax3I16 => sorted(3, 2, i, 16),
        VMax3U32 => sorted(3, 2, u, 32),
        VMax3I32 => sorted(3, 2, i, 32),

        VLerpU8 => four(8, |n| ((u(a >> (8 * n), 8) + u(b >> (8 * n), 8) + u(c >> (8 * n), 1)) / 2) as u64) as u64,
        VSadU8 => unsigned(sad(a, b, 8) + c32, 32),
        VSadHiU8 => unsigned((sad(a, b, 8) << 16) + c32, 32),
        VSadU16 => unsigned(sad(a, b, 16) + c32, 32),
        VSadU32 => unsigned(sad(a, b, 32) + c32, 32),
        VMsadU8 => unsigned(masked_sad(a, b) + c32, 32),
        VQsadPkU16U8 => four(16, |n| unsigned(sad(a >> (8 * n), b, 8) + u(c >> (16 * n), 16), 16)) as u64,
        VMqsadPkU16U8 => four(16, |n| unsigned(masked_sad(a >> (8 * n), b) + u(c >> (16 * n), 16), 16)) as u64,
        VMqsadU32U8 => {
            let sums = [c, c >> 32, lane.src2_high, lane.src2_high >> 32];
            let all = four(32, |n| unsigned(masked_sad(a >> (8 * n), b) + u(sums[n as usize], 32), 32));
            return Some(Answer { options: vec![all], bit: false });
        }

        VSatPkU8I16 => saturated(i(a, 16), 8, false) | saturated(i(a >> 16, 16), 8, false) << 8,
        VCvtPkU16U32 => saturated(a32, 16, false) | saturated(b32, 16, false) << 16,
        VCvtPkI16I32 => saturated(i(a, 32), 16, true) | saturated(i(b, 32), 16, true) << 16,
        _ => return None,
    }))
}

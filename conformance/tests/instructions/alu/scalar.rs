//! The scalar ALU. A case runs its instruction 64 times, on states that the lanes of VGPRs hold.

use gcnemu_conformance::Random;
use gcnemu_isa_decode::Opcode::{self, *};
use gcnemu_isa_decode::{Generation, Processor, Trait, Type};

use super::inputs::{self, Constant};
use super::lane::Lane;
use super::{
    bits, compare, extend, first_set, from_bits, instructions, is_thorough, low_bits, rounds,
};
use crate::harness::{Case, LANES, Wave};

/// v[0:5] hold s[92:97], v[6:7] EXEC and v8 SCC.
const BEFORE: &str = "s_mov_b32 m0, 0; 1:
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7; v_readlane_b32 s[92 + \\n], v\\n, m0; .endr
    s_mov_b64 exec, s[98:99]; v_readlane_b32 s98, v8, m0; s_cmp_lg_u32 s98, 0";
const AFTER: &str = "s_cselect_b32 s98, 1, 0; v_writelane_b32 v8, s98, m0; s_mov_b64 s[98:99], exec
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7; v_writelane_b32 v\\n, s[92 + \\n], m0; .endr
    s_add_u32 m0, m0, 1; s_cmp_lt_u32 m0, 64; s_cbranch_scc1 1b; s_mov_b64 exec, -1";

#[derive(Clone, Copy, Default)]
struct State {
    dst: u64,
    exec: u64,
    scc: bool,
}

/// The state after an instruction, or `None` if it is no ALU instruction.
#[rustfmt::skip]
fn step(opcode: Opcode, mnemonic: &str, [a, b]: [u64; 2], before: State, generation: Generation) -> Option<State> {
    if mnemonic.starts_with("s_cmp") {
        let lane = Lane { src: [a, b, 0], ..Lane::zeros(generation) };
        return Some(State { scc: compare::holds(mnemonic, &lane), ..before });
    }
    let State { dst: old, exec, scc } = before;
    let [width, size] = [opcode.row().dst, opcode.row().src[0]].map(|ty| if ty.dwords() == 2 { 64 } else { 32 });
    let flagged = |value: u64, scc| State { dst: low_bits(value, width), exec, scc };
    let plain = |value| flagged(value, scc);
    let tested = |value| flagged(value, low_bits(value, width) != 0);
    let carrying = |value: i64| flagged(value as u64, value >> 32 != 0);
    let overflowing = |value: i64| flagged(value as u64, i32::try_from(value).is_err());
    let choosing = |first: bool| flagged(if first { a } else { b }, first);
    let saving = |new: u64| State { dst: exec, exec: new, scc: new != 0 };
    let writing = |new: u64| State { dst: new, ..saving(new) };
    let (ua, ub, ia, ib) = (a as i64, b as i64, extend(a, size), extend(b, 32));
    let (shift, field) = (b as u32 % size, (b as u32 >> 16 & 0x7f).min(size));
    let quad = |n: u32| a >> (4 * n) & 15 != 0;
    Some(match opcode {
        SAddU32 => carrying(ua + ub),
        SSubU32 => carrying(ua - ub),
        SAddcU32 => carrying(ua + ub + i64::from(scc)),
        SSubbU32 => carrying(ua - ub - i64::from(scc)),
        SLshl1AddU32 => carrying(2 * ua + ub),
        SLshl2AddU32 => carrying(4 * ua + ub),
        SLshl3AddU32 => carrying(8 * ua + ub),
        SLshl4AddU32 => carrying(16 * ua + ub),
        SAddI32 => overflowing(ia + ib),
        SSubI32 => overflowing(ia - ib),
        SAddkI32 => overflowing(extend(old, 32) + ia),
        SMulI32 => plain(a * b),
        SMulkI32 => plain(old * a),
        SMulHiU32 => plain((a * b) >> 32),
        SMulHiI32 => plain(((ia * ib) >> 32) as u64),
        SAbsI32 => tested(ia.unsigned_abs()),
        SAbsdiffI32 => tested(extend((ia - ib) as u64, 32).unsigned_abs()),
        SMinI32 => choosing(ia < ib),
        SMinU32 => choosing(a < b),
        SMaxI32 => choosing(ia > ib),
        SMaxU32 => choosing(a > b),

        SMovB32 | SMovB64 | SMovkI32 => plain(a),
        SCmovB32 | SCmovB64 | SCmovkI32 => plain(if scc { a } else { old }),
        SCselectB32 | SCselectB64 => plain(if scc { a } else { b }),
        SSextI32I8 => plain(a as i8 as u64),
        SSextI32I16 => plain(a as i16 as u64),
        SPackLlB32B16 => plain(a & 0xffff | b << 16),
        SPackLhB32B16 => plain(a & 0xffff | b & !0xffff),
        SPackHhB32B16 => plain(a >> 16 | b & !0xffff),

        SNotB32 | SNotB64 => tested(!a),
        SAndB32 | SAndB64 => tested(a & b),
        SOrB32 | SOrB64 => tested(a | b),
        SXorB32 | SXorB64 => tested(a ^ b),
        SAndn2B32 | SAndn2B64 => tested(a & !b),
        SOrn2B32 | SOrn2B64 => tested(a | !b),
        SNandB32 | SNandB64 => tested(!(a & b)),
        SNorB32 | SNorB64 => tested(!(a | b)),
        SXnorB32 | SXnorB64 => tested(!(a ^ b)),
        SAndSaveexecB64 => saving(a & exec),
        SOrSaveexecB64 => saving(a | exec),
        SXorSaveexecB64 => saving(a ^ exec),
        SAndn1SaveexecB64 => saving(!a & exec),
        SAndn2SaveexecB64 => saving(a & !exec),
        SOrn1SaveexecB64 => saving(!a | exec),
        SOrn2SaveexecB64 => saving(a | !exec),
        SNandSaveexecB64 => saving(!(a & exec)),
        SNorSaveexecB64 => saving(!(a | exec)),
        SXnorSaveexecB64 => saving(!(a ^ exec)),
        SAndn1WrexecB64 => writing(!a & exec),
        SAndn2WrexecB64 => writing(a & !exec),

        SLshlB32 | SLshlB64 => tested(a << shift),
        SLshrB32 | SLshrB64 => tested(a >> shift),
        SAshrI32 | SAshrI64 => tested((ia >> shift) as u64),
        SBfeU32 | SBfeU64 => tested(low_bits(a >> shift, field)),
        SBfeI32 | SBfeI64 => tested(extend((ia >> shift) as u64, field) as u64),
        SBfmB32 | SBfmB64 => plain(low_bits(!0, a as u32 % width) << (b as u32 % width)),
        SBitset0B32 | SBitset0B64 => plain(old & !(1 << (a as u32 % width))),
        SBitset1B32 | SBitset1B64 => plain(old | 1 << (a as u32 % width)),
        SBitcmp0B32 | SBitcmp0B64 => State { scc: a >> shift & 1 == 0, ..before },
        SBitcmp1B32 | SBitcmp1B64 => State { scc: a >> shift & 1 == 1, ..before },
        SBrevB32 | SBrevB64 => plain(from_bits(bits(a, size).rev())),
        SBcnt0I32B32 | SBcnt0I32B64 => tested((size - a.count_ones()).into()),
        SBcnt1I32B32 | SBcnt1I32B64 => tested(a.count_ones().into()),
        SFf0I32B32 | SFf0I32B64 => plain(first_set(bits(!a, size))),
        SFf1I32B32 | SFf1I32B64 => plain(first_set(bits(a, size))),
        SFlbitI32B32 | SFlbitI32B64 => plain(first_set(bits(a, size).rev())),
        SFlbitI32 | SFlbitI32I64 => plain(first_set(bits(a, size).rev().map(|bit| bit != (ia < 0)))),
        SWqmB32 | SWqmB64 => tested(from_bits((0..size).map(|at| quad(at / 4)))),
        SQuadmaskB32 | SQuadmaskB64 => tested(from_bits((0..size / 4).map(quad))),
        SBitreplicateB64B32 => plain(from_bits(bits(a, 32).flat_map(|bit| [bit; 2]))),
        _ => return None,
    })
}

/// The pair that starts at s92 plus `first`, or a constant.
#[derive(Clone)]
enum Operand {
    Pair { first: usize, ty: Type },
    Constant(Constant),
}

impl Operand {
    fn text(&self) -> String {
        match self {
            Operand::Pair { first, ty } => format!(
                "s[{}:{}]",
                92 + first,
                91 + first + usize::from(ty.dwords())
            ),
            Operand::Constant(constant) => constant.text.clone(),
        }
    }

    fn read(&self, wave: &Wave, lane: usize) -> u64 {
        match self {
            Operand::Pair { first, ty } => {
                low_bits(wave.wide(*first, lane), 32 * u32::from(ty.dwords()))
            }
            Operand::Constant(constant) => constant.bits,
        }
    }
}

/// Registers, but for the source that is `constant`, if there is such a source.
fn sources(opcode: Opcode, mnemonic: &str, constant: usize, random: &mut Random) -> Vec<Operand> {
    let types = opcode
        .row()
        .src
        .into_iter()
        .take_while(|&ty| ty != Type::None);
    let has_immediate = opcode.row().has(Trait::Constant);
    let source = |(index, ty)| match index == constant && !has_immediate {
        true if random.chance(50) => Operand::Constant(Constant::inline(random, ty)),
        true => Operand::Constant(Constant::literal(random, ty)),
        false => Operand::Pair {
            first: 2 + 2 * index,
            ty,
        },
    };
    let mut sources: Vec<_> = types.enumerate().map(source).collect();
    if has_immediate {
        let field = inputs::integer(random, 16);
        let bits = if mnemonic.ends_with("u32") {
            field
        } else {
            low_bits(extend(field, 16) as u64, 32)
        };
        let text = format!("{field:#x}");
        sources.push(Operand::Constant(Constant { text, bits }));
    }
    sources
}

fn fill(wave: &mut Wave, types: [Type; 3], sources: &[Operand], mut random: Random) {
    for lane in 0..LANES {
        let values = inputs::operands(&mut random, [types[0], types[1], Type::B64]);
        for (index, value) in values.into_iter().enumerate() {
            wave.set_wide(2 + 2 * index, lane, value);
        }
        if let [_, Operand::Constant(constant)] = sources
            && random.chance(20)
        {
            wave.set_wide(2, lane, constant.bits);
        }
        // Often a bit field's width, too.
        wave.v[4][lane] ^= if random.chance(25) {
            (random.below(66) as u32) << 16
        } else {
            0
        };
        wave.set_wide(
            0,
            lane,
            inputs::integer(&mut random, 32) | u64::from(wave.v[1][lane]) << 32,
        );
        wave.v[8][lane] &= 1;
    }
}

fn case(
    opcode: Opcode,
    mnemonic: &'static str,
    generation: Generation,
    constant: usize,
    random: &mut Random,
) -> Case {
    let (row, sources) = (opcode.row(), sources(opcode, mnemonic, constant, random));
    let first = *random.pick(&[0, 0, 2, 4]);
    let dst = Operand::Pair { first, ty: row.dst };
    let named = (row.dst != Type::None)
        .then_some(&dst)
        .into_iter()
        .chain(&sources);
    let text = format!(
        "{mnemonic} {}",
        named.map(Operand::text).collect::<Vec<_>>().join(", ")
    );
    let (seed, same) = (random.u64(), sources.clone());
    Case::new(format!("{BEFORE}; {text}; {AFTER}"))
        .named(text)
        .given(move |wave| fill(wave, row.src, &same, Random::new(seed)))
        .expect(move |wave| {
            for lane in 0..LANES {
                let values =
                    [0, 1].map(|n| sources.get(n).map_or(0, |source| source.read(wave, lane)));
                let before = State {
                    dst: dst.read(wave, lane),
                    exec: wave.wide(6, lane),
                    scc: wave.v[8][lane] == 1,
                };
                let after =
                    step(opcode, mnemonic, values, before, generation).expect("it has a model");
                wave.set_wide(first, lane, wave.wide(first, lane) ^ before.dst ^ after.dst);
                wave.set_wide(6, lane, after.exec);
                wave.v[8][lane] = after.scc.into();
            }
            (wave.m0, wave.scc) = (64, false);
        })
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let (mut cases, generation) = (Vec::new(), processor.generation());
    for (opcode, mnemonic, mut random) in instructions(processor) {
        if mnemonic.starts_with("s_")
            && step(opcode, mnemonic, [0; 2], State::default(), generation).is_some()
        {
            let count = opcode
                .row()
                .src
                .iter()
                .filter(|&&ty| ty != Type::None)
                .count();
            for _ in 0..rounds() {
                let mut constants = vec![count];
                constants.extend(is_thorough(processor).then(|| random.below(count)));
                for constant in constants {
                    cases.push(case(opcode, mnemonic, generation, constant, &mut random));
                }
            }
        }
    }
    cases
}

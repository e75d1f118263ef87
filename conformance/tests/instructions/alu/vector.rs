//! Runs the model of a vector instruction over a wave, with the modifiers of one form around it.

use gcnemu_conformance::{Failed, Random};
use gcnemu_isa_decode::Opcode::{self, *};
use gcnemu_isa_decode::{Generation, Processor, Trait, Type};

use super::float::multiply_add;
use super::form::{Encoding, Form, Part, Place, Rest, Source, encodings};
use super::lane::Lane;
use super::real::{FP16_OVFL, IEEE, Real};
use super::{extend, inputs, instructions, is_thorough, low_bits, rounds};
use crate::harness::{Case, LANES, Wave};

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = Vec::new();
    let probe = Lane::zeros(processor.generation());
    for (opcode, mnemonic, mut random) in instructions(processor) {
        let is_composite = opcode == VPkMovB32 || opcode.row().has(Trait::Mixed);
        if !mnemonic.starts_with("v_")
            || !is_composite && probe.answer(on_each_half(opcode), mnemonic).is_none()
        {
            continue;
        }
        let encodings = encodings(opcode, processor);
        // Comparisons are many and alike, so one form of each is enough.
        let mut plan = vec![(*random.pick(&encodings), random.chance(30))];
        if !mnemonic.starts_with("v_cmp") && is_thorough(processor) {
            plan = vec![(encodings[0], true)];
            plan.extend(encodings.iter().map(|&encoding| (encoding, false)));
        }
        for (encoding, plain) in plan.repeat(rounds()) {
            let form = Form::draw(opcode, processor, encoding, plain, &mut random);
            let text = form.text(encodings.len() == 1).expect("a string has room");
            let (seed, same) = (random.u64(), form.clone());
            let case = Case::new(text).given(move |wave| same.fill(wave, plain, Random::new(seed)));
            cases.push(case.check(move |wave, actual| form.check(wave, actual)));
        }
    }
    cases
}

/// The instruction that a packed one runs twice, or else the instruction itself.
fn on_each_half(opcode: Opcode) -> Opcode {
    match opcode {
        VPkAddI16 => VAddI16,
        VPkAddU16 => VAddU16,
        VPkSubI16 => VSubI16,
        VPkSubU16 => VSubU16,
        VPkMulLoU16 => VMulLoU16,
        VPkMadI16 => VMadI16,
        VPkMadU16 => VMadU16,
        VPkLshlrevB16 => VLshlrevB16,
        VPkLshrrevB16 => VLshrrevB16,
        VPkAshrrevI16 => VAshrrevI16,
        VPkMinI16 => VMinI16,
        VPkMinU16 => VMinU16,
        VPkMaxI16 => VMaxI16,
        VPkMaxU16 => VMaxU16,
        VPkAddF16 => VAddF16,
        VPkMulF16 => VMulF16,
        VPkFmaF16 | VPkFmacF16 => VFmaF16,
        VPkMinF16 => VMinF16,
        VPkMaxF16 => VMaxF16,
        VPkAddF32 => VAddF32,
        VPkMulF32 => VMulF32,
        VPkFmaF32 => VFmaF32,
        _ => opcode,
    }
}

fn width(ty: Type) -> u32 {
    match ty {
        Type::B16 | Type::F16 => 16,
        _ => 32 * u32::from(ty.dwords()),
    }
}

/// An acceptable result. The sign and payload of a NaN are free, and no other bits.
#[derive(Clone, Copy)]
struct Pattern {
    bits: u128,
    free: u128,
}

impl Pattern {
    fn exactly(bits: u128) -> Pattern {
        Pattern { bits, free: 0 }
    }

    /// Each low half with each high half.
    fn pairs([low, high]: [Vec<Pattern>; 2], width: u32) -> Vec<Pattern> {
        let join = |low: &Pattern, high: &Pattern| Pattern {
            bits: low.bits | high.bits << width,
            free: low.free | high.free << width,
        };
        low.iter()
            .flat_map(|low| high.iter().map(move |high| join(low, high)))
            .collect()
    }

    fn placed(self, part: Part, rest: Rest, old: u64) -> Pattern {
        let place = |bits: u128| match rest {
            Rest::Sign => low_bits((extend(bits as u64, part.width) << part.offset) as u64, 32),
            _ => low_bits(bits as u64, part.width) << part.offset,
        };
        let kept = if rest == Rest::Kept {
            low_bits(old, 32) & !place(!0)
        } else {
            0
        };
        Pattern {
            bits: (place(self.bits) | kept).into(),
            free: place(self.free).into(),
        }
    }
}

fn registers(wave: &Wave, first: usize, ty: Type, lane: usize) -> u128 {
    let rows = wave.v[first..][..ty.dwords().into()].iter();
    rows.rfold(0, |all, row| all << 32 | u128::from(row[lane]))
}

impl Source {
    fn read(&self, wave: &Wave, lane: usize) -> u128 {
        let scalar = match &self.place {
            Place::Vgpr(first) => return registers(wave, *first, self.ty, lane),
            Place::Sgpr(first) => wave.pair(*first),
            Place::Vcc => wave.vcc,
            Place::Constant(constant) => constant.bits,
        };
        u128::from(match self.ty {
            Type::Mask => scalar >> lane & 1,
            ty => low_bits(scalar, 32 * u32::from(ty.dwords())),
        })
    }

    fn signed(&self, value: u64, width: u32, half: usize) -> u64 {
        let sign = |applies: bool| u64::from(applies) << (width.min(64) - 1);
        value & !sign(self.abs) ^ sign(self.neg[half])
    }

    /// What the low or the high result of a packed instruction sees.
    fn half(&self, value: u64, half: usize) -> u64 {
        let width = width(self.ty) / 2;
        let chosen = value >> if self.high[half] { width } else { 0 };
        self.signed(low_bits(chosen, width), width, half)
    }

    /// What an instruction with one result sees.
    fn whole(&self, value: u64) -> u64 {
        let Part {
            offset,
            width: size,
        } = self.part;
        let selected = match self.ty {
            Type::PackedB16 | Type::PackedF16 => {
                return self.half(value, 0) | self.half(value, 1) << 16;
            }
            _ if self.high[0] => value >> 16,
            _ if self.part == Part::DWORD => value,
            _ if self.sign_extend => low_bits(extend(value >> offset, size) as u64, 32),
            _ => low_bits(value >> offset, size),
        };
        self.signed(selected, width(self.ty), 0)
    }
}

impl Form {
    fn fill(&self, wave: &mut Wave, plain: bool, mut random: Random) {
        let mut types = self.row().src;
        for (ty, source) in types.iter_mut().zip(&self.sources) {
            if self.row().has(Trait::Mixed) && !source.high[1] {
                *ty = Type::F32;
            }
        }
        for lane in 0..LANES {
            for (source, value) in self
                .sources
                .iter()
                .zip(inputs::operands(&mut random, types))
            {
                match source.place {
                    Place::Vgpr(first) => {
                        let dwords = [value, value >> 32, value >> 32, value];
                        for (row, dword) in wave.v[first..][..source.ty.dwords().into()]
                            .iter_mut()
                            .zip(dwords)
                        {
                            row[lane] = dword as u32;
                        }
                    }
                    Place::Sgpr(first) if source.ty != Type::Mask => wave.set_pair(first, value),
                    _ => {}
                }
            }
        }
        wave.vcc = random.u64();
        if !plain && self.encoding != Encoding::Dpp {
            wave.exec = [
                !0,
                random.u64(),
                random.u64() | random.u64(),
                inputs::integer(&mut random, 64),
            ][random.below(4)];
        }
        // Compilers use two modes, which have their own fast paths.
        let any = random.u32()
            & if self.generation >= Generation::Gfx9 {
                0x3ff | FP16_OVFL
            } else {
                0x3ff
            };
        wave.mode = *random.pick(&[0x3f0, 0x3c0, any & !0xf, any, any]);
        if self.power != 0 && random.chance(75) {
            wave.mode &= !(IEEE | 0xa0);
        }
    }

    fn check(&self, wave: &mut Wave, actual: &Wave) -> Result<(), Failed> {
        let (first, ty, mut mask) = (wave.clone(), self.row().dst, 0);
        for index in first.active() {
            let lane = self.lane(&first, index);
            let (patterns, bit) = self.results(lane);
            let got = registers(actual, self.dst, ty, index);
            let got_bit = match self.mask {
                Some(Place::Sgpr(pair)) => actual.pair(pair) >> index & 1 != 0,
                Some(_) => actual.vcc >> index & 1 != 0,
                None => bit,
            };
            if got_bit != bit
                || patterns
                    .iter()
                    .all(|wanted| (got ^ wanted.bits) & !wanted.free != 0)
            {
                let (src, mode, wanted) =
                    (&lane.src[..self.sources.len()], lane.mode, patterns[0].bits);
                return Err(format!(
                    "in mode {mode:#x}, {src:x?} gives {got:x} ({got_bit}), not {wanted:x} ({bit})"
                )
                .into());
            }
            mask |= u64::from(bit) << index;
            for row in self.dst..self.dst + usize::from(ty.dwords()) {
                wave.v[row][index] = actual.v[row][index];
            }
        }
        match self.mask {
            Some(Place::Sgpr(pair)) => wave.set_pair(pair, mask),
            Some(_) => wave.vcc = mask,
            None => {}
        }
        if self.mnemonic.starts_with("v_cmpx") || self.mnemonic.starts_with("v_cmpsx") {
            wave.exec = mask;
        }
        Ok(())
    }

    /// With its sources as the registers hold them.
    fn lane(&self, wave: &Wave, index: usize) -> Lane {
        let mut src = [0; 3];
        for (n, source) in self.sources.iter().enumerate() {
            src[n] = source.read(
                wave,
                index ^ usize::from(n == 0 && self.encoding == Encoding::Dpp),
            );
        }
        Lane {
            src: src.map(|value| value as u64),
            src2_high: (src[2] >> 64) as u64,
            old: wave.v[self.dst][index].into(),
            vcc: wave.vcc >> index & 1 != 0,
            index,
            clamp: self.clamp,
            mode: wave.mode,
            generation: self.generation,
        }
    }

    fn seen(&self, mut lane: Lane, view: impl Fn(&Source, u64) -> u64) -> Lane {
        for (value, source) in lane.src.iter_mut().zip(&self.sources) {
            *value = view(source, *value);
        }
        lane
    }

    /// One number of the result, after omod and clamp.
    fn finished(&self, bits: u128, ty: Type, mode: u32) -> Pattern {
        let bits = bits & !u128::MAX.unbounded_shl(width(ty));
        let Some(real) = Real::of(ty, mode) else {
            return Pattern::exactly(bits);
        };
        let bits = real.modified(bits as u64, self.power, self.clamp);
        let free = if real.is_nan(bits) {
            real.sign() | (real.quiet_bit() - 1)
        } else {
            0
        };
        Pattern {
            bits: bits.into(),
            free: free.into(),
        }
    }

    fn results(&self, lane: Lane) -> (Vec<Pattern>, bool) {
        let (ty, half_opcode) = (self.row().dst, on_each_half(self.opcode));
        let answer = |lane: Lane| {
            lane.answer(half_opcode, self.mnemonic)
                .expect("it has a model")
        };
        let finish = |options: &[u128], ty| {
            Vec::from_iter(
                options
                    .iter()
                    .map(|&bits| self.finished(bits, ty, lane.mode)),
            )
        };
        if self.row().has(Trait::Mixed) {
            return (vec![self.mixed(lane)], false);
        }
        if self.opcode == VPkMovB32 {
            let [low, high, _] = self.seen(lane, |source, value| source.half(value, 0)).src;
            return (vec![Pattern::exactly((low | high << 32).into())], false);
        }
        if half_opcode != self.opcode {
            let half = |half| {
                finish(
                    &answer(self.seen(lane, |source, value| source.half(value, half))).options,
                    half_opcode.row().dst,
                )
            };
            return (Pattern::pairs([half(0), half(1)], width(ty) / 2), false);
        }
        let answer = answer(self.seen(lane, Source::whole));
        let mut patterns = finish(&answer.options, ty);
        if matches!(self.opcode, VCvtPkrtzF16F32 | VPackB32F16) {
            patterns = Pattern::pairs(
                [0, 16].map(|at| finish(&[answer.options[0] >> at], Type::F16)),
                16,
            );
        }
        let (part, rest) = match self.encoding {
            Encoding::Sdwa => (self.dst_part, self.rest),
            _ if self.keeps_other_half() => (Part::new(self.dst_high.into(), 16), Rest::Kept),
            _ => return (patterns, answer.bit),
        };
        let placed = patterns
            .iter()
            .map(|pattern| pattern.placed(part, rest, lane.old));
        (placed.collect(), answer.bit)
    }

    /// As in LLVM's `zeroesHigh16BitsOfDest`: only the 16-bit instructions that gfx9 added or changed.
    fn keeps_other_half(&self) -> bool {
        let changed = matches!(self.opcode, VMacF16 | VMadakF16 | VMadmkF16);
        let added = width(self.row().dst) == 16 && self.row().has(Trait::OpSel);
        self.generation >= Generation::Gfx9 && (changed || added)
    }

    fn mixed(&self, lane: Lane) -> Pattern {
        let [half, single] = [16, 32].map(|width| Real::new(width, lane.mode));
        let widened = |source: &Source, value: u64| {
            let chosen = value >> if source.high[0] { 16 } else { 0 };
            source.signed(
                if source.high[1] {
                    single.result(half.value(chosen))
                } else {
                    value
                },
                32,
                0,
            )
        };
        let src = self.seen(lane, widened).src;
        let (sum, half) = if self.mnemonic.starts_with("v_fma") {
            (single.fused(src.map(|bits| single.value(bits)), 0), half)
        } else {
            (multiply_add(single, src, false), half.denormals(false))
        };
        if self.row().dst == Type::F32 {
            return self.finished(sum.into(), Type::F32, lane.mode);
        }
        let narrowed = self.finished(half.result(single.value(sum)).into(), Type::F16, lane.mode);
        narrowed.placed(
            Part::new(self.mnemonic.contains("mixhi").into(), 16),
            Rest::Kept,
            lane.old,
        )
    }
}

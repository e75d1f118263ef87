//! Runs a conversion on every code that it can widen, or around the values where its rounding turns.

use gcnemu_conformance::Random;

use super::formats::Format;
use super::{FP16_OVFL, KEEP_SINGLE_DENORMALS};
use crate::harness::{Case, Wave};

const ROUNDS: usize = 10;
// The registers of the operands.
const DST: usize = 4;
const RANDOM: usize = 0;
const SCALE: usize = 1;

#[derive(Clone, Copy)]
pub struct Conversion {
    /// The words of the mnemonic between `v_cvt_` and the formats.
    pub kind: &'static str,
    pub to: &'static Format,
    pub from: &'static Format,
}

/// One case of a conversion. Its number varies the data, the selectors, MODE and EXEC.
#[derive(Clone, Copy)]
struct Round {
    conversion: Conversion,
    number: usize,
}

impl Conversion {
    pub fn cases(self) -> impl Iterator<Item = Case> {
        (0..ROUNDS).map(move |number| {
            let round = Round {
                conversion: self,
                number,
            };
            Case::new(round.code())
                .named(format!("round {number}"))
                .vgprs(self.first_source() + self.dwords(self.from))
                .given(move |wave| round.set_up(wave))
                .check(move |wave, actual| {
                    round.convert(wave, actual);
                    Ok(())
                })
        })
    }

    fn is(self, word: &str) -> bool {
        self.kind.split('_').any(|own| own == word)
    }

    fn count(self) -> usize {
        match (self.is("pk"), self.is("pk32") || self.is("2xpk16")) {
            (true, _) => 2,
            (_, true) => 32,
            _ => 1,
        }
    }

    fn dwords(self, format: &Format) -> usize {
        (self.count() * format.bits).div_ceil(32)
    }

    fn first_source(self) -> usize {
        DST + self.dwords(self.to).next_multiple_of(2)
    }

    fn has_two_sources(self) -> bool {
        self.from.bits == 32 && self.count() > 1 && !self.is("sr")
    }

    /// How many places a register has for all the elements.
    fn places(self, format: &Format) -> usize {
        (32 / (self.count() * format.bits)).max(1)
    }
}

fn registers(first: usize, count: usize) -> String {
    format!("v[{first}:{}]", first + count - 1)
}

fn field(wave: &Wave, lane: usize, at: usize, bits: usize) -> u32 {
    let bit = |n: usize| (wave.v[(at + n) / 32][lane] >> ((at + n) % 32) & 1) << n;
    (0..bits).map(bit).sum()
}

fn set_field(wave: &mut Wave, lane: usize, at: usize, bits: usize, value: u32) {
    for n in 0..bits {
        let (dword, place) = (&mut wave.v[(at + n) / 32][lane], (at + n) % 32);
        *dword = *dword & !(1 << place) | (value >> n & 1) << place;
    }
}

impl Round {
    fn source_part(self) -> usize {
        self.number % self.conversion.places(self.conversion.from)
    }

    fn result_part(self) -> usize {
        self.number / 2 % self.conversion.places(self.conversion.to)
    }

    fn code(self) -> String {
        let conversion @ Conversion { kind, to, from } = self.conversion;
        let (first, dwords) = (conversion.first_source(), conversion.dwords(from));
        let mut sources = match conversion.has_two_sources() {
            true => [0, dwords / 2]
                .map(|at| registers(first + at, dwords / 2))
                .into(),
            false => vec![registers(first, dwords)],
        };
        sources.extend(conversion.is("sr").then(|| format!("v{RANDOM}")));
        sources.extend(conversion.is("scalef32").then(|| format!("v{SCALE}")));

        let (source, result) = (self.source_part(), self.result_part());
        let mut op_sel = vec![source % 2, source / 2];
        match conversion.places(to) {
            4 => op_sel.extend([result % 2, result / 2]),
            _ => {
                op_sel.resize(sources.len(), 0);
                op_sel.push(result);
            }
        }
        let selectors = match (source + result, sources.len(), conversion.count()) {
            (0, _, _) => String::new(),
            (_, 1, 1) => format!("src0_sel:BYTE_{source}"),
            (_, 1, _) => format!("src0_sel:WORD_{source}"),
            _ => format!("op_sel:{op_sel:?}"),
        };
        let (dst, sources) = (registers(DST, conversion.dwords(to)), sources.join(", "));
        format!(
            "v_cvt_{kind}{}_{} {dst}, {sources} {selectors}",
            to.name, from.name
        )
    }

    /// Where an element stands, in bits from the start of v0.
    fn source_bit(self, element: usize) -> usize {
        let (conversion, count) = (self.conversion, self.conversion.count());
        let index = match conversion.has_two_sources() {
            true => element % 2 * count / 2 + element / 2,
            false => self.source_part() * count + element,
        };
        32 * conversion.first_source() + index * conversion.from.bits
    }

    fn scale(self, wave: &Wave, lane: usize) -> f64 {
        match wave.v[SCALE][lane] >> 23 & 0xff {
            _ if !self.conversion.is("scalef32") => 1.0,
            255 => f64::NAN,
            exponent => 2f64.powi(exponent as i32 - 127),
        }
    }

    fn set_up(self, wave: &mut Wave) {
        let (conversion, number) = (self.conversion, self.number);
        let mut random = Random::new(number as u64);
        // MODE's rounding fields have no say.
        wave.mode |= [0, 0, 0, 0x5, 0xf][number % 5] | [0, 0, FP16_OVFL][number % 3];
        if number == 7 {
            wave.mode &= !KEEP_SINGLE_DENORMALS;
        }
        if number == ROUNDS - 1 {
            wave.exec = random.u64();
        }
        wave.v[RANDOM][..16].fill([0, u32::MAX][number % 2]);
        for lane in 0..64 {
            let exponent = match lane % 8 {
                0 => *random.pick(&[0, 1, 254, 255]),
                1 => random.below(256),
                _ => 120 + random.below(15),
            };
            set_field(wave, lane, 32 * SCALE + 23, 8, exponent as u32);
            for element in 0..conversion.count() {
                let serial = (number * 64 + lane) * conversion.count() + element;
                let code = match conversion.from.is_small() {
                    true => (serial + serial / 256) as u32,
                    false => self.probe(serial, self.scale(wave, lane), &mut random),
                };
                set_field(
                    wave,
                    lane,
                    self.source_bit(element),
                    conversion.from.bits,
                    code,
                );
            }
        }
    }

    /// A source near a value of the destination or halfway to the next, or else a special one.
    fn probe(self, serial: usize, scale: f64, random: &mut Random) -> u32 {
        let Conversion { to, from, .. } = self.conversion;
        let index = match (to.is_small(), random.below(3)) {
            (true, _) => serial / 9 % to.values.len(),
            (false, 0) => random.below(4),
            (false, 1) => to.values.len() - 1 - random.below(2),
            (false, _) => random.below(to.values.len()),
        };
        let (low, high) = (to.step(index), to.step(index + 1));
        let (value, nudge) = match serial % 9 {
            0 => (low, 0),
            1 => (low, 1),
            2 => (high, -1),
            3 => ((low + high) / 2.0, -1),
            4 => ((low + high) / 2.0, 0),
            5 => ((low + high) / 2.0, 1),
            6 => (random.between(low, high), 0),
            7 => (*random.pick(&[0.0, f64::INFINITY, f64::NAN]), 0),
            _ => return random.u32(),
        };
        let code = from
            .encode(value * scale, None, false)
            .wrapping_add_signed(nudge);
        code ^ random.u32() & 1 << (from.bits - 1)
    }

    fn convert(self, wave: &mut Wave, actual: &Wave) {
        let conversion @ Conversion { to, from, .. } = self.conversion;
        for lane in wave.active() {
            let (mut random, scale) = (wave.v[RANDOM][lane], self.scale(wave, lane));
            for element in 0..conversion.count() {
                let code = field(wave, lane, self.source_bit(element), from.bits);
                let mut value = from.decode(code);
                let flushes = from.bits == 32 && wave.mode & KEEP_SINGLE_DENORMALS == 0;
                if flushes && (value as f32).is_subnormal() {
                    value *= 0.0;
                }
                let scaled = if to.is_small() {
                    value / scale
                } else {
                    value * scale
                };
                let negative = code >> (from.bits - 1) != 0;
                let scaled = scaled.copysign(if negative { -1.0 } else { 1.0 });
                let saturates = to.is_small() || to.name == "f16" && scaled.is_finite();
                let saturate = saturates && wave.mode & FP16_OVFL != 0;
                let wanted = to.encode(scaled, conversion.is("sr").then_some(random), saturate);
                random = random << 1 ^ if random >> 31 == 1 { 197 } else { 0 };

                let at = 32 * DST + (self.result_part() * conversion.count() + element) * to.bits;
                let got = field(actual, lane, at, to.bits);
                let are_nans = to.decode(wanted).is_nan() && to.decode(got).is_nan();
                set_field(wave, lane, at, to.bits, if are_nans { got } else { wanted });
            }
        }
    }
}

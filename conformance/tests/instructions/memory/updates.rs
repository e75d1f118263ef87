//! What each atomic operation leaves in memory, as the manuals define it.

use gcnemu_conformance::Random;
use gcnemu_isa_decode::Generation;

#[derive(Clone, Copy)]
pub struct Operands {
    pub old: u64,
    pub data: u64,
    /// For a compare-and-swap, the value to compare with.
    pub second: u64,
}

#[derive(Clone, Copy)]
enum Rule {
    Unsigned(fn(u64, u64) -> u64),
    Signed(fn(i64, i64) -> i64),
    WithSecond(fn(u64, u64, u64) -> u64),
    CompareSwap,
    Float(FloatRule, Format),
}

#[derive(Clone, Copy, PartialEq)]
enum FloatRule {
    Add,
    Min,
    Max,
    CompareSwap,
}

#[derive(Clone, Copy)]
pub struct Update {
    /// What follows `atomic_` in the names of memory instructions.
    memory: &'static str,
    /// The operation and the type in the names of DS instructions.
    share: (&'static str, &'static str),
    bits: u32,
    rule: Rule,
}

/// Each dword is written if its top bit is set, without that bit.
fn conditional_exchange(old: u64, data: u64) -> u64 {
    let half = |shift: u32| match (data >> shift) as u32 {
        new @ 0x8000_0000.. => u64::from(new - 0x8000_0000) << shift,
        _ => old & 0xffff_ffff << shift,
    };
    half(0) | half(32)
}

/// Names in memory for 32 and 64 bits, then in DS instructions; `-` where there is none.
type Names = ([&'static str; 2], &'static str, [&'static str; 2]);

#[rustfmt::skip]
const INTEGERS: &[(Names, Rule)] = {
    use Rule::*;
    const B: [&str; 2] = ["b32", "b64"];
    const I: [&str; 2] = ["i32", "i64"];
    const U: [&str; 2] = ["u32", "u64"];
    &[
        ((["swap", "swap_x2"],       "wrxchg",     B), Unsigned(|_, data| data)),
        ((["cmpswap", "cmpswap_x2"], "cmpst",      B), CompareSwap),
        ((["add", "add_x2"],         "add",        U), Unsigned(u64::wrapping_add)),
        ((["sub", "sub_x2"],         "sub",        U), Unsigned(u64::wrapping_sub)),
        ((["-", "-"],                "rsub",       U), Unsigned(|old, data| data.wrapping_sub(old))),
        ((["smin", "smin_x2"],       "min",        I), Signed(i64::min)),
        ((["smax", "smax_x2"],       "max",        I), Signed(i64::max)),
        ((["umin", "umin_x2"],       "min",        U), Unsigned(u64::min)),
        ((["umax", "umax_x2"],       "max",        U), Unsigned(u64::max)),
        ((["and", "and_x2"],         "and",        B), Unsigned(|old, data| old & data)),
        ((["or", "or_x2"],           "or",         B), Unsigned(|old, data| old | data)),
        ((["xor", "xor_x2"],         "xor",        B), Unsigned(|old, data| old ^ data)),
        ((["inc", "inc_x2"],         "inc",        U), Unsigned(|old, top| if old < top { old + 1 } else { 0 })),
        ((["dec", "dec_x2"],         "dec",        U), Unsigned(|old, top| if (1..=top).contains(&old) { old - 1 } else { top })),
        ((["-", "-"],                "mskor",      B), WithSecond(|old, clear, set| old & !clear | set)),
        ((["-", "-"],                "wrap",       B), WithSecond(|old, less, more| if old >= less { old - less } else { old.wrapping_add(more) })),
        ((["-", "-"],                "condxchg32", B), Unsigned(conditional_exchange)),
        ((["-", "-"],                "write",      B), Unsigned(|_, data| data)),
    ]
};

#[rustfmt::skip]
const FLOATS: &[(&str, (&str, &str), FloatRule, Format)] = {
    use FloatRule::*;
    &[
        ("add_f32",     ("add", "f32"),     Add,         F32),
        ("add_f64",     ("add", "f64"),     Add,         F64),
        ("pk_add_f16",  ("pk_add", "f16"),  Add,         F16),
        ("pk_add_bf16", ("pk_add", "bf16"), Add,         BF16),
        ("fmin",        ("min", "f32"),     Min,         F32),
        ("fmax",        ("max", "f32"),     Max,         F32),
        ("fmin_x2",     ("min", "f64"),     Min,         F64),
        ("fmax_x2",     ("max", "f64"),     Max,         F64),
        ("min_f64",     ("-", "-"),         Min,         F64),
        ("max_f64",     ("-", "-"),         Max,         F64),
        ("fcmpswap",    ("cmpst", "f32"),   CompareSwap, F32),
        ("fcmpswap_x2", ("cmpst", "f64"),   CompareSwap, F64),
    ]
};

impl Update {
    pub fn all() -> Vec<Update> {
        let integers = INTEGERS.iter().flat_map(|&((memory, share, types), rule)| {
            [0, 1].map(|wide| Update {
                memory: memory[wide],
                share: (share, types[wide]),
                bits: 32 << wide,
                rule,
            })
        });
        let floats = FLOATS.iter().map(|&(memory, share, rule, format)| Update {
            memory,
            share,
            bits: format.bits().max(32),
            rule: Rule::Float(rule, format),
        });
        integers.chain(floats).collect()
    }

    pub fn memory_name(self) -> String {
        format!("atomic_{}", self.memory)
    }

    /// `variant` is empty, `_rtn` or `_src2`.
    pub fn share_name(self, variant: &str) -> String {
        match self.share {
            ("write", _) if variant.is_empty() => "-".to_owned(),
            (operation, suffix) => format!("{operation}{variant}_{suffix}"),
        }
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    pub fn is_float(self) -> bool {
        matches!(self.rule, Rule::Float(..))
    }

    pub fn compares(self) -> bool {
        matches!(
            self.rule,
            Rule::CompareSwap | Rule::Float(FloatRule::CompareSwap, _)
        )
    }

    pub fn operands(self) -> usize {
        1 + usize::from(self.compares() || matches!(self.rule, Rule::WithSecond(_)))
    }

    /// Edge values, from so few that they often meet their equals.
    pub fn samples(self, seed: u64) -> impl FnMut() -> u64 {
        let mut random = Random::new(seed);
        let (top, noise) = (1 << (self.bits - 1), random.u64() >> (64 - self.bits));
        let values = match self.rule {
            Rule::Float(FloatRule::CompareSwap, format) => format.samples()[..7].to_vec(),
            Rule::Float(_, format) => format.samples().to_vec(),
            _ => vec![0, 1, 2, 0xffff_ffff, top, top - 1, top | (top - 1), noise],
        };
        move || match self.rule {
            Rule::Float(_, F16 | BF16) => random.pick(&values) << 16 | random.pick(&values),
            _ => *random.pick(&values),
        }
    }

    /// LDS follows MODE for denormals, except in double-precision sums.
    pub fn in_share(self, operands: Operands, mode: u32) -> u64 {
        let denormals = match self.rule {
            Rule::Float(FloatRule::Add, F64) => 3,
            Rule::Float(_, F32) => mode >> 4,
            _ => mode >> 6,
        };
        self.apply(operands, [denormals & 1 != 0, denormals & 2 != 0])
    }

    /// The cache ignores MODE. LLVM's `memory-atomic-fadd-f32-denormal-support` starts at gfx940.
    pub fn in_cache(self, operands: Operands, generation: Generation) -> u64 {
        let is_single_sum = matches!(self.rule, Rule::Float(FloatRule::Add, F32));
        self.apply(
            operands,
            [!is_single_sum || generation >= Generation::Cdna3; 2],
        )
    }

    /// `keeps` says whether denormal inputs, and denormal results, survive.
    fn apply(self, Operands { old, data, second }: Operands, keeps: [bool; 2]) -> u64 {
        let spare = 64 - self.bits;
        let signed = |value: u64| (value << spare) as i64 >> spare;
        let new = match self.rule {
            Rule::Unsigned(rule) => rule(old, data),
            Rule::Signed(rule) => rule(signed(old), signed(data)) as u64,
            Rule::WithSecond(rule) => rule(old, data, second),
            Rule::CompareSwap if old == second => data,
            Rule::CompareSwap => old,
            Rule::Float(rule, format @ (F16 | BF16)) => {
                let half = |at: u32| [old >> at & 0xffff, data >> at & 0xffff, 0];
                format.apply(rule, half(16), keeps) << 16 | format.apply(rule, half(0), keeps)
            }
            Rule::Float(rule, format) => format.apply(rule, [old, data, second], keeps),
        };
        new & u64::MAX >> spare
    }
}

/// The bits of the exponent and of the fraction.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Format(u32, u32);

const F16: Format = Format(5, 10);
const BF16: Format = Format(8, 7);
const F32: Format = Format(8, 23);
const F64: Format = Format(11, 52);

impl Format {
    fn bits(self) -> u32 {
        1 + self.0 + self.1
    }

    fn sign(self) -> u64 {
        1 << (self.0 + self.1)
    }

    fn infinity(self) -> u64 {
        self.sign() - (1 << self.1)
    }

    fn quiet(self) -> u64 {
        1 << (self.1 - 1)
    }

    /// The manuals give neither the sign of ∞ − ∞ nor an order of quiet NaNs, so neither can arise.
    fn samples(self) -> [u64; 16] {
        let (sign, normal, infinity) = (self.sign(), 1 << self.1, self.infinity());
        let one = (infinity / 2) & infinity;
        #[rustfmt::skip]
        let samples = [
            0, sign, 1, sign | 5, one, one + 1, infinity | self.quiet() | 1,
            infinity | 1, infinity, normal, sign | (normal + 3), normal - 1, sign | one,
            one - (u64::from(self.1 + 1) << self.1), one + 3 * normal + 5, sign | (one + normal + 7),
        ];
        samples
    }

    fn value(self, bits: u64) -> f64 {
        if self == F64 {
            return f64::from_bits(bits);
        }
        let magnitude = bits & !self.sign();
        let (exponent, bias) = ((magnitude >> self.1).max(1), (1 << (self.0 - 1)) - 1);
        let significand = (magnitude - ((exponent - 1) << self.1)) as f64;
        let value = match magnitude.cmp(&self.infinity()) {
            std::cmp::Ordering::Less => {
                significand * 2f64.powi(exponent as i32 - bias - self.1 as i32)
            }
            std::cmp::Ordering::Equal => f64::INFINITY,
            std::cmp::Ordering::Greater => f64::NAN,
        };
        if bits == magnitude { value } else { -value }
    }

    /// Ties go to even. The samples are too small to overflow.
    fn nearest(self, value: f64) -> u64 {
        if self == F64 {
            return value.to_bits();
        }
        let fits = |bits: u64| self.value(bits) <= value.abs();
        let below = (0..self.0 + self.1).rev().fold(0, |bits, bit| {
            if fits(bits | 1 << bit) {
                bits | 1 << bit
            } else {
                bits
            }
        });
        let middle = (self.value(below) + self.value(below + 1)) / 2.0;
        let up = value.abs() > middle || value.abs() == middle && below % 2 == 1;
        below + u64::from(up) + u64::from(value.is_sign_negative()) * self.sign()
    }

    fn apply(self, rule: FloatRule, operands: [u64; 3], [inputs, results]: [bool; 2]) -> u64 {
        let flushed = |bits: u64, keep: bool| match bits & self.infinity() {
            0 if !keep => bits & self.sign(),
            _ => bits,
        };
        let [old, data, _] = operands;
        let [a, b, second] = operands.map(|bits| self.value(flushed(bits, inputs)));
        let nans = [old, data]
            .into_iter()
            .filter(|&bits| self.value(bits).is_nan());
        let mut passed_on = nans.filter(|bits| rule == FloatRule::Add || bits & self.quiet() == 0);
        match (rule, passed_on.next()) {
            (FloatRule::CompareSwap, _) if a == second => flushed(data, inputs),
            (FloatRule::CompareSwap, _) => old,
            (_, Some(nan)) => nan | self.quiet(),
            (FloatRule::Add, _) => flushed(self.nearest(a + b), results),
            _ if b.is_nan() => old,
            _ if a.is_nan() => data,
            // The operand that is chosen is not flushed, and −0 is below +0.
            (FloatRule::Min, _) if b.total_cmp(&a).is_lt() => data,
            (FloatRule::Max, _) if b.total_cmp(&a).is_gt() => data,
            _ => old,
        }
    }
}

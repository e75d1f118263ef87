//! One matrix instruction, as its mnemonic describes it, and the same product on the host.

use gcnemu_conformance::Random;
use gcnemu_isa_decode::{Generation, Opcode, Processor};

use super::layout::{Shape, broadcast_block, permuted_lane};
use super::number::{Number, item, set_item};
use crate::harness::{Case, LANES, Row, Wave};

/// What CBSZ and BLGP select in the `f8f6f4` instructions.
const FORMATS: [Number; 5] = [
    Number::Fp8,
    Number::Bf8,
    Number::Fp6,
    Number::Bf6,
    Number::Fp4,
];

pub const FP16_OVFL: u32 = 1 << 23;

/// Draws one element.
pub type Draw = fn(Number, &mut Random) -> u64;

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    V(usize),
    A(usize),
    /// How it is spelt, and the bits that it stands for.
    Constant(&'static str, u64),
}

impl Operand {
    fn text(self, count: usize) -> String {
        match self {
            Operand::V(first) => format!("v[{first}:{}]", first + count - 1),
            Operand::A(first) => format!("a[{first}:{}]", first + count - 1),
            Operand::Constant(text, _) => text.into(),
        }
    }

    fn rows(self, wave: &mut Wave) -> &mut [Row] {
        match self {
            Operand::V(first) => &mut wave.v[first..],
            Operand::A(first) => &mut wave.a[first..],
            Operand::Constant(..) => &mut [],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Product {
    pub mnemonic: &'static str,
    pub generation: Generation,
    pub shape: Shape,
    /// Of A, B, and C and D.
    pub numbers: [Number; 3],
    /// A, B and C. A sparse product has its indices in v0, and C in place of D.
    pub sources: [Operand; 3],
    pub d: Operand,
    pub cbsz: usize,
    pub abid: usize,
    pub blgp: usize,
    /// For A and B: a VGPR and its byte, or a scalar.
    pub scales: [(Operand, usize); 2],
}

impl Product {
    /// Only the count of result registers comes from the instruction table, and LLVM checks that.
    pub fn new(opcode: Opcode, processor: Processor) -> Option<Product> {
        let (mnemonic, generation) = (opcode.mnemonic(processor)?, processor.generation());
        let rest = mnemonic
            .strip_prefix("v_mfma_")
            .or(mnemonic.strip_prefix("v_smfmac_"))?;
        let (result, rest) = rest.trim_start_matches("scale_").split_once('_')?;
        let (sizes, types) = rest.split_at(rest.find(['_', 'f', 'b', 'i'])?);
        let sizes: Vec<usize> = sizes
            .split('x')
            .map_while(|size| size.parse().ok())
            .collect();
        let [m, n, k] = sizes[..] else { return None };
        let number = |name| match (name, generation) {
            ("f64", _) => Some(Number::F64),
            ("f32", _) => Some(Number::F32),
            ("xf32", _) => Some(Number::Xf32),
            ("f16", _) => Some(Number::F16),
            ("bf16", _) => Some(Number::Bf16),
            ("fp8", Generation::Cdna3) => Some(Number::Fp8Fnuz),
            ("bf8", Generation::Cdna3) => Some(Number::Bf8Fnuz),
            ("fp8" | "f8f6f4", _) => Some(Number::Fp8),
            ("bf8", _) => Some(Number::Bf8),
            ("i8", _) => Some(Number::I8),
            ("i32", _) => Some(Number::I32),
            _ => None,
        };
        let factors: Vec<Number> = types.split('_').filter_map(number).collect();
        let numbers = [factors[0], factors[factors.len() - 1], number(result)?];
        let result_bits = usize::from(opcode.row().dst.dwords()) * 32 * LANES;
        let blocks = result_bits / numbers[2].bits() / (m * n);
        let c = if mnemonic.starts_with("v_smfmac") {
            0
        } else {
            32
        };
        Some(Product {
            mnemonic,
            generation,
            shape: Shape { m, n, k, blocks },
            numbers,
            sources: [Operand::V(4), Operand::V(12), Operand::A(c)],
            d: Operand::A(0),
            cbsz: 0,
            abid: 0,
            blgp: 0,
            scales: [(Operand::V(1), 0), (Operand::V(2), 0)],
        })
    }

    pub fn is_sparse(self) -> bool {
        self.mnemonic.starts_with("v_smfmac")
    }

    pub fn is_scaled(self) -> bool {
        self.mnemonic.contains("scale")
    }

    pub fn has_formats(self) -> bool {
        self.mnemonic.ends_with("f8f6f4")
    }

    pub fn with_formats(self, cbsz: usize, blgp: usize) -> Product {
        let numbers = [FORMATS[cbsz], FORMATS[blgp], Number::F32];
        Product {
            numbers,
            cbsz,
            blgp,
            ..self
        }
    }

    fn stored_a(self) -> Shape {
        if self.is_sparse() {
            self.shape.compressed()
        } else {
            self.shape
        }
    }

    /// How many items each lane has of A, B and C.
    fn items(self) -> [usize; 3] {
        let Shape { m, n, k, blocks } = self.shape;
        [m * self.stored_a().k, k * n, m * n].map(|elements| elements * blocks / LANES)
    }

    pub fn text(self) -> String {
        let dwords = |n: usize| self.items()[n] * self.numbers[n].bits() / 32;
        let [a, b, mut c] = [0, 1, 2].map(|n| self.sources[n].text(dwords(n)));
        if self.is_sparse() {
            c = "v0".into();
        }
        let mut text = format!(
            "{} {}, {a}, {b}, {c}",
            self.mnemonic,
            self.d.text(dwords(2))
        );
        if self.is_scaled() {
            let [(a, a_byte), (b, b_byte)] = self.scales;
            if let (Operand::Constant(..), _) | (_, Operand::Constant(..)) = (a, b) {
                // LLVM 22 takes scalar scales only in a prefix that stands alone. The dwords are
                // the second half of v_mfma_scale_f32_16x16x128_f8f6f4, with the usual registers.
                let prefix = format!("v_mfma_ld_scale_b32 {}, {}", a.text(1), b.text(1));
                let bytes = format!("op_sel:[{a_byte},{b_byte}] op_sel_hi:[0,0]");
                return format!("{prefix} {bytes}; .long 0xd3ad8800, 0x04821904");
            }
            text += &format!(", {}, {}", a.text(1), b.text(1));
            text += &format!(" op_sel:[{},{},0]", a_byte % 2, b_byte % 2);
            text += &format!(" op_sel_hi:[{},{},0]", a_byte / 2, b_byte / 2);
        }
        for (name, value) in [
            ("cbsz", self.cbsz),
            ("abid", self.abid),
            ("blgp", self.blgp),
        ] {
            text += &match (name, self.numbers[0]) {
                _ if value == 0 => continue,
                ("blgp", Number::F64) if self.generation >= Generation::Cdna3 => {
                    format!(" neg:[{},{},{}]", value & 1, value >> 1 & 1, value >> 2)
                }
                _ => format!(" {name}:{value}"),
            };
        }
        text
    }

    /// A case without an answer yet, whose A, B and C are drawn thus.
    pub fn given(self, draws: [Draw; 3]) -> Case {
        let registers = |is_in_file: fn(&Operand) -> bool| {
            let is_used = self.sources[2..].iter().chain([&self.d]).any(is_in_file);
            if is_used { 64 } else { 24 }
        };
        let case = Case::new(self.text())
            .vgprs(registers(|operand| matches!(operand, Operand::V(_))))
            .agprs(registers(|operand| matches!(operand, Operand::A(_))));
        case.given(move |wave| {
            let mut random = Random::new((self.cbsz + 8 * self.blgp + 64 * self.shape.k) as u64);
            for index in (0..16 * LANES).step_by(2) {
                let pair = random.pick(&[0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110]);
                set_item(&mut wave.v, 4, (index / 2 % 8, index / 16), *pair);
            }
            for scales in wave.v[1..3].as_flattened_mut() {
                *scales = u32::from_le_bytes([(); 4].map(|_| 126 + random.below(3) as u8));
            }
            for (n, draw) in draws.into_iter().enumerate() {
                let (rows, number) = (self.sources[n].rows(wave), self.numbers[n]);
                for index in 0..if rows.is_empty() {
                    0
                } else {
                    self.items()[n] * LANES
                } {
                    let code = draw(number, &mut random);
                    set_item(rows, number.bits(), (index / LANES, index % LANES), code);
                }
            }
        })
    }

    /// No sum is rounded, so the answer is that of mathematics, in any order.
    pub fn exact(self) -> Case {
        let case = self.given([Number::exact; 3]);
        case.expect(move |wave| {
            self.multiply(wave, |c, terms| {
                c + terms
                    .iter()
                    .map(|term| term.a * term.b * term.scale)
                    .sum::<f64>()
            });
        })
    }

    /// The answer is that of the order in docs/matrix.md.
    pub fn rounded(self, draws: [Draw; 3]) -> Case {
        self.given(draws).expect(move |wave| {
            let saturates = wave.mode & FP16_OVFL != 0 && self.generation >= Generation::Cdna3;
            self.multiply(wave, |c, terms| {
                let sum = self.sum(c, terms);
                let is_finite = |term: &Term| term.a.is_finite() && term.b.is_finite();
                match self.numbers[2] {
                    Number::I32 if saturates => sum.clamp(i32::MIN.into(), i32::MAX.into()),
                    Number::F32 if saturates && c.is_finite() && terms.iter().all(is_finite) => {
                        sum.clamp(f32::MIN.into(), f32::MAX.into())
                    }
                    _ => sum,
                }
            });
        })
    }

    fn sum(self, c: f64, terms: &[Term]) -> f64 {
        let chain = |start: f64, terms: &[Term]| -> f64 {
            let step = |sum, term: &Term| (term.a as f32).mul_add(term.b as f32, sum);
            terms.iter().fold(start as f32, step).into()
        };
        let single = |value: f64| f64::from(value as f32);
        match self.numbers[0] {
            Number::F64 | Number::I8 => terms
                .iter()
                .fold(c, |sum, term| term.a.mul_add(term.b, sum)),
            Number::F32 => chain(c, terms),
            _ if self.has_formats() => terms.chunks(32).fold(c, |sum, terms| {
                single(sum + chain(0.0, terms) * terms[0].scale)
            }),
            _ => single(c + chain(0.0, terms)),
        }
    }

    /// Whether A, B, C and D lose their denormals.
    fn flushes(self, mode: u32) -> [bool; 4] {
        let (inputs, outputs) = (mode & 0x10 == 0, mode & 0x20 == 0);
        match (self.numbers[0], self.generation) {
            (Number::F16 | Number::Bf16, Generation::Cdna2) => [true; 4],
            (Number::F32, Generation::Cdna1 | Generation::Cdna2) => {
                [inputs, inputs, inputs, outputs]
            }
            (Number::F32, _) => [inputs, inputs, false, false],
            _ => [false; 4],
        }
    }

    /// An element of A, B or C.
    fn read(self, wave: &mut Wave, n: usize, place: (usize, usize)) -> f64 {
        let number = self.numbers[n];
        let value = number.value(match self.sources[n] {
            Operand::Constant(_, bits) => bits,
            operand => item(operand.rows(wave), number.bits(), place),
        });
        match number {
            Number::F64 if self.blgp >> n & 1 != 0 => -value,
            _ if self.flushes(wave.mode)[n] => number.flushed(value),
            _ => value,
        }
    }

    /// The scale of row `index` of A, or of that column of B, at `k`.
    fn scale(self, wave: &mut Wave, n: usize, index: usize, k: usize) -> f64 {
        let exponent = match self.scales[n] {
            _ if !self.is_scaled() => 127,
            (Operand::Constant(_, bits), _) => bits >> 23 & 0xff,
            (vgpr, byte) => item(vgpr.rows(wave), 8, (byte, index + self.shape.m * (k / 32))),
        };
        if exponent == 255 {
            f64::NAN
        } else {
            2f64.powi(exponent as i32 - 127)
        }
    }

    /// For each element that is stored of a row of A: its k, its value and its scale.
    fn row(self, wave: &mut Wave, block: usize, i: usize) -> Vec<(usize, f64, f64)> {
        let block = match self.shape.blocks {
            2.. if self.numbers[0] != Number::F64 => broadcast_block(block, self.cbsz, self.abid),
            _ => block,
        };
        let element = |stored: usize| {
            let place = self
                .stored_a()
                .input(self.numbers[0].bits(), block, i, stored);
            let mut k = stored;
            if self.is_sparse() {
                let count = self.items()[0];
                let set = if self.cbsz == 0 {
                    self.abid % (16 / count)
                } else {
                    0
                };
                k = stored / 2 * 4 + item(&wave.v, 2, (set * count + place.0, place.1)) as usize;
            }
            (k, self.read(wave, 0, place), self.scale(wave, 0, i, k))
        };
        (0..self.stored_a().k).map(element).collect()
    }

    /// The values and scales of a column of B.
    fn column(self, wave: &mut Wave, block: usize, j: usize) -> Vec<(f64, f64)> {
        let permutes = !self.has_formats() && self.numbers[1] != Number::F64;
        let element = |k| {
            let (item, lane) = self.shape.input(self.numbers[1].bits(), block, j, k);
            let lane = permuted_lane(lane, if permutes { self.blgp } else { 0 });
            (self.read(wave, 1, (item, lane)), self.scale(wave, 1, j, k))
        };
        (0..self.shape.k).map(element).collect()
    }

    fn multiply(self, wave: &mut Wave, sum: impl Fn(f64, &[Term]) -> f64) {
        let (shape, number) = (self.shape, self.numbers[2]);
        let mut results = Vec::new();
        for block in 0..shape.blocks {
            let columns: Vec<_> = (0..shape.n).map(|j| self.column(wave, block, j)).collect();
            for i in 0..shape.m {
                let row = self.row(wave, block, i);
                for (j, column) in columns.iter().enumerate() {
                    let term = |&(k, a, scale): &(usize, f64, f64)| Term {
                        a,
                        b: column[k].0,
                        scale: scale * column[k].1,
                    };
                    let terms: Vec<Term> = row.iter().map(term).collect();
                    let place = shape.output(number.bits(), block, i, j);
                    results.push((place, sum(self.read(wave, 2, place), &terms)));
                }
            }
        }
        let flushes = self.flushes(wave.mode)[3];
        for (place, value) in results {
            let value = if flushes {
                number.flushed(value)
            } else {
                value
            };
            set_item(self.d.rows(wave), number.bits(), place, number.code(value));
        }
    }
}

struct Term {
    a: f64,
    b: f64,
    scale: f64,
}

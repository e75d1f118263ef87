//! Whole matrix products against the host, for every MFMA and SMFMAC.

mod layout;
mod number;
mod product;
mod shuffle;

use std::collections::HashSet;

use gcnemu::FindingKind;
use gcnemu_conformance::{Random, full};
use gcnemu_isa_decode::{Generation, Opcode, Processor};

use crate::harness::{Case, DEFAULT_MODE, LANES, Wave, lanes};
use layout::Shape;
use number::Number;
use product::{Draw, FP16_OVFL, Operand, Product};

pub const PROCESSORS: &[&str] = &["gfx908", "gfx90a", "gfx940", "gfx942", "gfx950"];

const ROUGH: [Draw; 3] = [Number::rough; 3];

pub fn cases(processor: Processor) -> Vec<Case> {
    let product = |&opcode| Product::new(opcode, processor);
    let products: Vec<Product> = Opcode::ALL.iter().filter_map(product).collect();
    let mut cases: Vec<Case> = products.iter().map(|product| product.exact()).collect();
    // gfx940 differs from gfx942 in nothing that concerns matrices.
    if processor.name() == "gfx940" {
        return cases;
    }
    // Only a full run tries every instruction with what depends on just its shape, or its types.
    let (mut shapes, mut types) = (HashSet::new(), HashSet::new());
    for &product in &products {
        let ([a, b, c], Shape { m, k, blocks, .. }) = (product.numbers, product.shape);
        let family = (
            product.is_sparse(),
            product.has_formats(),
            product.is_scaled(),
        );
        cases.push(product.rounded(ROUGH).named("summation order"));
        let index_sets = product.is_sparse().then_some(k);
        if shapes.insert((family, m, blocks, c.bits(), index_sets)) || full() {
            cases.extend(controls(product));
        }
        if m == 16 && (a == b && types.insert((family, a)) || full()) {
            cases.extend(operands(product));
            cases.extend(modes(product));
            cases.extend(known_answers(product));
            cases.extend(scales(product));
        }
    }
    if processor.generation() == Generation::Cdna4 {
        cases.extend(shuffle::cases());
    }
    cases
}

/// CBSZ, ABID and BLGP, in each of their meanings.
fn controls(product: Product) -> Vec<Case> {
    let with = |cbsz, abid, blgp| Product {
        cbsz,
        abid,
        blgp,
        ..product
    };
    let mut cases = Vec::new();
    if product.has_formats() {
        let count = if full() { 25 } else { 5 };
        for n in 0..count {
            let formats = product.with_formats(n % 5, (n + n / 5 + product.shape.m / 16) % 5);
            cases.extend([formats.exact(), formats.rounded(ROUGH)]);
        }
    } else if product.is_sparse() {
        let sets = [(0, 1), (0, 2), (0, 3), (1, 1)];
        let count = if product.shape.m == 16 { sets.len() } else { 1 };
        cases.extend(
            sets[..count]
                .iter()
                .map(|&(cbsz, abid)| with(cbsz, abid, 0).exact()),
        );
    } else if product.numbers[0] == Number::F64 && product.generation == Generation::Cdna2 {
        cases.push(Case::new(with(0, 0, 1).text()).unsupported());
    } else if product.numbers[0] == Number::F64 {
        cases.extend((1..8).map(|neg| with(neg % 3, neg % 2, neg).rounded(ROUGH)));
    } else {
        let largest = product.shape.blocks.ilog2() as usize;
        for cbsz in 1..=largest {
            cases.push(with(cbsz, (1 << cbsz) - 1, 0).exact());
            cases.push(with(cbsz, cbsz - 1, cbsz + 2).exact());
        }
        let patterns = if product.shape.m == 16 { 1..8 } else { 3..4 };
        cases.extend(patterns.map(|blgp| with(0, 0, blgp).exact()));
        cases.push(Case::new(with(largest + 1, 0, 0).text()).unsupported());
        if largest > 0 {
            cases.push(Case::new(with(1, 2, 0).text()).finds(FindingKind::IllegalInstruction));
        }
    }
    cases
}

/// Both register files, overlaps, constants and EXEC.
fn operands(product: Product) -> Vec<Case> {
    use Operand::{A, Constant, V};
    let with = |d, a, b, c| Product {
        d,
        sources: [a, b, if product.is_sparse() { d } else { c }],
        ..product
    };
    let mut cases = vec![with(A(32), A(4), A(12), A(32)).exact()];
    let mut placed = vec![
        with(A(32), V(4), A(12), A(32)),
        with(A(32), A(4), V(12), A(32)),
    ];
    if product.generation >= Generation::Cdna2 {
        placed.push(with(V(32), V(4), A(12), V(32)));
    }
    if !product.is_sparse() {
        placed.extend([
            with(A(4), A(4), V(12), A(32)),
            with(A(12), V(4), A(12), A(32)),
        ]);
        // LLVM lets only a result of four registers overlap a part of C.
        if product.shape.blocks == 1 && product.numbers[2] != Number::F64 {
            placed.extend([30, 34].map(|d| with(A(d), V(4), V(12), A(32))));
        }
    }
    cases.extend(placed.into_iter().map(Product::exact));
    for exec in [0, 0x0123_4567_89ab_cdef] {
        cases.push(product.exact().given(move |wave| wave.exec = exec));
    }
    // LLVM refuses constants on gfx908, where the hardware mishandles them.
    if !product.is_sparse() && product.generation >= Generation::Cdna2 {
        let constants = match product.numbers[2] {
            Number::F64 => [Constant("-0.5", (-0.5f64).to_bits()), Constant("7", 7)],
            Number::I32 => [Constant("-3", 0xffff_fffd), Constant("1.0", 0x3f80_0000)],
            _ => [Constant("-0.5", 0xbf00_0000), Constant("7", 7)],
        };
        for constant in constants.into_iter().chain([Constant("0", 0)]) {
            let case = with(A(0), V(4), V(12), constant).rounded(ROUGH);
            cases.push(case.given(|wave| wave.exec = 0xf0));
        }
    }
    cases
}

/// Denormals, overflow, and the rounding mode, which counts for nothing.
fn modes(product: Product) -> Vec<Case> {
    let in_mode = |draws, mode| product.rounded(draws).given(move |wave| wave.mode = mode);
    let mut cases = vec![in_mode(ROUGH, DEFAULT_MODE | 0xf)];
    if product.numbers[2] == Number::I32 {
        let extreme: Draw = |_, random| 0x8000_0000 + random.below(4000) as u64 - 2000;
        let draws = [Number::rough, Number::rough, extreme];
        cases.extend([0, FP16_OVFL].map(|bit| in_mode(draws, DEFAULT_MODE | bit)));
        return cases;
    }
    for denormals in [0x00, 0x10, 0x20, 0xf0] {
        cases.push(in_mode(
            [Number::tiny, Number::exact, Number::tiny],
            0x300 | denormals,
        ));
    }
    cases.push(in_mode([Number::exact, Number::tiny, Number::tiny], 0x300));
    let any: Draw = |number, random| match random.below(4) {
        0 => random.u64() >> (64 - number.bits()),
        _ => number.rough(random),
    };
    cases.extend([0, FP16_OVFL].map(|bit| in_mode([any; 3], DEFAULT_MODE | bit)));
    cases
}

fn scales(product: Product) -> Vec<Case> {
    use Operand::{Constant, V};
    if !product.is_scaled() {
        return Vec::new();
    }
    let with = |scales| Product { scales, ..product };
    let bytes = [(1, 2), (2, 3), (3, 1)].map(|(a, b)| with([(V(1), a), (V(2), b)]).exact());
    let mut cases = Vec::from(bytes);
    let constants = [
        (Constant("2.0", 0x4000_0000), 1),
        (Constant("0.5", 0x3f00_0000), 0),
    ];
    cases.push(with([constants[0], (V(2), 0)]).exact());
    cases.push(
        with([(V(1), 0), constants[1]])
            .exact()
            .given(|wave| wave.exec = 1),
    );
    let in_sgpr = with([(Constant("s3", 0x4012_3456), 0), (V(2), 0)]).exact();
    cases.push(in_sgpr.given(|wave| wave.s[3] = 0x4012_3456));
    // Scales that cancel, though either alone would take the elements out of range.
    cases.push(
        product
            .exact()
            .given(|wave| (wave.v[1], wave.v[2]) = ([254; LANES], [0; LANES])),
    );
    for bit in [0, FP16_OVFL] {
        cases.push(product.rounded(ROUGH).given(move |wave| {
            let mut random = Random::new(5);
            (wave.v[1], wave.v[2]) = (lanes(|_| random.u32()), lanes(|_| random.u32()));
            (wave.v[1][3], wave.v[2][40], wave.mode) = (255, 0, wave.mode | bit);
        }));
    }
    let unscaled = Product {
        mnemonic: "v_mfma_f32_16x16x128_f8f6f4",
        ..product
    };
    let code = format!("v_mfma_ld_scale_b32 v1, v2; {}", unscaled.text());
    let case = Case::new(code)
        .named("scales do not carry forward")
        .vgprs(20)
        .agprs(36);
    let ones = |wave: &mut Wave| {
        wave.v[4..20].fill([0x3838_3838; LANES]);
        wave.a[32..].fill([0; LANES]);
    };
    cases.push(
        case.given(ones)
            .expect(|wave| wave.a[..4].fill([128f32.to_bits(); LANES])),
    );
    cases
}

/// Answers that need no model of the layouts.
fn known_answers(product: Product) -> Option<Case> {
    let zero: Draw = |_, _| 0;
    let dwords = product.shape.blocks * 4;
    match product.numbers[0] {
        Number::F16 if !product.is_sparse() => {
            let sum = match product.generation {
                Generation::Cdna2 => 0.0,
                _ => product.shape.k as f32 / (1 << 24) as f32,
            };
            let case = product.given([|_, _| 0x0001, |_, _| 0x3c00, zero]);
            let case = case.named("only gfx90a flushes half denormals");
            Some(case.expect(move |wave| wave.a[..dwords].fill([sum.to_bits(); LANES])))
        }
        Number::F32 => {
            // (1 + 2⁻¹²)² - (1 + 2⁻¹¹) is 2⁻²⁴, but zero if the product is rounded first.
            let factor: Draw = |_, _| 0x3f80_0800;
            let case = product.given([factor, factor, |_, _| 0xbf80_1000]);
            let case = case.named("every SIMD level fuses");
            let fused = move |wave: &mut Wave| wave.a[..dwords].fill([0x3380_0000; LANES]);
            (product.shape.k == 1).then(|| case.expect(fused))
        }
        Number::F64 if product.generation >= Generation::Cdna3 => {
            let one: Draw = |_, _| 1f64.to_bits();
            let case = Product { blgp: 1, ..product }.given([one, one, zero]);
            let minus_four = [[0; LANES], [0xc010_0000; LANES]].repeat(4);
            let case = case.named("BLGP negates doubles");
            Some(case.expect(move |wave| wave.a[..8].copy_from_slice(&minus_four)))
        }
        _ => None,
    }
}

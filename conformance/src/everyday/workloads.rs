//! The inputs of each kernel in `kernels.cl`, and the same computation in Rust.

use bytemuck::pod_collect_to_vec;

use super::Expected::{Doubles, Singles, Words};
use super::{Everyday, Size, Workload, buffer, value, zeros};
use crate::Random;

#[rustfmt::skip]
pub const KERNELS: &[Everyday] = &[
    Everyday { name: "stream",     headline: true,  alu_bound: false, workload: stream },
    Everyday { name: "matmul",     headline: true,  alu_bound: false, workload: matmul },
    Everyday { name: "nbody",      headline: true,  alu_bound: true,  workload: nbody },
    Everyday { name: "mandelbrot", headline: true,  alu_bound: true,  workload: mandelbrot },
    Everyday { name: "reduction",  headline: true,  alu_bound: false, workload: reduction },
    Everyday { name: "histogram",  headline: true,  alu_bound: false, workload: histogram },
    Everyday { name: "hash",       headline: true,  alu_bound: true,  workload: hash },
    Everyday { name: "stencil",    headline: true,  alu_bound: false, workload: stencil },
    Everyday { name: "gather",     headline: true,  alu_bound: false, workload: gather },
    Everyday { name: "math64",     headline: true,  alu_bound: true,  workload: math64 },
    Everyday { name: "bytes",      headline: false, alu_bound: false, workload: bytes },
    Everyday { name: "wide",       headline: false, alu_bound: true,  workload: wide },
    Everyday { name: "scratch",    headline: false, alu_bound: false, workload: scratch },
    Everyday { name: "division",   headline: false, alu_bound: true,  workload: division },
    Everyday { name: "math32",     headline: false, alu_bound: true,  workload: math32 },
];

fn floats(seed: u64, count: usize, limit: f64) -> Vec<f32> {
    let mut random = Random::new(seed);
    let draw = |_| random.between(0.0, limit) as f32;
    (0..count).map(draw).collect()
}

fn words(seed: u64, count: usize) -> Vec<u32> {
    let mut random = Random::new(seed);
    (0..count).map(|_| random.u32()).collect()
}

fn stream(size: Size) -> Workload {
    let n = size.pick(4096, 1 << 22);
    let (total, step) = (floats(1, n, 1.0), floats(2, n, 1.0));
    let sum = |i: usize| f64::from(total[i]) + 2.5 * f64::from(step[i]);
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![buffer(&total), buffer(&step), value(2.5f32)],
        expected: Singles((0..n).map(sum).collect(), 2e-7),
    }
}

fn matmul(size: Size) -> Workload {
    let n = size.pick(48, 384);
    let (left, right) = (floats(1, n * n, 1.0), floats(2, n * n, 1.0));
    let dot = |at: usize| {
        let term = |k| f64::from(left[at / n * n + k]) * f64::from(right[k * n + at % n]);
        (0..n).map(term).sum()
    };
    Workload {
        global: vec![n, n],
        block: &[16, 16],
        inputs: vec![
            zeros::<f32>(n * n),
            buffer(&left),
            buffer(&right),
            value(n as i32),
        ],
        expected: Singles((0..n * n).map(dot).collect(), 1e-5),
    }
}

fn nbody(size: Size) -> Workload {
    let (n, count) = (size.pick(768, 4096), size.pick(37, 2048));
    let bodies = floats(1, 4 * n, 1.0);
    let pull = |here: &[f32]| {
        let mut sum = [0.0; 4];
        for body in bodies.chunks(4).take(count) {
            let to = [0, 1, 2].map(|axis| f64::from(body[axis]) - f64::from(here[axis]));
            let square = to.iter().map(|d| d * d).sum::<f64>() + 0.015625;
            for (sum, to) in sum.iter_mut().zip(to) {
                *sum += to * f64::from(body[3]) / (square * square.sqrt());
            }
        }
        sum
    };
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![zeros::<f32>(4 * n), buffer(&bodies), value(count as i32)],
        // Terms cancel, so the error grows with their number rather than with the sum.
        expected: Singles(
            bodies.chunks(4).flat_map(pull).collect(),
            1e-6 * count as f64,
        ),
    }
}

fn mandelbrot(size: Size) -> Workload {
    let (n, limit) = (size.pick(48, 640), 200u32);
    let pixel = 3.0 / n as f32;
    let escape = |at: usize| {
        let re0 = ((at % n) as f32).mul_add(pixel, -2.125);
        let im0 = ((at / n) as f32).mul_add(pixel, -1.5);
        let (mut re, mut im, mut count) = (0f32, 0f32, 0);
        while count < limit && re.mul_add(re, im * im) <= 4.0 {
            (re, im) = (
                re.mul_add(re, im.mul_add(-im, re0)),
                (re + re).mul_add(im, im0),
            );
            count += 1;
        }
        count
    };
    Workload {
        global: vec![n, n],
        block: &[16, 16],
        inputs: vec![zeros::<u32>(n * n), value(pixel), value(limit)],
        expected: Words((0..n * n).map(escape).collect()),
    }
}

fn reduction(size: Size) -> Workload {
    let n = size.pick(4096, 1 << 21);
    let values = words(1, n);
    let total = |group: &[u32]| group.iter().copied().fold(0, u32::wrapping_add);
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![zeros::<u32>(n / 256), buffer(&values)],
        expected: Words(values.chunks(256).map(total).collect()),
    }
}

fn histogram(size: Size) -> Workload {
    let n = size.pick(1 << 15, 1 << 23);
    let samples = words(1, n);
    let mut counts = vec![0; 256];
    for &sample in &samples {
        counts[sample as usize % 256] += 1;
    }
    Workload {
        global: vec![n / 16],
        block: &[256],
        inputs: vec![zeros::<u32>(256), buffer(&samples)],
        expected: Words(counts),
    }
}

fn hash(size: Size) -> Workload {
    let (n, rounds) = (size.pick(2048, 1 << 17), size.pick(19, 256) as u32);
    let mix = |state: u32, round| {
        let state = state.wrapping_mul(0x9e37_79b1);
        (state ^ state >> 13).rotate_left(11).wrapping_add(round)
    };
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![zeros::<u32>(n), value(rounds)],
        expected: Words((0..n as u32).map(|id| (0..rounds).fold(id, mix)).collect()),
    }
}

fn stencil(size: Size) -> Workload {
    let n = size.pick(64, 1280);
    let image = floats(1, n * n, 1.0);
    let around = |i: usize| [i.saturating_sub(1), i, (i + 1).min(n - 1)];
    let blur = |at: usize| {
        let places = around(at / n).map(|i| around(at % n).map(|j| i * n + j));
        places
            .as_flattened()
            .iter()
            .map(|&place| f64::from(image[place]))
            .sum()
    };
    Workload {
        global: vec![n, n],
        block: &[64, 4],
        inputs: vec![zeros::<f32>(n * n), buffer(&image), value(n as i32)],
        expected: Singles((0..n * n).map(blur).collect(), 1e-6),
    }
}

fn gather(size: Size) -> Workload {
    let n = size.pick(2048, 1 << 18);
    let indices: Vec<u32> = words(1, 16 * n)
        .iter()
        .map(|word| word % n as u32)
        .collect();
    let (weights, vector) = (floats(2, 16 * n, 1.0), floats(3, n, 1.0));
    let term = |at: usize| f64::from(weights[at]) * f64::from(vector[indices[at] as usize]);
    let dot = |row| (row..16 * n).step_by(n).map(term).sum();
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![
            zeros::<f32>(n),
            buffer(&indices),
            buffer(&weights),
            buffer(&vector),
        ],
        expected: Singles((0..n).map(dot).collect(), 2e-6),
    }
}

fn math64(size: Size) -> Workload {
    let n = size.pick(2048, 1 << 19);
    let mut random = Random::new(1);
    let points: Vec<f64> = (0..n).map(|_| random.between(0.0, 20.0)).collect();
    let curve = |&t: &f64| t.cos() * (-0.5 * t).exp() + (t + 3.0).sqrt() / (t + 2.0).ln();
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![zeros::<f64>(n), buffer(&points)],
        expected: Doubles(points.iter().map(curve).collect(), 4e-15),
    }
}

fn bytes(size: Size) -> Workload {
    let n = size.pick(4096, 1 << 21);
    let (canvas, layer) = (words(1, n), words(2, n));
    let blend = |i: usize| {
        let [under, over] = [canvas[i], layer[i]].map(|pixel| pixel.to_le_bytes().map(u16::from));
        u32::from_le_bytes(std::array::from_fn(|channel| {
            let mixed = (over[channel] * over[3] + under[channel] * (255 - over[3])) >> 8;
            (mixed as u8).saturating_add([40, 30, 20, 0][channel])
        }))
    };
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![buffer(&canvas), buffer(&layer)],
        expected: Words((0..n).map(blend).collect()),
    }
}

fn wide(size: Size) -> Workload {
    let (n, rounds) = (size.pick(2048, 1 << 15), size.pick(19, 128) as u32);
    let digest = |id: u64| {
        let (mut state, mut sum) = (id, 0u64);
        for _ in 0..rounds {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            let high = ((u128::from(state) * u128::from(sum | id)) >> 64) as u64;
            sum = sum.wrapping_add(high ^ state >> (state >> 59));
        }
        sum
    };
    let digests: Vec<u64> = (0..n as u64).map(digest).collect();
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![zeros::<u64>(n), value(rounds)],
        expected: Words(pod_collect_to_vec(&digests)),
    }
}

fn scratch(size: Size) -> Workload {
    let n = size.pick(768, 1 << 15);
    let digest = |mut state: u32| {
        let mut deck: Vec<u32> = (0..160).collect();
        for card in 0..deck.len() {
            state = state.wrapping_mul(1664525).wrapping_add(1013904223);
            deck.swap(
                card,
                ((u64::from(state) * (card as u64 + 1)) >> 32) as usize,
            );
        }
        deck.iter().fold(0u32, |digest, &card| {
            digest.wrapping_mul(31).wrapping_add(card)
        })
    };
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![zeros::<u32>(n)],
        expected: Words((0..n as u32).map(digest).collect()),
    }
}

fn division(size: Size) -> Workload {
    let n = size.pick(2048, 1 << 17);
    let pairs = words(1, 2 * n);
    let euclid = |pair: &[u32]| {
        let (mut a, mut b, mut quotients) = (pair[0], pair[1], 0u32);
        while b != 0 {
            (a, b, quotients) = (b, a % b, quotients.wrapping_add(a / b));
        }
        a.wrapping_add(quotients)
    };
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![zeros::<u32>(n), buffer(&pairs)],
        expected: Words(pairs.chunks(2).map(euclid).collect()),
    }
}

fn math32(size: Size) -> Workload {
    let n = size.pick(2048, 1 << 19);
    let points = floats(1, n, 20.0);
    let curve = |&t: &f32| {
        let t = f64::from(t);
        t.sin() * (-0.25 * t).exp() + (t + 1.0).powf(0.75) + t.atan() / (t + 2.0).ln()
    };
    Workload {
        global: vec![n],
        block: &[256],
        inputs: vec![zeros::<f32>(n), buffer(&points)],
        expected: Singles(points.iter().map(curve).collect(), 3e-6),
    }
}

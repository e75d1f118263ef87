//! The device's math library stays within the error bounds of the OpenCL C specification.

use gcnemu::{CodeObject, Gpu, Launch};
use gcnemu_conformance::{
    Random, TARGETS, TOOLCHAIN, Trial, at, build_options, compare, full, trial,
};

use crate::suite::{Outcome, all};

/// An expression in `x` and `y`, its bound in ULP for float and for double, and the host's version.
type Function = (&'static str, f64, f64, fn(f64, f64) -> f64);

#[rustfmt::skip]
const FUNCTIONS: &[Function] = &[
    ("x / y",       2.5,  0.0,  |x, y| x / y),
    ("sqrt(x)",     3.0,  0.0,  |x, _| x.sqrt()),
    ("rsqrt(x)",    2.0,  2.0,  |x, _| 1.0 / x.sqrt()),
    ("cbrt(x)",     2.0,  2.0,  |x, _| x.cbrt()),
    ("sin(x)",      4.0,  4.0,  |x, _| x.sin()),
    ("cos(x)",      4.0,  4.0,  |x, _| x.cos()),
    ("tan(x)",      5.0,  5.0,  |x, _| x.tan()),
    ("asin(x)",     4.0,  4.0,  |x, _| x.asin()),
    ("acos(x)",     4.0,  4.0,  |x, _| x.acos()),
    ("atan(x)",     5.0,  5.0,  |x, _| x.atan()),
    ("atan2(x, y)", 6.0,  6.0,  f64::atan2),
    ("sinh(x)",     4.0,  4.0,  |x, _| x.sinh()),
    ("cosh(x)",     4.0,  4.0,  |x, _| x.cosh()),
    ("tanh(x)",     5.0,  5.0,  |x, _| x.tanh()),
    ("exp(x)",      3.0,  3.0,  |x, _| x.exp()),
    ("exp2(x)",     3.0,  3.0,  |x, _| x.exp2()),
    ("exp10(x)",    3.0,  3.0,  |x, _| 10f64.powf(x)),
    ("expm1(x)",    3.0,  3.0,  |x, _| x.exp_m1()),
    ("log(x)",      3.0,  3.0,  |x, _| x.ln()),
    ("log2(x)",     3.0,  3.0,  |x, _| x.log2()),
    ("log10(x)",    3.0,  3.0,  |x, _| x.log10()),
    ("log1p(x)",    2.0,  2.0,  |x, _| x.ln_1p()),
    ("pow(x, y)",   16.0, 16.0, f64::powf),
    ("hypot(x, y)", 4.0,  4.0,  f64::hypot),
    ("fmod(x, y)",  0.0,  0.0,  |x, y| x % y),
];

#[derive(Clone, Copy, PartialEq)]
enum Precision {
    Float,
    Double,
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for target in TARGETS {
        for (ty, precision) in
            target.sample([("float", Precision::Float), ("double", Precision::Double)])
        {
            let name = format!("math::{}::{ty}", target.name);
            trials.push(trial(name, TOOLCHAIN, move || {
                check(target.name, ty, precision)
            }));
        }
    }
    trials
}

impl Precision {
    fn round(self, value: f64) -> f64 {
        match self {
            Precision::Float => f64::from(value as f32),
            Precision::Double => value,
        }
    }

    /// Arguments of every size, but no denormal floats, which a target may flush.
    fn draw(self, random: &mut Random) -> f64 {
        let range = if self == Precision::Float {
            126.0
        } else {
            1023.0
        };
        let magnitude = match random.below(8) {
            0 => *random.pick(&[0.0, 0.5, 1.0, 2.0, 3.0, f64::INFINITY, f64::NAN]),
            1 | 2 => random.between(0.0, 1.0),
            3 => random.between(0.0, 10.0),
            4 => random.between(0.0, range),
            5 => random.below(1000) as f64 * std::f64::consts::FRAC_PI_2,
            _ => random.between(-range, range).exp2(),
        };
        self.round(magnitude * random.pick(&[1.0, 1.0, -1.0]))
    }

    fn is_within(self, got: f64, want: f64, (_, float, double, _): Function) -> bool {
        if got == self.round(want) || got.is_nan() && want.is_nan() {
            return true;
        }
        let binade = f64::from_bits(want.to_bits() & f64::INFINITY.to_bits());
        let allowed = match self {
            Precision::Float if want.abs() < f32::MIN_POSITIVE.into() => f32::MIN_POSITIVE.into(),
            Precision::Float => float * binade * f64::from(f32::EPSILON),
            Precision::Double if double == 0.0 => 0.0,
            // The host's own result may be off by one.
            Precision::Double => (double + 1.0) * (binade.max(f64::MIN_POSITIVE) * f64::EPSILON),
        };
        want.is_finite() && (got - want).abs() <= allowed
    }
}

fn check(target: &str, ty: &str, precision: Precision) -> Outcome {
    // Values travel as doubles, which hold every float exactly.
    let kernel = |(index, (expression, ..)): (usize, &Function)| {
        format!(
            "kernel void f{index}(global double *out, global const double2 *in) {{
                 {ty} x = in[get_global_id(0)].x, y = in[get_global_id(0)].y;
                 out[get_global_id(0)] = {expression};
             }}\n"
        )
    };
    let source: String = FUNCTIONS.iter().enumerate().map(kernel).collect();
    let code = CodeObject::compile(&source, &build_options(target, &["-O2"]))?;
    let count = if full() { 1 << 19 } else { 1 << 13 };
    let mut random = Random::new(1);
    let inputs: Vec<[f64; 2]> = (0..count)
        .map(|_| [(); 2].map(|()| precision.draw(&mut random)))
        .collect();

    let mut gpu = Gpu::new()?;
    let (module, out) = (gpu.load(&code)?, gpu.allocate(8 * count)?);
    let launch = Launch::work_items(&[count as u32], &[256])
        .arg(out)
        .arg(gpu.upload(inputs.as_flattened())?);
    all(FUNCTIONS.iter().enumerate().map(|(index, &function)| {
        gpu.launch(&module.kernel(&format!("f{index}"))?, &launch)?;
        let want: Vec<_> = inputs
            .iter()
            .map(|&[x, y]| (function.3(x, y), "for", [x, y]))
            .collect();
        let within =
            |&got: &f64, &(want, ..): &(f64, _, _)| precision.is_within(got, want, function);
        compare(&gpu.download::<f64>(out)?, &want, within).map_err(at(function.0))
    }))
}

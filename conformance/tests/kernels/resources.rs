//! Arguments of every kind, and kernels that spill registers.

use gcnemu::Argument;
use gcnemu_conformance::{TARGETS, Target, Trial, same};

use crate::suite::{Loaded, Outcome, Suite, checks, each, ensure};

static SUITE: Suite = Suite {
    name: "resources",
    source: include_str!("resources.cl"),
    checks: checks![arguments_by_value, local_pointers, vgpr_spills, sgpr_spills],
};

pub fn trials() -> Vec<Trial> {
    let builds = ["-O2", "-O2 -mcode-object-version=4"];
    let trials = |target: &Target| target.sample(builds.map(|build| SUITE.trial(target, build)));
    TARGETS.iter().flat_map(trials).collect()
}

fn value<T: bytemuck::Pod>(value: T) -> Argument {
    Argument::Value(bytemuck::bytes_of(&value).to_vec())
}

fn arguments_by_value(loaded: &mut Loaded) -> Outcome {
    let mut mixed = vec![0xee; 64];
    mixed[0] = -4i8 as u8;
    mixed[8..16].copy_from_slice(&(5i64 << 50).to_le_bytes());
    mixed[16..20].copy_from_slice(bytemuck::bytes_of(&[-6i16, 7]));
    mixed[32..48].copy_from_slice(bytemuck::bytes_of(&[8f32, 0.0, 0.0, -9.0]));
    mixed[48] = 210;
    let arguments = vec![
        value(-1i8),
        value(-2i64 << 40),
        value(65_003u16),
        Argument::Value(mixed),
        value(211u8),
        value([12i32, -13, 14, 0]),
        value(15e12f64),
        value([-16i16, 17]),
    ];
    let want: &[i64] = &[
        -1,
        -2 << 40,
        65_003,
        -4,
        5 << 50,
        -6,
        7,
        8,
        -9,
        210,
        211,
        12,
        -13,
        14,
        15_000_000_000_000,
        -16,
        17,
    ];
    same(&loaded.map::<i64>("by_value", (17, 17), arguments)?, want)
}

fn local_pointers(loaded: &mut Loaded) -> Outcome {
    let sizes = [75, 75 * 16, 75 * 2].map(Argument::Local).into();
    let want = each(300, |id| {
        let slot = (id + 70) % 75;
        let other = id / 75 * 75 + slot;
        (other << 20) + slot + 8 * other
    });
    same(
        &loaded.map::<u32>("local_pointers", (300, 75), sizes)?,
        &want,
    )
}

fn churn(loaded: &mut Loaded, kernel: &str, seed: fn(u32) -> u32) -> Outcome {
    let want = each(450, |id| {
        let mut v = each(64, |i| (seed(id) * (2 * i + 1)) ^ i);
        for i in (0..3 * 64).map(|step| step % 64) {
            v[i] = v[i].wrapping_mul(33).wrapping_add(v[(i + 23) % 64] >> 3);
        }
        v.iter()
            .fold(id, |digest, &v| digest.wrapping_mul(31).wrapping_add(v))
    });
    same(
        &loaded.map::<u32>(kernel, (450, 150), vec![value(3u32)])?,
        &want,
    )
}

fn vgpr_spills(loaded: &mut Loaded) -> Outcome {
    ensure(
        loaded.code.kernel(Some("few_vgprs"))?.vgpr_spills > 0,
        "nothing was spilled",
    )?;
    churn(loaded, "few_vgprs", |id| id)
}

fn sgpr_spills(loaded: &mut Loaded) -> Outcome {
    ensure(
        loaded.code.kernel(Some("few_sgprs"))?.sgpr_spills > 0,
        "nothing was spilled",
    )?;
    churn(loaded, "few_sgprs", |id| id / 150)
}

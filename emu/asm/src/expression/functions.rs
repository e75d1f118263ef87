//! The functions that clang uses to sum up a kernel's resources. They follow LLVM's arithmetic,
//! whatever the hardware does.

use gcnemu_isa_decode::{Generation, Target};

use super::Function;
use crate::amdgpu::descriptor;

pub fn named(name: &str) -> Option<Function> {
    Some(match name {
        "max" => |_, values| Ok(values.iter().fold(i64::MIN, |a, &b| a.max(b))),
        "or" => |_, values| Ok(values.iter().fold(0, |a, b| a | b)),
        "alignto" => align_to,
        "extrasgprs" => extra_sgprs,
        "totalnumvgprs" => total_vgprs,
        "occupancy" => occupancy,
        _ => return None,
    })
}

fn exactly<const N: usize>(values: &[i64]) -> Result<[u64; N], String> {
    let values = <[i64; N]>::try_from(values).map_err(|_| format!("expected {N} arguments"))?;
    Ok(values.map(i64::cast_unsigned))
}

fn round_up(value: u64, unit: u64) -> Result<u64, String> {
    let rounded = value.checked_next_multiple_of(unit);
    rounded.ok_or_else(|| format!("cannot round {value} up to a multiple of {unit}"))
}

fn align_to(_: Target, values: &[i64]) -> Result<i64, String> {
    let [value, unit] = exactly(values)?;
    Ok(round_up(value, unit)? as i64)
}

fn extra_sgprs(target: Target, values: &[i64]) -> Result<i64, String> {
    let [vcc, flat_scratch, xnack] = exactly(values)?.map(|used| used != 0);
    Ok(descriptor::extra_sgprs(target.processor, vcc, flat_scratch, xnack) as i64)
}

fn total_vgprs(target: Target, values: &[i64]) -> Result<i64, String> {
    let [agprs, vgprs] = exactly(values)?;
    let share_a_file = target.processor.generation() >= Generation::Cdna2;
    Ok(match share_a_file && agprs != 0 {
        true => round_up(vgprs, 4)?.wrapping_add(agprs),
        false => vgprs.max(agprs),
    } as i64)
}

fn occupancy(_: Target, values: &[i64]) -> Result<i64, String> {
    let [
        slots,
        granule,
        all_vgprs,
        generation,
        mut waves,
        sgprs,
        vgprs,
    ] = exactly(values)?;
    // The most SGPRs with which 10 waves fit, 9, and so on. LLVM numbers gfx8 7, and gfx10 9.
    let fitting = |steps: &[u64]| 10 - steps.partition_point(|&most| most < sgprs) as u64;
    if sgprs != 0 {
        waves = waves.min(match generation {
            ..7 => fitting(&[48, 56, 64, 72, 80]),
            7 | 8 => fitting(&[80, 88, 100]),
            9.. => slots,
        });
    }
    if vgprs != 0 {
        waves = waves.min(slots);
    }
    if vgprs >= granule.max(1) {
        waves = waves.min((all_vgprs / round_up(vgprs, granule)?).max(1));
    }
    Ok(waves as i64)
}

//! Runs two instructions from the same wave states, and finds where the results part.

use gcnemu::{ErrorKind, Result};
use gcnemu_core::{Probe, Sequel, WaveState};
use gcnemu_isa_decode::{Body, Instruction, Operand, Target, Type, sgpr};
use serde::Serialize;

use super::states::{self, States};

/// The first place that the two instructions leave with different values.
#[derive(Clone, Debug, Serialize)]
pub struct Divergence {
    pub place: String,
    pub lane: Option<usize>,
    pub values: [String; 2],
}

pub enum Observation {
    Differs(Divergence),
    /// They agreed in every state in which they ran.
    Agrees {
        ran: u32,
        had_effect: bool,
        /// Why they did not run in the others.
        obstacle: Option<String>,
        /// The first place where both wrote a NaN, but not the same one.
        other_nan: Option<Divergence>,
    },
}

pub struct Runner {
    target: Target,
    seed: u64,
    noise: WaveState,
}

impl Runner {
    pub fn new(target: Target, seed: u64) -> Runner {
        Runner {
            target,
            seed,
            noise: states::noise(seed),
        }
    }

    pub fn compare(
        &self,
        bytes: [&[u8]; 2],
        pair: &[Instruction; 2],
        states: u32,
    ) -> Result<Observation> {
        let mut first = Probe::new(self.target, bytes[0])?;
        let mut second = Probe::new(self.target, bytes[1])?;
        let (generation, memory) = (self.target.processor.generation(), first.memory_address());
        let mut source = States::new(pair, generation, memory, &self.noise, self.seed);
        let (mut ran, mut had_effect, mut obstacle) = (0, false, None);
        let mut other_nan = None;
        for number in 0..states {
            let before = source.draw(number);
            let mut after = [before.clone(), before.clone()];
            let sequels = [first.run(&mut after[0]), second.run(&mut after[1])];
            let mut errors = sequels.iter().filter_map(|it| it.as_ref().err());
            let unsupported = errors.find(|error| error.kind() == ErrorKind::Unsupported);
            match (unsupported, &sequels) {
                (Some(error), _) => obstacle = Some(error.message().to_owned()),
                (_, [Err(error), Err(_)]) => {
                    obstacle = Some(format!("both fault: {}", error.message()));
                }
                (_, [Ok(one), Ok(other)]) if one == other => {
                    if after[0] != after[1] {
                        let divergence = locate(&after);
                        after.iter_mut().for_each(|it| blur_nans(it, &pair[0]));
                        if after[0] != after[1] {
                            return Ok(Observation::Differs(locate(&after)));
                        }
                        other_nan.get_or_insert(divergence);
                    }
                    ran += 1;
                    had_effect = had_effect || *one != Sequel::Continues(0) || after[0] != *before;
                }
                _ => {
                    return Ok(Observation::Differs(Divergence {
                        place: "the wave".into(),
                        lane: None,
                        values: sequels.each_ref().map(describe),
                    }));
                }
            }
        }
        Ok(Observation::Agrees {
            ran,
            had_effect,
            obstacle,
            other_nan,
        })
    }
}

/// Makes all the NaNs in an instruction's destination the same.
fn blur_nans(state: &mut WaveState, instruction: &Instruction) {
    let Body::Vector(vector) = instruction.body else {
        return;
    };
    let (Operand::Vgpr(first), kind) = (vector.dst, instruction.opcode.row().dst) else {
        return;
    };
    let half = |bits: u32| {
        if bits & 0x7fff > 0x7c00 {
            0x7fff
        } else {
            bits & 0xffff
        }
    };
    let rows = &mut state.vgprs[first.into()..][..kind.dwords().into()];
    for lane in 0..64 {
        let is_double_nan = matches!(rows, [low, high] if kind == Type::F64
            && f64::from_bits(u64::from(high[lane]) << 32 | u64::from(low[lane])).is_nan());
        for value in rows.iter_mut().map(|row| &mut row[lane]) {
            *value = match kind {
                Type::F16 | Type::PackedF16 => half(*value >> 16) << 16 | half(*value),
                Type::F32 | Type::PackedF32 if f32::from_bits(*value).is_nan() => u32::MAX,
                _ if is_double_nan => u32::MAX,
                _ => *value,
            };
        }
    }
}

fn describe(sequel: &Result<Sequel>) -> String {
    match sequel {
        Ok(Sequel::Continues(0)) => "goes on".into(),
        Ok(Sequel::Continues(distance)) => format!("jumps by {distance} bytes"),
        Ok(Sequel::Waits) => "waits".into(),
        Ok(Sequel::Ends) => "ends".into(),
        Err(error) => format!("faults ({})", error.message()),
    }
}

/// The first index at which two lists differ, with their items there.
pub fn mismatch<'a, T: PartialEq>(one: &'a [T], other: &'a [T]) -> Option<(usize, [&'a T; 2])> {
    let at = one.iter().zip(other).position(|(a, b)| a != b)?;
    Some((at, [&one[at], &other[at]]))
}

/// `states` are known to differ.
fn locate(states: &[WaveState; 2]) -> Divergence {
    let [one, other] = states;
    let dwords = |place: String, lane, values: [&u32; 2]| Divergence {
        place,
        lane,
        values: values.map(|value| format!("{value:#010x}")),
    };
    for (file, a, b) in [
        ("v", &one.vgprs, &other.vgprs),
        ("a", &one.agprs, &other.agprs),
    ] {
        if let Some((number, [a, b])) = mismatch(a, b)
            && let Some((lane, values)) = mismatch(a, b)
        {
            return dwords(format!("{file}{number}"), Some(lane), values);
        }
    }
    if let Some((number, values)) = mismatch(&one.sgprs, &other.sgprs) {
        return dwords(scalar_name(number as u8), None, values);
    }
    let spaces = [
        ("memory", &one.memory, &other.memory),
        ("LDS", &one.lds, &other.lds),
        ("GDS", &one.gds, &other.gds),
    ];
    for (space, a, b) in spaces {
        if let Some((index, values)) = mismatch(a.as_chunks().0, b.as_chunks().0) {
            let values = values.map(|&bytes| u32::from_le_bytes(bytes));
            return dwords(
                format!("{space} at {:#x}", 4 * index),
                None,
                values.each_ref(),
            );
        }
    }
    let [a, b] = states
        .each_ref()
        .map(|it| [it.scc.into(), it.mode, it.priority]);
    let (index, values) = mismatch(&a, &b).expect("nothing else can differ");
    dwords(["scc", "MODE", "the priority"][index].into(), None, values)
}

fn scalar_name(number: u8) -> String {
    let half = ["lo", "hi"][usize::from(number % 2)];
    match number & !1 {
        sgpr::FLAT_SCRATCH => format!("flat_scratch_{half}"),
        sgpr::VCC => format!("vcc_{half}"),
        sgpr::EXEC => format!("exec_{half}"),
        sgpr::M0 => "m0".into(),
        ..sgpr::FLAT_SCRATCH => format!("s{number}"),
        _ => format!("scalar register {number}"),
    }
}

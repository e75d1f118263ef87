//! Timelines in the Trace Event Format, which Perfetto and Chrome's own viewer open.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::Profile;
use crate::timeline::Activity;
use crate::unit::SIMDS;

/// The processes of the trace: the card, and then each SIMD of its first compute unit.
const CARD: usize = 1;
const FIRST_SIMD: usize = 2;

fn name(what: &str, pid: usize, tid: usize, name: String) -> Value {
    json!({ "ph": "M", "name": what, "pid": pid, "tid": tid, "args": { "name": name } })
}

/// The launches follow each other without a gap.
pub fn write(out: &mut dyn Write, profiles: &[Profile]) -> io::Result<()> {
    let device = profiles.first().map_or("", |profile| &profile.device);
    let first = name("process_name", CARD, 1, device.into());
    write!(
        out,
        "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{first}"
    )?;
    let mut emit = |event: Value| write!(out, ",\n{event}");
    emit(name("thread_name", CARD, 1, "launches".into()))?;
    // Perfetto rounds to nanoseconds, and a span must still end within the one around it.
    let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
    let (mut start, mut slots) = (0u64, BTreeSet::new());
    for profile in profiles {
        let length = (profile.seconds * 1e9).round() as u64;
        emit(json!({
            "ph": "X", "name": profile.kernel, "pid": CARD, "tid": 1,
            "ts": microseconds(start), "dur": microseconds(length),
            "args": { "cycles": profile.cycles, "bottleneck": profile.bottleneck },
        }))?;
        let time = |cycles: u64| {
            let since = profile.launch_seconds * 1e9 + cycles as f64 * 1e3 / profile.clock_mhz;
            start.saturating_add(since as u64)
        };
        for span in &profile.timeline.spans {
            let (name, args) = match span.what {
                Activity::Wave {
                    workgroup: [x, y, z],
                    wave,
                } => (format!("workgroup ({x}, {y}, {z}), wave {wave}"), json!({})),
                Activity::Stall(stall, pc) => {
                    let at = profile.instruction_at(pc);
                    let (instruction, line) = (at.map(|it| &it.instruction), at.map(|it| it.line));
                    (
                        stall.cause().into(),
                        json!({ "pc": format!("{pc:#x}"), "instruction": instruction, "line": line }),
                    )
                }
            };
            slots.insert(span.slot);
            emit(json!({
                "ph": "X", "name": name, "pid": FIRST_SIMD + span.slot % SIMDS, "tid": 100 + span.slot,
                "ts": microseconds(time(span.start)), "dur": microseconds(time(span.end) - time(span.start)),
                "args": args,
            }))?;
        }
        start = start.saturating_add(length);
    }
    for slot in slots {
        let (simd, pid) = (slot % SIMDS, FIRST_SIMD + slot % SIMDS);
        emit(name(
            "process_name",
            pid,
            100 + slot,
            format!("compute unit 0, SIMD {simd}"),
        ))?;
        emit(name(
            "thread_name",
            pid,
            100 + slot,
            format!("slot {}", slot / SIMDS),
        ))?;
    }
    writeln!(out, "\n]}}")
}

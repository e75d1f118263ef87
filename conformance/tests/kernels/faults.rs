//! A kernel's bug stops the launch with a finding that says what happened and where.

use gcnemu::{Buffer, ErrorKind, Finding, FindingKind, Launch, Monitor, Statistics};
use gcnemu_conformance::{Failed, TARGETS, Trial, same};

use crate::suite::{Loaded, Outcome, Suite, checks, each, ensure};

static SUITE: Suite = Suite {
    name: "faults",
    source: r#"
        kernel void copy(global uint *to, global const uint *from, int shift) {
            long id = get_global_id(0);
            to[id] = from[id + shift];
        }
        kernel void uniform_load(global uint *to, constant uint *from, int index) {
            to[get_global_id(0)] = from[index];
        }
        constant uint table[] = {1, 2, 3, 4};
        kernel void overwrite(ulong zero) {
            ((global uint *)((ulong)table + zero))[get_global_id(0)] = 9;
        }
        kernel void trap(uint culprit) {
            if (get_global_id(0) == culprit) __builtin_trap();
        }
        kernel void spin(volatile global uint *flag) {
            while (get_global_id(0) / 64 == 5 && *flag == 0) {}
        }
    "#,
    checks: checks![
        store_past_the_end,
        load_before_the_start,
        load_across_the_end,
        scalar_load,
        freed_buffer,
        write_to_constant,
        trap,
        instruction_limit,
        interruption,
        usable_after_a_fault,
    ],
};

pub fn trials() -> Vec<Trial> {
    TARGETS
        .iter()
        .map(|target| SUITE.trial(target, "-O2"))
        .collect()
}

/// Four workgroups of two waves.
fn grid() -> Launch {
    Launch::workgroups(&[4], &[128])
}

fn finding(result: gcnemu::Result<Statistics>, kind: FindingKind) -> Result<Finding, Failed> {
    let error = result.err().ok_or("the launch succeeded")?;
    match error.findings() {
        [finding] if error.kind() == ErrorKind::Kernel && finding.kind == kind => {
            Ok(finding.clone())
        }
        _ => Err(format!("expected {}, but: {error}", kind.name()).into()),
    }
}

/// Checks the workgroup, wave and lane of a finding.
fn stands_at(finding: &Finding, place: (u32, u32, Option<u32>)) -> Outcome {
    let places: Vec<_> = finding
        .sites
        .iter()
        .map(|s| (s.workgroup[0], s.wave, s.lane))
        .collect();
    ensure(
        places == [place],
        format!("expected {place:?} in: {finding}"),
    )
}

fn mentions(report: impl ToString, phrases: &[&str]) -> Outcome {
    let report = report.to_string();
    let found = phrases.iter().all(|phrase| report.contains(phrase));
    ensure(found, format!("expected {phrases:?} in: {report}"))
}

fn bad_copy(loaded: &mut Loaded, to: Buffer, from: Buffer, shift: i32) -> Result<Finding, Failed> {
    let result = loaded.launch("copy", grid().arg(to).arg(from).arg(shift));
    finding(result, FindingKind::OutOfBounds)
}

fn store_past_the_end(loaded: &mut Loaded) -> Outcome {
    let (to, from) = (
        loaded.zeros::<u32>(3 * 128 + 64 + 17)?,
        loaded.zeros::<u32>(512)?,
    );
    let finding = bad_copy(loaded, to, from, 0)?;
    stands_at(&finding, (3, 1, Some(17)))?;
    mentions(&finding.sites[0].instruction, &["store_dword"])?;
    mentions(finding, &["`copy`", "past the end", "argument 0"])
}

fn load_before_the_start(loaded: &mut Loaded) -> Outcome {
    let (to, from) = (loaded.zeros::<u32>(512)?, loaded.zeros::<u32>(512)?);
    let finding = bad_copy(loaded, to, from, -3)?;
    stands_at(&finding, (0, 0, Some(0)))?;
    mentions(finding, &["load_dword", "12 bytes before", "argument 1"])
}

fn load_across_the_end(loaded: &mut Loaded) -> Outcome {
    let (to, from) = (loaded.zeros::<u32>(512)?, loaded.gpu.allocate(4 * 512 - 1)?);
    stands_at(&bad_copy(loaded, to, from, 0)?, (3, 1, Some(63)))
}

fn scalar_load(loaded: &mut Loaded) -> Outcome {
    let (to, from) = (loaded.zeros::<u32>(512)?, loaded.zeros::<u32>(16)?);
    let result = loaded.launch("uniform_load", grid().arg(to).arg(from).arg(100i32));
    mentions(
        finding(result, FindingKind::OutOfBounds)?,
        &["s_load_dword", "past the end", "argument 1"],
    )
}

fn freed_buffer(loaded: &mut Loaded) -> Outcome {
    let (to, from) = (loaded.zeros::<u32>(512)?, loaded.zeros::<u32>(512)?);
    loaded.gpu.free(from)?;
    let result = loaded.launch("copy", grid().arg(to).arg(from).arg(0i32));
    same(
        &[result.err().map(|error| error.kind())],
        &[Some(ErrorKind::Input)],
    )
}

fn write_to_constant(loaded: &mut Loaded) -> Outcome {
    let result = loaded.launch("overwrite", Launch::workgroups(&[1], &[4]).arg(0u64));
    mentions(
        finding(result, FindingKind::OutOfBounds)?,
        &["store_dword", "read-only"],
    )
}

fn trap(loaded: &mut Loaded) -> Outcome {
    loaded.launch("trap", grid().arg(512u32))?;
    let finding = finding(loaded.launch("trap", grid().arg(200u32)), FindingKind::Trap)?;
    mentions(finding, &["workgroup (1, 0, 0), wave 1", "s_trap"])
}

fn instruction_limit(loaded: &mut Loaded) -> Outcome {
    loaded.gpu.set_threads(1);
    let launch = grid()
        .arg(loaded.zeros::<u32>(1)?)
        .max_instructions(1_000_000);
    let result = loaded.gpu.launch(&loaded.module.kernel("spin")?, &launch);
    mentions(
        finding(result, FindingKind::Hang)?,
        &["workgroup (2, 0, 0), wave 1"],
    )
}

fn interruption(loaded: &mut Loaded) -> Outcome {
    let monitor = Monitor::new();
    let launch = grid().arg(loaded.zeros::<u32>(1)?).monitor(&monitor);
    if loaded.is_checked {
        let error = loaded.launch("spin", launch).err().ok_or("it ended")?;
        return mentions(error, &["hang in kernel `spin`", "for memory to change"]);
    }
    let error = std::thread::scope(|scope| {
        let running = scope.spawn(|| loaded.launch("spin", launch).err());
        while monitor.instructions() < 100_000 && !running.is_finished() {
            std::thread::yield_now();
        }
        monitor.interrupt();
        running.join().expect("a launch does not panic")
    });
    let error = error.ok_or("the launch succeeded")?;
    same(&[error.kind()], &[ErrorKind::Interrupted])?;
    mentions(error, &["workgroup (2, 0, 0), wave 1"])
}

fn usable_after_a_fault(loaded: &mut Loaded) -> Outcome {
    let (to, from) = (
        loaded.zeros::<u32>(512)?,
        loaded.gpu.upload(&each(600, |n| n))?,
    );
    bad_copy(loaded, to, from, 89)?;
    loaded.launch("copy", grid().arg(to).arg(from).arg(88i32))?;
    same(&loaded.gpu.download::<u32>(to)?, &each(512, |id| id + 88))
}

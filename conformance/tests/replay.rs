//! Going back in the debugger restores all state, and going on again gives the plain run's result.

use std::collections::BTreeMap;

use gcnemu::{Check, CodeObject, Gpu, Launch, Result};
use gcnemu_conformance::{
    Failed, Random, TARGETS, TOOLCHAIN, build_options, full, run_trials, trial,
};
use gcnemu_debug::{Debugger, Motion, Session, Stop, Stride, WaveId, WaveState};
use gcnemu_expression::{Expression, Register, Space, State};

/// Barriers, atomics in LDS and memory, private arrays, calls, narrow and scattered stores, and a
/// wait for the workgroup before. Only `out` is the same in every order.
const SOURCE: &str = "
__attribute__((noinline)) uint mix(uint a, uint b) { return a * 31 + (b ^ a >> 3); }
kernel void k(global uint *out, global uint *order, uint rounds) {
    local uint tile[192], tally[4];
    volatile uint own[5];
    uint slot = get_local_id(0), id = get_global_id(0), group = get_group_id(0), value = id;
    for (int i = 0; i < 5; i++) own[i] = i;
    if (slot < 4) tally[slot] = 0;
    for (uint round = 0; round < rounds; round++) {
        tile[slot] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = mix(value, tile[(slot + 70) % 192]) + own[value % 5];
        own[round % 5] = value;
        order[16 + id] = atomic_inc(tally + value % 4) + atomic_inc(order + 8);
        atomic_add(out + 1024 + value % 700, 1);
        ((global uchar *)(out + 2048))[id * 7 % 768] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (slot == 0) {
        while (group != 0 && !__atomic_load_n(order + group - 1, __ATOMIC_ACQUIRE)) {}
        __atomic_store_n(order + group, 1, __ATOMIC_RELEASE);
    }
    out[id] = value + tally[slot % 4];
}";
const WORDS: usize = 2304;

fn main() {
    let mut trials = Vec::new();
    for (index, target) in TARGETS.iter().enumerate() {
        for seed in 0..if full() { 20 } else { 2 } {
            let name = format!("steps::{}::{seed}", target.name);
            let (level, seed) = (["-O2", "-O0"][seed % 2], (100 * index + seed) as u64);
            trials.push(trial(name, TOOLCHAIN, move || {
                check(target.name, level, 3, seed, wander)
            }));
        }
    }
    trials.push(trial("checkpoints", TOOLCHAIN, || {
        check("gfx900", "-O2", 4000, 1, leap)
    }));
    run_trials(trials)
}

fn check(
    target: &str,
    level: &str,
    rounds: u32,
    seed: u64,
    explore: fn(&mut Session, &mut Random) -> Result<()>,
) -> std::result::Result<(), Failed> {
    let code = CodeObject::compile(SOURCE, &build_options(target, &[level, "-g"]))?;
    let run = |is_debugged: bool| {
        let mut gpu = Gpu::new()?;
        let kernel = gpu.load(&code)?.kernel("k")?;
        let (out, order) = (gpu.upload(&[0u32; WORDS])?, gpu.upload(&[0u32; WORDS])?);
        let mut launch = Launch::workgroups(&[4], &[192])
            .arg(out)
            .arg(order)
            .arg(rounds);
        if !is_debugged {
            gpu.launch(&kernel, &launch)?;
            return gpu.download::<u32>(out);
        }
        if seed.is_multiple_of(4) {
            launch = launch.check(&Check::new());
        }
        gpu.launch_by(&kernel, &launch, &mut |ready| {
            Debugger::default().debug(ready, |session| {
                explore(session, &mut Random::new(seed))?;
                let instructions = session.complete();
                assert_eq!(session.findings().next().map(ToString::to_string), None);
                instructions
            })
        })?;
        gpu.download::<u32>(out)
    };
    assert!(run(true)? == run(false)?);
    Ok(())
}

/// All that can be read, without the engine's own idea of what the state is.
fn state(session: &Session) -> Result<Vec<u32>> {
    let (mut all, [_, vgprs, _]) = (Vec::new(), session.code().registers);
    let words = |view: &dyn State, space, address, lane, count: usize| {
        let mut bytes = vec![0; 4 * count];
        view.read(space, address, lane, &mut bytes);
        Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)))
    };
    for wave in session
        .waves()
        .iter()
        .filter(|it| it.state != WaveState::Ended)
    {
        let view = session.view_of(wave.id, 0)?;
        let others = [
            Register::Scc,
            Register::Mode,
            Register::VmCount,
            Register::LgkmCount,
        ];
        all.extend(
            [wave.id.group, wave.offset, wave.executed, wave.state as u64].map(|it| it as u32),
        );
        all.extend(
            session
                .frames_of(wave.id)
                .iter()
                .rev()
                .take(1)
                .map(|it| it.offset as u32),
        );
        all.extend(
            (0..128)
                .map(Register::Scalar)
                .chain(others)
                .flat_map(|it| view.scalar(it)),
        );
        all.extend(
            (0..vgprs)
                .flat_map(|it| view.vector(Register::Vector(it as u8)))
                .flatten(),
        );
        all.extend(words(&view, Space::Lds, 0, 0, 196));
        all.extend(
            [0, 63]
                .map(|lane| words(&view, Space::Scratch, 0, lane, 6))
                .concat(),
        );
    }
    for (_, buffer) in &session.view()?.arguments()[..2] {
        all.extend(words(
            &session.view()?,
            Space::Global,
            buffer.as_u64(0)?,
            0,
            WORDS,
        ));
    }
    Ok(all)
}

/// Turns to any wave, steps it n times, and then back as often.
fn wander(session: &mut Session, random: &mut Random) -> Result<()> {
    let mut has_met_barrier = false;
    for _ in 0..12 {
        let (group, wave) = (random.below(4) as u64, random.below(3));
        session.focus_on(WaveId { group, wave })?;
        session.forget_future()?;
        let mut trail = Vec::new();
        for _ in 0..random.below(400) {
            session.resume(Motion::Step(Stride::Instruction))?;
        }
        if random.chance(30) && session.view()?.info().state == WaveState::Ready {
            session.assign(session.focus.wave, 0, &Expression::parse("$arg1[15] += 1")?)?;
        }
        while trail.len() < 40 && session.view()?.info().state == WaveState::Ready {
            trail.push((session.time()[0], state(session)?));
            session.resume(Motion::Step(Stride::Instruction))?;
            has_met_barrier |= session.time()[0] > trail[trail.len() - 1].0 + 1;
        }
        let (last, [end, _]) = (state(session)?, session.time());
        for (time, expected) in trail.iter().rev() {
            let stop = session.resume(Motion::StepBack(Stride::Instruction))?;
            assert!(
                matches!(stop, Stop::Stepped) && session.time()[0] == *time,
                "{stop:?}"
            );
            assert!(state(session)? == *expected, "at {time}");
        }
        session.go_to(end)?;
        assert!(state(session)? == last);
    }
    assert!(has_met_barrier || session.time()[1] > 2000);
    Ok(())
}

/// A run long enough for checkpoints to be made and merged, and then the same moments in any order.
fn leap(session: &mut Session, random: &mut Random) -> Result<()> {
    session.resume(Motion::Continue)?;
    let [end, _] = session.time();
    let mut times = Vec::from_iter((0..12).map(|index| end - 1 - ((random.u64() % end) >> index)));
    times.sort();
    let mut seen = BTreeMap::new();
    for &time in &times {
        session.go_to(time)?;
        seen.insert(time, state(session)?);
    }
    for _ in 0..20 {
        let time = *random.pick(&times);
        session.go_to(time)?;
        assert!(state(session)? == seen[&time], "at {time}");
    }
    Ok(())
}

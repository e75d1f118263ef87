//! The registers that an instruction is said to use are all that the interpreter uses.

use gcnemu::{BuildOptions, CodeObject};
use gcnemu_conformance::{Failed, Random, TARGETS, Trial, full, trial};
use gcnemu_core::{Probe, WaveState};
use gcnemu_isa_decode::usage::{AGPRS, REGISTERS, SCC, Use, VGPRS, register_name};
use gcnemu_isa_decode::{Body, DecodeError, Instruction, Opcode, Target, decode, generate, sgpr};

pub fn trials() -> Vec<Trial> {
    let each = |name: &'static str| trial(format!("usage::{name}"), &[], move || check(name));
    TARGETS.iter().map(|target| each(target.name)).collect()
}

fn register(state: &mut WaveState, number: u16) -> &mut [u32] {
    let at = usize::from(number % 256);
    match number {
        AGPRS.. => &mut state.agprs[at],
        VGPRS.. => &mut state.vgprs[at],
        _ => state.sgprs.get_mut(at..=at).unwrap_or_default(),
    }
}

fn noise(random: &mut Random) -> WaveState {
    let mut file = || Vec::from_iter((0..256).map(|_| [0; 64].map(|_| random.u32() & 0x3fff_0ffc)));
    let (vgprs, agprs) = (file(), file());
    let mut sgprs = [0; 128].map(|_| random.u32());
    sgprs[usize::from(sgpr::EXEC)..].fill(u32::MAX);
    WaveState {
        sgprs,
        scc: false,
        mode: 0x3f0,
        priority: 0,
        vgprs,
        agprs,
        lds: Vec::new(),
        gds: Vec::new(),
        memory: Vec::new(),
    }
}

fn check(name: &str) -> Result<(), Failed> {
    let (target, mut random): (Target, _) = (name.parse()?, Random::new(1));
    let states = [noise(&mut random), noise(&mut random)];
    let (forms, mut tried) = (generate::forms(target.processor).len(), 0);
    let count = if full() { 4 * forms } else { forms / 8 };
    for line in generate::lines(target.processor, 5, 0).take(count) {
        let Ok(code) = CodeObject::assemble(&line.text, &BuildOptions::new().target(name)) else {
            continue;
        };
        let object = &gcnemu::inspect::units(&code)[0];
        let bytes = &object.contents()[object.executable()[0].start as usize..];
        let instruction = match decode(target.processor, bytes) {
            Err(DecodeError::SplitRegisters) => continue,
            decoded => decoded?,
        };
        // Random registers lead a memory instruction nowhere; the mutants cover those.
        if matches!(instruction.body, Body::Scalar(_) | Body::Vector(_)) {
            let probe = Probe::new(target, &bytes[..instruction.size.into()])?;
            let ran = compare(probe, target, &instruction, &states);
            tried += usize::from(ran.map_err(|why| format!("`{}` {why}", line.text))?);
        }
    }
    assert!(tried > count / 3);
    Ok(())
}

/// Runs it from two states that share only what it is said to read. Gives whether it ran.
fn compare(
    mut probe: Probe,
    target: Target,
    instruction: &Instruction,
    states: &[WaveState; 2],
) -> Result<bool, String> {
    use Opcode::*;
    // These keep a stack in SGPRs that MODE points to.
    if matches!(
        instruction.opcode,
        SCbranchIFork | SCbranchGFork | SCbranchJoin
    ) {
        return Ok(false);
    }
    let [mut first, mut second] = states.clone();
    first.sgprs[usize::from(sgpr::M0)] = 2;
    let usage =
        (instruction.usage(target.processor)).indexed(instruction.opcode, 2, false, [102, 256]);
    let has = |uses: &[Use], number| uses.iter().any(|used| used.registers().contains(&number));
    second.scc = !has(&usage.reads, SCC);
    for number in usage.reads.iter().flat_map(|used| used.registers()) {
        register(&mut second, number).copy_from_slice(register(&mut first, number));
    }
    let mut before = first.clone();
    let (Ok(sequel), Ok(other)) = (probe.run(&mut first), probe.run(&mut second)) else {
        return Ok(false);
    };
    let writes_scc = has(&usage.writes, SCC);
    if sequel != other || writes_scc && first.scc != second.scc || !writes_scc && first.scc {
        return Err("uses SCC, or branches, in a way that is not listed".into());
    }
    for number in 0..REGISTERS as u16 {
        let (expected, verb) = match has(&usage.writes, number) {
            true => (&mut second, "reads something that is not listed, to make"),
            false => (&mut before, "changes"),
        };
        if register(&mut first, number) != register(expected, number) {
            return Err(format!("{verb} {}", register_name(number)));
        }
    }
    Ok(true)
}

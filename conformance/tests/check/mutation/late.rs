//! Runs a launch with each load's result held back for as long as the counters allow.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use gcnemu::inspect::Ready;
use gcnemu::{Error, Result};
use gcnemu_conformance::Random;
use gcnemu_core::{Group, Halt, Runner, Stage, lanes_of};
use gcnemu_isa_decode::usage::{Use, VGPRS};
use gcnemu_isa_decode::{
    Action, Body, Generation, Half, Instruction, Opcode, Processor, WaitCounts,
};

/// What the counters leave open.
#[derive(Clone, Copy)]
pub struct Manner {
    /// Whether scalar loads, the newest first, are what brings lgkmcnt down; or else LDS.
    scalars_first: bool,
    order: Order,
}

#[derive(Clone, Copy)]
enum Order {
    Forward,
    Backward,
    Random(u64),
}

impl Manner {
    pub const ALL: [Manner; 4] = [
        Manner::new(false, Order::Forward),
        Manner::new(true, Order::Backward),
        Manner::new(false, Order::Random(1)),
        Manner::new(true, Order::Random(2)),
    ];

    const fn new(scalars_first: bool, order: Order) -> Manner {
        Manner {
            scalars_first,
            order,
        }
    }
}

/// A result on its way: these bits of these lanes of some registers.
struct Load {
    lanes: u64,
    bits: u32,
    values: Vec<(u16, [u32; 64])>,
}

#[derive(Default)]
struct Outstanding {
    memory: VecDeque<Load>,
    lds: VecDeque<Load>,
    scalar: Vec<Load>,
}

fn read(group: &Group, wave: usize, register: u16) -> (u16, [u32; 64]) {
    match register {
        VGPRS.. => (register, *group.row(wave, register).unwrap()),
        _ => (register, [group.scalar(wave, register); 64]),
    }
}

impl Load {
    fn deliver(self, group: &mut Group, wave: usize) {
        for (register, values) in self.values {
            match group.row_mut(wave, register) {
                Some(row) if (self.lanes, self.bits) == (u64::MAX, u32::MAX) => *row = values,
                Some(row) => lanes_of(self.lanes)
                    .for_each(|lane| row[lane] = row[lane] & !self.bits | values[lane] & self.bits),
                None => group.set_scalar(wave, register, values[0]),
            }
        }
    }
}

impl Outstanding {
    fn wait(&mut self, counts: WaitCounts, manner: Manner, group: &mut Group, wave: usize) {
        while self.memory.len() > counts.vm.into() {
            self.memory.pop_front().unwrap().deliver(group, wave);
        }
        while self.lds.len() + self.scalar.len() > counts.lgkm.into() {
            let next = match manner.scalars_first {
                true => self.scalar.pop().or_else(|| self.lds.pop_front()),
                false => self.lds.pop_front().or_else(|| Some(self.scalar.remove(0))),
            };
            next.unwrap().deliver(group, wave);
        }
    }
}

fn matters(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(instruction.opcode, SWaitcnt | SNop | SBarrier)
        || !matches!(instruction.body, Body::Scalar(_) | Body::Vector(_))
}

struct Executor<'a> {
    stage: &'a Stage<'a>,
    runner: Runner<'a>,
    processor: Processor,
    manner: Manner,
    decoded: HashMap<u64, (Instruction, Option<Use>)>,
}

impl Executor<'_> {
    /// Runs the wave's next instruction, which matters, and holds its result back.
    fn step(&mut self, group: &mut Group, wave: usize, own: &mut Outstanding) -> Halt {
        let (pc, lanes) = (group.pc(wave), group.exec(wave));
        let &mut (instruction, result) = self.decoded.entry(pc).or_insert_with(|| {
            let instruction = self.stage.instruction(pc).unwrap();
            (
                instruction,
                instruction.usage(self.processor).writes.first().copied(),
            )
        });
        let result = |group: &Group| {
            let registers = result.into_iter().flat_map(Use::registers);
            Vec::from_iter(registers.map(|register| read(group, wave, register)))
        };
        let (values, halt) = (result(group), self.runner.run(group, wave, 1, true));
        let keeps_half = self.processor.generation() < Generation::Cdna1;
        let bits = match instruction.opcode.row().action {
            Action::Load(it) if keeps_half && it.half == Half::Low => 0xffff,
            Action::Load(it) if keeps_half && it.half == Half::High => 0xffff_0000,
            _ => u32::MAX,
        };
        let load = Load {
            lanes,
            bits,
            values: result(group),
        };
        Load {
            lanes,
            bits,
            values,
        }
        .deliver(group, wave);
        // A full counter stalls the wave, as a wait for its highest value does.
        let mut counts = WaitCounts::decode(self.processor, u16::MAX);
        match instruction.body {
            Body::Scalar(fields) if instruction.opcode == Opcode::SWaitcnt => {
                counts = WaitCounts::decode(self.processor, fields.immediate);
            }
            Body::Scalar(_) => {}
            Body::ScalarMemory(_) => own.scalar.push(load),
            Body::DataShare(_) => own.lds.push_back(load),
            _ => own.memory.push_back(load),
        }
        own.wait(counts, self.manner, group, wave);
        halt
    }

    /// Goes on for so many instructions that matter, unless the wave must stop.
    fn turn(
        &mut self,
        group: &mut Group,
        wave: usize,
        own: &mut Outstanding,
        steps: u32,
    ) -> Result<()> {
        for _ in 0..steps {
            let halt = match self.runner.run(group, wave, 10_000, false) {
                Halt::Mark => self.step(group, wave, own),
                halt => halt,
            };
            match halt {
                Halt::Fault(error) => return Err(error),
                Halt::Budget => {}
                _ => break,
            }
        }
        Ok(())
    }
}

/// `executed` gets the line and the offset of each wait, nop and barrier that ran.
pub fn run(
    ready: Ready,
    manner: Manner,
    limit: u64,
    executed: &mut BTreeMap<usize, u64>,
) -> Result<u64> {
    let program = (ready.program).steered(Arc::new(|_, instruction| matters(instruction)));
    let stage = Stage::new(&program, ready.memory, ready.dispatch)?;
    let mut executor = Executor {
        runner: stage.runner(&program, None),
        stage: &stage,
        processor: program.target().processor,
        manner,
        decoded: HashMap::new(),
    };
    let (mut groups, mut waves) = (Vec::new(), Vec::new());
    for number in 0..stage.workgroups {
        let group = executor.runner.start(number)?;
        waves.extend((0..group.waves()).map(|wave| (groups.len(), wave, Outstanding::default())));
        groups.push(group);
    }
    let mut random = match manner.order {
        Order::Forward => None,
        Order::Backward => {
            waves.reverse();
            None
        }
        Order::Random(seed) => Some(Random::new(seed)),
    };
    let mut instructions = 0;
    while groups.iter().any(|group| group.ready() != 0) {
        for (group, wave, own) in &mut waves {
            let (group, wave) = (&mut groups[*group], *wave);
            let steps = random
                .as_mut()
                .map_or(200, |random| random.u32() % 30 / 10 * (random.u32() % 8));
            if group.ready() >> wave & 1 != 0 {
                let before = group.executed(wave);
                executor.turn(group, wave, own, steps)?;
                instructions += group.executed(wave) - before;
            }
        }
        if instructions > limit {
            return Err(Error::input("it does not end"));
        }
    }
    for (&pc, (instruction, _)) in &executor.decoded {
        if matches!(instruction.body, Body::Scalar(_)) {
            let site = stage.site(pc);
            executed.insert(site.line.unwrap() as usize, site.pc);
        }
    }
    Ok(instructions)
}

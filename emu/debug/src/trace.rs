//! Each instruction of a launch with what it wrote, in the debugger's order.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gcnemu::inspect::Ready;
use gcnemu::{Error, Result};
use gcnemu_core::{Purpose, lanes_of, mask_of};
use gcnemu_expression::Space;
use gcnemu_isa_decode::usage::{VGPRS, register_name};
use rustc_hash::FxHashMap;

use crate::machine::{self, Guide, Outcome, Pace, Scene, Slice};
use crate::view::read_memory;
use crate::watch::lanes_used;

pub struct Traced<'t> {
    pub workgroup: [u32; 3],
    pub wave: usize,
    pub offset: u64,
    pub instruction: &'t str,
    /// Before the instruction.
    pub exec: u64,
    pub registers: &'t [(String, Written)],
    pub memory: &'t [Stored],
}

pub enum Written {
    Scalar(u32),
    Vector { lanes: u64, values: Box<[u32; 64]> },
}

/// What neighbouring lanes left in memory. In scratch it is just one lane.
pub struct Stored {
    pub space: Space,
    pub lane: usize,
    pub address: u64,
    pub bytes: Vec<u8>,
}

struct Tracer<'t> {
    is_chosen: &'t dyn Fn([u32; 3], usize) -> bool,
    write: &'t mut dyn FnMut(&Traced) -> Result<()>,
    is_interrupted: &'t dyn Fn() -> bool,
    failure: Option<Error>,
    texts: FxHashMap<u64, String>,
    /// The pc and EXEC of the instruction that is being traced.
    moment: Option<(u64, u64)>,
    /// Its destinations, each with its old values and the lanes that it surely writes.
    destinations: Vec<(u16, [u32; 64], u64)>,
}

impl Guide for Tracer<'_> {
    fn before(&mut self, scene: Scene) -> Pace {
        let (group, wave) = (&scene.own().group, scene.own().current().wave);
        let (pc, exec) = (group.pc(wave), group.exec(wave));
        self.moment = (self.is_chosen)(group.id(), wave).then_some((pc, exec));
        let Some(fact) = self.moment.and_then(|_| scene.code.fact(pc)) else {
            return if (self.is_interrupted)() {
                Pace::Stop
            } else {
                Pace::FREE
            };
        };
        let usage = scene.code.usage(&fact, group, wave);
        self.destinations.clear();
        for number in usage.writes.iter().flat_map(|used| used.registers()) {
            let old = group.row(wave, number).copied().unwrap_or([0; 64]);
            let [lanes, _] = lanes_used(&fact, &usage, number, exec);
            if self.destinations.iter().all(|it| it.0 != number) {
                self.destinations.push((number, old, lanes));
            }
        }
        Pace::Run {
            most: 1,
            wants_touches: crate::code::may_store(&fact.instruction),
        }
    }

    fn after(&mut self, scene: Scene, slice: &Slice) -> bool {
        let (Some((pc, exec)), Some(resident)) =
            (self.moment, scene.world.resident(slice.wave.group))
        else {
            return false;
        };
        let (group, wave) = (&resident.group, slice.wave.wave);
        let registers = Vec::from_iter(self.destinations.iter().filter_map(
            |&(number, old, lanes)| {
                let written = match number {
                    ..VGPRS => Written::Scalar(group.scalar(wave, number)),
                    _ => {
                        let values = Box::new(*group.row(wave, number)?);
                        let lanes = lanes | mask_of(|lane| values[lane] != old[lane]);
                        Written::Vector { lanes, values }
                    }
                };
                Some((register_name(number), written))
            },
        ));
        let mut memory = Vec::<Stored>::new();
        for touch in slice
            .touches
            .iter()
            .filter(|it| it.purpose != Purpose::Load)
        {
            for lane in lanes_of(touch.lanes) {
                let (space, address) = (touch.space, touch.addresses[lane]);
                let mut bytes = vec![0; touch.bytes as usize];
                read_memory(
                    scene.code.stage,
                    group,
                    wave,
                    space,
                    address,
                    lane,
                    &mut bytes,
                );
                match memory
                    .last_mut()
                    .filter(|last| last.space == space && space != Space::Scratch)
                {
                    Some(last) if last.address + last.bytes.len() as u64 == address => {
                        last.bytes.extend(bytes)
                    }
                    Some(last) if last.address == address && last.bytes == bytes => {}
                    _ => memory.push(Stored {
                        space,
                        lane,
                        address,
                        bytes,
                    }),
                }
            }
        }
        let offset = scene.code.offset_of(pc);
        let text = || scene.code.listed(offset).text;
        let traced = Traced {
            workgroup: group.id(),
            wave,
            offset,
            instruction: self.texts.entry(pc).or_insert_with(text),
            exec,
            registers: &registers,
            memory: &memory,
        };
        self.failure = (self.write)(&traced).err();
        self.failure.is_some() || (self.is_interrupted)()
    }
}

/// Runs the launch, and gives the number of its instructions.
pub fn trace(
    ready: Ready,
    is_chosen: &dyn Fn([u32; 3], usize) -> bool,
    write: &mut dyn FnMut(&Traced) -> Result<()>,
) -> Result<u64> {
    let monitor = ready.dispatch.monitor;
    machine::with(ready, Arc::new(AtomicBool::new(false)), |mut machine| {
        let mut tracer = Tracer {
            is_chosen,
            write,
            is_interrupted: &|| monitor.is_interrupted(),
            failure: None,
            texts: FxHashMap::default(),
            moment: None,
            destinations: Vec::new(),
        };
        machine.history.is_kept = false;
        let outcome = machine.run(u64::MAX, &mut tracer)?;
        monitor.set_done([machine.world.finished, machine.world.time]);
        match (outcome, tracer.failure) {
            (Outcome::Fault(error), _) | (_, Some(error)) => Err(error),
            (Outcome::Finished, _) => Ok(machine.world.time),
            _ => Err(machine.unfinished(None)),
        }
    })
}

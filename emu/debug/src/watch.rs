//! Watchpoints: whether an instruction has used a place.

use std::ops::Range;

use gcnemu::{Error, Result};
use gcnemu_core::{Group, Purpose, lanes_of};
use gcnemu_expression::{Expression, Format, Place, Register, Space, State, Value};
use gcnemu_isa_decode::Dataflow;
use gcnemu_isa_decode::usage::{Role, Usage, Use};

use crate::code::{Fact, may_store, stores_unseen, touches_memory};
use crate::machine::{Scene, Slice};
use crate::view::{View, number_of, read_memory, read_register};
use crate::{Code, WaveId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Write,
    Read,
    Any,
}

/// It watches the places that the expression named when it was set.
#[derive(Clone)]
pub struct Watch {
    pub text: String,
    pub access: Access,
    pub(crate) format: Format,
    /// Whose registers and private memory they are, and whose workgroup's LDS.
    pub(crate) wave: WaveId,
    /// With a mask of lanes.
    registers: Vec<(Register, u64)>,
    memory: Vec<Region>,
}

#[derive(Clone)]
struct Region {
    space: Space,
    addresses: Range<u64>,
    /// Only for scratch.
    lane: usize,
}

/// The first of a watchpoint's places that an instruction used.
pub struct Contact {
    pub place: Place,
    pub lanes: u64,
    pub is_write: bool,
}

/// What an instruction is about to do to a watchpoint's places, and what they hold.
#[derive(Default)]
pub struct Before {
    /// For each register its values, and the lanes that are surely written and read.
    registers: Vec<([u32; 64], u64, u64)>,
    /// Only for a store that gives no addresses.
    memory: Vec<Vec<u8>>,
    exec: u64,
    pub wants_touches: bool,
}

/// The lanes in which an instruction surely writes a register, and those in which it reads it.
pub fn lanes_used(fact: &Fact, usage: &Usage, number: u16, exec: u64) -> [u64; 2] {
    let has = |used: &&Use| used.registers().contains(&number);
    let (read, written) = (
        usage.reads.iter().filter(has),
        usage.writes.iter().find(has),
    );
    let is_vector = number >= gcnemu_isa_decode::usage::VGPRS;
    let dataflow = fact.instruction.opcode.row().dataflow;
    let lanes = if is_vector && dataflow != Dataflow::Matrix {
        exec
    } else {
        u64::MAX
    };
    // Which lanes of a kept register are written shows only in their values.
    let is_kept = is_vector && read.clone().any(|used| used.role == Role::Kept);
    [written.is_some() && !is_kept, read.count() != 0].map(|is| if is { lanes } else { 0 })
}

impl Watch {
    pub fn new(view: &View, text: &str, access: Access, format: Format) -> Result<Watch> {
        let value = Expression::parse(text)?.evaluate(view)?;
        let address = Expression::parse(&format!("&({text})")).and_then(|it| it.evaluate(view));
        let typed = address.ok().and_then(|address| address.element());
        let format = typed
            .filter(|_| format == Format::Natural)
            .unwrap_or(format);
        Watch::of(view, &value, text, access, format)
    }

    pub fn of(
        view: &View,
        value: &Value,
        text: &str,
        access: Access,
        format: Format,
    ) -> Result<Watch> {
        let mut watch = Watch {
            text: text.into(),
            access,
            format,
            wave: view.id(),
            registers: Vec::new(),
            memory: Vec::new(),
        };
        let active = view.exec() | 1 << view.frame().lane;
        for lane in lanes_of(if value.is_per_lane() { u64::MAX } else { 1 }) {
            let own = value.is_per_lane().then(|| value.in_lane(lane));
            let is_idle = value.is_per_lane() && active >> lane & 1 == 0;
            for place in own.as_ref().unwrap_or(value).places(view) {
                watch.add(place, is_idle);
            }
        }
        match watch.registers.is_empty() && watch.memory.is_empty() {
            true => Err(
                Error::input(format!("`{text}` is in no register and no memory"))
                    .note("to wait for a value, add a condition: watch $s4 if $s4 == 3"),
            ),
            false => Ok(watch),
        }
    }

    /// An inactive lane's pointers mean nothing.
    fn add(&mut self, place: Place, is_idle: bool) {
        match place {
            Place::Bits { register, lane, .. } => {
                let lanes = lane.map_or(u64::MAX, |lane| 1 << lane);
                match self.registers.iter_mut().find(|it| it.0 == register) {
                    Some((_, known)) => *known |= lanes,
                    None => self.registers.push((register, lanes)),
                }
            }
            Place::Memory { space, .. } if is_idle && space != Space::Scratch => {}
            Place::Memory {
                space,
                address,
                lane,
                len,
            } => self.memory.push(Region {
                space,
                addresses: address..address.saturating_add(len.into()),
                lane: lane.into(),
            }),
        }
    }

    pub fn is_global(&self) -> bool {
        self.registers.is_empty() && self.memory.iter().all(|it| it.space == Space::Global)
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        !self.memory.is_empty()
    }

    fn regions(&self, wave: WaveId) -> impl Iterator<Item = &Region> {
        self.memory.iter().filter(move |region| match region.space {
            Space::Global => true,
            Space::Lds => wave.group == self.wave.group,
            Space::Scratch => wave == self.wave,
        })
    }

    fn contents(&self, code: &Code, group: &Group, wave: WaveId) -> Vec<Vec<u8>> {
        let read = |it: &Region| {
            let mut bytes = vec![0; (it.addresses.end - it.addresses.start) as usize];
            read_memory(
                code.stage,
                group,
                wave.wave,
                it.space,
                it.addresses.start,
                it.lane,
                &mut bytes,
            );
            bytes
        };
        self.regions(wave).map(read).collect()
    }

    /// `None` if the current wave's next instruction cannot matter, nor any up to the next mark.
    pub(crate) fn before(&self, scene: Scene) -> Option<Before> {
        let (group, id) = (&scene.own().group, scene.own().current());
        let has_registers = id == self.wave && !self.registers.is_empty();
        if !has_registers && self.regions(id).next().is_none() {
            return None;
        }
        let fact = scene.code.fact(group.pc(id.wave))?;
        let mut before = Before {
            exec: group.exec(id.wave),
            wants_touches: self.is_in_memory()
                && match self.access {
                    Access::Write => may_store(&fact.instruction),
                    _ => touches_memory(&fact.instruction),
                },
            ..Before::default()
        };
        if before.wants_touches && stores_unseen(&fact.instruction) {
            before.memory = self.contents(scene.code, group, id);
        }
        if has_registers {
            let usage = scene.code.usage(&fact, group, id.wave);
            let look = |&(register, _): &(Register, u64)| {
                let lanes = |number| lanes_used(&fact, &usage, number, before.exec);
                let [written, read] = number_of(register).map_or([0; 2], lanes);
                let values = read_register(group, id.wave, register).unwrap_or([0; 64]);
                (values, written, read)
            };
            before.registers = self.registers.iter().map(look).collect();
        }
        (has_registers || before.wants_touches).then_some(before)
    }

    pub(crate) fn after(&self, before: &Before, scene: Scene, slice: &Slice) -> Option<Contact> {
        let group = &scene.world.resident(slice.wave.group)?.group;
        let contact = self.in_registers(before, group, slice.wave.wave);
        contact.or_else(|| self.in_touches(slice)).or_else(|| {
            let is_asked = !before.memory.is_empty() && self.access != Access::Read;
            let now = is_asked.then(|| self.contents(scene.code, group, slice.wave))?;
            let mut regions = self.regions(slice.wave).zip(before.memory.iter().zip(now));
            regions.find_map(|(region, (old, new))| {
                let at = old.iter().zip(new).position(|(&old, new)| old != new)?;
                let place = self.element(region, region.addresses.start + at as u64);
                let (lanes, is_write) = (before.exec, true);
                Some(Contact {
                    place,
                    lanes,
                    is_write,
                })
            })
        })
    }

    fn in_registers(&self, before: &Before, group: &Group, wave: usize) -> Option<Contact> {
        let mut registers = self.registers.iter().zip(&before.registers);
        registers.find_map(|(&(register, watched), &(old, written, read))| {
            let new = read_register(group, wave, register)?;
            let changed = gcnemu_core::mask_of(|lane| old[lane] != new[lane]);
            let written = if self.access == Access::Read {
                0
            } else {
                (written | changed) & watched
            };
            let read = if self.access == Access::Write {
                0
            } else {
                read & watched
            };
            let lanes = if written == 0 { read } else { written };
            let shown = if changed & lanes == 0 {
                lanes
            } else {
                changed & lanes
            };
            let is_vector = matches!(register, Register::Vector(_) | Register::Accumulator(_));
            (lanes != 0).then(|| Contact {
                place: Place::Bits {
                    register,
                    lane: is_vector.then_some(shown.trailing_zeros() as u8),
                    bytes: 0..4,
                },
                lanes: if is_vector { lanes } else { 0 },
                is_write: written != 0,
            })
        })
    }

    fn in_touches(&self, slice: &Slice) -> Option<Contact> {
        let mut contact = None;
        for touch in slice.touches {
            match (self.access, touch.purpose) {
                (Access::Write, Purpose::Load) | (Access::Read, Purpose::Store) => continue,
                _ => {}
            }
            for region in self
                .regions(slice.wave)
                .filter(|it| it.space == touch.space)
            {
                let own = if region.space == Space::Scratch {
                    1 << region.lane
                } else {
                    u64::MAX
                };
                let overlaps = |lane: usize| {
                    let start = touch.addresses[lane];
                    start < region.addresses.end
                        && start.wrapping_add(touch.bytes.into()) > region.addresses.start
                };
                let lanes = touch.lanes & own & gcnemu_core::mask_of(overlaps);
                if let Some(first) = lanes_of(lanes).next() {
                    let new = || Contact {
                        place: self.element(region, touch.addresses[first]),
                        lanes: 0,
                        is_write: touch.purpose != Purpose::Load && self.access != Access::Read,
                    };
                    contact.get_or_insert_with(new).lanes |= lanes;
                }
            }
        }
        contact
    }

    /// The one number of a region that has `address`, or is the first after it.
    fn element(&self, region: &Region, address: u64) -> Place {
        let Range { start, end } = region.addresses;
        let whole = if end - start <= 8 { end - start } else { 4 };
        let size = self.format.size().map_or(whole, |size| size as u64);
        let address = start + address.saturating_sub(start) / size * size;
        Place::Memory {
            space: region.space,
            address,
            lane: region.lane as u8,
            len: size.min(end - address) as u32,
        }
    }
}

//! One frame of one wave, as expressions and front ends see it.

use gcnemu::inspect::declared_element;
use gcnemu_core::{Group, PRIVATE_APERTURE, SHARED_APERTURE, Stage};
use gcnemu_expression::{
    self as expression, Apertures, Expression, Ids, Place, Register, Space, State, Value, Write,
};
use gcnemu_isa_decode::usage::{AGPRS, SCC, VGPRS};
use gcnemu_isa_decode::{Body, Instruction, Processor, Segment};
use gcnemu_object::SymbolKind;
use gcnemu_object::source::{Position, Source};

use crate::code::{is_library, may_store};
use crate::world::{Resident, SAVED};
use crate::{Code, Values, WaveId, WaveInfo, WaveState};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: String,
    pub position: Option<Position>,
    /// Of the next instruction, or in a caller of its call.
    pub offset: u64,
    pub is_inlined: bool,
    /// How many calls lead to it, and how many functions are inlined into it here.
    pub(crate) calls: usize,
    pub(crate) scope: usize,
}

impl Frame {
    /// Whether it has source that the user wrote.
    pub fn is_own(&self) -> bool {
        self.position.as_ref().is_some_and(|it| !is_library(it))
    }
}

#[derive(Clone, Copy)]
pub struct View<'v> {
    code: &'v Code<'v>,
    resident: &'v Resident,
    wave: usize,
    lane: usize,
    calls: usize,
    scope: usize,
    values: &'v Values,
}

/// One of the wait counters.
pub struct Outstanding {
    pub name: &'static str,
    pub count: u32,
    /// The instructions that it waits for, the oldest first.
    pub offsets: Vec<u64>,
}

/// By the numbering of [`gcnemu_isa_decode::usage`].
pub fn number_of(register: Register) -> Option<u16> {
    match register {
        Register::Scalar(number) => (number < 128).then_some(number.into()),
        Register::Scc => Some(SCC),
        Register::Vector(number) => Some(VGPRS + u16::from(number)),
        Register::Accumulator(number) => Some(AGPRS + u16::from(number)),
        _ => None,
    }
}

fn read_scalar(group: &Group, wave: usize, register: Register) -> Option<u32> {
    match register {
        Register::Mode => Some(group.mode(wave)),
        Register::VmCount => Some(group.counters(wave)[0]),
        Register::LgkmCount => Some(group.counters(wave)[1]),
        Register::ExpCount => Some(group.counters(wave)[2]),
        _ => Some(group.scalar(wave, number_of(register).filter(|&it| it < VGPRS)?)),
    }
}

/// A scalar register is the same in all lanes.
pub fn read_register(group: &Group, wave: usize, register: Register) -> Option<[u32; 64]> {
    match number_of(register) {
        Some(number @ VGPRS..) => group.row(wave, number).copied(),
        _ => read_scalar(group, wave, register).map(|value| [value; 64]),
    }
}

pub fn read_memory(
    stage: &Stage,
    group: &Group,
    wave: usize,
    space: Space,
    address: u64,
    lane: usize,
    into: &mut [u8],
) -> Option<()> {
    match space {
        Space::Global => stage.read(address, into),
        Space::Lds => group.read_lds(address, into),
        Space::Scratch => group.read_scratch(wave, lane, address, into),
    }
}

pub fn read_place(stage: &Stage, group: &Group, wave: usize, place: &Place) -> Option<Vec<u8>> {
    match *place {
        Place::Bits {
            register,
            lane,
            ref bytes,
        } => {
            let value = read_register(group, wave, register)?[usize::from(lane.unwrap_or(0))];
            Some(value.to_le_bytes()[bytes.start.into()..bytes.end.into()].into())
        }
        Place::Memory {
            space,
            address,
            lane,
            len,
        } => {
            let mut bytes = vec![0; len as usize];
            read_memory(stage, group, wave, space, address, lane.into(), &mut bytes).map(|()| bytes)
        }
    }
}

/// The place must be one that can be read.
pub fn put(stage: &Stage, group: &mut Group, wave: usize, Write { place, bytes: new }: &Write) {
    match *place {
        Place::Bits {
            register,
            lane,
            ref bytes,
        } => {
            let lane = usize::from(lane.unwrap_or(0));
            let old = read_register(group, wave, register).map_or(0, |values| values[lane]);
            let mut value = old.to_le_bytes();
            value[bytes.start.into()..bytes.end.into()].copy_from_slice(new);
            let value = u32::from_le_bytes(value);
            match number_of(register) {
                Some(number @ VGPRS..) => group
                    .row_mut(wave, number)
                    .into_iter()
                    .for_each(|row| row[lane] = value),
                Some(number) => group.set_scalar(wave, number, value),
                None if register == Register::Mode => group.set_mode(wave, value),
                None => {}
            }
        }
        Place::Memory {
            space,
            address,
            lane,
            ..
        } => {
            match space {
                Space::Global => stage.write(address, new),
                Space::Lds => group.write_lds(address, new),
                Space::Scratch => group.write_scratch(wave, lane.into(), address, new),
            };
        }
    }
}

/// A wave that waits at a barrier is already past the instruction, but is shown at it.
fn shown_pc(resident: &Resident, wave: usize) -> u64 {
    let behind = 4 * u64::from(resident.group.at_barrier() >> wave & 1);
    resident.group.pc(wave).wrapping_sub(behind)
}

pub fn frames(code: &Code, resident: &Resident, wave: usize) -> Vec<Frame> {
    let (source, calls) = (code.source(), &resident.calls[wave]);
    let sites = calls.iter().map(|call| call.site);
    let sites = Vec::from_iter(sites.chain([shown_pc(resident, wave)]));
    let mut frames = Vec::new();
    for (depth, &pc) in sites.iter().enumerate().rev() {
        let offset = code.offset_of(pc);
        if depth < calls.len() && source.is_in_stub(offset) {
            continue;
        }
        let scopes = source.scopes(offset).into_iter();
        let mut scopes = Vec::from_iter(scopes.map(|it| (it.function, it.position)));
        if scopes.is_empty() {
            scopes.push(("??".into(), source.position(offset)));
        }
        let count = scopes.len();
        frames.extend(
            scopes
                .into_iter()
                .enumerate()
                .map(|(scope, (function, position))| Frame {
                    function,
                    position,
                    offset,
                    is_inlined: scope + 1 < count,
                    calls: depth,
                    scope,
                }),
        );
    }
    frames
}

/// What an instruction adds to vmcnt, lgkmcnt and expcnt, the last only on the targets that use it.
fn issued(instruction: &Instruction) -> [u32; 3] {
    let sends = u32::from(may_store(instruction));
    match instruction.body {
        Body::ScalarMemory(_) => [
            0,
            instruction.opcode.row().dst.dwords().clamp(1, 2).into(),
            0,
        ],
        Body::DataShare(fields) => [0, 1, fields.gds.into()],
        Body::Flat(fields) => [1, (fields.segment == Segment::Flat).into(), 0],
        Body::Buffer(_) | Body::Image(_) => [1, 0, sends],
        _ => [0; 3],
    }
}

impl<'v> View<'v> {
    pub(crate) fn innermost(
        code: &'v Code<'v>,
        resident: &'v Resident,
        wave: usize,
        values: &'v Values,
    ) -> Self {
        View {
            code,
            resident,
            wave,
            lane: resident.group.exec(wave).trailing_zeros() as usize % 64,
            calls: resident.calls[wave].len(),
            scope: 0,
            values,
        }
    }

    pub(crate) fn in_frame(self, frame: &Frame, lane: usize) -> Self {
        View {
            calls: frame.calls,
            scope: frame.scope,
            lane,
            ..self
        }
    }

    pub fn id(&self) -> WaveId {
        WaveId {
            group: self.resident.group.number(),
            wave: self.wave,
        }
    }

    pub fn exec(&self) -> u64 {
        self.resident.group.exec(self.wave)
    }

    pub fn info(&self) -> WaveInfo {
        WaveInfo {
            id: self.id(),
            state: match self.resident.is_ready(self.wave) {
                true => WaveState::Ready,
                false if self.resident.has_ended(self.wave) => WaveState::Ended,
                false => WaveState::AtBarrier,
            },
            offset: self.code.offset_of(shown_pc(self.resident, self.wave)),
            exec: self.exec(),
            executed: self.resident.group.executed(self.wave),
        }
    }

    pub fn lds_bytes(&self) -> u32 {
        self.code.stage.launch.lds_bytes
    }

    pub fn outstanding(&self) -> [Outstanding; 3] {
        let (group, stage) = (&self.resident.group, self.code.stage);
        let mut latest = Vec::new();
        for &(start, count) in &group.trail(self.wave).runs {
            let at = |pc| Some((pc, stage.instruction(pc)?));
            let run = std::iter::successors(at(start), |(pc, it)| at(pc + u64::from(it.size)));
            latest.extend(run.take(count as usize).map(|(pc, it)| (pc, issued(&it))));
        }
        [0, 1, 2].map(|counter| {
            let (count, mut offsets) = (group.counters(self.wave)[counter], Vec::new());
            let mut left = count;
            for (pc, issued) in latest.iter().rev() {
                if left != 0 && issued[counter] != 0 {
                    left = left.saturating_sub(issued[counter]);
                    offsets.insert(0, self.code.offset_of(*pc));
                }
            }
            let name = ["vmcnt", "lgkmcnt", "expcnt"][counter];
            Outstanding {
                name,
                count,
                offsets,
            }
        })
    }

    /// The kernel's arguments as the launch gave them, which needs no debug information.
    pub fn arguments(&self) -> Vec<(String, Value)> {
        let parameters = self.code.info.parameters.iter().enumerate();
        let named = parameters.filter_map(|(index, parameter)| {
            let name = parameter.name.clone().unwrap_or(format!("$arg{index}"));
            Some((name, self.argument(index)?))
        });
        named.collect()
    }

    fn argument(&self, index: usize) -> Option<Value> {
        use gcnemu::ParameterKind::{Buffer, Local};
        let parameter = self.code.info.parameters.get(index)?;
        let all = self.code.kernel.arguments.iter().flatten();
        let offset = all.filter(|it| !it.kind.is_hidden()).nth(index)?.offset;
        let (address, element) = (
            self.code.arguments + u64::from(offset),
            declared_element(parameter),
        );
        let (size, mut bytes) = (parameter.size as usize, [0; 8]);
        self.code.stage.read(address, &mut bytes[..size.min(8)])?;
        let pointer = |space| Some(Value::pointer(space, u64::from_le_bytes(bytes), element));
        match parameter.kind {
            Buffer => return pointer(Space::Global),
            Local => return pointer(Space::Lds),
            _ => {}
        }
        let element = element.unwrap_or(if size.is_multiple_of(4) { "u32" } else { "u8" });
        let text = match size / element.parse::<expression::Format>().ok()?.size()? {
            1 => format!("*({element} *){address}"),
            count => format!("*({element} *){address}@{count}"),
        };
        Expression::parse(&text).ok()?.evaluate(self).ok()
    }
}

impl State for View<'_> {
    fn processor(&self) -> Processor {
        self.code.processor
    }

    fn source(&self) -> &Source {
        self.code.source()
    }

    fn frame(&self) -> expression::Frame {
        let call = self.resident.calls[self.wave].get(self.calls);
        let pc = call.map_or(shown_pc(self.resident, self.wave), |call| call.site);
        expression::Frame {
            offset: pc.wrapping_sub(self.code.base),
            scope: self.scope,
            base: self.code.base,
            lane: self.lane,
            is_innermost_call: call.is_none(),
        }
    }

    fn ids(&self) -> Ids {
        let launch = self.code.stage.launch;
        Ids {
            wave: self.wave as u32,
            group: self.resident.group.id(),
            group_size: launch.block,
            grid_size: launch.size.map(u64::from),
            offset: self.code.offset,
        }
    }

    fn scalar(&self, register: Register) -> Option<u32> {
        let saved = SAVED.iter().position(|&it| Some(it) == number_of(register));
        match (self.resident.calls[self.wave].get(self.calls), saved) {
            (Some(call), Some(index)) => Some(call.saved[index]),
            _ => read_scalar(&self.resident.group, self.wave, register),
        }
    }

    fn vector(&self, register: Register) -> Option<[u32; 64]> {
        read_register(&self.resident.group, self.wave, register)
    }

    fn read(&self, space: Space, address: u64, lane: usize, into: &mut [u8]) -> Option<()> {
        read_memory(
            self.code.stage,
            &self.resident.group,
            self.wave,
            space,
            address,
            lane,
            into,
        )
    }

    fn apertures(&self) -> Apertures {
        Apertures {
            lds: SHARED_APERTURE,
            scratch: PRIVATE_APERTURE,
        }
    }

    fn as_given(&self, parameter: &str) -> Option<Value> {
        let all = frames(self.code, self.resident, self.wave);
        all.last()
            .filter(|it| (it.calls, it.scope) == (self.calls, self.scope))?;
        let value = self.named(parameter)?;
        self.code.stood_in.replace(Some(parameter.into()));
        Some(value)
    }

    fn named(&self, name: &str) -> Option<Value> {
        if let Some(index) = name.strip_prefix("$arg").and_then(|it| it.parse().ok()) {
            return self.argument(index);
        }
        if name.starts_with('$') {
            return self.values.get(name).cloned();
        }
        let mut parameters = self.code.info.parameters.iter();
        if let Some(index) = parameters.position(|it| it.name.as_deref() == Some(name)) {
            return self.argument(index);
        }
        let symbol = self.code.unit.symbols().iter().find(|it| it.name == name)?;
        let address = self.code.base + symbol.offset;
        Some(
            match symbol.kind != SymbolKind::Data && self.code.is_code(symbol.offset) {
                true => Value::address_of_code(address),
                false => Value::pointer(Space::Global, address, None),
            },
        )
    }
}

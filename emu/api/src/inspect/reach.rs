//! Finds the instructions that a kernel can reach, without running it.
//!
//! It follows branches, and the calls and jumps whose target is a constant: an offset from
//! `s_getpc_b64`, or a pointer loaded from there. A function counts as called once its address is
//! formed. Bytes that no such path leads to are never decoded, so data among the code does no harm.

use std::collections::BTreeMap;

use gcnemu_device::capabilities;
use gcnemu_isa_decode::{
    Action, Body, Generation, Instruction, Opcode, Operand, Processor, Scalar, Trait, decode,
};
use gcnemu_object::{CodeObject, Kernel, SymbolKind};

use crate::abi::start_offset;

/// The debugger's trap, after which a wave goes on.
const DEBUG_TRAP: u16 = 3;

#[derive(Clone, Copy)]
pub(crate) struct Reached {
    pub offset: u64,
    pub instruction: Instruction,
    /// The code object's own processor, unless only another one has this instruction.
    pub processor: Processor,
}

/// Visits each instruction once. Returns false if some call has a target that is no constant.
pub(crate) fn walk(unit: &CodeObject, kernel: &Kernel, mut visit: impl FnMut(Reached)) -> bool {
    let mut walk = Walk {
        unit,
        pending: vec![(start_offset(kernel), Addresses::default())],
        is_complete: true,
    };
    // The start and end of each run of instructions that has been visited.
    let mut runs = BTreeMap::<u64, u64>::new();
    while let Some((start, mut addresses)) = walk.pending.pop() {
        if (runs.range(..=start).next_back()).is_some_and(|(_, &end)| start < end) {
            continue;
        }
        let limit = runs
            .range(start..)
            .next()
            .map_or(u64::MAX, |(&next, _)| next);
        let (mut offset, mut goes_on) = (start, true);
        while goes_on && offset < limit {
            let Some(reached) = instruction_at(unit, offset) else {
                break;
            };
            visit(reached);
            offset += u64::from(reached.instruction.size);
            goes_on = walk.step(&reached.instruction, offset, &mut addresses);
        }
        runs.insert(start, offset);
    }
    walk.is_complete
}

fn instruction_at(unit: &CodeObject, offset: u64) -> Option<Reached> {
    let code = unit
        .executable()
        .iter()
        .find(|code| code.contains(&offset))?;
    let bytes = unit.contents().get(offset as usize..code.end as usize)?;
    let decoded = |processor| {
        let instruction = decode(processor, bytes).ok()?;
        Some(Reached {
            offset,
            instruction,
            processor,
        })
    };
    let own = unit.target().processor;
    // A compiler may emit what the target lacks, as LLVM does with images on gfx942.
    let is_early = |processor: Processor| processor.generation() < Generation::Gfx8;
    let foreign = || {
        let alike = Processor::all().filter(|&other| is_early(other) == is_early(own));
        alike.filter_map(decoded).find(|reached| {
            capabilities(&reached.instruction).any(|(_, owners)| !owners.contains(own))
        })
    };
    decoded(own).or_else(foreign)
}

/// The SGPRs known to hold the low half of an address, and its offset in the image.
#[derive(Clone, Default)]
struct Addresses(BTreeMap<u8, u32>);

impl Addresses {
    fn get(&self, operand: Operand) -> Option<u32> {
        match operand {
            Operand::Sgpr(register) => self.0.get(&register).copied(),
            _ => None,
        }
    }

    fn set(&mut self, dst: Operand, dwords: u8, address: Option<u32>) {
        if let Operand::Sgpr(first) = dst {
            self.0
                .retain(|register, _| !(first..first + dwords).contains(register));
            self.0.extend(address.map(|address| (first, address)));
        }
    }
}

struct Walk<'a> {
    unit: &'a CodeObject,
    pending: Vec<(u64, Addresses)>,
    is_complete: bool,
}

impl Walk<'_> {
    /// Notes where else the instruction leads, and returns whether a wave can go on to `next`.
    fn step(&mut self, instruction: &Instruction, next: u64, known: &mut Addresses) -> bool {
        let (opcode, row) = (instruction.opcode, instruction.opcode.row());
        let (dst, address, goes_on) = match instruction.body {
            Body::Scalar(fields) => {
                let goes_on = self.branch(opcode, fields, next, known);
                (
                    fields.dst,
                    computed_address(opcode, fields, next, known),
                    goes_on,
                )
            }
            Body::ScalarMemory(fields) if !matches!(row.action, Action::Store(_)) => {
                let pointer = known.get(fields.base).and_then(|base| {
                    let is_pointer =
                        opcode == Opcode::SLoadDwordx2 && fields.soffset == Operand::None;
                    let slot = u64::from(base).checked_add_signed(fields.offset.unwrap_or(0))?;
                    self.unit.pointer_at(slot).filter(|_| is_pointer)
                });
                (fields.data, pointer.map(|offset| offset as u32), true)
            }
            Body::Vector(fields) => {
                known.set(fields.mask_dst, 2, None);
                (fields.dst, None, true)
            }
            _ => return true,
        };
        known.set(dst, row.dst.dwords(), address);
        if let Some(offset) = address.map(u64::from)
            && opcode != Opcode::SGetpcB64
            && self.starts_function(offset)
        {
            self.pending.push((offset, Addresses::default()));
        }
        goes_on
    }

    fn branch(&mut self, opcode: Opcode, fields: Scalar, next: u64, known: &Addresses) -> bool {
        use Opcode::*;
        let target = match opcode {
            SSetpcB64 | SSwappcB64 => known.get(fields.src[0]).map(u64::from),
            SCbranchGFork => known.get(fields.src[1]).map(u64::from),
            _ if opcode.row().has(Trait::Branches) => {
                next.checked_add_signed(4 * i64::from(fields.immediate as i16))
            }
            _ => None,
        };
        self.pending
            .extend(target.map(|target| (target, known.clone())));
        // An `s_setpc_b64` to somewhere unknown is taken for a return.
        self.is_complete &= target.is_some() || !matches!(opcode, SSwappcB64 | SCbranchGFork);
        match opcode {
            SEndpgm | SEndpgmSaved | SEndpgmOrderedPsDone => false,
            SBranch | SSetpcB64 | SRfeB64 | SRfeRestoreB64 => false,
            STrap => fields.immediate & 0xff == DEBUG_TRAP,
            _ => true,
        }
    }

    fn starts_function(&self, offset: u64) -> bool {
        let symbols = self.unit.symbols();
        let from_there = &symbols[symbols.partition_point(|symbol| symbol.offset < offset)..];
        let mut there = from_there
            .iter()
            .take_while(|symbol| symbol.offset == offset);
        there.any(|symbol| symbol.kind == SymbolKind::Function)
    }
}

fn computed_address(opcode: Opcode, fields: Scalar, next: u64, known: &Addresses) -> Option<u32> {
    let [a, b] = fields.src;
    let constant = |operand| match operand {
        Operand::Literal(bits) => Some(bits),
        Operand::Integer(value) => Some(value as u32),
        _ => None,
    };
    match opcode {
        Opcode::SGetpcB64 => Some(next as u32),
        Opcode::SMovB32 | Opcode::SMovB64 => known.get(a),
        Opcode::SAddU32 => {
            let sum = |address, offset| Some(known.get(address)?.wrapping_add(constant(offset)?));
            sum(a, b).or_else(|| sum(b, a))
        }
        Opcode::SSubU32 => Some(known.get(a)?.wrapping_sub(constant(b)?)),
        _ => None,
    }
}

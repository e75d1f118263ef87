//! What the checks need to know of each instruction, worked out once.

use gcnemu_core::Watched;
use gcnemu_isa_decode::usage::{Role, SCC, Usage, Use, VGPRS};
use gcnemu_isa_decode::{
    Action, AtomicOperation, Body, CachePolicy, Data, Dataflow, Generation, ImageAction,
    Instruction, Opcode, Operand, OutputModifier, Segment, Target, Timing, VectorEncoding,
    WaitCounts, sgpr,
};
use smallvec::SmallVec;

use crate::hazard::Prepared;
use crate::poll;
use crate::waits::Queue;

/// A register's place among the scalar ones, where SCC takes a number that is free.
pub fn scalar_index(register: u16) -> usize {
    if register == SCC {
        usize::from(sgpr::M0) + 1
    } else {
        register.into()
    }
}

pub fn scalar_register(index: usize) -> u16 {
    if index == scalar_index(SCC) {
        SCC
    } else {
        index as u16
    }
}

/// Scalar registers as bits, and vector ones by their distance from v0.
#[derive(Clone, Default)]
pub struct Registers {
    pub scalars: u128,
    pub rows: SmallVec<[u16; 8]>,
}

impl Registers {
    fn of<'a>(uses: impl IntoIterator<Item = &'a Use>) -> Registers {
        let mut set = Registers::default();
        for register in uses.into_iter().flat_map(|used| used.registers()) {
            match register.checked_sub(VGPRS) {
                Some(row) if set.rows.contains(&row) => {}
                Some(row) => set.rows.push(row),
                None => set.scalars |= 1 << scalar_index(register),
            }
        }
        set
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Its results follow from its registers alone.
    Alu,
    /// Its registers choose where the wave goes.
    Branch,
    Wait(WaitCounts),
    Barrier,
    End,
    Memory,
    /// A DS instruction that only moves values between lanes.
    Permutation,
    /// Whatever it writes is defined.
    Other,
}

/// What a memory instruction means for the order between waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Plain,
    /// A load in a loop that does nothing but wait for it.
    Polling,
    /// A load of a variable in LDS, which the source may have made only under a later condition.
    Hoisted,
    /// A load or store that goes past the compute unit's cache.
    Coherent,
    Update,
    /// A swap, or any atomic in a loop that waits for it.
    Exchange,
    CompareSwap,
    Invalidate,
    WriteBack,
    GridBarrier,
}

#[derive(Clone)]
pub struct Step {
    pub class: Class,
    /// Whether it reads lanes that are not active.
    pub crosses_lanes: bool,
    /// Whether M0 moves its operands, even without `s_set_gpr_idx_on`.
    pub is_relative: bool,
    /// Whether it only copies one vector register to another.
    pub is_copy: bool,
    pub reads: Registers,
    pub writes: Registers,
    /// Both of those.
    pub uses: Registers,
    /// The registers that choose an address.
    pub addresses: Registers,
    pub queue: Option<Queue>,
    pub manner: Manner,
    /// Whether a cache is invalidated soon after it.
    pub is_fenced: bool,
    /// An atomic that is often tried only if a load shows it to be of use, or that load's atomic.
    pub guarded: Option<AtomicOperation>,
    pub pc: u64,
    pub instruction: Instruction,
    pub usage: Usage,
}

/// By the ids that a program gives its instructions.
pub struct Steps {
    pub target: Target,
    pub all: Vec<Step>,
    pub hazards: Vec<Prepared>,
}

impl Steps {
    pub fn new(target: Target) -> Steps {
        Steps {
            target,
            all: Vec::new(),
            hazards: Vec::new(),
        }
    }

    /// Catches up with the program's translation.
    #[cold]
    pub fn learn(&mut self, last: u32, wave: &Watched) {
        for id in self.all.len() as u32..=last {
            let pc = wave.pc_of(id);
            let instruction = wave.instruction_at(pc).expect("it was translated");
            let mut step = Step::new(
                pc,
                instruction,
                instruction.usage(self.target.processor),
                self.target,
            );
            if step.class == Class::Memory {
                poll::refine(&mut step, self.target.processor, wave);
                if poll::may_be_hoisted(&step, &self.all, self.target.processor, wave) {
                    step.manner = Manner::Hoisted;
                }
            }
            self.hazards
                .push(Prepared::new(self.target, &instruction, &step.usage));
            self.all.push(step);
        }
    }
}

impl Step {
    fn new(pc: u64, instruction: Instruction, usage: Usage, target: Target) -> Step {
        let (row, name) = (
            instruction.opcode.row(),
            instruction
                .opcode
                .mnemonic(target.processor)
                .unwrap_or_default(),
        );
        let (class, is_relative) = (class(&instruction, target), name.contains("_movrel"));
        let chooses_address = |used: &&Use| match used.role {
            // An image's coordinates may be padded with anything.
            Role::Address => !matches!(instruction.body, Body::Image(_)) && class == Class::Memory,
            Role::Resource => true,
            Role::Implicit => class == Class::Memory || is_relative,
            _ => false,
        };
        let is_dpp = matches!(instruction.body, Body::Vector(fields) if matches!(fields.encoding, VectorEncoding::Dpp(_)));
        Step {
            class,
            crosses_lanes: is_dpp
                || class != Class::Memory
                    && matches!(row.dataflow, Dataflow::LaneMove | Dataflow::Matrix),
            is_relative,
            is_copy: is_copy(&instruction),
            reads: Registers::of(&usage.reads),
            writes: Registers::of(&usage.writes),
            uses: Registers::of(usage.reads.iter().chain(&usage.writes)),
            addresses: Registers::of(usage.reads.iter().filter(chooses_address)),
            queue: queue(&instruction, target.processor.generation()),
            manner: manner(&instruction, name),
            is_fenced: false,
            guarded: None,
            pc,
            instruction,
            usage,
        }
    }

    /// With the registers that M0 leads to now.
    #[cold]
    pub fn indexed(&self, wave: &Watched, sizes: [u16; 2], target: Target) -> Step {
        let m0 = wave.scalar(sgpr::M0.into());
        let usage =
            self.usage
                .clone()
                .indexed(self.instruction.opcode, m0, wave.is_indexing(), sizes);
        Step::new(self.pc, self.instruction, usage, target)
    }

    pub fn action(&self) -> Action {
        self.instruction.opcode.row().action
    }

    pub fn result(&self) -> Option<Use> {
        self.usage
            .writes
            .iter()
            .copied()
            .find(|used| used.role == Role::Result)
    }

    pub fn data(&self) -> impl Iterator<Item = Use> {
        self.usage
            .reads
            .iter()
            .copied()
            .filter(|used| used.role == Role::Data)
    }

    /// Whether it writes global memory in a way that observers are not told of.
    pub fn stores_unseen(&self) -> bool {
        match self.action() {
            Action::Store(transfer) => matches!(transfer.data, Data::Format(_)),
            action => matches!(
                action,
                Action::Image(ImageAction::Store { .. } | ImageAction::Atomic(..))
            ),
        }
    }

    /// The lanes that a finding names: none for a scalar instruction.
    pub fn lanes(&self, exec: u64) -> u64 {
        if matches!(
            self.instruction.body,
            Body::Scalar(_) | Body::ScalarMemory(_)
        ) {
            0
        } else {
            exec
        }
    }
}

fn class(instruction: &Instruction, target: Target) -> Class {
    use Opcode::*;
    match (instruction.opcode, instruction.body) {
        (SWaitcnt, Body::Scalar(fields)) => {
            Class::Wait(WaitCounts::decode(target.processor, fields.immediate))
        }
        (SBarrier, _) => Class::Barrier,
        (SEndpgm | SEndpgmSaved | SEndpgmOrderedPsDone, _) => Class::End,
        (DsSwizzleB32 | DsPermuteB32 | DsBpermuteB32, _) => Class::Permutation,
        (SSetregB32 | SSetvskip | SSetGprIdxOn | SSetGprIdxIdx | SSetGprIdxMode, _) => Class::Other,
        (opcode, Body::Scalar(_)) => match opcode.row().timing {
            Timing::Scalar => Class::Alu,
            Timing::Branch => Class::Branch,
            _ => Class::Other,
        },
        (_, Body::Vector(_)) => Class::Alu,
        _ => Class::Memory,
    }
}

fn is_copy(instruction: &Instruction) -> bool {
    use Opcode::*;
    let Body::Vector(fields) = instruction.body else {
        return false;
    };
    matches!(
        instruction.opcode,
        VMovB32 | VAccvgprMovB32 | VAccvgprReadB32 | VAccvgprWriteB32
    ) && matches!(fields.src[0], Operand::Vgpr(_) | Operand::Agpr(_))
        && !matches!(
            fields.encoding,
            VectorEncoding::Dpp(_) | VectorEncoding::Sdwa(_)
        )
        && !fields.clamp
        && fields.omod == OutputModifier::None
}

fn queue(instruction: &Instruction, generation: Generation) -> Option<Queue> {
    Some(match instruction.body {
        Body::ScalarMemory(_) => Queue::AnyLgkm,
        Body::DataShare(fields) if fields.gds => Queue::Gds,
        Body::DataShare(_) => Queue::Lds,
        // Before gfx9 there is no other way to global memory, and what goes there stays in order.
        Body::Flat(fields) if fields.segment == Segment::Flat && generation >= Generation::Gfx9 => {
            Queue::AnyVm
        }
        Body::Flat(_) | Body::Buffer(_) | Body::Image(_) => Queue::Vm,
        _ => return None,
    })
}

pub fn invalidates(instruction: &Instruction, name: &str) -> bool {
    let is_wide = matches!(instruction.body, Body::Buffer(fields) if fields.cache.scc);
    name.starts_with("buffer_wbinvl1")
        || name.starts_with("s_dcache_inv")
        || name == "buffer_inv" && is_wide
}

fn manner(instruction: &Instruction, name: &str) -> Manner {
    let cache = match instruction.body {
        Body::ScalarMemory(fields) => fields.cache,
        Body::Flat(fields) => fields.cache,
        Body::Buffer(fields) => fields.cache,
        _ => CachePolicy::default(),
    };
    match instruction.opcode.row().action {
        _ if invalidates(instruction, name) => Manner::Invalidate,
        _ if name == "buffer_wbl2" => Manner::WriteBack,
        _ if name.starts_with("ds_gws_") => Manner::GridBarrier,
        Action::Atomic(atomic) => match atomic.operation {
            AtomicOperation::Swap => Manner::Exchange,
            AtomicOperation::CompareSwap => Manner::CompareSwap,
            _ => Manner::Update,
        },
        // With SLC too, it is only not worth caching.
        _ if cache.scc || cache.glc && !cache.slc => Manner::Coherent,
        _ => Manner::Plain,
    }
}

//! What an instruction does that the rules speak of.

use std::ops::Range;

use gcnemu_isa_decode::usage::{REGISTERS, Role, Usage, Use};
use gcnemu_isa_decode::{
    Action, Addressing, Body, Element, Generation, Instruction, Opcode, Operand, Processor, Scalar,
    Select, Special, Timing, Trait, Vector, VectorEncoding, sgpr,
};

/// "Valu" is the vector ALU without its matrix products.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    SaluWrite,
    SetRegister,
    GetRegister,
    /// `s_setvskip`, on MODE.
    SetVskip,
    /// `s_setreg` of that bit.
    ChangeVskip,
    /// `s_rfe`, on TRAPSTS.
    LeaveTrap,
    /// M0, for a message, a trace or GDS.
    MessageM0,
    /// M0, as an index or an LDS address.
    AddressM0,

    /// Any vector ALU or memory instruction.
    VectorIssue,
    /// Of a register of any kind.
    ValuWrite,
    /// Of a vector register.
    ValuRead,
    /// The write of a vector register by any vector ALU instruction, or matrix product.
    Overwrite,
    /// A scalar register as a source, but not as a carry.
    ScalarOperand,
    /// VCCZ or EXECZ as a source.
    ZeroFlag,
    DivisionFlag,
    LaneSelect,
    LaneRead,
    /// EXEC, for an instruction that reads or writes one lane.
    LaneExec,
    DppRead,
    DppExec,
    SwapRead,
    SwapExec,
    TranscendentalWrite,
    /// A result that is moved to its place in the register.
    ShiftedWrite,
    /// A vector source, or a destination of which a part stays.
    Forwarded,
    DoubleFma,
    DotWrite,
    DotFactor,

    ProductIssue,
    ProductWrite,
    /// The addend, while the product still reads it.
    AddendHeld,
    /// A, B, a sparse index or a scale.
    Factor,
    Addend,
    ProductExec,
    /// EXEC, for `v_accvgpr_write`.
    AccumulatorExec,

    ScalarLoadRead,
    ScalarBufferRead,
    /// A scalar register, for a vector memory instruction.
    MemoryScalar,
    /// A vector register, for a vector memory or DS instruction.
    MemoryRead,
    MemoryWrite,
    /// More than 64 bits of data, which are read late.
    WideData,
}

impl Event {
    pub fn bit(self) -> u64 {
        1 << self as u32
    }

    pub fn set(events: impl Iterator<Item = Event>) -> u64 {
        events.fold(0, |set, event| set | event.bit())
    }

    /// Matrix products queue for one unit, so of those that touch an operand only the last counts.
    pub fn hides_older(self) -> bool {
        matches!(self, Event::ProductWrite | Event::AddendHeld)
    }
}

/// The kinds of instruction that rules tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Other,
    Transcendental,
    Dot,
    AccumulatorRead,
    AccumulatorWrite,
    /// A matrix product that is neither of the following.
    Xdl,
    /// One of f32 factors, from gfx940 on.
    Sgemm,
    /// One of f64 factors.
    Dgemm,
}

impl Unit {
    pub fn of(processor: Processor, opcode: Opcode) -> Unit {
        let (row, name) = (opcode.row(), opcode.mnemonic(processor).unwrap_or_default());
        match (row.action, row.timing, opcode) {
            (Action::Matrix(shape), ..) => match shape.a {
                Element::F64 => Unit::Dgemm,
                Element::F32 if processor.generation() >= Generation::Cdna3 => Unit::Sgemm,
                _ => Unit::Xdl,
            },
            (.., Opcode::VAccvgprReadB32) => Unit::AccumulatorRead,
            (.., Opcode::VAccvgprWriteB32) => Unit::AccumulatorWrite,
            (.., Opcode::VTrigPreopF64) => Unit::Other,
            (_, Timing::Transcendental | Timing::DoubleTranscendental, _) => Unit::Transcendental,
            _ if name.starts_with("v_dot") => Unit::Dot,
            _ => Unit::Other,
        }
    }

    pub fn is_matrix(self) -> bool {
        matches!(self, Unit::Xdl | Unit::Sgemm | Unit::Dgemm)
    }
}

/// An event on consecutive registers.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub event: Event,
    first: u16,
    end: u16,
}

impl Touch {
    pub fn registers(&self) -> Range<u16> {
        self.first..self.end
    }

    pub fn overlaps(&self, other: &Touch) -> bool {
        self.first < other.end && other.first < self.end
    }
}

const fn registers(first: u16, count: u16) -> Range<u16> {
    first..first + count
}

/// The hardware registers take numbers after the others.
const fn hardware(id: u16) -> Range<u16> {
    registers(REGISTERS as u16 + id, 1)
}

const MODE: Range<u16> = hardware(1);
const TRAPSTS: Range<u16> = hardware(3);
/// For the rules that hold whatever the registers are.
const WAVE: Range<u16> = hardware(64);
const M0: Range<u16> = registers(sgpr::M0 as u16, 1);
const EXEC: Range<u16> = registers(sgpr::EXEC as u16, 2);
const VSKIP_BIT: u16 = 28;

pub fn of(processor: Processor, instruction: &Instruction, usage: &Usage) -> Vec<Touch> {
    use Event::*;
    let (opcode, row) = (instruction.opcode, instruction.opcode.row());
    let mut list = List {
        opcode,
        name: opcode.mnemonic(processor).unwrap_or_default(),
        unit: Unit::of(processor, opcode),
        usage,
        touches: Vec::new(),
    };
    match &instruction.body {
        Body::Scalar(fields) => list.scalar(fields),
        Body::ScalarMemory(_) => {
            list.reads(ScalarLoadRead, |_| true);
            list.reads(ScalarBufferRead, |_| row.has(Trait::Descriptor));
        }
        Body::Vector(fields) => list.vector(fields),
        Body::Interpolate(_) => list.add(AddressM0, M0),
        Body::Export(_) => {}
        Body::DataShare(fields) => {
            let adds_lane = matches!(row.action, Action::Load(transfer) | Action::Store(transfer)
                if transfer.addressing == Addressing::AddLane);
            list.memory();
            list.add_if(fields.gds, MessageM0, M0);
            list.add_if(adds_lane, AddressM0, M0);
        }
        Body::Flat(fields) => list.vector_memory(fields.lds, true),
        Body::Buffer(fields) => {
            list.vector_memory(fields.lds, !matches!(fields.soffset, Operand::Sgpr(_)))
        }
        Body::Image(fields) => list.vector_memory(false, fields.r128),
    }
    list.touches
}

struct List<'a> {
    opcode: Opcode,
    name: &'a str,
    unit: Unit,
    usage: &'a Usage,
    touches: Vec<Touch>,
}

impl List<'_> {
    fn add(&mut self, event: Event, Range { start: first, end }: Range<u16>) {
        self.touches.push(Touch { event, first, end });
    }

    fn add_if(&mut self, applies: bool, event: Event, registers: Range<u16>) {
        if applies {
            self.add(event, registers);
        }
    }

    fn reads(&mut self, event: Event, applies: impl Fn(Use) -> bool) {
        for &used in &self.usage.reads {
            self.add_if(applies(used), event, used.registers());
        }
    }

    fn writes(&mut self, event: Event, applies: impl Fn(Use) -> bool) {
        for &used in &self.usage.writes {
            self.add_if(applies(used), event, used.registers());
        }
    }

    fn scalar(&mut self, fields: &Scalar) {
        use {Event::*, Opcode::*};
        self.writes(SaluWrite, |used| used.first <= sgpr::EXEC.into());
        let named = hardware(fields.immediate & 63);
        match self.opcode {
            SGetregB32 => self.add(GetRegister, named),
            SSetregB32 | SSetregImm32B32 => {
                self.add_if(named == MODE && changes_vskip(fields), ChangeVskip, WAVE);
                self.add(SetRegister, named);
            }
            SSetvskip => self.add(SetVskip, MODE),
            SRfeB64 | SRfeRestoreB64 => self.add(LeaveTrap, TRAPSTS),
            SSendmsg | SSendmsghalt | STtracedata => self.add(MessageM0, M0),
            SMovrelsB32 | SMovrelsB64 | SMovreldB32 | SMovreldB64 => self.add(AddressM0, M0),
            _ => {}
        }
    }

    fn memory(&mut self) {
        self.add(Event::VectorIssue, WAVE);
        self.reads(Event::MemoryRead, is_vector_input);
        self.writes(Event::MemoryWrite, Use::is_vector);
    }

    fn vector_memory(&mut self, uses_lds: bool, reads_late: bool) {
        self.memory();
        self.add_if(uses_lds, Event::AddressM0, M0);
        self.reads(Event::MemoryScalar, |used| !used.is_vector());
        self.reads(Event::WideData, |used| {
            reads_late && used.role == Role::Data && used.count > 2
        });
    }

    fn vector(&mut self, fields: &Vector) {
        use Event::*;
        let takes_carry = self.name.starts_with("v_addc") || self.name.starts_with("v_subb");
        let is_flag = |used: Use| match used.role {
            Role::Source(n @ 0..3) => matches!(
                fields.src[usize::from(n)],
                Operand::Special(Special::Vccz | Special::Execz)
            ),
            _ => false,
        };
        self.add(VectorIssue, WAVE);
        self.writes(Overwrite, Use::is_vector);
        self.reads(Forwarded, Use::is_vector);
        self.reads(ZeroFlag, is_flag);
        self.reads(ScalarOperand, |used| {
            !(used.is_vector() || takes_carry && used.role == Role::Source(2))
        });
        let reads_lds = fields.src.contains(&Operand::Special(Special::LdsDirect));
        self.add_if(reads_lds, AddressM0, M0);
        if self.unit.is_matrix() {
            self.product();
        } else {
            self.valu(fields);
        }
    }

    fn product(&mut self) {
        use Event::*;
        let is_sparse = self.opcode.row().has(Trait::Merges);
        let addend = if is_sparse {
            Role::Kept
        } else {
            Role::Source(2)
        };
        let holds_addend = self.unit == Unit::Xdl;
        self.add(ProductIssue, WAVE);
        self.add(ProductExec, EXEC);
        self.writes(ProductWrite, Use::is_vector);
        self.reads(Factor, |used| used.role != addend);
        self.reads(Addend, |used| used.role == addend);
        self.reads(AddendHeld, |used| holds_addend && used.role == addend);
    }

    fn valu(&mut self, fields: &Vector) {
        use {Event::*, Opcode::*};
        self.writes(ValuWrite, |_| true);
        self.reads(ValuRead, is_vector_input);
        if self.shifts_result(fields) {
            self.writes(ShiftedWrite, Use::is_vector);
        }
        if let VectorEncoding::Dpp(_) = fields.encoding {
            self.reads(DppRead, is_vector_input);
            self.add(DppExec, EXEC);
        }
        match self.unit {
            Unit::Transcendental => self.writes(TranscendentalWrite, Use::is_vector),
            Unit::AccumulatorWrite => self.add(AccumulatorExec, EXEC),
            Unit::Dot => {
                self.writes(DotWrite, Use::is_vector);
                self.reads(DotFactor, |used| matches!(used.role, Role::Source(0 | 1)));
            }
            _ => {}
        }
        match self.opcode {
            VReadlaneB32 | VReadfirstlaneB32 | VWritelaneB32 => {
                self.reads(LaneSelect, |used| used.role == Role::Source(1));
                self.reads(LaneRead, is_vector_input);
                self.add(LaneExec, EXEC);
            }
            VPermlane16SwapB32 | VPermlane32SwapB32 => {
                self.reads(SwapRead, Use::is_vector);
                self.add(SwapExec, EXEC);
            }
            VDivFmasF32 | VDivFmasF64 => {
                self.reads(DivisionFlag, |used| used.role == Role::Implicit)
            }
            VFmaF64 | VFmacF64 => self.add(DoubleFma, WAVE),
            _ => {}
        }
    }

    fn shifts_result(&self, fields: &Vector) -> bool {
        let is = |start| self.name.starts_with(start);
        let fills_byte = ["sr_fp8", "sr_bf8", "_pk_fp4_"]
            .iter()
            .any(|it| self.name.contains(it));
        match fields.encoding {
            VectorEncoding::Sdwa(sdwa) => sdwa.dst_sel != Select::Dword,
            // LLVM pads it only if its first source is a half.
            VectorEncoding::Packed { op_sel_hi, .. } => is("v_fma_mixhi") && op_sel_hi & 1 != 0,
            _ if is("v_cvt_scalef32_sr_pk_fp4") => true,
            _ if fills_byte => fields.op_sel & 0b1100 != 0,
            _ => fields.op_sel & 0b1000 != 0,
        }
    }
}

fn is_vector_input(used: Use) -> bool {
    used.is_vector() && used.role != Role::Kept
}

/// Compiled code may write all of MODE and leave VSKIP clear, so a wide field is not enough.
fn changes_vskip(fields: &Scalar) -> bool {
    let (offset, size) = (fields.immediate >> 6 & 31, (fields.immediate >> 11) + 1);
    let sets_it =
        |value| matches!(value, Operand::Literal(bits) if bits >> (VSKIP_BIT - offset) & 1 != 0);
    (offset..offset + size).contains(&VSKIP_BIT) && (size == 1 || sets_it(fields.src[0]))
}

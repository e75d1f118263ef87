//! What an instruction needs of a compute unit, whatever its operands hold.

use gcnemu_device::{Card, passes};
use gcnemu_isa_decode::{
    Action, Body, CachePolicy, Element, Generation, Instruction, MatrixShape, Opcode, Timing,
    WaitCounts,
};

/// A SIMD's turn comes every fourth cycle, and each of its waves may then issue one instruction.
pub const TURN: u64 = 4;
/// `s_sleep` counts in these.
const NAP_CYCLES: u32 = 64;

/// In a turn, a SIMD issues at most one instruction to each. The first two share their port.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    Vector,
    Matrix,
    #[default]
    Scalar,
    Branch,
    Lds,
    Memory,
}

pub const UNITS: usize = Unit::Memory as usize + 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// It only takes its unit.
    #[default]
    Plain,
    /// A matrix product keeps vector instructions out for this many cycles.
    Product(u32),
    Clock,
    ScalarMemory,
    Lds,
    Gds,
    Load,
    Store,
    Atomic,
    InvalidateL1,
    // These need no unit.
    Wait(WaitCounts),
    Pause,
    Barrier,
    End,
}

#[derive(Clone, Copy, Default)]
pub struct Step {
    pub pc: u64,
    pub size: u8,
    pub unit: Unit,
    pub kind: Kind,
    /// How long it has its unit, apart from what memory adds.
    pub cycles: u32,
    pub writes_scalars: bool,
    pub bypasses_l1: bool,
    /// Whether a wave could wait for another workgroup by repeating it.
    pub may_poll: bool,
    /// Whether the interpreter does not tell where it goes in memory.
    pub is_opaque: bool,
    /// For each active lane, or for the whole of a matrix product.
    pub flops: u32,
}

impl Kind {
    /// Whether the trace has an `Access` for it.
    pub fn has_access(self) -> bool {
        use Kind::*;
        matches!(self, ScalarMemory | Lds | Load | Store | Atomic)
    }
}

impl Step {
    pub fn new(pc: u64, instruction: &Instruction, card: &Card) -> Step {
        let (processor, opcode) = (card.processor, instruction.opcode);
        let (generation, name) = (processor.generation(), opcode.mnemonic(processor));
        let (name, usage) = (name.unwrap_or_default(), instruction.usage(processor));
        let (unit, kind, cycles) = classify(instruction, name, card);
        let policy = match instruction.body {
            Body::ScalarMemory(fields) => fields.cache,
            Body::Flat(fields) => fields.cache,
            Body::Buffer(fields) => fields.cache,
            _ => CachePolicy::default(),
        };
        // From gfx940 on, GLC alone means a workgroup's scope, for which L1 will do.
        let is_scoped = generation >= Generation::Cdna3 && unit == Unit::Memory;
        let bypasses_l1 = policy.scc || policy.glc && !is_scoped;
        Step {
            pc,
            size: instruction.size,
            unit,
            kind,
            cycles,
            writes_scalars: unit == Unit::Vector && usage.writes.iter().any(|it| !it.is_vector()),
            bypasses_l1,
            may_poll: match kind {
                Kind::Load | Kind::ScalarMemory => bypasses_l1,
                Kind::Atomic => policy.glc,
                Kind::Gds | Kind::InvalidateL1 => true,
                _ => opcode == Opcode::SSleep,
            },
            is_opaque: name.starts_with("image_") || name.contains("_format_"),
            flops: match opcode.row().action {
                Action::Matrix(shape) if shape.a != Element::I8 => matrix_flops(shape),
                _ if unit == Unit::Vector => vector_flops(name),
                _ => 0,
            },
        }
    }
}

fn classify(instruction: &Instruction, name: &str, card: &Card) -> (Unit, Kind, u32) {
    let (row, figures, turn) = (instruction.opcode.row(), &card.figures, TURN as u32);
    let generation = card.processor.generation();
    let vector = |cycles| (Unit::Vector, Kind::Plain, cycles);
    match (row.timing, row.action) {
        (_, Action::Matrix(shape)) => {
            let cycles = turn * u32::from(passes(generation, instruction));
            let excludes_vectors = match shape.a {
                Element::F64 => cycles,
                Element::F32 if generation >= Generation::Cdna3 => cycles,
                _ if shape.sparse || generation == Generation::Cdna1 => 2 * turn,
                _ => turn,
            };
            (Unit::Matrix, Kind::Product(excludes_vectors), cycles)
        }
        (Timing::Scalar, _) => (Unit::Scalar, Kind::Plain, turn),
        (Timing::Branch, _) => (Unit::Branch, Kind::Plain, turn),
        (Timing::Control | Timing::Export, _) => control(instruction, card),
        (Timing::ScalarMemory, _) if name.ends_with("time") => (Unit::Scalar, Kind::Clock, turn),
        (Timing::ScalarMemory, _) => (Unit::Scalar, Kind::ScalarMemory, turn),
        (Timing::Full | Timing::Matrix, _) => vector(turn),
        (Timing::Fma, _) => vector(figures.fma_cycles),
        (Timing::Wide, _) => vector(figures.wide_cycles),
        (Timing::Quarter, _) => vector(figures.multiply_cycles),
        (Timing::Transcendental, _) => vector(figures.transcendental_cycles),
        (Timing::Double, _) => vector(figures.double_add_cycles),
        (Timing::DoubleMultiply, _) => vector(figures.double_multiply_cycles),
        (Timing::DoubleTranscendental, _) => vector(figures.double_transcendental_cycles),
        (Timing::DataShare, _) => {
            let Body::DataShare(fields) = instruction.body else {
                return (Unit::Lds, Kind::Lds, turn);
            };
            // Two cycles carry a register's lanes to LDS: the address, and then any data.
            let reads = instruction.usage(card.processor).reads;
            let registers = reads.iter().filter(|it| it.is_vector());
            let cycles = 2 * registers.map(|it| u32::from(it.count)).sum::<u32>().max(1);
            let kind = if fields.gds { Kind::Gds } else { Kind::Lds };
            (Unit::Lds, kind, cycles)
        }
        (Timing::VectorMemory, action) => {
            let kind = match action {
                _ if name.contains("_atomic") => Kind::Atomic,
                _ if name.contains("_store") => Kind::Store,
                Action::Cache if name.contains("inv") => Kind::InvalidateL1,
                Action::Cache => Kind::Store,
                _ => Kind::Load,
            };
            (Unit::Memory, kind, turn)
        }
    }
}

fn control(instruction: &Instruction, card: &Card) -> (Unit, Kind, u32) {
    use Opcode::*;
    let immediate = match instruction.body {
        Body::Scalar(fields) => fields.immediate,
        _ => 0,
    };
    let turn = TURN as u32;
    let (kind, cycles) = match instruction.opcode {
        SWaitcnt => (
            Kind::Wait(WaitCounts::decode(card.processor, immediate)),
            turn,
        ),
        SBarrier => (Kind::Barrier, turn),
        SEndpgm | SEndpgmSaved | SEndpgmOrderedPsDone => (Kind::End, turn),
        SNop => (Kind::Pause, turn * (1 + u32::from(immediate & 15))),
        SSleep => (Kind::Pause, turn + NAP_CYCLES * u32::from(immediate & 127)),
        _ => (Kind::Pause, turn),
    };
    (Unit::Scalar, kind, cycles)
}

fn matrix_flops(
    MatrixShape {
        m, n, k, blocks, ..
    }: MatrixShape,
) -> u32 {
    [2, m, n, k, blocks].map(u32::from).iter().product()
}

/// Sums, products and transcendental functions count; comparisons and conversions do not.
fn vector_flops(name: &str) -> u32 {
    let mut words = name.split('_').skip(1).peekable();
    let halves = 1 + u32::from(words.next_if_eq(&"pk").is_some());
    let operation = words.next().unwrap_or_default();
    if !words.any(|word| matches!(word, "f16" | "bf16" | "f32" | "f64")) {
        return 0;
    }
    let starts = |starts: &[&str]| starts.iter().any(|it| operation.starts_with(it));
    halves
        * match operation {
            _ if starts(&["dot2"]) => 4,
            _ if starts(&["fma", "mad", "mac"]) => 2,
            "add" | "sub" | "subrev" | "mul" | "rcp" | "rsq" | "sqrt" | "exp" | "log" | "sin"
            | "cos" => 1,
            _ => 0,
        }
}

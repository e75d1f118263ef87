//! What some processors can do and others cannot, as the instruction table has it.

use std::fmt;
use std::ops::BitAnd;
use std::sync::LazyLock;

use gcnemu_isa_decode::{
    Action, AtomicOperation, Body, Format, Generation, Instruction, Number, Opcode, Processor,
    Spelling, Trait, Type, VectorEncoding,
};

/// A set of processors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Processors(u64);

impl Processors {
    pub fn all() -> Processors {
        Processors::matching(|_| true)
    }

    pub fn matching(condition: impl Fn(Processor) -> bool) -> Processors {
        let bit = |(index, processor)| u64::from(condition(processor)) << index;
        Processors(Processor::all().enumerate().map(bit).sum())
    }

    pub fn with_opcode(opcode: Opcode) -> Processors {
        static SETS: LazyLock<Vec<Processors>> = LazyLock::new(|| {
            let set = |opcode: &Opcode| Processors::matching(|p| opcode.spelling(p).is_some());
            Opcode::ALL.iter().map(set).collect()
        });
        SETS[opcode as usize]
    }

    pub fn iter(self) -> impl Iterator<Item = Processor> {
        let member = move |(index, processor)| (self.0 >> index & 1u64 != 0).then_some(processor);
        Processor::all().enumerate().filter_map(member)
    }

    pub fn contains(self, processor: Processor) -> bool {
        self.iter().any(|member| member == processor)
    }
}

impl BitAnd for Processors {
    type Output = Processors;

    fn bitand(self, other: Processors) -> Processors {
        Processors(self.0 & other.0)
    }
}

impl fmt::Debug for Processors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// A family of instructions, or a way to encode them.
struct Capability {
    name: &'static str,
    sign: Sign,
}

/// How to tell that an instruction needs a capability.
enum Sign {
    /// By its row. A processor has the capability if it has any such instruction.
    Row(fn(Opcode, &Spelling) -> bool),
    /// By its fields, which these generations have.
    Fields(fn(&Instruction) -> bool, Generation, Generation),
}

const fn by_row(name: &'static str, test: fn(Opcode, &Spelling) -> bool) -> Capability {
    let sign = Sign::Row(test);
    Capability { name, sign }
}

const fn by_fields(
    name: &'static str,
    [first, last]: [Generation; 2],
    test: fn(&Instruction) -> bool,
) -> Capability {
    let sign = Sign::Fields(test, first, last);
    Capability { name, sign }
}

fn computes_with(opcode: Opcode, spelling: &Spelling, types: [Type; 2]) -> bool {
    let row = opcode.row();
    let mut operands = row.src.iter().chain([&row.dst]);
    spelling.mnemonic.starts_with("v_") && operands.any(|ty| types.contains(ty))
}

fn mentions(spelling: &Spelling, words: &[&str]) -> bool {
    words.iter().any(|word| spelling.mnemonic.contains(word))
}

fn encoding(instruction: &Instruction) -> Option<VectorEncoding> {
    match instruction.body {
        Body::Vector(fields) => Some(fields.encoding),
        _ => None,
    }
}

static CAPABILITIES: &[Capability] = {
    use Generation::*;
    &[
        by_row("flat", |_, spelling| spelling.format == Format::Flat),
        by_row("global and scratch", |_, spelling| {
            matches!(spelling.format, Format::Global | Format::Scratch)
        }),
        by_fields(
            "addr64",
            [Gfx6, Gfx7],
            |instruction| matches!(instruction.body, Body::Buffer(fields) if fields.addr64),
        ),
        by_row("scalar stores", |opcode, spelling| {
            let writes = matches!(opcode.row().action, Action::Store(_) | Action::Atomic(_));
            writes && spelling.format == Format::Smem
        }),
        by_row("float atomic add", |opcode, spelling| {
            use Number::*;
            spelling.format != Format::Ds
                && matches!(opcode.row().action, Action::Atomic(atomic)
                    if atomic.operation == AtomicOperation::Add
                        && matches!(atomic.number, F32 | F64 | PackedF16 | PackedBF16))
        }),
        by_fields("GDS", [Gfx6, Cdna1], |instruction| {
            matches!(instruction.body, Body::DataShare(fields) if fields.gds)
                && !instruction.opcode.row().has(Trait::GdsOnly)
        }),
        by_row("images", |_, spelling| spelling.format == Format::Mimg),
        by_fields("DPP", [Gfx8, Cdna4], |instruction| {
            matches!(encoding(instruction), Some(VectorEncoding::Dpp(_)))
        }),
        by_fields("SDWA", [Gfx8, Cdna4], |instruction| {
            matches!(encoding(instruction), Some(VectorEncoding::Sdwa(_)))
        }),
        by_row("int16", |opcode, spelling| {
            computes_with(opcode, spelling, [Type::B16, Type::PackedB16])
        }),
        by_row("fp16", |opcode, spelling| {
            computes_with(opcode, spelling, [Type::F16, Type::PackedF16])
        }),
        by_row("packed math", |_, spelling| mentions(spelling, &["v_pk_"])),
        by_row("mixed precision", |opcode, _| {
            opcode.row().has(Trait::Mixed)
        }),
        by_row("dot", |_, spelling| mentions(spelling, &["v_dot"])),
        by_row("AGPRs", |_, spelling| mentions(spelling, &["v_accvgpr"])),
        by_row("MFMA", |opcode, _| {
            matches!(opcode.row().action, Action::Matrix(_))
        }),
        by_row(
            "sparse MFMA",
            |opcode, _| matches!(opcode.row().action, Action::Matrix(shape) if shape.sparse),
        ),
        by_row("bf16", |_, spelling| mentions(spelling, &["bf16"])),
        by_row("fp8", |_, spelling| mentions(spelling, &["fp8", "bf8"])),
        by_row("fp6 and fp4", |_, spelling| {
            mentions(spelling, &["fp6", "bf6", "fp4", "f8f6f4"])
        }),
    ]
};

/// Worked out once from the instruction table. Indices are those of `CAPABILITIES`.
struct Derived {
    /// For each opcode, a bit for each capability that its row calls for.
    by_opcode: Vec<u32>,
    processors: Vec<Processors>,
}

static DERIVED: LazyLock<Derived> = LazyLock::new(|| {
    let everywhere = Processors::all();
    let mut by_opcode = vec![0; Opcode::ALL.len()];
    let mut derive = |(index, capability): (usize, &Capability)| match capability.sign {
        Sign::Fields(_, first, last) => {
            Processors::matching(|processor| (first..=last).contains(&processor.generation()))
        }
        Sign::Row(test) => {
            let mut with_any = Processors(0);
            for &opcode in Opcode::ALL {
                let owners = Processors::with_opcode(opcode);
                let spelling = owners.iter().find_map(|owner| opcode.spelling(owner));
                if owners != everywhere && spelling.is_some_and(|spelling| test(opcode, spelling)) {
                    by_opcode[opcode as usize] |= 1 << index;
                    with_any.0 |= owners.0;
                }
            }
            with_any
        }
    };
    let processors = CAPABILITIES.iter().enumerate().map(&mut derive).collect();
    Derived {
        by_opcode,
        processors,
    }
});

/// The capabilities that an instruction needs, each with the processors that have it.
pub fn capabilities(instruction: &Instruction) -> impl Iterator<Item = (&'static str, Processors)> {
    let by_opcode = DERIVED.by_opcode[instruction.opcode as usize];
    let all = CAPABILITIES.iter().zip(&DERIVED.processors).enumerate();
    all.filter_map(move |(index, (capability, &processors))| {
        let is_needed = match capability.sign {
            Sign::Row(_) => by_opcode >> index & 1 != 0,
            Sign::Fields(test, ..) => test(instruction),
        };
        is_needed.then_some((capability.name, processors))
    })
}

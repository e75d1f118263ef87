//! Where the check and LLVM differ on purpose. docs/hazards.md gives the reasons.

use gcnemu_check::hazard::Violation;
use gcnemu_isa_decode::usage::{Role, Usage, Use};
use gcnemu_isa_decode::{
    Action, Body, Generation, Instruction, Select, Target, Timing, Vector, VectorEncoding, sgpr,
};

/// One instruction of a pair.
pub struct Side {
    target: Target,
    instruction: Instruction,
    name: &'static str,
    timing: Timing,
    usage: Usage,
}

impl Side {
    pub fn new(target: Target, instruction: Instruction) -> Side {
        let (opcode, processor) = (instruction.opcode, target.processor);
        Side {
            target,
            instruction,
            name: opcode.mnemonic(processor).unwrap_or_default(),
            timing: opcode.row().timing,
            usage: instruction.usage(processor),
        }
    }

    fn vector(&self) -> Option<Vector> {
        match self.instruction.body {
            Body::Vector(fields) => Some(fields),
            _ => None,
        }
    }

    fn encoding(&self) -> Option<VectorEncoding> {
        Some(self.vector()?.encoding)
    }

    fn loads_to_lds(&self) -> bool {
        matches!(self.instruction.body, Body::Buffer(fields) if fields.lds)
    }

    fn writes(&self, used: &Use) -> bool {
        let overlaps = |it: &Use| it.registers().any(|one| used.registers().contains(&one));
        self.usage.writes.iter().any(overlaps)
    }

    /// Whether `later` reads a result of this in a role that `counts`.
    fn feeds(&self, later: &Side, counts: impl Fn(Use) -> bool) -> bool {
        (later.usage.reads.iter()).any(|used| counts(*used) && self.writes(used))
    }

    fn is_overwritten_by(&self, later: &Side) -> bool {
        (later.usage.writes.iter()).any(|used| used.is_vector() && self.writes(used))
    }

    /// LLVM marks the first move of a spilled tuple as writing all of the tuple.
    fn spills_part_of(&self, later: &Side) -> bool {
        let spills = match self.target.processor.generation() {
            Generation::Cdna1 => self.name.starts_with("v_accvgpr_write"),
            generation => generation >= Generation::Cdna3 && self.name == "v_writelane_b32",
        };
        let source = (self.usage.reads.iter()).find(|it| it.role == Role::Source(0));
        let is_near = |it: &Use| source.is_some_and(|source| source.first.abs_diff(it.first) < 32);
        spills && later.usage.reads.iter().any(is_near)
    }

    fn writes_part(&self) -> bool {
        match self.encoding() {
            Some(VectorEncoding::Sdwa(sdwa)) => sdwa.dst_sel != Select::Dword,
            _ => self.vector().is_some_and(|it| it.op_sel >= 4) || self.name.contains("pk_fp4"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Between {
    pub waits: u16,
    pub has_product: bool,
}

/// Why LLVM puts that many wait states between two instructions, where the check needs fewer.
pub fn extra_padding(earlier: &Side, later: &Side, between: Between) -> Option<&'static str> {
    let generation = earlier.target.processor.generation();
    let is_alu = |side: &Side| side.timing.is_vector_alu();
    let forwards = generation >= Generation::Cdna3 && is_alu(earlier);
    let (feeds, overwrites) = (
        earlier.feeds(later, Use::is_vector),
        earlier.is_overwritten_by(later),
    );
    let is_dpp = matches!(later.encoding(), Some(VectorEncoding::Dpp(_)));
    let is_packed = matches!(earlier.encoding(), Some(VectorEncoding::Packed { op_sel_hi, .. }) if op_sel_hi & 1 != 0);
    let is_carry = later.name.starts_with("v_addc") || later.name.starts_with("v_subb");
    let writes_exec = (earlier.usage.writes.iter()).any(|used| used.first == u16::from(sgpr::EXEC));
    let is_memory =
        |side: &Side| matches!(side.timing, Timing::ScalarMemory | Timing::VectorMemory);
    let is_replayed =
        earlier.target.xnack == Some(true) && is_memory(later) && earlier.timing == later.timing;
    let stores = matches!(
        later.instruction.opcode.row().action,
        Action::Store(_) | Action::Atomic(_)
    );
    let is_transcendental = matches!(
        earlier.timing,
        Timing::Transcendental | Timing::DoubleTranscendental
    );
    let is_move =
        |side: &Side| generation == Generation::Cdna1 && side.name.starts_with("v_accvgpr");
    let is_misjudged = is_move(later) && earlier.timing == Timing::Matrix && between.has_product;
    let spoils_addend =
        (earlier.usage.reads.iter()).any(|it| it.role == Role::Source(2) && later.writes(it));
    let is_kept = earlier.feeds(later, |it| it.role == Role::Kept);
    let one_of = |counts: [u16; 2]| counts[usize::from(between.waits == counts[1])];
    #[rustfmt::skip]
    let reasons = [
        (2, "carry", forwards && is_carry && earlier.feeds(later, |it| it.role == Role::Source(2))),
        (1, "packed result", forwards && is_packed && is_alu(later) && (feeds || overwrites)),
        (1, "partial result, overwritten", forwards && earlier.writes_part() && is_alu(later) && overwrites),
        (1, "transcendental result, overwritten", forwards && is_transcendental && is_alu(later) && overwrites),
        (2, "DPP's destination", is_dpp && overwrites),
        (2, "DPP after a load", is_dpp && feeds && !is_alu(earlier)),
        (5, "EXEC before memory", is_alu(earlier) && writes_exec && later.timing == Timing::VectorMemory),
        (3, "AGPR written twice", is_move(earlier) && is_move(later) && overwrites && later.name.contains("write")),
        (one_of([10, 18]), "longer product between", is_misjudged && feeds),
        (one_of([7, 15]), "longer product between", is_misjudged && overwrites),
        (one_of([5, 13]), "longer product between", is_misjudged && spoils_addend),
        (19, "f64 result, kept", generation == Generation::Cdna4 && earlier.name.starts_with("v_mfma_f64") && is_kept),
        (one_of([2, 5]), "a spilled tuple", earlier.spills_part_of(later)),
        (2, "load to LDS", forwards && later.loads_to_lds()),
        (1, "store in a clause", is_replayed && (stores || later.loads_to_lds())),
    ];
    let mut reasons = reasons.into_iter();
    Some(
        reasons
            .find(|&(count, _, applies)| applies && count == between.waits)?
            .1,
    )
}

/// Why the code of an LLVM release has too few wait states between two instructions.
pub fn gap(
    earlier: &Side,
    later: &Side,
    violation: &Violation,
    enters_loop: bool,
) -> Option<&'static str> {
    let generation = earlier.target.processor.generation();
    let uses_m0 = match later.instruction.body {
        Body::DataShare(fields) => fields.gds || later.name.contains("addtid"),
        _ => later.loads_to_lds(),
    };
    #[rustfmt::skip]
    let reasons = [
        ("gap: unlike products", generation >= Generation::Cdna3 && is_unlike_chain(earlier, later)),
        ("gap: a loop's first turn", enters_loop),
        ("gap: the 20th wait state", (violation.needed, violation.present) == (20, 19)),
        ("gap: AGPR move before a use of M0", generation == Generation::Cdna1 && uses_m0 && violation.rule.contains("AGPR")),
    ];
    Some(reasons.into_iter().find(|it| it.1)?.0)
}

fn is_unlike_chain(earlier: &Side, later: &Side) -> bool {
    let accumulator = |used: &Use| (used.first, used.count);
    let role = if later.name.starts_with("v_smfmac") {
        Role::Kept
    } else {
        Role::Source(2)
    };
    let addend = later.usage.reads.iter().find(|it| it.role == role);
    [earlier.timing, later.timing] == [Timing::Matrix; 2]
        && earlier.usage.writes.first().map(accumulator) == addend.map(accumulator)
        && (earlier.name != later.name || earlier.encoding() != later.encoding())
}

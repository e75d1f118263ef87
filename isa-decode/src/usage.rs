//! The registers that an instruction reads and writes.
//!
//! All registers share one numbering: SGPRs as in [`sgpr`], then [`SCC`], [`VGPRS`] and [`AGPRS`].
//! EXEC as the mask of a vector instruction is not listed, nor are MODE and the PC.

use std::ops::Range;

use crate::*;

pub const SCC: u16 = 128;
/// The number of v0.
pub const VGPRS: u16 = 256;
/// The number of a0.
pub const AGPRS: u16 = 512;
pub const REGISTERS: usize = 768;

/// Consecutive registers with one purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub first: u16,
    pub count: u8,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An ALU source by its index in `src`. The scales of a matrix product are 3 and 4.
    Source(u8),
    /// An address or a part of one: a base, an offset, a coordinate.
    Address,
    /// The descriptor of a buffer, an image or a sampler.
    Resource,
    /// What a memory instruction sends.
    Data,
    /// The destination.
    Result,
    /// The destination as an input: it is an operand too, or a part of it may stay as it was.
    Kept,
    /// The bit for each lane that a comparison or a carry gives.
    Mask,
    /// SCC, M0, VCC or EXEC, where no field names it.
    Implicit,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub reads: Vec<Use>,
    pub writes: Vec<Use>,
}

impl Use {
    pub fn registers(self) -> Range<u16> {
        self.first..self.first + u16::from(self.count)
    }

    pub fn is_vector(self) -> bool {
        self.first >= VGPRS
    }

    fn of(operand: Operand, count: u8, role: Role) -> Option<Use> {
        let within_file = |number: u8| count.min((u8::MAX - number).saturating_add(1));
        let (first, count) = match operand {
            Operand::Sgpr(number) => (number.into(), count.min(128 - number)),
            Operand::Vgpr(number) => (VGPRS + u16::from(number), within_file(number)),
            Operand::Agpr(number) => (AGPRS + u16::from(number), within_file(number)),
            Operand::Special(Special::Scc) => (SCC, 1),
            Operand::Special(Special::Vccz) => (sgpr::VCC.into(), 2),
            Operand::Special(Special::Execz) => (sgpr::EXEC.into(), 2),
            _ => return None,
        };
        (count != 0).then_some(Use { first, count, role })
    }
}

/// A register's name, such as `v3` or `vcc_lo`.
pub fn register_name(register: u16) -> String {
    let half = |name: &str| format!("{name}_{}", ["lo", "hi"][usize::from(register & 1)]);
    match (register, register as u8 & !1) {
        (AGPRS.., _) => format!("a{}", register - AGPRS),
        (VGPRS.., _) => format!("v{}", register - VGPRS),
        (SCC.., _) => "scc".into(),
        (_, sgpr::FLAT_SCRATCH) => half("flat_scratch"),
        (_, sgpr::VCC) => half("vcc"),
        (_, sgpr::EXEC) => half("exec"),
        (_, sgpr::M0) => "m0".into(),
        _ => format!("s{register}"),
    }
}

const M0: Operand = Operand::Sgpr(sgpr::M0);
const VCC: Operand = Operand::Sgpr(sgpr::VCC);
const EXEC: Operand = Operand::Sgpr(sgpr::EXEC);
const FLAG: Operand = Operand::Special(Special::Scc);

/// The scalar ALU instructions that leave SCC alone, by how their names start.
const KEEPS_SCC: [&str; 19] = [
    "s_cselect",
    "s_bfm",
    "s_mul",
    "s_pack",
    "s_mov",
    "s_cmov",
    "s_getreg",
    "s_setreg",
    "s_brev",
    "s_ff0",
    "s_ff1",
    "s_flbit",
    "s_sext",
    "s_bitset",
    "s_getpc",
    "s_set_gpr",
    "s_bitreplicate",
    "s_setvskip",
    "s_rfe",
];

impl Usage {
    fn read(&mut self, operand: Operand, count: u8, role: Role) {
        self.reads.extend(Use::of(operand, count, role));
    }

    fn write(&mut self, operand: Operand, count: u8, role: Role) {
        self.writes.extend(Use::of(operand, count, role));
    }

    fn result(&mut self, operand: Operand, count: u8, is_kept: bool) {
        self.write(operand, count, Role::Result);
        if is_kept {
            self.read(operand, count, Role::Kept);
        }
    }

    fn implies(&mut self, applies: bool, operand: Operand, count: u8) {
        if applies {
            self.read(operand, count, Role::Implicit);
        }
    }

    fn scalar(&mut self, opcode: Opcode, name: &str, fields: &Scalar) {
        let (row, is) = (opcode.row(), |starts: &[&str]| {
            starts.iter().any(|start| name.starts_with(start))
        });
        for (index, &source) in fields.src.iter().enumerate() {
            self.read(source, row.src[index].dwords(), Role::Source(index as u8));
        }
        self.result(fields.dst, row.dst.dwords(), row.has(Trait::Merges));
        let changes_exec =
            name.ends_with("exec_b64") || name.ends_with("_fork") || is(&["s_cbranch_join"]);
        self.implies(
            is(&["s_addc", "s_subb", "s_cselect", "s_cmov", "s_cbranch_scc"]),
            FLAG,
            1,
        );
        self.implies(is(&["s_cbranch_vcc"]), VCC, 2);
        self.implies(changes_exec || is(&["s_cbranch_exec"]), EXEC, 2);
        let sets_index = is(&["s_set_gpr_idx"]) && opcode != Opcode::SSetGprIdxOff;
        self.implies(
            sets_index || is(&["s_movrel", "s_sendmsg", "s_ttracedata"]),
            M0,
            1,
        );
        if changes_exec {
            self.write(EXEC, 2, Role::Implicit);
        }
        if sets_index {
            self.write(M0, 1, Role::Implicit);
        }
        if row.timing == Timing::Scalar && !is(&KEEPS_SCC) {
            self.write(FLAG, 1, Role::Implicit);
        }
    }

    fn vector(&mut self, opcode: Opcode, name: &str, generation: Generation, fields: &Vector) {
        let row = opcode.row();
        for (index, &source) in fields.src.iter().enumerate() {
            self.read(
                source,
                fields.source_type(row, index).dwords(),
                Role::Source(index as u8),
            );
        }
        let keeps_part = match fields.encoding {
            VectorEncoding::Sdwa(sdwa) => {
                sdwa.dst_sel != Select::Dword && sdwa.dst_unused == Unused::Preserve
            }
            VectorEncoding::Dpp(dpp) => !dpp.bound_ctrl || dpp.row_mask & dpp.bank_mask != 15,
            VectorEncoding::Matrix(MatrixControls {
                scale: Some(scale), ..
            }) => {
                self.read(scale.src[0], 1, Role::Source(3));
                self.read(scale.src[1], 1, Role::Source(4));
                false
            }
            _ => false,
        };
        let is_half = matches!(row.dst, Type::B16 | Type::F16 | Type::BF16);
        let keeps_half = is_half
            && generation >= Generation::Gfx9
            && (row.has(Trait::OpSel)
                || row.has(Trait::Accumulates)
                || row.has(Trait::ConstantFactor)
                || row.has(Trait::ConstantAddend));
        let is_kept = keeps_part || keeps_half || row.has(Trait::Merges) || row.has(Trait::Swaps);
        self.result(fields.dst, row.dst.dwords(), is_kept);
        self.write(fields.mask_dst, 2, Role::Mask);
        if row.has(Trait::Swaps) {
            self.write(fields.src[0], 1, Role::Source(0));
        }
        if matches!(
            row.action,
            Action::Compare(Comparison {
                writes_exec: true,
                ..
            })
        ) {
            self.write(EXEC, 2, Role::Implicit);
        }
        self.implies(name.starts_with("v_div_fmas"), VCC, 2);
        self.implies(name.starts_with("v_movrel"), M0, 1);
    }

    fn data_share(&mut self, opcode: Opcode, generation: Generation, fields: &DataShare) {
        use Opcode::*;
        let row = opcode.row();
        self.read(
            fields.address,
            1,
            if opcode == DsSwizzleB32 {
                Role::Data
            } else {
                Role::Address
            },
        );
        for (index, &data) in fields.data.iter().enumerate() {
            self.read(data, row.src[index].dwords(), Role::Data);
        }
        self.result(fields.dst, row.dst.dwords(), loads_half(row));
        let touches_lds = !matches!(opcode, DsSwizzleB32 | DsPermuteB32 | DsBpermuteB32 | DsNop);
        let is_based = fields.gds || fields.address == Operand::None;
        self.implies(
            touches_lds && (is_based || generation < Generation::Gfx9),
            M0,
            1,
        );
    }

    /// For the encodings that have one field for the data both ways.
    fn both_ways(&mut self, row: &Row, data: Operand, count: u8, returns: bool) {
        match row.action {
            Action::Store(_) | Action::Image(ImageAction::Store { .. }) => {
                self.read(data, count, Role::Data)
            }
            Action::Atomic(_) | Action::Image(ImageAction::Atomic(..)) => {
                self.read(data, count, Role::Data);
                let swaps = matches!(
                    row.action,
                    Action::Atomic(Atomic {
                        operation: AtomicOperation::CompareSwap,
                        ..
                    }) | Action::Image(ImageAction::Atomic(AtomicOperation::CompareSwap, _))
                );
                self.write(
                    data,
                    u8::from(returns) * if swaps { count / 2 } else { count },
                    Role::Result,
                );
            }
            _ => self.result(data, count, loads_half(row)),
        }
    }

    /// Moves the operands that M0 indexes. `is_indexing` says whether `s_set_gpr_idx_on` is in force.
    /// As on hardware, a source that leaves the first `vgprs` or `sgprs` registers reads register 0.
    pub fn indexed(
        mut self,
        opcode: Opcode,
        m0: u32,
        is_indexing: bool,
        [sgprs, vgprs]: [u16; 2],
    ) -> Usage {
        use Opcode::*;
        let (index, enables) = match opcode {
            SMovrelsB32 | SMovrelsB64 | VMovrelsB32 => (m0, 0b0001),
            SMovreldB32 | SMovreldB64 | VMovreldB32 => (m0, 0b1000),
            VMovrelsdB32 => (m0, 0b1001),
            _ if is_indexing && opcode.row().timing.is_vector_alu() => (m0 & 0xff, m0 >> 12),
            _ => return self,
        };
        // The special SGPRs lie past the ordinary ones, and so are out of range.
        let (start, size, file) = if opcode.row().timing == Timing::Scalar {
            (0, sgprs, 128)
        } else {
            (VGPRS, vgprs, vgprs)
        };
        for used in self.reads.iter_mut().chain(&mut self.writes) {
            let enable = match used.role {
                Role::Source(2) if opcode.row().has(Trait::Accumulates) => 3,
                Role::Source(index @ 0..3) => index,
                Role::Result | Role::Kept => 3,
                _ => continue,
            };
            if enables >> enable & 1 != 0 && (start..start + file).contains(&used.first) {
                let moved = u64::from(used.first) + u64::from(index);
                let fits = moved + u64::from(used.count) <= u64::from(start + size);
                used.first = if fits { moved as u16 } else { start };
            }
        }
        self
    }
}

fn loads_half(row: &Row) -> bool {
    matches!(row.action, Action::Load(transfer) if transfer.half != Half::Whole)
}

impl Timing {
    /// Matrix instructions too.
    pub fn is_vector_alu(self) -> bool {
        use Timing::*;
        !matches!(
            self,
            Scalar | Branch | Control | ScalarMemory | DataShare | VectorMemory | Export
        )
    }
}

impl Instruction {
    /// An image instruction's address is given at its shortest.
    pub fn usage(&self, processor: Processor) -> Usage {
        let (opcode, row, generation) = (self.opcode, self.opcode.row(), processor.generation());
        let (name, mut usage) = (
            opcode.mnemonic(processor).unwrap_or_default(),
            Usage::default(),
        );
        match &self.body {
            Body::Scalar(fields) => usage.scalar(opcode, name, fields),
            Body::Vector(fields) => usage.vector(opcode, name, generation, fields),
            Body::DataShare(fields) => usage.data_share(opcode, generation, fields),
            Body::ScalarMemory(fields) => {
                let role = if row.has(Trait::Descriptor) {
                    Role::Resource
                } else {
                    Role::Address
                };
                usage.read(fields.base, row.base_dwords(), role);
                usage.read(fields.soffset, 1, Role::Address);
                usage.both_ways(row, fields.data, row.data_dwords(), fields.cache.glc);
            }
            Body::Flat(fields) => {
                usage.read(fields.address, fields.address_dwords(), Role::Address);
                usage.read(fields.saddr, fields.saddr_dwords(), Role::Address);
                usage.read(fields.data, row.src[0].dwords(), Role::Data);
                usage.result(fields.dst, row.dst.dwords(), loads_half(row));
                usage.implies(fields.lds, M0, 1);
                usage.implies(
                    fields.segment == Segment::Scratch,
                    Operand::Sgpr(sgpr::FLAT_SCRATCH),
                    2,
                );
            }
            Body::Buffer(fields) => {
                usage.read(fields.address, fields.address_dwords(), Role::Address);
                usage.read(fields.resource, 4, Role::Resource);
                usage.read(fields.soffset, 1, Role::Address);
                let data = if fields.lds {
                    Operand::None
                } else {
                    fields.data
                };
                usage.both_ways(
                    row,
                    data,
                    fields.data_dwords(row, processor),
                    fields.cache.glc,
                );
                usage.implies(fields.lds, M0, 1);
            }
            Body::Image(fields) => {
                usage.read(fields.address, row.src[1].dwords(), Role::Address);
                usage.read(
                    fields.resource,
                    if fields.r128 { 4 } else { 8 },
                    Role::Resource,
                );
                usage.read(fields.sampler, 4, Role::Resource);
                usage.both_ways(
                    row,
                    fields.data,
                    fields.data_dwords(row, processor),
                    fields.cache.glc,
                );
            }
            Body::Export(_) | Body::Interpolate(_) => {}
        }
        usage
    }
}

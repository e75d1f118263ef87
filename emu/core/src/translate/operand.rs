//! Resolves operands to rows, slots and constants, and checks them against the allocation.

use gcnemu_diagnostic::FindingKind;
use gcnemu_isa_decode::{Generation, Opcode, Operand, Special, Type, sgpr};

use super::Builder;
use crate::fault::{Fault, Faulting};
use crate::lanewise::Width;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::op::Op;
use crate::scalar_unit::{ScalarFunction, function};
use crate::semantics;
use crate::wave::{RowId, Rows, Slot, Wave, slot};

/// One or two dwords for each lane.
#[derive(Clone, Copy, Debug)]
pub(super) enum Value {
    Vector([RowId; 2]),
    Scalar(Scalar),
}

/// The pair of scalars at `slot`, XORed with `constant`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scalar {
    pub slot: Slot,
    pub constant: u64,
}

impl Scalar {
    pub fn constant(constant: u64) -> Scalar {
        Scalar {
            slot: slot::ZERO,
            constant,
        }
    }

    pub fn register(slot: Slot) -> Scalar {
        Scalar { slot, constant: 0 }
    }

    pub fn dword(self, wave: &Wave) -> u32 {
        self.qword(wave) as u32
    }

    pub fn qword(self, wave: &Wave) -> u64 {
        wave.pair(self.slot) ^ self.constant
    }

    fn half(self, index: u8) -> Scalar {
        Scalar {
            slot: if self.slot == slot::ZERO {
                self.slot
            } else {
                self.slot + index
            },
            constant: self.constant >> (32 * index) & 0xffff_ffff,
        }
    }
}

impl Value {
    pub fn constant(constant: u32) -> Value {
        Value::Scalar(Scalar::constant(constant.into()))
    }

    pub fn as_constant(self) -> Option<u32> {
        match self {
            Value::Scalar(scalar) if scalar.slot == slot::ZERO => Some(scalar.constant as u32),
            _ => None,
        }
    }

    /// Dword 0 or 1.
    pub fn half(self, index: u8) -> Value {
        match self {
            Value::Vector(rows) => rows[usize::from(index)].into(),
            Value::Scalar(scalar) => Value::Scalar(scalar.half(index)),
        }
    }
}

impl From<RowId> for Value {
    fn from(row: RowId) -> Value {
        Value::Vector([row, RowId::ZERO])
    }
}

impl From<Rows> for Value {
    fn from(rows: Rows) -> Value {
        Value::Vector([
            rows.at(0),
            if rows.len() > 1 {
                rows.at(1)
            } else {
                RowId::ZERO
            },
        ])
    }
}

fn beyond_allocation(file: char, first: u8, count: u8, allocated: u32) -> Box<Fault> {
    let last = u32::from(first) + u32::from(count) - 1;
    let kind = file.to_ascii_uppercase();
    let message = format!(
        "{file}{last} is beyond the {allocated} {kind}GPRs that the kernel's descriptor allocates"
    );
    Fault::new(FindingKind::RegisterLimit, message)
}

impl Builder<'_> {
    pub(super) fn rows(&self, operand: Operand, count: u8) -> Faulting<Rows> {
        let layout = self.program.layout;
        match operand {
            Operand::Vgpr(first) => layout
                .vgprs(first.into(), count)
                .ok_or_else(|| beyond_allocation('v', first, count, layout.vgprs.into())),
            Operand::Agpr(first) => layout
                .agprs(first.into(), count)
                .ok_or_else(|| beyond_allocation('a', first, count, layout.agprs.into())),
            _ => Err(Fault::illegal("an operand must be a vector register")),
        }
    }

    /// The zero row if the instruction lacks this operand.
    pub(super) fn row_or_zero(&self, operand: Operand) -> Faulting<RowId> {
        Ok(if operand == Operand::None {
            RowId::ZERO
        } else {
            self.rows(operand, 1)?.at(0)
        })
    }

    pub(super) fn slots(&self, operand: Operand, count: u8) -> Faulting<Slot> {
        let Operand::Sgpr(first) = operand else {
            return Err(Fault::illegal("an operand must be a scalar register"));
        };
        let end = first + count;
        if first < sgpr::FLAT_SCRATCH && u32::from(end) > self.program.sgprs {
            return Err(beyond_allocation('s', first, count, self.program.sgprs));
        }
        if first < sgpr::TRAP_REGISTERS.end && end > sgpr::TRAP_REGISTERS.start {
            return Err(Fault::unsupported(
                "trap handlers, whose registers this instruction uses",
            ));
        }
        Ok(first)
    }

    /// A slot that may be written, and is never read if the instruction lacks this operand.
    pub(super) fn scalar_destination(&self, operand: Operand, count: u8) -> Faulting<Slot> {
        if operand == Operand::None {
            Ok(slot::DISCARD)
        } else {
            self.slots(operand, count)
        }
    }

    pub(super) fn value(&mut self, operand: Operand, ty: Type) -> Faulting<Value> {
        Ok(match operand {
            Operand::Vgpr(_) | Operand::Agpr(_) => self.rows(operand, ty.dwords())?.into(),
            _ => Value::Scalar(self.scalar(operand, ty)?),
        })
    }

    pub(super) fn scalar(&mut self, operand: Operand, ty: Type) -> Faulting<Scalar> {
        Ok(Scalar::constant(match operand {
            Operand::None => 0,
            Operand::Integer(value) => value as u64,
            // Integer instructions of any width see the single-precision pattern.
            Operand::Float(value) => match ty {
                Type::F16 if self.generation() < Generation::Gfx8 => value.f32_bits().into(),
                Type::F16 | Type::PackedF16 => value.f16_bits().into(),
                Type::BF16 | Type::PackedBF16 => value.bf16_bits().into(),
                Type::F64 | Type::B64 | Type::I64 | Type::Mask => value.f64_bits(),
                _ => value.f32_bits().into(),
            },
            Operand::Literal(bits) => match ty {
                Type::F64 => u64::from(bits) << 32,
                Type::I64 => bits as i32 as u64,
                _ => bits.into(),
            },
            Operand::Special(Special::SharedBase) => SHARED_APERTURE,
            Operand::Special(Special::SharedLimit) => SHARED_APERTURE | 0xffff_ffff,
            Operand::Special(Special::PrivateBase) => PRIVATE_APERTURE,
            Operand::Special(Special::PrivateLimit) => PRIVATE_APERTURE | 0xffff_ffff,
            Operand::Special(Special::Scc) => return Ok(Scalar::register(slot::SCC)),
            Operand::Special(Special::Vccz) => return Ok(self.is_zero(sgpr::VCC)),
            Operand::Special(Special::Execz) => return Ok(self.is_zero(sgpr::EXEC)),
            Operand::Special(Special::LdsDirect | Special::PopsExitingWaveId) => {
                return Err(Fault::unsupported("operands that only pixel shaders have"));
            }
            _ => return Ok(Scalar::register(self.slots(operand, ty.dwords().max(1))?)),
        }))
    }

    fn is_zero(&mut self, pair: Slot) -> Scalar {
        let result = self.temporary_slot();
        self.scalar_operation(
            function(|a: u64, (), _| u64::from(a == 0)),
            result,
            &[Scalar::register(pair)],
        );
        Scalar::register(result)
    }

    /// A slot that holds the value, for operations that have no room for a constant.
    pub(super) fn in_slot(&mut self, value: Scalar) -> Slot {
        if value.constant == 0 {
            return value.slot;
        }
        let slot = self.temporary_slot();
        let copy = semantics::scalar::arithmetic(Opcode::SMovB32).expect("s_mov_b32 has semantics");
        for index in 0..2 {
            self.scalar_operation(copy, slot + index, &[value.half(index)]);
        }
        slot
    }

    pub(super) fn copy_pair(&mut self, dst: Slot, value: Scalar) {
        let copy = semantics::scalar::arithmetic(Opcode::SMovB64).expect("s_mov_b64 has semantics");
        self.scalar_operation(copy, dst, &[value]);
    }

    /// Makes `value` source `index` of `op`.
    pub(super) fn bind_scalar(&mut self, op: &mut Op, index: usize, value: Scalar, width: Width) {
        let constant = (value.constant >> if width == Width::Double { 32 } else { 0 }) as u32;
        let fits =
            matches!(width, Width::None | Width::Dword) || width.widen(constant) == value.constant;
        (op.slots[index], op.constants[index]) = if fits {
            (value.slot, constant)
        } else {
            (self.in_slot(value), 0)
        };
    }

    pub(super) fn scalar_operation(
        &mut self,
        function: ScalarFunction,
        dst: Slot,
        sources: &[Scalar],
    ) {
        let mut op = Op {
            dst_slot: dst,
            ..Op::new(function.handler)
        };
        for (index, &source) in sources.iter().enumerate() {
            self.bind_scalar(&mut op, index, source, function.sources[index]);
        }
        self.push(op);
    }
}

//! Emits lanewise operations, and the passes that modifiers put before and after them.

use gcnemu_isa_decode::{Opcode, OutputModifier, Select, Type, Unused};

use super::Builder;
use super::operand::{Scalar, Value};
use crate::float::{Format, Mode};
use crate::lanewise::{BOTH_HALVES, Lanewise, SATURATE, Width};
use crate::op::{Cursor, Exit, Op};
use crate::semantics::{self, modifier};
use crate::simd::{LANES, Routine, Simd};
use crate::stepper::Context;
use crate::wave::{RowId, Rows, Slot, Wave, slot};

/// Where a lanewise operation puts its result, and how.
#[derive(Clone, Copy)]
pub(super) struct Destination {
    pub rows: Rows,
    pub mask: Slot,
    pub saturate: bool,
    /// See [`BOTH_HALVES`].
    pub both_halves: bool,
}

impl From<Rows> for Destination {
    fn from(rows: Rows) -> Destination {
        Destination {
            rows,
            mask: slot::DISCARD,
            saturate: false,
            both_halves: false,
        }
    }
}

/// Copies a scalar to all lanes of a temporary row.
struct Broadcast;

impl Routine for Broadcast {
    #[inline(always)]
    fn run<S: Simd>(_: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        *wave.row_mut(op.dst[0]) = [op.scalar(wave, 0, Width::Dword) as u32; LANES];
        op.next(wave, lanes, cx)
    }
}

/// The offset and width of a part of a register.
fn field(select: Select) -> (u32, u32) {
    match select {
        Select::Byte0 => (0, 8),
        Select::Byte1 => (8, 8),
        Select::Byte2 => (16, 8),
        Select::Byte3 => (24, 8),
        Select::Word0 => (0, 16),
        Select::Word1 => (16, 16),
        Select::Dword => (0, 32),
    }
}

pub(super) fn word(high: bool) -> Select {
    if high { Select::Word1 } else { Select::Word0 }
}

impl Builder<'_> {
    pub(super) fn lanewise(
        &mut self,
        function: Lanewise,
        dst: impl Into<Destination>,
        sources: &[Value],
    ) {
        let dst: Destination = dst.into();
        let signature = function.signature;
        let mode = Mode {
            saturate: dst.saturate,
            ..self.mode()
        };
        let is_scalar =
            |index: usize| u8::from(matches!(sources.get(index), Some(Value::Scalar(_)))) << index;
        let scalars = (is_scalar(0) | is_scalar(1) | is_scalar(2)) & signature.register_sources();
        // The handler that reads most of the scalars itself; the others are broadcast for it.
        let mut forms = [7, 3, 5, 6, 1, 2, 4, 0]
            .into_iter()
            .filter(|form| form & !scalars == 0);
        let vectorised =
            forms.find_map(|form| Some((function.vectorised(self.level(), mode, form)?, form)));
        let (handler, form) = vectorised.unwrap_or((function.exact, scalars));

        let mut op = Op {
            dst: [dst.rows.at(0), dst.rows.at(dst.rows.len() - 1)],
            dst_slot: dst.mask,
            extra: u32::from(form)
                | if dst.saturate { SATURATE } else { 0 }
                | if dst.both_halves { BOTH_HALVES } else { 0 },
            ..Op::new(handler)
        };
        self.scoped(|builder| {
            for (index, (&source, shape)) in sources.iter().zip(signature.sources).enumerate() {
                match source {
                    _ if shape.width == Width::None => {}
                    Value::Scalar(scalar)
                        if shape.width == Width::Bit || form >> index & 1 != 0 =>
                    {
                        builder.bind_scalar(&mut op, index, scalar, shape.width);
                    }
                    _ => {
                        op.rows[index] = builder.in_row(source.half(0));
                        if shape.width.is_wide() {
                            op.high_rows[index] = builder.in_row(source.half(1));
                        }
                    }
                }
            }
            builder.push(op);
        });
    }

    /// The row that holds a dword, after a broadcast if it is a scalar.
    pub(super) fn in_row(&mut self, value: Value) -> RowId {
        match value {
            Value::Vector([row, _]) => row,
            Value::Scalar(Scalar {
                slot: slot::ZERO,
                constant: 0,
            }) => RowId::ZERO,
            Value::Scalar(scalar) => {
                let row = self.temporary(1).at(0);
                let mut op = Op {
                    dst: [row; 2],
                    ..Op::new(self.level().handler::<Broadcast>())
                };
                self.bind_scalar(&mut op, 0, scalar, Width::Dword);
                self.push(op);
                row
            }
        }
    }

    /// The semantics of an instruction that the passes are built from, which every target may use.
    pub(super) fn function(&self, opcode: Opcode) -> Lanewise {
        semantics::vector(opcode, self.generation())
            .expect("passes use only instructions with semantics")
    }

    pub(super) fn apply(&mut self, opcode: Opcode, dst: Rows, sources: &[Value]) {
        self.lanewise(self.function(opcode), dst, sources);
    }

    /// The same, into a new temporary row.
    pub(super) fn computed(&mut self, opcode: Opcode, sources: &[Value]) -> Value {
        let dst = self.temporary(1);
        self.apply(opcode, dst, sources);
        dst.into()
    }

    /// A part of a dword, extended to 32 bits.
    pub(super) fn selected(&mut self, value: Value, select: Select, signed: bool) -> Value {
        let (offset, width) = field(select);
        let (at, count) = (Value::constant(offset), Value::constant(width));
        match (value, offset + width, signed) {
            _ if select == Select::Dword => value,
            (
                Value::Scalar(Scalar {
                    slot: slot::ZERO,
                    constant,
                }),
                _,
                false,
            ) => Value::constant(constant as u32 >> offset & !(u32::MAX << width)),
            (_, 32, false) => self.computed(Opcode::VLshrrevB32, &[at, value]),
            (_, 32, true) => self.computed(Opcode::VAshrrevI32, &[at, value]),
            (_, _, false) => self.computed(Opcode::VBfeU32, &[value, at, count]),
            (_, _, true) => self.computed(Opcode::VBfeI32, &[value, at, count]),
        }
    }

    /// Applies abs and then neg, which only touch the sign bit.
    pub(super) fn signed(&mut self, value: Value, ty: Type, abs: bool, neg: bool) -> Value {
        let sign: u64 = match ty {
            Type::F16 | Type::BF16 | Type::B16 => 1 << 15,
            _ if ty.dwords() == 2 => 1 << 63,
            _ => 1 << 31,
        };
        let flipped = if neg { sign } else { 0 };
        match value {
            _ if !abs && !neg => value,
            Value::Scalar(scalar) if !abs || scalar.slot == slot::ZERO => {
                let kept = if abs {
                    scalar.constant & !sign
                } else {
                    scalar.constant
                };
                Value::Scalar(Scalar {
                    constant: kept ^ flipped,
                    ..scalar
                })
            }
            _ if ty.dwords() == 2 => {
                let high = self.signed(value.half(1), Type::F32, abs, neg);
                Value::Vector([self.in_row(value.half(0)), self.in_row(high)])
            }
            _ if !neg => self.computed(Opcode::VAndB32, &[Value::constant(!sign as u32), value]),
            _ => self.computed(
                if abs { Opcode::VOrB32 } else { Opcode::VXorB32 },
                &[Value::constant(sign as u32), value],
            ),
        }
    }

    /// Applies omod and then clamp to a float, in place.
    pub(super) fn finish_float(
        &mut self,
        rows: Rows,
        format: Format,
        omod: OutputModifier,
        clamp: bool,
    ) {
        let power: i32 = match omod {
            OutputModifier::None => 0,
            OutputModifier::Times2 => 1,
            OutputModifier::Times4 => 2,
            OutputModifier::Halved => -1,
        };
        if power != 0 && !self.mode().has(Mode::IEEE) && !self.mode().keeps_output_denormals(format)
        {
            self.lanewise(
                modifier::scale_output(format),
                rows,
                &[rows.into(), Value::constant(power as u32)],
            );
        }
        if clamp {
            self.lanewise(modifier::clamp(format), rows, &[rows.into()]);
        }
    }

    /// Moves the low bits of `value` to a part of `dst`.
    pub(super) fn insert(&mut self, dst: Rows, value: Value, select: Select, unused: Unused) {
        let (offset, width) = field(select);
        let mask = Value::constant(u32::MAX >> (32 - width) << offset);
        let extended = match unused {
            Unused::SignExtend => self.selected(
                value,
                if width == 8 {
                    Select::Byte0
                } else {
                    Select::Word0
                },
                true,
            ),
            _ => value,
        };
        let at = Value::constant(offset);
        if unused == Unused::SignExtend || unused == Unused::Pad && offset + width == 32 {
            return self.apply(Opcode::VLshlrevB32, dst, &[at, extended]);
        }
        let moved = if offset == 0 {
            value
        } else {
            self.computed(Opcode::VLshlrevB32, &[at, value])
        };
        match unused {
            Unused::Preserve => self.apply(Opcode::VBfiB32, dst, &[mask, moved, dst.into()]),
            _ => self.apply(Opcode::VAndB32, dst, &[mask, moved]),
        }
    }
}

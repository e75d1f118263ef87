//! Lowers scalar ALU instructions.

use gcnemu_isa_decode::{Action, Number, Opcode, Operand, Scalar as Fields, sgpr};

use super::operand::Scalar;
use super::{Builder, Flow};
use crate::doubt::Doubt;
use crate::fault::{Fault, Faulting};
use crate::semantics::scalar::{arithmetic, comparison, reads_destination, reads_immediate};

impl Builder<'_> {
    pub(super) fn scalar_instruction(&mut self, opcode: Opcode, fields: Fields) -> Faulting<Flow> {
        let row = opcode.row();
        let mut sources = [
            self.scalar(fields.src[0], row.src[0])?,
            self.scalar(fields.src[1], row.src[1])?,
        ];
        let dst = self.scalar_destination(fields.dst, row.dst.dwords())?;
        let signed_immediate = Scalar::constant(fields.immediate as i16 as u64);
        let function = match row.action {
            Action::Compare(compared) => {
                if fields.src[1] == Operand::None {
                    let unsigned = compared.number == Number::U32;
                    sources[1] = if unsigned {
                        Scalar::constant(fields.immediate.into())
                    } else {
                        signed_immediate
                    };
                }
                comparison(compared)
            }
            _ => arithmetic(opcode),
        };
        if reads_immediate(opcode) {
            sources[0] = signed_immediate;
        }
        if reads_destination(opcode) {
            sources[1] = Scalar::register(dst);
        }
        match (function, opcode) {
            (Some(function), _) => self.scalar_operation(function, dst, &sources),
            (_, Opcode::SMovrelsB32 | Opcode::SMovrelsB64) => {
                self.relative_read(dst, sources[0], row.dst.dwords())
            }
            (_, Opcode::SMovreldB32 | Opcode::SMovreldB64) => {
                self.relative_write(dst, sources[0], row.dst.dwords())
            }
            _ => return self.control(opcode, dst, sources, fields.immediate),
        }
        Ok(Flow::Next)
    }

    /// The register that M0 leads to from `first`, if it is one of the wave's ordinary SGPRs.
    fn relative(&self, first: u8, dwords: u8) -> impl Fn(u32) -> Option<usize> + use<> {
        let limit = self.program.sgprs.min(sgpr::FLAT_SCRATCH.into());
        move |m0| {
            let register = m0.wrapping_add(first.into());
            (register.saturating_add(dwords.into()) <= limit).then_some(register as usize)
        }
    }

    fn relative_read(&mut self, dst: u8, source: Scalar, dwords: u8) {
        let relative = self.relative(source.slot, dwords);
        self.call(move |wave, _, cx| {
            let first = relative(wave.m0()).unwrap_or_else(|| {
                cx.dispatch.monitor.doubt(Doubt::IndexedSource);
                0
            });
            wave.scalars
                .copy_within(first..first + usize::from(dwords), dst.into());
            Ok(())
        });
    }

    fn relative_write(&mut self, dst: u8, source: Scalar, dwords: u8) {
        let relative = self.relative(dst, dwords);
        self.call(move |wave, _, _| {
            match relative(wave.m0()) {
                Some(first) if dwords == 2 => wave.set_pair(first as u8, source.qword(wave)),
                Some(first) => wave.set_scalar(first as u8, source.dword(wave)),
                None => return Err(Fault::indexed_destination()),
            }
            Ok(())
        });
    }
}

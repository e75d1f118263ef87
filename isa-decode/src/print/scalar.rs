//! Scalar instructions and their immediates.

use std::fmt::Result;

use super::Printer;
use crate::Generation::*;
use crate::names::{INDEX_MODES, hardware_register_name, message_name, operation_name};
use crate::*;

impl Printer<'_, '_> {
    pub fn scalar(&mut self, scalar: &Scalar) -> Result {
        let (row, immediate) = (self.row, scalar.immediate);
        self.operand(scalar.dst, row.dst)?;
        if row.has(Trait::HardwareRegister) {
            self.hardware_register(immediate)?;
        }
        match scalar.src[0] {
            Operand::Literal(value) if row.has(Trait::LiteralSource) => self.immediate(value)?,
            source => self.operand(source, row.src[0])?,
        }
        self.operand(scalar.src[1], row.src[1])?;
        if row.has(Trait::Count) {
            self.immediate(immediate.into())
        } else if row.has(Trait::Constant) {
            self.item(format_args!("{immediate:#x}"))
        } else if row.has(Trait::Branches) || row.has(Trait::ExitCode) && immediate != 0 {
            self.item(immediate)
        } else if row.has(Trait::Counters) {
            self.counters(immediate)
        } else if row.has(Trait::Message) {
            self.message(immediate)
        } else if row.has(Trait::IndexMode) {
            self.index_mode(immediate)
        } else {
            Ok(())
        }
    }

    pub fn scalar_memory(&mut self, access: &ScalarMemory) -> Result {
        self.registers(access.data, self.row.data_dwords())?;
        if self.row.has(Trait::Probe) {
            self.immediate(access.probe.into())?;
        }
        self.registers(access.base, self.row.base_dwords())?;
        self.registers(access.soffset, 1)?;
        if let Some(bytes) = access.offset {
            let sign = if bytes < 0 { "-" } else { "" };
            let offset = bytes.abs() / if self.generation < Gfx8 { 4 } else { 1 };
            match access.soffset {
                Operand::None => self.item(format_args!("{sign}{offset:#x}"))?,
                _ => write!(self.out, " offset:{sign}{offset:#x}")?,
            }
        }
        self.flag("glc", access.cache.glc)
    }

    fn counters(&mut self, immediate: u16) -> Result {
        let counts = WaitCounts::decode(self.processor, immediate);
        let most = WaitCounts::most(self.processor);
        let counters = [
            ("vmcnt", counts.vm, most.vm),
            ("expcnt", counts.exp, most.exp),
            ("lgkmcnt", counts.lgkm, most.lgkm),
        ];
        for (name, count, limit) in counters {
            if count != limit || counts == most {
                write!(self.out, " {name}({count})")?;
            }
        }
        Ok(())
    }

    fn hardware_register(&mut self, immediate: u16) -> Result {
        let (id, offset, size) = (immediate & 63, immediate >> 6 & 31, (immediate >> 11) + 1);
        match hardware_register_name(self.generation, id) {
            Some(name) => self.item(format_args!("hwreg(HW_REG_{name}"))?,
            None => self.item(format_args!("hwreg({id}"))?,
        }
        if (offset, size) != (0, 32) {
            write!(self.out, ", {offset}, {size}")?;
        }
        self.out.write_str(")")
    }

    fn message(&mut self, immediate: u16) -> Result {
        let (id, operation, stream) = (immediate & 15, immediate >> 4 & 7, immediate >> 8 & 3);
        let name = message_name(self.generation, id);
        let operation_name = operation_name(self.generation, id, operation);
        let has_stream = matches!(id, 2 | 3) && operation != 0;
        match (name, operation_name) {
            (Some(name), Some(operation)) if has_stream => {
                write!(self.out, " sendmsg(MSG_{name}, {operation}, {stream})")
            }
            (Some(name), Some(operation)) if stream == 0 => {
                write!(self.out, " sendmsg(MSG_{name}, {operation})")
            }
            (Some(name), None) if !matches!(id, 2 | 15) && (operation, stream) == (0, 0) => {
                write!(self.out, " sendmsg(MSG_{name})")
            }
            _ if immediate & !0x37f == 0 => {
                write!(self.out, " sendmsg({id}, {operation}, {stream})")
            }
            _ => self.item(immediate),
        }
    }

    fn index_mode(&mut self, mode: u16) -> Result {
        if mode > 15 {
            return self.item(format_args!("{mode:#x}"));
        }
        let names = (0..).zip(INDEX_MODES);
        let set: Vec<&str> = names
            .filter(|(n, _)| mode >> n & 1 != 0)
            .map(|(_, name)| name)
            .collect();
        self.item(format_args!("gpr_idx({})", set.join(",")))
    }
}

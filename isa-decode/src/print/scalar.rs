//! Scalar instructions and their immediates.

use std::fmt::Result;

use super::Printer;
use crate::Generation::*;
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
        let names = (0..).zip(["SRC0", "SRC1", "SRC2", "DST"]);
        let set: Vec<&str> = names
            .filter(|(n, _)| mode >> n & 1 != 0)
            .map(|(_, name)| name)
            .collect();
        self.item(format_args!("gpr_idx({})", set.join(",")))
    }
}

fn hardware_register_name(generation: Generation, id: u16) -> Option<&'static str> {
    let (name, since) = match id {
        1 => ("MODE", Gfx6),
        2 => ("STATUS", Gfx6),
        3 => ("TRAPSTS", Gfx6),
        4 => ("HW_ID", Gfx6),
        5 => ("GPR_ALLOC", Gfx6),
        6 => ("LDS_ALLOC", Gfx6),
        7 => ("IB_STS", Gfx6),
        15 => ("SH_MEM_BASES", Gfx9),
        16 => ("TBA_LO", Gfx9),
        17 => ("TBA_HI", Gfx9),
        18 => ("TMA_LO", Gfx9),
        19 => ("TMA_HI", Gfx9),
        20 => ("XCC_ID", Cdna3),
        21 => ("SQ_PERF_SNAPSHOT_DATA", Cdna3),
        22 => ("SQ_PERF_SNAPSHOT_DATA1", Cdna3),
        23 => ("SQ_PERF_SNAPSHOT_PC_LO", Cdna3),
        24 => ("SQ_PERF_SNAPSHOT_PC_HI", Cdna3),
        _ => return None,
    };
    (generation >= since).then_some(name)
}

fn message_name(generation: Generation, id: u16) -> Option<&'static str> {
    let (name, since) = match id {
        1 => ("INTERRUPT", Gfx6),
        2 => ("GS", Gfx6),
        3 => ("GS_DONE", Gfx6),
        4 => ("SAVEWAVE", Gfx8),
        5 => ("STALL_WAVE_GEN", Gfx9),
        6 => ("HALT_WAVES", Gfx9),
        7 => ("ORDERED_PS_DONE", Gfx9),
        8 => ("EARLY_PRIM_DEALLOC", Gfx9),
        9 => ("GS_ALLOC_REQ", Gfx9),
        10 => ("GET_DOORBELL", Gfx9),
        15 => ("SYSMSG", Gfx6),
        _ => return None,
    };
    (generation >= since).then_some(name)
}

fn operation_name(generation: Generation, id: u16, operation: u16) -> Option<&'static str> {
    Some(match (id, operation) {
        (3, 0) => "GS_OP_NOP",
        (2 | 3, 1) => "GS_OP_CUT",
        (2 | 3, 2) => "GS_OP_EMIT",
        (2 | 3, 3) => "GS_OP_EMIT_CUT",
        (15, 1) => "SYSMSG_OP_ECC_ERR_INTERRUPT",
        (15, 2) => "SYSMSG_OP_REG_RD",
        (15, 3) if generation < Gfx9 => "SYSMSG_OP_HOST_TRAP_ACK",
        (15, 4) => "SYSMSG_OP_TTRACE_PC",
        _ => return None,
    })
}

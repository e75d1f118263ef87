//! Scalar instructions and their immediates.

use super::writer::Writer;
use crate::Generation::*;
use crate::*;

const HARDWARE_REGISTERS: &[(&str, Generation)] = &[
    ("MODE", Gfx6),
    ("STATUS", Gfx6),
    ("TRAPSTS", Gfx6),
    ("HW_ID", Gfx6),
    ("GPR_ALLOC", Gfx6),
    ("LDS_ALLOC", Gfx6),
    ("IB_STS", Gfx6),
    ("SH_MEM_BASES", Gfx9),
    ("TBA_LO", Gfx9),
    ("TBA_HI", Gfx9),
    ("TMA_LO", Gfx9),
    ("TMA_HI", Gfx9),
    ("XCC_ID", Cdna3),
    ("SQ_PERF_SNAPSHOT_DATA", Cdna3),
    ("SQ_PERF_SNAPSHOT_DATA1", Cdna3),
    ("SQ_PERF_SNAPSHOT_PC_LO", Cdna3),
    ("SQ_PERF_SNAPSHOT_PC_HI", Cdna3),
];

const PLAIN_MESSAGES: &[(&str, Generation)] = &[
    ("INTERRUPT", Gfx6),
    ("SAVEWAVE", Gfx8),
    ("STALL_WAVE_GEN", Gfx9),
    ("HALT_WAVES", Gfx9),
    ("ORDERED_PS_DONE", Gfx9),
    ("EARLY_PRIM_DEALLOC", Gfx9),
    ("GS_ALLOC_REQ", Gfx9),
    ("GET_DOORBELL", Gfx9),
];

impl Writer {
    pub fn scalar(&mut self) {
        let row = self.row;
        self.scalar_operand(row.dst.dwords(), Self::scalars);
        if self.has(Trait::HardwareRegister) {
            let register = self.hardware_register();
            self.operand(register, 0);
        }
        let mut literal = None;
        for kind in row.src.into_iter().filter(|&kind| kind != Type::None) {
            let source = self.scalar_source(kind, &mut literal);
            self.operand(source, kind.dwords());
        }
        if let Some(immediate) = self.immediate() {
            self.operand(immediate, 0);
        }
    }

    /// Both sources can be literals only if they are the same one.
    fn scalar_source(&mut self, kind: Type, literal: &mut Option<String>) -> String {
        if self.has(Trait::LiteralSource) {
            return self.number_within(-0x8000_0000..=0xffff_ffff);
        }
        if self.has(Trait::RegisterSource) || self.is(Format::Sopk) {
            return self.scalars(kind.dwords());
        }
        match (self.random.below(5), &literal) {
            (0, _) => self.inline_constant(kind),
            (1, None) if self.form.opcode != Opcode::SCbranchGFork => {
                literal.insert(self.source_literal(kind)).clone()
            }
            (1, Some(first)) if kind == self.row.src[0] => first.clone(),
            _ => self.readable_scalars(kind.dwords()),
        }
    }

    fn immediate(&mut self) -> Option<String> {
        let unsigned = matches!(self.row.action, Action::Compare(c) if c.number == Number::U32);
        let any = if unsigned { 0 } else { -0x8000 }..=0xffff;
        let named = self.random.percent(85);
        Some(if self.has(Trait::Counters) && named {
            self.counters()
        } else if self.has(Trait::Message) && named {
            self.message()
        } else if self.has(Trait::IndexMode) && named {
            let mut modes = ["SRC0", "SRC1", "SRC2", "DST"];
            self.random.shuffle(&mut modes);
            let count = self.random.below(5);
            format!("gpr_idx({})", self.list(&modes[..count]))
        } else if self.has(Trait::IndexMode) || self.has(Trait::Count) && named {
            self.number_within(0..=15)
        } else if self.has(Trait::Message) || self.has(Trait::ExitCode) && !named {
            self.number_within(0..=0xffff)
        } else {
            let kinds = [
                Trait::Constant,
                Trait::Count,
                Trait::Branches,
                Trait::Counters,
            ];
            kinds.into_iter().find(|&kind| self.has(kind))?;
            self.number_within(any)
        })
    }

    fn counters(&mut self) -> String {
        let most_vm = if self.generation < Gfx9 { 15 } else { 63 };
        let mut counters = [("vmcnt", most_vm), ("expcnt", 7), ("lgkmcnt", 15)];
        self.random.shuffle(&mut counters);
        let mut parts = Vec::new();
        for (name, most) in &counters[..=self.random.below(3)] {
            parts.push(match self.random.percent(15) {
                true => format!("{name}_sat({})", self.number_within(0..=2 * most)),
                false => format!("{name}({})", self.number_within(0..=*most)),
            });
        }
        parts.join(self.random.pick(&[" ", " & ", ", ", "&"]))
    }

    fn known_name(&mut self, names: &[(&'static str, Generation)]) -> &'static str {
        let known = names.partition_point(|&(_, since)| since <= self.generation);
        self.random.pick(&names[..known]).0
    }

    fn hardware_register(&mut self) -> String {
        let id = match self.random.percent(70) {
            true => format!("HW_REG_{}", self.known_name(HARDWARE_REGISTERS)),
            false => self.number_within(0..=63),
        };
        let (offset, size) = (self.number_within(0..=31), self.number_within(1..=32));
        match self.random.below(12) {
            0 => self.number_within(0..=0xffff),
            1 => format!(
                "{{id: {}, offset: {offset}, size: {size}}}",
                self.random.below(64)
            ),
            2..6 => format!("hwreg({id})"),
            _ => format!("hwreg({})", self.list(&[id, offset, size])),
        }
    }

    fn message(&mut self) -> String {
        let mut parts = Vec::new();
        match self.random.below(8) {
            0 | 1 => parts.push(format!("MSG_{}", self.known_name(PLAIN_MESSAGES))),
            2 => parts.extend(["MSG_GS_DONE", "GS_OP_NOP"].map(String::from)),
            3 | 4 => {
                let message = self.random.pick(&["MSG_GS", "MSG_GS_DONE", "2"]);
                let operations = ["GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT", "1"];
                parts.extend([message, self.random.pick(&operations)].map(String::from));
                if self.random.percent(60) {
                    parts.push(self.number_within(0..=3));
                }
            }
            5 => {
                let operation = self
                    .random
                    .pick(&["ECC_ERR_INTERRUPT", "REG_RD", "TTRACE_PC"]);
                let early = self.generation < Gfx9 && self.random.percent(25);
                let operation = if early { "HOST_TRAP_ACK" } else { operation };
                parts.extend(["MSG_SYSMSG".to_owned(), format!("SYSMSG_OP_{operation}")]);
            }
            _ => {
                for most in &[15, 7, 3][..=self.random.below(3)] {
                    parts.push(self.number_within(0..=*most));
                }
            }
        }
        format!("sendmsg({})", self.list(&parts))
    }

    pub fn scalar_memory(&mut self) {
        let row = self.row;
        self.scalar_operand(row.data_dwords(), Self::plain_scalars);
        if self.has(Trait::Probe) {
            let mode = self.number_within(0..=7);
            self.operand(mode, 0);
        }
        if self.has(Trait::NoAddress) {
            return;
        }
        self.scalar_operand(row.base_dwords(), Self::scalars);
        let offsets = match self.generation {
            Gfx7 if self.random.percent(40) => 0..=0xffff_ffff,
            Gfx6 | Gfx7 => 0..=0xff,
            Gfx8 => 0..=0xf_ffff,
            _ if self.has(Trait::Descriptor) => 0..=0xf_ffff,
            _ => -0x10_0000..=0xf_ffff,
        };
        if self.random.percent(50) {
            let offset = self.number_within(offsets);
            self.operand(offset, 1);
        } else {
            self.scalar_operand(1, Self::scalars);
            if self.generation >= Gfx9 {
                self.setting("offset", offsets);
            }
        }
        self.flag("glc", self.generation >= Gfx8 && row.data_dwords() > 0);
    }
}

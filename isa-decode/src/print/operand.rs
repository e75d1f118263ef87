//! Registers and constants.

use std::fmt::{self, Display, Formatter, Result};

use super::Printer;
use crate::*;

impl Printer<'_, '_> {
    /// Writes nothing for `Operand::None`.
    pub fn operand(&mut self, operand: Operand, kind: Type) -> Result {
        match operand {
            Operand::None => Ok(()),
            _ => self.item(self.text(operand, kind)),
        }
    }

    pub fn registers(&mut self, operand: Operand, dwords: u8) -> Result {
        self.operand(operand, Type::Dwords(dwords))
    }

    pub fn registers_or_off(&mut self, operand: Operand, dwords: u8) -> Result {
        self.item(self.text(operand, Type::Dwords(dwords)))
    }

    /// A number in a field that has no inline form, written as an inline constant if it equals one.
    pub fn immediate(&mut self, value: u32) -> Result {
        match inline(self.generation, value, Type::B32) {
            Some(constant) => self.operand(constant, Type::B32),
            None => self.item(format_args!("{value:#x}")),
        }
    }

    pub fn text(&self, operand: Operand, kind: Type) -> impl Display + use<> {
        let generation = self.generation;
        fmt::from_fn(move |f| match operand {
            Operand::None => f.write_str("off"),
            Operand::Sgpr(first) => scalar_registers(f, generation, first, kind.dwords()),
            Operand::Vgpr(first) => range(f, "v", first, kind.dwords()),
            Operand::Agpr(first) => range(f, "a", first, kind.dwords()),
            Operand::Integer(value) => write!(f, "{value}"),
            Operand::Float(float) if kind == Type::B16 => write!(f, "{:#x}", float.f16_bits()),
            Operand::Float(float) => f.write_str(float_name(float, kind)),
            Operand::Literal(value) => literal(f, generation, value, kind),
            Operand::Special(special) => f.write_str(special_name(special)),
        })
    }
}

fn range(f: &mut Formatter, prefix: &str, first: u8, dwords: u8) -> Result {
    match dwords {
        0 | 1 => write!(f, "{prefix}{first}"),
        _ => write!(
            f,
            "{prefix}[{first}:{}]",
            u16::from(first) + u16::from(dwords) - 1
        ),
    }
}

fn scalar_registers(f: &mut Formatter, generation: Generation, first: u8, dwords: u8) -> Result {
    let first_temporary = if generation < Generation::Gfx9 {
        112
    } else {
        108
    };
    let pair = match first & !1 {
        sgpr::FLAT_SCRATCH => "flat_scratch",
        sgpr::XNACK_MASK if generation < Generation::Gfx8 => {
            return range(f, "s", first - 2, dwords);
        }
        sgpr::XNACK_MASK => "xnack_mask",
        sgpr::VCC => "vcc",
        sgpr::M0 => return f.write_str("m0"),
        sgpr::EXEC => "exec",
        _ if first >= first_temporary => return range(f, "ttmp", first - first_temporary, dwords),
        108 => "tba",
        110 => "tma",
        _ => return range(f, "s", first, dwords),
    };
    let half = if dwords > 1 {
        ""
    } else {
        ["_lo", "_hi"][usize::from(first & 1)]
    };
    write!(f, "{pair}{half}")
}

fn float_name(float: InlineFloat, kind: Type) -> &'static str {
    let wide = matches!(kind, Type::B64 | Type::I64 | Type::F64);
    let last = if wide {
        "0.15915494309189532"
    } else {
        "0.15915494"
    };
    [
        "0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", last,
    ][float as usize]
}

/// The inline constant with the same value as a literal.
fn inline(generation: Generation, value: u32, kind: Type) -> Option<Operand> {
    let integer = match kind {
        Type::F16 | Type::BF16 => i64::from(value as i16),
        Type::B64 | Type::I64 => i64::from(value),
        Type::F64 => i64::from(value) << 32,
        _ => i64::from(value as i32),
    };
    let equal = |float: &InlineFloat| match kind {
        _ if *float == InlineFloat::InverseTwoPi && generation < Generation::Gfx8 => false,
        Type::F16 => float.f16_bits() == value as u16,
        Type::BF16 => float.bf16_bits() == value as u16,
        Type::PackedF16 => u32::from(float.f16_bits()) == value,
        Type::PackedBF16 => u32::from(float.bf16_bits()) == value,
        Type::F64 | Type::B64 | Type::I64 => float.f64_bits() == integer as u64,
        _ => float.f32_bits() == value,
    };
    match integer {
        -16..=64 => Some(Operand::Integer(integer as i8)),
        _ => InlineFloat::ALL.into_iter().find(equal).map(Operand::Float),
    }
}

/// `lit()` marks a literal that an assembler would otherwise turn into an inline constant.
fn literal(f: &mut Formatter, generation: Generation, value: u32, kind: Type) -> Result {
    match (kind, inline(generation, value, kind)) {
        // LLVM's disassembler leaves the mark off doubles; where it has no say, we keep it.
        (Type::F64, _) if generation < Generation::Gfx8 && value <= 64 => {
            write!(f, "lit({value:#x})")
        }
        (Type::F64, Some(Operand::Float(float))) => f.write_str(float_name(float, kind)),
        (Type::F64, Some(_)) => f.write_str("0"),
        // The assembler, which is all that LLVM has for these, refuses an upper half.
        (Type::F16, Some(_)) if generation < Generation::Gfx8 => {
            write!(f, "lit({:#x})", value as u16)
        }
        (_, Some(_)) => write!(f, "lit({value:#x})"),
        (Type::B16 | Type::F16, None) => write!(f, "{:#x}", value as u16),
        (_, None) => write!(f, "{value:#x}"),
    }
}

fn special_name(special: Special) -> &'static str {
    match special {
        Special::SharedBase => "src_shared_base",
        Special::SharedLimit => "src_shared_limit",
        Special::PrivateBase => "src_private_base",
        Special::PrivateLimit => "src_private_limit",
        Special::PopsExitingWaveId => "src_pops_exiting_wave_id",
        Special::Vccz => "src_vccz",
        Special::Execz => "src_execz",
        Special::Scc => "src_scc",
        Special::LdsDirect => "src_lds_direct",
    }
}

//! The scalar ALU and scalar memory encodings.

use std::ops::RangeInclusive;

use super::operand::{LITERAL, SCALAR, SGPR, SPECIAL};
use super::{Encoder, Literal};
use crate::assemble::item::{Kind, Modifier};
use crate::assemble::{Result, fail};
use crate::layout::{Field, smem, smrd, sop};
use crate::*;

impl Encoder<'_> {
    pub fn scalar(&mut self) -> Result<()> {
        let row = self.row;
        self.scalar_register(row.dst)?;
        for n in (0..2).filter(|&n| row.src[n] != Type::None) {
            let class = match self.opcode {
                _ if row.has(Trait::RegisterSource) && row.src[n].dwords() == 1 => SGPR | SPECIAL,
                _ if row.has(Trait::RegisterSource) => SGPR,
                Opcode::SCbranchGFork => SCALAR,
                _ => SCALAR | LITERAL,
            };
            let (code, _) = self.source(row.src[n], class)?;
            self.put(sop::SRC[n], code);
        }
        if row.has(Trait::IndexMode) {
            let mode = self.integer("the index mode", 0..=15)?;
            self.put(sop::SRC[1], mode);
        }
        Ok(())
    }

    /// SOPK and SOPP.
    pub fn scalar_with_immediate(&mut self) -> Result<()> {
        let row = self.row;
        self.scalar_register(row.dst)?;
        // `s_setreg` names the hardware register first.
        let source_last = row.has(Trait::HardwareRegister);
        if !source_last {
            self.scalar_register(row.src[0])?;
        }
        let value = self.scalar_immediate()?;
        self.put(sop::IMMEDIATE, value);
        if row.has(Trait::LiteralSource) {
            if let Some(Kind::Field(_)) = self.peek() {
                return fail(self.take("the value")?.span, "expected the value");
            }
            let value = self.integer("the value", i32::MIN.into()..=u32::MAX.into())?;
            self.set_literal(Literal::Bits(value as u32));
        } else if source_last {
            self.scalar_register(row.src[0])?;
        }
        Ok(())
    }

    fn scalar_register(&mut self, kind: Type) -> Result<()> {
        if kind != Type::None {
            self.sgprs(sop::DST, kind.dwords(), 1)?;
        }
        Ok(())
    }

    fn scalar_immediate(&mut self) -> Result<i64> {
        use Trait::*;
        let row = self.row;
        let unsigned = matches!(
            row.action,
            Action::Compare(Comparison {
                number: Number::U32,
                ..
            })
        );
        let plain = !(row.has(Constant) || row.has(Count));
        if plain && let Some(item) = self.items.get(self.taken).filter(|item| item.lit) {
            return fail(item.span, "this operand cannot be a literal");
        }
        if row.has(Branches) {
            if let Some(Kind::Deferred(handle)) = self.peek() {
                return self.label(handle);
            }
            self.integer("the branch offset", -0x8000..=0xffff)
        } else if row.has(IndexMode) {
            self.integer("the index mode", 0..=15)
        } else if unsigned
            || row.has(HardwareRegister)
            || row.has(Message)
            || row.has(ExitCode) && self.peek().is_some()
        {
            self.integer("the immediate", 0..=0xffff)
        } else if row.has(Constant) || row.has(Count) || row.has(Counters) {
            self.integer("the immediate", -0x8000..=0xffff)
        } else {
            Ok(0)
        }
    }

    fn label(&mut self, handle: u32) -> Result<i64> {
        let span = self.take("a label")?.span;
        let text = self.text[span.range()].trim_matches(['(', ')', ' ']);
        if !text.starts_with('"') && text.contains(|letter| "+-*/%&|^~!<>".contains(letter)) {
            return fail(
                span,
                "a branch takes a label alone, or an offset that is known here",
            );
        }
        self.branch = Some(handle);
        Ok(0)
    }

    pub fn smrd(&mut self) -> Result<()> {
        self.scalar_data(smrd::DATA)?;
        if self.row.has(Trait::NoAddress) {
            return Ok(());
        }
        self.sgprs(smrd::BASE, self.row.base_dwords(), 2)?;
        if let Some(Kind::Register(_)) = self.peek() {
            self.sgprs(smrd::OFFSET, 1, 1)?;
        } else {
            let most = if self.generation == Generation::Gfx7 {
                u32::MAX
            } else {
                255
            };
            let offset = self.scalar_offset("the offset in dwords", 0..=most.into())?;
            if offset > 255 {
                let code = self.set_literal(Literal::Bits(offset as u32));
                self.put(smrd::OFFSET, code);
            } else {
                self.put(smrd::IMM, true);
                self.put(smrd::OFFSET, offset);
            }
        }
        if self.modifier(Modifier::Cache).is_some_and(|bits| bits != 0) {
            return fail(
                self.last(),
                format_args!("scalar memory has no cache bits on {}", self.processor),
            );
        }
        Ok(())
    }

    pub fn smem(&mut self) -> Result<()> {
        let (row, late) = (self.row, self.generation >= Generation::Gfx9);
        self.scalar_data(smem::DATA)?;
        if row.has(Trait::NoAddress) {
            return Ok(());
        }
        if row.has(Trait::Probe) {
            let mode = self.integer("the probe mode", 0..=127)?;
            self.put(smem::DATA, mode);
        }
        self.sgprs(smem::BASE, row.base_dwords(), 2)?;
        let signed = late && !row.has(Trait::Descriptor);
        let range = if signed { -0x10_0000 } else { 0 }..=0xf_ffff;
        let offset = if let Some(Kind::Register(_)) = self.peek() {
            let both = late && self.given(Modifier::Offset).is_some();
            self.sgprs(
                if both {
                    smem::SOFFSET
                } else {
                    smem::OFFSET_REGISTER
                },
                1,
                1,
            )?;
            self.put(smem::soe(self.generation), both);
            let offset = self.modifier_if(late, Modifier::Offset);
            offset
                .map(|offset| self.check("the offset", offset, range))
                .transpose()?
        } else {
            Some(self.scalar_offset("the offset", range)?)
        };
        self.put(smem::IMM, offset.is_some());
        self.put(smem::SIGNED_OFFSET, offset.unwrap_or(0));
        let cache = self
            .modifier_if(row.data_dwords() > 0, Modifier::Cache)
            .unwrap_or(0);
        if cache > 1 {
            return fail(self.last(), "scalar memory has no cache bit but `glc`");
        }
        self.put(smem::GLC, cache);
        Ok(())
    }

    /// It may be left out.
    fn scalar_offset(&mut self, what: &str, range: RangeInclusive<i64>) -> Result<i64> {
        match self.peek() {
            None | Some(Kind::Modifier(..)) => Ok(0),
            Some(_) => self.integer(what, range),
        }
    }

    fn scalar_data(&mut self, field: Field) -> Result<()> {
        let dwords = self.row.data_dwords();
        if dwords > 0 && self.sgprs(field, dwords, 1)? >= sgpr::M0 {
            return fail(self.last(), "scalar memory cannot reach `m0` or `exec`");
        }
        Ok(())
    }
}

//! VOP3A, VOP3B and VOP3P.

use super::Encoder;
use super::operand::{Class, FOLDED_SIGNS, LITERAL, SEXT, SIGNS};
use crate::assemble::item::Modifier;
use crate::assemble::{Result, fail};
use crate::layout::{vop3, vop3p};
use crate::*;

impl Encoder<'_> {
    /// Moves a short instruction to its VOP3 opcode.
    pub fn promote(&mut self) {
        let mut promoted = vop3::promoted(self.generation).iter();
        if let Some((_, numbers)) = promoted.find(|(short, _)| *short == self.format) {
            self.start(Format::Vop3, numbers.start + self.mnemonic.spelling.number);
        }
    }

    pub fn long_vector(&mut self) -> Result<()> {
        let row = self.row;
        self.promote();
        self.vector_dst(vop3::DST)?;
        if self.format == Format::Vopc {
            self.sgprs(vop3::DST, 2, 1)?;
        } else if row.has(Trait::CarryOut) {
            self.sgprs(vop3::SDST, 2, 1)?;
        }
        self.implicit_read(false);
        let count = self.long_sources(SIGNS)?;
        if row.has(Trait::TruthTable) {
            let table = self.modifier(Modifier::TruthTable).unwrap_or(0);
            self.check("bitop3", table, -128..=255)?;
            self.put(vop3::NEG, table);
            self.put(vop3::ABS, table >> 3);
            self.put(vop3::OMOD, table >> 6);
        }
        if row.has(Trait::Swaps) {
            let bounded = self.modifier(Modifier::BoundCtrl).is_some();
            let fetches = self.modifier(Modifier::FetchInactive).unwrap_or(0);
            let bits = i64::from(bounded) << 1 | self.check("fi", fetches, 0..=1)?;
            self.put(vop3::op_sel(self.generation), bits);
        } else {
            self.op_sel(if row.has(Trait::ByteSelect) { 3 } else { count });
        }
        self.output_modifiers()
    }

    /// Gives the count of sources.
    fn long_sources(&mut self, signs: Class) -> Result<usize> {
        let row = self.row;
        let written = if row.has(Trait::Accumulates) { 2 } else { 3 };
        let count = row.src[..written]
            .iter()
            .filter(|&&kind| kind != Type::None)
            .count();
        for n in 0..count {
            let (code, item) =
                self.vector_source(n, !(LITERAL | SEXT | SIGNS | FOLDED_SIGNS) | signs)?;
            if item.abs && row.has(Trait::CarryOut) {
                return fail(
                    item.span,
                    "an instruction with a scalar result has no room for `abs`",
                );
            }

            self.put(vop3::SRC[n], code);
            self.put(vop3::NEG, u8::from(item.neg) << n);
            self.put(vop3::ABS, u8::from(item.abs) << n);
        }
        Ok(count)
    }

    /// A list with an element for each of `count` operands.
    pub fn list(&mut self, allowed: bool, modifier: Modifier, count: usize) -> Option<i64> {
        let bits = self.modifier_if(allowed, modifier)?;
        if bits >> count != 0 {
            self.warn(
                self.last(),
                "the instruction has no operand for the last elements, which are dropped",
            );
        }
        Some(bits & ((1 << count) - 1))
    }

    /// The destination's element follows those of the `sources`.
    pub fn op_sel(&mut self, sources: usize) {
        let allowed = self.row.has(Trait::OpSel) && self.generation >= Generation::Gfx9;
        let bits = self
            .list(allowed, Modifier::OpSel, sources + 1)
            .unwrap_or(0);
        self.put(
            vop3::op_sel(self.generation),
            bits & !(1 << sources) | bits >> sources << 3,
        );
    }

    pub fn output_modifiers(&mut self) -> Result<()> {
        let (row, generation) = (self.row, self.generation);
        // Clamping came to v_alignbit with its op_sel.
        let clamps =
            row.has(Trait::Clamp) && (generation >= Generation::Gfx9 || !row.has(Trait::OpSel));
        if self.modifier_if(clamps, Modifier::Clamp) == Some(1) {
            if generation < Generation::Gfx8 && !row.dst.is_float() {
                return fail(
                    self.last(),
                    "before gfx8 only a floating-point result can be clamped",
                );
            }
            let field = vop3::clamp(generation, row.has(Trait::CarryOut));
            if field.largest() == 0 {
                self.warn(
                    self.last(),
                    "before gfx8 this encoding has no bit for `clamp`, which is dropped",
                );
            }
            self.put(field, true);
        }
        if row.has(Trait::Omod) {
            self.option(Modifier::Omod, vop3::OMOD);
        }
        Ok(())
    }

    pub fn packed(&mut self) -> Result<()> {
        let row = self.row;
        let mixed = row.has(Trait::Mixed);
        self.vector_dst(vop3::DST)?;
        let count = self.long_sources(if mixed { SIGNS } else { 0 })?;
        let op_sel = self
            .list(row.has(Trait::OpSel), Modifier::OpSel, count)
            .unwrap_or(0);
        self.put(vop3p::OP_SEL, op_sel);
        // The bits of absent sources are set anyway.
        let op_sel_hi = self.list(row.has(Trait::OpSel), Modifier::OpSelHi, 3);
        if (self.given(Modifier::OpSel).unwrap_or(0) != 0 || op_sel_hi.is_some())
            && self.generation >= Generation::Cdna3
            && self.name().starts_with("v_dot")
        {
            return fail(
                self.last(),
                "from gfx940 on a dot product cannot select halves",
            );
        }
        self.op_sel_hi(op_sel_hi.unwrap_or(if mixed { 0 } else { 7 }) | 7 << count);
        for (modifier, field) in [
            (Modifier::NegLo, vop3::NEG),
            (Modifier::NegHi, vop3p::NEG_HI),
        ] {
            let bits = self.list(row.has(Trait::Signs) && !mixed, modifier, count);
            self.put(field, bits.unwrap_or(0));
        }
        if row.has(Trait::Clamp) {
            self.option(Modifier::Clamp, vop3p::CLAMP);
        }
        Ok(())
    }

    pub fn op_sel_hi(&mut self, bits: i64) {
        for (n, field) in vop3p::OP_SEL_HI.into_iter().enumerate() {
            self.put(field, bits >> n);
        }
    }
}

//! VOP1, VOP2 and VOPC, with SDWA and DPP, and the choice among a vector instruction's forms.

use super::operand::*;
use super::{Encoder, Literal};
use crate::assemble::item::{File, Item, Kind, Modifier, Register};
use crate::assemble::mnemonic::{Form, Mnemonic};
use crate::assemble::{Result, fail};
use crate::layout::{Field, code, dpp, sdwa, vop};
use crate::*;

/// The forms to try, in order. There is at least one.
pub fn forms(mnemonic: &Mnemonic, items: &[Item]) -> [Option<Form>; 3] {
    use Modifier::*;
    let allowed = |form| mnemonic.allows(form).then_some(form);
    if mnemonic.suffix.is_some() {
        return [mnemonic.suffix, None, None];
    }
    if !mnemonic.has(Form::Long) {
        return [Some(Form::Short), None, None];
    }
    // This only spares the work of a form that cannot fit.
    let mut may_be_short = true;
    for item in items {
        let only = match item.kind {
            Kind::Modifier(DppControl | RowMask | BankMask, _) => allowed(Form::Dpp),
            Kind::Modifier(DstSel | DstUnused | Src0Sel | Src1Sel, _) => allowed(Form::Sdwa),
            _ => None,
        };
        if only.is_some() {
            return [only, None, None];
        }
        may_be_short &= match item.kind {
            Kind::Modifier(..) => false,
            Kind::Register(_) => item.is_plain(),
            _ => true,
        };
    }
    if let (Format::Vop2 | Format::Vopc, [first, .., last]) = (mnemonic.spelling.format, items) {
        let is_vgpr = |item: &Item| {
            matches!(
                item.kind,
                Kind::Register(Register {
                    file: File::Vector,
                    ..
                })
            )
        };
        may_be_short &= is_vgpr(last) || is_vcc(last);
        may_be_short &= is_vgpr(first) || is_vcc(first) || items.len() == 2;
    }
    [
        allowed(Form::Short).filter(|_| may_be_short),
        Some(Form::Long),
        allowed(Form::Sdwa),
    ]
}

impl<'a> Encoder<'a> {
    pub fn short_vector(&mut self, form: Form) -> Result<()> {
        let (row, generation) = (self.row, self.generation);
        let compares = self.format == Format::Vopc;
        let (carries, reads_mask) = (row.has(Trait::CarryOut), row.src[2] == Type::Mask);
        // `vcc` may be left out of a plain short form, where it stands only once.
        let may_omit = form == Form::Short
            && (compares
                || reads_mask && !carries
                || carries && !reads_mask && generation >= Generation::Gfx9);
        let names_vcc = !may_omit || self.operand_count() != 3 - usize::from(compares);
        self.vector_dst(vop::DST)?;
        if compares && form == Form::Sdwa && generation >= Generation::Gfx9 {
            if self.peek() == Some(Kind::Register(VCC)) {
                self.vcc()?;
            } else {
                self.sgprs(sdwa::SDST, 2, 1)?;
                self.put(sdwa::SD, true);
            }
        } else if (compares || carries) && names_vcc {
            self.vcc()?;
        }
        self.implicit_read(reads_mask);
        match form {
            Form::Sdwa => self.sdwa_sources()?,
            Form::Dpp => self.dpp_sources()?,
            // LLVM looks for modifiers only where the sources stand in the full syntax.
            _ if !names_vcc && !reads_mask => self.short_sources(0)?,
            _ => self.short_sources(FOLDED_SIGNS | IDLE_SEXT)?,
        }
        if reads_mask && names_vcc {
            self.vcc()?;
        }
        match form {
            Form::Sdwa => self.sdwa_controls(),
            Form::Dpp => self.dpp_controls(),
            _ => Ok(()),
        }
    }

    pub fn vector_dst(&mut self, field: Field) -> Result<()> {
        let row = self.row;
        let class = match row.dst {
            Type::None => return Ok(()),
            _ if row.has(Trait::ScalarDst) => SGPR | SPECIAL,
            _ if row.has(Trait::AgprDst) => AGPR,
            _ => VGPR,
        };
        let register = self.register(row.dst.dwords(), class)?;
        if register == M0 {
            return fail(self.last(), "a vector instruction cannot write `m0`");
        }
        self.put(field, register.number);
        Ok(())
    }

    /// Takes source `n`, as far as the instruction and `encoding` both allow it.
    pub fn vector_source(&mut self, n: usize, encoding: Class) -> Result<(u16, &'a Item)> {
        let row = self.row;
        let kinds = match row.src[n] {
            Type::Mask => SGPR | SPECIAL,
            Type::Dwords(_) => VGPR,
            Type::PackedF32 if self.format == Format::Vop3 => VGPR,
            _ if row.has(Trait::AgprSource) => AGPR,
            _ if row.has(Trait::AgprDst) && self.generation < Generation::Cdna2 => {
                VGPR | INLINE | LDS_DIRECT
            }
            _ if n == 0 && row.has(Trait::RegisterSource) && row.has(Trait::ScalarDst) => {
                VGPR | LDS_DIRECT
            }
            _ if n == 0 && row.has(Trait::RegisterSource) => VGPR,
            _ if n == 0 && row.has(Trait::ScalarSources) && self.format == Format::Vop2 => {
                SCALAR | LITERAL | LDS_DIRECT
            }
            _ if row.has(Trait::ScalarDst) || row.has(Trait::ScalarSources) => SCALAR | LITERAL,
            _ => SCALAR | LITERAL | VGPR | LDS_DIRECT,
        };
        let modifiers = if self.opcode.signed_sources() >> n & 1 != 0 {
            SIGNS | FOLDED_SIGNS
        } else if self.mnemonic.has(Form::Sdwa)
            && n < 2
            && (self.opcode.selects_dst() || row.dst == Type::None)
        {
            SEXT | IDLE_SEXT
        } else {
            0
        };
        // LLVM reads a few constants by another type than the operand's own.
        let in_sdwa = encoding & SEXT != 0;
        let kind = match row.src[n] {
            Type::B16 if self.opcode == Opcode::VLdexpF16 && !in_sdwa => Type::F16,
            Type::BF16 if in_sdwa => Type::F16,
            Type::PackedF16 if in_sdwa => Type::B32,
            kind => kind,
        };
        let (code, item) = self.source(kind, (kinds | modifiers) & encoding)?;
        // The 32 bits of a single are not the pair of halves that its inline constant stands for.
        if kind != row.src[n]
            && row.src[n] == Type::PackedF16
            && matches!(item.kind, Kind::Integer(_))
            && code >= crate::layout::code::FIRST_FLOAT
        {
            return fail(
                item.span,
                "this is not an inline constant, and the operand cannot be a literal",
            );
        }
        if modifiers & SIGNS != 0 && self.text[item.span.range()].starts_with("--") {
            return fail(
                item.span,
                "`--` is ambiguous; write `neg(-1)` to negate a negative number",
            );
        }
        if item.sext && self.opcode == Opcode::VLdexpF16 && !matches!(item.kind, Kind::Register(_))
        {
            return fail(item.span, "this operand takes `sext` only on a register");
        }
        self.check_read(n, code, item);
        Ok((code, item))
    }

    fn short_sources(&mut self, modifiers: Class) -> Result<()> {
        let row = self.row;
        if row.src[0] != Type::None {
            let (code, _) = self.vector_source(0, !MODIFIERS | modifiers)?;
            self.put(vop::SRC0, code);
        }
        if row.has(Trait::ConstantFactor) {
            self.constant_field()?;
        }
        if row.src[1] != Type::None {
            let scalar = row.has(Trait::ScalarDst) || row.has(Trait::ScalarSources);
            let (code, _) = self.vector_source(1, if scalar { SCALAR } else { VGPR })?;
            self.put(vop::SRC1, code);
        }
        if row.has(Trait::ConstantAddend) {
            self.constant_field()?;
        }
        Ok(())
    }

    /// The literal of `v_madmk` and its kin.
    fn constant_field(&mut self) -> Result<()> {
        let item = self.take("a number")?;
        if !item.is_plain() {
            return fail(item.span, "this operand takes no modifier");
        }
        let constant = self.constant(item, self.row.dst, false)?;
        let bits = match item.kind {
            // LLVM extends the sign of a 16-bit one.
            Kind::Integer(value) => value as u32,
            _ => constant.literal,
        };
        self.literal = Some(Literal::Bits(bits));
        self.check_read(2, code::LITERAL, item);
        Ok(())
    }

    fn sdwa_sources(&mut self) -> Result<()> {
        let scalar = sdwa::scalar(self.generation);
        let kinds = if self.generation >= Generation::Gfx9 {
            VGPR | SCALAR
        } else {
            VGPR
        };
        self.dwords = 2;
        self.put(vop::SRC0, code::SDWA);
        for n in (0..2).filter(|&n| self.row.src[n] != Type::None) {
            let (code, item) = self.vector_source(n, kinds | SIGNS | SEXT)?;
            if self.row.src[n] == Type::B16
                && code == code::FIRST_FLOAT + InlineFloat::InverseTwoPi as u16
            {
                return fail(
                    item.span,
                    "1/2π is not an inline constant of a 16-bit integer in SDWA",
                );
            }
            self.put([sdwa::SRC0, vop::SRC1][n], code);
            self.put(scalar[n], code < code::FIRST_VGPR);
            self.put(sdwa::SEXT[n], item.sext);
            self.put(sdwa::NEG[n], item.neg);
            self.put(sdwa::ABS[n], item.abs);
        }
        Ok(())
    }

    fn sdwa_controls(&mut self) -> Result<()> {
        const DWORD: i64 = Select::Dword as i64;
        let (row, generation) = (self.row, self.generation);
        if row.dst != Type::None || self.format == Format::Vopc && generation < Generation::Gfx9 {
            self.option(Modifier::Clamp, sdwa::CLAMP);
        }
        if row.dst.is_float() {
            self.option(Modifier::Omod, sdwa::omod(generation));
        }
        if self.opcode.selects_dst() {
            let select = self.number(Modifier::DstSel, "dst_sel", sdwa::DST_SEL, DWORD)?;
            if select != DWORD && matches!(self.opcode, Opcode::VMacF32 | Opcode::VMacF16) {
                return fail(
                    self.last(),
                    "an instruction that adds to its destination must write all of it",
                );
            }
            self.number(
                Modifier::DstUnused,
                "dst_unused",
                sdwa::DST_UNUSED,
                Unused::Preserve as i64,
            )?;
        } else if row.dst != Type::None {
            self.put(sdwa::DST_SEL, DWORD);
        }
        for n in (0..2).filter(|&n| row.src[n] != Type::None) {
            self.number(
                [Modifier::Src0Sel, Modifier::Src1Sel][n],
                "the selection",
                sdwa::SEL[n],
                DWORD,
            )?;
        }
        Ok(())
    }

    fn dpp_sources(&mut self) -> Result<()> {
        self.dwords = 2;
        self.put(vop::SRC0, code::DPP);
        for n in (0..2).filter(|&n| self.row.src[n] != Type::None) {
            let sext = if self.opcode == Opcode::VLdexpF16 {
                SEXT
            } else {
                0
            };
            let (code, item) = self.vector_source(n, VGPR | SIGNS | sext)?;
            self.put([dpp::SRC0, vop::SRC1][n], code);
            self.put(dpp::NEG[n], item.neg);
            self.put(dpp::ABS[n], item.abs);
        }
        Ok(())
    }

    fn dpp_controls(&mut self) -> Result<()> {
        let Some(control) = self.modifier(Modifier::DppControl) else {
            let item = self.take("a DPP control, such as `row_shr:1`")?;
            return fail(item.span, "expected a DPP control, such as `row_shr:1`");
        };
        let wide = self.row.dst.dwords() > 1 || self.row.src[0].dwords() > 1;
        if wide && control < 0x150 {
            return fail(
                self.last(),
                "a 64-bit operation has no DPP control but `row_newbcast`",
            );
        }
        self.put(dpp::CONTROL, control);
        self.number(Modifier::RowMask, "row_mask", dpp::ROW_MASK, 15)?;
        self.number(Modifier::BankMask, "bank_mask", dpp::BANK_MASK, 15)?;
        // For history's sake `bound_ctrl:0` sets the bit too.
        let bounded = self.modifier(Modifier::BoundCtrl).is_some();
        self.put(dpp::BOUND_CTRL, bounded);
        Ok(())
    }
}

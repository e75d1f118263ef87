//! Vector ALU instructions in every encoding but the matrix one.

use super::Encoding;
use super::writer::Writer;
use crate::Generation::*;
use crate::*;

const SELECTS: [&str; 7] = [
    "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
];

impl Writer {
    pub fn vector(&mut self) {
        let row = self.row;
        if self.has(Trait::ScalarDst) {
            // M0 is among them, although it does not work here and LLVM has come to refuse it.
            self.scalar_operand(1, Self::scalars);
        } else {
            self.vector_operand(row.dst.dwords(), self.has(Trait::AgprDst));
        }
        let compares = self.form.shortest == Format::Vopc;
        if compares || self.has(Trait::CarryOut) {
            let free_in_sdwa = compares && self.generation >= Gfx9;
            let mask = self.mask(self.form.encoding == Encoding::Sdwa && free_in_sdwa);
            self.operand(mask, 2);
        }
        let named = if self.has(Trait::Accumulates) { 2 } else { 3 };
        let count = row.src[..named]
            .iter()
            .filter(|&&kind| kind != Type::None)
            .count();
        self.reserve_bus();
        for n in 0..count {
            let source = self.vector_source(n);
            let source = self.with_input_modifiers(source, n);
            self.operand(source, row.src[n].dwords());
        }
        match self.form.encoding {
            Encoding::Sdwa => self.sdwa(count),
            Encoding::Dpp => self.dpp(),
            Encoding::Plain(Format::Vop3) => self.long_modifiers(count),
            Encoding::Plain(Format::Vop3p) => self.packed_modifiers(count),
            Encoding::Plain(_) => {}
        }
        self.choose_suffix();
    }

    /// Without a suffix, the assembler chooses the encoding.
    pub fn choose_suffix(&mut self) {
        let ambiguous = self.form.opcode.has_both_lengths(self.form.shortest);
        if self.random.percent(if ambiguous { 60 } else { 10 }) {
            self.suffix = match self.form.encoding {
                Encoding::Sdwa => "_sdwa",
                Encoding::Dpp => "_dpp",
                Encoding::Plain(Format::Vop3 | Format::Vop3p) => "_e64",
                Encoding::Plain(_) => "_e32",
            };
        }
    }

    fn mask(&mut self, free: bool) -> String {
        match free || self.is(Format::Vop3) {
            true => self.scalars(2),
            false => "vcc".to_owned(),
        }
    }

    /// Some instructions use the constant bus whatever their other sources are.
    fn reserve_bus(&mut self) {
        use Opcode::*;
        let implicit = matches!(self.form.opcode, VDivFmasF32 | VDivFmasF64 | VMovreldB32);
        if self.row.src[2] == Type::Mask {
            self.bus = Some((self.mask(false), 0));
        } else if implicit || self.has(Trait::ConstantFactor) || self.has(Trait::ConstantAddend) {
            self.bus = Some((String::new(), 0));
        }
    }

    fn vector_source(&mut self, n: usize) -> String {
        let kind = self.row.src[n];
        let dwords = kind.dwords();
        if n == 1 && self.has(Trait::ConstantFactor) || n == 2 && self.has(Trait::ConstantAddend) {
            return self.literal(kind);
        }
        if let (Type::Mask, Some((mask, _))) = (kind, &self.bus) {
            return mask.clone();
        }
        let short = matches!(self.form.encoding, Encoding::Plain(format) if format < Format::Vop3);
        let scalar_only = self.has(Trait::ScalarSources) || n == 1 && self.has(Trait::ScalarDst);
        if scalar_only {
            // The lane number in M0 does not count against the bus.
            return match self.random.below(4) {
                0 if n == 1 => "m0".to_owned(),
                0 | 1 => self.inline_constant(kind),
                _ => self
                    .over_bus(dwords)
                    .unwrap_or_else(|| self.inline_constant(kind)),
            };
        }
        let registers_only = match self.form.encoding {
            Encoding::Dpp => true,
            Encoding::Sdwa => self.generation < Gfx9,
            _ => short && n > 0,
        } || matches!(kind, Type::Dwords(_))
            || kind == Type::PackedF32 && self.is(Format::Vop3)
            || n == 0 && (self.has(Trait::RegisterSource) || self.has(Trait::AgprSource));
        let reversed = self.form.mnemonic.contains("rev_");
        let direct = n == 0 && dwords == 1 && self.generation < Cdna2 && !reversed;
        let scalar = match self.random.below(20) {
            _ if registers_only => None,
            0..4 => Some(self.inline_constant(kind)),
            4..8 if self.generation != Cdna1 || !self.has(Trait::AgprDst) => self.over_bus(dwords),
            8..12 if short && self.bus.is_none() => Some(self.source_literal(kind)),
            12 if direct && self.form.encoding != Encoding::Sdwa && !self.has(Trait::AgprDst) => {
                Some(
                    self.random
                        .pick(&["lds_direct", "src_lds_direct"])
                        .to_owned(),
                )
            }
            _ => None,
        };
        scalar.unwrap_or_else(|| self.vector_registers(dwords, self.has(Trait::AgprSource)))
    }

    /// A scalar register that the constant bus has room for.
    pub fn over_bus(&mut self, dwords: u8) -> Option<String> {
        if self.bus.is_none() {
            self.bus = Some((self.readable_scalars(dwords), dwords));
        }
        self.bus
            .clone()
            .filter(|bus| bus.1 == dwords)
            .map(|bus| bus.0)
    }

    pub fn with_input_modifiers(&mut self, source: String, n: usize) -> String {
        let kind = self.row.src[n];
        let selects = self.form.opcode == Opcode::VCndmaskB32;
        let sdwa = self.form.encoding == Encoding::Sdwa;
        let signed = self.has(Trait::Signs) && (kind.is_float() || selects);
        let has_fields = match self.form.encoding {
            Encoding::Sdwa => self.row.dst != Type::PackedF16,
            Encoding::Dpp | Encoding::Plain(Format::Vop3) => true,
            Encoding::Plain(_) => self.has(Trait::Mixed),
        };
        if kind == Type::Mask || !has_fields || self.random.percent(60) {
            return source;
        }
        if !signed {
            return if sdwa {
                format!("sext({source})")
            } else {
                source
            };
        }
        let has_abs = !(self.has(Trait::CarryOut) && self.is(Format::Vop3));
        let inner = match self.random.below(4) {
            0 if has_abs => format!("|{source}|"),
            1 if has_abs => format!("abs({source})"),
            _ => source.clone(),
        };
        match self.random.below(if inner == source { 2 } else { 4 }) {
            0 if !inner.starts_with('-') && !inner.starts_with(char::is_numeric) => {
                format!("-{inner}")
            }
            0 | 1 => format!("neg({inner})"),
            _ => inner,
        }
    }

    pub fn output_modifiers(&mut self, clamp: bool, omod: bool) {
        self.flag("clamp", clamp);
        let omod_name = self.random.pick(&[
            "mul:2", "mul:4", "div:2", "mul:2", "mul:4", "div:2", "mul:1", "div:1",
        ]);
        self.flag(omod_name, omod);
    }

    fn long_modifiers(&mut self, count: usize) {
        if self.has(Trait::Swaps) {
            self.setting("bound_ctrl", 0..=1);
            return self.setting("fi", 0..=1);
        }
        if self.has(Trait::TruthTable) {
            self.setting("bitop3", 0..=255);
        }
        if self.has(Trait::OpSel) && self.generation >= Gfx9 {
            self.bit_list(
                "op_sel",
                count + 1 + usize::from(self.has(Trait::ByteSelect)),
            );
        }
        let clamps = match self.generation {
            Gfx6 | Gfx7 => self.row.dst.is_float(),
            Gfx8 => !self.has(Trait::OpSel),
            _ => true,
        };
        self.output_modifiers(clamps && self.has(Trait::Clamp), self.has(Trait::Omod));
    }

    fn packed_modifiers(&mut self, count: usize) {
        if self.has(Trait::OpSel) {
            self.bit_list("op_sel", count);
            self.bit_list("op_sel_hi", count);
        }
        if self.has(Trait::Signs) && !self.has(Trait::Mixed) {
            self.bit_list("neg_lo", count);
            self.bit_list("neg_hi", count);
        }
        self.flag("clamp", self.has(Trait::Clamp));
    }

    fn sdwa(&mut self, count: usize) {
        let late = self.generation >= Gfx9;
        let clamps = count > 0 && !(late && self.form.shortest == Format::Vopc);
        self.output_modifiers(clamps, late && self.row.dst.is_float());
        if self.form.opcode.selects_dst() {
            // `v_mac` reads all of its destination.
            let whole = self.has(Trait::Accumulates);
            self.choice("dst_sel", if whole { &SELECTS[6..] } else { &SELECTS });
            self.choice(
                "dst_unused",
                &["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"],
            );
        }
        for name in ["src0_sel", "src1_sel"].into_iter().take(count) {
            self.choice(name, &SELECTS);
        }
        if self
            .modifiers
            .iter()
            .all(|modifier| !modifier.contains('_'))
        {
            self.suffix = "_sdwa";
        }
    }

    fn choice(&mut self, name: &str, values: &[&str]) {
        if self.random.percent(75) {
            let value = self.random.pick(values);
            self.modifier(format!("{name}:{value}"));
        }
    }

    fn dpp(&mut self) {
        let wide = self.row.dst.dwords() > 1 || self.row.src[0].dwords() > 1;
        let kinds = if self.generation >= Cdna2 { 14 } else { 13 };
        let control = match if wide { 13 } else { self.random.below(kinds) } {
            0 | 1 => {
                let lanes = [(); 4].map(|()| self.random.below(4).to_string());
                format!("quad_perm:[{}]", self.list(&lanes))
            }
            kind @ 2..5 => {
                let name = ["row_shl", "row_shr", "row_ror"][kind - 2];
                format!("{name}:{}", self.number_within(1..=15))
            }
            kind @ 5..13 => [
                "wave_shl:1",
                "wave_rol:1",
                "wave_shr:1",
                "wave_ror:1",
                "row_mirror",
                "row_half_mirror",
                "row_bcast:15",
                "row_bcast:31",
            ][kind - 5]
                .to_owned(),
            _ => format!("row_newbcast:{}", self.number_within(0..=15)),
        };
        self.modifier(control);
        self.setting("row_mask", 0..=15);
        self.setting("bank_mask", 0..=15);
        self.setting("bound_ctrl", 0..=1);
    }
}

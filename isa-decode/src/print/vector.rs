//! Vector ALU instructions and their modifiers.

use std::fmt::Result;

use super::Printer;
use crate::names::{SELECTS, UNUSED};
use crate::*;

impl Printer<'_, '_> {
    pub fn vector(&mut self, vector: &Vector) -> Result {
        let row = self.row;
        self.suffix(vector.encoding)?;
        self.operand(vector.dst, row.dst)?;
        self.operand(vector.mask_dst, Type::Mask)?;
        let count = if row.has(Trait::Accumulates) { 2 } else { 3 };
        let count = row.src[..count]
            .iter()
            .filter(|&&kind| kind != Type::None)
            .count();
        for n in 0..count {
            self.source(vector, n)?;
        }
        match vector.encoding {
            VectorEncoding::Short => Ok(()),
            VectorEncoding::Long if row.has(Trait::Swaps) => {
                self.number("bound_ctrl", vector.op_sel >> 1)?;
                self.number("fi", vector.op_sel & 1)
            }
            VectorEncoding::Long => {
                self.op_sel(
                    vector.op_sel,
                    if row.has(Trait::ByteSelect) { 3 } else { count },
                )?;
                self.output_modifiers(vector)
            }
            VectorEncoding::TruthTable(table) => {
                match table {
                    0..=10 => self.number("bitop3", table)?,
                    _ => write!(self.out, " bitop3:{table:#x}")?,
                }
                self.op_sel(vector.op_sel, count)
            }
            VectorEncoding::Packed { op_sel_hi, neg_hi } => {
                let mixed = row.has(Trait::Mixed);
                self.list("op_sel", vector.op_sel, count, 0)?;
                self.list(
                    "op_sel_hi",
                    op_sel_hi,
                    count,
                    if mixed { 0 } else { (1 << count) - 1 },
                )?;
                if !mixed {
                    self.list("neg_lo", vector.neg, count, 0)?;
                    self.list("neg_hi", neg_hi, count, 0)?;
                }
                self.output_modifiers(vector)
            }
            VectorEncoding::Sdwa(sdwa) => {
                self.output_modifiers(vector)?;
                self.sdwa(sdwa)
            }
            VectorEncoding::Dpp(dpp) => self.dpp(dpp),
            VectorEncoding::Matrix(controls) => self.matrix(controls),
        }
    }

    pub fn suffix(&mut self, encoding: VectorEncoding) -> Result {
        let early = self.generation < Generation::Gfx9;
        let ambiguous = self.opcode.has_both_lengths(self.format);
        self.out.write_str(match encoding {
            _ if self.row.src == [Type::None; 3] => "",
            _ if self.format == Format::Vintrp && self.generation < Generation::Gfx8 => "",
            VectorEncoding::Sdwa(_) if early && self.format == Format::Vopc => "",
            VectorEncoding::Sdwa(_) => "_sdwa",
            VectorEncoding::Dpp(_) => "_dpp",
            VectorEncoding::Short if ambiguous => "_e32",
            VectorEncoding::Long if ambiguous => "_e64",
            _ => "",
        })
    }

    pub fn source(&mut self, vector: &Vector, n: usize) -> Result {
        let (row, operand) = (self.row, vector.src[n]);
        let kind = match (row.action, operand) {
            (Action::Matrix(shape), Operand::Float(_)) if shape.a == Element::F64 => Type::F64,
            // LLVM takes the integer exponent for a float.
            _ if self.opcode == Opcode::VLdexpF16 => Type::F16,
            _ => vector.source_type(row, n),
        };
        let in_constant_field =
            n == 1 && row.has(Trait::ConstantFactor) || n == 2 && row.has(Trait::ConstantAddend);
        if let (Operand::Literal(value), true) = (operand, in_constant_field) {
            return self.item(format_args!("{value:#x}"));
        }
        let text = self.text(operand, kind);
        let bit = |bits: u8| bits >> n & 1 != 0;
        let (neg, extends) = match vector.encoding {
            VectorEncoding::Packed { .. } if !row.has(Trait::Mixed) => (false, false),
            VectorEncoding::Sdwa(sdwa) => (bit(vector.neg), bit(sdwa.sign_extend)),
            _ => (bit(vector.neg), false),
        };
        let constant = matches!(operand, Operand::Integer(_) | Operand::Float(_));
        let (before, after) = match (neg, bit(vector.abs)) {
            _ if extends => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            (true, false) if constant => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, false) => ("", ""),
        };
        self.item(format_args!("{before}{text}{after}"))
    }

    pub fn output_modifiers(&mut self, vector: &Vector) -> Result {
        self.flag("clamp", vector.clamp)?;
        self.out
            .write_str(["", " mul:2", " mul:4", " div:2"][vector.omod as usize])
    }

    /// The destination's bit follows those of the `sources`.
    pub fn op_sel(&mut self, bits: u8, sources: usize) -> Result {
        self.list("op_sel", bits & 7 | (bits >> 3) << sources, sources + 1, 0)
    }

    fn list(&mut self, name: &str, bits: u8, count: usize, default: u8) -> Result {
        if bits == default {
            Ok(())
        } else {
            self.full_list(name, bits, count)
        }
    }

    fn full_list(&mut self, name: &str, bits: u8, count: usize) -> Result {
        write!(self.out, " {name}:[{}", bits & 1)?;
        for n in 1..count {
            write!(self.out, ",{}", bits >> n & 1)?;
        }
        self.out.write_str("]")
    }

    fn sdwa(&mut self, sdwa: Sdwa) -> Result {
        let name = |select: Select| SELECTS[select as usize];
        if self.opcode.selects_dst() {
            let unused = UNUSED[sdwa.dst_unused as usize];
            write!(
                self.out,
                " dst_sel:{} dst_unused:{unused}",
                name(sdwa.dst_sel)
            )?;
        }
        for n in (0..2).filter(|&n| self.row.src[n] != Type::None) {
            write!(self.out, " src{n}_sel:{}", name(sdwa.src_sel[n]))?;
        }
        Ok(())
    }

    fn dpp(&mut self, dpp: Dpp) -> Result {
        use DppControl::*;
        match dpp.control {
            QuadPerm(lanes) => {
                let [a, b, c, d] = [0, 2, 4, 6].map(|shift| lanes >> shift & 3);
                write!(self.out, " quad_perm:[{a},{b},{c},{d}]")
            }
            RowShl(count) => write!(self.out, " row_shl:{count}"),
            RowShr(count) => write!(self.out, " row_shr:{count}"),
            RowRor(count) => write!(self.out, " row_ror:{count}"),
            WaveShl => write!(self.out, " wave_shl:1"),
            WaveRol => write!(self.out, " wave_rol:1"),
            WaveShr => write!(self.out, " wave_shr:1"),
            WaveRor => write!(self.out, " wave_ror:1"),
            RowMirror => write!(self.out, " row_mirror"),
            RowHalfMirror => write!(self.out, " row_half_mirror"),
            RowBcast15 => write!(self.out, " row_bcast:15"),
            RowBcast31 => write!(self.out, " row_bcast:31"),
            RowNewBcast(lane) => write!(self.out, " row_newbcast:{lane}"),
        }?;
        write!(
            self.out,
            " row_mask:{:#x} bank_mask:{:#x}",
            dpp.row_mask, dpp.bank_mask
        )?;
        self.number("bound_ctrl", dpp.bound_ctrl)
    }

    fn matrix(&mut self, controls: MatrixControls) -> Result {
        if let Some(scale) = controls.scale {
            self.operand(scale.src[0], Type::B32)?;
            self.operand(scale.src[1], Type::B32)?;
            self.list("op_sel", scale.op_sel, 3, 0)?;
            self.full_list("op_sel_hi", scale.op_sel_hi, 3)?;
        }
        self.number("cbsz", controls.cbsz)?;
        self.number("abid", controls.abid)?;
        match self.row.action {
            Action::Matrix(shape)
                if shape.a == Element::F64 && self.generation >= Generation::Cdna3 =>
            {
                self.list("neg", controls.blgp, 3, 0)
            }
            _ => self.number("blgp", controls.blgp),
        }
    }
}

//! Interpolation and export.

use std::fmt::Result;

use super::Printer;
use crate::*;

impl Printer<'_, '_> {
    pub fn interpolate(&mut self, interpolate: &Interpolate) -> Result {
        let vector = &interpolate.vector;
        self.suffix(vector.encoding)?;
        self.operand(vector.dst, self.row.dst)?;
        match vector.src[1] {
            Operand::Integer(0) => self.item("p10")?,
            Operand::Integer(1) => self.item("p20")?,
            Operand::Integer(_) => self.item("p0")?,
            _ => self.source(vector, 1)?,
        }
        let channel = ['x', 'y', 'z', 'w'][usize::from(interpolate.channel & 3)];
        self.item(format_args!("attr{}.{channel}", interpolate.attribute))?;
        if vector.src[2] != Operand::None {
            self.source(vector, 2)?;
        }
        self.flag("high", interpolate.high)?;
        self.output_modifiers(vector)?;
        self.op_sel(vector.op_sel, 3)
    }

    pub fn export(&mut self, export: &Export) -> Result {
        match export.target {
            target @ 0..8 => write!(self.out, " mrt{target}"),
            8 => write!(self.out, " mrtz"),
            9..12 => write!(self.out, " null"),
            target @ 12..32 => write!(self.out, " pos{}", target - 12),
            target => write!(self.out, " param{}", target - 32),
        }?;
        for n in 0..4 {
            let register = export.src[if export.compressed { n / 2 } else { n }];
            let enabled = export.enable >> n & 1 != 0;
            self.registers_or_off(
                if enabled {
                    Operand::Vgpr(register)
                } else {
                    Operand::None
                },
                1,
            )?;
        }
        self.flag("done", export.done)?;
        self.flag("compr", export.compressed)?;
        self.flag("vm", export.valid_mask)
    }
}

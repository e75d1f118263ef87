//! DS.

use super::Encoder;
use crate::assemble::item::Modifier;
use crate::assemble::{Result, fail};
use crate::layout::ds;
use crate::*;

impl Encoder<'_> {
    pub fn data_share(&mut self) -> Result<()> {
        let (row, generation) = (self.row, self.generation);
        if self.opcode == Opcode::DsNop {
            return Ok(());
        }
        let mut files = self.data_files();
        let acc = ds::acc(generation);
        self.data(ds::DST, row.dst.dwords(), acc, &mut files)?;
        if !row.has(Trait::NoAddress) {
            self.vgprs(ds::ADDRESS, 1)?;
        }
        // GWS keeps its value in the address field.
        let gws = row.has(Trait::GdsOnly) && row.has(Trait::NoAddress);
        let field = if gws { ds::ADDRESS } else { ds::DATA[0] };
        if let Some(value) = self.data(field, row.src[0].dwords(), acc, &mut files)?
            && gws
        {
            self.require_even(value)?;
        }
        self.data(ds::DATA[1], row.src[1].dwords(), acc, &mut files)?;

        let addressing = match row.action {
            Action::Load(transfer) | Action::Store(transfer) => transfer.addressing,
            Action::Atomic(atomic) => atomic.addressing,
            _ => Addressing::Plain,
        };
        if matches!(addressing, Addressing::Pair | Addressing::PairStride64) {
            let first = self.modifier(Modifier::Offset0).unwrap_or(0);
            let second = self.modifier(Modifier::Offset1).unwrap_or(0);
            self.put(ds::OFFSET, first | second << 8);
        } else {
            self.number(Modifier::Offset, "the offset", ds::OFFSET, 0)?;
        }
        let gds = self.modifier_if(!row.has(Trait::LdsOnly), Modifier::Gds) == Some(1);
        if row.has(Trait::GdsOnly) && !gds {
            self.end()?;
            return fail(self.last(), format_args!("`{}` needs `gds`", self.name()));
        }
        // From gfx90a on, only GWS is left of GDS.
        if gds && !gws && generation >= Generation::Cdna2 {
            return fail(self.last(), format_args!("{} has no GDS", self.processor));
        }
        self.put(ds::gds(generation), gds);
        Ok(())
    }
}

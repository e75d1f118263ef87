//! DS.

use super::{Decoder, Result, require};
use crate::layout::{Field, ds};
use crate::*;

impl Decoder<'_> {
    pub fn data_share(&self) -> Result<DataShare> {
        let (row, generation) = (self.row, self.generation);
        let is_nop = self.opcode == Opcode::DsNop;
        let has_agprs = generation >= Generation::Cdna2 && row.data_dwords() > 0;
        let acc = self.flag_if(ds::acc(generation), has_agprs)?;
        // From gfx90a on, only GWS is left of GDS.
        let has_gds = generation < Generation::Cdna2 && !row.has(Trait::LdsOnly) && !is_nop;
        let gds = self.flag(ds::gds(generation));
        require(
            if row.has(Trait::GdsOnly) {
                gds
            } else {
                has_gds || !gds
            },
            ds::gds(generation),
        )?;
        require(!is_nop || !self.flag(ds::OFFSET), ds::OFFSET)?;

        // GWS keeps its value in the address field.
        let gws = row.has(Trait::GdsOnly) && row.has(Trait::NoAddress);
        let (address, data) = if gws {
            (ds::DATA[0], ds::ADDRESS)
        } else {
            (ds::ADDRESS, ds::DATA[0])
        };
        if gws && generation >= Generation::Cdna2 && self.get(data) & 1 != 0 {
            return Err(DecodeError::MisalignedRegisters(256 + self.get(data), 1));
        }
        Ok(DataShare {
            dst: self.vgprs_or_zero(ds::DST, row.dst.dwords(), acc)?,
            address: self.vgprs_or_zero(address, (!row.has(Trait::NoAddress)).into(), false)?,
            data: [
                self.vgprs_or_zero(data, row.src[0].dwords(), acc)?,
                self.vgprs_or_zero(ds::DATA[1], row.src[1].dwords(), acc)?,
            ],
            offset: self.get(ds::OFFSET),
            gds,
        })
    }

    fn vgprs_or_zero(&self, field: Field, dwords: u8, accumulation: bool) -> Result<Operand> {
        require(dwords > 0 || !self.flag(field), field)?;
        self.vgprs(self.get(field), dwords, accumulation)
    }
}

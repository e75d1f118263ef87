//! Data-share and vector memory instructions.

use std::fmt::Result;

use super::Printer;
use crate::names::{DATA_FORMATS, cache_bits, number_formats};
use crate::*;

impl Printer<'_, '_> {
    pub fn data_share(&mut self, access: &DataShare) -> Result {
        let row = self.row;
        self.operand(access.dst, row.dst)?;
        self.registers(access.address, 1)?;
        self.operand(access.data[0], row.src[0])?;
        self.operand(access.data[1], row.src[1])?;
        let addressing = match row.action {
            Action::Load(transfer) | Action::Store(transfer) => transfer.addressing,
            Action::Atomic(atomic) => atomic.addressing,
            _ => Addressing::Plain,
        };
        if matches!(addressing, Addressing::Pair | Addressing::PairStride64) {
            self.number("offset0", access.offset & 0xff)?;
            self.number("offset1", access.offset >> 8)?;
        } else if self.opcode == Opcode::DsSwizzleB32 {
            self.swizzle(access.offset)?;
        } else {
            self.number("offset", access.offset)?;
        }
        self.flag("gds", access.gds)
    }

    pub fn flat(&mut self, access: &Flat) -> Result {
        self.operand(access.dst, self.row.dst)?;
        self.registers_or_off(access.address, access.address_dwords())?;
        self.operand(access.data, self.row.src[0])?;
        if access.segment != Segment::Flat {
            self.registers_or_off(access.saddr, access.saddr_dwords())?;
        }
        self.number("offset", access.offset)?;
        self.cache(access.cache)?;
        self.flag("lds", access.lds && !self.row.has(Trait::LdsOnly))
    }

    pub fn buffer(&mut self, access: &Buffer) -> Result {
        let from_lds = self.row.has(Trait::LdsOnly);
        self.registers(access.data, access.data_dwords(self.row, self.processor))?;
        if !from_lds && !self.row.has(Trait::NoAddress) {
            self.registers_or_off(access.address, access.address_dwords())?;
        }
        self.registers(access.resource, 4)?;
        self.operand(access.soffset, Type::B32)?;
        if let Some(format) = access.format {
            self.buffer_format(format)?;
        }
        self.flag("idxen", access.idxen)?;
        self.flag("offen", access.offen)?;
        self.flag("addr64", access.addr64)?;
        self.number("offset", access.offset)?;
        self.flag("lds", from_lds)?;
        self.cache(access.cache)?;
        self.flag("lds", access.lds && !from_lds)?;
        self.flag("tfe", access.tfe)
    }

    pub fn image(&mut self, image: &Image) -> Result {
        self.registers(image.data, image.data_dwords(self.row, self.processor))?;
        self.operand(image.address, self.row.src[1])?;
        self.registers(image.resource, 8)?;
        self.registers(image.sampler, 4)?;
        if image.dmask != 0 {
            write!(self.out, " dmask:{:#x}", image.dmask)?;
        }
        self.flag("unorm", image.unorm)?;
        self.cache(image.cache)?;
        self.flag("r128", image.r128)?;
        self.flag("a16", image.a16)?;
        self.flag("tfe", image.tfe)?;
        self.flag("lwe", image.lwe)?;
        self.flag("da", image.da)?;
        self.flag("d16", image.d16)
    }

    fn cache(&mut self, cache: CachePolicy) -> Result {
        let [glc, slc, scc] = cache_bits(self.generation);
        self.flag(glc, cache.glc)?;
        self.flag(slc, cache.slc)?;
        self.flag(scc, cache.scc)
    }

    /// Each half is left out when it is the default: 8 bits, and UNORM.
    fn buffer_format(&mut self, format: BufferFormat) -> Result {
        let data = DATA_FORMATS[usize::from(format.data & 15)];
        let number = number_formats(self.generation)[usize::from(format.number & 7)];
        match (format.data, format.number) {
            (1, 0) => Ok(()),
            (1, _) => write!(self.out, " format:[BUF_NUM_FORMAT_{number}]"),
            (_, 0) => write!(self.out, " format:[BUF_DATA_FORMAT_{data}]"),
            _ => write!(
                self.out,
                " format:[BUF_DATA_FORMAT_{data},BUF_NUM_FORMAT_{number}]"
            ),
        }
    }
}

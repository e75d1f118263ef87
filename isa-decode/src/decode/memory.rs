//! FLAT, GLOBAL, SCRATCH, MUBUF, MTBUF and MIMG.

use super::operand::SCALAR;
use super::{Decoder, Result, require};
use crate::Generation::*;
use crate::layout::{buffer, flat, mimg};
use crate::*;

impl Decoder<'_> {
    pub fn flat(&self, segment: Segment) -> Result<Flat> {
        let (row, generation) = (self.row, self.generation);
        let has_sve = generation >= Cdna3 && segment == Segment::Scratch;
        let lds_bit =
            !has_sve && self.flag_if(flat::LDS, generation < Cdna3 && row.has(Trait::Lds))?;
        let mut access = Flat {
            segment,
            offset: flat::OFFSET.get_signed(self.word) as i16,
            lds: lds_bit || row.has(Trait::LdsOnly),
            cache: CachePolicy {
                glc: self.flag(flat::GLC),
                slc: self.flag(flat::SLC),
                scc: self.flag(flat::scc(generation)),
            },
            ..Flat::default()
        };
        if self.is_early_float_atomic() {
            self.zero(flat::scc(Cdna2))?;
        }
        if segment == Segment::Flat {
            require(
                access.offset == 0 || access.offset > 0 && generation >= Gfx9,
                flat::OFFSET,
            )?;
            self.zero(flat::SADDR)?;
        } else if self.get(flat::SADDR) != flat::NO_SADDR {
            let excluded: &[u8] = match segment {
                Segment::Global if !access.lds => &[sgpr::EXEC],
                _ => &[],
            };
            let dwords = access.saddr_dwords();
            access.saddr = self.sgprs_except(self.get(flat::SADDR), dwords, excluded)?;
        }
        let has_address = match segment {
            Segment::Scratch if has_sve => self.flag(flat::LDS),
            Segment::Scratch => access.saddr == Operand::None,
            _ => true,
        };
        if has_address {
            access.address = self.vgprs(self.get(flat::ADDRESS), access.address_dwords(), false)?;
        }
        let acc = self.flag_if(flat::ACC, generation >= Cdna2 && !access.lds)?;
        access.data = self.vgprs(self.get(flat::DATA), row.src[0].dwords(), acc)?;
        require(!access.cache.glc || self.can_return(), flat::GLC)?;
        if !access.lds && (access.cache.glc || !matches!(row.action, Action::Atomic(_))) {
            access.dst = self.vgprs(self.get(flat::DST), row.dst.dwords(), acc)?;
        }
        Ok(access)
    }

    pub fn buffer(&mut self) -> Result<Buffer> {
        let (row, generation) = (self.row, self.generation);
        let typed = self.format == Format::Mtbuf;
        let moves_data = row.data_dwords() > 0;
        let has_lds = row.may_load_to_lds(generation);
        let lds = self.flag(buffer::lds(typed));
        require(
            if row.has(Trait::LdsOnly) {
                lds
            } else {
                has_lds || !lds
            },
            buffer::lds(typed),
        )?;
        let has_tfe = !lds && !typed && matches!(row.action, Action::Load(_));
        let mut access = Buffer {
            offen: self.flag_if(buffer::OFFEN, moves_data)?,
            idxen: self.flag_if(buffer::IDXEN, moves_data)?,
            lds,
            tfe: self.flag_if(buffer::tfe(generation), has_tfe)?,
            ..Buffer::default()
        };
        access.addr64 = self.flag_if(
            buffer::addr64(generation),
            moves_data && access.address_dwords() == 0,
        )?;
        let acc = self.flag_if(buffer::acc(generation), moves_data && !lds)?;
        let scc = buffer::scc(generation, typed);
        if row.has(Trait::NoAddress) {
            if !row.has(Trait::Scope) {
                self.zero(buffer::GLC)?;
                self.zero(buffer::scc(Cdna2, false))?;
            } else if generation >= Cdna3 {
                access.cache.glc = self.flag(buffer::GLC);
                access.cache.scc = self.flag(scc);
            }
            return Ok(access);
        }
        access.cache = CachePolicy {
            glc: self.flag_if(buffer::GLC, self.can_return())?,
            slc: self.flag(buffer::slc(generation, typed)),
            scc: self.flag(scc),
        };
        require(!access.cache.scc || !self.is_early_float_atomic(), scc)?;
        if !lds {
            let dwords = access.data_dwords(row, self.processor);
            access.data = self.vgprs(self.get(buffer::DATA), dwords, acc)?;
        }
        access.address = self.vgprs(self.get(buffer::ADDRESS), access.address_dwords(), false)?;
        access.resource = self.sgprs(4 * self.get(buffer::RESOURCE), 4)?;
        access.soffset = self.source(self.get(buffer::SOFFSET), 1, SCALAR)?;
        access.offset = self.get(buffer::OFFSET);
        access.format = typed.then(|| BufferFormat {
            data: self.byte(buffer::DATA_FORMAT),
            number: self.byte(buffer::NUMBER_FORMAT),
        });
        Ok(access)
    }

    pub fn image(&self) -> Result<Image> {
        let (row, generation) = (self.row, self.generation);
        self.zero(mimg::OPM)?;
        let mut image = Image {
            address: self.vgprs(self.get(mimg::ADDRESS), row.src[1].dwords(), false)?,
            resource: self.sgprs(4 * self.get(mimg::RESOURCE), 8)?,
            dmask: self.byte(mimg::DMASK),
            unorm: self.flag(mimg::UNORM),
            da: self.flag(mimg::DA),
            r128: self.flag(mimg::r128(generation)),
            a16: self.flag(mimg::a16(generation)),
            d16: self.flag_if(mimg::D16, generation >= Gfx8 && row.has(Trait::D16))?,
            tfe: self.flag(mimg::tfe(generation)),
            lwe: self.flag(mimg::LWE),
            cache: CachePolicy {
                glc: self.flag(mimg::GLC),
                slc: self.flag(mimg::SLC),
                scc: self.flag(mimg::scc(generation)),
            },
            ..Image::default()
        };
        if row.has(Trait::Sampler) {
            image.sampler = self.sgprs(4 * self.get(mimg::SAMPLER), 4)?;
        } else {
            self.zero(mimg::SAMPLER)?;
        }
        if let Action::Image(ImageAction::Atomic(operation, _)) = row.action {
            // The mask covers one or two values of 32 or 64 bits.
            let masks = if operation == AtomicOperation::CompareSwap {
                [3, 15]
            } else {
                [1, 3]
            };
            require(masks.contains(&image.dmask), mimg::DMASK)?;
        }
        // A gather fetches one component of four texels.
        require(
            row.dst != Type::Dwords(4) || image.dmask.is_power_of_two(),
            mimg::DMASK,
        )?;
        let dwords = image.data_dwords(row, self.processor);
        // LLVM has no spelling for two packed registers and a status.
        require(
            row.dst != Type::Dwords(4) || dwords != 3,
            mimg::tfe(generation),
        )?;
        image.data = self.vgprs(
            self.get(mimg::DATA),
            dwords,
            self.flag(mimg::acc(generation)),
        )?;
        Ok(image)
    }

    fn is_float_atomic(&self) -> bool {
        use Number::*;
        matches!(
            self.row.action,
            Action::Atomic(Atomic {
                number: F32 | F64 | PackedF16,
                ..
            })
        )
    }

    /// gfx908's floating-point atomics cannot return the old value.
    fn can_return(&self) -> bool {
        self.generation != Cdna1 || !self.is_float_atomic()
    }

    /// These have no SCC bit until gfx940.
    fn is_early_float_atomic(&self) -> bool {
        matches!(self.generation, Cdna1 | Cdna2) && self.is_float_atomic()
    }
}

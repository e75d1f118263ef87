//! MIMG.

use super::Encoder;
use crate::Generation::*;
use crate::assemble::item::{Kind, Modifier};
use crate::assemble::{Result, fail};
use crate::layout::mimg;
use crate::*;

impl Encoder<'_> {
    pub fn image(&mut self) -> Result<()> {
        let (row, generation) = (self.row, self.generation);
        let data_dwords = self.next_dwords();
        self.data(
            mimg::DATA,
            data_dwords,
            mimg::acc(generation),
            &mut self.data_files(),
        )?;
        let data_span = self.last();
        self.image_address()?;
        self.sgprs(mimg::RESOURCE, 8, 4)?;
        if row.has(Trait::Sampler) {
            self.sgprs(mimg::SAMPLER, 4, 4)?;
        }
        let dmask = self.number(Modifier::Dmask, "dmask", mimg::DMASK, 0)? as u8;
        self.check_dmask(dmask);
        self.option(Modifier::Unorm, mimg::UNORM);
        self.cache([mimg::GLC, mimg::SLC, mimg::scc(generation)]);
        self.option(Modifier::R128, mimg::r128(generation));
        self.option(Modifier::A16, mimg::a16(generation));
        let tfe = self.option(Modifier::Tfe, mimg::tfe(generation)) != 0;
        self.option(Modifier::Lwe, mimg::LWE);
        self.option(Modifier::Da, mimg::DA);
        let d16 = self.modifier_if(row.has(Trait::D16), Modifier::D16) == Some(1);
        if d16 && generation < Gfx8 {
            return fail(self.last(), format_args!("{} has no `d16`", self.processor));
        }
        self.put(mimg::D16, d16);
        let image = Image {
            dmask,
            tfe,
            d16,
            ..Image::default()
        };
        let needed = image.data_dwords(row, self.processor);
        if data_dwords != needed {
            self.violate(data_span, format_args!("by `dmask`, `d16` and `tfe` the data takes {needed} registers, not {data_dwords}"));
        } else if let Action::Image(ImageAction::Atomic(operation, _)) = row.action {
            let sizes = if operation == AtomicOperation::CompareSwap {
                2..=5
            } else {
                1..=3
            };
            if !sizes.contains(&needed) {
                self.violate(
                    data_span,
                    "an atomic has one value of 32 or 64 bits, and `cmpswap` has two",
                );
            }
        } else if row.dst == Type::Dwords(4) && needed == 3 {
            self.violate(
                data_span,
                "a gather cannot have both packed `d16` data and `tfe`",
            );
        }
        Ok(())
    }

    /// The size of the next operand, which the instruction leaves open.
    fn next_dwords(&self) -> u8 {
        match self.peek() {
            Some(Kind::Register(register)) => register.dwords,
            _ => 1,
        }
    }

    /// The encoding does not hold the size of the address, so any that might be right will do.
    fn image_address(&mut self) -> Result<()> {
        let least = self.row.src[1].dwords();
        let most = match self.row.action {
            Action::Image(ImageAction::Sample(sampling) | ImageAction::Gather(sampling)) => {
                let extra = match sampling.level {
                    MipLevel::Implicit | MipLevel::Zero => 0,
                    MipLevel::Bias | MipLevel::Explicit => 1,
                    MipLevel::Derivatives => 6,
                };
                3 + extra
                    + u8::from(sampling.offset)
                    + u8::from(sampling.compare)
                    + u8::from(sampling.clamp)
            }
            Action::Image(_) => 4,
            _ => 3,
        };
        let given = self.next_dwords();
        // Old compilers rounded the size up.
        let rounded = matches!(given, 4 | 8) && given / 2 < most;
        self.vgprs(
            mimg::ADDRESS,
            if rounded {
                given
            } else {
                given.clamp(least, most)
            },
        )
    }

    fn check_dmask(&mut self, dmask: u8) {
        if let Action::Image(ImageAction::Atomic(..)) = self.row.action {
            if !matches!(dmask, 1 | 3 | 15) {
                self.violate(self.last(), "the `dmask` of an atomic is 0x1, 0x3 or 0xf");
            }
        } else if self.row.dst == Type::Dwords(4) && !dmask.is_power_of_two() {
            self.violate(
                self.last(),
                "a gather fetches one component, so its `dmask` has one bit",
            );
        }
    }
}

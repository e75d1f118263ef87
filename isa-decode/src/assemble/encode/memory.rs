//! FLAT, GLOBAL, SCRATCH, MUBUF and MTBUF.

use super::Encoder;
use super::operand::{AGPR, Class, SCALAR, VGPR};
use crate::Generation::*;
use crate::assemble::item::{File, Kind, Modifier, Register};
use crate::assemble::{Result, fail};
use crate::layout::{Field, buffer, flat};
use crate::names::cache_bits;
use crate::*;

impl Encoder<'_> {
    /// Where the data of a memory instruction may be.
    pub fn data_files(&self) -> Class {
        if self.generation >= Cdna2 {
            VGPR | AGPR
        } else {
            VGPR
        }
    }

    /// Takes data, and narrows `files` to its file, since one bit serves all the data operands.
    pub fn data(
        &mut self,
        field: Field,
        dwords: u8,
        acc: Field,
        files: &mut Class,
    ) -> Result<Option<Register>> {
        if dwords == 0 {
            return Ok(None);
        }
        let register = self.register(dwords, *files)?;
        let accumulation = register.file == File::Accumulator;
        *files = if accumulation { AGPR } else { VGPR };
        self.put(field, register.number);
        self.put(acc, accumulation);
        Ok(Some(register))
    }

    /// The fields are GLC, SLC and SCC. Says whether GLC is set.
    pub fn cache(&mut self, fields: [Field; 3]) -> bool {
        use Number::*;
        let mut bits = self.modifier(Modifier::Cache).unwrap_or(0);
        if let Action::Atomic(Atomic {
            number: F32 | F64 | PackedF16,
            ..
        }) = self.row.action
        {
            if bits & 1 != 0 && self.generation == Cdna1 {
                self.violate(
                    self.last(),
                    "gfx908's floating-point atomics cannot return the old value",
                );
            } else if bits & 4 != 0 && self.generation == Cdna2 {
                self.warn(
                    self.last(),
                    "gfx90a's floating-point atomics have no `scc`, so it is dropped",
                );
                bits &= 3;
            }
        }
        for (n, field) in fields.into_iter().enumerate() {
            self.put(field, bits >> n);
        }
        bits & 1 != 0
    }

    pub fn flat(&mut self) -> Result<()> {
        let (row, generation, format) = (self.row, self.generation, self.format);
        let has_saddr = format != Format::Flat;
        let may_load_lds = generation < Cdna3 && row.has(Trait::Lds);
        let atomic = matches!(row.action, Action::Atomic(_));
        let returns = if atomic {
            self.operand_count() > 2 + usize::from(has_saddr)
        } else {
            !(may_load_lds && self.given(Modifier::Lds).is_some())
        };
        let mut files = self.data_files();
        if returns {
            self.data(flat::DST, row.dst.dwords(), flat::ACC, &mut files)?;
        }
        let saddr = self
            .items
            .get(self.taken + 1 + usize::from(row.src[0] != Type::None));
        let scalar_base =
            has_saddr && saddr.is_some_and(|item| matches!(item.kind, Kind::Register(_)));
        let scratch = format == Format::Scratch;
        let has_address = !(scratch && self.off());
        if has_address {
            self.vgprs(flat::ADDRESS, if scratch || scalar_base { 1 } else { 2 })?;
        }
        self.data(flat::DATA, row.src[0].dwords(), flat::ACC, &mut files)?;
        if has_saddr {
            self.put(flat::SEGMENT, if scratch { 1 } else { 2 });
            self.scalar_base(if scratch { 1 } else { 2 })?;
        }
        if scratch && generation >= Cdna3 {
            self.put(flat::LDS, has_address);
        } else if scratch && has_address == scalar_base {
            return fail(
                self.last(),
                "before gfx940 a scratch access has one address, in a VGPR or an SGPR, and `off` for the other",
            );
        }

        let offset = self
            .modifier(Modifier::Offset)
            .or_else(|| self.modifier(Modifier::InstOffset))
            .unwrap_or(0);
        if offset != 0 && generation < Gfx9 {
            return fail(self.last(), "before gfx9 a flat access has no offset");
        }
        self.put(
            flat::OFFSET,
            self.check(
                "the offset",
                offset,
                if has_saddr { -4096 } else { 0 }..=4095,
            )?,
        );
        let glc = self.cache([flat::GLC, flat::SLC, flat::scc(generation)]);
        if may_load_lds {
            self.option(Modifier::Lds, flat::LDS);
        }
        if atomic && glc != returns {
            let [glc, ..] = cache_bits(generation);
            self.violate(
                self.last(),
                format_args!("an atomic has both a destination and `{glc}`, or neither"),
            );
        }
        Ok(())
    }

    fn scalar_base(&mut self, dwords: u8) -> Result<()> {
        if self.off() {
            self.put(flat::SADDR, flat::NO_SADDR);
            return Ok(());
        }
        if !matches!(self.peek(), Some(Kind::Register(_))) {
            let item = self.take("a scalar base or `off`")?;
            return fail(item.span, "expected a scalar base or `off`");
        }
        let last = self.sgprs(flat::SADDR, dwords, 1)? + dwords - 1;
        let to_lds = self.row.has(Trait::LdsOnly) || self.given(Modifier::Lds).is_some();
        // Its number means `off`. LLVM overlooks that for a pair in a load to LDS.
        if last == sgpr::EXEC + 1 && !(to_lds && dwords == 2) {
            return fail(self.last(), "`exec_hi` cannot be part of an address");
        }
        Ok(())
    }

    pub fn buffer(&mut self) -> Result<()> {
        let (row, generation, typed) = (self.row, self.generation, self.format == Format::Mtbuf);
        let cache = [
            buffer::GLC,
            buffer::slc(generation, typed),
            buffer::scc(generation, typed),
        ];
        if row.has(Trait::NoAddress) {
            if row.has(Trait::Scope) && generation >= Cdna3 {
                let bits = self.modifier(Modifier::Cache).unwrap_or(0);
                self.put(cache[0], bits);
                self.put(cache[2], bits >> 2);
            }
            return Ok(());
        }
        let from_lds = row.has(Trait::LdsOnly);
        let may_load_lds = row.may_load_to_lds(generation);
        let to_lds = may_load_lds && self.given(Modifier::Lds).is_some();
        let may_fail =
            !to_lds && !typed && matches!(row.action, Action::Load(_)) && generation < Cdna2;
        let access = Buffer {
            offen: self.given(Modifier::Offen).is_some(),
            idxen: self.given(Modifier::Idxen).is_some(),
            addr64: self.given(Modifier::Addr64).is_some(),
            tfe: may_fail && self.given(Modifier::Tfe).is_some(),
            ..Buffer::default()
        };
        if !from_lds {
            if !to_lds {
                let dwords = access.data_dwords(row, self.processor);
                self.data(
                    buffer::DATA,
                    dwords,
                    buffer::acc(generation),
                    &mut self.data_files(),
                )?;
            }
            self.buffer_address(access.address_dwords().min(2))?;
        }
        self.sgprs(buffer::RESOURCE, 4, 4)?;
        let early_format = if typed { self.split_format() } else { None };
        let (code, _) = self.source(Type::B32, SCALAR)?;
        self.put(buffer::SOFFSET, code);
        if typed {
            let format = early_format
                .or_else(|| self.modifier(Modifier::BufferFormat))
                .unwrap_or(1);
            self.put(buffer::DATA_FORMAT, format);
            self.put(buffer::NUMBER_FORMAT, format >> 4);
        }
        if !from_lds
            && self.option(Modifier::Idxen, buffer::IDXEN)
                + self.option(Modifier::Offen, buffer::OFFEN)
                == 0
        {
            self.option(Modifier::Addr64, buffer::addr64(generation));
        }
        self.number(Modifier::Offset, "the offset", buffer::OFFSET, 0)?;
        if from_lds && self.option(Modifier::Lds, buffer::lds(typed)) == 0 {
            return fail(
                self.last(),
                format_args!("`{}` needs `lds`, after any offset", self.name()),
            );
        }
        self.cache(cache);
        if may_load_lds {
            self.option(Modifier::Lds, buffer::lds(typed));
        }
        if may_fail {
            self.option(Modifier::Tfe, buffer::tfe(generation));
        }
        Ok(())
    }

    fn buffer_address(&mut self, dwords: u8) -> Result<()> {
        if dwords == 0 && !self.off() {
            let item = self.take("an address or `off`")?;
            return fail(
                item.span,
                "expected `off`, since there is no `offen`, `idxen` or `addr64`",
            );
        }
        self.vgprs(buffer::ADDRESS, dwords)
    }

    /// The old syntax: `dfmt` and `nfmt` in either order, before the scalar offset.
    fn split_format(&mut self) -> Option<i64> {
        let data = self.modifier(Modifier::Dfmt);
        let number = self.modifier(Modifier::Nfmt);
        let data = data.or_else(|| self.modifier(Modifier::Dfmt));
        data.or(number)
            .map(|_| data.unwrap_or(1) | number.unwrap_or(0) << 4)
    }
}

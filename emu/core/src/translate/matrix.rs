//! Lowers MFMA and SMFMAC, transposing LDS reads and the swaps of rows of lanes.

use gcnemu_isa_decode::{
    Action, DataShare, Element, Generation, MatrixControls, MatrixScale, MatrixShape, Opcode,
    Operand, Type, Vector, VectorEncoding,
};

use super::memory::Target;
use super::operand::Value;
use super::vector::bit;
use super::{Builder, no_semantics};
use crate::fault::{Fault, Faulting};
use crate::float::{Float, Mode, Small};
use crate::matrix::{
    Area, Encoding, Geometry, Product, Source, Stage, Summation, SwapRows, Transpose,
    clamp_overflows,
};
use crate::memory::access::{self, Movement};
use crate::memory::address::Address;
use crate::op::{Handler, Op};
use crate::wave::{Row, RowId, Rows};

/// What CBSZ and BLGP choose among in the `f8f6f4` instructions.
const FORMATS: [Small; 5] = [Small::FP8, Small::BF8, Small::FP6, Small::BF6, Small::FP4];

/// Where denormals become zero.
#[derive(Clone, Copy)]
struct Flushing {
    factors: bool,
    addend: bool,
    result: bool,
}

impl Flushing {
    fn of(element: Element, generation: Generation, mode: Mode) -> Flushing {
        let inputs = !mode.keeps_input_denormals(f32::FORMAT);
        let (factors, addend, result) = match (element, generation) {
            (Element::F16 | Element::BF16, Generation::Cdna2) => (true, true, true),
            (Element::F32, Generation::Cdna1 | Generation::Cdna2) => {
                (inputs, inputs, !mode.keeps_output_denormals(f32::FORMAT))
            }
            (Element::F32, _) => (inputs, false, false),
            _ => (false, false, false),
        };
        Flushing {
            factors,
            addend,
            result,
        }
    }
}

/// The encodings of A, B and C.
fn encodings(
    shape: MatrixShape,
    controls: MatrixControls,
    generation: Generation,
    flushing: Flushing,
) -> [Encoding; 3] {
    let single = |flushed| {
        if flushed {
            Encoding::FlushedSingle
        } else {
            Encoding::Dword
        }
    };
    let factor = |element, format: u8| match element {
        Element::F64 | Element::F32 => single(flushing.factors),
        Element::XF32 => Encoding::Truncated,
        Element::F16 if flushing.factors => Encoding::FlushedHalf,
        Element::F16 => Encoding::Half,
        Element::BF16 if flushing.factors => Encoding::FlushedBrain,
        Element::BF16 => Encoding::Brain,
        Element::I8 => Encoding::SignedByte,
        Element::FP8 => Encoding::Narrow(Small::bytes_of(generation)[0]),
        Element::BF8 => Encoding::Narrow(Small::bytes_of(generation)[1]),
        Element::F8F6F4 => Encoding::Narrow(FORMATS[usize::from(format)]),
    };
    if shape.a == Element::F64 {
        return [0, 1, 2].map(|n| Encoding::Double {
            negated: bit(controls.blgp, n),
        });
    }
    [
        factor(shape.a, controls.cbsz),
        factor(shape.b, controls.blgp),
        single(flushing.addend),
    ]
}

/// The lanes that A and B are read from, where CBSZ, ABID and BLGP mean broadcasts.
fn broadcasts(geometry: Geometry, controls: MatrixControls) -> Faulting<[Option<Box<Row>>; 2]> {
    let MatrixControls {
        cbsz, abid, blgp, ..
    } = controls;
    let (shared, blocks) = (1 << cbsz, geometry.blocks);
    if shared > blocks {
        return Err(Fault::unsupported(format_args!(
            "cbsz:{cbsz} here: it is undefined to broadcast to {shared} blocks of {blocks}"
        )));
    }
    if cbsz != 0 && usize::from(abid) >= shared {
        return Err(Fault::illegal(format!(
            "abid:{abid} names none of the {shared} blocks that cbsz:{cbsz} joins"
        )));
    }
    Ok([
        (cbsz != 0).then(|| Box::new(Row(geometry.a_lanes(cbsz, abid)))),
        (blgp != 0).then(|| Box::new(Row(Geometry::b_lanes(blgp)))),
    ])
}

impl Builder<'_> {
    /// `None` for an instruction of another kind.
    pub(super) fn matrix(&mut self, opcode: Opcode, fields: &Vector) -> Option<Faulting> {
        let level = self.level();
        Some(match (opcode, opcode.row().action, fields.encoding) {
            (_, Action::Matrix(shape), VectorEncoding::Matrix(controls)) => {
                self.product(opcode, shape, controls, fields)
            }
            // The decoder joins it to the one instruction that can use its scales.
            (Opcode::VMfmaLdScaleB32, ..) => {
                (0..2).try_for_each(|n| self.value(fields.src[n], Type::B32).map(drop))
            }
            (Opcode::VPermlane16SwapB32, ..) => {
                self.swap_rows(level.handler::<SwapRows<16>>(), fields)
            }
            (Opcode::VPermlane32SwapB32, ..) => {
                self.swap_rows(level.handler::<SwapRows<32>>(), fields)
            }
            _ => return None,
        })
    }

    fn product(
        &mut self,
        opcode: Opcode,
        shape: MatrixShape,
        controls: MatrixControls,
        fields: &Vector,
    ) -> Faulting {
        let (generation, geometry) = (self.generation(), Geometry::new(shape));
        let flushing = Flushing::of(shape.a, generation, self.mode());
        let [a, b, c] = encodings(shape, controls, generation, flushing);
        let rows = |n| self.rows(fields.src[n], fields.source_type(opcode.row(), n).dwords());
        let dst = self.rows(fields.dst, opcode.row().dst.dwords())?;
        let mut sources = vec![
            Source::new(Area::A, a, rows(0)?),
            Source::new(Area::B, b, rows(1)?),
        ];
        match shape.a {
            _ if shape.sparse => sources.push(indices(rows(2)?, geometry, controls)),
            Element::F8F6F4 => {
                for (n, area) in [Area::ScaleOfA, Area::ScaleOfB].into_iter().enumerate() {
                    sources.push(self.scales(area, controls.scale, n)?);
                }
            }
            Element::F64 if generation == Generation::Cdna2 && controls != Default::default() => {
                return Err(Fault::unsupported(
                    "cbsz, abid or blgp on gfx90a's double-precision MFMA, which lacks them",
                ));
            }
            Element::F64 => {}
            _ => [sources[0].lanes, sources[1].lanes] = broadcasts(geometry, controls)?,
        }
        let addend = if shape.sparse {
            fields.dst
        } else {
            fields.src[2]
        };
        sources.push(self.addend(addend, c, dst.len())?);

        let summation = match shape.a {
            Element::F64 => Summation::DoubleChain,
            Element::F32 => Summation::SingleChain,
            Element::I8 => Summation::IntegerDot,
            Element::F8F6F4 => Summation::ScaledDots,
            _ => Summation::Dot,
        };
        let saturates = generation >= Generation::Cdna3 && self.mode().has(Mode::FP16_OVERFLOW);
        let extra = self.add_product(Product {
            sources,
            dst,
            tiles: geometry.tiles(),
            terms: geometry.terms([a.bits(), b.bits()]),
            geometry,
            flushes_result: flushing.result,
            saturates,
        });
        let clamps = saturates && !matches!(shape.a, Element::F64 | Element::I8);
        let level = self.level();
        let handlers = [level.handler::<Stage>(), summation.handler(geometry, level)];
        for handler in handlers
            .into_iter()
            .chain(clamps.then_some(Handler::new(clamp_overflows)))
        {
            self.push(Op {
                extra,
                ..Op::new(handler)
            });
        }
        Ok(())
    }

    /// C, of `count` registers. A constant is the value of every element.
    fn addend(&mut self, operand: Operand, encoding: Encoding, count: usize) -> Faulting<Source> {
        let rows = if let Operand::Vgpr(_) | Operand::Agpr(_) = operand {
            self.rows(operand, count as u8)?
        } else {
            let is_double = matches!(encoding, Encoding::Double { .. });
            let ty = if is_double { Type::F64 } else { Type::F32 };
            let value = self.value(operand, ty)?;
            self.in_all_lanes(value, ty.dwords())
        };
        Ok(Source {
            count,
            ..Source::new(Area::C, encoding, rows)
        })
    }

    /// The scales of A or B: a chosen byte of a VGPR, the exponent of a scalar, or else one.
    fn scales(&mut self, area: Area, scale: Option<MatrixScale>, n: usize) -> Faulting<Source> {
        let value = match scale {
            Some(scale) => self.value(scale.src[n], Type::F32)?,
            None => Value::constant(1f32.to_bits()),
        };
        let start = match (value, scale) {
            (Value::Vector(_), Some(scale)) => {
                8 * usize::from(bit(scale.op_sel, n)) + 16 * usize::from(bit(scale.op_sel_hi, n))
            }
            _ => f32::FORMAT.fraction_bits as usize,
        };
        let rows = self.in_row(value).into();
        Ok(Source {
            start,
            count: 1,
            ..Source::new(area, Encoding::Exponent, rows)
        })
    }

    /// Temporary rows that hold a scalar, whatever EXEC is.
    fn in_all_lanes(&mut self, value: Value, dwords: u8) -> Rows {
        let rows = self.temporary(dwords);
        for dword in 0..dwords {
            let source = self.in_row(value.half(dword));
            self.push(Op {
                dst: [rows.at(dword.into()); 2],
                rows: [source; 3],
                ..Op::new(Handler::new(|wave, op, lanes, cx| {
                    *wave.row_mut(op.dst[0]) = *wave.row(op.rows[0]);
                    op.next(wave, lanes, cx)
                }))
            });
        }
        rows
    }

    fn swap_rows(&mut self, handler: Handler, fields: &Vector) -> Faulting {
        let (first, second) = (self.rows(fields.dst, 1)?, self.rows(fields.src[0], 1)?);
        self.push(Op {
            dst: [first.at(0), second.at(0)],
            extra: fields.op_sel.into(),
            ..Op::new(handler)
        });
        Ok(())
    }

    pub(super) fn transposing_read(&mut self, opcode: Opcode, fields: &DataShare) -> Faulting {
        let handler = match opcode {
            Opcode::DsReadB64TrB4 => self.level().handler::<Transpose<4, 16>>(),
            Opcode::DsReadB96TrB6 => self.level().handler::<Transpose<6, 16>>(),
            Opcode::DsReadB64TrB8 => self.level().handler::<Transpose<8, 8>>(),
            Opcode::DsReadB64TrB16 => self.level().handler::<Transpose<16, 4>>(),
            _ => return Err(no_semantics()),
        };
        let dwords = opcode.row().dst.dwords();
        let (dst, loaded) = (self.rows(fields.dst, dwords)?, self.temporary(dwords));
        let target = Target {
            address: Address::Lds(self.rows(fields.address, 1)?.at(0)),
            offset: fields.offset.into(),
            coherent: false,
        };
        let element = access::Element {
            bytes: 4 * dwords,
            signed: false,
        };
        self.transfer(target, Movement::Load(element, loaded));
        let each = |rows: Rows| -> [RowId; 3] { [0, 1, rows.len() - 1].map(|n| rows.at(n)) };
        self.push(Op {
            rows: each(loaded),
            high_rows: each(dst),
            ..Op::new(handler)
        });
        Ok(())
    }
}

/// The indices of a sparse A. Where a register has room for several sets, ABID chooses one.
fn indices(rows: Rows, geometry: Geometry, controls: MatrixControls) -> Source {
    let count = geometry.items()[0];
    let set = if controls.cbsz & 3 == 0 {
        controls.abid
    } else {
        0
    };
    Source {
        start: usize::from(set) * count * Encoding::Index.bits() % 32,
        count,
        ..Source::new(Area::Indices, Encoding::Index, rows)
    }
}

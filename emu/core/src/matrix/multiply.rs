//! Multiplies staged operands. Each element is summed in the same order on every SIMD level.

use std::marker::PhantomData;

use super::geometry::{Geometry, TILE_LANES, TILE_ROWS, Term, Tile};
use super::stage::Plain;
use super::{Area, Product};
use crate::float::Float;
use crate::op::{Cursor, Exit, Handler};
use crate::simd::{Group, LANES, Lanes, Level, Routine, Simd, each_lane, groups};
use crate::stepper::Context;
use crate::wave::Wave;

/// How the products of a row and a column are added to an element of C.
#[derive(Clone, Copy)]
pub(crate) enum Summation {
    SingleChain,
    DoubleChain,
    Dot,
    IntegerDot,
    ScaledDots,
}

impl Summation {
    /// The handler that multiplies product number `op.extra`, once it is staged.
    pub fn handler(self, geometry: Geometry, level: Level) -> Handler {
        macro_rules! handler {
            ($sum:ty $(, $form:ident)*) => {
                match form_of(geometry) {
                    $($form => level.handler::<Multiply<$sum, $form>>(),)*
                    _ => level.handler::<Multiply<$sum, ONE_BLOCK>>(),
                }
            };
        }
        match self {
            Summation::SingleChain => handler!(Chain<f32>, FOUR_BLOCKS),
            Summation::DoubleChain => handler!(Chain<f64>, FOUR_BLOCKS),
            Summation::Dot => handler!(Dot, FOUR_BLOCKS, SPARSE),
            Summation::IntegerDot => handler!(IntegerDot, FOUR_BLOCKS, SPARSE),
            Summation::ScaledDots => handler!(ScaledDots),
        }
    }
}

/// Which elements of A and B meet in a tile.
type Form = u8;
const ONE_BLOCK: Form = 0;
const FOUR_BLOCKS: Form = 1;
const SPARSE: Form = 2;

fn form_of(geometry: Geometry) -> Form {
    match geometry.size {
        _ if geometry.sparse => SPARSE,
        TILE_LANES.. => ONE_BLOCK,
        _ => FOUR_BLOCKS,
    }
}

/// One row of a tile.
type Strip<T> = [T; TILE_LANES];

/// All of a tile, row after row.
type Values<T> = [T; LANES];

#[inline(always)]
fn flat<T: Copy>(rows: [Strip<T>; TILE_ROWS]) -> Values<T> {
    *rows.as_flattened().first_chunk().expect("4 × 16 is 64")
}

trait Number: Float + Plain + Default {
    const DWORDS: usize = size_of::<Self>() / 4;

    fn fuse(simd: impl Simd, a: Strip<Self>, b: Strip<Self>, c: Strip<Self>) -> Strip<Self>;

    /// The low and the high dwords.
    fn dwords(simd: impl Simd, values: &Values<Self>) -> [Lanes; 2];
}

impl Number for f32 {
    #[inline(always)]
    fn fuse(simd: impl Simd, a: Strip<f32>, b: Strip<f32>, c: Strip<f32>) -> Strip<f32> {
        simd.fused_singles(a, b, c)
    }

    #[inline(always)]
    fn dwords(_: impl Simd, values: &Values<f32>) -> [Lanes; 2] {
        [each_lane(|lane| values[lane].to_bits()), [0; LANES]]
    }
}

impl Number for f64 {
    #[inline(always)]
    fn fuse(simd: impl Simd, a: Strip<f64>, b: Strip<f64>, c: Strip<f64>) -> Strip<f64> {
        simd.fused_doubles(a, b, c)
    }

    #[inline(always)]
    fn dwords(simd: impl Simd, values: &Values<f64>) -> [Lanes; 2] {
        simd.split::<true>(&each_lane(|lane| values[lane].to_bits()))
    }
}

/// An array with an element for each row of a tile. A loop might not be unrolled.
macro_rules! rows {
    (|$row:ident| $value:expr) => {
        rows!($row, $value, 0 1 2 3)
    };
    ($row:ident, $value:expr, $($number:literal)*) => {
        [$({ let $row: usize = $number; $value }),*]
    };
}

/// The staged operands, as one tile sees them.
#[derive(Clone, Copy)]
struct Operands<'a, T> {
    staged: &'a [T],
    tile: &'a Tile,
    form: Form,
}

impl<T: Number> Operands<'_, T> {
    /// The numbers from a place on, which is the sum of a tile's part and a term's.
    #[inline(always)]
    fn strip(&self, area: Area, of_tile: u16, of_term: usize) -> &Strip<T> {
        // No place is this large. Saying so leaves no bounds check in the loop over terms.
        const PLACES: usize = 32 * LANES;
        let from = &self.staged[area.at::<T>(of_tile.into())..][..PLACES + TILE_LANES];
        from[of_term % PLACES..]
            .first_chunk()
            .expect("a staged place")
    }

    #[inline(always)]
    fn addends(&self, row: usize) -> Strip<T> {
        *self.strip(Area::C, 0, self.tile.rows[row].into())
    }

    /// The two factors of one term, for each lane of a row.
    #[inline(always)]
    fn factors(&self, term: Term, row: usize) -> [Strip<T>; 2] {
        let (tile, in_a, mut in_b) = (self.tile, usize::from(term.a), usize::from(term.b));
        if self.form == SPARSE {
            in_b += LANES * self.strip(Area::Indices, tile.a, in_a)[row].raw() as usize;
        }
        let column = self.strip(Area::A, tile.a, in_a);
        let mut a = [column[row]; TILE_LANES];
        if self.form == FOUR_BLOCKS {
            for (lane, a) in a.iter_mut().enumerate() {
                *a = column[lane / TILE_ROWS * TILE_ROWS + row];
            }
        }
        [a, *self.strip(Area::B, tile.b, in_b)]
    }

    /// Adds the terms to `sums` in order, each by one fused multiply-add.
    #[inline(always)]
    fn chain(&self, simd: impl Simd, mut sums: [Strip<T>; TILE_ROWS], terms: &[Term]) -> Values<T> {
        for &term in terms {
            sums = rows!(|row| {
                let [a, b] = self.factors(term, row);
                T::fuse(simd, a, b, sums[row])
            });
        }
        flat(sums)
    }

    #[inline(always)]
    fn dot(&self, simd: impl Simd, terms: &[Term]) -> Values<T> {
        self.chain(simd, [[T::zero(); TILE_LANES]; TILE_ROWS], terms)
    }

    #[inline(always)]
    fn c(&self) -> Values<T> {
        flat(rows!(|row| self.addends(row)))
    }
}

/// Hosts differ in the NaNs that they give, so every one becomes the default.
#[inline(always)]
fn finished<T: Number>(mut values: Values<T>, product: &Product) -> Values<T> {
    if product.flushes_result {
        values = each_lane(|lane| values[lane].flushed());
    }
    each_lane(|lane| {
        if values[lane].nan() {
            T::default_nan()
        } else {
            values[lane]
        }
    })
}

trait Sum {
    /// What carries the elements of all operands.
    type Number: Number;

    fn tile(
        simd: impl Simd,
        operands: Operands<Self::Number>,
        product: &Product,
    ) -> Values<Self::Number>;
}

/// Starts from C, and rounds after every term.
struct Chain<T>(PhantomData<T>);

impl<T: Number> Sum for Chain<T> {
    type Number = T;

    #[inline(always)]
    fn tile(simd: impl Simd, operands: Operands<T>, product: &Product) -> Values<T> {
        let c = rows!(|row| operands.addends(row));
        finished(operands.chain(simd, c, &product.terms), product)
    }
}

/// Adds C last, so that a large C does not swallow small terms one by one.
struct Dot;

impl Sum for Dot {
    type Number = f32;

    #[inline(always)]
    fn tile(simd: impl Simd, operands: Operands<f32>, product: &Product) -> Values<f32> {
        let (dot, c) = (operands.dot(simd, &product.terms), operands.c());
        finished(each_lane(|lane| dot[lane] + c[lane]), product)
    }
}

/// At most 64 products of bytes sum to at most 2²⁰, so singles hold every partial sum exactly.
/// Those of C and D only carry the bits of integers.
struct IntegerDot;

impl Sum for IntegerDot {
    type Number = f32;

    #[inline(always)]
    fn tile(simd: impl Simd, operands: Operands<f32>, product: &Product) -> Values<f32> {
        // Near this number, the last place is worth one. Unlike a cast, this vectorises.
        const RULER: f32 = (3 << 22) as f32;
        let (dot, c) = (operands.dot(simd, &product.terms), operands.c());
        let dot = |lane: usize| (dot[lane] + RULER).to_bits() as i32 - RULER.to_bits() as i32;
        let c = |lane: usize| c[lane].to_bits() as i32;
        if product.saturates {
            each_lane(|lane| f32::from_bits(c(lane).saturating_add(dot(lane)) as u32))
        } else {
            each_lane(|lane| f32::from_bits(c(lane).wrapping_add(dot(lane)) as u32))
        }
    }
}

/// Adds to C a dot product for each 32 terms, times the scales of its row and its column.
struct ScaledDots;

impl Sum for ScaledDots {
    type Number = f32;

    #[inline(always)]
    fn tile(simd: impl Simd, operands: Operands<f32>, product: &Product) -> Values<f32> {
        let (tile, mut sums) = (operands.tile, operands.c());
        for (index, terms) in product.terms.as_chunks::<32>().0.iter().enumerate() {
            let lanes = index * product.geometry.size;
            let of_a = operands.strip(Area::ScaleOfA, tile.a, lanes);
            let of_b = operands.strip(Area::ScaleOfB, tile.b, lanes);
            let dot = operands.dot(simd, terms);
            let (of_a, of_b) = (flat(rows!(|row| [of_a[row]; _])), flat([*of_b; _]));
            // Doubles hold the scaled value exactly, and rounding such a sum twice does no harm.
            sums = each_lane(|lane| {
                let scaled = dot[lane].widen() * of_a[lane].widen() * of_b[lane].widen();
                (sums[lane].widen() + scaled) as f32
            });
        }
        finished(sums, product)
    }
}

/// Dword `index` of the 16 elements of D from `place` on.
#[inline(always)]
fn result<'w, T: Number>(
    wave: &'w mut Wave,
    product: &Product,
    place: u16,
    index: usize,
) -> &'w mut Group {
    let place = usize::from(place);
    let row = wave.row_mut(product.dst.at(place / LANES * T::DWORDS + index));
    &mut row.as_chunks_mut().0[place % LANES / TILE_LANES]
}

struct Multiply<T, const FORM: Form>(PhantomData<T>);

impl<T: Sum, const FORM: Form> Routine for Multiply<T, FORM> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let product = &cx.block().products[op.extra as usize];
        let (staged, form) = (&*cx.staging.numbers(), FORM);
        for tile in &product.tiles {
            let values = T::tile(simd, Operands { staged, tile, form }, product);
            let dwords = Number::dwords(simd, &values);
            for (index, dwords) in dwords[..T::Number::DWORDS].iter().enumerate() {
                for (row, strip) in groups(dwords).iter().enumerate() {
                    *result::<T::Number>(wave, product, tile.rows[row], index) = *strip;
                }
            }
        }
        op.next(wave, lanes, cx)
    }
}

/// Follows a multiplication of singles. An infinity that no operand brought becomes finite.
pub(crate) fn clamp_overflows(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
    let product = &cx.block().products[op.extra as usize];
    let (staged, form) = (&*cx.staging.numbers(), form_of(product.geometry));
    for tile in &product.tiles {
        let operands = Operands { staged, tile, form };
        for (row, place) in tile.rows.into_iter().enumerate() {
            for (lane, bits) in result::<f32>(wave, product, place, 0)
                .iter_mut()
                .enumerate()
            {
                let finite = |strip: Strip<f32>| strip[lane].is_finite();
                let finite_term = |&term| operands.factors(term, row).into_iter().all(finite);
                let value = f32::from_bits(*bits);
                if value.is_infinite()
                    && finite(operands.addends(row))
                    && product.terms.iter().all(finite_term)
                {
                    *bits = f32::MAX.copysign(value).to_bits();
                }
            }
        }
    }
    op.next(wave, lanes, cx)
}

//! Operators and conversions, against the host's.

use gcnemu_expression::Format;
use proptest::prelude::*;

use crate::mock::{Wave, seeded};

/// Of every size, and often at an edge.
fn bits() -> impl Strategy<Value = u64> {
    let edges = prop::sample::select(&[0, 1, u64::MAX, 1 << 31, 1 << 63, (1 << 63) - 1][..]);
    prop_oneof![
        edges,
        any::<u64>(),
        (any::<u64>(), 0..64).prop_map(|(bits, shift)| bits >> shift)
    ]
}

/// Operands of two C types, which C brings to the host's type `$common`.
macro_rules! integers {
    ($($test:ident: $left:literal $l:ty, $right:literal $r:ty => $common:ty;)*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast)]
        fn $test() {
            let wave = Wave::new();
            proptest!(seeded(200), |(x in bits(), y in bits())| {
                let (a, b) = (x as $l as $common, y as $r as $common);
                let (quotient, remainder) = (b != 0).then(|| (a.wrapping_div(b), a.wrapping_rem(b))).unzip();
                for (sign, wanted) in [
                    ("+", Some(a.wrapping_add(b))), ("-", Some(a.wrapping_sub(b))),
                    ("*", Some(a.wrapping_mul(b))), ("/", quotient), ("%", remainder),
                    ("&", Some(a & b)), ("|", Some(a | b)), ("^", Some(a ^ b)),
                    ("<", Some((a < b).into())), (">=", Some((a >= b).into())),
                    ("==", Some((a == b).into())), ("&&", Some((a != 0 && b != 0).into())),
                ] {
                    let text = format!("({}){x} {sign} ({}){y}", $left, $right);
                    let got = wave.value(&text).ok().map(|value| value.text(0, Format::Natural));
                    prop_assert_eq!(got, wanted.map(|number| number.to_string()), "{}", text);
                }
                let count = y % u64::from(<$common>::BITS);
                for (sign, wanted) in [("<<", a << count), (">>", a >> count)] {
                    let text = format!("({}){x} {sign} {count}", $left);
                    prop_assert_eq!(wave.show(&text, Format::Natural), wanted.to_string(), "{}", text);
                }
            });
        }
    )*};
}

integers! {
    narrow_integers_become_int: "uchar" u8, "short" i16 => i32;
    ints: "int" i32, "int" i32 => i32;
    unsigned_wins_at_one_size: "unsigned" u32, "int" i32 => u32;
    the_wider_wins: "long" i64, "uint32_t" u32 => i64;
    unsigned_longs: "unsigned long" u64, "char" i8 => u64;
}

#[test]
fn floats_and_conversions() {
    let wave = Wave::new();
    proptest!(seeded(400), |(x in bits(), y in bits())| {
        let (a, b) = (f32::from_bits(x as u32), f32::from_bits(y as u32));
        let (c, d) = (f64::from_bits(x), f64::from_bits(y));
        let singles = [("A + B", a + b), ("A - B", a - b), ("A * B", a * b), ("A / B", a / b), ("-A", -a), ("(float)C", c as f32), ("(float)X", x as f32), ("A + (long)X", a + x as i64 as f32)];
        let doubles = [("C + D", c + d), ("C / D", c / d), ("A * D", f64::from(a) * d), ("(double)X", x as f64)];
        let integers = [("(int)A", (a as i32).into()), ("(long)C", c as i64), ("(ushort)A", (a as u16).into()), ("A <= B", (a <= b).into()), ("C != D", (c != d).into())];
        let cases = (singles.map(|(text, wanted)| (text, format!("{wanted:?}"))).into_iter())
            .chain(doubles.map(|(text, wanted)| (text, format!("{wanted:?}"))))
            .chain(integers.map(|(text, wanted): (_, i64)| (text, wanted.to_string())));
        for (shape, wanted) in cases {
            let text = (shape.replace('A', "((u32)X).f32").replace('B', "((u32)Y).f32"))
                .replace('C', "X.f64").replace('D', "Y.f64")
                .replace('X', &format!("{x}ul")).replace('Y', &format!("{y}ul"));
            prop_assert_eq!(wave.show(&text, Format::Natural), wanted, "{}", text);
        }
    });
}

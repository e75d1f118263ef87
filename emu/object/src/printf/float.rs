//! The digits of `%f`, `%e`, `%g` and `%a`, as C99 defines them.

/// The value of a half, a float or a double.
pub fn widen(bits: u64, size: usize) -> Option<f64> {
    let magnitude = match size {
        2 => match ((bits >> 10 & 0x1f) as i32, (bits & 0x3ff) as f64) {
            (0, fraction) => fraction / f64::from(1 << 24),
            (31, 0.0) => f64::INFINITY,
            (31, _) => f64::NAN,
            (exponent, fraction) => {
                (1024.0 + fraction) * f64::from(1 << exponent) / f64::from(1 << 25)
            }
        },
        4 => f32::from_bits(bits as u32).into(),
        8 => f64::from_bits(bits),
        _ => return None,
    };
    let negative = bits >> (8 * size - 1) != 0;
    Some(magnitude.copysign(if negative { -1.0 } else { 1.0 }))
}

/// Formats a value that is not negative, in lower case and without `0x`.
pub fn digits(value: f64, style: u8, precision: Option<usize>, alternative: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let decimals = precision.unwrap_or(6);
    let (mut mantissa, suffix) = match style {
        b'f' => (format!("{value:.decimals$}"), String::new()),
        b'e' => with_suffix(scientific(value, decimals)),
        b'g' => general(value, decimals.max(1), alternative),
        _ => hexadecimal(value, precision),
    };
    if alternative && !mantissa.contains('.') {
        mantissa.push('.');
    }
    mantissa + &suffix
}

fn scientific(value: f64, decimals: usize) -> (String, i32) {
    let text = format!("{value:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.into(), exponent.parse().unwrap_or_default())
}

fn with_suffix((mantissa, exponent): (String, i32)) -> (String, String) {
    (mantissa, format!("e{exponent:+03}"))
}

fn without_trailing_zeros(mantissa: &str) -> String {
    match mantissa.contains('.') {
        true => mantissa.trim_end_matches('0').trim_end_matches('.').into(),
        false => mantissa.into(),
    }
}

fn general(value: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let (mantissa, exponent) = scientific(value, significant - 1);
    let (mantissa, suffix) = match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => (format!("{value:.decimals$}"), String::new()),
        _ => with_suffix((mantissa, exponent)),
    };
    match keep_zeros {
        true => (mantissa, suffix),
        false => (without_trailing_zeros(&mantissa), suffix),
    }
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let (biased, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let (mut significand, exponent) = match (biased, fraction) {
        (0, 0) => (0, 0),
        (0, _) => (fraction, -1022),
        _ => (1 << 52 | fraction, biased as i64 - 1023),
    };
    let kept = precision.map_or(FRACTION_DIGITS, |digits| digits.min(FRACTION_DIGITS));
    let dropped = 4 * (FRACTION_DIGITS - kept);
    if dropped > 0 {
        // To nearest, ties to even.
        let odd = significand >> dropped & 1;
        significand = (significand + (1 << (dropped - 1)) - 1 + odd) >> dropped;
    }
    let digits = format!("{significand:0width$x}", width = kept + 1);
    let (whole, fraction) = digits.split_at(1);
    let mantissa = match precision {
        None => without_trailing_zeros(&format!("{whole}.{fraction}")),
        Some(0) => whole.into(),
        Some(precision) => format!("{whole}.{fraction:0<precision$}"),
    };
    (mantissa, format!("p{exponent:+}"))
}

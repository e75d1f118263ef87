//! A buffer as a PNG picture.

use std::io::{self, Write};

use gcnemu::{Error, Result};
use png::ColorType;

use super::array::Layout;
use super::element::{Element, Number};

/// libpng's default limit. It also bounds the rows that the encoder holds.
const MAX_SIDE: usize = 1_000_000;

/// The width, height and colours of the picture that `layout` makes.
pub fn format(layout: &Layout) -> Result<(u32, u32, ColorType)> {
    let (height, width, colour) = match layout.shape[..] {
        [height, width] | [height, width, 1] => (height, width, ColorType::Grayscale),
        [height, width, 3] => (height, width, ColorType::Rgb),
        [height, width, 4] => (height, width, ColorType::Rgba),
        _ => {
            return Err(
                Error::input(format!("{layout} is not the shape of a picture"))
                    .note("give rows and columns: u8:480x640 is grey, u8:480x640x3 RGB, x4 RGBA"),
            );
        }
    };
    if width.max(height) > MAX_SIDE {
        return Err(Error::input(format!(
            "a picture has at most {MAX_SIDE} pixels a side"
        )));
    }
    Ok((width as u32, height as u32, colour))
}

/// Writes u8 as it is, and spreads the finite values of any other type over 0 to 255.
pub fn write(out: &mut impl Write, layout: &Layout, bytes: &[u8]) -> io::Result<()> {
    let (width, height, colour) = format(layout).map_err(io::Error::other)?;
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(colour);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer()?;
    let element = layout.element;
    if element == Element::U8 {
        rows.write_all(bytes)?;
    } else {
        let (low, high) = (element.numbers(bytes).map(Number::to_f64))
            .filter(|value| value.is_finite())
            .fold((f64::MAX, f64::MIN), |(low, high), value| {
                (low.min(value), high.max(value))
            });
        for row in bytes.chunks(bytes.len() / height as usize) {
            let levels = (element.numbers(row))
                .map(|value| ((value.to_f64() - low) / (high - low) * 255.0).round() as u8);
            rows.write_all(&levels.collect::<Vec<u8>>())?;
        }
    }
    rows.finish()?;
    Ok(writer.finish()?)
}

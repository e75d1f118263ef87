//! The page's drawings, in SVG.

use std::io::{self, Write};

use super::html::Escaped;
use super::{Profile, grouped};
use crate::timeline::Activity;
use crate::unit::SIMDS;

/// Logarithmic, between two powers of ten.
struct Axis {
    powers: [i32; 2],
    pixels: [f64; 2],
}

impl Axis {
    fn around(low: f64, high: f64, pixels: [f64; 2]) -> Axis {
        let powers = [
            (low / 1.5).log10().floor() as i32,
            (high * 1.5).log10().ceil() as i32,
        ];
        Axis { powers, pixels }
    }

    fn at(&self, value: f64) -> f64 {
        let ([low, high], [from, to]) = (self.powers.map(f64::from), self.pixels);
        from + (to - from) * (value.log10() - low) / (high - low)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        (self.powers[0]..=self.powers[1]).map(|power| {
            let label = match power {
                -3..=6 => format!("{:.*}", (-power).max(0) as usize, 10f64.powi(power)),
                _ => format!("1e{power}"),
            };
            (self.at(10f64.powi(power)), label)
        })
    }
}

pub fn roofline(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let roofline = &profile.roofline;
    if roofline.flops == 0.0 {
        return writeln!(out, "<p>The kernel does no float arithmetic.");
    }
    let (peak, rate) = (
        roofline.peak_flops_per_second / 1e9,
        roofline.flops / profile.seconds / 1e9,
    );
    let (intensity, memory) = (
        roofline.flops / roofline.bytes_beyond_l2.max(1.0),
        roofline.memory_bytes_per_second / 1e9,
    );
    let ridge = peak / memory;
    let x = Axis::around(
        intensity.min(ridge / 10.0),
        intensity.max(ridge * 3.0),
        [70.0, 540.0],
    );
    let least = 10f64.powi(x.powers[0]);
    let y = Axis::around(rate.min(least * memory), peak, [230.0, 10.0]);
    writeln!(
        out,
        "<svg class=roofline viewBox='0 0 560 275' role=img aria-label=Roofline>"
    )?;
    for (at, label) in x.ticks() {
        writeln!(
            out,
            "<path class=grid d='M{at:.1} 10V230'/><text x={at:.1} y=246 text-anchor=middle>{label}</text>"
        )?;
    }
    for (at, label) in y.ticks() {
        writeln!(
            out,
            "<path class=grid d='M70 {at:.1}H540'/><text x=65 y={:.1} text-anchor=end>{label}</text>",
            at + 4.0
        )?;
    }
    let last_level = roofline
        .last_level_bytes_per_second
        .map(|it| (it / 1e9, "roof cached"));
    for (bandwidth, class) in [(memory, "roof")].into_iter().chain(last_level) {
        let (start, corner, top) = (y.at(least * bandwidth), x.at(peak / bandwidth), y.at(peak));
        writeln!(
            out,
            "<path class='{class}' d='M70 {start:.1}L{corner:.1} {top:.1}H540'/>"
        )?;
    }
    writeln!(
        out,
        "<circle cx={:.1} cy={:.1} r=5 />",
        x.at(intensity),
        y.at(rate)
    )?;
    writeln!(
        out,
        "<text x=305 y=268 text-anchor=middle>FLOP for each byte beyond L2</text>"
    )?;
    writeln!(
        out,
        "<text transform='translate(12 120) rotate(-90)' text-anchor=middle>GFLOP/s</text></svg>"
    )?;
    let dashes =
        last_level.map(|it| format!(", or dashed the last-level cache's {:.0} GB/s", it.0));
    writeln!(
        out,
        "<p class=note>{rate:.1} GFLOP/s at {intensity:.2} FLOP a byte. The roof is {peak:.0} GFLOP/s for this mix of float instructions, and memory's {memory:.0} GB/s{}.",
        dashes.unwrap_or_default()
    )
}

pub fn timeline(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    const LEFT: f64 = 60.0;
    const WIDTH: f64 = 1100.0;
    const ROW: usize = 9;
    let spans = &profile.timeline.spans;
    let end = spans.iter().map(|span| span.end).max().unwrap_or(0).max(1);
    let depth = (spans
        .iter()
        .map(|span| span.slot / SIMDS + 1)
        .max()
        .unwrap_or(1))
    .max(2);
    let top = |slot: usize| (slot % SIMDS * (depth + 1) + slot / SIMDS) * ROW;
    let (x, bottom) = (
        |cycles: u64| LEFT + WIDTH * cycles as f64 / end as f64,
        SIMDS * (depth + 1) * ROW,
    );
    writeln!(
        out,
        "\n<svg class=timeline viewBox='0 0 1200 {}' role=img aria-label='Wave timeline'>",
        bottom + 16
    )?;
    for simd in 0..SIMDS {
        writeln!(
            out,
            "<text x=0 y={}>SIMD {simd}</text>",
            top(simd) + depth * ROW / 2 + 4
        )?;
    }
    for cycles in (0..=5).map(|fifths| end * fifths / 5) {
        let (at, label) = (x(cycles), grouped(cycles));
        writeln!(
            out,
            "<path class=grid d='M{at:.1} 0V{bottom}'/><text x={at:.1} y={} text-anchor=middle>{label}</text>",
            bottom + 12
        )?;
    }
    for span in spans {
        let (class, title) = match span.what {
            Activity::Wave {
                workgroup: [x, y, z],
                wave,
            } => ("issuing", format!("workgroup ({x}, {y}, {z}), wave {wave}")),
            Activity::Stall(stall, pc) => (stall.key(), format!("{pc:#x}")),
        };
        let (left, width) = (x(span.start), x(span.end) - x(span.start));
        writeln!(
            out,
            "<rect class={class} x={left:.2} y={} width={width:.2} height={}><title>{}</title></rect>",
            top(span.slot),
            ROW - 1,
            Escaped(&title)
        )?;
    }
    let extent = if profile.timeline.cut_at.is_some() {
        "The first cycles"
    } else {
        "The cycles that were timed"
    };
    writeln!(
        out,
        "</svg>\n<p class=note>{extent} in compute unit 0, with a row for each wave slot."
    )
}

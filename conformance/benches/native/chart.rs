//! A bar for each ratio, on a logarithmic axis that has 1 in the middle.

const MIDDLE: f64 = 390.0;
const DOUBLING: f64 = 58.0;
const TOP: usize = 56;
const ROW: usize = 20;

fn position(ratio: f64) -> f64 {
    MIDDLE + DOUBLING * ratio.log2().clamp(-4.0, 4.0)
}

fn bar(row: usize, name: &str, ratio: f64) -> String {
    let (y, end) = (TOP + ROW * row, position(ratio));
    let (colour, label, anchor) = match ratio <= 1.0 {
        true => ("#2a7f62", end - 5.0, "end"),
        false => ("#b5651d", end + 5.0, "start"),
    };
    let (left, width, baseline) = (end.min(MIDDLE), (end - MIDDLE).abs(), y + 12);
    format!(
        "<text x='12' y='{baseline}'>{name}</text>\
         <rect x='{left:.0}' y='{y}' width='{width:.0}' height='15' fill='{colour}'/>\
         <text x='{label:.0}' y='{baseline}' text-anchor='{anchor}'>{ratio:.2}</text>\n"
    )
}

pub fn svg(title: &str, ratios: &[(&str, f64)]) -> String {
    let bottom = TOP + ROW * ratios.len();
    let tick = |ratio: f64| {
        let x = position(ratio);
        format!(
            "<path d='M{x} {}V{bottom}' stroke='#ddd'/><text x='{x}' y='{}' text-anchor='middle'>{ratio}×</text>\n",
            TOP - 6,
            TOP - 10
        )
    };
    let ticks = [0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0].map(tick).concat();
    let bars: String = (0..)
        .zip(ratios)
        .map(|(row, &(name, ratio))| bar(row, name, ratio))
        .collect();
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='680' height='{}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='12' y='22' font-size='14'>{title}</text>\n{ticks}{bars}</svg>\n",
        bottom + 10
    )
}

//! A value in all 64 lanes.

/// Cells wider than this are not worth a grid.
pub const WIDEST: usize = 26;

pub struct Grid {
    pub texts: Vec<String>,
    pub active: u64,
    pub changed: u64,
}

impl Grid {
    pub fn width(&self) -> usize {
        self.texts
            .iter()
            .map(|it| it.chars().count())
            .max()
            .unwrap_or(0)
    }

    pub fn rows(&self, has_colour: bool) -> Vec<String> {
        let brackets = if has_colour || self.active == u64::MAX {
            0
        } else {
            2
        };
        let width = self.width() + brackets;
        let columns = if width <= 12 { 8 } else { 4 };
        let cell = |lane: usize| {
            let (text, is_active) = (&self.texts[lane], self.active >> lane & 1 != 0);
            let mark = if self.changed >> lane & 1 != 0 {
                '*'
            } else {
                ' '
            };
            match (has_colour, is_active, mark) {
                (true, false, _) => format!(" \x1b[2m{text:>width$}\x1b[0m{mark}"),
                (true, _, '*') => format!(" \x1b[1m{text:>width$}\x1b[0m{mark}"),
                (false, false, _) => format!(" {:>width$}{mark}", format!("({text})")),
                _ => format!(" {text:>width$}{mark}"),
            }
        };
        let row = |first: usize| {
            let cells = String::from_iter((first..first + columns).map(cell));
            format!("{:>6}{}", format!("[{first}]"), cells.trim_end())
        };
        (0..64).step_by(columns).map(row).collect()
    }
}

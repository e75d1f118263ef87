//! A profile for the terminal.

use std::cmp::Reverse;
use std::fmt;

use gcnemu_device::Limiter;
use gcnemu_object::source::read_lines;

use super::{Profile, Stalls, duration, grouped, percent, printable};

/// Shares below this are left out.
const NOTABLE: f64 = 0.005;
const WORST_PLACES: usize = 5;

fn list(shares: impl IntoIterator<Item = (&'static str, f64)>) -> String {
    let shares = shares
        .into_iter()
        .map(|(name, share)| format!("{name} {}", percent(share)));
    Some(Vec::from_iter(shares).join(", "))
        .filter(|it| !it.is_empty())
        .unwrap_or("none".into())
}

fn largest_first(shares: impl IntoIterator<Item = (&'static str, f64)>) -> String {
    let mut shares = Vec::from_iter(shares.into_iter().filter(|it| it.1 >= NOTABLE));
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    list(shares)
}

impl Profile {
    pub(super) fn headline(&self) -> String {
        let mark = if self.extrapolated {
            " (extrapolated)"
        } else {
            ""
        };
        format!(
            "{} on {}{mark}: {}, {} cycles at {:.0} MHz",
            self.kernel,
            self.device,
            duration(self.seconds),
            grouped(self.cycles),
            self.clock_mhz
        )
    }

    pub(super) fn facts(&self) -> [(&'static str, String); 9] {
        let occupancy = &self.occupancy;
        let limit = match occupancy.limiter {
            Limiter::WaveSlots => String::new(),
            limiter => format!(", limited by {limiter}"),
        };
        let stalls = self
            .stalls
            .iter()
            .map(|(stall, cycles)| (stall.cause(), self.share_of_waves(cycles)));
        [
            (
                "Launch",
                format!(
                    "{} workgroups on {} of {} compute units, {} instructions; fixed cost {}",
                    grouped(self.workgroups),
                    occupancy.compute_units_used,
                    occupancy.compute_units,
                    grouped(self.instructions),
                    duration(self.launch_seconds)
                ),
            ),
            (
                "Occupancy",
                format!(
                    "{} of {} waves on a SIMD{limit}; {:.1} achieved",
                    occupancy.waves_per_simd,
                    occupancy.most_waves_per_simd,
                    occupancy.achieved_waves_per_simd
                ),
            ),
            ("Utilisation", largest_first(self.utilisation.named())),
            ("Cache hits", list(self.hit_rates.named())),
            (
                "Bank conflicts",
                format!("{} of LDS's cycles", percent(self.bank_conflicts)),
            ),
            (
                "Uncoalesced",
                format!("{} of L1's cycles", percent(self.uncoalesced)),
            ),
            (
                "Divergence",
                format!(
                    "{} of the vector ALU's lanes are idle",
                    percent(self.divergence)
                ),
            ),
            (
                "Rates",
                format!(
                    "{:.1} GFLOP/s, {:.1} GB/s beyond L2",
                    self.roofline.flops / self.seconds / 1e9,
                    self.roofline.bytes_beyond_l2 / self.seconds / 1e9
                ),
            ),
            ("Waves wait for", largest_first(stalls)),
        ]
    }

    fn worst<'p, T>(&self, places: &'p [T], stalls: fn(&T) -> &Stalls) -> Vec<(&'p T, String)> {
        let share = |place: &T| self.share_of_waves(stalls(place).total());
        let mut places = Vec::from_iter(places.iter().filter(|it| share(it) >= NOTABLE));
        places.sort_by_key(|it| Reverse(stalls(it).total()));
        let lead = |it: &T| {
            format!(
                "{:>14} {:>4}  {:<17}",
                grouped(stalls(it).total()),
                percent(share(it)),
                stalls(it).longest().0.cause()
            )
        };
        places
            .into_iter()
            .take(WORST_PLACES)
            .map(|it| (it, lead(it)))
            .collect()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}\n", printable(&self.headline()), self.bottleneck)?;
        for (name, fact) in self.facts() {
            writeln!(f, "  {name:<16}{fact}")?;
        }
        let heading = |what| format!("\n  Stall cycles       mostly for         {what}");
        let lines = self.worst(&self.lines, |it| &it.stalls);
        if !lines.is_empty() {
            writeln!(f, "{}", heading("Line"))?;
        }
        for (line, lead) in lines {
            let source = read_lines(&line.path).unwrap_or_default();
            let text = source
                .get(line.line as usize - 1)
                .map_or("", |it| it.trim());
            let place = format!("{}:{}  {text:.80}", line.file, line.line);
            writeln!(f, "{lead}  {}", printable(place.trim_end()))?;
        }
        let instructions = self.worst(&self.code, |it| &it.stalls);
        if !instructions.is_empty() {
            writeln!(f, "{}", heading("Instruction"))?;
        }
        for (it, lead) in instructions {
            let line = it.line.map(|line| format!("  (line {line})"));
            writeln!(
                f,
                "{lead}  {:#x}  {}{}",
                it.pc,
                it.instruction,
                line.unwrap_or_default()
            )?;
        }
        if !self.notes.is_empty() {
            writeln!(f)?;
        }
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "{}", printable(note)))
    }
}

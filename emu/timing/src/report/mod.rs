//! A launch's profile as data, and its forms for people. The field names are those of `--json`.

mod bottleneck;
mod charts;
mod code;
pub mod html;
pub mod perfetto;
mod summary;
mod text;

use gcnemu_device::{Card, Figures, Limiter, Limits, Occupancy, WAVE_SIZE};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

pub use code::{Instruction, Line};
pub use summary::{Brief, Summary};

use crate::memory::bytes_per_cycle;
use crate::sample::{Estimate, Timed};
use crate::step::{TURN, Unit};
use crate::tally::{Count, Stall, Tally};
use crate::timeline::Timeline;
use crate::unit::SIMDS;

/// Above this share of time in multiply-adds, a card's clock begins to fall.
const THROTTLING_LOAD: f64 = 0.5;

#[derive(Clone, Debug, Serialize)]
pub struct Profile {
    pub kernel: String,
    pub device: String,
    pub extrapolated: bool,
    /// These two include the launch's fixed cost.
    pub cycles: u64,
    pub seconds: f64,
    pub launch_seconds: f64,
    pub clock_mhz: f64,
    pub bottleneck: String,
    pub workgroups: u64,
    pub timed_workgroups: u64,
    /// Whether there is a sign that the sample is unlike the rest.
    pub rough: bool,
    pub instructions: u64,
    pub occupancy: Occupation,
    pub utilisation: Utilisation,
    pub hit_rates: HitRates,
    /// The share of LDS's cycles, and of L1's, that better addresses would save.
    pub bank_conflicts: f64,
    pub uncoalesced: f64,
    /// The share of lanes that vector instructions leave idle.
    pub divergence: f64,
    pub roofline: Roofline,
    /// The cycles of all waves together.
    pub wave_cycles: u64,
    pub stalls: Stalls,
    pub notes: Vec<String>,
    pub lines: Vec<Line>,
    pub code: Vec<Instruction>,
    #[serde(skip)]
    pub timeline: Timeline,
}

#[derive(Clone, Debug, Serialize)]
pub struct Occupation {
    pub waves_per_simd: u32,
    pub most_waves_per_simd: u32,
    #[serde(serialize_with = "as_text")]
    pub limiter: Limiter,
    /// On average over the launch, in the compute units that get work.
    pub achieved_waves_per_simd: f64,
    pub compute_units_used: u32,
    pub compute_units: u32,
}

/// Shares of what could be done while the kernel runs: the first five by the compute units that get
/// work, and the others by the whole card.
#[derive(Clone, Debug, Serialize)]
pub struct Utilisation {
    pub vector: f64,
    pub matrix: f64,
    pub scalar: f64,
    pub lds: f64,
    pub l1: f64,
    pub l2: f64,
    pub last_level: f64,
    pub memory: f64,
    pub dispatch: f64,
    /// Of the line that has the most.
    pub atomics: f64,
}

/// Of reads, by the line. `None` where there were none.
#[derive(Clone, Debug, Serialize)]
pub struct HitRates {
    pub l1: Option<f64>,
    pub l2: Option<f64>,
    pub last_level: Option<f64>,
    pub scalar: Option<f64>,
    pub instruction: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Roofline {
    pub flops: f64,
    pub bytes_beyond_l2: f64,
    /// If the card did nothing but this kernel's mix of float instructions, with all lanes active.
    pub peak_flops_per_second: f64,
    pub memory_bytes_per_second: f64,
    pub last_level_bytes_per_second: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stalls([u64; Stall::ALL.len()]);

impl Serialize for Stalls {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.len()))?;
        self.iter()
            .try_for_each(|(stall, cycles)| map.serialize_entry(stall.key(), &cycles))?;
        map.end()
    }
}

fn as_text<S: Serializer>(limiter: &Limiter, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(limiter)
}

impl Stalls {
    fn of(tally: &Tally<f64>) -> Stalls {
        Stalls(tally.stalls.map(|cycles| cycles.round() as u64))
    }

    fn iter(&self) -> impl Iterator<Item = (Stall, u64)> {
        Stall::ALL.into_iter().zip(self.0)
    }

    fn total(&self) -> u64 {
        self.0.into_iter().fold(0, u64::saturating_add)
    }

    fn longest(&self) -> (Stall, u64) {
        self.iter()
            .max_by_key(|it| it.1)
            .unwrap_or((Stall::Busy, 0))
    }
}

impl Utilisation {
    fn new(
        all: &Tally<f64>,
        timed: &Timed,
        units: f64,
        cycles: f64,
        figures: &Figures,
    ) -> Utilisation {
        let waves = timed.workgroups as f64 * timed.waves_per_workgroup as f64;
        let of = |done: f64, in_a_cycle: f64| share(done, in_a_cycle * cycles);
        let of_bytes =
            |count, gb_per_second| of(all[count], bytes_per_cycle(gb_per_second, figures));
        Utilisation {
            vector: of(all[Count::VectorCycles], SIMDS as f64 * units),
            matrix: of(all[Count::MatrixCycles], SIMDS as f64 * units),
            scalar: of(all[Count::ScalarCycles], SIMDS as f64 * units),
            lds: of(all[Count::LdsCycles], units * figures.lds_share),
            l1: of(all[Count::L1Cycles], units),
            l2: of_bytes(Count::L2Bytes, figures.l2_gb_per_second),
            last_level: match figures.has_last_level() {
                true => of_bytes(Count::BytesBeyondL2, figures.last_level_gb_per_second),
                false => 0.0,
            },
            memory: of_bytes(Count::MemoryBytes, figures.memory_gb_per_second),
            dispatch: of(waves, figures.waves_per_cycle),
            atomics: share(timed.contention.timed, timed.end as f64),
        }
    }

    fn named(&self) -> [(&'static str, f64); 10] {
        [
            ("vector ALU", self.vector),
            ("matrix ALU", self.matrix),
            ("scalar ALU", self.scalar),
            ("LDS", self.lds),
            ("L1", self.l1),
            ("L2", self.l2),
            ("last level", self.last_level),
            ("memory", self.memory),
            ("dispatch", self.dispatch),
            ("atomics", self.atomics),
        ]
    }
}

impl HitRates {
    fn new(all: &Tally<f64>, figures: &Figures) -> HitRates {
        let rate =
            |misses, lookups| (all[lookups] > 0.0).then(|| 1.0 - share(all[misses], all[lookups]));
        HitRates {
            l1: rate(Count::L1Misses, Count::L1Lookups),
            l2: rate(Count::L2Misses, Count::L2Reads),
            last_level: rate(Count::LastLevelMisses, Count::L2Misses)
                .filter(|_| figures.has_last_level()),
            scalar: rate(Count::ScalarMisses, Count::ScalarLookups),
            instruction: rate(Count::FetchMisses, Count::FetchLookups),
        }
    }

    fn named(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let names = ["L1", "L2", "last level", "scalar", "instruction"];
        let rates = [
            self.l1,
            self.l2,
            self.last_level,
            self.scalar,
            self.instruction,
        ];
        names
            .into_iter()
            .zip(rates)
            .filter_map(|(name, rate)| Some((name, rate?)))
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 {
        (part / whole).clamp(0.0, 1.0)
    } else {
        0.0
    }
}

/// What follows from the tallies and the kind of each instruction.
#[derive(Default)]
struct Totals {
    all: Tally<f64>,
    issue_cycles: f64,
    lanes: f64,
    active_lanes: f64,
    flops: f64,
    possible_flops: f64,
    float_cycles: f64,
    /// Of multiply-adds and matrix products, which draw the most power.
    hot_cycles: f64,
}

impl Totals {
    fn new(timed: &Timed, scale: f64) -> Totals {
        let mut totals = Totals::default();
        for (step, tally) in timed.steps.iter().zip(&timed.tallies) {
            totals.all.add(tally, scale);
            let (count, active) = (
                scale * tally[Count::Executions],
                scale * tally[Count::ActiveLanes],
            );
            let (lanes, flops) = (count * f64::from(WAVE_SIZE), f64::from(step.flops));
            let (active, lanes) = match step.unit {
                Unit::Vector => {
                    totals.issue_cycles += count * (u64::from(step.cycles) - TURN) as f64;
                    totals.lanes += lanes;
                    totals.active_lanes += active;
                    (active, lanes)
                }
                _ => (count, count),
            };
            totals.issue_cycles += count * TURN as f64;
            if step.flops >= 2 || step.unit == Unit::Matrix {
                totals.hot_cycles += count * f64::from(step.cycles);
            }
            if step.flops != 0 {
                totals.flops += flops * active;
                totals.possible_flops += flops * lanes;
                totals.float_cycles += count * f64::from(step.cycles);
            }
        }
        totals
    }
}

impl Profile {
    pub(crate) fn new(
        kernel: String,
        card: &Card,
        occupancy: Occupancy,
        timed: &Timed,
        estimate: &Estimate,
    ) -> Profile {
        let (figures, totals) = (&card.figures, Totals::new(timed, estimate.scale));
        let (all, cycles) = (&totals.all, estimate.cycles);
        let used = timed.workgroups.min(figures.compute_units.into()) as u32;
        let utilisation = Utilisation::new(all, timed, used.into(), cycles, figures);
        let simds = SIMDS as f64 * f64::from(figures.compute_units);
        let heat = share(
            totals.hot_cycles / (simds * cycles) - THROTTLING_LOAD,
            1.0 - THROTTLING_LOAD,
        );
        let clock_mhz =
            f64::from(figures.clock_mhz) * (1.0 - heat * (1.0 - figures.throttled_share));
        let whole_cycles = (cycles + figures.launch_microseconds * clock_mhz).round();
        let wave_cycles = totals.issue_cycles + all.stalls.iter().sum::<f64>();
        let simd_hertz = simds * clock_mhz * 1e6;

        let mut notes = estimate.notes.clone();
        if !card.is_measured {
            notes.push(format!(
                "The figures of {} are extrapolated: no measurement of that card lies behind them.",
                card.name
            ));
        }
        if timed.steps.iter().any(|step| step.is_opaque) {
            notes
                .push("Images and formatted buffers are timed as if they always hit in L1.".into());
        }
        let mut profile = Profile {
            kernel,
            device: card.name.clone(),
            extrapolated: !card.is_measured,
            cycles: whole_cycles as u64,
            seconds: whole_cycles / clock_mhz / 1e6,
            launch_seconds: figures.launch_microseconds / 1e6,
            clock_mhz,
            bottleneck: String::new(),
            workgroups: timed.workgroups,
            timed_workgroups: estimate.timed_workgroups,
            rough: estimate.is_rough,
            instructions: estimate.instructions.round() as u64,
            occupancy: Occupation {
                waves_per_simd: occupancy.waves_per_simd,
                most_waves_per_simd: Limits::of(card.processor).waves_per_simd,
                limiter: occupancy.limiter,
                achieved_waves_per_simd: (wave_cycles / (SIMDS as f64 * f64::from(used) * cycles))
                    .min(occupancy.waves_per_simd.into()),
                compute_units_used: used,
                compute_units: figures.compute_units,
            },
            utilisation,
            hit_rates: HitRates::new(all, figures),
            bank_conflicts: share(all[Count::ConflictCycles], all[Count::LdsCycles]),
            uncoalesced: share(
                all[Count::L1Cycles] - all[Count::CoalescedCycles],
                all[Count::L1Cycles],
            ),
            divergence: share(totals.lanes - totals.active_lanes, totals.lanes),
            roofline: Roofline {
                flops: totals.flops.round(),
                bytes_beyond_l2: all[Count::BytesBeyondL2].round(),
                peak_flops_per_second: simd_hertz * totals.possible_flops
                    / totals.float_cycles.max(1.0),
                memory_bytes_per_second: figures.memory_gb_per_second * 1e9,
                last_level_bytes_per_second: figures
                    .has_last_level()
                    .then_some(figures.last_level_gb_per_second * 1e9),
            },
            wave_cycles: wave_cycles.round() as u64,
            stalls: Stalls::of(all),
            notes,
            lines: Vec::new(),
            code: Vec::new(),
            timeline: Timeline::default(),
        };
        profile.bottleneck = bottleneck::sentence(&profile, occupancy.workgroups_per_compute_unit);
        profile
    }

    fn share_of_waves(&self, cycles: u64) -> f64 {
        share(cycles as f64, self.wave_cycles as f64)
    }
}

/// With three or four digits.
fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")].into_iter();
    let (size, unit) = units
        .clone()
        .find(|it| seconds >= it.0)
        .unwrap_or((1e-9, "ns"));
    let value = seconds / size;
    format!("{value:.*} {unit}", if value < 10.0 { 2 } else { 1 })
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// Keeps a name or a line of source from acting on a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

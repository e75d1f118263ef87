//! The numbers that describe a card, as a device file has them. docs/devices.md explains each.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

macro_rules! figures {
    ($($name:ident: $type:ident, $range:expr;)*) => {
        /// Latencies are in cycles, from a load to the first instruction that can use it.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Figures { $(pub $name: $type,)* }

        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields, rename = "Figures")]
        pub(crate) struct Given { $(#[serde(default)] $name: Option<Figure>,)* }

        impl Given {
            /// Takes what is not given from `base`.
            pub fn over(self, base: Option<&Figures>) -> Result<Figures, String> {
                Ok(Figures { $($name: {
                    let (name, range) = (stringify!($name), $range);
                    let value = self.$name.map(|it| it.0).or(base.map(|it| it.$name.into()));
                    let value = value.ok_or_else(|| {
                        format!("`{name}` is missing; give it, or name a card in `like`")
                    })?;
                    let (lowest, highest) = (f64::from(*range.start()), f64::from(*range.end()));
                    if !(lowest..=highest).contains(&value) {
                        return Err(format!("`{name}` must be from {lowest} to {highest}"));
                    }
                    if f64::from(value as $type) != value {
                        return Err(format!("`{name}` must be a whole number"));
                    }
                    value as $type
                },)* })
            }
        }
    };
}

figures! {
    compute_units: u32, 1..=1024;
    dies: u32, 1..=16;
    clock_mhz: u32, 10..=10_000;
    throttled_share: f64, 0.1..=1.0;
    launch_microseconds: f64, 0..=10_000;
    waves_per_cycle: f64, 0.01..=1000.0;
    turnaround_cycles: u32, 0..=10_000;
    fma_cycles: u32, 4..=256;
    multiply_cycles: u32, 4..=256;
    wide_cycles: u32, 4..=256;
    transcendental_cycles: u32, 4..=256;
    double_add_cycles: u32, 4..=256;
    double_multiply_cycles: u32, 4..=256;
    double_transcendental_cycles: u32, 4..=256;
    branch_cycles: u32, 4..=256;
    lds_banks: u32, 16..=64;
    lds_share: f64, 0.1..=1.0;
    lds_latency: u32, 8..=10_000;
    units_per_scalar_cache: u32, 1..=16;
    scalar_cache_kib: u32, 1..=1024;
    scalar_latency: u32, 8..=10_000;
    instruction_cache_kib: u32, 1..=1024;
    line_bytes: u32, 64..=128;
    l1_kib: u32, 1..=256;
    l1_latency: u32, 8..=10_000;
    l2_kib: u32, 64..=262_144;
    l2_latency: u32, 8..=10_000;
    l2_gb_per_second: f64, 1..=1_000_000;
    last_level_kib: u32, 0..=4_194_304;
    last_level_latency: u32, 0..=10_000;
    last_level_gb_per_second: f64, 0..=1_000_000;
    memory_latency: u32, 8..=10_000;
    memory_gb_per_second: f64, 1..=1_000_000;
    spread_cycles: u32, 0..=10_000;
    crowding_cycles: u32, 0..=10_000;
    store_latency: u32, 8..=10_000;
    atomic_cycles: u32, 1..=256;
    tlb_mib: u32, 2..=128;
    tlb_miss_cycles: u32, 0..=10_000;
}

impl Figures {
    pub fn has_last_level(&self) -> bool {
        self.last_level_kib != 0
    }

    /// What the ranges of single figures leave open.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let last = [self.last_level_latency].into_iter();
        let latencies = [self.l1_latency, self.l2_latency].into_iter();
        let latencies = latencies.chain(last.filter(|_| self.has_last_level()));
        #[rustfmt::skip]
        let rules = [
            (self.compute_units.is_multiple_of(self.dies), "`compute_units` must be a multiple of `dies`"),
            (self.line_bytes.is_power_of_two(), "`line_bytes` must be 64 or 128"),
            (self.lds_banks.is_power_of_two(), "`lds_banks` must be 16, 32 or 64"),
            (!self.has_last_level() || self.last_level_gb_per_second >= 1.0, "a last-level cache needs `last_level_gb_per_second`"),
            (self.spread_cycles <= self.l2_latency, "`spread_cycles` must not exceed `l2_latency`"),
            (latencies.chain([self.memory_latency]).is_sorted(), "latencies must not fall from L1 to L2, the last level and memory"),
        ];
        let broken = rules.into_iter().find(|(holds, _)| !holds);
        broken.map_or(Ok(()), |(_, rule)| Err(rule))
    }
}

/// A number, or a pair of a number and its source, which is for whoever reads the file.
struct Figure(f64);

impl<'de> Deserialize<'de> for Figure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Figure, D::Error> {
        deserializer.deserialize_any(FigureVisitor).map(Figure)
    }
}

struct FigureVisitor;

impl<'de> Visitor<'de> for FigureVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or (number, \"its source\")")
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<f64, A::Error> {
        match (
            pair.next_element::<Figure>()?,
            pair.next_element::<String>()?,
        ) {
            (Some(Figure(value)), Some(_)) => Ok(value),
            _ => Err(de::Error::invalid_length(1, &self)),
        }
    }
}

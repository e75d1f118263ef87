//! Many launches, summed up by kernel.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Profile, duration, grouped, percent, printable};

/// All that a summary needs of a launch. One process may write it for another to read.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    kernel: String,
    device: String,
    extrapolated: bool,
    cycles: u64,
    seconds: f64,
    bottleneck: String,
    sampled: bool,
    rough: bool,
}

#[derive(Default, Serialize)]
pub struct Summary {
    pub device: String,
    pub extrapolated: bool,
    pub cycles: u64,
    pub seconds: f64,
    /// The one that takes longest comes first.
    pub kernels: Vec<KernelSummary>,
}

#[derive(Default, Serialize)]
pub struct KernelSummary {
    kernel: String,
    launches: u64,
    sampled_launches: u64,
    rough_launches: u64,
    cycles: u64,
    seconds: f64,
    longest_seconds: f64,
    /// Of the longest launch.
    bottleneck: String,
}

impl Profile {
    pub fn brief(&self) -> Brief {
        Brief {
            kernel: self.kernel.clone(),
            device: self.device.clone(),
            extrapolated: self.extrapolated,
            cycles: self.cycles,
            seconds: self.seconds,
            bottleneck: self.bottleneck.clone(),
            sampled: self.timed_workgroups < self.workgroups,
            rough: self.rough,
        }
    }
}

impl FromIterator<Brief> for Summary {
    fn from_iter<I: IntoIterator<Item = Brief>>(launches: I) -> Summary {
        let (mut summary, mut kernels) = (Summary::default(), BTreeMap::<_, KernelSummary>::new());
        for launch in launches {
            (summary.device, summary.extrapolated) = (launch.device, launch.extrapolated);
            summary.cycles = summary.cycles.saturating_add(launch.cycles);
            summary.seconds += launch.seconds;
            let kernel = kernels.entry(launch.kernel).or_default();
            kernel.launches += 1;
            kernel.sampled_launches += u64::from(launch.sampled);
            kernel.rough_launches += u64::from(launch.rough);
            kernel.cycles = kernel.cycles.saturating_add(launch.cycles);
            kernel.seconds += launch.seconds;
            if launch.seconds > kernel.longest_seconds {
                (kernel.longest_seconds, kernel.bottleneck) = (launch.seconds, launch.bottleneck);
            }
        }
        summary.kernels.extend(
            kernels
                .into_iter()
                .map(|(kernel, rest)| KernelSummary { kernel, ..rest }),
        );
        summary
            .kernels
            .sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        summary
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.extrapolated {
            " (extrapolated)"
        } else {
            ""
        };
        let (time, cycles) = (duration(self.seconds), grouped(self.cycles));
        writeln!(
            f,
            "All launches on {}{mark}: {time}, {cycles} cycles\n",
            printable(&self.device)
        )?;
        writeln!(f, "      Time  Share  Launches      Each  Kernel")?;
        for kernel in &self.kernels {
            let (launches, share) = (kernel.launches, percent(kernel.seconds / self.seconds));
            let (time, each) = (
                duration(kernel.seconds),
                duration(kernel.seconds / launches as f64),
            );
            let mark = match (kernel.sampled_launches, kernel.rough_launches) {
                (0, 0) => "",
                (_, 0) => " (sampled)",
                _ => " (sampled, and rough: try --time-all)",
            };
            writeln!(
                f,
                "{time:>10}{share:>7}{launches:>10}{each:>10}  {:.100}{mark}",
                printable(&kernel.kernel)
            )?;
            writeln!(f, "{:39}{}", "", printable(&kernel.bottleneck))?;
        }
        Ok(())
    }
}

//! Says in one sentence what holds a launch back.

use gcnemu_device::Limiter;

use super::{Profile, percent};
use crate::tally::Stall;

/// A unit that is this busy sets the pace.
const SATURATED: f64 = 0.7;
/// Waste is worth naming from this share on.
const WASTEFUL: f64 = 0.3;

pub fn sentence(profile: &Profile) -> String {
    let launch = profile.launch_seconds / profile.seconds;
    if launch >= 0.5 {
        return format!(
            "The launch's fixed cost is {} of the time, so give a launch more to do.",
            percent(launch)
        );
    }
    let occupancy = &profile.occupancy;
    let (used, all) = (occupancy.compute_units_used, occupancy.compute_units);
    let (load, cause) = busiest(profile);
    match (
        load >= SATURATED,
        f64::from(used) < SATURATED * f64::from(all),
    ) {
        (true, false) => format!("Bound by {cause}."),
        (true, true) => {
            format!("Bound by {cause}, and only {used} of the {all} compute units get a workgroup.")
        }
        (false, true) => format!(
            "Too few workgroups: only {used} of the {all} compute units get one, and {}.",
            waiting(profile)
        ),
        (false, false) => format!(
            "Bound by latency: {}, {}.",
            waiting(profile),
            lack_of_waves(profile)
        ),
    }
}

fn busiest(profile: &Profile) -> (f64, String) {
    let load = &profile.utilisation;
    #[rustfmt::skip]
    let candidates = [
        (load.vector, "vector arithmetic", profile.divergence, "of the lanes are idle"),
        (load.matrix, "matrix arithmetic", 0.0, ""),
        (load.scalar, "scalar instructions", 0.0, ""),
        (load.lds, "LDS", profile.bank_conflicts, "of that is bank conflicts"),
        (load.l1, "the bandwidth of L1", profile.uncoalesced, "of that is from scattered addresses"),
        (load.l2, "the bandwidth of L2", 0.0, ""),
        (load.last_level, "the bandwidth of the last-level cache", 0.0, ""),
        (load.memory, "the bandwidth of memory", 0.0, ""),
        (load.dispatch, "the rate at which such short waves can start", 0.0, ""),
    ];
    let busiest = candidates.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let (load, name, waste, wasted) = busiest.unwrap_or_default();
    let detail = match waste >= WASTEFUL {
        true => format!("; {} {wasted}", percent(waste)),
        false => String::new(),
    };
    (load, format!("{name} ({} busy{detail})", percent(load)))
}

fn waiting(profile: &Profile) -> String {
    let (stall, cycles) = profile.stalls.longest();
    let share = profile.share_of_waves(cycles);
    let issuing = 1.0 - profile.share_of_waves(profile.stalls.total());
    match stall {
        _ if issuing > share => "a wave can issue only every fourth cycle".into(),
        Stall::Busy => format!(
            "waves queue for the same unit {} of their time",
            percent(share)
        ),
        _ => format!(
            "waves wait for {} {} of their time",
            stall.cause(),
            percent(share)
        ),
    }
}

fn lack_of_waves(profile: &Profile) -> String {
    let occupancy = &profile.occupancy;
    let (achieved, allowed) = (occupancy.achieved_waves_per_simd, occupancy.waves_per_simd);
    match occupancy.limiter {
        _ if achieved < 0.6 * f64::from(allowed) => {
            format!("with on average only {achieved:.1} waves on a SIMD")
        }
        Limiter::WaveSlots => "although the SIMDs are full".into(),
        limiter => format!("with occupancy held to {allowed} by {limiter}"),
    }
}

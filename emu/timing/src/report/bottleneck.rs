//! Says in one sentence what holds a launch back.

use gcnemu_device::Limiter;

use super::{Profile, grouped, percent};
use crate::tally::Stall;

/// A unit that is this busy sets the pace.
const SATURATED: f64 = 0.7;
/// Waste is worth naming from this share on.
const WASTEFUL: f64 = 0.3;

/// A compute unit holds `slots` workgroups.
pub fn sentence(profile: &Profile, slots: u32) -> String {
    let launch = profile.launch_seconds / profile.seconds;
    if launch >= 0.5 {
        return format!(
            "The launch's fixed cost is {} of the time, so give a launch more to do.",
            percent(launch)
        );
    }
    let occupancy = &profile.occupancy;
    let (used, all) = (occupancy.compute_units_used, occupancy.compute_units);
    let (load, cause) = busiest(profile, 1.0);
    let (highest_load, its_cause) = busiest(profile, evenness(profile.workgroups, used.into()));
    if load < SATURATED && highest_load >= SATURATED {
        return format!(
            "Bound by {its_cause} in the compute units with the most work: {} workgroups do not divide evenly among {used}.",
            grouped(profile.workgroups)
        );
    }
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
            lack_of_waves(profile, u64::from(slots.max(1)) * u64::from(used))
        ),
    }
}

/// How full the rounds are on average, if each takes `at_once` workgroups.
fn evenness(workgroups: u64, at_once: u64) -> f64 {
    workgroups as f64 / workgroups.next_multiple_of(at_once) as f64
}

/// In a compute unit of whose work the average one has the share `evenness`.
fn busiest(profile: &Profile, evenness: f64) -> (f64, String) {
    let (load, own) = (&profile.utilisation, |load: f64| (load / evenness).min(1.0));
    #[rustfmt::skip]
    let candidates = [
        (own(load.vector), "vector arithmetic", profile.divergence, "of the lanes are idle"),
        (own(load.matrix), "matrix arithmetic", 0.0, ""),
        (own(load.scalar), "scalar instructions", 0.0, ""),
        (own(load.lds), "LDS", profile.bank_conflicts, "of that is bank conflicts"),
        (own(load.l1), "the bandwidth of L1", profile.uncoalesced, "of that is from scattered addresses"),
        (load.l2, "the bandwidth of L2", 0.0, ""),
        (load.last_level, "the bandwidth of the last-level cache", 0.0, ""),
        (load.memory, "the bandwidth of memory", 0.0, ""),
        (load.dispatch, "the rate at which such short waves can start", 0.0, ""),
        (load.atomics, "atomics that take turns at one cache line", 0.0, ""),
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

fn lack_of_waves(profile: &Profile, at_once: u64) -> String {
    let occupancy = &profile.occupancy;
    let (achieved, allowed) = (occupancy.achieved_waves_per_simd, occupancy.waves_per_simd);
    match occupancy.limiter {
        _ if profile.workgroups > at_once && evenness(profile.workgroups, at_once) < SATURATED => {
            let last = (profile.workgroups - 1) % at_once + 1;
            format!(
                "with a last round of only {} of the {} workgroups that the card holds",
                grouped(last),
                grouped(at_once)
            )
        }
        _ if achieved < 0.6 * f64::from(allowed) => {
            format!("with on average only {achieved:.1} waves on a SIMD")
        }
        Limiter::WaveSlots => "although the SIMDs are full".into(),
        limiter => format!("with occupancy held to {allowed} by {limiter}"),
    }
}

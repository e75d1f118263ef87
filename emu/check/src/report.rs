//! Collects findings, one for each place.

use std::collections::HashMap;

use gcnemu_core::{Dispatch, Watched, lanes_of};
use gcnemu_diagnostic::{Finding, FindingKind, Site};

use crate::Options;

const MAX_PLACES: usize = 200;
const TOO_MANY: &str = "has findings in more than 200 places, and only the first are shown";

/// One wave at one instruction.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub step: u32,
    pub wave: u8,
    pub workgroup: u64,
    pub lanes: u64,
}

/// Another instruction that had a part in a finding, and what part.
pub type Party = (Moment, &'static str);

pub struct Report<'a> {
    kernel: &'a str,
    launch: &'a Dispatch<'a>,
    options: &'a Options,
    /// The instruction that is about to run, and how many came before it.
    pub now: Moment,
    pub ticks: u64,
    /// `None` for a place that is suppressed.
    places: HashMap<(FindingKind, u32, u32), Option<usize>>,
    entries: Vec<Entry>,
    warnings: Vec<&'static str>,
}

struct Entry {
    finding: Finding,
    lanes: u64,
    first_tick: u64,
    last_tick: u64,
}

impl<'a> Report<'a> {
    pub fn new(kernel: &'a str, launch: &'a Dispatch<'a>, options: &'a Options) -> Report<'a> {
        Report {
            kernel,
            launch,
            options,
            now: Moment::default(),
            ticks: 0,
            places: HashMap::new(),
            entries: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The current wave at one of its instructions.
    pub fn at(&self, step: u32, lanes: u64) -> Moment {
        Moment {
            step,
            lanes,
            ..self.now
        }
    }

    pub fn here(&self, lanes: u64) -> Moment {
        self.at(self.now.step, lanes)
    }

    /// `describe` gives the message and a note, and is called only for a place that is new.
    #[cold]
    pub fn add(
        &mut self,
        kind: FindingKind,
        wave: &Watched,
        moment: Moment,
        others: &[Party],
        describe: impl FnOnce() -> (String, String),
    ) {
        let other = others.first().map_or(moment.step, |(other, _)| other.step);
        let place = (kind, moment.step.min(other), moment.step.max(other));
        match self.places.get(&place) {
            Some(None) => {}
            Some(&Some(index)) => {
                let entry = &mut self.entries[index];
                entry.finding.count += u64::from(entry.last_tick != self.ticks);
                entry.last_tick = self.ticks;
                if entry.first_tick == self.ticks {
                    entry.lanes |= moment.lanes;
                }
            }
            None => {
                let parties = others.iter().map(|&(moment, role)| (moment, Some(role)));
                let sites = [(moment, None)].into_iter().chain(parties);
                let sites = sites
                    .map(|(moment, role)| self.site(wave, moment, role))
                    .collect();
                let (message, note) = describe();
                let mut finding = Finding::new(kind, message, self.kernel.into(), sites);
                finding.notes.extend(note.lines().map(String::from));
                let index = self.keep(finding, moment.lanes);
                self.places.insert(place, index);
            }
        }
    }

    fn keep(&mut self, finding: Finding, lanes: u64) -> Option<usize> {
        if self
            .options
            .suppressions
            .iter()
            .any(|rule| rule.hides(&finding))
        {
            return None;
        }
        if self.entries.len() == MAX_PLACES {
            self.warn(TOO_MANY);
            return None;
        }
        let (first_tick, last_tick) = (self.ticks, self.ticks);
        self.entries.push(Entry {
            finding,
            lanes,
            first_tick,
            last_tick,
        });
        Some(self.entries.len() - 1)
    }

    fn site(&self, wave: &Watched, moment: Moment, role: Option<&str>) -> Site {
        let mut site = wave.site(wave.pc_of(moment.step));
        (site.workgroup, site.wave) = (self.launch.id_of(moment.workgroup), moment.wave.into());
        site.role = role.map(String::from);
        set_lanes(&mut site, moment.lanes);
        site
    }

    pub fn warn(&mut self, warning: &'static str) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn clear(&mut self) {
        *self = Report::new(self.kernel, self.launch, self.options);
    }

    pub fn findings_after(&self, known: usize) -> impl Iterator<Item = (u64, Finding)> {
        self.entries[known..].iter().map(|entry| {
            let mut finding = entry.finding.clone();
            set_lanes(&mut finding.sites[0], entry.lanes);
            (self.ticks - entry.first_tick, finding)
        })
    }

    pub fn conclude(self) -> (Vec<Finding>, Vec<&'static str>) {
        let findings = self.findings_after(0).map(|(_, finding)| finding);
        (findings.collect(), self.warnings)
    }
}

fn set_lanes(site: &mut Site, lanes: u64) {
    site.lanes = lanes_of(lanes).map(|lane| lane as u32).collect();
    site.lane = site.lanes.first().copied();
}

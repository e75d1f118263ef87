//! Hands each instruction and access of one launch to the checks.

use std::collections::HashMap;

use gcnemu_core::{Dispatch, Observer, Program, Space, Touch, Watched};
use gcnemu_diagnostic::{Finding, FindingKind};
use gcnemu_isa_decode::Generation;
use gcnemu_isa_decode::usage::{AGPRS, VGPRS};

use crate::hazard::{History, Violation};
use crate::race::Races;
use crate::report::Report;
use crate::step::{Class, Manner, Step, Steps};
use crate::undefined::{Flow, Lds, Shadow, Unwritten};
use crate::waits::Waits;
use crate::{Bounds, Options};

#[derive(Default)]
struct Wave {
    history: History,
    waits: Waits,
    shadow: Shadow,
}

#[derive(Default)]
struct Workgroup {
    waves: Vec<Wave>,
    lds: Lds,
}

pub struct Watcher<'a> {
    steps: &'a mut Steps,
    checks: Checks<'a>,
    parked: HashMap<u64, Workgroup>,
    is_running: bool,
    /// Instructions with lower ids need no preparing. It is 0 while hoisted loads are followed.
    ready_before: usize,
    /// The SGPRs and VGPRs that the kernel has, and how many of each it is given values in.
    allocated: [u16; 2],
    given: [usize; 2],
    rows: usize,
    lds_room: usize,
}

struct Checks<'a> {
    workgroup: Workgroup,
    report: Report<'a>,
    bounds: Bounds,
    flow: Option<Flow<'a>>,
    races: Option<Races>,
    /// Counts memory instructions.
    serial: u64,
}

impl<'a> Watcher<'a> {
    pub(crate) fn new(
        program: &'a Program,
        launch: &'a Dispatch<'a>,
        bounds: Bounds,
        options: &'a Options,
        steps: &'a mut Steps,
        unwritten: &'a mut Unwritten,
    ) -> Watcher<'a> {
        let (registers, target) = (program.registers(), program.target());
        let generation = target.processor.generation();
        // A wait for LDS that another wave needs is found as a race.
        let finds_races = options.wants(FindingKind::Race) || options.wants(FindingKind::Waitcnt);
        let checks = Checks {
            workgroup: Workgroup::default(),
            report: Report::new(program.name(), launch, options),
            flow: options
                .wants(FindingKind::Uninitialized)
                .then(|| Flow::new(unwritten, target, &bounds)),
            races: finds_races
                .then(|| Races::new(generation, launch.lds_bytes, options.reports_equal_writes)),
            bounds,
            serial: 0,
        };
        let agprs_end =
            (registers.agprs != 0).then_some(u32::from(AGPRS - VGPRS) + registers.agprs);
        Watcher {
            steps,
            checks,
            parked: HashMap::new(),
            is_running: false,
            ready_before: 0,
            allocated: [registers.sgprs.min(102) as u16, registers.vgprs as u16],
            given: launch.initial.given_registers(generation),
            rows: agprs_end.unwrap_or(registers.vgprs) as usize,
            lds_room: launch.lds_bytes as usize,
        }
    }

    /// Forgets the launch so far, which is about to be run again from its start.
    pub fn restart(&mut self) {
        (self.is_running, self.checks.serial) = (false, 0);
        self.parked.clear();
        self.checks.report.clear();
        self.checks.races = self.checks.races.as_ref().map(Races::anew);
    }

    /// The findings after the first `known`, each with how many instructions have come since its own.
    pub fn findings_after(&self, known: usize) -> impl Iterator<Item = (u64, Finding)> {
        self.checks.report.findings_after(known)
    }

    pub fn conclude(self) -> (Vec<Finding>, Vec<&'static str>) {
        self.checks.report.conclude()
    }

    #[cold]
    #[inline(never)]
    fn prepare(&mut self, id: u32, wave: &Watched) {
        self.steps.learn(id, wave);
        self.ready_before = self.steps.all.len();
        if let Some(races) = &mut self.checks.races
            && races.follow(&self.steps.all[id as usize], wave, &mut self.checks.report)
        {
            self.ready_before = 0;
        }
    }

    fn start(&mut self, waves: usize) {
        let (workgroup, generation) = (
            &mut self.checks.workgroup,
            self.steps.target.processor.generation(),
        );
        workgroup.waves.resize_with(waves, Wave::default);
        for wave in &mut workgroup.waves {
            wave.history.clear();
            wave.waits.restart(generation, self.rows);
            wave.shadow
                .restart(self.given, self.rows, generation >= Generation::Cdna3);
        }
        (workgroup.lds).restart(self.checks.bounds.lds_bytes as usize, self.lds_room);
    }
}

impl Observer for Watcher<'_> {
    fn enter(&mut self, number: u64, waves: usize) {
        self.ready_before = 0;
        let checks = &mut self.checks;
        let left = std::mem::replace(&mut checks.report.now.workgroup, number);
        if std::mem::replace(&mut self.is_running, true) {
            self.parked
                .insert(left, std::mem::take(&mut checks.workgroup));
        }
        if let Some(races) = &mut checks.races {
            races.enter(number, waves);
        }
        match waves {
            0 => checks.workgroup = self.parked.remove(&number).expect("it has started"),
            _ => self.start(waves),
        }
    }

    fn instruction(&mut self, id: u32, wave: &mut Watched) {
        if id as usize >= self.ready_before {
            self.prepare(id, wave);
        }
        let (checks, step) = (&mut self.checks, &self.steps.all[id as usize]);
        (checks.report.now.step, checks.report.now.wave) = (id, wave.index() as u8);
        checks.report.ticks += 1;
        if let Some(violation) = checks.workgroup.waves[wave.index()]
            .history
            .step(id, &self.steps.hazards)
        {
            report_hazard(violation, step, wave, &mut checks.report);
        }
        if step.is_relative || wave.is_indexing() && step.class == Class::Alu {
            checks.indexed(&step.indexed(wave, self.allocated, self.steps.target), wave);
        } else {
            checks.instruction(step, wave);
        }
    }

    fn touch(&mut self, touch: &Touch, wave: &Watched) {
        let Checks {
            workgroup,
            report,
            bounds,
            flow,
            races,
            serial,
        } = &mut self.checks;
        let (step, own) = (
            &self.steps.all[report.now.step as usize],
            &mut workgroup.waves[wave.index()],
        );
        if touch.space == Space::Global && bounds.exempt == Some(touch.allocation.start) {
            return;
        }
        if touch.space == Space::Lds && touch.part == 0 {
            own.waits.touches_lds(step, *serial);
        }
        bounds.check(touch, step, wave, report);
        if let Some(races) = races
            .as_mut()
            .filter(|_| touch.is_writable && touch.space != Space::Scratch)
        {
            if step.manner == Manner::Hoisted && races.doubt(touch, step, *serial, report.now) {
                self.ready_before = 0;
            }
            races.touch(touch, step, *serial, &own.waits, wave, report);
        }
        if let Some(flow) = flow {
            flow.touch(
                touch,
                step,
                &mut own.shadow,
                &mut workgroup.lds,
                wave,
                report,
            );
        }
    }

    fn barrier(&mut self) {
        if let Some(races) = &mut self.checks.races {
            races.barrier(self.checks.serial);
        }
    }

    fn finish(&mut self) {
        self.is_running = false;
        if let Some(races) = &mut self.checks.races {
            races.finish();
        }
    }
}

impl Checks<'_> {
    #[cold]
    #[inline(never)]
    fn indexed(&mut self, step: &Step, wave: &mut Watched) {
        if let Some(flow) = self.flow.as_mut().filter(|_| step.is_relative) {
            flow.check_addresses(
                step,
                &mut self.workgroup.waves[wave.index()].shadow,
                wave,
                &mut self.report,
            );
        }
        self.instruction(step, wave);
    }

    #[inline(always)]
    fn instruction(&mut self, step: &Step, wave: &mut Watched) {
        let own = &mut self.workgroup.waves[wave.index()];
        own.waits.check(step, wave, &mut self.report);
        if step.class != Class::Alu {
            return self.beyond_alu(step, wave);
        }
        if let Some(flow) = &mut self.flow {
            flow.compute(step, &mut own.shadow, wave, &mut self.report);
        }
    }

    #[inline(never)]
    fn beyond_alu(&mut self, step: &Step, wave: &mut Watched) {
        let (own, report) = (&mut self.workgroup.waves[wave.index()], &mut self.report);
        if let Class::Wait(counts) = step.class {
            return own.waits.wait(counts);
        }
        if let Some(queue) = step.queue {
            self.serial += 1;
            own.waits
                .issue(queue, step, report.now.step, self.serial, wave.exec());
        }
        if let Some(flow) = &mut self.flow {
            flow.instruction(step, &mut own.shadow, wave, report);
        }
        if let Some(races) = &mut self.races {
            races.instruction(step, self.serial, &own.waits, wave, report);
        }
    }
}

#[cold]
fn report_hazard(violation: Violation, step: &Step, wave: &Watched, report: &mut Report) {
    let Violation {
        earlier,
        needed,
        present,
        rule,
    } = violation;
    let earlier = (report.at(earlier, 0), "too shortly before");
    report.add(
        FindingKind::Hazard,
        wave,
        report.here(step.lanes(wave.exec())),
        &[earlier],
        || {
            let missing = needed - present;
            let (states, verb) = if missing == 1 {
                ("state", "is")
            } else {
                ("states", "are")
            };
            let message = format!(
                "{missing} wait {states} {verb} missing: {needed} must pass between {rule}"
            );
            let nops = (0..missing)
                .step_by(8)
                .map(|done| format!("`s_nop {}`", (missing - done).min(8) - 1));
            (
                message,
                format!("put {} before it", Vec::from_iter(nops).join(", ")),
            )
        },
    );
}

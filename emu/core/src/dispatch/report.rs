//! Makes errors of faults and of launches that did not finish.

use gcnemu_diagnostic::{Error, ErrorKind, Finding, FindingKind, Site};

use super::Dispatch;
use super::workgroup::Workgroup;
use crate::fault::Fault;
use crate::memory::Memory;
use crate::memory::overread::Overread;
use crate::program::Program;
use crate::simd::lanes_of;

const WAVES_SHOWN: usize = 16;

fn site(program: &Program, memory: &Memory, workgroup: &Workgroup, wave: usize) -> Site {
    let at_barrier = workgroup.at_barrier >> wave & 1 != 0;
    // A wave at the barrier is already past the instruction, which has four bytes.
    let mut site = program.site(
        workgroup.waves[wave].pc - if at_barrier { 4 } else { 0 },
        memory,
    );
    site.workgroup = workgroup.id;
    site.wave = wave as u32;
    site.waiting = at_barrier.then(|| "for the workgroup's other waves".to_owned());
    site
}

pub(super) fn fault(
    program: &Program,
    memory: &Memory,
    workgroup: &Workgroup,
    wave: usize,
    fault: Fault,
) -> Error {
    fault_at(program, site(program, memory, workgroup, wave), fault)
}

pub(super) fn overread(
    program: &Program,
    memory: &Memory,
    workgroup: &Workgroup,
    overread: Overread,
) -> Error {
    let wave = overread.wave as usize;
    let mut site = program.site(overread.pc.unwrap_or(workgroup.waves[wave].pc), memory);
    (site.workgroup, site.wave) = (workgroup.id, overread.wave);
    fault_at(program, site, *overread.fault)
}

fn fault_at(program: &Program, mut site: Site, fault: Fault) -> Error {
    site.lane = fault.lane;
    match fault.kind {
        Some(kind) => Error::found(Finding::new(
            kind,
            fault.message,
            program.name.clone(),
            vec![site],
        )),
        None => {
            Error::unsupported(fault.message).note(format!("in kernel `{}`, {site}", program.name))
        }
    }
}

pub(super) fn no_private_memory() -> Error {
    Error::input("not enough memory for the kernel's private memory")
}

/// Where the first waves are, and notes on the rest.
fn whereabouts(
    program: &Program,
    memory: &Memory,
    launch: &Dispatch,
    running: &mut [Box<Workgroup>],
) -> (Vec<Site>, Vec<String>) {
    running.sort_by_key(|workgroup| workgroup.number);
    let waves = || {
        let live =
            |workgroup: &Workgroup| lanes_of((workgroup.ready | workgroup.at_barrier).into());
        running
            .iter()
            .flat_map(move |workgroup| live(workgroup).map(move |wave| (workgroup, wave)))
    };
    let sites: Vec<Site> = waves()
        .take(WAVES_SHOWN)
        .map(|(workgroup, wave)| site(program, memory, workgroup, wave))
        .collect();
    let hidden = waves().count() - sites.len();
    let mut notes: Vec<String> = (hidden > 0)
        .then(|| format!("and {hidden} more waves"))
        .into_iter()
        .collect();
    notes.push(format!(
        "{} of {} workgroups had finished",
        launch.monitor.workgroups_done(),
        launch.monitor.workgroups()
    ));
    (sites, notes)
}

/// For workgroups that were proved to go round for ever: whatever others do, if `is_alone`.
pub(super) fn endless(
    program: &Program,
    memory: &Memory,
    launch: &Dispatch,
    stuck: &mut [Box<Workgroup>],
    is_alone: bool,
    unstarted: u64,
) -> Error {
    let (mut sites, mut notes) = whereabouts(program, memory, launch, stuck);
    let (message, reason) = match is_alone {
        true => (
            "its waves repeat the same states for ever, and read nothing that another workgroup could change",
            "in a loop that never ends",
        ),
        false => (
            "every wave waits for a change in memory, and none that can run will make one",
            "for memory to change",
        ),
    };
    for site in &mut sites {
        site.waiting.get_or_insert_with(|| reason.to_owned());
    }
    if !is_alone && unstarted != 0 {
        let held = launch.resident_workgroups;
        notes.push(format!("the device holds {held} of these workgroups at once, so the other {unstarted} cannot start"));
    }
    let mut finding = Finding::new(
        FindingKind::Hang,
        message.into(),
        program.name.clone(),
        sites,
    );
    finding.notes = notes;
    Error::found(finding)
}

/// For a launch that reached `limit`, or else was interrupted.
pub(super) fn unfinished(
    program: &Program,
    memory: &Memory,
    launch: &Dispatch,
    running: &mut [Box<Workgroup>],
    limit: Option<u64>,
) -> Error {
    let (sites, notes) = whereabouts(program, memory, launch, running);
    let name = &program.name;
    let Some(limit) = limit else {
        let message = format!(
            "kernel `{name}`, after {} instructions",
            launch.monitor.instructions()
        );
        let lines = sites.iter().map(Site::to_string).chain(notes);
        return lines.fold(Error::new(ErrorKind::Interrupted, message), Error::note);
    };
    let message = format!("it did not finish within the limit of {limit} instructions");
    let mut finding = Finding::new(FindingKind::Hang, message, name.clone(), sites);
    finding.notes = notes;
    Error::found(finding)
}

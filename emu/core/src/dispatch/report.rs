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

/// For a launch that reached `limit`, or else was interrupted.
pub(super) fn unfinished(
    program: &Program,
    memory: &Memory,
    launch: &Dispatch,
    running: &mut [Box<Workgroup>],
    limit: Option<u64>,
) -> Error {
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

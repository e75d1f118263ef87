//! The manuals' tables, as manuals.txt has them.

use gcnemu_check::hazard::{History, Violation};
use gcnemu_conformance::{Failed, TARGETS, Trial, at, trial};
use gcnemu_isa_decode::{Numbers, Target, assemble, decode};

use super::is_between;
use super::walk::prepare;

pub fn trials() -> Vec<Trial> {
    let tables = TARGETS
        .iter()
        .map(|it| trial(format!("manuals::{}", it.name), &[], || table(it.name)));
    let others = [
        trial("counting::nop_field", &[], nop_field),
        trial("counting::worst_shortfall", &[], worst_shortfall),
        trial("counting::paths", &[], paths),
        trial("counting::replay", &[], replay),
    ];
    tables.chain(others).collect()
}

/// What is found at each step of `path`, which holds indices of `lines`.
fn run(target: &str, lines: &[&str], path: &[u32]) -> Result<Vec<Option<Violation>>, Failed> {
    let (target, mut all): (Target, _) = (target.parse()?, Vec::new());
    for line in lines {
        let assembled =
            assemble(target, line, &mut Numbers).map_err(|it| format!("{line}: {it}"))?;
        all.push(prepare(
            target,
            &decode(target.processor, assembled.as_bytes())?,
        ));
    }
    let mut history = History::default();
    let found = Vec::from_iter(path.iter().map(|&id| history.step(id, &all)));
    // A second wave meets whatever the first has left in `all`.
    history.clear();
    assert_eq!(
        found,
        Vec::from_iter(path.iter().map(|&id| history.step(id, &all)))
    );
    Ok(found)
}

/// The earlier instruction, and the wait states needed and present, at the last step of `path`.
fn last(target: &str, lines: &[&str], path: &[u32]) -> Result<Option<[u32; 3]>, Failed> {
    let found = run(target, lines, path)?.pop().flatten();
    Ok(found.map(|it| [it.earlier, it.needed, it.present]))
}

fn table(target: &str) -> Result<(), Failed> {
    let (mut first, mut applies, mut cases) = ("", false, 0);
    for line in include_str!("manuals.txt").lines() {
        if let Some((from, to)) = line
            .strip_prefix("on ")
            .and_then(|it| it.split_once(" to "))
        {
            applies = is_between(target, from, to);
        } else if let Some((count, second)) = line
            .strip_prefix("  ")
            .and_then(|it| it.trim().split_once(' '))
        {
            if applies {
                pair(target, first, second, count.parse()?)
                    .map_err(at(format!("{first}, then {second}")))?;
                cases += 1;
            }
        } else if !line.starts_with('#') {
            first = line;
        }
    }
    assert!(cases > 10);
    Ok(())
}

fn pair(target: &str, first: &str, second: &str, needed: u32) -> Result<(), Failed> {
    for present in 0..=needed {
        let path = [&[0], &vec![1; present as usize][..], &[2]].concat();
        let found = last(target, &[first, "s_nop 0", second], &path)?;
        if found != (present < needed).then_some([0, needed, present]) {
            return Err(format!("{present} of {needed} wait states give {found:?}").into());
        }
    }
    Ok(())
}

const WRITE: &str = "v_readfirstlane_b32 s0, v0";
const LOAD: &str = "buffer_load_dword v1, off, s[0:3], 0";

fn nop_field() -> Result<(), Failed> {
    let after = |target, nop| last(target, &[WRITE, nop, LOAD], &[0, 1, 2]);
    assert_eq!(after("gfx803", "s_nop 3")?, Some([0, 5, 4]));
    assert_eq!(after("gfx803", "s_nop 4")?, None);
    assert_eq!(after("gfx803", "s_nop 9")?, Some([0, 5, 2]));
    assert_eq!(after("gfx900", "s_nop 9")?, None);
    assert_eq!(after("gfx900", "s_nop 18")?, Some([0, 5, 3]));
    Ok(())
}

fn worst_shortfall() -> Result<(), Failed> {
    let lines = [
        "v_cmpx_eq_u32 vcc, v0, v1",
        "v_mov_b32 v2, 0",
        "v_mov_b32 v3, v2 row_shr:1",
        "s_nop 2",
    ];
    assert_eq!(last("gfx900", &lines, &[0, 1, 2])?, Some([0, 5, 1]));
    assert_eq!(last("gfx900", &lines, &[0, 3, 1, 2])?, Some([1, 2, 0]));
    Ok(())
}

/// An instruction that has passed many times still fails on a path that differs only far back.
fn paths() -> Result<(), Failed> {
    let product = "v_mfma_f32_32x32x4_2b_f16 v[0:31], v[32:33], v[32:33], 0";
    let lines = [product, "s_nop 0", "v_mov_b32 v40, v31"];
    let turn = |first| [&[first], &[1; 19][..], &[2]].concat();
    let path = [1, 1, 1, 0, 1, 0].map(turn).concat();
    let found = run("gfx950", &lines, &path)?.into_iter().enumerate();
    let places = Vec::from_iter(found.filter_map(|(step, it)| it.and(Some(step))));
    assert_eq!(places, [4 * 21 - 1, 6 * 21 - 1]);
    Ok(())
}

fn replay() -> Result<(), Failed> {
    let lines = [
        "s_load_dword s4, s[0:1], 0",
        "s_load_dword s0, s[2:3], 0",
        "s_nop 0",
    ];
    assert_eq!(last("gfx900:xnack+", &lines, &[0, 1])?, Some([0, 1, 0]));
    assert_eq!(last("gfx900:xnack+", &lines, &[0, 2, 1])?, None);
    assert_eq!(last("gfx900:xnack-", &lines, &[0, 1])?, None);
    assert_eq!(last("gfx900", &lines, &[0, 1])?, None);
    Ok(())
}

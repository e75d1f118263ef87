//! The examples in programs/, on every generation and at every code-object version.

use gcnemu_conformance::{Failed, TARGETS, TOOLCHAIN, Trial, full, toolchain_for, trial};

use crate::scratch::{Scratch, repository};

fn names(ending: &str) -> Vec<String> {
    let entries = repository().join("programs").read_dir().unwrap();
    let files = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = files
        .filter_map(|file| Some(file.strip_suffix(ending)?.to_owned()))
        .collect();
    names.sort();
    names
}

/// Checked too, where nothing must be found.
fn passes(line: &str) -> Result<(), Failed> {
    for check in ["", "--check"] {
        let ran = Scratch::new().gcnemu(&format!("{line} {check}"));
        ran.exits(0).says("1 passed, 0 failed");
    }
    Ok(())
}

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![trial("programs::are_listed", &[], || {
        let table = std::fs::read_to_string(repository().join("programs/README.md"))?;
        let files = |ending| names(ending).into_iter().map(move |name| name + ending);
        match (files(".cl").chain(files(".hip"))).find(|name| !table.contains(&format!("[{name}]")))
        {
            Some(name) => Err(format!("programs/README.md lacks {name}").into()),
            None => Ok(()),
        }
    })];
    for target in TARGETS {
        let versions = Vec::from_iter(target.versions());
        for (index, name) in target.sample(names(".cl")).into_iter().enumerate() {
            let one = [versions[(index + target.index()) % versions.len()]];
            for &version in if full() { &versions[..] } else { &one } {
                let level = ["-O2", "-O3", "-O0"][(index + version as usize) % 3];
                let line = format!(
                    "test programs/{name}.ron --target {} {level} --clang -mcode-object-version={version}",
                    target.name
                );
                let title = format!("programs::{}::{name}::v{version}{level}", target.name);
                trials.push(trial(title, toolchain_for(version), move || passes(&line)));
            }
        }
        let tools = [TOOLCHAIN, &[crate::hip_source::HEADER]].concat();
        let can_shuffle = |name: &String| name != "dot" || target.name >= "gfx8";
        for name in target.sample(names(".hip").into_iter().filter(can_shuffle)) {
            let line = format!("test programs/{name}.ron --target {}", target.name);
            let title = format!("programs::{}::{name}", target.name);
            trials.push(trial(title, &tools, move || passes(&line)));
        }
    }
    trials
}

//! What someone needs who has only the command, or has only just cloned the project.

mod completions;
mod examples;
mod streams;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use gcnemu_conformance::{TOOLCHAIN, Trial, find_tool, trial};

use crate::scratch::{Ran, Scratch, repository};

fn case(name: &str, tools: &[&str], test: impl FnOnce(&Scratch) + Send + 'static) -> Trial {
    trial(format!("install::{name}"), tools, || {
        test(&Scratch::empty());
        Ok(())
    })
}

pub fn trials() -> Vec<Trial> {
    let hosts = [TOOLCHAIN, &["cc", "hipcc", "/usr/include/CL/cl.h"]].concat();
    let mut trials = vec![
        case("as_another_user", &hosts, as_another_user),
        case("library_for_all_users", &[], library_for_all_users),
        case("tests_with_only_rust", &[], tests_with_only_rust),
    ];
    trials.extend(completions::trials());
    trials.extend(examples::trials());
    trials.extend(streams::trials());
    trials
}

fn make_runnable(scratch: &Scratch, name: &str) {
    fs::set_permissions(scratch.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// `conformance/run --install` does the same to real installations.
fn as_another_user(scratch: &Scratch) {
    scratch.shell("cp \"$(type -P gcnemu)\" .").exits(0);
    make_runnable(scratch, "gcnemu");
    make_runnable(scratch, "");
    let mut check = Command::new(repository().join("conformance/install/check"));
    let output = check.arg(scratch.path("gcnemu")).output().unwrap();
    Ran::new("install/check", output).exits(0).says("works");
}

/// The manual has an administrator copy it to where every user's programs load it.
fn library_for_all_users(scratch: &Scratch) {
    let line = "umask 022; GCNEMU_CACHE=cache gcnemu exec -- true; stat -c %a cache/runtime/*/*.so";
    assert_eq!(scratch.shell(line).exits(0).stdout, "644\n");
}

/// The script gets to the tests without rustfmt, clippy, Python or npm. Its other tools are mocks.
fn tests_with_only_rust(scratch: &Scratch) {
    let script = fs::read(repository().join("conformance/run")).unwrap();
    scratch.write("conformance/run", script);
    let cargo = "#!/bin/sh\ncase $1 in fmt | clippy) exit 1 ;; esac\necho cargo \"$@\"";
    scratch.write("bin/cargo", cargo);
    scratch.write("bin/dpkg-query", "#!/bin/sh\necho installed");
    scratch.write("bin/cc", "");
    for tool in ["cargo", "dpkg-query", "cc"] {
        make_runnable(scratch, &format!("bin/{tool}"));
    }
    std::os::unix::fs::symlink(find_tool("dirname").unwrap(), scratch.path("bin/dirname")).unwrap();
    let run = |setting| {
        let line = format!("unset CI GCNEMU_FULL; {setting} PATH=$PWD/bin $BASH conformance/run");
        scratch.shell(&line)
    };
    let testing = "cargo test --locked --workspace --no-fail-fast";
    let ran = run("").exits(0).says(testing).says("cargo doc");
    ["rustfmt", "clippy", "pip", "npm"]
        .iter()
        .fold(ran, |ran, tool| ran.says(&format!("{tool} is missing")));
    run("CI=1").exits(2).never_says(testing);
}

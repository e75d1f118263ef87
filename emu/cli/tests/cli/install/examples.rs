//! `gcnemu examples`.

use std::os::unix::fs::symlink;

use gcnemu_conformance::Trial;

use super::case;
use crate::scratch::{Scratch, repository};

pub fn trials() -> [Trial; 4] {
    [
        case("examples::are_all_there", &[], are_all_there),
        case("examples::are_listed", &[], are_listed),
        case("examples::replace_nothing", &[], replace_nothing),
        case("examples::bad_folders", &[], bad_folders),
    ]
}

fn are_all_there(scratch: &Scratch) {
    scratch.shell("umask 027; gcnemu examples 'a/b c'").exits(0);
    symlink(repository().join("programs"), scratch.path("own")).unwrap();
    scratch.shell("diff -r -x '.*' own/ 'a/b c'").exits(0);
    let odd = scratch.shell("find a -type f ! -perm 640 -o -name '.*'");
    assert_eq!(odd.exits(0).stdout, "");
}

fn are_listed(scratch: &Scratch) {
    let ran = scratch.gcnemu("examples").exits(0);
    let ran = ran.says("half_axpy.cl         Packed half precision\n");
    assert!(scratch.list("", "").is_empty());
    scratch.gcnemu("examples .").exits(0);
    let sources = [".c", ".cl", ".hip", ".s"].map(|ending| scratch.list("", ending));
    for name in sources.concat() {
        let is_listed = |line: &str| line.starts_with(&format!("{name} "));
        assert!(ran.stdout.lines().any(is_listed), "{name}");
    }
}

fn replace_nothing(scratch: &Scratch) {
    scratch.gcnemu("examples p").exits(0).never_says("already");
    let (life, mut matmul) = (scratch.read("p/life.cl"), scratch.read("p/matmul.cl"));
    matmul[3] ^= 1;
    scratch.write("p/matmul.cl", &matmul);
    let changes = "rm p/{life.cl,nbody.cl,dot.hip}; ln -s ../absent p/nbody.cl; mkfifo p/dot.hip";
    scratch.shell(changes).exits(0);

    let ran = scratch
        .gcnemu("examples p")
        .exits(0)
        .says("wrote 1 file in");
    let kept = Vec::from_iter(ran.stderr.lines().filter(|it| it.starts_with("kept")));
    let names = ["dot.hip", "matmul.cl", "nbody.cl"];
    assert_eq!(kept, names.map(|it| format!("kept p/{it}, which differs")));
    assert_eq!(scratch.read("p/matmul.cl"), matmul);
    assert_eq!(scratch.read("p/life.cl"), life);
    assert!(!scratch.path("absent").exists());
}

fn bad_folders(scratch: &Scratch) {
    scratch.write("file", "mine");
    scratch
        .gcnemu("examples file")
        .refuses("cannot write file/");
    scratch.gcnemu("examples ''").exits(2);
    assert_eq!(scratch.list("", ""), ["file"]);

    // As on a full disk, no part of a file stays behind.
    let cramped = "trap '' XFSZ; ulimit -f 1; gcnemu examples p";
    scratch.shell(cramped).refuses("cannot write p/README.md");
    scratch.gcnemu("examples p").exits(0).never_says("kept");
}

//! What holds for every file that a command writes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use pretty_assertions::assert_eq;

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("standard_output", standard_output),
    ("special_files", special_files),
    ("clashes", clashes),
    ("failures", failures),
    ("signals", signals),
    ("signals_while_compiling", signals_while_compiling),
];

const KEEP: &str = "kernels.cl --kernel keep --arg u8:4=65";

/// Each command, with `@` for the path, and how its output starts.
fn commands() -> [(String, &'static str); 7] {
    [
        (format!("run {KEEP} --print 0 --save 0=@"), "AAAA"),
        (
            format!("run {KEEP} --print 0 --trace @ --trace-format jsonl"),
            "{",
        ),
        (format!("profile {KEEP} --html @"), "<!doctype"),
        (format!("profile {KEEP} --trace @"), "{"),
        ("asm programs/dpp_reduce.s -o @".into(), "\x7fELF"),
        ("disasm programs/dpp_reduce.s -o @".into(), "; gfx"),
        ("exec --profile --report @ -- true".into(), "{"),
    ]
}

fn assert_no_drafts(scratch: &Scratch) {
    let mut names = scratch.list("", "");
    names.retain(|name| name.starts_with(".gcnemu-"));
    assert_eq!(names, [""; 0]);
}

fn standard_output(scratch: &Scratch) {
    for (command, start) in commands() {
        let line = |path| command.replace('@', path);
        scratch.gcnemu(&line("file")).exits(0);
        let file = scratch.read("file");
        assert!(file.starts_with(start.as_bytes()), "{command}");
        for path in ["-", "/dev/stdout"] {
            let script = format!("{{ echo before; gcnemu {}; echo after; }} >log", line(path));
            scratch.shell(&script).exits(0);
            let wanted = [b"before\n", &file[..], b"after\n"].concat();
            assert!(scratch.read("log") == wanted, "{script}");
        }
    }
    assert!(!scratch.path("-").exists());
    let ran = scratch.gcnemu(&format!("run {KEEP} --print 0 --save 0=- --save 0=-"));
    assert_eq!(ran.says("65 65 65 65").stdout, "AAAAAAAA");

    let launch = r#"program: "kernels.cl", launches: [(kernel: "keep", args: ["u8:1=65"])]"#;
    scratch.write(
        "a.ron",
        format!(r#"(version: 1, {launch}, save: {{"0": "-"}})"#),
    );
    scratch.gcnemu("run a.ron").exits(0);
    assert_eq!(scratch.read("-"), b"A");
}

fn special_files(scratch: &Scratch) {
    scratch.shell("mkfifo pipe; mkdir far").exits(0);
    symlink("far/link", scratch.path("link")).unwrap();
    symlink("real", scratch.path("far/link")).unwrap();
    for (command, start) in commands() {
        let line = |path| command.replace('@', path);
        scratch.gcnemu(&line("/dev/null")).exits(0);
        scratch
            .gcnemu(&line("/dev/full"))
            .refuses("cannot write /dev/full");
        scratch
            .gcnemu(&line("/dev/fd/4"))
            .refuses("cannot write /dev/fd/4");
        // The shell holds the pipe open, so that the reader ends whatever gcnemu does.
        let script = format!(
            "cat pipe >piped & gcnemu {} 3>pipe; wait; test -p pipe",
            line("pipe")
        );
        scratch.shell(&script).exits(0);
        assert!(
            scratch.read("piped").starts_with(start.as_bytes()),
            "{command}"
        );

        let real = scratch.path("far/real");
        scratch.gcnemu(&line("link")).exits(0);
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o604)).unwrap();
        scratch.gcnemu(&line("link")).exits(0);
        assert!(
            scratch.read("far/real").starts_with(start.as_bytes()),
            "{command}"
        );
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o604);
        assert!(scratch.path("link").is_symlink());
        fs::remove_file(real).unwrap();
    }
    assert_no_drafts(scratch);
}

fn clashes(scratch: &Scratch) {
    scratch.write("k.cl", "kernel void k(global uchar *x) {}");
    scratch.write("in.bin", "A");
    scratch.write("card.ron", r#"(version: 1, like: "mi50")"#);
    scratch.write(
        "a.ron",
        r#"(version: 1, program: "k.cl", launches: [(args: ["in.bin"])])"#,
    );
    for (line, message) in [
        (
            "run a.ron --save 0=k.cl",
            "k.cl: --save would replace the input",
        ),
        (
            "run a.ron --save 0=a.ron",
            "a.ron: --save would replace the input",
        ),
        (
            "run a.ron --trace in.bin",
            "in.bin: --trace would replace the input",
        ),
        (
            "exec --profile --report in.bin -- ./in.bin",
            "in.bin: --report would replace the input",
        ),
        (
            "exec --profile --device card.ron --report card.ron -- true",
            "card.ron: --report would replace the input",
        ),
        (
            "run a.ron --trace x --save 0=x",
            "x: both --trace and --save would write it",
        ),
        (
            "profile a.ron --html x --trace ./x",
            "both --html and --trace",
        ),
        (
            "profile a.ron --html - --trace -",
            "--html has standard output; give --trace a file",
        ),
        (
            "run a.ron --json --save 0=/dev/stdout",
            "--json has standard output",
        ),
        (
            "debug a.ron --batch --save 0=-",
            "the debugger has standard output",
        ),
    ] {
        scratch.gcnemu(line).refuses(message);
    }
}

fn failures(scratch: &Scratch) {
    let launch = r#"program: "kernels.cl", launches: [(kernel: "keep", args: ["u8:1"])]"#;
    scratch.write(
        "a.ron",
        format!(r#"(version: 1, {launch}, expect: [Output("x")])"#),
    );
    scratch.write("old", "old");
    let large = "kernels.cl --kernel keep --arg u8:100000";
    scratch.gcnemu(&format!("run {large}")).exits(0);
    for (script, status) in [
        ("gcnemu profile a.ron --html old --trace new", 1),
        (
            &format!("gcnemu profile {KEEP} --save 0=old --html /dev/full"),
            2,
        ),
        ("gcnemu exec --profile --report old -- false", 1),
        (
            "gcnemu exec --profile --report old -- sh -c 'kill $$'; exit $?",
            143,
        ),
        (&format!("ulimit -f 50; gcnemu run {large} --save 0=old"), 2),
    ] {
        scratch.shell(script).exits(status);
        assert_eq!(scratch.read("old"), b"old", "{script}");
        assert_no_drafts(scratch);
    }
    assert!(scratch.read("new").starts_with(b"{"));
}

/// Sends the signal once the command has got so far.
fn stop(command: &mut Command, signal: i32, is_ready: impl Fn() -> bool) -> ExitStatus {
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while !is_ready() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    // SAFETY: the child has not been reaped, so its id is its own.
    unsafe { libc::kill(child.id() as i32, signal) };
    child.wait().unwrap()
}

fn assert_ended_by(status: ExitStatus, signal: i32) {
    match signal {
        libc::SIGINT => assert_eq!(status.code(), Some(130)),
        _ => assert_eq!(status.signal(), Some(signal)),
    }
}

fn signals(scratch: &Scratch) {
    scratch.shell("mkfifo pipe; printf old >old").exits(0);
    let has_draft = || {
        let is_begun = |name: &String| scratch.path(name).metadata().is_ok_and(|it| it.len() != 0);
        let mut names = scratch.list("", "").into_iter();
        names.any(|name| name.starts_with(".gcnemu-") && is_begun(&name))
    };
    // Nothing reads the pipe, so these stop when they have drafted the first file.
    let spin = "run kernels.cl --kernel spin --arg i32:1 --trace";
    for line in [
        format!("run {KEEP} --save 0=old --save 0=pipe"),
        format!("profile {KEEP} --html old --trace pipe"),
        format!("{spin} old"),
    ] {
        for signal in [libc::SIGINT, libc::SIGTERM] {
            assert_ended_by(stop(&mut scratch.command(&line), signal, has_draft), signal);
            assert_eq!(scratch.read("old"), b"old", "{line}");
            assert_no_drafts(scratch);
        }
    }
    stop(
        &mut scratch.command(&format!("{spin} new")),
        libc::SIGINT,
        has_draft,
    );
    assert!(scratch.read("new").starts_with(b"; launch 0"));
}

fn signals_while_compiling(scratch: &Scratch) {
    scratch.shell("mkdir tmp; mkfifo pipe.h").exits(0);
    scratch.write("k.cl", "#include \"pipe.h\"");
    for (line, signal) in [("run k.cl", libc::SIGINT), ("info k.cl", libc::SIGTERM)] {
        // clang waits for as long as the pipe is open, and it can be opened only once clang is there.
        let (pipe, mut command) = (std::cell::OnceCell::new(), scratch.command(line));
        let is_compiling = || {
            use std::os::unix::fs::OpenOptionsExt;
            let mut options = fs::File::options();
            let opened =
                (options.write(true).custom_flags(libc::O_NONBLOCK)).open(scratch.path("pipe.h"));
            opened.is_ok_and(|file| pipe.set(file).is_ok())
        };
        let status = stop(
            command.env("TMPDIR", scratch.path("tmp")),
            signal,
            is_compiling,
        );
        assert_ended_by(status, signal);
        assert_eq!(scratch.list("tmp", ""), [""; 0]);
        // The next clang must not be mistaken for this one.
        scratch.shell("rm pipe.h; mkfifo pipe.h").exits(0);
    }
}

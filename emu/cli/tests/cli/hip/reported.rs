//! What the user sees of printf, faults, missing calls and targets.

use gcnemu_conformance::{Trial, full};
use pretty_assertions::assert_eq;

use super::{Program, case};
use crate::scratch::Scratch;

static PROGRAM: Program = Program::new("reported", "gfx803 gfx90a");

fn printing(scratch: &Scratch) {
    for options in ["--target gfx803 --threads 1", "--target gfx90a --threads 3"] {
        let ran = PROGRAM.run(scratch, options, "printing").exits(0);
        let device = ran.stdout.strip_suffix("reached the end\n").unwrap();
        let [mut device, mut host] = [device, &ran.stderr].map(|text| Vec::from_iter(text.lines()));
        device.sort();
        host.sort();
        assert_eq!((device.len(), device), (40, host));
    }
    PROGRAM
        .run(scratch, "", "printing_at_exit")
        .exits(0)
        .says("0 a string");
}

fn spelling(scratch: &Scratch) {
    PROGRAM
        .run(scratch, "", "spelling")
        .exits(0)
        .says("(nil) é\n");
}

fn checking(scratch: &Scratch) {
    let run = |options, case| PROGRAM.run(scratch, options, case);
    let ran = run("--check", "unwritten").exits(1).says("reached the end");
    let finding = "sixty were written\ngcnemu: uninitialized in kernel `demo::reverse<float>`: \
                   a value from device memory that nothing had written is stored";
    assert!(ran.stderr.starts_with(finding), "{}", ran.stderr);
    assert_eq!(ran.says("lanes 0-3,").stderr.matches("gcnemu:").count(), 1);
    for options in [
        "",
        "--check --kernel talk",
        "--check --suppress uninitialized@demo::rev*",
    ] {
        run(options, "unwritten").exits(0);
    }
    run("--check", "printing").exits(0);
    run("", "freed").exits(1).says("has been freed");
}

fn debugging(scratch: &Scratch) {
    let commands = "-ex 'b reverse' -ex c -ex 'p $arg0[1]' -ex 'watch $arg0[1]' -ex c -ex detach";
    let ran = PROGRAM.run(scratch, &format!("--debug {commands}"), "captured");
    let ran = ran
        .exits(0)
        .says("kernel `insist`")
        .says("Breakpoint 1, lanes 0-3");
    ran.says("$1 = 3.0")
        .says("goes from 3.0 to 8.0")
        .says("reached the end");
    // What has been printed is not printed again, and cannot be taken back.
    let commands = "-ex 'catch end' -ex c -ex rc -ex 'set $s0 = 1' -ex c -ex c";
    let ran = PROGRAM.run(scratch, &format!("--debug {commands}"), "spelling");
    let ran = ran.exits(2).says("the kernel has printed later on");
    assert_eq!(ran.stdout.matches("(nil) é").count(), 1);
}

fn faults(scratch: &Scratch) {
    let run = |case| {
        PROGRAM
            .run(scratch, "", case)
            .exits(1)
            .says("reached the end")
    };
    let ran = run("assertion").says("`insist`").says("0 a string");
    let message = "void insist(int): Device-side assertion `threadIdx.x < limit' failed.";
    assert_eq!(ran.stderr.matches(message).count(), 1, "{}", ran.stderr);
    run("overrun")
        .says("`demo::reverse<float>`")
        .says("past the end of argument 0");
    run("host_pointer").says("argument 0 points to no device, pinned or managed memory");
    run("uncooperative").says("it needs a cooperative launch");
}

fn refusals(scratch: &Scratch) {
    let ran = PROGRAM.run(scratch, "", "refusals").exits(0);
    let causes = [
        "a null pointer",
        "a size that no memory has",
        "7 is no `hipMemcpyKind`",
        "rows of 8 bytes do not fit in a pitch of 4",
        "8 bytes at offset 0 do not fit in a variable of 4 bytes",
        "not its name",
        "is no kernel",
        "is no stream",
    ];
    assert_eq!(ran.stderr.lines().count(), causes.len(), "{}", ran.stderr);
    for (line, cause) in ran.stderr.lines().zip(causes) {
        assert!(line.contains(cause), "{line}");
    }
}

fn turns(scratch: &Scratch) {
    (PROGRAM.run(scratch, "", "turns").exits(0)).says("kernel `insist` still waits for `hold`");
}

fn absent_calls(scratch: &Scratch) {
    let ran = PROGRAM.run(scratch, "", "graphs").exits(0);
    assert_eq!(
        ran.stderr,
        "gcnemu: hipErrorNotSupported: gcnemu does not implement hipGraphCreate\n"
    );
}

fn targets(scratch: &Scratch) {
    let run = |options| PROGRAM.run(scratch, options, "target");
    run("").exits(0).says("gfx803: hipSuccess");
    run("--target gfx90a:xnack-")
        .exits(0)
        .says("gfx90a:xnack-: hipSuccess");
    let ran = run("--target gfx942")
        .exits(2)
        .says("gfx942: hipErrorNoBinaryForGpu");
    ran.says("there is no code for gfx942")
        .says("there is code for gfx803, gfx90a");
}

fn capture(scratch: &Scratch) {
    let ran = PROGRAM.run(
        scratch,
        "--capture saved --kernel demo::reverse",
        "captured",
    );
    ran.exits(0).says("captured 1 launch ");
    scratch.gcnemu("test saved").exits(0);
    let ran = scratch.gcnemu("run saved/0001-reverse.ron --print 0");
    ran.exits(0).says("10 8 6 4");
}

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        case("printing", printing),
        case("spelling", spelling),
        case("checking", checking),
        case("debugging", debugging),
        case("faults", faults),
        case("refusals", refusals),
        case("absent_calls", absent_calls),
        case("targets", targets),
        case("capture", capture),
    ];
    trials.extend(full().then(|| case("turns", turns)));
    trials
}

//! `-x`, `-ex` and `--batch`.

use pretty_assertions::assert_eq;

use crate::Scratch;

pub fn scripts(scratch: &Scratch) {
    scratch.write("two.s", "v_mov_b32 v3, 5\nv_add_u32 v3, v3, v0\n");
    let debug = |options: &str| scratch.gcnemu(&format!("debug two.s {options}"));
    scratch.write("plain.gdb", "si\np $v3[1]\n");
    scratch.write(
        "saved.gdb",
        "\u{feff}# a comment\r\n\r\n  SI \r\nPrint $V3[1]\r\n",
    );
    let plain = debug("-x plain.gdb -batch").exits(0).says("$1 = 5");
    assert_eq!(debug("-x saved.gdb --batch").exits(0).stdout, plain.stdout);
    debug("-ex si -x plain.gdb -ex 'p $v3[2]'")
        .exits(0)
        .says("$1 = 6\n$2 = 7");

    scratch.write("wrong.gdb", "si\nfrobnicate\necho skipped\n");
    let ran = debug("-x wrong.gdb -ex 'echo next'")
        .refuses("wrong.gdb:2: there is no command `frobnicate`");
    ran.never_says("skipped").says("next");
    debug("-x absent.gdb").refuses("cannot read absent.gdb");
    scratch.write("self.gdb", "source self.gdb\n");
    debug("-x self.gdb").refuses("nested 16 deep");
    debug("--json").refuses("gcnemu dap");
    // Leaving at the end is no different from running past it.
    debug("-ex c --print v3:i32").exits(0).says("5 6 7 8");
    scratch
        .gcnemu("exec -ex c -- true")
        .refuses("go with --debug");
}

//! Buffers from files, and to them.

use std::fs;
use std::io::Cursor;
use std::os::unix::fs::{PermissionsExt, symlink};

use pretty_assertions::assert_eq;

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("npy_in", npy_in),
    ("npy_out", npy_out),
    ("raw", raw),
    ("pictures", pictures),
    ("bad_inputs", bad_inputs),
    ("bad_outputs", bad_outputs),
    ("replacing", replacing),
];

pub fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}");
    [
        b"\x93NUMPY\x01\x00\x76\x00",
        format!("{header:117}\n").as_bytes(),
        data,
    ]
    .concat()
}

fn npy_in(scratch: &Scratch) {
    let count_up: Vec<u8> = (0..12).collect();
    let header = "{\"shape\": (2L,), \"fortran_order\": False, \"descr\": \"<u1\"}\n";
    let length = (header.len() as u32).to_le_bytes();
    let version_2 = [
        b"\x93NUMPY\x02\x00",
        &length[..],
        header.as_bytes(),
        &[7, 8],
    ]
    .concat();
    for (file, wanted) in [
        (npy("'<i2'", "False", "(2,)", &[1, 0, 0xfe, 0xff]), "[1,-2]"),
        (npy("'>i2'", "False", "(2,)", &[0, 1, 0xff, 0xfe]), "[1,-2]"),
        (npy("'<f2'", "False", "()", &[0, 0x3c]), "[1.0]"),
        (npy("'|b1'", "False", "(2,)", &[1, 0]), "[1,0]"),
        (
            npy("'|u1'", "True", "(2, 3, 2)", &count_up),
            "[0,6,2,8,4,10,1,7,3,9,5,11]",
        ),
        (version_2, "[7,8]"),
    ] {
        scratch.write("my data.NPY", file);
        assert_eq!(scratch.values("keep --arg 'my data.NPY'"), wanted);
        scratch
            .kernel("keep --arg 'my data.NPY'")
            .says("no buffer changed");
    }
}

fn npy_out(scratch: &Scratch) {
    scratch
        .kernel("keep --arg i16:1x2=1,-2 --save data=a.npy")
        .exits(0);
    assert_eq!(
        scratch.read("a.npy"),
        npy("'<i2'", "False", "(1,2,)", &[1, 0, 0xfe, 0xff])
    );
    scratch
        .kernel("keep --arg bf16:1=1.5 --save 0=b.npy")
        .exits(0);
    assert_eq!(
        scratch.read("b.npy"),
        npy("'<f4'", "False", "(1,)", &1.5f32.to_le_bytes())
    );
}

fn raw(scratch: &Scratch) {
    // Long enough to be made and read in several pieces.
    let floats = |step: f32| (0..40_000).flat_map(move |i| (i as f32 * step).to_le_bytes());
    scratch
        .kernel("keep --arg f32:40000=iota --save 0=in.bin")
        .exits(0);
    assert!(scratch.read("in.bin").into_iter().eq(floats(1.0)));
    let ran = scratch.kernel("twice --global 40000 --arg in.bin").exits(0);
    ran.says("data (f32:40000): 39999 of 40000 changed\n  [1] 2 4 6")
        .never_says("warning");
    scratch
        .kernel("twice --global 40000 --arg in.bin --save 0=in.bin")
        .exits(0);
    assert!(scratch.read("in.bin").into_iter().eq(floats(2.0)));

    scratch.write("four.bin", [1, 0, 2, 0]);
    assert_eq!(scratch.values("keep --arg four.bin"), "[1,0,2,0]");
    assert_eq!(scratch.values("keep --arg u16:2=four.bin"), "[1,2]");
}

fn pictures(scratch: &Scratch) {
    use png::ColorType::{Grayscale, Rgb, Rgba};
    for (buffer, format, pixels) in [
        ("u8:2x3=iota", (3, 2, Grayscale), &[0, 1, 2, 3, 4, 5][..]),
        ("u8:2x1x3=iota", (1, 2, Rgb), &[0, 1, 2, 3, 4, 5]),
        ("u8:1x1x4=iota", (1, 1, Rgba), &[0, 1, 2, 3]),
        (
            "f32:1x5=-1,0,4,inf,nan",
            (5, 1, Grayscale),
            &[0, 51, 255, 255, 0],
        ),
    ] {
        scratch
            .kernel(&format!("keep --arg {buffer} --save 0=a.png"))
            .exits(0);
        let mut reader = png::Decoder::new(Cursor::new(scratch.read("a.png")))
            .read_info()
            .unwrap();
        let mut decoded = vec![0; pixels.len()];
        let frame = reader.next_frame(&mut decoded).unwrap();
        assert_eq!((frame.width, frame.height, frame.color_type), format);
        assert_eq!(decoded, pixels);
    }
}

fn bad_inputs(scratch: &Scratch) {
    for (file, message) in [
        (vec![], "a.npy is empty"),
        (b"1,2,3".to_vec(), "a.npy: not a .npy file"),
        (
            b"\x93NUMPY\x09\x00\x00\x00".to_vec(),
            "not version 1, 2 or 3",
        ),
        (
            b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(),
            "header is damaged",
        ),
        (b"\x93NUMPY\x01\x00\x76".to_vec(), "damaged or cut short"),
        (
            npy("'|O'", "False", "(1,)", &[0; 8]),
            "type `|O` cannot be read",
        ),
        (npy("'<f4'", "False", "(-1,)", &[]), "header is damaged"),
        (
            npy("'<c8'", "False", "(1,)", &[0; 8]),
            "type `<c8` cannot be read",
        ),
        (
            npy("[('x', '<f4')]", "False", "(1,)", &[0; 4]),
            "structured array",
        ),
        (
            npy("'<f4'", "False", "(2,)", &[0; 7]),
            "promises f32:2, 8 bytes, but 7 follow",
        ),
        (
            npy("'<f4'", "False", "(4294967296, 4294967296)", &[]),
            "too large",
        ),
    ] {
        scratch.write("a.npy", file);
        scratch.kernel("keep --arg a.npy").refuses(message);
    }
    scratch.write("a.npy", npy("'<i4'", "False", "(1,)", &[0; 4]));
    scratch.write("a.bin", [0; 5]);
    scratch.write("a.csv", "1,2,3");
    scratch.write("misnamed.bin", scratch.read("a.npy"));
    scratch.kernel("keep --arg u8:132=misnamed.bin").exits(0);
    for (argument, message) in [
        ("absent.bin", "cannot read absent.bin"),
        ("programs/", "not a regular file"),
        ("misnamed.bin", "is a NumPy array, so its name must end"),
        ("a.csv", "a format that is not read"),
        ("f32:2=a.bin", "a.bin has 5 bytes, but f32:2 takes 8"),
        ("f32:1=a.npy", "a.npy holds i32:1, not f32:1"),
    ] {
        scratch
            .kernel(&format!("keep --arg {argument}"))
            .refuses(message);
    }
}

/// The kernel would hang, so these come before the launch.
fn bad_outputs(scratch: &Scratch) {
    for (options, message) in [
        ("i32:4 --save 0=absent/a.bin", "cannot write absent/a.bin"),
        ("i32:4 --save 0=programs", "cannot write programs"),
        (
            "i32:4 --save 0=a.bin --save 0=./a.bin",
            "would be saved twice",
        ),
        (
            "i32:4 --save 0=a.png",
            "i32:4 is not the shape of a picture",
        ),
        (
            "i32:1x1000001 --save 0=a.png",
            "at most 1000000 pixels a side",
        ),
    ] {
        scratch
            .kernel(&format!("spin --max-instructions 99 --arg {options}"))
            .refuses(message);
    }
}

fn replacing(scratch: &Scratch) {
    scratch.write("out/real.bin", "old");
    let (real, link) = (scratch.path("out/real.bin"), scratch.path("link.bin"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();

    scratch
        .kernel("twice --arg f32:1 --save 0=link.bin")
        .exits(1);
    assert_eq!(scratch.read("link.bin"), b"old");
    if cfg!(target_os = "linux") {
        let line = "keep --arg u8:1 --save 0=link.bin --save 0=/dev/full";
        scratch.kernel(line).refuses("cannot write /dev/full");
        assert_eq!(scratch.read("link.bin"), b"old");
    }

    scratch
        .kernel("keep --arg u8:2=65 --save 0=link.bin")
        .exits(0);
    assert_eq!(scratch.read("out/real.bin"), b"AA");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(scratch.path("out").read_dir().unwrap().count(), 1);
}

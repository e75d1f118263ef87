//! printf buffers, against the C library and the examples of the OpenCL C specification.

use std::ffi::{CString, c_char, c_int};

use gcnemu_conformance::{Random, Trial, trial};
use gcnemu_object::{CodeObject, printf};

use crate::damage::mutate;
use crate::support::*;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("printf::scalars_match_the_c_library", &[], scalars),
        trial("printf::vectors", &[], vectors),
        trial("printf::formats_from_clang", LLVM, formats_from_clang),
        trial("printf::damaged_buffers", &[], damaged_buffers),
    ]
}

unsafe extern "C" {
    fn snprintf(text: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

fn buffer(records: &[u8]) -> Vec<u8> {
    let mut buffer = vec![0; records.len() + 256];
    printf::reset(&mut buffer);
    buffer[..4].copy_from_slice(&(records.len() as u32).to_le_bytes());
    buffer[8..][..records.len()].copy_from_slice(records);
    buffer
}

fn print(format: &str, argument: &[u8]) -> String {
    let formats = [format!("7:1:{}:{format}", argument.len())];
    let printed = printf::format(&formats, &buffer(&[&[7, 0, 0, 0], argument].concat()));
    assert_eq!(printed.warning, None);
    printed.text
}

fn scalars() -> Outcome {
    let mut random = Random::new(4);
    for _ in 0..40_000 {
        let mut format = String::from("<%");
        format.extend("-+ #0".chars().filter(|_| random.chance(25)));
        format += *random.pick(&["", "", "1", "9", "30"]);
        format += *random.pick(&["", "", ".", ".0", ".1", ".3", ".12", ".17", ".40"]);
        let letter = *random.pick(b"diouxXfFeEgGaAcs");
        let length = match b"diouxX".contains(&letter) {
            true => *random.pick(&["", "hh", "h", "l"]),
            false => "",
        };
        format += &format!("{length}{}>%%", char::from(letter));
        let bits = (random.u64() as i64 >> random.below(64)) as u64;
        let edges = [
            0.0,
            -0.0,
            0.5,
            2.5,
            0.125,
            9.9996,
            1e-4,
            1e6,
            5e-324,
            f64::INFINITY,
            -f64::NAN,
        ];
        let values = [
            *random.pick(&edges),
            f64::from_bits(random.u64()),
            random.between(-1e3, 1e3),
        ];
        let value = *random.pick(&values);
        let string = *random.pick(&[c"", c"abc", c"a longer string"]);

        let (c_format, mut text) = (CString::new(format.clone())?, vec![0_u8; 1024]);
        let mut c_printf = |argument: Vec<u8>, call: &dyn Fn(*mut c_char) -> c_int| {
            let length = call(text.as_mut_ptr().cast()) as usize;
            let expected = String::from_utf8_lossy(&text[..length]);
            assert_eq!(
                print(&format, &argument),
                expected,
                "{format} {argument:x?}"
            );
        };
        macro_rules! check {
            ($stored:expr, $passed:expr) => {
                // SAFETY: the buffer has the size given, and the argument has the conversion's type.
                c_printf($stored.into(), &|text| unsafe { snprintf(text, 1024, c_format.as_ptr(), $passed) })
            };
        }
        match letter.to_ascii_lowercase() {
            b's' => check!([string.to_bytes(), b"\0\xff"].concat(), string.as_ptr()),
            b'a' | b'e' | b'f' | b'g' if random.chance(30) => {
                check!((value as f32).to_le_bytes(), f64::from(value as f32))
            }
            b'a' | b'e' | b'f' | b'g' => check!(value.to_le_bytes(), value),
            _ if length == "l" => check!(bits.to_le_bytes(), bits),
            _ => check!((bits as u32).to_le_bytes(), bits as u32),
        }
    }
    Ok(())
}

fn vectors() -> Outcome {
    let floats = [1_f32, 2.0, 3.0, 4.0].map(f32::to_le_bytes).concat();
    assert_eq!(print("%2.2v4hlf", &floats), "1.00,2.00,3.00,4.00");
    assert_eq!(
        print("%#v4hhx", &[0xfa, 0xfb, 0xfc, 0xfd]),
        "0xfa,0xfb,0xfc,0xfd"
    );
    assert_eq!(print("%3v3hlg", &floats), "  1,  2,  3");
    // LLVM widens a char2 to an int2.
    assert_eq!(
        print("%v2hhu", &[-1_i32, 2].map(i32::to_le_bytes).concat()),
        "255,2"
    );
    let halves = [0x3c00_u16, 0xfbff, 0x0001, 0x7c00]
        .map(u16::to_le_bytes)
        .concat();
    assert_eq!(print("%v4hg", &halves), "1,-65504,5.96046e-08,inf");
    let record = [1, -4, 12].map(i32::to_le_bytes).concat();
    let starred = printf::format(&["1:2:4:4:%*d|".into()], &buffer(&record));
    assert_eq!(starred.text, "12  |");
    assert_eq!(print("%v5d %d %", &floats), "%v5d %d %");
    assert_eq!(
        print("%99999999999999999999d", &[0; 4]),
        "%99999999999999999999d"
    );
    Ok(())
}

fn formats_from_clang() -> Outcome {
    let source = r#"kernel void k(int i) { printf("a:\t%d %-4d %s\\ %v2hhd\r\n", i, i, "word", (char2)i); }"#;
    let code = CodeObject::parse(&build(source, "gfx900", &[])?)?;
    let words = |words: [i32; 2]| words.map(i32::to_le_bytes).concat();
    let record = [
        &1_u32.to_le_bytes()[..],
        &words([-4, 12]),
        b"word\0\0\0\0",
        // The build makes an argument of a backslash.
        b"\\\0\0\0",
        &words([-3, 4]),
    ];
    let printed = code.printf(&buffer(&record.concat()));
    assert_eq!(
        (&*printed.text, printed.warning),
        ("a:\t-4 12   word\\ -3,4\r\n", None)
    );
    Ok(())
}

fn damaged_buffers() -> Outcome {
    let formats = ["1:1:4:%d ", "2:2:8:16:%s %*.*v4hlf"].map(String::from);
    let whole = buffer(&[1_u32, 10, 1, 20, 1, 30].map(u32::to_le_bytes).concat());
    assert_eq!(printf::format(&formats, &whole).text, "10 20 30 ");
    for length in 0..32 {
        let printed = printf::format(&formats, &whole[..length]);
        assert_eq!(
            printed.text,
            "10 20 30 "[..3 * (length / 8).saturating_sub(1)]
        );
        assert!(printed.warning.is_some());
    }
    let mut full = whole.clone();
    full[4..8].copy_from_slice(&36_u32.to_le_bytes());
    assert!(
        printf::format(&formats, &full)
            .warning
            .is_some_and(|w| w.contains("full"))
    );
    let clashing = ["1:1:4:%d", "1:1:4:%x"].map(String::from);
    assert!(
        printf::format(&clashing, &whole)
            .warning
            .is_some_and(|w| w.contains("share an id"))
    );

    let mut random = Random::new(5);
    let second = buffer(&[&[2, 0, 0, 0], &random.bytes(24)[..]].concat());
    for _ in 0..5000 {
        let format = mutate(formats[1].as_bytes(), &mut random);
        let formats = [formats[0].clone(), String::from_utf8_lossy(&format).into()];
        assert!(
            printf::format(&formats, &mutate(&second, &mut random))
                .text
                .len()
                < 1 << 16
        );
    }
    Ok(())
}

//! Places, and storing in them.

use gcnemu_expression::{Format, Place, Register, Space};

use crate::mock::{FOCUS, Wave};

#[test]
fn stores_convert_as_in_c() {
    let mut wave = Wave::new();
    #[rustfmt::skip]
    let assignments = [
        "$s0 = -1", "$s1 = 1.5", "$s[2:3] = 0.1", "$s4 += 3", "$s5 <<= 2", "$s6.i32 = 2.9",
        "$s7.f16 = {1, -2}", "$s8.u8[1] = 255", "$s[12:15] = {1, 2.5, 3, 4}", "$exec = 0xff00000000",
        "$v1[5] = 7", "$v2 = $lane * 2", "$v[4:5][1] = 1l << 32", "data[1] = 7", "data[2]@2 = {8, 9}",
        "((float4 *)data)[1].z = -1", "*(short *)local#2 = 1", "*private_lane#0 = -$lane",
        "*(int **)local#8 = (int *)local#4",
    ];
    for text in assignments {
        wave.set(text, u64::MAX).unwrap();
    }
    wave.check(
        "{$s0, $s4, $s5, $s6, $s7, $s8} => {4294967295, 7, 20, 2, 3221240832, 65288}
        {$s1.f32, $s[2:3].f64, $s13.f32} => {1.5, 0.1, 2.5}
        $exec_hi => 0xff
        {$v1[4], $v1[5], $v2[63], $v4[1], $v5[1]} => {104, 7, 126, 0, 1}
        *data@8 => {0.0, 7.0, 8.0, 9.0, 4.0, 5.0, -1.0, 7.0}
        *local#0 => 65536
        *(int *)private_lane#0 => -2
        **(int **)local#8 => 10
        $s4 = 0 => 7",
    );
}

#[test]
fn only_the_given_lanes_are_written() {
    let mut wave = Wave::new();
    wave.set("$v1 = 0", 0b10).unwrap();
    wave.set("$s0 = $v2", 0b1000).unwrap();
    wave.check("{$v1[0], $v1[1], $v1[2], $s0} => {100, 0, 102, 203}");
}

#[test]
fn refusals_say_why() {
    for (text, cause) in [
        ("1 = 2", "only a register, a variable or memory"),
        ("$lane = 2", "only a register, a variable or memory"),
        ("$vmcnt = 0", "`$vmcnt` cannot be assigned to"),
        ("$s0 = $v1", "the lanes have different values"),
        ("$s0.f16 = 1", "give 2 values in braces"),
        ("data[64] = 1", "cannot read memory"),
        ("$v0 = 1 / $lane", "lane 0: division by zero"),
        ("*(local int **)data = data", "cannot assign"),
    ] {
        let error = Wave::new().set(text, u64::MAX).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn places_are_exact() {
    let wave = Wave::new();
    let places = |text| wave.value(text).unwrap().places(&wave);
    let bits = |register, lane, bytes| Place::Bits {
        register,
        lane,
        bytes,
    };
    let pair = [2, 3].map(|number| bits(Register::Vector(number), Some(5), 0..4));
    assert_eq!(places("$v[2:3][5]"), pair);
    assert_eq!(
        places("$s[0:1].u16[3]"),
        [bits(Register::Scalar(1), None, 2..4)]
    );
    assert_eq!(places("$v1").len(), 64);
    assert_eq!(places("$v1 + 1"), []);
    let in_lds = Place::Memory {
        space: Space::Lds,
        address: 8,
        lane: 0,
        len: 16,
    };
    assert_eq!(places("*(long *)0x1000000000008@2"), [in_lds]);
}

#[test]
fn text_in_any_format_can_be_stored_back() {
    let formats = [
        "x", "d", "u", "f", "f16", "bf16", "f32", "i8", "u16", "i32", "f64", "i64",
    ];
    for name in formats {
        let (mut wave, format) = (Wave::new(), name.parse::<Format>().unwrap());
        wave.set("$v[0:1] = 0xc1234567b89a3cde", u64::MAX).unwrap();
        let typed = wave.value(&wave.show("$v[0:1]", format)).unwrap();
        let place = wave.value("$v[2:3]").unwrap().seen_in(format);
        let writes = place.assigned(&typed, &wave, 1 << FOCUS).unwrap();
        wave.apply(writes);
        assert_eq!(
            wave.show("$v[2:3]", Format::Hex),
            "0xc1234567b89a3cde",
            "{name}"
        );
    }
}

//! Names, operators and errors.

use gcnemu_expression::{Expression, Format, Space};
use gcnemu_isa_decode::Processor;
use proptest::prelude::*;

use crate::mock::{BUFFER, Wave, seeded};

#[test]
fn registers() {
    Wave::new().check(
        "$v3 => 302
        $V3[5] => 305
        $v3[2 + 3] => 305
        $v3[63 - $lane] => 361
        ($v3 + 1)[5] => 306
        $v3.i32[5] => 305
        $a0 => 9
        $s4 => 4
        $s[4] => 4
        $s[4:5] == (5ul << 32 | 4) => 1
        $s[4:7] => {4, 5, 6, 7}
        $s[4:7][1] => 5
        $v[2:3][5] >> 32 => 305
        $v[0:2][5] => {5, 105, 205}
        $v3[5].u8 => {49, 1, 0, 0}
        $v3.u16[0] => 302
        $EXEC => 0xffffffffffffffff
        $vcc_hi => 0x6b
        $scc + $m0 => 125
        $mode => 0x3f0
        {$vmcnt, $lgkmcnt, $expcnt} => {3, 2, 0}
        $ttmp1 => 109
        $pc => 0x7100
        $pc - start => 256
        $1 => 11",
    );
}

#[test]
fn registers_follow_the_generation() {
    let mut wave = Wave::new();
    wave.check("$s102 => gfx90a has no register `$s102` (column 1)");
    wave.processor = Processor::named("gfx600").unwrap();
    wave.check(
        "$s103 => 105
        $ttmp0 => 112
        $ttmp12 => gfx600 has no register `$ttmp12` (column 1)
        $flat_scratch => gfx600 has no register `$flat_scratch` (column 1)",
    );
}

#[test]
fn ids() {
    let mut wave = Wave::new();
    wave.check(
        "{$lane, $wave, $local} => {2, 1, 66}
        {$group.x, $group.y, $group.z, $group} => {2, 1, 0, 6}
        {$local.x, $local.y, $local.z} => {2, 0, 1}
        {$global.x, $global.y, $global.z, $global} => {1034, 4, 1, 802}
        $local.y[63] => 3
        threadIdx => {2, 0, 1}
        blockIdx.x * blockDim.x + threadIdx.x => 34
        gridDim => {4, 2, 1}",
    );
    // A workgroup of 10 by 4 by 2.
    wave.ids.grid_size[0] = 42;
    wave.check("{$local.x, $local.y, $local.z} => {6, 2, 1}");
}

#[test]
fn memory() {
    Wave::new().check(
        "data[3] => 3.0
        data[$lane] => 2.0
        *(data + 1)@3 => {1.0, 2.0, 3.0}
        (*data@4)[3] => 3.0
        &data[4] - data => 4
        ((float4 *)data)[1].wx => {7.0, 4.0}
        ((float3 *)data)[1] => {4.0, 5.0, 6.0}
        data[1].u32 => 1065353216
        *0x10004 => 1065353216
        *(float *)global#0x10004 => 1.0
        *local#0x10 => 40
        *(local#8 + 4) => 30
        local#0x10 => (local void *) 0x10
        ((short *)local#0)[2] => 10
        *(local int *)8 => 20
        *private_lane#4 => 2001
        (*private_lane#4)[7] => 7001
        *(int *)generic#0x1000000000004 => 10
        *(int *)0x2000000000004 => 2001
        (generic int *)local#4 => 0x1000000000004
        (int *)0x1000000000004 == (int *)local#4 => 1
        sizeof(data[0]) + sizeof(float3) + sizeof(local int *) => 24",
    );
}

#[test]
fn dumps_start_at_the_real_address() {
    let wave = Wave::new();
    let start = |text| wave.value(text).unwrap().address(&wave, 3).ok();
    assert_eq!(start("data + $lane"), Some((Space::Global, BUFFER + 12)));
    assert_eq!(start("local#8"), Some((Space::Lds, 8)));
    assert_eq!(start("0x2000000000004"), Some((Space::Scratch, 4)));
    assert_eq!(start("1.5"), None);
    assert_eq!(wave.value("data").unwrap().element(), Some(Format::F32));
}

#[test]
fn literals_and_precedence() {
    Wave::new().check(
        r"1 + 2 * 3 << 1 => 14
        1 | 2 ^ 3 & 4 == 4 => 3
        10 - 3 - 2 => 5
        0 ? 1 : 0 ? 2 : 3 => 3
        1 ? 1 : 2.5 => 1.0
        -1 < 1u => 0
        -1 < 1l => 1
        0x10 + 010 + 0b10 => 26
        0xffffffff + 1 => 0
        4294967295 + 1 => 4294967296
        0.1f => 0.1
        0x1.8p1 + 1e-1 => 3.1
        2049.0h => 2048.0
        0x3f800000.f32 => 1.0
        'a' => 97 'a'
        '\n' + '\x01' + '\0' => 11
        (char)300 => 44 ','
        (bool)2 => true
        (int)-1e30 => -2147483648
        -inf => -inf
        nan == nan => 0
        {1, 2.5} => {1.0, 2.5}",
    );
}

#[test]
fn errors_name_the_column() {
    Wave::new().check(
        "1 + => expected a value, but the expression ends (column 4)
        (1 2 => expected `)`, not `2` (column 4)
        1 ` 2 => unexpected ``` (column 3)
        09 => `09` is not a number (column 1)
        1 + $v256 => there is no register `$v256` (column 5)
        $v9 => this kernel has no register `$v9` (column 1)
        $s[5:4] => `$s[5:4]` must name 1 to 32 registers, the lowest first (column 1)
        $v3[64] => there is no lane 64: lanes are 0 to 63 (column 4)
        $s3[1] => `u32` has no elements, and is the same in all lanes (column 4)
        $exce => unknown name `$exce`; did you mean `$exec`? (column 1)
        v3 => unknown name `v3`; did you mean `$v3`? (column 1)
        $s1 / 0 => division by zero (column 5)
        1 / ($lane - 2) => lane 2: division by zero (column 3)
        1 << 32 => a shift by 32 of a 32-bit number (column 3)
        1.5 % 2 => an integer is needed, not `double` (column 5)
        data[64] => cannot read memory at 0x10100 (column 5)
        &$s0 => `&` needs a value that has an address in memory (column 1)
        *data@0 => `@` needs a count from 1 to 268435456 (column 6)
        heap#0 => unknown address space `heap`: there are global, generic, local and private_lane (column 1)
        (Item *)0 => unknown type `Item` (column 1)",
    );
}

#[test]
fn conditions_give_masks_and_ignore_faults_that_do_not_matter() {
    let wave = Wave::new().with_exec(0xf0);
    let mask = |text| Expression::parse(text).unwrap().lanes_where(&wave).ok();
    assert_eq!(mask("$v1 < 106"), Some(0x3f));
    assert_eq!(mask("$group.x == 2"), Some(u64::MAX));
    assert_eq!(mask("4 / $lane == 1"), Some(0x18));
    assert_eq!(mask("1 / ($lane - 5)"), None);
    assert_eq!(mask("$lane != 5 && 1 / ($lane - 5)"), Some(0x50));
    assert_eq!(mask("$lane == 5 ? 1 : 0 / ($lane - 5)"), Some(0x20));
    assert_eq!(mask("0 && *0"), Some(0));
    assert_eq!(mask("1 || *0"), Some(u64::MAX));
    assert_eq!(mask("all($lane >= 4) && !any($lane == 8)"), Some(u64::MAX));
    assert_eq!(mask("$s0 = 1"), None);
}

#[test]
fn children_form_a_tree() {
    let wave = Wave::new();
    let children = wave
        .value("(float2 *)data + $lane")
        .unwrap()
        .children(&wave, 3);
    let [(name, pair)] = &children[..] else {
        panic!("{children:?}")
    };
    assert!(name == "*" && pair.has_children() && pair.type_name() == "float2");
    let (name, last) = pair.children(&wave, 3).remove(1);
    assert_eq!(
        (name, last.text(3, Format::Natural)),
        ("[1]".into(), "7.0".into())
    );
    assert!(!last.has_children());
}

#[test]
fn limits() {
    let wave = Wave::new();
    let show = |text: &str| wave.show(text, Format::Natural);
    let nested = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(show(&nested(100)), "1");
    assert_eq!(show(&format!("{}1", "1+".repeat(99))), "100");
    for deep in [
        nested(101),
        "1+".repeat(500) + "1",
        "-".repeat(4000),
        "{".repeat(4000),
    ] {
        assert!(show(&deep).contains("nests more than 100 deep"));
    }
    assert!(show(&"1".repeat(5000)).contains("longer than 4096 bytes"));
    assert!(show("*(u8 *)data@256").ends_with(", 66, 0, 0, 68, 66...}"));
    assert!(show("*data@268435456@268435456@268435456").contains("cannot read"));
}

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "$v1", "$s[0:3]", "$v[0:2]", "$s[4:5]", "$exec", "$lane", "$global", "$pc", "data", "*data",
    "threadIdx", "0", "1", "-1", "63", "1.5", "nan", "0xffffffffffffffff", "(1l << 63)", "'a'", "$vmcnt",
];
#[rustfmt::skip]
const SHAPES: &[&str] = &[
    "A + B", "A - B", "A * B", "A / B", "A % B", "A << B", "A >> B", "A < B", "A && B", "A@B", "A[B]",
    "*A", "&A", "-A", "~A", "A.f16", "A.u64", "A.xy", "A.hi", "A.s3", "{A, B}", "A ? B : A", "A ? A : B",
    "(char)A", "(half)A", "(bool)A", "(long3 *)A", "(private int **)A", "(void *)A", "local#A",
    "generic#A", "private_lane#A", "sizeof A", "lane(A, B)", "any(A)",
];

fn well_formed() -> impl Strategy<Value = String> {
    let atom = prop::sample::select(ATOMS).prop_map(String::from);
    atom.prop_recursive(4, 12, 2, |inner| {
        let parts = (prop::sample::select(SHAPES), inner.clone(), inner);
        parts.prop_map(|(shape, a, b)| format!("({})", shape.replace('A', &a).replace('B', &b)))
    })
}

/// Uses an expression in every way. Whatever it writes must fit its place.
fn exercise(wave: &Wave, text: &str) {
    let expression = match Expression::parse(text) {
        Ok(expression) => expression,
        Err(error) => return assert!(error.message().contains("(column "), "{text}: {error}"),
    };
    let _ = expression.lanes_where(wave);
    if let Ok(writes) = expression.writes(wave, 0b101)
        && !writes.is_empty()
    {
        Wave::new().apply(writes);
    }
    if let Ok(value) = expression.evaluate(wave) {
        for format in [
            Format::Natural,
            Format::Char,
            Format::Float,
            Format::F64,
            Format::Bf16,
        ] {
            assert!(!value.seen_in(format).text(1, format).is_empty(), "{text}");
        }
        let _ = (
            value.children(wave, 63),
            value.places(wave),
            value.address(wave, 0),
            value.element(),
        );
    }
}

#[test]
fn no_input_panics() {
    let wave = Wave::new();
    proptest!(seeded(2000), |(left in well_formed(), right in well_formed())| {
        exercise(&wave, &left);
        exercise(&wave, &format!("{left} = {right}"));
    });
    proptest!(seeded(4000), |(text in r"([-+*&=<.,:#@$'\\(){}\[\] 0-9é]|\$v|0x|e|p|f16|int|local|sizeof){0,10}")| {
        exercise(&wave, &text);
    });
}

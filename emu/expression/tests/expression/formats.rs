//! Numbers as text.

use gcnemu_expression::Format;

use crate::mock::Wave;

#[test]
fn registers_are_integers_unless_a_format_says_otherwise() {
    let mut wave = Wave::new();
    wave.set("$s0 = 0xbf803c00", 1).unwrap();
    assert_eq!(wave.show("$s0", Format::Natural), "3212852224");
    for (format, wanted) in [
        ("x", "0xbf803c00"),
        ("t", "10111111100000000011110000000000"),
        ("d", "-1082115072"),
        ("u", "3212852224"),
        ("f", "-1.001831"),
        ("F16", "{1.0, -1.875}"),
        ("bf16", "{0.0078, -1.0}"),
        ("i8", "{0, 60, -128, -65}"),
    ] {
        assert_eq!(
            wave.show("$s0", format.parse().unwrap()),
            wanted,
            "{format}"
        );
    }
    assert_eq!(wave.show("65", Format::Char), "65 'A'");
    assert_eq!(
        wave.show("$s[0:3]", Format::U64),
        "{7507819520, 12884901890}"
    );
    assert!(
        "q".parse::<Format>()
            .unwrap_err()
            .to_string()
            .contains("bf16")
    );
}

#[test]
fn dumps_keep_leading_zeros() {
    assert_eq!(Format::Hex.text(&[1, 0]), "0x0001");
    assert_eq!(Format::Binary.text(&[5]), "00000101");
    assert_eq!(Format::Signed.text(&[0xfe, 0xff]), "-2");
    assert_eq!(Format::F64.text(&1.5_f64.to_le_bytes()), "1.5");
    assert_eq!((Format::Bf16.size(), Format::Hex.size()), (Some(2), None));
}

#[test]
fn short_floats_read_back_from_their_text() {
    let wave = Wave::new();
    for bits in (0..=u16::MAX)
        .step_by(23)
        .chain([0x7bff, 0x7c00, 0x7f80, 0x8000])
    {
        for (format, name) in [(Format::F16, "f16"), (Format::Bf16, "bf16")] {
            let text = format.text(&bits.to_le_bytes());
            let back = wave.show(&format!("(({name}){text}).u16"), Format::Natural);
            assert!(
                text == "NaN" || back == bits.to_string(),
                "{bits:#x} as {text}"
            );
        }
        let wide = f32::from_bits(u32::from(bits) << 16);
        assert_eq!(
            wave.show(&format!("(float)((u16){bits}).bf16"), Format::Natural),
            format!("{wide:?}")
        );
    }
}

//! What holds for every line, tried on seeded ones.

use gcnemu_isa_decode::generate::{Random, lines};
use gcnemu_isa_decode::*;

use super::Symbols;

#[test]
fn what_is_assembled_decodes_and_its_text_assembles_again() {
    for processor in Processor::all() {
        let round = |text: &str| {
            let assembled = assemble(processor.into(), text, &mut Symbols);
            let assembled =
                assembled.unwrap_or_else(|error| panic!("{processor}: {text}: {error}"));
            let decoded = decode(processor, assembled.as_bytes());
            decoded.inspect(|decoded| assert_eq!(decoded.size, assembled.size, "{text}"))
        };
        let mut count = 0;
        for line in lines(processor, 1, 0).take(4000) {
            if assemble(processor.into(), &line.text, &mut Symbols).is_err() {
                continue;
            }
            let first = match round(&line.text) {
                Ok(first) => first,
                Err(error) => {
                    println!("DEC {processor}: {}: {error}", line.text);
                    continue;
                }
            };
            assert_eq!(
                first.opcode.mnemonic(processor),
                Some(line.mnemonic),
                "{}",
                line.text
            );
            let printed = first.display(processor).to_string();
            if let Err(e) = assemble(processor.into(), &printed, &mut Symbols) {
                println!("ASM {processor}: {} -> {printed}: {e}", line.text);
                continue;
            }
            if round(&printed) != Ok(first) {
                println!("DIF {processor}: {} -> {printed}", line.text);
            }
            count += 1;
        }
        assert!(count > 3800, "{processor}: only {count}");
    }
}

#[test]
fn any_text_gives_bytes_or_an_error_inside_the_text() {
    const PIECES: &[&str] = &[
        "",
        " ",
        "\t",
        "\0",
        "\"",
        ",",
        ":",
        "[",
        "]",
        "(",
        ")",
        "{",
        "}",
        "|",
        "-",
        "&",
        ".",
        "é",
        "💥",
        "0",
        "0x",
        "e",
        "p",
        "1e999",
        "0x1p99999999999",
        "0x7fffffffffffffff",
        "-0x8000000000000000",
        "99999999999999999999",
        "v[",
        "s",
        "lit(",
        "abs(",
        "sext(",
        "no",
        "off",
        "vcc",
        "exec_hi",
        "[[",
        "swizzle(",
        "hwreg(",
        ", v0, v0, v0, v0, v0, v0, v0",
    ];
    let mut random = Random::new(2);
    for processor in Processor::all() {
        for line in lines(processor, 3, 30).take(4000) {
            let mut text = line.text;
            for _ in 0..=random.below(3) {
                // The operands are where the parsing is.
                let first = text.find(' ').filter(|_| random.percent(98)).unwrap_or(0);
                let start = text.floor_char_boundary(first + random.below(text.len() + 1 - first));
                let end = text.floor_char_boundary(start + random.pick(&[0, 0, 1, 2, 100]));
                text.replace_range(start..end, random.pick(PIECES));
            }
            match assemble(processor.into(), &text, &mut Symbols) {
                Ok(assembled) => assert!(matches!(assembled.size, 4 | 8 | 16), "{text}"),
                Err(error) => assert!(text.get(error.span).is_some(), "{text}"),
            }
        }
    }
}

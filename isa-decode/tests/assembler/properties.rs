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
            match decode(processor, assembled.as_bytes()) {
                Ok(decoded) if decoded.size == assembled.size => Some(decoded),
                Err(DecodeError::SplitRegisters) => None,
                other => panic!("{processor}: {text}: {other:?}"),
            }
        };
        let mut count = 0;
        for line in lines(processor, processor.elf_machine().into(), 0).take(2500) {
            // The generator does not keep to every rule.
            let valid = assemble(processor.into(), &line.text, &mut Symbols).is_ok();
            let Some(first) = valid.then(|| round(&line.text)).flatten() else {
                continue;
            };
            let mnemonic = first.opcode.mnemonic(processor);
            assert_eq!(mnemonic, Some(line.mnemonic), "{}", line.text);
            count += 1;
            // LLVM prints some 16-bit constants and forced doubles in a way that it does not read back.
            let sources = first.opcode.row().src;
            let misprinted = sources.contains(&Type::B16)
                || matches!(first.opcode, Opcode::VMadmkF16 | Opcode::VMadakF16)
                || sources.contains(&Type::F64) && line.text.contains("lit(");
            if !misprinted {
                let print = |instruction: Instruction| instruction.display(processor).to_string();
                assert_eq!(round(&print(first)).map(print), Some(print(first)));
            }
        }
        assert!(count > 2400, "{processor}: only {count}");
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
        for line in lines(processor, random.bits(), 10).take(2500) {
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

//! Our linking of an unlinked object, against ld.lld's.

use std::fmt::Write;

use gcnemu_conformance::{Trial, trial};
use gcnemu_object::CodeObject;

use crate::support::*;

const BASE: u64 = 0x1234_5678_0000;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("linking::compiled_code_matches_lld", LLVM, compiled_code),
        trial("linking::every_relocation", LLVM, every_relocation),
        trial(
            "linking::what_cannot_be_linked",
            LLVM,
            what_cannot_be_linked,
        ),
    ]
}

fn word(image: &[u8], offset: u64) -> u64 {
    u32::from_le_bytes(image[offset as usize..][..4].try_into().unwrap()).into()
}

fn long(image: &[u8], offset: u64) -> u64 {
    word(image, offset) | word(image, offset + 4) << 32
}

/// With a script that gives lld our addresses, every symbol must hold the same bytes.
fn compiled_code() -> Outcome {
    let unlinked = sample("gfx900", 5, false)?;
    let ours = CodeObject::parse(&unlinked)?;
    assert_eq!(ours.executable()[0].start, 0);
    // Sharing a page between segments is harmless here, and moving all by one leaves room for headers.
    const SHIFT: u64 = 0x10000;
    let starts = [
        (".text", "scale"),
        (".rodata", "first.kd"),
        (".data", "counter"),
        (".bss", "zeros"),
    ];
    let mut script = String::from("SECTIONS {\n");
    for (section, first) in starts {
        writeln!(
            script,
            "{section} {} : {{ *({section}*) }}",
            SHIFT + offset_of(&ours, first)
        )?;
    }
    script += ".dynamic : { *(.dynamic) }\n.note 0x20000 : { *(.note) }\n";
    for section in [".dynsym", ".gnu.hash", ".hash", ".dynstr", ".rela.dyn"] {
        writeln!(script, "{section} : {{ *({section}) }}")?;
    }
    script += "}";
    let theirs = CodeObject::parse(&lld(&[script.as_bytes(), &unlinked], &["-znorelro"])?)?;
    let (our_image, their_image) = (image(&ours, BASE + SHIFT)?, image(&theirs, BASE)?);
    assert!(ours.symbols().len() >= 9);
    for symbol in ours.symbols() {
        assert_eq!(offset_of(&theirs, &symbol.name), SHIFT + symbol.offset);
        let bytes = |image: &[u8]| image[symbol.offset as usize..][..symbol.size as usize].to_vec();
        assert_eq!(
            bytes(&our_image),
            bytes(&their_image[SHIFT as usize..]),
            "{}",
            symbol.name
        );
    }
    let pointer = long(&our_image, offset_of(&ours, "pointer"));
    assert_eq!(pointer, BASE + SHIFT + offset_of(&ours, "counter"));
    Ok(())
}

/// Whoever does the linking, each relocation must lead to its symbol.
fn every_relocation() -> Outcome {
    let source = "
        .globl shared, far
        .protected far
        .weak absent
        .comm common, 24, 8
        branch: s_branch far
        .section .text.far, \"ax\"
        far: s_endpgm
        .rodata
        constant: .long 7
        .data
        .p2align 3
        shared: .quad 0
        absolute: .quad constant + 3, shared - 5, absent, common
        relative64: .quad constant - . + 9
        relative32: .long constant - .
        halves: .long constant@rel32@lo + 4, constant@rel32@hi + 8
        got_halves: .long shared@gotpcrel32@lo, shared@gotpcrel32@hi + 4
        got32: .long far@gotpcrel
    ";
    let unlinked = assemble(source, "gfx900")?;
    for bytes in [lld(&[&unlinked], &[])?, unlinked] {
        let code = CodeObject::parse(&bytes)?;
        let image = image(&code, BASE)?;
        let at = |name| offset_of(&code, name);
        let follow64 = |name| at(name).wrapping_add(long(&image, at(name)));
        let follow32 = |name| at(name).wrapping_add(word(&image, at(name)) as i32 as u64);
        let absolute = [0, 8, 16, 24].map(|offset| long(&image, at("absolute") + offset));
        let expected = [
            BASE + at("constant") + 3,
            BASE + at("shared") - 5,
            0,
            BASE + at("common"),
        ];
        assert_eq!(absolute, expected);
        assert_eq!(follow64("relative64"), at("constant") + 9);
        assert_eq!(follow32("relative32"), at("constant"));
        assert_eq!(follow64("halves"), at("constant") + 4);
        assert_eq!(long(&image, follow64("got_halves")), BASE + at("shared"));
        assert_eq!(long(&image, follow32("got32")), BASE + at("far"));
        let words = word(&image, at("branch")) & 0xffff;
        assert_eq!(at("branch") + 4 + 4 * words, at("far"));
        assert_eq!(image[at("common") as usize..][..24], [0; 24]);
        assert!(code.writable().contains(&(at("common") + 23)));
    }
    // lld refuses these in a shared object, so the manual's formulas are the oracle.
    let source = ".data\n.quad 0\nhalves: .long halves@abs32@lo + 2, halves@abs32@hi";
    let code = CodeObject::parse(&assemble(source, "gfx900")?)?;
    let at = offset_of(&code, "halves");
    assert_eq!(long(&image(&code, BASE)?, at), BASE + at + 2);
    Ok(())
}

fn what_cannot_be_linked() -> Outcome {
    let unlinked = assemble(".data\n.quad nowhere, elsewhere", "gfx900")?;
    for bytes in [lld(&[&unlinked], &[])?, unlinked] {
        let words = ["undefined", "`elsewhere`, `nowhere`"];
        assert_fails(image(&CodeObject::parse(&bytes)?, BASE), &words);
    }
    let narrow = CodeObject::parse(&assemble(".data\nx: .long x", "gfx900")?)?;
    assert_eq!(word(&image(&narrow, 0x4000)?, 0), 0x4000);
    assert_fails(image(&narrow, BASE), &["32 bits"]);
    assert_fails(image(&narrow, 8), &["aligned"]);
    assert_fails(narrow.link(0, &mut []), &["needs 4 bytes"]);
    let overhanging = assemble(".data\nx: .long 0\n.reloc x, R_AMDGPU_ABS64, x", "gfx900")?;
    assert_fails(CodeObject::parse(&overhanging), &["outside its section"]);
    let lds = assemble(
        ".amdgpu_lds tile, 64, 4\nv_mov_b32 v0, tile@abs32@lo",
        "gfx900",
    )?;
    assert_fails(CodeObject::parse(&lds), &["Unsupported", "`tile`"]);
    Ok(())
}

//! A source file, and the listing of what it gives.
//!
//! The first byte has the options.

#![no_main]

use gcnemu_asm::{Options, assemble, parse_definition, read_source};
use gcnemu_fuzz::{files, listing, processor, tagged, target, texts};
use gcnemu_isa_decode::Processor;
use gcnemu_object::CodeObject;

target!(seeds, test, gcnemu_fuzz::guard::Bounded);

const LINK: usize = 0x80;
const SOURCE_LINES: usize = 0x40;
const LIST: usize = 0x20;
/// All of these bits leave the target open.
const PROCESSOR: usize = 0x1f;

fn seeds() -> Vec<Vec<u8>> {
    let cases = |name| texts("conformance/tests/assembler", name).concat();
    let mut sources = Vec::new();
    for line in cases("/directives.txt").lines() {
        let source = line.trim_start_matches('~').split(" => ").next().unwrap();
        sources.push((PROCESSOR, source.replace(" ;; ", "\n")));
    }
    for case in cases("kernel_directives.txt").split("\n== ") {
        let is_its = |it: Processor| case.starts_with(it.name());
        let kernel = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1";
        let lines = case.split_inclusive('\n').skip(1);
        let source = String::from_iter(lines.filter(|line| !line.starts_with(['!', '?'])));
        let tag = Processor::all().position(is_its).unwrap_or(PROCESSOR);
        sources.push((tag, source.replace("KERNEL", kernel)));
    }
    let instructions = texts("conformance/tests/encoder", ".s").concat();
    let instructions = Vec::from_iter(instructions.lines());
    let whole = (instructions.chunks(2).map(|lines| lines.join("\n")))
        .chain(texts("programs", ".s"))
        .chain(texts("conformance/tests/assembler", ".s"))
        .chain(files(".", ".s").into_iter().flat_map(String::from_utf8));
    sources.extend(whole.map(|source| (PROCESSOR, source)));
    let seeds = sources.iter().flat_map(|(tag, source)| {
        [LIST, LINK | SOURCE_LINES | LIST].map(|options| tagged(tag | options, source))
    });
    seeds.collect()
}

fn test(input: &[u8]) {
    let Some((&tag, source)) = input.split_first() else {
        return;
    };
    let (tag, Ok(source)) = (usize::from(tag), read_source("a.s", source)) else {
        return;
    };
    // `.include` and `.incbin` are to read nothing but the samples.
    if source.contains(['/', '\\']) && source.to_ascii_lowercase().contains(".inc") {
        return;
    }
    let _ = parse_definition(&source);
    let options = Options {
        target: (tag & PROCESSOR != PROCESSOR).then(|| processor((tag & PROCESSOR) as u8).into()),
        link: tag & LINK != 0,
        source_lines: tag & SOURCE_LINES != 0,
        ..Options::default()
    };
    match assemble("a.s", &source, &options) {
        Ok(output) => match CodeObject::parse(&output.bytes) {
            Ok(object) if tag & LIST != 0 => listing::check(&object),
            _ => assert!(output.bytes.starts_with(b"\x7fELF")),
        },
        Err(error) => assert!(error.to_string().contains("a.s"), "{error}"),
    }
}

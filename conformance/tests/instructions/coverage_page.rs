//! The tables of docs/coverage.md are what the instruction table says.

use std::{env, fs};

use gcnemu_conformance::Trial;
use gcnemu_isa_decode::{Action, Format, Opcode, Processor};

use crate::coverage::REFUSED;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/coverage.md");
const MARKER: &str = "<!-- The rest of this page is generated. -->\n";
const REGENERATE: &str = "GCNEMU_BLESS=1 cargo test --test instructions coverage_page";
const CLASSES: [&str; 9] = [
    "Scalar",
    "Scalar memory",
    "Vector",
    "Matrix",
    "LDS, GDS",
    "Flat",
    "Buffer",
    "Image",
    "Export",
];

fn class(opcode: Opcode, format: Format) -> &'static str {
    use Format::*;
    match format {
        _ if matches!(opcode.row().action, Action::Matrix(_)) => "Matrix",
        Sop2 | Sopk | Sop1 | Sopc | Sopp => "Scalar",
        Smem => "Scalar memory",
        Vop2 | Vop1 | Vopc | Vop3 | Vop3p | Scaled | Vintrp => "Vector",
        Ds => "LDS, GDS",
        Flat | Global | Scratch => "Flat",
        Mubuf | Mtbuf => "Buffer",
        Mimg => "Image",
        Exp => "Export",
    }
}

/// The cells of a processor's line.
fn counts(processor: Processor) -> Vec<String> {
    // For each class: known, graphics only, refused.
    let mut tally = CLASSES.map(|class| (class, [0; 3]));
    for &opcode in Opcode::ALL {
        let Some(spelling) = opcode.spelling(processor) else {
            continue;
        };
        let wanted = class(opcode, spelling.format);
        for (_, [known, graphics, refused]) in
            tally.iter_mut().filter(|(class, _)| *class == wanted)
        {
            *known += 1;
            *graphics += usize::from(opcode.row().action == Action::Graphics);
            *refused += usize::from(REFUSED.contains(&spelling.mnemonic));
        }
    }
    let [known, graphics, refused] =
        [0, 1, 2].map(|at| tally.iter().map(|(_, n)| n[at]).sum::<usize>());
    let totals = [known, known - graphics - refused, graphics, refused];
    let by_class = tally.map(|(_, [known, graphics, refused])| match known {
        0 => String::new(),
        _ => format!("{}/{known}", known - graphics - refused),
    });
    totals
        .iter()
        .map(usize::to_string)
        .chain(by_class)
        .collect()
}

fn tables() -> String {
    let mut lines: Vec<(Vec<&str>, Vec<String>)> = Vec::new();
    for processor in Processor::all() {
        let cells = counts(processor);
        match lines.iter_mut().find(|(_, others)| *others == cells) {
            Some((names, _)) => names.push(processor.name()),
            None => lines.push((vec![processor.name()], cells)),
        }
    }
    let table = |headings: &[&str], first: usize| {
        let rule = "|---:".repeat(headings.len());
        let mut text = format!("| Targets | {} |\n|---{rule}|\n", headings.join(" | "));
        for (names, cells) in &lines {
            let cells = cells[first..][..headings.len()].join(" | ");
            text += &format!("| {} | {cells} |\n", names.join(", "));
        }
        text
    };
    let list = |names: Vec<&str>| format!("`{}`", names.join("`, `"));
    let graphics = Opcode::ALL
        .iter()
        .filter(|opcode| opcode.row().action == Action::Graphics);
    let graphics =
        graphics.filter_map(|opcode| Processor::all().filter_map(|p| opcode.mnemonic(p)).last());
    format!(
        "\n## By target\n\n{}\nGraphics only: {}.\n\nRefused: {}.\n\n\
         ## By class\n\nEach cell is executed/known.\n\n{}",
        table(&["Known", "Executed", "Graphics only", "Refused"], 0),
        list(graphics.collect()),
        list(REFUSED.into()),
        table(&CLASSES, 4),
    )
}

pub fn trial() -> Trial {
    Trial::test("coverage_page", || {
        let page = fs::read_to_string(PAGE)?.replace("\r\n", "\n");
        let (prose, _) = page
            .split_once(MARKER)
            .ok_or("the page has lost its marker")?;
        let fresh = format!("{prose}{MARKER}{}", tables());
        if env::var_os("GCNEMU_BLESS").is_some_and(|value| value == "1") {
            fs::write(PAGE, fresh)?;
        } else if page != fresh {
            return Err(format!("docs/coverage.md is stale; run `{REGENERATE}`").into());
        }
        Ok(())
    })
}

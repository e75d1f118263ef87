//! Reads `table/`, checks it, and generates `Opcode` and its rows.

mod emit;
#[allow(dead_code)]
#[path = "../src/row.rs"]
mod row;
mod schema;
#[allow(dead_code)]
#[path = "../src/target.rs"]
mod target;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use row::{Dataflow, Format, Timing, Type};
use schema::{Line, Meaning, Variant};
use target::{Generation, Processor};

const FAMILIES: &[&str] = &[
    "scalar",
    "scalar_memory",
    "vector",
    "vector_long",
    "matrix",
    "data_share",
    "flat",
    "buffer",
    "image",
    "graphics",
];

/// One instruction, with runs expanded and variants applied.
struct Entry {
    mnemonic: String,
    dst: Type,
    src: [Type; 3],
    timing: Timing,
    dataflow: Dataflow,
    meaning: Meaning,
    traits: u64,
    places: Vec<Place>,
}

/// The mnemonic and opcode that a set of chips share.
struct Place {
    chips: u32,
    mnemonic: String,
    code: (Format, u16),
}

fn main() {
    println!("cargo::rerun-if-changed=table");
    let variants: Vec<Variant> = read("variants");
    let lines = FAMILIES.iter().flat_map(|family| read::<Line>(family));
    let entries: Vec<Entry> = lines.flat_map(|line| expand(&line, &variants)).collect();
    for Variant(row, ..) in &variants {
        let known = entries.iter().any(|entry| entry.mnemonic == *row);
        assert!(known, "table/variants.ron: no row is named {row}");
    }
    reject_overlaps(&entries);
    let path = Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("table.rs");
    fs::write(path, emit::table(&entries)).expect("OUT_DIR is writable");
}

fn read<T: serde::de::DeserializeOwned>(name: &str) -> Vec<T> {
    let path = format!("table/{name}.ron");
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    ron::from_str(&text).unwrap_or_else(|error| panic!("{path}:{error}"))
}

fn expand(line: &Line, variants: &[Variant]) -> Vec<Entry> {
    let Line(pattern, _, _, _, dst, sources, timing, dataflow, meaning, traits) = line;
    assert!(sources.len() <= 3, "{pattern} has more than three sources");
    let entry = |mnemonic: String, step, meaning| Entry {
        places: places(line, &mnemonic, step, variants),
        mnemonic,
        dst: *dst,
        src: [0, 1, 2].map(|n| sources.get(n).copied().unwrap_or_default()),
        timing: *timing,
        dataflow: *dataflow,
        meaning,
        traits: traits.iter().fold(0, |bits, each| bits | each.bit()),
    };
    let &Meaning::Compares(run, number, writes) = meaning else {
        return vec![entry(pattern.clone(), 0, meaning.clone())];
    };
    let member = |(step, &condition)| {
        let mnemonic = pattern.replace('*', &run.spell(condition));
        entry(mnemonic, step, Meaning::Compare(condition, number, writes))
    };
    (0..).zip(run.conditions()).map(member).collect()
}

fn places(line: &Line, name: &str, step: u16, variants: &[Variant]) -> Vec<Place> {
    let Line(_, chips, early, late, ..) = line;
    let variants: Vec<&Variant> = variants.iter().filter(|each| each.0 == name).collect();
    let mut places = BTreeMap::new();
    for processor in Processor::all() {
        let column = if processor.generation() < Generation::Gfx8 {
            early
        } else {
            late
        };
        let (mnemonic, code) = match variants.iter().find(|each| each.1.contains(processor)) {
            Some(Variant(_, _, mnemonic, code)) => (mnemonic.as_str(), code.get().or(column.get())),
            None if chips.contains(processor) => (name, column.get()),
            None => continue,
        };
        let (format, first) = code.unwrap_or_else(|| panic!("{name} has no opcode on {processor}"));
        *places
            .entry((mnemonic, (format, first + step)))
            .or_default() |= processor.bit();
    }
    let place = |((mnemonic, code), chips): ((&str, _), u32)| Place {
        chips,
        mnemonic: mnemonic.to_owned(),
        code,
    };
    places.into_iter().map(place).collect()
}

fn reject_overlaps(entries: &[Entry]) {
    let mut codes: BTreeMap<(Format, u16), u32> = BTreeMap::new();
    let mut mnemonics: BTreeMap<&str, u32> = BTreeMap::new();
    for Place {
        chips,
        mnemonic,
        code,
    } in entries.iter().flat_map(|entry| &entry.places)
    {
        let taken = codes.entry(*code).or_default();
        assert!(
            *taken & chips == 0,
            "{mnemonic}: another row has the opcode {code:?}"
        );
        *taken |= chips;
        let taken = mnemonics.entry(mnemonic).or_default();
        assert!(
            *taken & chips == 0,
            "{mnemonic}: another row has this mnemonic"
        );
        *taken |= chips;
    }
}

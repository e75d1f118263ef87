//! Writes the table as Rust.

use crate::row::*;
use crate::schema::{Extra, Meaning, Writes};
use crate::{Entry, Place};

pub fn table(entries: &[Entry]) -> String {
    let (mut variants, mut all, mut rows, mut spellings) = (vec![], vec![], vec![], vec![]);
    let mut index = Vec::new();
    for entry in entries {
        let name = camel_case(&entry.mnemonic);
        all.push(format!("Opcode::{name}"));
        rows.push(row(entry));
        let places: Vec<String> = entry.places.iter().map(spelling).collect();
        spellings.push(format!("&[{}]", places.join(", ")));
        index.extend(
            entry
                .places
                .iter()
                .map(|place| (place.code, place.chips, name.clone())),
        );
        variants.push(name);
    }
    index.sort();
    let index: Vec<String> = index
        .iter()
        .map(|((format, number), chips, name)| {
            format!("((Format::{format:?}, {number}), {chips:#x}, Opcode::{name})")
        })
        .collect();
    let [variants, all, rows, spellings, index] =
        [variants, all, rows, spellings, index].map(|lines| lines.join(",\n"));
    format!(
        "/// What an instruction means, whatever a chip calls it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Opcode {{ {variants} }}
        impl Opcode {{ pub const ALL: &[Opcode] = &[{all}]; }}
        static ROWS: &[Row] = &[{rows}];
        static SPELLINGS: &[&[Spelling]] = &[{spellings}];
        static INDEX: &[((Format, u16), u32, Opcode)] = &[{index}];"
    )
}

fn camel_case(mnemonic: &str) -> String {
    let capitalise = |word: &str| word[..1].to_uppercase() + &word[1..];
    mnemonic.split('_').map(capitalise).collect()
}

fn spelling(place: &Place) -> String {
    let Place {
        chips,
        mnemonic,
        code: (format, number),
    } = place;
    format!(
        "Spelling {{ chips: {chips:#x}, mnemonic: {mnemonic:?}, format: Format::{format:?}, \
         number: {number} }}"
    )
}

fn row(entry: &Entry) -> String {
    let Entry {
        dst,
        src: [a, b, c],
        timing,
        dataflow,
        traits,
        ..
    } = entry;
    let action = action(&entry.meaning);
    format!(
        "Row {{ dst: Type::{dst:?}, src: [Type::{a:?}, Type::{b:?}, Type::{c:?}], \
         action: Action::{action}, timing: Timing::{timing:?}, \
         dataflow: Dataflow::{dataflow:?}, traits: {traits:#x} }}"
    )
}

fn action(meaning: &Meaning) -> String {
    use {Addressing::Plain, Half::Whole};
    match *meaning {
        Meaning::Own => "Own".to_owned(),
        Meaning::Cache => "Cache".to_owned(),
        Meaning::Graphics => "Graphics".to_owned(),
        Meaning::Compare(condition, number, writes) => format!(
            "Compare(Comparison {{ condition: Condition::{condition:?}, \
             number: Number::{number:?}, writes_exec: {} }})",
            writes == Writes::Exec
        ),
        Meaning::Compares(..) => unreachable!("runs have been expanded"),
        Meaning::Load(data) => transfer("Load", data, Whole, Plain),
        Meaning::LoadHalf(data, half) => transfer("Load", data, half, Plain),
        Meaning::LoadAt(data, addressing) => transfer("Load", data, Whole, addressing),
        Meaning::Store(data) => transfer("Store", data, Whole, Plain),
        Meaning::StoreHalf(data, half) => transfer("Store", data, half, Plain),
        Meaning::StoreAt(data, addressing) => transfer("Store", data, Whole, addressing),
        Meaning::Atomic(operation, number) => action(&Meaning::AtomicAt(operation, number, Plain)),
        Meaning::AtomicAt(operation, number, addressing) => format!(
            "Atomic(Atomic {{ operation: AtomicOperation::{operation:?}, \
             number: Number::{number:?}, addressing: Addressing::{addressing:?} }})"
        ),
        Meaning::Dense(m, n, k, blocks, a, b) => matrix([m, n, k, blocks], a, b, false),
        Meaning::Sparse(m, n, k, a, b) => matrix([m, n, k, 1], a, b, true),
        Meaning::Image(image) => {
            let image = match image {
                ImageAction::Atomic(operation, number) => {
                    format!("Atomic(AtomicOperation::{operation:?}, Number::{number:?})")
                }
                _ => format!("{image:?}").replace("packing: ", "packing: Packing::"),
            };
            format!("Image(ImageAction::{image})")
        }
        Meaning::Sample(level, ref extras) => sampling("Sample", level, extras),
        Meaning::Gather(level, ref extras) => sampling("Gather", level, extras),
    }
}

fn transfer(direction: &str, data: Data, half: Half, addressing: Addressing) -> String {
    format!(
        "{direction}(Transfer {{ data: Data::{data:?}, half: Half::{half:?}, \
         addressing: Addressing::{addressing:?} }})"
    )
}

fn matrix([m, n, k, blocks]: [u8; 4], a: Element, b: Element, sparse: bool) -> String {
    format!(
        "Matrix(MatrixShape {{ m: {m}, n: {n}, k: {k}, blocks: {blocks}, a: Element::{a:?}, \
         b: Element::{b:?}, sparse: {sparse} }})"
    )
}

fn sampling(kind: &str, level: MipLevel, extras: &[Extra]) -> String {
    let [offset, compare, clamp] =
        [Extra::Offset, Extra::Compare, Extra::Clamp].map(|extra| extras.contains(&extra));
    format!(
        "Image(ImageAction::{kind}(Sampling {{ level: MipLevel::{level:?}, offset: {offset}, \
         compare: {compare}, clamp: {clamp} }}))"
    )
}

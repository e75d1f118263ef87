//! The registers of a launch's first wave, as `--print v1` shows them.

use std::ops::Range;

use gcnemu::inspect::Snapshot;
use gcnemu::{Error, Result};

use crate::data::array::Layout;
use crate::data::element::Element;

const LANES: usize = 64;
const NAMED: [&str; 5] = ["vcc", "exec", "m0", "scc", "mode"];

/// Some registers, and the type to show them in.
#[derive(Clone, Debug)]
pub struct Selection {
    name: String,
    file: File,
    element: Option<Element>,
}

#[derive(Clone, Debug)]
enum File {
    Scalar(Range<usize>),
    Vector(Range<usize>),
    Accumulation(Range<usize>),
    Named,
}

/// What a selection holds.
pub struct Values {
    pub name: String,
    pub layout: Layout,
    pub bytes: Vec<u8>,
    /// Set when no type was asked for, so that the bits are what matters.
    pub hexadecimal: bool,
}

impl Selection {
    /// Reads `v1`, `s[2:3]`, `vcc` and the like, and then any `:f32`. `None` if it is no register.
    pub fn parse(text: &str) -> Option<Selection> {
        let text = text.trim().to_ascii_lowercase();
        let typed = text.rsplit_once(':');
        let typed = typed.and_then(|(name, element)| Some((name, Element::named(element)?)));
        let name = typed.map_or(&text[..], |(name, _)| name);
        let file = match name.split_at_checked(1)? {
            _ if NAMED.contains(&name) => File::Named,
            ("s", numbers) => File::Scalar(range(numbers)?),
            ("v", numbers) => File::Vector(range(numbers)?),
            ("a", numbers) => File::Accumulation(range(numbers)?),
            _ => return None,
        };
        Some(Selection {
            name: name.to_owned(),
            file,
            element: typed.map(|(_, element)| element),
        })
    }

    pub fn values(&self, wave: &Snapshot) -> Result<Values> {
        let beyond = |count: usize| {
            let name = &self.name;
            Error::input(format!(
                "--print {name}: the kernel has {count} such registers"
            ))
        };
        let by_lane = |file: &[[u32; LANES]], numbers: &Range<usize>| {
            let rows = file
                .get(numbers.clone())
                .ok_or_else(|| beyond(file.len()))?;
            let lane = |lane| rows.iter().map(move |row| row[lane]);
            Ok::<_, Error>(((0..LANES).flat_map(lane).collect(), LANES))
        };
        let pair = |bits: u64| vec![bits as u32, (bits >> 32) as u32];
        let (dwords, lanes): (Vec<u32>, usize) = match (&self.file, &self.name[..]) {
            (File::Vector(numbers), _) => by_lane(&wave.vgprs, numbers)?,
            (File::Accumulation(numbers), _) => by_lane(&wave.agprs, numbers)?,
            (File::Scalar(numbers), _) => {
                let dwords = wave.sgprs.get(numbers.clone());
                (dwords.ok_or_else(|| beyond(wave.sgprs.len()))?.into(), 1)
            }
            (File::Named, "vcc") => (pair(wave.vcc), 1),
            (File::Named, "exec") => (pair(wave.exec), 1),
            (File::Named, "m0") => (vec![wave.m0], 1),
            (File::Named, "scc") => (vec![wave.scc.into()], 1),
            (File::Named, _) => (vec![wave.mode], 1),
        };
        let lane_bytes = 4 * dwords.len() / lanes;
        let whole = if lane_bytes == 8 {
            Element::U64
        } else {
            Element::U32
        };
        let element = self.element.unwrap_or(whole);
        if !lane_bytes.is_multiple_of(element.size) {
            let name = &self.name;
            return Err(Error::input(format!(
                "--print {name}: {element} takes a pair of registers"
            )));
        }
        let shape = match (lanes, lane_bytes / element.size) {
            (1, count) | (count, 1) => vec![count],
            (lanes, count) => vec![lanes, count],
        };
        Ok(Values {
            name: self.name.clone(),
            layout: Layout::new(element, shape)?,
            bytes: dwords.into_iter().flat_map(u32::to_le_bytes).collect(),
            hexadecimal: self.element.is_none(),
        })
    }
}

/// `7`, `[7]` or `[4:7]`.
fn range(text: &str) -> Option<Range<usize>> {
    let bracketed = text
        .strip_prefix('[')
        .and_then(|text| text.strip_suffix(']'));
    let (first, last) = match bracketed {
        Some(inside) => inside.split_once(':').unwrap_or((inside, inside)),
        None => (text, text),
    };
    let number = |text: &str| text.trim().parse::<u16>().ok().map(usize::from);
    let numbers = number(first)?..number(last)? + 1;
    (!numbers.is_empty()).then_some(numbers)
}

/// Every register that differs between two states of a wave.
pub fn changed(before: &Snapshot, after: &Snapshot) -> Result<Vec<Values>> {
    let files = [
        ('s', after.sgprs.len()),
        ('v', after.vgprs.len()),
        ('a', after.agprs.len()),
    ];
    let numbered = |(letter, count)| (0..count).map(move |number| format!("{letter}{number}"));
    let names = files
        .into_iter()
        .flat_map(numbered)
        .chain(NAMED.map(String::from));
    let mut changed = Vec::new();
    for selection in names.filter_map(|name| Selection::parse(&name)) {
        let values = selection.values(after)?;
        if values.bytes != selection.values(before)?.bytes {
            changed.push(values);
        }
    }
    Ok(changed)
}

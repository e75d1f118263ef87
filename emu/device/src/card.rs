//! Cards: the built-in ones, and the user's own device files.
//!
//! A file that was once valid must keep its meaning, so a figure that is added needs a default.

use std::path::Path;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_input::Limit;
use gcnemu_isa_decode::{Processor, Target};
use ron::extensions::Extensions;
use serde::Deserialize;

use crate::figures::{Figures, Given};
use crate::{Limits, misread};

const VERSION: u32 = 1;
const LIMIT: Limit = Limit {
    what: "a device file",
    mib: 1,
};

macro_rules! built_in {
    ($($name:literal)*) => {
        [$(($name, include_str!(concat!("../cards/", $name, ".ron")))),*]
    };
}

/// Of two cards with one processor, the first is the usual one.
const BUILT_IN: [(&str, &str); 11] = built_in!(
    "hd7970" "r9-290x" "r9-nano" "rx580" "vega64" "mi50" "mi100" "mi210" "mi300x" "mi300a" "mi355x"
);

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub name: String,
    pub processor: Processor,
    /// Whether measurements of such a card lie behind the figures.
    pub is_measured: bool,
    pub figures: Figures,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DeviceFile {
    version: u32,
    name: Option<String>,
    like: Option<String>,
    target: Option<String>,
    #[serde(default)]
    measured: bool,
    #[serde(default)]
    figures: Given,
}

impl Card {
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// Whether `device` is taken for the path of a file, and not for a built-in card.
    pub fn is_path(device: &str) -> bool {
        device.contains(['.', '/'])
    }

    pub fn open(device: &str) -> Result<Card> {
        if !Card::is_path(device) {
            return Card::built_in(device);
        }
        let bytes = LIMIT.read(device.as_ref());
        let bytes = bytes.map_err(|why| Error::input(format!("cannot read {device}: {why}")))?;
        Card::parse(&gcnemu_input::text(&bytes), device)
    }

    fn built_in(wanted: &str) -> Result<Card> {
        let found = (BUILT_IN.iter()).find(|(name, _)| name.eq_ignore_ascii_case(wanted.trim()));
        let (name, text) = found.ok_or_else(|| {
            let names = Vec::from_iter(Card::names()).join(", ");
            Error::input(format!("there is no device `{wanted}`"))
                .note(format!("give one of {names}, or a device file"))
        })?;
        Card::parse(text, name)
    }

    /// The usual card with this processor, or else one of its generation with its compute units.
    pub fn usual(processor: Processor) -> Card {
        let cards = || Card::names().filter_map(|name| Card::built_in(name).ok());
        cards()
            .find(|it| it.processor == processor)
            .unwrap_or_else(|| {
                let relative =
                    cards().find(|it| it.processor.generation() == processor.generation());
                let mut figures = relative.expect("each generation has a card").figures;
                let units = Limits::of(processor).compute_units;
                let share = f64::from(units) / f64::from(figures.compute_units);
                figures.dies = (f64::from(figures.dies) * share).round().max(1.0) as u32;
                figures.compute_units = units.next_multiple_of(figures.dies);
                figures.l2_gb_per_second *= share;
                figures.memory_gb_per_second *= share;
                Card {
                    name: processor.name().into(),
                    processor,
                    is_measured: false,
                    figures,
                }
            })
    }

    /// The target to build for. One that the user gave as well may only add features.
    pub fn target(&self, given: Option<&str>) -> Result<String> {
        let (own, name) = (self.processor.name(), &self.name);
        match given.map(str::parse::<Target>) {
            Some(Ok(target)) if target.processor != self.processor => Err(Error::input(format!(
                "device {name} is a {own}, but the target is {target}"
            ))),
            _ => Ok(given.unwrap_or(own).into()),
        }
    }

    fn parse(text: &str, place: &str) -> Result<Card> {
        #[derive(Deserialize)]
        #[serde(rename = "DeviceFile")]
        struct AnyVersion {
            version: u32,
        }
        let ron = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
        let parsed = ron.from_str::<DeviceFile>(text);
        // A later version may have other fields, which are then not the thing to complain of.
        let version = match &parsed {
            Ok(file) => file.version,
            Err(_) => (ron.from_str(text)).map_or(VERSION, |file: AnyVersion| file.version),
        };
        match version {
            VERSION => Card::new(parsed.map_err(|error| misread(error, text, place))?, place),
            0 => Err(Error::input("the first version of the format is 1")),
            version => Err(Error::unsupported(format!(
                "this gcnemu reads device files of version {VERSION}, not {version}"
            ))),
        }
        .map_err(|error| error.at(place))
    }

    fn new(file: DeviceFile, place: &str) -> Result<Card> {
        let base = file.like.as_deref().map(Card::built_in).transpose()?;
        let processor = match (&file.target, &base) {
            (Some(name), _) => Processor::named(&name.to_lowercase()).ok_or_else(|| {
                Error::input(format!("`{name}` is no processor that gcnemu runs"))
            })?,
            (None, Some(base)) => base.processor,
            (None, None) => return Err(Error::input("give a `target`, or a card in `like`")),
        };
        let figures = file.figures.over(base.as_ref().map(|base| &base.figures));
        let figures = figures.map_err(Error::input)?;
        figures.check().map_err(Error::input)?;
        let stem = Path::new(place).file_stem().unwrap_or_default();
        Ok(Card {
            name: file.name.unwrap_or(stem.to_string_lossy().into()),
            processor,
            is_measured: file.measured,
            figures,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_figure_has_a_source() {
        for (name, text) in BUILT_IN {
            assert_eq!(Card::open(name).unwrap().name, name);
            let figures = text.lines().filter(|line| line.starts_with("        "));
            assert!(figures.clone().count() > 10);
            figures.for_each(|line| assert!(line.ends_with("\"),"), "{name}: {line}"));
        }
    }

    #[test]
    fn every_processor_has_a_card() {
        for processor in Processor::all() {
            let card = Card::usual(processor);
            assert_eq!((card.processor, card.figures.check()), (processor, Ok(())));
        }
    }
}

//! Rules that hide findings: `KIND`, or `KIND@PLACE`.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use gcnemu_diagnostic::{Error, Finding, FindingKind, Result, Site};
use wildmatch::WildMatch;

#[derive(Clone, Debug)]
pub struct Suppression {
    /// `None` for every kind.
    kind: Option<FindingKind>,
    place: Option<Place>,
    text: String,
}

#[derive(Clone, Debug)]
enum Place {
    Pc(u64),
    Line(WildMatch, u64),
    /// A kernel, a function or a file.
    Name(WildMatch),
}

impl FromStr for Suppression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Suppression> {
        let text = text.trim();
        let (kind, place) = text
            .split_once('@')
            .map_or((text, None), |(kind, place)| (kind, Some(place.trim())));
        let kind = Some(kind.trim())
            .filter(|&kind| kind != "*")
            .map(FindingKind::named)
            .transpose()?;
        if let Some(
            kind @ (FindingKind::RegisterLimit
            | FindingKind::IllegalInstruction
            | FindingKind::Trap),
        ) = kind
        {
            return Err(Error::input(format!(
                "a kernel cannot go on after `{}`",
                kind.name()
            )));
        }
        let place = match place {
            None => None,
            Some("") => {
                return Err(Error::input(
                    "after the @, give FILE:LINE, a pc such as 0x1a40, or a name",
                ));
            }
            Some(_) if kind == Some(FindingKind::Hang) => {
                return Err(Error::input("`hang` has no one place"));
            }
            Some(place) => Some(Place::new(place)),
        };
        Ok(Suppression {
            kind,
            place,
            text: text.into(),
        })
    }
}

impl fmt::Display for Suppression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn names_file(pattern: &WildMatch, site: &Site) -> bool {
    site.file.as_ref().is_some_and(|file| {
        let name = Path::new(file).file_name().unwrap_or_default();
        pattern.matches(file) || pattern.matches(&name.to_string_lossy())
    })
}

impl Place {
    fn new(text: &str) -> Place {
        let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        let pc = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let line = text
            .rsplit_once(':')
            .and_then(|(file, line)| Some(Place::Line(WildMatch::new(file), line.parse().ok()?)));
        pc.map(Place::Pc)
            .or(line)
            .unwrap_or_else(|| Place::Name(WildMatch::new(text)))
    }

    fn covers(&self, site: &Site, kernel: &str) -> bool {
        match self {
            Place::Pc(pc) => site.pc == *pc,
            Place::Line(file, line) => site.line == Some(*line) && names_file(file, site),
            Place::Name(pattern) => {
                let function = site
                    .symbol
                    .as_ref()
                    .and_then(|symbol| symbol.rsplit_once('+'));
                pattern.matches(kernel)
                    || function.is_some_and(|(name, _)| pattern.matches(name))
                    || names_file(pattern, site)
            }
        }
    }
}

impl Suppression {
    pub(crate) fn hides_all(&self, kind: FindingKind) -> bool {
        self.place.is_none() && self.kind.is_none_or(|own| own == kind)
    }

    /// Any of the finding's sites will do.
    pub fn hides(&self, finding: &Finding) -> bool {
        let is_there = |place: &Place| {
            finding
                .sites
                .iter()
                .any(|site| place.covers(site, &finding.kernel))
        };
        self.kind.is_none_or(|kind| kind == finding.kind)
            && self.place.as_ref().is_none_or(is_there)
    }
}

//! The environment variables that configure the library. `gcnemu exec` sets them from its options.

use std::fmt::Display;
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use gcnemu::{Check, Error, Result};
use gcnemu_device::{Card, Limits};
use gcnemu_isa_decode::{Processor, Target};
use wildmatch::WildMatch;

pub const TARGET: &str = "GCNEMU_TARGET";
pub const DEVICE: &str = "GCNEMU_DEVICE";
pub const THREADS: &str = "GCNEMU_THREADS";
pub const MAX_INSTRUCTIONS: &str = "GCNEMU_MAX_INSTRUCTIONS";
pub const PADDING: &str = "GCNEMU_PADDING";
pub const CAPTURE: &str = "GCNEMU_CAPTURE";
pub const KERNELS: &str = "GCNEMU_KERNELS";
pub const LAUNCHES: &str = "GCNEMU_LAUNCHES";
pub const CHECK: &str = "GCNEMU_CHECK";
pub const SEED: &str = "GCNEMU_SEED";
/// Rules with semicolons between them, since a C++ name may have commas.
pub const SUPPRESS: &str = "GCNEMU_SUPPRESS";
pub const EQUAL_WRITES: &str = "GCNEMU_EQUAL_WRITES";
pub const DEBUG: &str = "GCNEMU_DEBUG";
/// The debugger's first commands, a line each, and whether it quits after them.
pub const COMMANDS: &str = "GCNEMU_COMMANDS";
pub const BATCH: &str = "GCNEMU_BATCH";
/// A file to which each process appends a line of JSON for each launch that it times.
pub const PROFILE: &str = "GCNEMU_PROFILE";
pub const TIME_ALL: &str = "GCNEMU_TIME_ALL";
/// An optimisation level that overrides an OpenCL program's own.
pub const LEVEL: &str = "GCNEMU_LEVEL";
/// A file to which each process appends a byte for each [`Incident`].
pub const INCIDENTS: &str = "GCNEMU_INCIDENTS";

/// What `gcnemu exec` needs to know afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Incident {
    Fault = b'f',
    Unsupported = b'u',
    Captured = b'c',
    /// A capture that failed, or a program without code for the target.
    BadInput = b'b',
}

/// Which of each kernel's launches are chosen, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launches(pub RangeInclusive<u64>);

impl Default for Launches {
    fn default() -> Launches {
        Launches(1..=10)
    }
}

impl FromStr for Launches {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Launches, &'static str> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let last = match last.trim() {
            "" => Ok(u64::MAX),
            last => last.parse(),
        };
        match (first.trim().parse(), last) {
            (Ok(first @ 1..), Ok(last)) if first <= last => Ok(Launches(first..=last)),
            _ => Err("give N, FIRST-LAST or FIRST-, counting from 1"),
        }
    }
}

impl Display for Launches {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}-{}", self.0.start(), self.0.end())
    }
}

pub(crate) struct Settings {
    pub target: Target,
    pub target_is_given: bool,
    card: Option<Card>,
    pub profile: Option<PathBuf>,
    pub times_all: bool,
    pub threads: Option<NonZeroUsize>,
    pub max_instructions: Option<NonZeroU64>,
    /// Bytes after each buffer that kernels may touch.
    pub padding: u32,
    pub capture: Option<PathBuf>,
    pub launches: Launches,
    pub check: Option<Check>,
    /// The debugger's first commands, and whether it quits after them.
    pub debug: Option<(String, bool)>,
    pub level: Option<String>,
    kernels: Vec<WildMatch>,
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn parsed<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    let parse = |value: std::ffi::OsString| {
        let text = value.to_string_lossy();
        let refuse = |error: T::Err| Error::input(error.to_string()).at(format!("{name}={text}"));
        text.trim().parse().map_err(refuse)
    };
    variable(name).map(parse).transpose()
}

fn is_set(name: &str) -> Result<bool> {
    Ok(parsed::<u8>(name)?.is_some_and(|value| value != 0))
}

fn check() -> Result<Check> {
    let check = parsed(SEED)?.into_iter().fold(Check::new(), Check::seed);
    let check = if is_set(EQUAL_WRITES)? {
        check.equal_writes()
    } else {
        check
    };
    let rules = parsed::<String>(SUPPRESS)?.unwrap_or_default();
    rules
        .split(';')
        .filter(|rule| !rule.trim().is_empty())
        .try_fold(check, Check::suppress)
}

/// The target that `name` gives, or the default one.
pub fn target(name: Option<&str>) -> Result<Target> {
    let options = gcnemu::BuildOptions::new();
    (name.into_iter().fold(options, gcnemu::BuildOptions::target)).wanted_or_default()
}

impl Settings {
    pub fn read() -> Result<Settings> {
        let kernels = parsed::<String>(KERNELS)?.unwrap_or_default();
        let patterns = kernels.split(',').map(str::trim);
        let card = parsed::<String>(DEVICE)?.as_deref().map(Card::open);
        let (card, mut name) = (
            card.transpose().map_err(|error| error.at(DEVICE))?,
            parsed::<String>(TARGET)?,
        );
        if let Some(card) = &card {
            name = Some(card.target(name.as_deref())?);
        }
        Ok(Settings {
            target: target(name.as_deref()).map_err(|error| error.at(TARGET))?,
            target_is_given: name.is_some(),
            card,
            profile: variable(PROFILE).and_then(|path| std::path::absolute(path).ok()),
            times_all: is_set(TIME_ALL)?,
            threads: parsed(THREADS)?,
            max_instructions: parsed(MAX_INSTRUCTIONS)?,
            padding: parsed(PADDING)?.unwrap_or(0),
            // The program may change its folder.
            capture: variable(CAPTURE).and_then(|path| std::path::absolute(path).ok()),
            check: is_set(CHECK)?.then(check).transpose()?,
            debug: is_set(DEBUG)?
                .then_some((parsed(COMMANDS)?.unwrap_or_default(), is_set(BATCH)?)),
            level: parsed(LEVEL)?,
            launches: parsed(LAUNCHES)?.unwrap_or_default(),
            kernels: patterns
                .filter(|pattern| !pattern.is_empty())
                .map(WildMatch::new)
                .collect(),
        })
    }

    /// The card that was named; or else, for timing, the usual one.
    pub fn card(&self, processor: Processor) -> Option<Card> {
        let usual = || self.profile.as_ref().map(|_| Card::usual(processor));
        self.card.clone().or_else(usual)
    }

    pub fn limits(&self, processor: Processor) -> Limits {
        let largest = Limits::of(processor);
        let compute_units = self.card(processor).map(|card| card.figures.compute_units);
        Limits {
            compute_units: compute_units.unwrap_or(largest.compute_units),
            ..largest
        }
    }

    /// A pattern may name the symbol, or the C++ name with or without template arguments and namespace.
    pub fn chooses_kernel(&self, symbol: &str) -> bool {
        let matches = |name: &str| self.kernels.iter().any(|pattern| pattern.matches(name));
        self.kernels.is_empty()
            || matches(symbol)
            || cpp_names(symbol).iter().any(|name| matches(name))
    }
}

/// From the longest to the shortest.
pub(crate) fn cpp_names(symbol: &str) -> [String; 3] {
    let whole = gcnemu_compile::demangled(symbol);
    let qualified = whole.split('<').next().unwrap_or_default();
    let short = qualified.rsplit("::").next().unwrap_or_default();
    [&whole, qualified, short].map(String::from)
}

pub(crate) fn incidents_file() -> Option<PathBuf> {
    variable(INCIDENTS).map(PathBuf::from)
}

//! Launch files. The format is described in docs/launch-files.md; a file that was once valid must
//! keep its meaning, so fields may be added here but never changed.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use gcnemu::{Error, FindingKind, Result};
use gcnemu_device::Card;
use gcnemu_input::Limit;
use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::console::excerpt;
use crate::data::array::{Array, Fill, Layout, unreadable};
use crate::data::element::Element;
use crate::data::spelling::{self, Spelt};
use crate::expect::{BufferCheck, Expectation, Tolerance};
use crate::geometry::{Extent, Sizes};
use crate::options::Checking;
use crate::plan::{Argument, MAX_THREADS, Plan, Step};

const VERSION: u32 = 1;
const LIMIT: Limit = Limit {
    what: "a launch file",
    mib: 16,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LaunchFile<'a> {
    version: u32,
    program: String,
    target: Option<String>,
    device: Option<String>,
    #[serde(default)]
    clang: Vec<String>,
    max_instructions: Option<std::num::NonZeroU64>,
    threads: Option<u32>,
    check: Option<Checking>,
    #[serde(default, borrow)]
    buffers: Entries<Text<'a>>,
    launches: Vec<Launch<'a>>,
    #[serde(default)]
    expect: Vec<Expect<'a>>,
    #[serde(default)]
    print: Vec<String>,
    #[serde(default)]
    save: Entries<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Launch<'a> {
    #[serde(borrow)]
    kernel: Option<Text<'a>>,
    grid: Option<Extent>,
    global: Option<Extent>,
    block: Option<Extent>,
    #[serde(default)]
    offset: Vec<u64>,
    #[serde(default)]
    shared: u32,
    #[serde(default)]
    args: Vec<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
enum Expect<'a> {
    Buffer {
        #[serde(borrow)]
        name: Text<'a>,
        start: Option<usize>,
        equals: Wanted<'a>,
        #[serde(default)]
        absolute: f64,
        #[serde(default)]
        relative: f64,
        #[serde(default)]
        ulps: u64,
    },
    Output(String),
    Finding(Text<'a>),
}

/// A string that remembers where it stands in the file.
struct Text<'a> {
    value: String,
    source: &'a RawValue,
}

/// A map that keeps its order and refuses a repeated key.
struct Entries<T>(Vec<(String, T)>);

enum Wanted<'a> {
    /// Kept as text, so that each is rounded once, to the buffer's type.
    Numbers(Vec<&'a RawValue>),
    Spelt(String),
}

pub fn read(path: &Path) -> Result<Plan> {
    let text = gcnemu_input::text(&LIMIT.read(path).map_err(|error| unreadable(path, error))?);
    let reader = Reader {
        path,
        folder: path.parent().unwrap_or(Path::new("")),
        text: &text,
        line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
    };
    reader.plan(reader.parse()?)
}

struct Reader<'a> {
    path: &'a Path,
    folder: &'a Path,
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn parse(&self) -> Result<LaunchFile<'a>> {
        #[derive(Deserialize)]
        #[serde(rename = "LaunchFile")]
        struct AnyVersion {
            version: u32,
        }
        let ron = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
        let parsed = ron.from_str::<LaunchFile>(self.text);
        // A later version may have other fields, which are then not the thing to complain of.
        let version = match &parsed {
            Ok(file) => file.version,
            Err(_) => (ron.from_str(self.text)).map_or(VERSION, |file: AnyVersion| file.version),
        };
        let path = self.path.display();
        match version {
            VERSION => parsed.map_err(|error| gcnemu_device::misread(error, self.text, path)),
            0 => Err(Error::input("the first version of the format is 1").at(path)),
            _ => Err(Error::unsupported(format!(
                "this gcnemu reads launch files of version {VERSION}, not {version}"
            ))
            .at(path)),
        }
    }

    /// The file and line of a value, which borrows from the text.
    fn place(&self, value: &RawValue) -> String {
        let offset = value.trim().get_ron().as_ptr().addr() - self.text.as_ptr().addr();
        let line = self.line_ends.partition_point(|&end| end < offset) + 1;
        format!("{}:{line}", self.path.display())
    }

    fn blame(&self, text: &Text, error: Error) -> Error {
        (error.at(format!("\"{}\"", excerpt(&text.value)))).at(self.place(text.source))
    }

    fn plan(&self, file: LaunchFile) -> Result<Plan> {
        let refuse = |why: String| Err(Error::input(why).at(self.path.display()));
        if file.launches.is_empty() {
            return refuse("`launches` is empty".into());
        }
        if file
            .threads
            .is_some_and(|n| !(1..=MAX_THREADS).contains(&n))
        {
            return refuse(format!("`threads` must be from 1 to {MAX_THREADS}"));
        }
        // Elsewhere, a string that has lost a byte fails to name what it should.
        let mut passed_on = (file.clang.iter()).chain(file.save.0.iter().map(|(_, path)| path));
        if let Some(text) = passed_on.find(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
            return refuse(format!("\"{}\" is not UTF-8", excerpt(text)));
        }
        let save = file.save.0.into_iter();
        let mut plan = Plan {
            program: self.folder.join(file.program),
            clang_options: self.clang_options(file.clang),
            max_instructions: file.max_instructions.map(u64::from),
            threads: file.threads,
            checking: file.check,
            print: file.print,
            save: save
                .map(|(name, path)| (name, self.file_to_save(path)))
                .collect(),
            ..Plan::default()
        };
        let device = file.device.map(|device| match Card::is_path(&device) {
            true => self.folder.join(device).to_string_lossy().into(),
            false => device,
        });
        (plan.aim_at(file.target.as_deref(), device.as_deref()))
            .map_err(|error| error.at(self.path.display()))?;
        for (name, text) in file.buffers.0 {
            self.add_buffer(&mut plan, name, &text)
                .map_err(|error| self.blame(&text, error))?;
        }
        for launch in file.launches {
            let step = self.step(&mut plan, launch)?;
            plan.steps.push(step);
        }
        for expect in file.expect {
            let expectation = self.expectation(&plan, expect)?;
            plan.expectations.push(expectation);
        }
        Ok(plan)
    }

    /// Here `-` is a name like any other.
    fn file_to_save(&self, path: String) -> PathBuf {
        self.folder.join(if path == "-" { "./-" } else { &path })
    }

    /// Folders for headers are relative to the file, like every other path.
    fn clang_options(&self, options: Vec<String>) -> Vec<String> {
        let mut options = options.into_iter();
        let mut rebased = Vec::new();
        while let Some(option) = options.next() {
            let folder = match option.strip_prefix("-I") {
                Some("") => options.next(),
                folder => folder.map(String::from),
            };
            let include = |folder| format!("-I{}", self.folder.join(folder).display());
            rebased.push(folder.map_or(option, include));
        }
        rebased
    }

    fn add_buffer(&self, plan: &mut Plan, name: String, text: &Text) -> Result<()> {
        if !is_name(&name) {
            return Err(Error::input(format!(
                "`{name}` cannot name a buffer: use letters, digits and `_`, not a digit first"
            )));
        }
        match plan.argument(&text.value, self.folder)? {
            Argument::Buffer(index) => {
                plan.named.insert(name.clone(), index);
                plan.buffers[index].name = Some(name);
            }
            _ => return Err(not_a_buffer()),
        }
        Ok(())
    }

    fn step(&self, plan: &mut Plan, launch: Launch) -> Result<Step> {
        let number = plan.steps.len() + 1;
        let place = match launch.kernel.as_ref().or(launch.args.first()) {
            Some(text) => self.place(text.source),
            None => format!("{}, launch {number}", self.path.display()),
        };
        let Launch {
            grid,
            global,
            block,
            ..
        } = launch;
        if grid.is_some() && global.is_some() {
            return Err(Error::input("give `grid` or `global`, not both").at(place));
        }
        let arguments = launch.args.iter().map(|text| {
            if is_name(&text.value) {
                return self.buffer(plan, text).map(Argument::Buffer);
            }
            (plan.argument(&text.value, self.folder)).map_err(|error| self.blame(text, error))
        });
        Ok(Step {
            place: Some(place),
            kernel: launch.kernel.map(|text| text.value),
            sizes: Sizes {
                grid,
                global,
                block,
                offset: launch.offset,
            },
            shared: launch.shared,
            arguments: arguments.collect::<Result<_>>()?,
        })
    }

    fn buffer(&self, plan: &Plan, name: &Text) -> Result<usize> {
        plan.buffer_named(&name.value).ok_or_else(|| {
            let names: Vec<&str> = plan
                .buffers
                .iter()
                .filter_map(|b| b.name.as_deref())
                .collect();
            Error::input(format!("no buffer is named `{}`", excerpt(&name.value)))
                .at(self.place(name.source))
                .note(format!("`buffers` has [{}]", names.join(", ")))
        })
    }

    fn expectation(&self, plan: &Plan, expect: Expect) -> Result<Expectation> {
        match expect {
            Expect::Output(text) => Ok(Expectation::Output(text)),
            Expect::Finding(text) => {
                let kind =
                    FindingKind::named(&text.value).map_err(|error| self.blame(&text, error));
                kind.map(Expectation::Finding)
            }
            Expect::Buffer {
                name,
                start,
                equals,
                absolute,
                relative,
                ulps,
            } => {
                let buffer = self.buffer(plan, &name)?;
                let array = &plan.buffers[buffer].array;
                let blame = |error| self.blame(&name, error);
                if !array.typed {
                    return Err(blame(Error::input(
                        "a buffer of raw bytes has no type to compare in",
                    ))
                    .note("give it one, as in \"f32:256=in.bin\""));
                }
                let element = array.layout.element;
                let wanted = match equals {
                    Wanted::Numbers(numbers) => {
                        let layout = Layout::new(element, vec![numbers.len()])
                            .map_err(|_| blame(Error::input("`equals` is empty")))?;
                        Array::new(layout, Fill::List(self.numbers(element, &numbers)?))
                    }
                    Wanted::Spelt(text) => {
                        match spelling::parse(&text, self.folder, buffer as u64).map_err(blame)? {
                            Spelt::Buffer(array) | Spelt::Image(array, _) => array,
                            _ => return Err(blame(not_a_buffer())),
                        }
                    }
                };
                let tolerance = Tolerance {
                    absolute,
                    relative,
                    ulps,
                };
                let place = self.place(name.source);
                BufferCheck::new(place, buffer, &array.layout, start, wanted, tolerance)
                    .map(Expectation::Buffer)
                    .map_err(blame)
            }
        }
    }

    fn numbers(&self, element: Element, numbers: &[&RawValue]) -> Result<Vec<u64>> {
        let parse = |number: &&RawValue| {
            (element.parse(number.trim().get_ron())).map_err(|error| error.at(self.place(number)))
        };
        numbers.iter().map(parse).collect()
    }
}

fn not_a_buffer() -> Error {
    Error::input("this is not a buffer, such as \"f32:256\" or \"in.npy\"")
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

type Parsed<T, E> = std::result::Result<T, E>;

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Parsed<Self, D::Error> {
        let source = <&RawValue>::deserialize(deserializer)?;
        let value = source.into_rust().map_err(|_| {
            let found = excerpt(source.trim().get_ron());
            de::Error::custom(format!("Expected a string in double quotes, not `{found}`"))
        })?;
        Ok(Text { value, source })
    }
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Entries(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Parsed<Self, D::Error> {
        deserializer.deserialize_map(Entries::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Parsed<Self, A::Error> {
        let mut keys = HashSet::new();
        while let Some(key) = map.next_key::<String>()? {
            if !keys.insert(key.clone()) {
                return Err(de::Error::custom(format!("`{key}` is given twice")));
            }
            self.0.push((key, map.next_value()?));
        }
        Ok(self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Wanted<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Parsed<Self, D::Error> {
        deserializer.deserialize_any(WantedVisitor(PhantomData))
    }
}

struct WantedVisitor<'a>(PhantomData<Wanted<'a>>);

impl<'de: 'a, 'a> Visitor<'de> for WantedVisitor<'a> {
    type Value = Wanted<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of numbers, or a string such as \"wanted.npy\"")
    }

    fn visit_str<E>(self, text: &str) -> Parsed<Self::Value, E> {
        Ok(Wanted::Spelt(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Parsed<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Wanted::Numbers)
    }
}

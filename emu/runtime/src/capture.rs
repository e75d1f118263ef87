//! Saves chosen launches as launch files, with their code and their buffers before and after.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gcnemu::Parameter;
use gcnemu::inspect::declared_element;

use crate::machine::{Argument, Job, Machine, Memory};
use crate::report;
use crate::settings::{Incident, cpp_names};

const CODE_FILE: &str = "code.hsaco";
const LONGEST_NAME: usize = 100;

#[derive(Default)]
pub struct Capture {
    launches_by_kernel: HashMap<String, u64>,
    /// Numbers the files in the order of their launches.
    last_number: u64,
}

/// A launch that has been saved, but not yet its results.
pub struct Captured {
    folder: PathBuf,
    /// The launch file is `stem.ron`, and the folder `stem` has all that it names.
    stem: String,
    /// The file without its closing bracket.
    text: String,
    buffers: Vec<Saved>,
}

struct Saved {
    name: String,
    /// Its spelling without its contents, such as `f32:256`.
    layout: String,
    memory: Arc<Memory>,
}

fn quoted(text: &str) -> String {
    ron::to_string(text).unwrap_or_default()
}

fn plain_name(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    name.chars().take(LONGEST_NAME).map(plain).collect()
}

/// The type and the size of the numbers that a parameter declares, if they fill `bytes`.
fn element(parameter: &Parameter, bytes: usize) -> (&'static str, usize) {
    let sized = |name: &'static str| Some((name, name[1..].parse::<usize>().ok()? / 8));
    let declared = declared_element(parameter).and_then(sized);
    declared
        .filter(|&(_, size)| bytes.is_multiple_of(size))
        .unwrap_or(("u8", 1))
}

/// A scalar as a number, and anything else, a NaN too, as its bytes.
fn value(parameter: &Parameter, bytes: &[u8]) -> String {
    let mut padded = [0; 8];
    padded
        .iter_mut()
        .zip(bytes)
        .for_each(|(to, from)| *to = *from);
    let (bits, (name, size)) = (u64::from_le_bytes(padded), element(parameter, bytes.len()));
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let unused = 64 - 8 * size;
    match name {
        _ if size != bytes.len() => {}
        "f32" if single.is_finite() => return format!("f32={single:?}"),
        "f64" if double.is_finite() => return format!("f64={double:?}"),
        "f16" | "f32" | "f64" => {}
        _ if name.starts_with('u') => return format!("{name}={bits}"),
        _ => return format!("{name}={}", (bits as i64) << unused >> unused),
    }
    let list = Vec::from_iter(bytes.iter().map(u8::to_string)).join(",");
    format!("u8[{}]={list}", bytes.len())
}

impl Capture {
    pub fn before(&mut self, machine: &Machine, job: &Job) -> Option<Captured> {
        let settings = &machine.settings;
        let folder = settings.capture.as_ref()?;
        let name = &job.code.object.kernels()[job.kernel].name;
        if !settings.chooses_kernel(name) {
            return None;
        }
        let [shown, _, short] = cpp_names(name);
        let count = self.launches_by_kernel.entry(name.clone()).or_default();
        *count += 1;
        let (count, chosen) = (*count, &settings.launches);
        if count - 1 == *chosen.0.end() && *chosen == Default::default() {
            report::remark(format_args!(
                "only launches {chosen} of `{shown}` are captured; --launches chooses others"
            ));
        }
        if !chosen.0.contains(&count) {
            return None;
        }
        let saved = self.claim(folder, &short).and_then(|stem| {
            let files = folder.join(&stem);
            Captured::new(folder, stem, count, machine, job)
                .inspect_err(|_| drop(fs::remove_dir_all(files)))
        });
        report::record(match saved {
            Ok(_) => Incident::Captured,
            Err(_) => Incident::BadInput,
        });
        saved.inspect_err(|error| complain(folder, error)).ok()
    }

    /// Other processes, and earlier runs, may have files there too.
    fn claim(&mut self, folder: &Path, kernel: &str) -> io::Result<String> {
        fs::create_dir_all(folder)?;
        loop {
            self.last_number += 1;
            let stem = format!("{:04}-{}", self.last_number, plain_name(kernel));
            match fs::create_dir(folder.join(&stem)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => return made.map(|()| stem),
            }
        }
    }
}

fn complain(folder: &Path, error: &io::Error) {
    let folder = folder.display();
    report::remark(format_args!("error: cannot capture to {folder}: {error}"));
}

impl Captured {
    fn new(
        folder: &Path,
        stem: String,
        count: u64,
        machine: &Machine,
        job: &Job,
    ) -> io::Result<Captured> {
        let kernel = &job.code.object.kernels()[job.kernel];
        let mut captured = Captured {
            folder: folder.into(),
            stem,
            text: format!("// Launch {count} of its kernel.\n"),
            buffers: Vec::new(),
        };
        let arguments = kernel.parameters.iter().zip(&job.arguments).enumerate();
        let arguments = arguments.map(|(index, (parameter, argument))| {
            quoted(&captured.spell(index, parameter, argument))
        });
        let arguments = Vec::from_iter(arguments).join(", ");
        for doubt in captured.doubts(machine, job) {
            let stem = &captured.stem;
            report::remark(format_args!(
                "warning: {stem}.ron may act otherwise: {doubt}"
            ));
            captured.text += &format!("// It may act otherwise than in the program: {doubt}.\n");
        }

        let program = captured.save(CODE_FILE, &job.code.file)?;
        let mut text = format!("(\n    version: 1,\n    program: {},\n", quoted(&program));
        let _ = writeln!(text, "    target: \"{}\",", job.code.object.target());
        if let Some(limit) = machine.settings.max_instructions {
            let _ = writeln!(text, "    max_instructions: {limit},");
        }
        text += "    buffers: {\n";
        for buffer in &captured.buffers {
            let spelling = captured.save_buffer(buffer, "before")?;
            let _ = writeln!(text, "        \"{}\": {spelling},", buffer.name);
        }
        let shared = match job.shared_bytes {
            0 => String::new(),
            bytes => format!("        shared: {bytes},\n"),
        };
        let _ = write!(
            text,
            "    }},\n    launches: [(\n        kernel: {},\n        global: {:?},\n        \
             block: {:?},\n        offset: {:?},\n{shared}        args: [{arguments}],\n    )],\n",
            quoted(&kernel.name),
            job.global,
            job.block,
            job.offset,
        );
        captured.text += &text;
        captured.write_file("")?;
        Ok(captured)
    }

    fn spell(&mut self, index: usize, parameter: &Parameter, argument: &Argument) -> String {
        let (memory, layout) = match argument {
            Argument::Value(bytes) => return value(parameter, bytes),
            Argument::Local(bytes) => return format!("lds:{bytes}"),
            Argument::Sampler(sampler) => return format!("sampler:{sampler}"),
            Argument::Buffer(memory) | Argument::Pointer(_, memory) => {
                let (name, size) = element(parameter, memory.bytes.size());
                (memory, format!("{name}:{}", memory.bytes.size() / size))
            }
            Argument::Image(memory, texture) => {
                let shape = Vec::from_iter(texture.sides().iter().rev().map(u32::to_string));
                let (kind, format) = (texture.image_type, texture.format);
                (memory, format!("{kind}:{format}:{}", shape.join("x")))
            }
        };
        let is_same = |saved: &&Saved| saved.memory.bytes.addresses() == memory.bytes.addresses();
        let is_image = matches!(argument, Argument::Image(..));
        let mut same = self.buffers.iter().filter(is_same);
        if let Some(saved) = same.find(|saved| !is_image || saved.layout == layout) {
            return saved.name.clone();
        }
        let is_free = |name: &String| self.buffers.iter().all(|saved| saved.name != *name);
        let name = parameter.name.as_deref().map(plain_name).filter(is_free);
        let name = name.filter(|name| name.starts_with(|c: char| !c.is_ascii_digit()));
        let name = name.unwrap_or(format!("argument_{index}"));
        self.buffers.push(Saved {
            name: name.clone(),
            layout,
            memory: memory.clone(),
        });
        name
    }

    /// What a launch file cannot say.
    fn doubts(&self, machine: &Machine, job: &Job) -> Vec<String> {
        let mut doubts = Vec::new();
        let is_pointer = |word: &[u8; 8]| machine.addresses.covers(u64::from_le_bytes(*word));
        for (index, argument) in job.arguments.iter().enumerate() {
            if matches!(argument, Argument::Value(bytes) if bytes.as_chunks().0.iter().any(is_pointer))
            {
                doubts.push(format!(
                    "argument {index} holds a pointer, whose memory is not saved"
                ));
            }
        }
        if job.code.variables_may_have_changed() {
            doubts.push("global variables start from their initial values".to_owned());
        }
        for (index, one) in self.buffers.iter().enumerate() {
            for other in &self.buffers[..index] {
                let [a, b] = [one, other].map(|saved| saved.memory.bytes.addresses());
                if a.start < b.end && b.start < a.end {
                    doubts.push(format!(
                        "`{}` and `{}` no longer overlap",
                        other.name, one.name
                    ));
                }
            }
        }
        doubts
    }

    /// Gives the path as the launch file spells it.
    fn save(&self, name: &str, bytes: &[u8]) -> io::Result<String> {
        let path = format!("{}/{name}", self.stem);
        fs::write(self.folder.join(&path), bytes).map(|()| path)
    }

    fn save_buffer(&self, buffer: &Saved, when: &str) -> io::Result<String> {
        let name = format!("{}.{when}.bin", buffer.name);
        let path = self.save(&name, &buffer.memory.bytes.to_vec())?;
        Ok(quoted(&format!("{}={path}", buffer.layout)))
    }

    fn write_file(&self, ending: &str) -> io::Result<()> {
        let draft = self.folder.join(&self.stem).join("draft");
        writeln!(fs::File::create(&draft)?, "{}{ending})", self.text)?;
        fs::rename(draft, self.folder.join(format!("{}.ron", self.stem)))
    }

    /// Makes the file expect what the launch left in the buffers that it changed.
    pub fn add_results(self) {
        let write = || {
            let mut text =
                "    // Delete this if the results depend on the order of waves.\n".to_owned();
            text += "    expect: [\n";
            for buffer in &self.buffers {
                let before = format!("{}/{}.before.bin", self.stem, buffer.name);
                if fs::read(self.folder.join(before))? != buffer.memory.bytes.to_vec() {
                    let (name, after) = (&buffer.name, self.save_buffer(buffer, "after")?);
                    let _ = writeln!(text, "        Buffer(name: \"{name}\", equals: {after}),");
                }
            }
            self.write_file(&(text + "    ],\n"))
        };
        if let Err(error) = write() {
            report::record(Incident::BadInput);
            complain(&self.folder, &error);
        }
    }
}

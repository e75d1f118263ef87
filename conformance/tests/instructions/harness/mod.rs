//! Assembles the cases of a module in one piece, and runs each as one wave.

mod case;
mod wave;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::LazyLock;

use gcnemu::{Buffer, BuildOptions, CodeObject, ErrorKind, Gpu, Kernel, Launch};
use gcnemu_conformance::{Failed, Trial, tool_output, trial};
use gcnemu_isa_decode::{Feature, Generation, Opcode, Processor};

pub use case::Case;
use case::Ending;
pub use wave::{DEFAULT_MODE, LANES, Memory, Row, Wave, lanes};
use wave::{noise, noise_bytes};

/// One processor of each generation.
pub const GENERATIONS: &[&str] = &[
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950",
];

const INSTRUCTION_LIMIT: u64 = 1_000_000;
const FAILURES_SHOWN: usize = 40;

static SPELLINGS: LazyLock<HashMap<&str, Vec<(Processor, Opcode)>>> = LazyLock::new(|| {
    let mut all = HashMap::<_, Vec<_>>::new();
    for processor in Processor::all() {
        for &opcode in Opcode::ALL {
            if let Some(name) = opcode.mnemonic(processor) {
                all.entry(name).or_default().push((processor, opcode));
            }
        }
    }
    all
});

/// Whether any processor spells an instruction so.
pub fn is_mnemonic(text: &str) -> bool {
    SPELLINGS.contains_key(text)
}

/// The instruction that a processor spells so, without a suffix such as `_e64`.
pub fn opcode(processor: Processor, mnemonic: &str) -> Option<Opcode> {
    let Some(spellings) = SPELLINGS.get(mnemonic) else {
        panic!("no processor has `{mnemonic}`");
    };
    let found = spellings.iter().find(|(owner, _)| *owner == processor);
    found.map(|&(_, opcode)| opcode)
}

pub fn has(processor: Processor, mnemonic: &str) -> bool {
    opcode(processor, mnemonic).is_some()
}

/// The cases of one module for one processor.
pub struct Suite {
    name: String,
    pub processor: Processor,
    pub cases: Vec<Case>,
}

/// A suite for each of `processors` that the module has cases for.
pub fn suites(name: &str, processors: &[&str], cases: fn(Processor) -> Vec<Case>) -> Vec<Suite> {
    let suite = |processor: &&str| {
        let processor = Processor::named(processor).expect("a known processor");
        Suite {
            name: format!("{name}::{processor}"),
            processor,
            cases: cases(processor),
        }
    };
    let all = processors.iter().map(suite);
    all.filter(|suite| !suite.cases.is_empty()).collect()
}

/// For random cases, which are made only when their test runs, and do not count as coverage.
pub fn random_trials(name: &str, cases: fn(Processor) -> Vec<Case>) -> Vec<Trial> {
    let each = |&processor: &&'static str| {
        let run = move || suites("", &[processor], cases)[0].run();
        trial(format!("{name}::{processor}"), &["llvm-mc-22"], run)
    };
    GENERATIONS.iter().map(each).collect()
}

impl Suite {
    pub fn trial(self) -> Trial {
        trial(self.name.clone(), &[self.assembler()], move || self.run())
    }

    fn assembler(&self) -> &'static str {
        if self.processor.has(Feature::EarlyCdna3) {
            "llvm-mc-19"
        } else {
            "llvm-mc-22"
        }
    }

    fn source(&self) -> Result<String, std::fmt::Error> {
        let since = |generation| usize::from(self.processor.generation() >= generation);
        let most = |count: fn(&Case) -> usize| self.cases.iter().map(count).max().unwrap_or(0);
        let mut text = String::new();
        for (symbol, value) in [
            ("ONE_REGISTER_FILE", since(Generation::Cdna2)),
            ("ARCHITECTED_SCRATCH", since(Generation::Cdna3)),
            ("VGPRS", most(|case| case.vgprs)),
            ("AGPRS", most(|case| case.agprs)),
        ] {
            writeln!(text, ".set {symbol}, {value}")?;
        }
        text += include_str!("frame.s");
        for scratch in BTreeSet::from_iter(self.cases.iter().map(|case| case.scratch)) {
            writeln!(text, "kernel scratch{scratch}, {scratch}")?;
        }
        text += "offsets:\n";
        for index in 0..self.cases.len() {
            writeln!(text, ".long .Lcase{index} - origin")?;
        }
        for (index, case) in self.cases.iter().enumerate() {
            writeln!(text, ".Lcase{index}:\n{}\ns_setpc_b64 s[76:77]", case.code)?;
        }
        Ok(text)
    }

    fn run(&self) -> Result<(), Failed> {
        let processor = format!("-mcpu={}", self.processor);
        let mut options = vec!["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &processor];
        if self.processor.name().ends_with("generic") {
            options.push("--amdhsa-code-object-version=6");
        }
        let object = tool_output(self.assembler(), options, self.source()?)?;
        let mut gpu = Gpu::new()?;
        gpu.set_threads(1);
        let module = gpu.load(&CodeObject::from_bytes(object, &BuildOptions::new())?)?;
        let mut failures = Vec::new();
        for (index, case) in self.cases.iter().enumerate() {
            let kernel = module.kernel(&format!("scratch{}", case.scratch))?;
            let mut run = Run::new(&mut gpu, kernel, index, case)?;
            if let Err(failure) = run.judge() {
                let message = failure.message().unwrap_or("failed");
                failures.push(format!("{}: {message}", case.title()));
            }
            run.free()?;
        }
        let (failed, all) = (failures.len(), self.cases.len());
        failures.truncate(FAILURES_SHOWN);
        match failed {
            0 => Ok(()),
            _ => Err(format!("{failed} of {all} cases fail\n{}", failures.join("\n")).into()),
        }
    }
}

/// One case on a GPU. `frame.s` describes the rows that pass through `exchange`.
struct Run<'a> {
    gpu: &'a mut Gpu,
    kernel: Kernel,
    case: &'a Case,
    first: Wave,
    input: Vec<u8>,
    exchange: Buffer,
    buffers: Vec<Buffer>,
    /// The error of the last launch, or nothing.
    report: String,
}

impl<'a> Run<'a> {
    fn new(gpu: &'a mut Gpu, kernel: Kernel, index: usize, case: &'a Case) -> Result<Self, Failed> {
        let buffers = case.buffers.iter().map(|&size| gpu.allocate(size));
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        let memory = |(index, buffer): (usize, &Buffer)| Memory {
            address: buffer.address(),
            bytes: noise_bytes(800 + 50 * index, buffer.size()),
        };
        let mut first = Wave {
            s: noise(512, 1)[0],
            v: noise(0, case.vgprs),
            a: noise(256, case.agprs),
            exec: u64::MAX,
            vcc: 0x9e37_79b9_7f4a_7c15,
            scc: false,
            m0: 0x6a09_e667,
            mode: DEFAULT_MODE,
            lds: noise_bytes(513, case.lds),
            buffers: buffers.iter().enumerate().map(memory).collect(),
        };
        case.setups.iter().for_each(|setup| setup(&mut first));

        let mut controls: Row = [0; LANES];
        controls[..4].copy_from_slice(bytemuck::cast_slice(&[first.exec, first.vcc]));
        controls[4..8].copy_from_slice(&[first.m0, first.mode, first.scc.into(), 1]);
        let counts = [4 * index, case.vgprs, case.agprs, case.lds / 256];
        controls[8..12].copy_from_slice(&counts.map(|count| count as u32));
        let input = [
            bytemuck::cast_slice(&[first.s, controls]),
            first.lds.as_slice(),
            bytemuck::cast_slice(&first.a),
            bytemuck::cast_slice(&first.v),
        ]
        .concat();
        Ok(Run {
            exchange: gpu.allocate(2 * input.len())?,
            gpu,
            kernel,
            case,
            first,
            input,
            report: String::new(),
            buffers,
        })
    }

    fn judge(&mut self) -> Result<(), Failed> {
        let last = self.launch("reference")?;
        if self.case.has_answer() {
            let mut wanted = self.first.clone();
            for check in &self.case.checks {
                check(&mut wanted, &last)?;
            }
            if last != wanted {
                return Err(last.differences(&wanted).into());
            }
        }
        let report = self.report.clone();
        if !report.contains(&self.case.report) {
            return Err(format!("`{}` is not in: {report}", self.case.report).into());
        }
        for level in Gpu::simd_levels() {
            let other = self.launch(level)?;
            if self.report != report {
                return Err(format!("{level} says `{}`, reference `{report}`", self.report).into());
            }
            if other != last {
                let differences = other.differences(&last);
                return Err(format!("{level} is not like reference: {differences}").into());
            }
        }
        Ok(())
    }

    /// The last state, if the wave ends in the way that the case expects.
    fn launch(&mut self, level: &str) -> Result<Wave, Failed> {
        let (gpu, case) = (&mut *self.gpu, self.case);
        gpu.set_simd(level)?;
        let (input, output) = gpu.bytes_mut(self.exchange)?.split_at_mut(self.input.len());
        input.copy_from_slice(&self.input);
        output.fill(0);
        for (&buffer, memory) in self.buffers.iter().zip(&self.first.buffers) {
            gpu.bytes_mut(buffer)?.copy_from_slice(&memory.bytes);
        }
        let launch = Launch::workgroups(&[1], &[LANES as u32])
            .arg(self.exchange)
            .shared(case.lds as u32)
            .max_instructions(INSTRUCTION_LIMIT);
        self.report.clear();
        if let Err(error) = gpu.launch(&self.kernel, &launch) {
            let ending = match error.findings() {
                [finding, ..] => Some(Ending::Finds(finding.kind)),
                [] => (error.kind() == ErrorKind::Unsupported).then_some(Ending::Unsupported),
            };
            if ending.is_some_and(|ending| [ending, Ending::Any].contains(&case.ending)) {
                self.report = error.to_string();
                return Ok(self.first.clone());
            }
            return Err(format!("on {level}: {error}").into());
        }

        let output = &gpu.bytes(self.exchange)?[self.input.len()..];
        let rows: Vec<Row> = bytemuck::pod_collect_to_vec(output);
        let (v, rows) = rows.split_at(case.vgprs);
        let (s, controls, (a, lds)) = (rows[0], rows[1], rows[2..].split_at(case.agprs));
        let pair = |at: usize| u64::from(controls[at]) | u64::from(controls[at + 1]) << 32;
        let mut last = match (controls[7] == 1, case.ending) {
            (true, Ending::Returns | Ending::Any) => Wave {
                s,
                v: v.into(),
                a: a.into(),
                exec: pair(0),
                vcc: pair(2),
                m0: controls[4],
                mode: controls[5],
                scc: controls[6] != 0,
                lds: bytemuck::cast_slice(lds).into(),
                buffers: self.first.buffers.clone(),
            },
            (false, Ending::Ends | Ending::Any) => self.first.clone(),
            (false, _) => return Err(format!("on {level}: the wave ended in the case").into()),
            (true, ending) => return Err(format!("on {level}: no error, but {ending:?}").into()),
        };
        for (&buffer, memory) in self.buffers.iter().zip(&mut last.buffers) {
            memory.bytes.copy_from_slice(gpu.bytes(buffer)?);
        }
        Ok(last)
    }

    fn free(self) -> gcnemu::Result<()> {
        let mut buffers = self.buffers.into_iter().chain([self.exchange]);
        buffers.try_for_each(|buffer| self.gpu.free(buffer))
    }
}

//! What says how to launch: `--arg`, `.npy` files, launch files, the command line and device files.
//!
//! The first byte says which of them the rest is.

#![no_main]

use std::path::Path;
use std::{fs, io};

use clap::Parser;
use gcnemu_fuzz::{files, repository, tagged, target, texts};
use gcnemu_fuzz_cli::commands::run::Outcome;
use gcnemu_fuzz_cli::data::array::Array;
use gcnemu_fuzz_cli::data::npy;
use gcnemu_fuzz_cli::data::spelling::{self, Spelt};
use gcnemu_fuzz_cli::options::{Cli, Command};
use gcnemu_fuzz_cli::plan::Plan;
use gcnemu_fuzz_cli::session::Session;

target!(seeds, test);

const KINDS: [fn(&[u8]); 5] = [argument, array_file, launch_file, command_line, device_file];
/// Larger buffers are parsed but not filled.
const MAX_BYTES: usize = 16 << 10;
const PROGRAM: &str = "vector_add.co";

const LAUNCH_FILE: &str = r#"(version: 1, program: "a", max_instructions: 900, check: (seed: 1),
buffers: {"a": "f32:2x4=iota", "b": "f32:8=random:3", "c": "f32:8"},
launches: [(kernel: "vector_add", global: [8], offset: [0], args: ["a", "b", "c", "u32=8"])],
expect: [Buffer(name: "c", start: 2, equals: [2.5, 3], absolute: 0.5, relative: 1e-3, ulps: 2),
Buffer(name: "a", equals: "f32:2x4=iota"), Output(""), Finding("race")], print: ["c", "v1:f32"])"#;

fn seeds() -> Vec<Vec<u8>> {
    let prose = [texts("docs", ".md"), texts("emu/cli/tests/cli", ".rs")].concat();
    let (prose, mut seeds) = (prose.concat(), Vec::new());
    for text in prose.split(['`', '"', '\'']).chain(prose.split(' ')) {
        let word = text
            .trim_start_matches('{')
            .split([':', '=', 'x', '['])
            .next()
            .unwrap();
        let is_type =
            word.len() <= 4 && ["8", "16", "32", "64"].iter().any(|it| word.ends_with(it));
        if is_type
            || ["image", "sampler:", "lds:"]
                .iter()
                .any(|it| text.starts_with(it))
        {
            seeds.push(tagged(0, text));
        }
    }
    for (descr, order, shape, size) in [
        ("<f4", "False", "(2, 3)", 24),
        (">i2", "True", "(2, 3, 2)", 24),
        ("|b1", "False", "()", 1),
    ] {
        let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}}}");
        let (length, elements) = (header.len() as u8, Vec::from_iter(0..size));
        for start in [&[1, 0, length, 0][..], &[2, 0, length, 0, 0, 0]] {
            seeds.push(tagged(
                1,
                [b"\x93NUMPY", start, header.as_bytes(), &elements].concat(),
            ));
        }
    }
    let launch_files = texts("programs", ".ron")
        .into_iter()
        .chain([LAUNCH_FILE.into()]);
    seeds.extend(launch_files.map(|text| tagged(2, text.replace('/', " ").replace("   ", ""))));
    for options in [
        "--global 8 --print 2 --print v1:f32 --print s[0:1]",
        "--grid 2,1,1 --block 2,2 --offset 1,0 --shared 64 --kernel vector_add --print sum",
        "--device mi50 --target gfx906:xnack- --max-instructions 9 -O2 -DN=1",
    ] {
        let arguments = "--arg f32:8=iota --arg f32:8=1,nan --arg f32:2x4 --arg u32=8";
        seeds.push(tagged(3, format!("{arguments} {options}")));
    }
    let cards = files(repository().join("emu/device/cards"), ".ron");
    seeds.extend(cards.iter().map(|card| tagged(4, card)));
    seeds
}

fn test(input: &[u8]) {
    if let [tag, rest @ ..] = input {
        KINDS[usize::from(*tag) % KINDS.len()](rest);
    }
}

/// Text that can name no file but the samples.
fn confined(bytes: &[u8]) -> Option<&str> {
    let is_confined = |text: &&str| !["/", "\\x", "\\u"].iter().any(|it| text.contains(it));
    str::from_utf8(bytes).ok().filter(is_confined)
}

fn written<'a>(name: &'a str, bytes: &[u8]) -> &'a Path {
    // A file that is overwritten is flushed to the disk.
    let _ = fs::remove_file(name);
    fs::write(name, bytes).unwrap();
    Path::new(name)
}

fn filled(array: &Array) -> Option<Vec<u8>> {
    let mut bytes = vec![0; Some(array.layout.bytes()).filter(|&it| it <= MAX_BYTES)?];
    array.write_to(&mut bytes).ok().map(|()| bytes)
}

fn argument(text: &[u8]) {
    let Some(Ok(Spelt::Buffer(array) | Spelt::Image(array, _))) =
        confined(text).map(|text| spelling::parse(text, Path::new(""), 0))
    else {
        return;
    };
    // A number that is printed reads back as the same one, apart from a NaN's payload.
    let (bytes, element) = (filled(&array).unwrap_or_default(), array.layout.element);
    for (index, number) in element.numbers(&bytes).enumerate().take(4) {
        if !number.to_f64().is_nan() {
            let again = element.parse(&number.to_string()).ok();
            assert_eq!(again, Some(element.load(&bytes, index)), "{number}");
        }
    }
}

fn array_file(file: &[u8]) {
    let Ok(first) = Array::in_file(written("fuzzed.npy", file)) else {
        return;
    };
    let (Some(bytes), mut file) = (filled(&first), Vec::new()) else {
        return;
    };
    npy::write(&mut file, &first.layout, &bytes).unwrap();
    let second = Array::in_file(written("fuzzed.npy", &file)).unwrap();
    assert_eq!(
        (&first.layout, Some(bytes)),
        (&second.layout, filled(&second))
    );
}

fn launch_file(text: &[u8]) {
    if confined(text).is_some() {
        let plan = gcnemu_fuzz_cli::launch_file::read(written("fuzzed.ron", text));
        plan.into_iter().for_each(run);
    }
}

fn command_line(text: &[u8]) {
    let words = confined(text).unwrap_or_default().split(' ');
    let parsed = Cli::try_parse_from(["gcnemu", "run", PROGRAM].into_iter().chain(words));
    if let Ok(Command::Run(options)) = parsed.map(|it| it.command) {
        Plan::for_run(&options.run).into_iter().for_each(run);
    }
}

fn device_file(text: &[u8]) {
    let mut plan = Plan::default();
    let _ = plan.aim_at(None, written("./fuzzed.ron", text).to_str());
}

/// On a program that needs no compiler, briefly, and saving nothing.
fn run(mut plan: Plan) {
    if (plan.buffers.iter()).any(|it| it.array.layout.bytes() > MAX_BYTES) {
        return;
    }
    (plan.program, plan.target, plan.save) = (PROGRAM.into(), None, Vec::new());
    plan.max_instructions = Some(plan.max_instructions.unwrap_or(u64::MAX).min(500));
    plan.threads = Some(1);
    let mut outcome = Outcome::default();
    let result = outcome.reach(plan, Session::run);
    let _ = outcome.write_results(result.is_ok(), &mut io::sink());
}

//! Commands at the debugger's prompt, and so its expressions, on a launch that really runs.
//!
//! The first byte picks the launch, and the rest is lines. With that byte's top bit set, the rest is
//! one expression and there is no launch, which is a hundred times faster.

#![no_main]

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use clap::Parser;
use gcnemu_expression::Expression;
use gcnemu_fuzz::blank::Blank;
use gcnemu_fuzz::sessions::{self, LAUNCHES, LIMITS};
use gcnemu_fuzz::{grammar, mutate_text, tagged, target};
use gcnemu_fuzz_cli::commands::debug::DebugOptions;
use gcnemu_fuzz_cli::commands::run::Outcome;
use gcnemu_isa_decode::generate::Random;
use gcnemu_object::CodeObject;
use gcnemu_object::source::Source;
use gcnemu_prompt::Prompt;
use libfuzzer_sys::fuzz_mutator;

target!(seeds, test);

const EXPRESSION: u8 = 0x80;
const FORMATS: &str = "x z o t d u c f f16 bf16 f32 f64 i8 u16 i32 u64";

/// Commands may ask for endless work, so after this long Ctrl-C is held down.
const PATIENCE: Duration = Duration::from_millis(500);

static RUNNING: Mutex<Option<(Instant, Arc<AtomicBool>)>> = Mutex::new(None);

#[derive(Parser)]
struct Launch {
    #[command(flatten)]
    options: DebugOptions,
}

thread_local! {
    /// With the offset of a line at which all its variables live.
    static SAMPLE: (CodeObject, Source, u64) = {
        let object = CodeObject::parse(&std::fs::read("sample.co").unwrap()).unwrap();
        let source = Source::new(&object);
        let offset = source.places_of_line("sample.cl", 42).unwrap().1[0];
        (object, source, offset)
    };
    static OPTIONS: [DebugOptions; LAUNCHES.len()] = LAUNCHES.map(|(program, options)| {
        Launch::parse_from(format!("debug {program} {options} {LIMITS}").split(' ')).options
    });
}

fn seeds() -> Vec<Vec<u8>> {
    let all = sessions::commands().into_iter();
    let expressions = sessions::expressions().into_iter().enumerate();
    (all.map(|(launch, lines)| tagged(launch, lines.join("\n"))))
        .chain(expressions.map(|(index, text)| tagged(index | usize::from(EXPRESSION), text)))
        .collect()
}

fuzz_mutator!(|input: &mut [u8], size: usize, room: usize, seed: u32| {
    mutate_text((input, size, room, seed), mutated)
});

fn mutated(tag: u8, text: &str, random: &mut Random) -> Option<String> {
    if tag >= EXPRESSION {
        let other = grammar::spell("e", random);
        return Some(match random.below(4) {
            0 => format!("{text} = {other}"),
            1 => format!("({text}) {} {other}", grammar::spell("operator", random)),
            _ => other,
        });
    }
    let mut lines = Vec::from_iter(text.lines().map(String::from));
    for _ in 0..=random.below(4) {
        let index = random.below(lines.len() + 1);
        lines.insert(index, grammar::spell("command", random));
    }
    Some(lines.join("\n"))
}

fn watch() {
    loop {
        std::thread::sleep(Duration::from_millis(50));
        if let Some((start, interrupt)) = &*RUNNING.lock().unwrap() {
            interrupt.fetch_or(start.elapsed() > PATIENCE, Relaxed);
        }
    }
}

fn test(input: &[u8]) {
    match *input {
        [tag @ ..EXPRESSION, ref text @ ..] => commands(tag, &String::from_utf8_lossy(text)),
        [tag, ref text @ ..] => expression(tag, &String::from_utf8_lossy(text)),
        [] => {}
    }
}

fn expression(tag: u8, text: &str) {
    let Ok(expression) = Expression::parse(text) else {
        return;
    };
    let format = FORMATS
        .split(' ')
        .nth((tag % 16).into())
        .unwrap()
        .parse()
        .unwrap();
    SAMPLE.with(|(object, source, offset)| {
        let state = Blank::new(object, source, *offset, 0);
        let _ = expression.writes(&state, 0b110);
        match expression.evaluate(&state) {
            Ok(value) if tag & 16 == 0 => state.show(&value, 1),
            Ok(value) => {
                value.text(1, format);
                let _ = (value.address(&state, 1), expression.lanes_where(&state));
            }
            Err(error) => assert!(!error.message().is_empty()),
        }
    });
}

fn commands(tag: u8, text: &str) {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| drop(std::thread::spawn(watch)));
    // `source` is to read nothing but the samples.
    let leaves = |line: &str| line.contains('/') && line.to_ascii_lowercase().contains("so");
    let lines = text.lines().filter(|line| !leaves(line)).map(String::from);
    let mut prompt = Prompt::new(lines.collect(), true);
    *RUNNING.lock().unwrap() = Some((Instant::now(), prompt.interrupt()));
    let plan = OPTIONS.with(|all| all[usize::from(tag) % all.len()].plan().unwrap());
    let mut has_launched = false;
    let result = Outcome::default().reach(plan, |session| {
        session.run_by(&mut |ready, is_last, findings| {
            has_launched = true;
            prompt.launch(ready, is_last, findings)
        })
    });
    assert!(has_launched, "{result:?}");
}

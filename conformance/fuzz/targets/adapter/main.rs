//! The debug adapter: its framing, and requests on a launch that really runs.
//!
//! The first byte picks the launch. The rest is lines, each a command and its arguments in JSON; a
//! `!` before one sends it without waiting. With that byte's top bit set, the rest is sent as it is.

#![no_main]

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use gcnemu_fuzz::sessions::{self, LAUNCHES, LIMITS};
use gcnemu_fuzz::{grammar, mutate_text, tagged, target};
use gcnemu_isa_decode::generate::Random;
use libfuzzer_sys::{fuzz_mutator, fuzzer_mutate};
use serde_json::{Value, json};

target!(seeds, test);

const RAW: u8 = 0x80;
/// Short, since the listener cannot always tell that the adapter has no more to say.
const PATIENCE: Duration = Duration::from_millis(10);
const MOTIONS: [&str; 7] = [
    "configurationDone",
    "continue",
    "reverseContinue",
    "next",
    "stepIn",
    "stepOut",
    "stepBack",
];

const START: &str = r#"launch {"stopOnEntry":true,"stopOnExit":true,"noDebug":false}
configurationDone {}
next {"threadId":1,"granularity":"line"}
stackTrace {"threadId":1,"startFrame":0,"levels":9}
scopes {"frameId":1}"#;
const REQUESTS: &str = include_str!("requests.txt");

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for requests in REQUESTS.split("\n\n") {
        for launch in 0..LAUNCHES.len() {
            seeds.push(tagged(launch, format!("{START}\n{requests}")));
        }
        seeds.push(tagged(3, format!("{requests}\n{START}")));
        let raw = messages(0, requests).into_iter().flat_map(|it| it.bytes);
        seeds.push(tagged(RAW.into(), Vec::from_iter(raw)));
    }
    for (launch, lines) in sessions::commands().into_iter().step_by(20) {
        let requests = Vec::from_iter(lines.iter().map(|it| evaluation(it))).join("\n");
        seeds.push(tagged(launch, format!("{START}\n{requests}")));
    }
    seeds
}

fn evaluation(line: &str) -> String {
    let arguments = json!({"expression": line, "context": "repl"});
    format!("evaluate {arguments}")
}

struct Message {
    bytes: Vec<u8>,
    waits: bool,
}

fn split(line: &str) -> Option<(&str, Value)> {
    let (command, arguments) = line.split_once(' ')?;
    Some((command, serde_json::from_str(arguments).ok()?))
}

fn messages(launch: usize, text: &str) -> VecDeque<Message> {
    let message = |(seq, line): (usize, &str)| {
        let (command, mut arguments) = split(line.trim_start_matches('!'))?;
        if command == "launch" {
            // Options could have any file written.
            let (program, options) = LAUNCHES[launch % LAUNCHES.len()];
            let fields = arguments.as_object_mut()?;
            fields.insert("program".into(), program.into());
            fields.insert("args".into(), format!("{options} {LIMITS}").into());
            fields.remove("cwd");
        }
        let body =
            json!({"seq": seq, "type": "request", "command": command, "arguments": arguments});
        let body = body.to_string();
        let bytes = format!("Content-Length: {}\r\n\r\n{body}", body.len()).into();
        let waits = !line.starts_with('!');
        Some(Message { bytes, waits })
    };
    text.lines().enumerate().filter_map(message).collect()
}

/// Sends each message once the adapter has dealt with the one before.
struct Client {
    messages: VecDeque<Message>,
    unread: VecDeque<u8>,
    unanswered: usize,
    answers: Receiver<()>,
}

impl Read for Client {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            let next = self.messages.pop_front();
            while next.as_ref().is_none_or(|it| it.waits) && self.unanswered != 0 {
                let _ = self.answers.recv_timeout(PATIENCE);
                self.unanswered -= 1;
            }
            self.unanswered += 1;
            self.unread
                .extend(next.map(|it| it.bytes).unwrap_or_default());
        }
        self.unread.read(into)
    }
}

/// Checks the adapter's messages, and tells the client when it is their turn.
struct Listener {
    bytes: Vec<u8>,
    has_launched: bool,
    is_moving: bool,
    answers: Sender<()>,
}

impl Write for Listener {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let text = String::from_utf8(std::mem::take(&mut self.bytes)).unwrap();
        let (header, body) = text.split_once("\r\n\r\n").unwrap();
        assert_eq!(header, format!("Content-Length: {}", body.len()));
        let has = |field: &str, value: &str| body.contains(&format!(r#""{field}":"{value}""#));
        let is_response = body.ends_with(r#""type":"response"}"#);
        let succeeded = body.ends_with(r#""success":true,"type":"response"}"#);
        self.has_launched |= succeeded && has("command", "launch");
        if self.has_launched && succeeded && MOTIONS.iter().any(|it| has("command", it)) {
            self.is_moving = true;
        } else if is_response
            || (has("event", "stopped") || has("event", "terminated"))
                && std::mem::take(&mut self.is_moving)
        {
            let _ = self.answers.send(());
        }
        Ok(())
    }
}

fn test(input: &[u8]) {
    let Some((&tag, bytes)) = input.split_first() else {
        return;
    };
    let text = String::from_utf8_lossy(bytes);
    let (sender, answers) = mpsc::channel();
    let listener = Box::new(Listener {
        bytes: Vec::new(),
        has_launched: false,
        is_moving: false,
        answers: sender,
    });
    let client: Box<dyn Read + Send> = match tag {
        RAW.. if text.contains("launch") || text.contains("\\u00") => return,
        RAW.. => Box::new(io::Cursor::new(bytes.to_vec())),
        _ => Box::new(Client {
            messages: messages(tag.into(), &text),
            unread: VecDeque::new(),
            unanswered: 0,
            answers,
        }),
    };
    let _ = gcnemu_fuzz_cli::dap::serve(BufReader::new(client), listener);
}

fuzz_mutator!(|input: &mut [u8], size: usize, room: usize, seed: u32| {
    mutate_text((input, size, room, seed), mutated)
});

/// Most changes to bytes spoil the JSON, so this adds a request or changes one value.
fn mutated(_: u8, text: &str, random: &mut Random) -> Option<String> {
    let mut lines = Vec::from_iter(text.split('\n').map(String::from));
    let index = random.below(lines.len());
    if random.percent(20) {
        let known = Vec::from_iter(REQUESTS.lines());
        lines.insert(index + 1, random.pick(&known).into());
    } else if random.percent(20) {
        let name = random.pick(&["command", "e"]);
        lines.insert(index + 1, evaluation(&grammar::spell(name, random)));
    } else {
        let (command, mut arguments) = split(&lines[index])?;
        mutate(&mut arguments, random);
        lines[index] = format!("{command} {arguments}");
    }
    Some(lines.join("\n"))
}

fn mutate(value: &mut Value, random: &mut Random) {
    let mut parts = match value {
        Value::Object(fields) => Vec::from_iter(fields.values_mut()),
        Value::Array(items) => Vec::from_iter(items),
        _ => Vec::new(),
    };
    if !parts.is_empty() && random.percent(95) {
        return mutate(parts.swap_remove(random.below(parts.len())), random);
    }
    let edge = (1u64 << random.below(64)).wrapping_sub(random.below(2) as u64);
    *value = match (&*value, random.below(8)) {
        (_, 0) => {
            [json!(null), json!([]), json!({}), json!(0.5), json!("")][random.below(5)].take()
        }
        (Value::String(_), 1..4) => {
            let name = random.pick(&["e", "variable", "n"]);
            grammar::spell(name, random).into()
        }
        (Value::String(text), _) => {
            let (size, mut bytes) = (text.len(), [text.as_bytes(), &[0; 32]].concat());
            let size = fuzzer_mutate(&mut bytes, size, size + 32);
            String::from_utf8_lossy(&bytes[..size]).into()
        }
        (Value::Bool(truth), _) => (!truth).into(),
        (_, 1) => edge.into(),
        (_, 2) => (!edge).into(),
        (_, 3) => (!edge as i64).into(),
        _ => random.below(24).into(),
    };
}

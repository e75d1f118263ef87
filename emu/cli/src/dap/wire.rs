//! The protocol's messages, and their framing.

use std::collections::VecDeque;
use std::io::{BufRead, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use gcnemu::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const MAX_MESSAGE_BYTES: u64 = 16 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

#[derive(Deserialize)]
pub struct Request {
    seq: i64,
    r#type: String,
    #[serde(default)]
    pub command: String,
    #[serde(default)]
    pub arguments: Value,
}

pub struct Wire {
    incoming: Receiver<Result<Request>>,
    output: Box<dyn Write>,
    waiting: VecDeque<Request>,
    seq: u64,
    /// While this is set, any request stops the waves, and not just one that asks for that.
    pub is_attentive: Arc<AtomicBool>,
    /// Why a message could not be read or written, if the client has not simply gone.
    pub failure: Option<Error>,
    is_closed: bool,
}

impl Request {
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let value = &self.arguments[name];
        T::deserialize(value).map_err(|error| match value {
            Value::Null => Error::input(format!("`{name}` is missing")),
            _ => Error::input(format!("`{name}` is wrong: {error}")),
        })
    }

    pub fn or_default<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        Ok(self.get::<Option<T>>(name)?.unwrap_or_default())
    }

    pub fn wants_stop(&self) -> bool {
        matches!(&*self.command, "pause" | "disconnect" | "terminate")
    }
}

fn read(input: &mut impl BufRead) -> Result<Option<Request>> {
    let damaged =
        |why: &dyn std::fmt::Display| Error::input(format!("cannot read a message: {why}"));
    let (mut length, mut header) = (None, input.take(MAX_HEADER_BYTES));
    loop {
        let mut line = String::new();
        if header
            .read_line(&mut line)
            .map_err(|error| damaged(&error))?
            == 0
        {
            let is_clean = header.limit() == MAX_HEADER_BYTES;
            return if is_clean {
                Ok(None)
            } else {
                Err(damaged(&"its header has no end"))
            };
        }
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse::<u64>().ok();
            }
            None if line.trim().is_empty() => break,
            _ => {}
        }
    }
    let length = length.ok_or_else(|| damaged(&"it has no Content-Length"))?;
    if length > MAX_MESSAGE_BYTES {
        return Err(damaged(&"it is over 16 MiB"));
    }
    let mut body = vec![0; length as usize];
    input
        .read_exact(&mut body)
        .map_err(|error| damaged(&error))?;
    serde_json::from_slice(&body)
        .map(Some)
        .map_err(|error| damaged(&error))
}

impl Wire {
    /// A thread reads, so that `pause` can set `interrupt` while the waves run.
    pub fn open(
        mut input: impl BufRead + Send + 'static,
        output: Box<dyn Write>,
        interrupt: Arc<AtomicBool>,
    ) -> Wire {
        let ((sender, incoming), is_attentive) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let attends = is_attentive.clone();
        std::thread::spawn(move || {
            while let Some(message) = read(&mut input).transpose() {
                let (is_last, stops) = (
                    message.is_err(),
                    message.as_ref().is_ok_and(Request::wants_stop),
                );
                if sender.send(message).is_err() || is_last {
                    break;
                }
                if stops || attends.load(SeqCst) {
                    interrupt.store(true, SeqCst);
                }
            }
            drop(sender);
            interrupt.store(true, SeqCst);
        });
        Wire {
            incoming,
            output,
            waiting: VecDeque::new(),
            seq: 0,
            is_attentive,
            failure: None,
            is_closed: false,
        }
    }

    /// Gives whether anything came in that time.
    fn receive(&mut self, patience: Duration) -> bool {
        match self.incoming.recv_timeout(patience) {
            Ok(Ok(request)) => self
                .waiting
                .extend(Some(request).filter(|it| it.r#type == "request")),
            Ok(Err(error)) => self.failure = Some(error),
            Err(why) => {
                self.is_closed |= why == mpsc::RecvTimeoutError::Disconnected;
                return false;
            }
        }
        true
    }

    pub fn next_within(&mut self, patience: Duration) -> Option<Request> {
        while self.waiting.is_empty() && self.receive(patience) {}
        self.waiting.pop_front()
    }

    /// `None` once the input is closed.
    pub fn next(&mut self) -> Option<Request> {
        self.next_within(Duration::MAX)
    }

    /// Whether the client has asked for the waves to stop, or has gone.
    pub fn wants_stop(&mut self) -> bool {
        while self.receive(Duration::ZERO) {}
        self.is_closed || self.waiting.iter().any(Request::wants_stop)
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// A client that has gone is noticed when reading.
    fn send(&mut self, mut message: Value) {
        self.seq += 1;
        message["seq"] = self.seq.into();
        let (body, out) = (message.to_string(), &mut self.output);
        let sent =
            write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
        if let Err(error) = crate::console::written(sent) {
            self.failure.get_or_insert(error);
        }
    }

    pub fn answer(&mut self, request: &Request, outcome: Result<Value>) {
        let mut response = json!({
            "type": "response",
            "request_seq": request.seq,
            "command": request.command,
            "success": outcome.is_ok(),
        });
        match outcome {
            Ok(body) => response["body"] = body,
            Err(error) => {
                let text = error.to_string();
                let text = text.strip_prefix("error: ").unwrap_or(&text);
                // The text goes in as a variable, since braces in a format have a meaning.
                let shown = json!({"id": 1, "format": "{text}", "variables": {"text": text}});
                (response["message"], response["body"]) = (text.into(), json!({"error": shown}));
            }
        }
        self.send(response);
    }

    pub fn event(&mut self, name: &str, body: Value) {
        self.send(json!({"type": "event", "event": name, "body": body}));
    }

    pub fn output(&mut self, category: &str, text: &str) {
        if !text.is_empty() {
            let text = format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
            self.event("output", json!({"category": category, "output": text}));
        }
    }
}

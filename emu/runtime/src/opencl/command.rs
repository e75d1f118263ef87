//! When and where the commands of a queue run.
//!
//! A queue runs one command at a time. A command that is short or blocking, and can start at once,
//! runs on the thread that enqueues it, since handing it over would take longer than it does. Any
//! other goes to the queue's own thread, which lives for as long as commands are pending.

use std::collections::VecDeque;
use std::sync::Arc;

use gcnemu::Error;
use opencl_sys::*;

use super::event::{self, Event};
use super::handle::{Raw, publish};
use super::pointer::{In, Out};
use super::queue::Queue;
use super::wrap::guarded;
use super::{Cl, process, require};
use crate::{lock, report};

/// With this many commands pending, enqueuing waits, so that a loop cannot fill the memory.
const LONGEST_BACKLOG: usize = 1024;
/// A copy of this size takes about a millisecond.
const SHORT_COPY_BYTES: usize = 4 << 20;
/// What a program's main thread usually has, since its callbacks run here too.
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Long,
    Short,
    /// The call returns only when the command has ended.
    Blocking,
}

impl Pace {
    pub fn of_copy(is_blocking: u32, bytes: usize) -> Pace {
        match (is_blocking, bytes) {
            (1.., _) => Pace::Blocking,
            (0, ..=SHORT_COPY_BYTES) => Pace::Short,
            _ => Pace::Long,
        }
    }
}

/// The arguments that every `clEnqueue…` call has.
pub struct Request {
    pub queue: Arc<Queue>,
    after: Vec<Arc<Event>>,
    event: Out<Raw<Event>>,
}

struct Command {
    event: Arc<Event>,
    after: Vec<Arc<Event>>,
    /// These two matter in a queue that is out of order.
    follows_all: bool,
    precedes_all: bool,
    work: Box<dyn FnOnce() -> Cl + Send>,
}

#[derive(Default)]
pub struct Backlog {
    pending: VecDeque<Command>,
    is_running: bool,
    has_thread: bool,
}

impl Command {
    fn is_ready(&self) -> bool {
        self.after.iter().all(|event| event.status() <= CL_COMPLETE)
    }

    fn run(self) {
        let outcome = guarded(|| {
            let can_run = self.after.iter().all(|event| event.status() == CL_COMPLETE);
            require(can_run, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)?;
            self.event.advance(CL_RUNNING);
            (self.work)()
        });
        self.event.advance(outcome.err().unwrap_or(CL_COMPLETE));
    }
}

impl Backlog {
    fn take_ready(&mut self) -> Option<Command> {
        for (index, command) in self.pending.iter().enumerate() {
            if command.is_ready() && (index == 0 || !command.follows_all) {
                return self.pending.remove(index);
            } else if command.precedes_all {
                break;
            }
        }
        None
    }
}

fn serve(queue: &Queue) {
    let next = || {
        let mut backlog = lock(&queue.backlog);
        if backlog.pending.is_empty() {
            backlog.has_thread = false;
            return Some(None);
        } else if backlog.is_running {
            return None;
        }
        let command = backlog.take_ready()?;
        backlog.is_running = true;
        Some(Some(command))
    };
    while let Some(command) = event::wait_for(next) {
        command.run();
        lock(&queue.backlog).is_running = false;
    }
}

impl Request {
    pub fn new(
        queue: Raw<Queue>,
        count: u32,
        list: In<Raw<Event>>,
        event: Out<Raw<Event>>,
    ) -> Cl<Request> {
        let queue = queue.get()?;
        let after = event::wait_list(&queue.context, count, list)?;
        Ok(Request {
            queue,
            after,
            event,
        })
    }

    /// One that waits for no event and gives none.
    pub fn plain(queue: Arc<Queue>) -> Request {
        let (after, event) = (Vec::new(), Out::NULL);
        Request {
            queue,
            after,
            event,
        }
    }

    /// `work` must hold the memory objects that it uses.
    pub fn submit(
        self,
        command_type: u32,
        pace: Pace,
        work: impl FnOnce() -> Cl + Send + 'static,
    ) -> Cl {
        let queue = &self.queue;
        if process::is_forked() {
            let error =
                Error::unsupported("commands in a process that was forked after earlier ones");
            report::failure(&error.note("start the process afresh, or fork before using OpenCL"));
            return Err(CL_OUT_OF_RESOURCES);
        }
        let event = Arc::new(Event::new(&queue.context, Some(queue), command_type));
        event.advance(CL_SUBMITTED);
        let is_fence = matches!(command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        let command = Command {
            event: event.clone(),
            follows_all: is_fence && self.after.is_empty(),
            precedes_all: queue.is_in_order() || command_type == CL_COMMAND_BARRIER,
            after: self.after,
            work: Box::new(work),
        };

        let mut backlog = lock(&queue.backlog);
        let is_idle = !backlog.is_running && backlog.pending.is_empty();
        let is_crowded = backlog.pending.len() >= LONGEST_BACKLOG;
        if is_idle && pace != Pace::Long && command.is_ready() {
            backlog.is_running = true;
            drop(backlog);
            command.run();
            backlog = lock(&queue.backlog);
            backlog.is_running = false;
        } else {
            if !backlog.has_thread {
                process::watch();
                let thread = std::thread::Builder::new().name("gcnemu-queue".into());
                let queue = queue.clone();
                let started = thread.stack_size(STACK_BYTES).spawn(move || serve(&queue));
                started.or(Err(CL_OUT_OF_HOST_MEMORY))?;
                backlog.has_thread = true;
            }
            command.after.iter().for_each(|event| event.watch());
            backlog.pending.push_back(command);
        }
        // A thread that is running a command looks for the next one by itself.
        let needs_waking = backlog.has_thread && !backlog.is_running;
        drop(backlog);
        if needs_waking {
            event::wake_all();
        }

        if pace == Pace::Blocking {
            event.wait()?;
        } else if is_crowded && event::can_wait_unasked() {
            // The program learns of a failure from the event.
            let _ = event.wait();
        }
        if !self.event.is_null() {
            self.event.set(publish(event));
        }
        Ok(())
    }
}

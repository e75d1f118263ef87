//! Runs each stream's work in order.
//!
//! A piece of work takes its stream's next ticket, and runs when that comes up and the marks that it
//! follows are reached: on the caller's thread if the caller waits anyway, or else on the stream's own.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError, Weak};
use std::time::Duration;

use super::entry::status;
use super::{Code, Hip, error, fork};
use crate::lock;

/// A program that is this far ahead waits, so that its memory stays bounded.
const MAX_PENDING: usize = 4096;
const THREAD_PATIENCE: Duration = Duration::from_secs(1);
/// Callbacks are the program's own code, and get what a main thread has.
const STACK_BYTES: usize = 8 << 20;

static ALL: Mutex<Vec<Weak<Stream>>> = Mutex::new(Vec::new());

thread_local! {
    static IS_STREAM_THREAD: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The null stream, which takes turns with every blocking one.
    Legacy,
    Blocking,
    NonBlocking,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// The caller waits for it.
    Now,
    /// The caller does it if nothing is in its way.
    Short,
    Long,
}

pub struct Stream {
    pub kind: Kind,
    pub priority: i32,
    state: Mutex<State>,
    advanced: Condvar,
    fed: Condvar,
}

#[derive(Default)]
struct State {
    issued: u64,
    done: u64,
    pending: VecDeque<Task>,
    has_thread: bool,
}

struct Task {
    after: Vec<Mark>,
    work: Box<dyn FnOnce() + Send>,
}

/// The point at which a stream has done this many pieces of work.
#[derive(Clone)]
pub struct Mark(Arc<Stream>, u64);

impl Mark {
    pub fn is_reached(&self) -> bool {
        lock(&self.0.state).done >= self.1
    }

    fn wait(&self) {
        drop(self.0.wait_while(|state| state.done < self.1));
    }

    /// For a call of the program's, which also learns of a kernel's fault.
    pub fn finish(&self) -> Hip {
        may_wait()?;
        self.wait();
        error::no_fault()
    }

    pub fn query(&self) -> Hip {
        let is_reached = self.is_reached();
        error::no_fault().and(super::require(is_reached, Code::NotReady))
    }
}

fn may_wait() -> Hip {
    match IS_STREAM_THREAD.get() {
        true => Err(error::explained(
            Code::NotSupported,
            "a stream's callback may not wait for the device",
        )),
        false => Ok(()),
    }
}

fn all() -> Vec<Arc<Stream>> {
    lock(&ALL).iter().filter_map(Weak::upgrade).collect()
}

pub fn finish_all() -> Hip {
    may_wait()?;
    all().iter().for_each(|stream| stream.mark().wait());
    error::no_fault()
}

/// Lets kernels end, so that what they print and do wrong is not lost.
pub extern "C" fn finish_before_exit() {
    if !IS_STREAM_THREAD.get() && !fork::is_child() {
        let _ = finish_all();
    }
}

impl Stream {
    pub fn new(kind: Kind, priority: i32) -> Arc<Stream> {
        let stream = Arc::new(Stream {
            kind,
            priority,
            state: Mutex::default(),
            advanced: Condvar::new(),
            fed: Condvar::new(),
        });
        let mut all = lock(&ALL);
        all.retain(|stream| stream.strong_count() != 0);
        all.push(Arc::downgrade(&stream));
        stream
    }

    fn mark(self: &Arc<Self>) -> Mark {
        Mark(self.clone(), lock(&self.state).issued)
    }

    /// The unfinished work of other streams that new work here must follow.
    fn implied_marks(&self) -> Vec<Mark> {
        let takes_turns = |other: &&Arc<Stream>| {
            matches!(
                (self.kind, other.kind),
                (Kind::Legacy, Kind::Blocking) | (Kind::Blocking, Kind::Legacy)
            )
        };
        let streams = all();
        let marks = streams.iter().filter(takes_turns).map(Stream::mark);
        marks.filter(|mark| !mark.is_reached()).collect()
    }

    /// All that synchronising with the stream waits for.
    pub fn marks(self: &Arc<Self>) -> Vec<Mark> {
        let mut marks = if self.kind == Kind::Legacy {
            self.implied_marks()
        } else {
            Vec::new()
        };
        marks.push(self.mark());
        marks
    }

    fn wait_while(&self, is_early: impl FnMut(&mut State) -> bool) -> MutexGuard<'_, State> {
        let state = self.advanced.wait_while(lock(&self.state), is_early);
        state.unwrap_or_else(PoisonError::into_inner)
    }

    pub fn submit(
        self: &Arc<Self>,
        pace: Pace,
        awaited: Option<Mark>,
        work: impl FnOnce() + Send + 'static,
    ) -> Hip<Mark> {
        error::no_fault()?;
        if pace == Pace::Now {
            may_wait()?;
        }
        let mut after = self.implied_marks();
        after.extend(awaited.filter(|mark| !mark.is_reached()));
        let mut state =
            self.wait_while(|state| state.pending.len() >= MAX_PENDING && !IS_STREAM_THREAD.get());
        let is_clear = after.is_empty() && state.done == state.issued;
        let runs_here = pace == Pace::Now || pace == Pace::Short && is_clear;
        if !runs_here && !state.has_thread {
            self.start_thread()?;
            state.has_thread = true;
        }
        after.push(Mark(self.clone(), state.issued));
        state.issued += 1;
        let (mark, task) = (
            Mark(self.clone(), state.issued),
            Task {
                after,
                work: Box::new(work),
            },
        );
        if runs_here {
            drop(state);
            self.run(task);
            error::no_fault()?;
        } else {
            state.pending.push_back(task);
            drop(state);
            self.fed.notify_one();
        }
        Ok(mark)
    }

    fn run(&self, task: Task) {
        task.after.iter().for_each(Mark::wait);
        status(|| {
            (task.work)();
            Ok(())
        });
        lock(&self.state).done += 1;
        self.advanced.notify_all();
    }

    fn start_thread(self: &Arc<Self>) -> Hip {
        static FIRST: Once = Once::new();
        FIRST.call_once(|| {
            fork::watch();
            // SAFETY: the library is never unloaded.
            unsafe { libc::atexit(finish_before_exit) };
        });
        let stream = self.clone();
        let builder = std::thread::Builder::new().name("gcnemu-stream".into());
        let started = builder.stack_size(STACK_BYTES).spawn(move || {
            IS_STREAM_THREAD.set(true);
            while let Some(task) = stream.next_task() {
                stream.run(task);
            }
        });
        started.map(drop).or(Err(Code::OutOfMemory))
    }

    fn next_task(&self) -> Option<Task> {
        let is_idle = |state: &mut State| state.pending.is_empty();
        let woken = self
            .fed
            .wait_timeout_while(lock(&self.state), THREAD_PATIENCE, is_idle);
        let (mut state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        state.has_thread = !state.pending.is_empty();
        state.pending.pop_front()
    }
}

//! Events, and waiting for them.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use opencl_sys::*;

use super::context::Context;
use super::handle::{Handle, Object, Raw, publish};
use super::info::Info;
use super::pointer::{In, Out, UserData};
use super::queue::Queue;
use super::{Cl, require};
use crate::clock::now;
use crate::lock;

type Callback = extern "C" fn(Raw<Event>, i32, UserData);

/// Everything that waits, waits on this, since a command may depend on any event.
static PROGRESS: (Mutex<()>, Condvar) = (Mutex::new(()), Condvar::new());
static OPEN_USER_EVENTS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

pub struct Event {
    handle: Handle,
    context: Arc<Context>,
    /// `None` for a user event.
    queue: Option<Arc<Queue>>,
    command_type: u32,
    /// It only falls: from queued to complete, or to an error.
    status: AtomicI32,
    /// Set once its callbacks have run too.
    is_settled: AtomicBool,
    /// Waking waiters costs a system call, so it is done only for events that have had one.
    is_watched: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// When it reached each status, by that status.
    times: [u64; 4],
    callbacks: Vec<(i32, Callback, UserData)>,
}

/// Blocks until `poll` gives something. It is asked again after each [`wake_all`].
pub fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let mut guard = lock(&PROGRESS.0);
    loop {
        if let Some(value) = poll() {
            return value;
        }
        guard = PROGRESS
            .1
            .wait(guard)
            .unwrap_or_else(PoisonError::into_inner);
    }
}

pub fn wake_all() {
    drop(lock(&PROGRESS.0));
    PROGRESS.1.notify_all();
}

/// Whether this thread can wait for a queued command, when the program has not asked it to, and
/// be sure that the command is not waiting for this thread.
pub fn can_wait_unasked() -> bool {
    OPEN_USER_EVENTS.load(SeqCst) == 0 && !IS_IN_CALLBACK.get()
}

/// Runs the program's code, perhaps in the middle of a command.
pub fn call_back(callback: impl FnOnce()) {
    let was_in_callback = IS_IN_CALLBACK.replace(true);
    callback();
    IS_IN_CALLBACK.set(was_in_callback);
}

impl Event {
    pub fn new(context: &Arc<Context>, queue: Option<&Arc<Queue>>, command_type: u32) -> Event {
        Event {
            handle: Handle::new(),
            context: context.clone(),
            queue: queue.cloned(),
            command_type,
            status: AtomicI32::new(CL_QUEUED),
            is_settled: AtomicBool::new(false),
            is_watched: AtomicBool::new(false),
            state: Mutex::new(State {
                times: [now(); 4],
                callbacks: Vec::new(),
            }),
        }
    }

    pub fn status(&self) -> i32 {
        self.status.load(SeqCst)
    }

    /// Makes its end call [`wake_all`].
    pub fn watch(&self) {
        self.is_watched.store(true, SeqCst);
    }

    /// Returns false if it had already ended.
    pub fn advance(&self, status: i32) -> bool {
        let mut state = lock(&self.state);
        if self.status() <= CL_COMPLETE {
            return false;
        }
        state.times[..=status.max(0) as usize].fill(now());
        self.status.store(status, SeqCst);
        let mut due = Vec::from_iter(state.callbacks.extract_if(.., |due| due.0 >= status));
        drop(state);
        due.sort_by_key(|callback| -callback.0);
        due.into_iter().for_each(|callback| self.call(callback));
        if status <= CL_COMPLETE {
            self.is_settled.store(true, SeqCst);
            if self.is_watched.load(SeqCst) {
                wake_all();
            }
        }
        true
    }

    fn call(&self, (trigger, callback, data): (i32, Callback, UserData)) {
        let status = Some(self.status()).filter(|&status| status < 0);
        call_back(|| callback(self.raw(), status.unwrap_or(trigger), data));
    }

    pub fn wait(&self) -> Cl {
        let is_over =
            || self.is_settled.load(SeqCst) || IS_IN_CALLBACK.get() && self.status() <= CL_COMPLETE;
        if !is_over() {
            self.watch();
            wait_for(|| is_over().then_some(()));
        }
        let has_succeeded = self.status() == CL_COMPLETE;
        require(has_succeeded, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.queue.is_none() && self.status() > CL_COMPLETE {
            OPEN_USER_EVENTS.fetch_sub(1, SeqCst);
        }
    }
}

impl Object for Event {
    const INVALID: i32 = CL_INVALID_EVENT;

    fn handle(&self) -> &Handle {
        &self.handle
    }

    fn info(&self, name: u32) -> Cl<Info> {
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => {
                (self.queue.as_deref().map(Queue::raw).unwrap_or_default()).into()
            }
            CL_EVENT_CONTEXT => self.context.raw().into(),
            CL_EVENT_COMMAND_TYPE => self.command_type.into(),
            CL_EVENT_COMMAND_EXECUTION_STATUS => self.status().into(),
            CL_EVENT_REFERENCE_COUNT => self.handle.references().into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

/// The events of a command's wait list.
pub fn wait_list(context: &Arc<Context>, count: u32, list: In<Raw<Event>>) -> Cl<Vec<Arc<Event>>> {
    let get = |raw: Raw<Event>| {
        let event = raw.get().or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
        context.check_same(&event.context).map(|()| event)
    };
    let list = list.list(count).ok_or(CL_INVALID_EVENT_WAIT_LIST)?;
    list.into_iter().map(get).collect()
}

/// A list that is an argument in its own right, and so must not be empty.
pub fn some_events(count: u32, list: In<Raw<Event>>) -> Cl<Vec<Arc<Event>>> {
    let list = list.list(count).filter(|list| !list.is_empty());
    list.ok_or(CL_INVALID_VALUE)?
        .into_iter()
        .map(Raw::get)
        .collect()
}

pub fn wait_for_all(count: u32, list: In<Raw<Event>>) -> Cl {
    let events = some_events(count, list)?;
    (events.iter()).try_for_each(|event| event.context.check_same(&events[0].context))?;
    let outcomes = Vec::from_iter(events.iter().map(|event| event.wait()));
    outcomes.into_iter().collect()
}

pub fn create_user(context: Raw<Context>) -> Cl<Raw<Event>> {
    let event = Event::new(&context.get()?, None, CL_COMMAND_USER);
    OPEN_USER_EVENTS.fetch_add(1, SeqCst);
    event.advance(CL_SUBMITTED);
    Ok(publish(event))
}

pub fn set_user_status(event: Raw<Event>, status: i32) -> Cl {
    let event = event.get()?;
    require(event.queue.is_none(), CL_INVALID_EVENT)?;
    require(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
    require(event.advance(status), CL_INVALID_OPERATION)?;
    OPEN_USER_EVENTS.fetch_sub(1, SeqCst);
    Ok(())
}

pub fn set_callback(
    event: Raw<Event>,
    trigger: i32,
    callback: Option<Callback>,
    data: UserData,
) -> Cl {
    let (event, callback) = (event.get()?, callback.ok_or(CL_INVALID_VALUE)?);
    require(
        (CL_COMPLETE..=CL_SUBMITTED).contains(&trigger),
        CL_INVALID_VALUE,
    )?;
    let mut state = lock(&event.state);
    if event.status() > trigger {
        state.callbacks.push((trigger, callback, data));
    } else {
        drop(state);
        event.call((trigger, callback, data));
    }
    Ok(())
}

pub fn profiling_info(
    event: Raw<Event>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Cl {
    let event = event.get()?;
    let is_profiled = event.queue.as_deref().is_some_and(Queue::is_profiled);
    require(
        is_profiled && event.status() == CL_COMPLETE,
        CL_PROFILING_INFO_NOT_AVAILABLE,
    )?;
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return Err(CL_INVALID_VALUE),
    };
    Info::from(lock(&event.state).times[status as usize]).give(room, value, size)
}

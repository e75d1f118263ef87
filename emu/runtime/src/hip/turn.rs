//! Gives kernels the device in the order of their arrival, so that a busy stream starves no other.
//!
//! A kernel that waits for a later one never ends, so the user is told who waits for whom.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Once};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::function::Function;
use crate::{lock, report};

const PATIENCE: Duration = Duration::from_secs(5);

/// The first is running.
static QUEUE: Mutex<VecDeque<(Thread, Arc<Function>)>> = Mutex::new(VecDeque::new());

/// Lasts until it is dropped.
pub struct Turn(());

pub fn take(function: &Arc<Function>) -> Turn {
    static SAID: Once = Once::new();
    let own = thread::current();
    lock(&QUEUE).push_back((own.clone(), function.clone()));
    let (mut ahead, mut since) = (own.id(), Instant::now());
    loop {
        let (first, running) = lock(&QUEUE)[0].clone();
        if first.id() == own.id() {
            return Turn(());
        } else if first.id() != ahead {
            (ahead, since) = (first.id(), Instant::now());
        } else if since.elapsed() >= PATIENCE {
            SAID.call_once(|| {
                let (waiting, running) = (function.shown_name(), running.shown_name());
                report::remark(format_args!(
                    "note: kernel `{waiting}` still waits for `{running}` in another stream to end; \
                     gcnemu runs one kernel at a time, so they must not wait for each other"
                ));
            });
        }
        thread::park_timeout(PATIENCE);
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut queue = lock(&QUEUE);
        let _ended = queue.pop_front();
        if let Some((next, _)) = queue.front() {
            next.unpark();
        }
    }
}

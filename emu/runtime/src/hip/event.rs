//! Events: points in a stream that can be awaited and timed.

use std::sync::{Arc, Mutex, OnceLock};

use super::handle::Handles;
use super::schedule::{Mark, Pace, Stream};
use super::{Code, Hip, device, give, require, stream};
use crate::pointer::Out;
use crate::{clock, lock};

const DISABLE_TIMING: u32 = 2;
/// How to wait, and how widely to release memory, which is always coherent here.
const OTHER_FLAGS: u32 = 0xe000_0005;

pub static EVENTS: Handles<Event> = Handles::new();

pub struct Event {
    is_timed: bool,
    latest: Mutex<Option<Record>>,
}

#[derive(Clone)]
struct Record {
    mark: Mark,
    time: Arc<OnceLock<u64>>,
}

impl Event {
    pub fn record(&self, stream: &Arc<Stream>) -> Hip {
        let time = Arc::new(OnceLock::new());
        let shared = time.clone();
        let mark = stream.submit(Pace::Short, None, move || _ = shared.set(clock::now()))?;
        *lock(&self.latest) = Some(Record { mark, time });
        Ok(())
    }
}

/// `None` for an event that was never recorded, which counts as done.
fn mark(event: usize) -> Hip<Option<Mark>> {
    Ok(lock(&EVENTS.get(event)?.latest)
        .clone()
        .map(|record| record.mark))
}

fn time(event: usize) -> Hip<u64> {
    let event = EVENTS.get(event)?;
    let record = lock(&event.latest).clone().filter(|_| event.is_timed);
    let record = record.ok_or(Code::InvalidHandle)?;
    record.mark.query()?;
    record.time.get().copied().ok_or(Code::NotReady)
}

stream_entries!(
    #[also = "hipEventRecordWithFlags"]
    fn hipEventRecord(event: usize, stream: usize) -> Hip {
        EVENTS.get(event)?.record(&stream::get(stream)?)
    }

    fn hipStreamWaitEvent(stream: usize, event: usize, flags: u32) -> Hip {
        require(flags <= 1, Code::InvalidValue)?;
        stream::get(stream)?
            .submit(Pace::Short, mark(event)?, || ())
            .map(drop)
    }
);

entries!(
    fn hipEventCreate(out: Out<usize>) -> Hip {
        hipEventCreateWithFlags(out, 0)
    }

    fn hipEventCreateWithFlags(out: Out<usize>, flags: u32) -> Hip {
        device::machine()?;
        require(
            flags & !(DISABLE_TIMING | OTHER_FLAGS) == 0,
            Code::InvalidValue,
        )?;
        let event = Event {
            is_timed: flags & DISABLE_TIMING == 0,
            latest: Mutex::default(),
        };
        EVENTS.create(out, Arc::new(event))
    }

    fn hipEventDestroy(event: usize) -> Hip {
        EVENTS.remove(event).map(drop)
    }

    fn hipEventSynchronize(event: usize) -> Hip {
        mark(event)?.iter().try_for_each(Mark::finish)
    }

    fn hipEventQuery(event: usize) -> Hip {
        mark(event)?.iter().try_for_each(Mark::query)
    }

    fn hipEventElapsedTime(out: Out<f32>, start: usize, stop: usize) -> Hip {
        require(!out.is_null(), Code::InvalidValue)?;
        let (start, stop) = (time(start)?, time(stop)?);
        give(out, (stop.wrapping_sub(start) as i64 as f64 / 1e6) as f32)
    }
);

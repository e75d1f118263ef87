//! Command queues, and the commands that only order others.

use std::sync::{Arc, Mutex};

use opencl_sys::*;

use super::command::{Backlog, Pace, Request};
use super::context::{Context, pairs};
use super::device::{self, Device, device};
use super::event::{self, Event};
use super::handle::{Handle, Object, Raw, publish};
use super::info::Info;
use super::pointer::{In, Out};
use super::{Cl, process, require};

pub struct Queue {
    handle: Handle,
    pub context: Arc<Context>,
    flags: u64,
    properties: Vec<u64>,
    pub backlog: Mutex<Backlog>,
}

impl Queue {
    pub fn is_in_order(&self) -> bool {
        self.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub fn is_profiled(&self) -> bool {
        self.flags & CL_QUEUE_PROFILING_ENABLE != 0
    }

    fn finish(self: &Arc<Queue>) -> Cl {
        Request::plain(self.clone()).submit(CL_COMMAND_MARKER, Pace::Blocking, || Ok(()))
    }
}

impl Object for Queue {
    const INVALID: i32 = CL_INVALID_COMMAND_QUEUE;

    fn handle(&self) -> &Handle {
        &self.handle
    }

    fn info(&self, name: u32) -> Cl<Info> {
        Ok(match name {
            CL_QUEUE_CONTEXT => self.context.raw().into(),
            CL_QUEUE_DEVICE => device().raw().into(),
            CL_QUEUE_REFERENCE_COUNT => self.handle.references().into(),
            CL_QUEUE_PROPERTIES => self.flags.into(),
            CL_QUEUE_PROPERTIES_ARRAY => Info::list(self.properties.iter().copied()),
            CL_QUEUE_DEVICE_DEFAULT => Raw::<Queue>::default().into(),
            CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    /// The program may be about to exit, which would lose its last kernels' output and faults.
    fn released(self: &Arc<Queue>) {
        if event::can_wait_unasked() && !process::is_forked() {
            let _ = self.finish();
        }
    }
}

fn new(context: Arc<Context>, flags: u64, properties: Vec<u64>) -> Cl<Raw<Queue>> {
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    require(
        flags & !(device::QUEUE_PROPERTIES | on_device) == 0,
        CL_INVALID_VALUE,
    )?;
    require(flags & on_device == 0, CL_INVALID_QUEUE_PROPERTIES)?;
    Ok(publish(Queue {
        handle: Handle::new(),
        context,
        flags,
        properties,
        backlog: Mutex::default(),
    }))
}

pub fn create(context: Raw<Context>, device: Raw<Device>, flags: u64) -> Cl<Raw<Queue>> {
    let context = context.get()?;
    device.get()?;
    require(flags & !device::QUEUE_PROPERTIES == 0, CL_INVALID_VALUE)?;
    new(context, flags, Vec::new())
}

pub fn create_with_properties(
    context: Raw<Context>,
    device: Raw<Device>,
    properties: In<u64>,
) -> Cl<Raw<Queue>> {
    let context = context.get()?;
    device.get()?;
    let (properties, mut flags) = (properties.properties(), 0);
    for &[name, value] in pairs(&properties, CL_INVALID_VALUE)? {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => flags = value,
            Ok(CL_QUEUE_SIZE) => return Err(CL_INVALID_QUEUE_PROPERTIES),
            _ => return Err(CL_INVALID_VALUE),
        }
    }
    new(context, flags, properties)
}

pub fn finish(queue: Raw<Queue>) -> Cl {
    queue.get()?.finish()
}

pub fn marker(queue: Raw<Queue>, count: u32, list: In<Raw<Event>>, event: Out<Raw<Event>>) -> Cl {
    Request::new(queue, count, list, event)?.submit(CL_COMMAND_MARKER, Pace::Short, || Ok(()))
}

pub fn barrier(queue: Raw<Queue>, count: u32, list: In<Raw<Event>>, event: Out<Raw<Event>>) -> Cl {
    Request::new(queue, count, list, event)?.submit(CL_COMMAND_BARRIER, Pace::Short, || Ok(()))
}

pub fn plain_marker(queue: Raw<Queue>, event: Out<Raw<Event>>) -> Cl {
    queue.get()?;
    require(!event.is_null(), CL_INVALID_VALUE)?;
    marker(queue, 0, In::NULL, event)
}

pub fn plain_barrier(queue: Raw<Queue>) -> Cl {
    barrier(queue, 0, In::NULL, Out::NULL)
}

pub fn wait_for_events(queue: Raw<Queue>, count: u32, list: In<Raw<Event>>) -> Cl {
    queue.get()?;
    event::some_events(count, list)?;
    barrier(queue, count, list, Out::NULL)
}

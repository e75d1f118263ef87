//! Enqueuing kernels.

use std::sync::Arc;
use std::time::{Duration, Instant};

use gcnemu::KernelInfo;
use opencl_sys::*;

use super::command::{Pace, Request};
use super::device::{WORKGROUP_SIZE, device};
use super::event::Event;
use super::handle::Raw;
use super::kernel::{Kernel, Setting};
use super::memory::Mem;
use super::pointer::{In, Out};
use super::process::{Unfinished, with_default_floats};
use super::queue::Queue;
use super::{Cl, require};
use crate::lock;
use crate::machine::{Argument, Job};

/// Starting a thread for a launch that is shorter than this would slow it noticeably.
const SHORT_LAUNCH: Duration = Duration::from_millis(1);

struct Range {
    global: Vec<usize>,
    offset: Vec<usize>,
    local: Option<Vec<usize>>,
}

/// The largest workgroup whose sides divide the grid's, and of those the widest.
fn chosen_block(global: &[u32], about: &KernelInfo) -> Vec<u32> {
    fn best(global: &[u32], room: u32) -> Vec<u32> {
        let Some((&side, rest)) = global.split_first() else {
            return Vec::new();
        };
        let divisors = (1..=room.min(side))
            .rev()
            .filter(|&divisor| side.is_multiple_of(divisor));
        let mut chosen = (0, Vec::new());
        for divisor in divisors {
            let block = [vec![divisor], best(rest, room / divisor)].concat();
            let items = block.iter().product();
            if items > chosen.0 {
                chosen = (items, block);
            }
            if items == room || rest.is_empty() {
                break;
            }
        }
        chosen.1
    }
    best(global, about.max_workgroup_size.min(WORKGROUP_SIZE as u32))
}

fn block(kernel: &Kernel, global: &[u32], local: Option<Vec<usize>>) -> Cl<Vec<u32>> {
    let about = kernel.about();
    let block = match (local, about.required_workgroup_size) {
        (Some(local), _) => local
            .into_iter()
            .map(|side| side.min(1 << 16) as u32)
            .collect(),
        (None, Some(required)) => required[..global.len()].to_vec(),
        (None, None) => return Ok(chosen_block(global, about)),
    };
    let items: u64 = block.iter().map(|&side| u64::from(side)).product();
    let sides = [0, 1, 2].map(|axis| block.get(axis).copied().unwrap_or(1));
    let is_whole = |(size, side): (&u32, &u32)| size.is_multiple_of(*side);
    let is_valid = (1..=about.max_workgroup_size.into()).contains(&items)
        && about
            .required_workgroup_size
            .is_none_or(|required| required == sides)
        && (!kernel.entry().needs_whole_workgroups || global.iter().zip(&block).all(is_whole));
    require(is_valid, CL_INVALID_WORK_GROUP_SIZE).map(|()| block)
}

/// The arguments, and the memory objects among them.
fn arguments(kernel: &Kernel) -> Cl<(Vec<Argument>, Vec<Arc<Mem>>)> {
    let (mut arguments, mut objects) = (Vec::new(), Vec::new());
    let settings = lock(&kernel.settings).clone();
    for (index, setting) in settings.into_iter().enumerate() {
        arguments.push(match setting.ok_or(CL_INVALID_KERNEL_ARGS)? {
            Setting::Plain(argument) => argument,
            Setting::Memory(object) => {
                let object = object.upgrade().ok_or_else(|| {
                    let name = &kernel.about().name;
                    let reason = format!("error: argument {index} of `{name}` has been released");
                    kernel
                        .program
                        .context
                        .explain(CL_INVALID_KERNEL_ARGS, reason)
                })?;
                objects.push(object.clone());
                match &object.picture {
                    Some(picture) => Argument::Image(object.memory.clone(), picture.texture),
                    None => Argument::Buffer(object.memory.clone()),
                }
            }
        });
    }
    Ok((arguments, objects))
}

impl Request {
    fn launch(self, command_type: u32, kernel: &Kernel, range: Range) -> Cl {
        let context = self.queue.context.clone();
        context.check_same(&kernel.program.context)?;
        let (arguments, objects) = arguments(kernel)?;
        let global = range.global.iter().map(|&size| u32::try_from(size));
        let global = global
            .collect::<Result<Vec<_>, _>>()
            .or(Err(CL_INVALID_GLOBAL_WORK_SIZE))?;
        let fits = |(offset, size): (&usize, &usize)| offset.checked_add(*size).is_some();
        require(
            range.offset.iter().zip(&range.global).all(fits),
            CL_INVALID_GLOBAL_OFFSET,
        )?;
        let items = global
            .iter()
            .fold(1u64, |items, &size| items.saturating_mul(size.into()));
        if items == 0 {
            return self.submit(command_type, Pace::Short, || Ok(()));
        }
        let job = Job {
            processor: device().target.processor,
            code: kernel.executable.code.clone(),
            kernel: kernel.index,
            block: block(kernel, &global, range.local)?,
            offset: range
                .offset
                .into_iter()
                .map(|offset| offset as u64)
                .collect(),
            global,
            shared_bytes: 0,
            is_cooperative: None,
            arguments,
        };
        let (needed, limit) = (
            kernel.lds_bytes(),
            device().limits.max_lds_bytes_per_workgroup,
        );
        if needed > limit.into() {
            let name = &kernel.about().name;
            context.notify(format_args!(
                "`{name}` needs {needed} bytes of local memory, of {limit}"
            ));
            return Err(CL_OUT_OF_RESOURCES);
        }

        let pace = match *lock(&kernel.entry().last_launch) {
            Some((before, took))
                if took.as_secs_f64() * items as f64 / (before as f64)
                    < SHORT_LAUNCH.as_secs_f64() =>
            {
                Pace::Short
            }
            _ => Pace::Long,
        };
        let (executable, unfinished) = (kernel.executable.clone(), Unfinished::new());
        self.submit(command_type, pace, move || {
            let start = Instant::now();
            let outcome = with_default_floats(|| device().machine.run(&job));
            *lock(&executable.entries[job.kernel].last_launch) = Some((items, start.elapsed()));
            // In this order, so that an object's end is announced when its bytes are out of reach.
            drop((unfinished, job, objects));
            outcome.map_err(|error| {
                context.notify(error);
                CL_OUT_OF_RESOURCES
            })
        })
    }
}

pub fn range(
    queue: Raw<Queue>,
    kernel: Raw<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let (request, kernel) = (Request::new(queue, waits, list, event)?, kernel.get()?);
    require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
    let dimensions = dimensions as usize;
    let range = Range {
        global: global.take(dimensions).unwrap_or(vec![0]),
        offset: offset.take(dimensions).unwrap_or_default(),
        local: local.take(dimensions),
    };
    request.launch(CL_COMMAND_NDRANGE_KERNEL, &kernel, range)
}

pub fn task(
    queue: Raw<Queue>,
    kernel: Raw<Kernel>,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let range = Range {
        global: vec![1],
        offset: Vec::new(),
        local: Some(vec![1]),
    };
    Request::new(queue, waits, list, event)?.launch(CL_COMMAND_TASK, &*kernel.get()?, range)
}

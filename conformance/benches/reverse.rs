//! What going back costs after a long run. Run with `cargo bench -p gcnemu-conformance --bench reverse`.

use std::time::Instant;

use gcnemu::{CodeObject, Gpu, Launch, Result};
use gcnemu_conformance::build_options;
use gcnemu_debug::{Access, Debugger, Motion, Session, Stride, Trigger, Watch};
use gcnemu_expression::Format;

const SOURCE: &str = "
kernel void arithmetic(global uint *x) {
    uint value = get_global_id(0);
    for (uint i = 0; i < 100000; i++)
        value = value * 1664525 + (value >> 7 ^ i);
    x[get_global_id(0)] = value;
}
kernel void barriers(global uint *x) {
    local uint tile[256];
    uint slot = get_local_id(0), value = slot;
    for (uint i = 0; i < 60000; i++) {
        tile[slot] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += tile[(slot + 64) % 256];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    atomic_add(x + slot, value);
}
kernel void stores(global uint *x) {
    for (uint i = 0; i < 60000; i++)
        x[(i * 16384 + get_global_id(0)) % (1 << 24)] += i;
}";
const BUFFER_BYTES: usize = 64 << 20;

/// In MiB.
fn peak_memory() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok())
        .unwrap_or(0)
        >> 10
}

fn measure(session: &mut Session) -> Result<u64> {
    let timed = |session: &mut Session, motion| {
        let started = Instant::now();
        session
            .resume(motion)
            .map(|_| started.elapsed().as_secs_f64() * 1e3)
    };
    let run = timed(session, Motion::Continue)?;
    let [instructions, _] = session.time();
    let first = timed(session, Motion::StepBack(Stride::Instruction))?;
    let mut slowest = 0f64;
    for _ in 0..1000 {
        slowest = slowest.max(timed(session, Motion::StepBack(Stride::Instruction))?);
    }
    let line = timed(session, Motion::StepBack(Stride::LineOverCalls))?;
    let watch = Watch::new(&session.view()?, "x[0]", Access::Write, Format::Natural)?;
    session.debugger.points.add(Trigger::Touching(watch));
    let writer = timed(session, Motion::Back)?;
    let (name, peak) = (&session.code().info.name, peak_memory());
    println!(
        "{name:<12}{instructions:>13}{run:>9.0}{first:>9.1}{slowest:>9.1}{line:>9.1}{writer:>9.0}{peak:>9}"
    );
    Ok(instructions)
}

fn main() -> Result<()> {
    let code = CodeObject::compile(SOURCE, &build_options("gfx900", &["-O2", "-g"]))?;
    println!(
        "milliseconds: the run, a first step back, the slowest of 1000 more, a line, the last writer of x[0]"
    );
    println!("kernel       instructions      run    first  slowest     line   writer peak MiB");
    for name in ["arithmetic", "barriers", "stores"] {
        let mut gpu = Gpu::new()?;
        let kernel = gpu.load(&code)?.kernel(name)?;
        let launch = Launch::workgroups(&[64], &[256]).arg(gpu.allocate(BUFFER_BYTES)?);
        gpu.launch_by(&kernel, &launch, &mut |ready| {
            Debugger::default().debug(ready, measure)
        })?;
    }
    Ok(())
}

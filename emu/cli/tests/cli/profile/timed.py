import numpy as np
import pyopencl as cl

device = cl.get_platforms()[0].get_devices()[0]
print(f"{device.max_compute_units} compute units at {device.max_clock_frequency} MHz")
context = cl.Context([device])
queue = cl.CommandQueue(
    context, properties=cl.command_queue_properties.PROFILING_ENABLE
)
source = "kernel void count(global int *counts) { counts[get_global_id(0)]++; }"
count = cl.Program(context, source).build().count
counts = np.zeros(1 << 16, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=counts)
events = [count(queue, counts.shape, (256,), buffer) for _ in range(3)]
cl.enqueue_copy(queue, counts, buffer)
assert (counts == 3).all()
print(sum(event.profile.end - event.profile.start for event in events) / 1e9)

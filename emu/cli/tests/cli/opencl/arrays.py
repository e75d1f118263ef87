"""PyOpenCL's arrays, reductions, scans and sorts, against NumPy."""

import numpy as np
import pyopencl as cl
from pyopencl import array, clmath
from pyopencl.algorithm import RadixSort, copy_if
from pyopencl.bitonic_sort import BitonicSort
from pyopencl.scan import InclusiveScanKernel

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)

floats = random.random(100_003, dtype=np.float32)
on_gpu = array.to_device(queue, floats)
assert np.allclose((2 * on_gpu + clmath.sin(on_gpu)).get(), 2 * floats + np.sin(floats))
assert np.isclose(array.sum(on_gpu).get(), floats.sum())
assert array.max(on_gpu).get() == floats.max()
ordered, _ = BitonicSort(context)(on_gpu[:256].copy())
assert np.array_equal(ordered.get(), np.sort(floats[:256]))

integers = random.integers(0, 1000, 100_003, dtype=np.int32)
on_gpu = array.to_device(queue, integers)
scan = InclusiveScanKernel(context, np.int32, "a + b", "0")
assert np.array_equal(scan(on_gpu.copy()).get(), np.cumsum(integers))
kept, count, _ = copy_if(on_gpu, "ary[i] > 500")
assert np.array_equal(kept.get()[: count.get()], integers[integers > 500])
sort = RadixSort(context, "int *ary", key_expr="ary[i]", sort_arg_names=["ary"])
(ordered,), _ = sort(on_gpu, key_bits=10)
assert np.array_equal(ordered.get(), np.sort(integers))

print(context.devices[0].platform.name, "agrees with NumPy")

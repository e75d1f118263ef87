"""Lets Triton launch kernels on NumPy arrays under `gcnemu exec`, with no GPU and no torch."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import triton
from numpy.typing import NDArray
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils
from triton.compiler import CompiledKernel
from triton.runtime import Autotuner, Heuristics, JITFunction

__all__ = ["install"]

_TARGETS = ("gfx906", "gfx908", "gfx90a", "gfx942", "gfx950")
_ATTACH_GLOBAL = 1
# Triton compiles other code for a pointer that is a multiple of this.
_ALIGNMENT = 16


def install() -> None:
    """Makes gcnemu Triton's GPU, and lets `kernel[grid](...)` take NumPy arrays."""
    if "TRITON_LIBHIP_PATH" not in os.environ:
        raise RuntimeError("run this with `gcnemu exec --target gfx942 -- python3 ...`")
    driver = _Driver()
    if (target := driver.get_current_target().arch) not in _TARGETS:
        raise RuntimeError(
            f"Triton cannot compile for {target}: give `gcnemu exec` `--target gfx942`, "
            f"or another of {', '.join(_TARGETS)}"
        )
    triton.runtime.driver.set_active(driver)
    for kind in (JITFunction, Autotuner, Heuristics):
        kind.run = _taking_arrays(kind.run)
    launcher = CompiledKernel.__getitem__
    CompiledKernel.__getitem__ = lambda *which: _taking_arrays(launcher(*which))


@functools.cache
def _runtime() -> ctypes.CDLL:
    library = ctypes.CDLL(os.environ["TRITON_LIBHIP_PATH"])
    library.hipGetErrorString.restype = ctypes.c_char_p
    return library


def _call(function: str, *arguments: object) -> None:
    status = getattr(_runtime(), function)(*arguments)
    if status != 0:
        reason = _runtime().hipGetErrorString(status).decode()
        raise RuntimeError(f"{function} failed: {reason}")


class _Driver(HIPDriver):
    """Triton's own driver, without the parts that ask torch."""

    def __init__(self) -> None:
        self.utils = HIPUtils()
        self.launcher_cls = HIPLauncher

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0

    def get_benchmarker(self) -> Callable[..., list[float]]:
        return _run_untimed


def _run_untimed(call: Callable[[], None], quantiles: Sequence[float]) -> list[float]:
    """The host's time says nothing of a GPU's, so the autotuner finds a tie and takes the first."""
    call()
    _call("hipDeviceSynchronize")
    return [1.0] * len(quantiles)


class _Tensor:
    """An array's copy in the GPU's memory, with what Triton uses of a torch tensor."""

    def __init__(self, array: NDArray[Any]) -> None:
        if not array.dtype.isnative or array.dtype.hasobject or array.dtype.names:
            raise TypeError(f"a kernel cannot take an array of {array.dtype}")
        self.original = self.copy = array
        self.start = self.end = array.ctypes.data
        for length, stride in zip(array.shape, array.strides):
            self.start += min(0, (length - 1) * stride)
            self.end += max(0, (length - 1) * stride)
        self.end += array.itemsize

    def __getattr__(self, name: str) -> Any:
        """For a grid or a heuristic that asks for `shape` or the like."""
        return getattr(self.original, name)

    def data_ptr(self) -> int:
        return self.copy.ctypes.data if self.original.size else 0

    def ptr_range(self) -> int:
        # Triton's buffer instructions cannot reach below the pointer, so it must not use them then.
        is_forward = self.start == self.original.ctypes.data
        return self.end - self.start if is_forward else 1 << 63

    def zero_(self) -> None:
        self.copy_(np.zeros_like(self.copy))

    def clone(self) -> NDArray[Any]:
        _call("hipDeviceSynchronize")
        return self.copy.copy()

    def copy_(self, values: NDArray[Any]) -> None:
        _call("hipDeviceSynchronize")
        self.copy[...] = values


def _overlapping(tensors: list[_Tensor]) -> Iterator[list[_Tensor]]:
    """Groups of views that share memory, and so must share it on the GPU too."""
    group: list[_Tensor] = []
    for tensor in sorted(tensors, key=lambda tensor: tensor.start):
        if group and tensor.start >= max(member.end for member in group):
            yield group
            group = []
        group.append(tensor)
    if group:
        yield group


def _bytes_at(address: int, size: int) -> NDArray[np.uint8]:
    memory = (ctypes.c_char * size).from_address(address)
    return np.frombuffer(memoryview(memory), np.uint8)


@contextlib.contextmanager
def _on_gpu(group: list[_Tensor]) -> Iterator[None]:
    start, end = group[0].start, max(tensor.end for tensor in group)
    padding = start % _ALIGNMENT
    size, pointer = padding + end - start, ctypes.c_void_p()
    _call(
        "hipMallocManaged", ctypes.byref(pointer), ctypes.c_size_t(size), _ATTACH_GLOBAL
    )
    try:
        host = _bytes_at(start, end - start)
        device = _bytes_at((pointer.value or 0) + padding, end - start)
        device[:] = before = host.copy()
        for tensor in group:
            array = tensor.original
            offset = array.ctypes.data - start
            tensor.copy = np.ndarray(
                array.shape, array.dtype, device, offset, array.strides
            )
        yield
        # Stores between a view's elements land, as on a GPU. Other bytes may be another thread's.
        changed = device != before
        for tensor in group:
            if tensor.original.flags.writeable:
                span = slice(tensor.start - start, tensor.end - start)
                np.copyto(host[span], device[span], where=changed[span])
                changed[span] = False
        if changed.any():
            raise ValueError("the kernel wrote to an array that is read-only")
    finally:
        for tensor in group:
            tensor.copy = tensor.original
        # Unchecked, since after a fault it would hide the first error.
        _runtime().hipFree(pointer)


def _taking_arrays(launch: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(launch)
    def with_copies(*args: Any, **kwargs: Any) -> Any:
        tensors: list[_Tensor] = []

        def convert(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                tensors.append(_Tensor(value))
                return tensors[-1]
            if isinstance(value, tuple):
                return getattr(value, "_make", tuple)(map(convert, value))
            return value.item() if isinstance(value, np.generic) else value

        args = convert(args)
        kwargs = {name: convert(value) for name, value in kwargs.items()}
        tensors = [tensor for tensor in tensors if tensor.original.size]
        with contextlib.ExitStack() as allocations:
            for group in _overlapping(tensors):
                allocations.enter_context(_on_gpu(group))
            compiled = launch(*args, **kwargs)
            _call("hipDeviceSynchronize")
        return compiled

    return with_copies

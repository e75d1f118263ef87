"""Triton kernels against NumPy. Each argument names a case."""

import sys
import time

import gcnemu_triton
import numpy as np
import triton
import triton.language as tl
from numpy.testing import assert_allclose, assert_array_equal, assert_raises_regex

gcnemu_triton.install()
random = np.random.default_rng(1)


def normal(*shape, dtype=np.float32):
    return random.standard_normal(shape).astype(dtype)


def softmax_of(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


@triton.jit
def add_kernel(x, y, out, n, step, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.load(x + i * step, mask=i < n) + tl.load(y + i, mask=i < n)
    tl.store(out + i, total, mask=i < n)


def add():
    x, y, out = normal(98431), normal(98431), np.zeros(98431, np.float32)
    add_kernel[lambda meta: (triton.cdiv(meta["x"].size, meta["BLOCK"]),)](
        x, y, out, x.size, 1, BLOCK=1024
    )
    assert_array_equal(out, x + y)


@triton.jit
def softmax_kernel(x, out, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    place, inside = tl.program_id(0) * columns + column, column < columns
    row = tl.load(x + place, mask=inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + place, powers / tl.sum(powers, axis=0), mask=inside)


def softmax():
    x, out = 4 * normal(123, 781), np.zeros((123, 781), np.float32)
    softmax_kernel[(123,)](x, out, 781, BLOCK=1024)
    assert_allclose(out, softmax_of(x.astype(np.float64)), rtol=1e-5)


@triton.jit
def matmul_kernel(a, b, c, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for first in range(0, k, DEPTH):
        along = first + tl.arange(0, DEPTH)
        across, down = along[None, :], along[:, None]
        left = tl.load(a + rows * k + across, (rows < m) & (across < k), 0.0)
        right = tl.load(b + down * n + columns, (down < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total.to(tl.float16), (rows < m) & (columns < n))


def multiply(a, b):
    (m, k), n = a.shape, b.shape[1]
    c, grid = np.zeros((m, n), np.float16), (triton.cdiv(m, 128), triton.cdiv(n, 128))
    compiled = matmul_kernel[grid](a, b, c, m, n, k, TILE=128, DEPTH=64)
    assert "v_mfma_f32_" in compiled.asm["amdgcn"]
    return c


def matmul():
    for m, n, k in [(1024, 1024, 1024), (131, 77, 203)]:
        a, b = normal(m, k, dtype=np.float16), normal(k, n, dtype=np.float16)
        exact = a.astype(np.float64) @ b.astype(np.float64)
        # Half a unit in the last place of a half, and the rounding of the sums.
        assert_allclose(multiply(a, b), exact, rtol=2**-11, atol=2e-4)


def time_matmul():
    """No test: this gives the figures of docs/hip-results.md."""
    a, b = (normal(1024, 1024, dtype=np.float16) for _ in range(2))
    multiply(a, b)
    for _ in range(5):
        wall, cpu = time.perf_counter(), time.process_time()
        multiply(a, b)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{wall:.2f} s, {cpu:.2f} CPU s")


@triton.jit
def attention_kernel(
    q, k, v, out, length, scale, WIDTH: tl.constexpr, BLOCK: tl.constexpr
):
    """Causal attention, with a running maximum and sum in place of the matrix of scores."""
    head = tl.program_id(1) * length * WIDTH + tl.arange(0, WIDTH)[None, :]
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    queries = tl.load(q + head + rows * WIDTH, rows < length, 0.0)
    highest = tl.full((BLOCK,), -float("inf"), tl.float32)
    weight = tl.zeros((BLOCK,), tl.float32)
    mixed = tl.zeros((BLOCK, WIDTH), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * BLOCK, BLOCK):
        others = first + tl.arange(0, BLOCK)
        place, inside = head + others[:, None] * WIDTH, others[:, None] < length
        scores = tl.dot(queries, tl.trans(tl.load(k + place, inside, 0.0))) * scale
        scores = tl.where(others[None, :] <= rows, scores, -float("inf"))
        new_highest = tl.maximum(highest, tl.max(scores, axis=1))
        powers = tl.exp(scores - new_highest[:, None])
        fading = tl.exp(highest - new_highest)
        weight = weight * fading + tl.sum(powers, axis=1)
        values = tl.load(v + place, inside, 0.0)
        mixed = tl.dot(powers.to(tl.float16), values, mixed * fading[:, None])
        highest = new_highest
    result = (mixed / weight[:, None]).to(tl.float16)
    tl.store(out + head + rows * WIDTH, result, rows < length)


def attention():
    heads, length, width = 3, 300, 64
    q, k, v, out = (normal(heads, length, width, dtype=np.float16) for _ in range(4))
    attention_kernel[(triton.cdiv(length, 64), heads)](
        q, k, v, out, length, width**-0.5, WIDTH=width, BLOCK=64
    )
    scores = q.astype(np.float64) @ k.swapaxes(1, 2) * width**-0.5
    expected = softmax_of(np.where(np.tri(length), scores, -np.inf)) @ v
    assert_allclose(out, expected, rtol=1e-3, atol=1e-3)


@triton.jit
def narrow_kernel(a, b, c, TYPE: tl.constexpr, SHAPE: tl.constexpr):
    side, depth = tl.arange(0, SHAPE), tl.arange(0, 128)
    left = tl.load(a + side[:, None] * 128 + depth[None, :]).to(TYPE)
    right = tl.load(b + depth[:, None] * SHAPE + side[None, :]).to(TYPE)
    tl.store(c + side[:, None] * SHAPE + side[None, :], tl.dot(left, right))


def number_formats():
    """Each format holds these numbers exactly."""
    target = triton.runtime.driver.active.get_current_target().arch
    bytes_of = {
        "gfx942": [tl.float8e4b8, tl.float8e5b16],
        "gfx950": [tl.float8e4nv, tl.float8e5],
    }
    usual = [tl.bfloat16, tl.float32, tl.float64, tl.int8]
    for kind in usual + bytes_of.get(target, []):
        for side in (16, 64):
            a = random.integers(-8, 9, (side, 128)).astype(np.float32)
            b = random.integers(-8, 9, (128, side)).astype(np.float32)
            c = np.zeros((side, side), np.float32)
            narrow_kernel[(1,)](a, b, c, TYPE=kind, SHAPE=side)
            assert_array_equal(c, a @ b, f"{kind}, {side}")


@triton.jit
def scaled_kernel(a, a_scales, b, b_scales, c):
    side, pairs, blocks = tl.arange(0, 64), tl.arange(0, 64), tl.arange(0, 4)
    scale = side[:, None] * 4 + blocks[None, :]
    left = tl.load(a + side[:, None] * 64 + pairs[None, :])
    right = tl.load(b + pairs[:, None] + side[None, :] * 64)
    left_scales, right_scales = tl.load(a_scales + scale), tl.load(b_scales + scale)
    product = tl.dot_scaled(left, left_scales, "e2m1", right, right_scales, "e2m1")
    tl.store(c + side[:, None] * 64 + side[None, :], product)


def scaled():
    """MXFP4: two numbers to a byte, and a power of two for each 32."""
    sizes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    packed = random.integers(0, 256, (2, 64, 64), np.uint8)
    scales = random.integers(125, 130, (2, 64, 4), np.uint8)
    codes = np.stack([packed & 15, packed >> 4], axis=-1).reshape(2, 64, 128)
    a, b = np.append(sizes, -sizes)[codes] * 2 ** (scales.repeat(32, axis=-1) - 127.0)
    c = np.zeros((64, 64), np.float32)
    scaled_kernel[(1,)](packed[0], scales[0], packed[1], scales[1], c)
    assert_array_equal(c, a @ b.T)


@triton.jit
def rows_kernel(x, sums, ordered, best, bins, totals):
    row, column = tl.arange(0, 8), tl.arange(0, 256)
    place = row[:, None] * 256 + column[None, :]
    values = tl.load(x + place)
    tl.store(sums + place, tl.cumsum(values, axis=1))
    tl.store(ordered + place, tl.sort(values))
    tl.store(best + row, tl.argmax(values, axis=1))
    tl.store(bins + tl.arange(0, 64), tl.histogram(tl.ravel(values), 64))
    tl.atomic_add(totals + place % 256, values.to(tl.float16))


def across_lanes():
    x = random.integers(0, 64, (8, 256), np.int32)
    sums, ordered, totals = np.zeros_like(x), np.zeros_like(x), np.zeros(256, "f2")
    best, bins = np.zeros(8, np.int32), np.zeros(64, np.int32)
    rows_kernel[(1,)](x, sums, ordered, best, bins, totals)
    assert_array_equal(sums, x.cumsum(axis=1))
    assert_array_equal(ordered, np.sort(x))
    assert_array_equal(best, x.argmax(axis=1))
    assert_array_equal(bins, np.bincount(x.ravel(), minlength=64))
    assert_array_equal(totals, x.sum(axis=0))


@triton.jit
def print_kernel(x):
    value = tl.load(x)
    tl.device_print("x is", value)
    tl.device_assert(value < 9, "x is too large")


def printing():
    print_kernel[(1,)](np.int32([7]), num_warps=1, debug=True)
    with assert_raises_regex(RuntimeError, "failed"):
        print_kernel[(1,)](np.int32([9]), num_warps=1, debug=True)


@triton.jit
def relay_kernel(pair):
    tl.store(pair[0] + 1, 7)
    tl.debug_barrier()
    tl.store(pair[1] + 1, tl.load(pair[1], volatile=True) + 1)


def views():
    x, y = normal(200), normal(101)
    out = np.zeros(102, np.float32)
    add_kernel[(1,)](x[::-2], y[1:], out=out[1:], n=np.int64(100), step=-2, BLOCK=128)
    assert_array_equal(out, [0, *(x[::-2] + y[1:]), 0])

    shared = np.zeros(3, np.int32)
    relay_kernel[(1,)]((shared, shared[1:]), num_warps=1)
    assert_array_equal(shared, [0, 7, 8])

    ones = np.broadcast_to(np.float32(1), 100)
    add_kernel[(1,)](ones, y, out, 100, 0, BLOCK=128)
    assert_array_equal(out[:100], y[:100] + 1)
    add_kernel[(1,)](x[:0], y[:0], out[:0], 0, 0, BLOCK=128)

    # A kernel that ignores a view's strides writes between its elements.
    whole = np.zeros(8, np.float32)
    add_kernel[(1,)](ones, y, whole[::2], 4, 0, BLOCK=128)
    assert_array_equal(whole, [*(y[:4] + 1), 0, 0, 0, 0])

    x.flags.writeable = False
    with assert_raises_regex(ValueError, "read-only"):
        add_kernel[(1,)](ones, y, x, 100, 0, BLOCK=128)
    with assert_raises_regex(TypeError, ">f4"):
        add_kernel[(1,)](x.astype(">f4"), y, out, 100, 0, BLOCK=128)


def precompiled():
    x, y, out = normal(100), normal(100), np.zeros(100, np.float32)
    kernel = add_kernel.warmup(x, y, out, 100, 1, BLOCK=64, grid=(1,))
    assert not out.any()
    kernel[(2, 1, 1)](x, y, out, 100, 1, 64)
    assert_array_equal(out, x + y)


@triton.autotune(
    [triton.Config({"BLOCK": size}) for size in (256, 64)],
    key=["n"],
    reset_to_zero=["total"],
    restore_value=["x"],
)
@triton.jit
def drain_kernel(x, total, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(total, tl.sum(tl.load(x + i, i < n, 0)))
    tl.store(x + i, 0, i < n)


def autotune():
    x, total = np.arange(1000, dtype=np.int32), np.zeros(1, np.int32)
    drain_kernel[lambda meta: (triton.cdiv(1000, meta["BLOCK"]),)](x, total, 1000)
    assert (total[0], x.any()) == (499500, False)
    assert drain_kernel.best_config.kwargs == {"BLOCK": 256}


def overrun():
    add_kernel[(1,)](normal(100), normal(128), normal(128), 128, 1, BLOCK=128)


def stray():
    with assert_raises_regex(RuntimeError, "illegal"):
        add_kernel[(1,)](normal(100), normal(128), normal(128), 128, 1 << 20, BLOCK=128)


for case in sys.argv[1:]:
    globals()[case]()
    print(case, "agrees")

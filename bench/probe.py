"""Times probes and transfers in this process, and writes JSON. `breadth.py` starts it."""

import argparse
import json
import warnings
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pyopencl as cl
from job import Array
from measure import seconds
from probes import PROBES, Probe

SIZES = {"small": 1 << 12, "large": 1 << 18}
WARM_UP_SECONDS = 0.03
TIMED_SECONDS = 0.02
TYPES = dict(uchar="u1", short="i2", uint="u4", long="i8", ulong="u8", half="f2", float="f4")
TYPES["double"] = "f8"
CHANNELS = dict(UNORM_INT8="u1", UNORM_INT16="u2", HALF_FLOAT="f2", FLOAT="f4")
IMAGE_SHAPES = {
    "image1d_t": (4096,),
    "image2d_t": (512, 512),
    "image2d_array_t": (256, 256, 4),
    "image3d_t": (64, 64, 64),
}


def numbers(count: int, dtype: str, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    if dtype[0] == "f":
        return rng.uniform(0.1, 4, count).astype(dtype)
    return np.frombuffer(rng.bytes(count * int(dtype[1])), dtype)


def steady(queue: Any, enqueue: Callable[[], object]) -> float:
    def run() -> None:
        enqueue()
        queue.finish()

    for duration in WARM_UP_SECONDS, TIMED_SECONDS:
        times: list[float] = []
        while len(times) < 3 or sum(times) < duration:
            times.append(seconds(run))
    return median(times)


def make_image(context: Any, kind: str, order: str, channel: str) -> Any:
    shape = IMAGE_SHAPES[kind]
    form = cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, channel))
    texels = numbers(int(np.prod(shape)) * len(order), CHANNELS[channel], 3)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.create_image(context, flags, form, shape, hostbuf=texels, is_array="array" in kind)


def source(probe: Probe) -> str:
    extensions = ["int64_base_atomics", *(["fp16"] if probe.scalar == "half" else [])]
    image = ""
    if probe.image:
        image = f", {'read_only' if probe.image[3] else 'write_only'} {probe.image[0]} image"
    pragmas = "".join(f"#pragma OPENCL EXTENSION cl_khr_{name} : enable\n" for name in extensions)
    return f"""{pragmas}
        typedef {probe.scalar}{probe.width if probe.width > 1 else ""} T;
        {probe.declarations}
        kernel void k(global const T *a, global const T *b, global T *out{image}) {{
            int i = get_global_id(0), n = get_global_size(0);
            T x = a[i], y = b[i];
            {probe.body}
        }}"""


def run_probe(queue: Any, probe: Probe) -> Iterator[tuple[str, float, list[float]]]:
    program, dtype = cl.Program(queue.context, source(probe)).build(), TYPES[probe.scalar]
    kernel, group = cl.Kernel(program, "k"), probe.group or 1
    for label, size in SIZES.items():
        items = max(size // probe.weight // group, 1) * group
        count = (items + 1024) * probe.width
        arrays = numbers(count, dtype, 1), numbers(count, dtype, 2), np.zeros(count, dtype)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        arguments = [cl.Buffer(queue.context, flags, hostbuf=array) for array in arrays]
        arguments += [make_image(queue.context, *probe.image[:3])] if probe.image else []
        kernel.set_args(*arguments)

        def launch(items: int = items) -> None:
            cl.enqueue_nd_range_kernel(queue, kernel, (items,), (group,) if probe.group else None)

        time = steady(queue, launch)
        cl.enqueue_copy(queue, arguments[2], arrays[2])
        launch()
        cl.enqueue_copy(queue, arrays[2], arguments[2])
        yield label, time, arrays[2][:1000].tolist()


def transfers(queue: Any, side: int) -> dict[str, Callable[[], object]]:
    """Each moves a square of four-byte elements."""
    host, flags = np.ones((side, side), np.uint32), cl.mem_flags.READ_WRITE
    a, b = (cl.Buffer(queue.context, flags, host.nbytes) for _ in range(2))
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
    image, other = (cl.create_image(queue.context, flags, form, host.shape) for _ in range(2))
    start, pitch, half = (0, 0), (4 * side,), (2 * side, side)
    whole = {"origin": start, "region": host.shape}
    both = {"src_origin": start, "region": half, "src_pitches": pitch, "dst_pitches": pitch}
    outside = {"host_origin": start, "region": half, "buffer_pitches": pitch, "host_pitches": pitch}
    copy: Any = cl.enqueue_copy  # Its stubs lack some of its forms.

    def map_and_unmap() -> None:
        mapped, _ = cl.enqueue_map_buffer(queue, a, cl.map_flags.WRITE, 0, host.shape, host.dtype)
        mapped.base.release(queue)

    return {
        "write buffer": lambda: copy(queue, a, host),
        "read buffer": lambda: copy(queue, host, a),
        "copy buffer": lambda: copy(queue, b, a),
        "fill buffer": lambda: cl.enqueue_fill_buffer(queue, b, host[0, :1], 0, host.nbytes),
        "map buffer": map_and_unmap,
        "read rectangle": lambda: copy(queue, host, a, buffer_origin=start, **outside),
        "copy rectangle": lambda: copy(queue, b, a, dst_origin=start, **both),
        "write image": lambda: copy(queue, image, host, **whole),
        "read image": lambda: copy(queue, host, image, **whole),
        "copy image": lambda: copy(
            queue, other, image, src_origin=start, dest_origin=start, region=host.shape
        ),
        "fill image": lambda: cl.enqueue_fill_image(
            queue, other, np.ones(4, np.float32), start, host.shape
        ),
        "buffer to image": lambda: copy(queue, image, a, offset=0, **whole),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("patterns", nargs="+")
    options = parser.parse_args()
    warnings.simplefilter("ignore", cl.CompilerWarning)
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    results = {}

    def is_wanted(name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in options.patterns)

    for probe in (probe for probe in PROBES if is_wanted(probe.name)):
        try:
            for label, time, values in run_probe(queue, probe):
                results[f"{probe.name}, {label}"] = time, values
        except cl.Error:
            continue  # The driver lacks the feature; its row will say so.
    for label, side in ("small", 32), ("large", 2048):
        for name, enqueue in transfers(queue, side).items():
            if is_wanted(name):
                results[f"{name}, {label}"] = steady(queue, enqueue), []
    options.output.write_text(json.dumps(results))


if __name__ == "__main__":
    main()

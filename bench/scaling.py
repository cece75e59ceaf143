"""How the time and memory from source to first result grow with ten times the source."""

import argparse
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyopencl as cl


def each(count: int, line: str) -> str:
    """`line` for each number, which stands for `#`; `@` stands for the next."""
    return "\n".join(line.replace("#", str(i)).replace("@", str(i + 1)) for i in range(count))


def kernel(body: str) -> str:
    return f"""kernel void k(global uint *p) {{
        local uint row[64];
        size_t id = get_global_id(0);
        uint a = p[id], b = p[id + 1];
        {body}
        p[id] = a + b;
    }}"""


SHAPES: dict[str, Callable[[int], str]] = {
    "unrolled": lambda n: kernel(each(n, "a += rotate(b ^ #u, #u); b ^= a * 3;")),
    "branches": lambda n: kernel(each(n, "if (a & #) p[# % 50] = b += a; else a ^= b + #;")),
    "returns": lambda n: kernel(each(n, "if (a == @) { p[id] = b; return; } b = b * 3 + a;")),
    "switch": lambda n: kernel(f"switch (a) {{ {each(n, 'case #: p[# % 9] = b *= #; break;')} }}"),
    "loops": lambda n: kernel(each(n, "for (uint i = 0; i < (b & 3); i++) a += p[i]; b += a;")),
    "barriers": lambda n: kernel(
        each(n // 10, "row[id % 64] = a; barrier(1); a += row[(id + #) % 64]; barrier(1);")
    ),
    "call chain": lambda n: (
        "uint f0(uint x) { return x; }"
        + each(n, "uint f@(uint x) { return f#(x * 3 + #) ^ x; }")
        + kernel(f"a = f{n}(a);")
    ),
    "many calls": lambda n: (
        each(n, "void f#(uint *x, uint y) { if (y > #) *x += y * #; }")
        + kernel(each(n, "f#(&a, b); b ^= a;"))
    ),
    "live values": lambda n: kernel(
        each(n, "uint x# = p[# % 60] * a; a ^= x#;") + each(n, "b = b * x# + 1;")
    ),
    "live across branches": lambda n: kernel(
        each(n, "uint x# = p[# % 60] * a; if (x# == 7) p[# % 5] = a++;")
        + each(n, "b = b * x# + 1;")
    ),
}


def measure(shape: str, lines: int) -> tuple[float, float]:
    """CPU milliseconds and added megabytes, in a process that has compiled nothing."""
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(4096, np.uint32))
    source = SHAPES[shape](lines)
    began, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    launched = cl.Program(context, source).build().k
    launched(queue, (256,), (64,), buffer).wait()
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
    return 1e3 * (time.process_time() - began), added / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=500, help="of the smaller source")
    lines = parser.parse_args().lines
    print(f"{'':20} {'CPU ms':>15} ratio {'MB':>13} ratio")
    for shape in SHAPES:
        results = []
        for size in lines, 10 * lines:
            with ProcessPoolExecutor(1) as process:
                results.append(process.submit(measure, shape, size).result())
        cells = (f"{a:7.1f} {b:7.1f} {b / a:5.1f}" for a, b in zip(*results, strict=True))
        print(f"{shape:20}", *cells, flush=True)


if __name__ == "__main__":
    main()

"""Small kernels that each try one corner of the language."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Probe:
    """`body` has the buffers `a`, `b` and `out` of one `T` a work-item, `i`, `n`, `x` and `y`.

    Floats are from 0.1 to 4, and integers are any.
    """

    name: str
    scalar: str
    body: str
    width: int = 1
    declarations: str = ""
    group: int | None = None
    # The type, channel order and channel type of an image argument `image`, and whether it is read.
    image: tuple[str, str, str, bool] | None = None
    # The error allowed, as a share of the largest result; None if drivers may differ freely.
    tolerance: float | None = 1e-3
    # For one that takes this many times as long as a plain one.
    weight: int = 1


def value(name: str, scalar: str, expression: str, width: int = 1) -> Probe:
    label = f"{name} {scalar}{width if width > 1 else ''}"
    tolerance = {"half": 2e-2, "float": 1e-3, "double": 1e-3}.get(scalar, 0)
    return Probe(label, scalar, f"out[i] = {expression};", width, tolerance=tolerance)


MATH = {
    **{name: f"{name}(x)" for name in ["exp", "log", "sin", "sqrt", "cbrt"]},
    **{name: f"{name}(x)" for name in ["tanh", "erf", "tgamma", "sinpi", "rint"]},
    **{name: f"{name}(x, y)" for name in ["pow", "atan2", "hypot", "fmod"]},
    "asin": "asin(x / 4)",
    "divide": "x / y",
    "ldexp": "ldexp(x, ilogb(y))",
    "smoothstep": "smoothstep((T)1, (T)3, mix(x, y, (T)0.25f))",
}
INTEGER = {
    "multiply": "x * y + (x >> 3)",
    "divide": "x / (T)(y & 63 | 1)",
    "saturate": "add_sat(x, y) ^ mad_sat(x, y, x)",
    "mul_hi": "mul_hi(x, y)",
    "bits": "clz(x) + popcount(y) + rotate(x, y)",
}
HELPER = (
    "uint stir(uint h, uint k) {" + "h = rotate(h ^ k * 0xcc9e2d51u, 13u) * 5 + 7; k += h;" * 40
)
IMAGE_READS = {
    "image1d_t": "u",
    "image2d_t": "(float2)(u, v)",
    "image2d_array_t": "(float4)(u, v, i & 3, 0)",
    "image3d_t": "(float4)(u, v, 1 - u, 0)",
}
PLACE = "float u = (i % 512 + 0.3f) / 512, v = (i / 512 % 512 + 0.3f) / 512;"


def sample(kind: str, order: str, channel: str, filter_mode: str) -> Probe:
    mode = f"CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_{filter_mode}"
    read = f"dot(read_imagef(image, sampler, {IMAGE_READS[kind]}), (float4)(1, 2, 3, 4))"
    return Probe(
        f"{kind} {order} {channel} {filter_mode}".lower(),
        "float",
        f"{PLACE} out[i] = {read};",
        declarations=f"constant sampler_t sampler = {mode};",
        image=(kind, order, channel, True),
        tolerance=2e-2,
    )


def paint(order: str, channel: str) -> Probe:
    body = "if (i < 1 << 18) write_imagef(image, (int2)(i % 512, i / 512), x / 4);"
    name = f"write image2d_t {order} {channel}".lower()
    return Probe(name, "float", body, 4, image=("image2d_t", order, channel, False))


def in_groups(size: int) -> Probe:
    body = f"""local float shared[{size}];
        int id = get_local_id(0);
        shared[id] = x * y;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[{size} - 1 - id] + shared[0];"""
    return Probe(f"barrier in groups of {size}", "float", body, group=size)


def local_atomic(name: str, update: str) -> Probe:
    body = f"""local uint bins[256];
        int id = get_local_id(0);
        bins[id] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        {update};
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = bins[id];"""
    return Probe(f"local atomic {name}", "uint", body, group=256, tolerance=0)


def copy(name: str, call: str) -> Probe:
    body = f"""local float staged[256];
        event_t done = {call};
        wait_group_events(1, &done);
        out[i] = staged[255 - get_local_id(0)];"""
    return Probe(name, "float", body, group=256)


PROBES = [
    *(value(name, t, code) for t in ("float", "double", "half") for name, code in MATH.items()),
    value("native", "float", "native_exp(x) * native_sin(y) + native_rsqrt(x)"),
    value("lgamma", "float", "lgamma(x)"),
    value("tan", "float", "tan(x / 3)"),
    value("remainder", "float", "fabs(remainder(x, y))"),
    *(value("normalize", t, "normalize(x) * length(y)", 4) for t in ("float", "double")),
    value("cross", "float", "cross(x, y)", 4),
    value("select", "float", "select(x, y, isless(x, y) & isfinite(x))", 4),
    value("shuffle", "uint", "shuffle(x, y)", 4),
    value("convert_sat_rte", "float", "convert_uchar_sat_rte(x * 80) + convert_long_rtp(y)"),
    value("vload3", "float", "dot(vload3(i / 3, a), (float3)(1, 2, 3))"),
    Probe("vstore_half", "float", "vstore_half_rtz(x, i, (global half *)out);", tolerance=0),
    *(value(name, t, code) for t in ("uchar", "short", "long") for name, code in INTEGER.items()),
    *(value("vector", t, "x * y + x", w) for t in ("float", "uchar") for w in (2, 4, 8, 16)),
    value("vector exp", "float", "exp(x)", 8),
    value("vector", "double", "x * y + x", 8),
    Probe(
        "struct",
        "uint",
        """Record r = ((global const Record *)a)[i / 6];
        r.mass += r.tag * r.counts[i & 1];
        out[i] = r.mass + r.key;""",
        declarations="typedef struct { ulong key; uchar tag; short counts[2]; int mass; } Record;",
        tolerance=0,
    ),
    Probe(
        "private array",
        "uint",
        """uint table[16];
        for (int k = 0; k < 16; k++) table[k] = x + k;
        for (int k = 0; k < 8; k++) table[y >> 4 * k & 15] ^= table[k];
        out[i] = table[x & 15];""",
        tolerance=0,
    ),
    Probe(
        "switch",
        "uint",
        """for (int k = 0; k < 8; k++, y >>= 3) switch (y & 7) {
            case 0: x += 3; break;
            case 1: x *= 5;
            case 2: x ^= x >> 7; break;
            case 3: x = rotate(x, 9u); break;
            case 5: x -= y; break;
            default: x = ~x;
        }
        out[i] = x;""",
        tolerance=0,
    ),
    Probe(
        "goto",
        "uint",
        """uint steps = 0;
        x = x % 1000 + 1;
        if (y & 1) goto odd;
        again: if (x <= 1) goto done;
        if (x % 2 == 0) { x /= 2; steps++; goto again; }
        odd: x = 3 * x + 1; steps++;
        goto again;
        done: out[i] = steps;""",
        tolerance=0,
        weight=8,
    ),
    Probe(
        "large helper",
        "uint",
        "out[i] = stir(stir(x, y), stir(y, x));",
        declarations=HELPER + "return h; }",
        tolerance=0,
    ),
    *(sample(kind, "RGBA", "UNORM_INT8", f) for kind in IMAGE_READS for f in ("NEAREST", "LINEAR")),
    sample("image2d_t", "R", "FLOAT", "LINEAR"),
    sample("image2d_t", "RGBA", "FLOAT", "LINEAR"),
    sample("image2d_t", "RGBA", "HALF_FLOAT", "LINEAR"),
    sample("image2d_t", "RGBA", "UNORM_INT16", "NEAREST"),
    *(paint("RGBA", channel) for channel in ("UNORM_INT8", "HALF_FLOAT", "FLOAT")),
    Probe("atomic add", "uint", "atomic_add(out + x % 1024, y);", tolerance=0),
    Probe("atomic max", "uint", "atomic_max(out + x % 1024, y);", tolerance=0),
    Probe("atomic or", "uint", "atomic_or(out + x % n, 1u << (y & 31));", tolerance=0),
    Probe("atomic exchange", "uint", "atomic_xchg(out + x % n, 1);", tolerance=0),
    Probe("atomic append", "uint", "if (x & 1) out[1 + atomic_inc(out) % 1000] = 1;", tolerance=0),
    Probe("atomic add ulong", "ulong", "atom_add(out + x % 1024, y);", tolerance=0),
    Probe(
        "atomic compare and exchange",
        "uint",
        """volatile global uint *cell = out + x % n;
        uint old;
        do old = *cell; while (atomic_cmpxchg(cell, old, old + y) != old);""",
        tolerance=0,
    ),
    local_atomic("add", "atomic_add(bins + x % 256, y)"),
    local_atomic("max on one address", "atomic_max(bins, y)"),
    copy("async copy", "async_work_group_copy(staged, a + get_group_id(0) * 256, 256, 0)"),
    copy(
        "async strided copy",
        "async_work_group_strided_copy(staged, a + get_group_id(0) / 4 * 1024, 256, 4, 0)",
    ),
    Probe("printf", "float", 'printf("%d: %f %s\\n", i, x, "units");', tolerance=None, weight=64),
    *(in_groups(size) for size in (1, 3, 7, 100, 1000, 4096)),
    replace(value("group ids", "float", "x + get_group_id(0) - get_local_id(0)"), group=5),
]

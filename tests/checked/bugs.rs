//! Bodies for the kernel in `HEAD`. A bug is at the line that is marked, or else in the helper that
//! its body starts by calling.

pub const PLANTED: &[(&str, &[&str])] = &[
    ("out-of-bounds access", OUT_OF_BOUNDS),
    ("misaligned access", MISALIGNED),
    ("write to read-only memory", READ_ONLY),
    ("barrier divergence", DIVERGENCE),
    ("data race", RACES),
];

const OUT_OF_BOUNDS: &[&str] = &[
    "if (g <= n - 1)\n a[g + 1] = g; // here",
    "int left = b[g - 1]; // here\n a[g] = left;",
    "int unused = b[n]; // here",
    "uint wrapped = g - 1;\n a[g] = b[wrapped]; // here",
    // Far enough to land in another buffer.
    "a[g] = 1;\n if (g == 0) a[b - a] = 1; // here",
    "put(a, g + 1);",
    "if (g == 0)\n a[0] = vload4(0, b + 61).x; // here",
    "if (g == 0)\n vstore3((int3)(1), 21, a); // here",
    "atomic_inc(&a[n]); // here",
    "Quad q = ((global Quad *)b)[g]; // here\n a[g] = q.x;",
    "global int *either = g & 1 ? a : b;\n either[g + 1] = 1; // here",
    "global int *both[2] = { a, b };\n both[g & 1][g - 1] = 1; // here",
    "a[g] = 0;\n absent[g] = 1; // here",
    "global int *none = g == 9 ? 0 : a;\n none[g] = 1; // here",
    "*(global int *)(0x123456789000 + 4 * g) = 1; // here",
    "l[i + 1] = g; // here",
    "local int s[16], t[16];\n t[i] = 0;\n s[i + 1] = g; // here\n a[g] = t[i];",
    "local int s[16];\n local int *p = g & 1 ? s : l;\n p[i + 1] = g; // here",
    "event_t e = async_work_group_copy(l, b, 17, 0); // here\n wait_group_events(1, &e);",
    "int p[4] = { 0 };\n for (int j = 0; j <= 4; j++)\n p[j] = j; // here\n a[g] = p[g & 3];",
    "int p[4] = { g };\n a[g] = p[4]; // here",
    "int p[2] = { g }, q[2] = { g };\n private int *r = g & 1 ? p : q;\n a[g] = r[n]; // here",
    "local int s[16], t[16];\n local int *p = g & 1 ? s : t;\n p[i + 1] = g; // here",
    "int p[2] = { g }, q[2] = { g };\n private int *r = g & 1 ? p : q;\n a[g] = r[2 * (g & 1)]; // here",
    "int *generic_pointer = l;\n a[g] = generic_pointer[16]; // here",
    "int sum = work_group_reduce_add(g);\n a[sum] = 1; // here",
    "a[g] = table[i]; // here",
    "a[g] = c[g + 1]; // here",
    "a[g] = quad.y[i]; // here",
];

const MISALIGNED: &[&str] = &[
    "global char *bytes = (global char *)b;\n a[g] = *(global int *)(bytes + 2); // here",
    "if (g == 0)\n *(global int4 *)(a + 1) = 7; // here",
    "if (i == 0)\n *(local long *)(l + 1) = 7; // here",
    "int p[4] = { g };\n a[g] = *(short *)((char *)p + 1); // here",
    "int2 pair = *(constant int2 *)(c + 1); // here\n a[g] = pair.y;",
    "atomic_inc((global int *)((global char *)a + 1)); // here",
];

const READ_ONLY: &[&str] = &[
    "int x = fixed[g];\n fixed[g] = x + 1; // here",
    "atomic_add(fixed, 1); // here",
    "global int *either = g & 1 ? a : fixed;\n either[g] = 1; // here",
    "*(global int *)(size_t)(c + g) = 1; // here",
];

const DIVERGENCE: &[&str] = &[
    "if (i < 8)\n barrier(CLK_LOCAL_MEM_FENCE); // here",
    "if (g >= n - 3) return;\n barrier(CLK_LOCAL_MEM_FENCE); // here",
    "if (i < 8)\n barrier(CLK_LOCAL_MEM_FENCE); // here\n else\n barrier(CLK_LOCAL_MEM_FENCE);",
    "for (int j = i; j < 40; j += 16)\n barrier(CLK_LOCAL_MEM_FENCE); // here",
    "if (i < 8)\n a[g] = work_group_scan_inclusive_add(g); // here",
    "meet(); if (i & 1) meet(); else meet();",
    "l[i] = g;\n if (b[g] == i)\n barrier(CLK_LOCAL_MEM_FENCE); // here\n a[g] = l[i];",
];

const RACES: &[&str] = &[
    "a[0] = g; // here",
    "a[i] = sub_group_reduce_add(g); // here",
    "a[g & 7]++; // here",
    "a[g] = g;\n if (g) b[g] = a[g - 1]; // here",
    "int next = a[(g + 1) % n];\n a[g] = next + 1; // here",
    "b[g] = g;\n if (g) a[g] = same_as_b[g - 1]; // here",
    "if (i == 0)\n a[0] += 1; // here",
    "a[g] = g;\n barrier(CLK_GLOBAL_MEM_FENCE);\n if (g >= 16) b[g] = a[g - 16]; // here",
    "a[g] = g;\n barrier(CLK_LOCAL_MEM_FENCE);\n b[g] = a[g ^ 1]; // here",
    "if (g == 0) a[0] = 0;\n atomic_inc(a); // here",
    "a[g] = 0;\n if (g == 9) ((global char *)a)[5] = 1; // here",
    "l[i] = g;\n if (i) a[g] = l[i - 1]; // here",
    "local int sum;\n if (i == 0) sum = 0;\n meet();\n sum += g; // here",
    "atomic_inc(l);\n if (i == 15) a[g] = l[0]; // here",
    "for (int j = 0; j < 2; j++) {\n l[i] = j; meet(); a[g] += l[0]; // here\n }",
    // The lock-step of a GPU's warp.
    "volatile local int *v = l;\n v[i] = g;\n meet();\n if (i < 8) v[i] += v[i + 1]; // here",
    "event_t e = async_work_group_copy(l, b, 16, 0);\n if (i) a[g] = l[0]; // here
     wait_group_events(1, &e);",
];

pub const SOUND: &[&str] = &[
    "if (g < n) a[g] = b[g] + c[g] + fixed[g] + table[g & 3] + quad.y[g % 3];",
    "a[0] = 1;",
    "a[0] = sub_group_any(g >= 0) != 0;",
    "l[i] = g; sub_group_barrier(CLK_LOCAL_MEM_FENCE); a[g] = l[15 - i];",
    "int p[2] = { g }; a[g] = work_group_scan_inclusive_add(p[i & 1]) + work_group_reduce_max(i);",
    "((global char *)a)[g] = g; ((global short *)b)[g] = g;",
    "b[g] = g; a[g] = same_as_b[g];",
    "if (absent) absent[g] = 1;",
    "global int *end = a + n; end[-1 - g] = 1;",
    "if (g < 21) vstore3(vload3(g, b), g, a);",
    "if (g < 8) a[g] = vload4(0, b + 1).w;",
    "atomic_add(a, g); atomic_max(a + 1, g);",
    "volatile global int *p = a; int old; do old = *p; while (atomic_cmpxchg(p, old, old + 1) != old);",
    "global atomic_int *p = (global atomic_int *)a;
     atomic_store_explicit(p, g, memory_order_relaxed, memory_scope_work_group);
     b[g] = atomic_load_explicit(p, memory_order_relaxed, memory_scope_work_group);",
    "l[i] = g; meet(); a[g] = l[15 - i];",
    "a[g] = g; barrier(CLK_GLOBAL_MEM_FENCE); b[g] = a[g ^ 1];",
    "l[i] = g; for (int s = 8; s; s /= 2) { meet(); if (i < s) l[i] += l[i + s]; }",
    "if (i == 0) l[0] = 0; meet(); atomic_inc(l); meet(); a[g] = l[0];",
    "if (get_group_id(0) == 1) return; meet(); if (i) return; a[g] = 1;",
    "event_t e = async_work_group_copy(l, b, 16, 0); wait_group_events(1, &e); a[g] = l[15 - i];",
    "int p[2] = { g }, q[2] = { g }, *r = g & 1 ? p : q; meet(); a[g] = r[i & 1];",
    "local int s[16]; local int *p = g & 1 ? s : l; p[i] = g; a[g] = p[i];",
    "a[g] = *(global int *)((size_t)b + 4 * g);",
    "if (g > n) printf(\"%s %d\", \"never\", g);",
];

// Java bytecode, translated an instruction at a time. Objects live in one buffer, a reference is an
// offset into it, and a method returns the exception that it throws, or 0.
#pragma OPENCL FP_CONTRACT OFF

typedef unsigned int ref;
typedef __global char *Heap;

enum { OUT_OF_MEMORY = 1, ARITHMETIC, OUT_OF_BOUNDS, NODE, TASK, SQUARE, TRIANGLE, ARRAY };

// At offset 0, where no object can be.
typedef struct { ref top, end, out_of_memory; } Statics;
typedef struct { int class_id, detail; } Throwable;
typedef struct { int class_id, side; } Shape;
typedef struct { int class_id, length; ref elements[1]; } Array;
typedef struct { int class_id, value; ref next; } Node;
typedef struct { int class_id, count, divisor; float y; ref shapes; } Task;

#define AT(Class, reference) ((__global Class *)(heap + (reference)))
#define FCMPG(a, b) ((a) < (b) ? -1 : (a) == (b) ? 0 : 1)

ref allocate(Heap heap, int class_id, uint size, ref *result) {
    ref start = atomic_add(&AT(Statics, 0)->top, size);
    if (start + size > AT(Statics, 0)->end) return AT(Statics, 0)->out_of_memory;
    *AT(int, start) = class_id;
    *result = start;
    return 0;
}

ref athrow(Heap heap, int class_id, int detail) {
    ref thrown, made;
    if ((thrown = allocate(heap, class_id, sizeof(Throwable), &made)) != 0) return thrown;
    AT(Throwable, made)->detail = detail;
    return made;
}

ref idiv(Heap heap, int a, int b, int *result) {
    if (b == 0) return athrow(heap, ARITHMETIC, a);
    *result = a / b;
    return 0;
}

ref aaload(Heap heap, ref array, int index, ref *result) {
    if ((uint)index >= AT(Array, array)->length) return athrow(heap, OUT_OF_BOUNDS, index);
    *result = AT(Array, array)->elements[index];
    return 0;
}

ref Shape_area__I(Heap heap, ref this, int *result) {
    int i0, i1;
    i0 = AT(Shape, this)->side;
    switch (AT(Shape, this)->class_id) {
    case SQUARE: goto L1;
    default: goto L2;
    }
L1:;
    *result = i0 * i0;
    return 0;
L2:;
    i1 = i0 + 1; i1 = i0 * i1;
    return idiv(heap, i1, 2, result);
}

// The steps that a point takes to leave the logistic map's range. The loop is entered at its test.
ref Task_steps_F_I(Heap heap, ref this, float x, int *result) {
    int steps, i0;
    float f0, f1;
    steps = 0;
    goto L2;
L1:;
    f0 = 1.0 - x; f1 = AT(Task, this)->y; f1 = f1 * x; x = f1 * f0;
    i0 = steps + 1; steps = i0;
L2:;
    i0 = FCMPG((float)x, (float)1.0);
    f0 = i0 >= 0;
    if (f0) goto L3;
    i0 = steps < 40;
    if (i0) goto L1;
L3:;
    *result = steps;
    return 0;
}

// Node list = null;
// for (int i = 0; i < count; i++) {
//     int area;
//     try { area = shapes[i].area(); } catch (IndexOutOfBoundsException e) { area = -e.index; }
//     list = new Node((area + steps((i + 1) / 16f)) / (divisor - i), list);
// }
// return list;
ref Task_run__LNode(Heap heap, ref this, ref *result) {
    ref thrown, list, r0;
    int i, area, i0, i1;
    list = 0; i = 0;
    goto L5;
L1:;
    if ((thrown = aaload(heap, AT(Task, this)->shapes, i, &r0)) != 0) goto L2;
    if ((thrown = Shape_area__I(heap, r0, &i0)) != 0) goto L2;
    area = i0;
    goto L3;
L2:;
    if (*AT(int, thrown) != OUT_OF_BOUNDS) return thrown;
    area = -AT(Throwable, thrown)->detail;
L3:;
    if ((thrown = Task_steps_F_I(heap, this, (i + 1) / 16.0, &i0)) != 0) return thrown;
    i0 = area + i0; i1 = AT(Task, this)->divisor - i;
    if ((thrown = idiv(heap, i0, i1, &i0)) != 0) return thrown;
    if ((thrown = allocate(heap, NODE, sizeof(Node), &r0)) != 0) return thrown;
    AT(Node, r0)->value = i0;
    AT(Node, r0)->next = list;
    list = r0; i = i + 1;
L5:;
    i0 = i < AT(Task, this)->count;
    if (i0) goto L1;
    *result = list;
    return 0;
}

__kernel void run_tasks(Heap heap, __global const ref *tasks, __global ref *results) {
    ref result, thrown = Task_run__LNode(heap, tasks[get_global_id(0)], &result);
    results[get_global_id(0)] = thrown != 0 ? thrown : result;
}

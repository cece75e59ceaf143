// Runs the file KERNELS, compiled as C, with one context per work-item.
//
// This is the method at its best: a switch is a jump that makes no system call and saves only the
// registers in use, stacks lie close together in the cache, and local atomics take no lock.

#include <stdbool.h>
#include <stddef.h>

enum { MAX_GROUP = 256, GROUPS_PER_CLAIM = 4 };

typedef unsigned uint;
// Integers and pointers travel in the same registers, so this type can call every kernel.
typedef void (*Kernel)(size_t, size_t, size_t, size_t, size_t, size_t);

typedef struct Context {
    void *stack, *resume, *frame;
    struct Context* next;
    size_t id[2];
} Context;

static Context items[MAX_GROUP], scheduler, *current;
// An odd number of cache lines each, so that the stacks' tops fall in different sets.
static _Alignas(64) char stacks[MAX_GROUP][17 * 64];
static size_t group_id[2], local_size[2], global_size[2], unfinished;
static Kernel entry;
static const size_t* words;

#ifdef __AVX512F__
#define HIGH_VECTORS                                                                              \
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",     \
        "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5", \
        "k6", "k7",
#else
#define HIGH_VECTORS
#endif

static inline __attribute__((always_inline)) void switch_to(Context* to) {
    Context* from = current;
    current = to;
    __asm__ volatile(
        "lea 1f(%%rip), %%rax; mov %%rsp, (%0); mov %%rax, 8(%0); mov %%rbp, 16(%0);"
        "mov (%1), %%rsp; mov 16(%1), %%rbp; jmp *8(%1); 1:"
        : "+D"(from), "+S"(to)
        :
        : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0",
          "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
          "xmm12", "xmm13", "xmm14", "xmm15", HIGH_VECTORS "cc", "memory");
}

// Each context runs its work-item of one group after another.
static void work_item(void) {
    for (;;) {
        entry(words[0], words[1], words[2], words[3], words[4], words[5]);
        switch_to(--unfinished ? current->next : &scheduler);
    }
}

// Runs groups of a launch in two dimensions until the threads that share `claimed` have done all.
void run_groups(Kernel kernel, const size_t* arguments, const size_t* size, const size_t* group,
                size_t* claimed) {
    entry = kernel;
    words = arguments;
    for (int d = 0; d < 2; d++) {
        global_size[d] = size[d];
        local_size[d] = group[d];
    }
    size_t count = group[0] * group[1];
    for (size_t i = 0; i < count; i++) {
        // A function starts with its return address just pushed on an aligned stack.
        void* top = stacks[i] + sizeof stacks[i] - sizeof(void*);
        Context* next = &items[(i + 1) % count];
        items[i] = (Context){top, work_item, NULL, next, {i % group[0], i / group[0]}};
    }
    size_t across = size[0] / group[0], groups = across * (size[1] / group[1]), first;
    current = &scheduler;
    while ((first = __atomic_fetch_add(claimed, GROUPS_PER_CLAIM, __ATOMIC_RELAXED)) < groups) {
        for (size_t g = first; g < first + GROUPS_PER_CLAIM && g < groups; g++) {
            group_id[0] = g % across;
            group_id[1] = g / across;
            unfinished = count;
            switch_to(items);
        }
    }
}

static inline int clamp(int x, int low, int high) {
    return x < low ? low : x > high ? high : x;
}

#define kernel
#define global
#define constant const
#define local static
#define barrier(fence) switch_to(current->next)
#define atomic_inc(local_counter) ((*(local_counter))++)
#define get_local_id(d) current->id[d]
#define get_group_id(d) group_id[d]
#define get_global_size(d) global_size[d]
#define get_global_id(d) (group_id[d] * local_size[d] + current->id[d])

#include KERNELS

// Each kernel of these files checks values, and records the first line whose check fails.
// `one` is 1, which the compiler cannot know.
#define TEST(name) kernel void name(global int *failed, int one)
#define CHECK(...) ((__VA_ARGS__) ? 0 : atomic_min(failed, __LINE__))
#define SAME(a, ...) CHECK(all((a) == (__VA_ARGS__)))
#define IS(value, type) CHECK(_Generic((value), type: 1, default: 0))

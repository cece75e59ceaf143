#define LARGER(a, b) ({ __typeof__(a) x_ = (a); __auto_type y_ = (b); x_ > y_ ? x_ : y_; })
#define FIND(a, x) ({ __label__ found; int at = 0; for (; at < 3; at++) if (a[at] == x) goto found; \
                      found: at; })

TEST(statement_expressions) {
    int n = one, a[] = {4, 5, 6};
    CHECK(LARGER(n++, 0) == 1 && n == 2);
    CHECK(FIND(a, 5) == 1 && FIND(a, 7 * one) == 3);
    for (;;) n += ({ if (n > 4) break; 2; });
    CHECK(n == 6 && (n ?: 9) == 6 && (n - 6 ?: 9) == 9);
}

TEST(gnu_types) {
    typedef float four __attribute__((ext_vector_type(4)));
    enum byte : uchar { TOP = 255 };
    long long wide = 1LL << 40;
    int ranges[8] = {[1 ... 5] = 3}, nothing[2] = {};
    struct empty {};
    struct { int a, b; } old = {b: 2, a: 1};
    const __auto_type row = ranges;
    _Static_assert(sizeof(enum byte) == 1 && sizeof(struct empty) == 0, "sizes");
    SAME((four)(2), (float4)(2));
    CHECK(wide >> 40 == 1 && ranges[5 * one] == 3 && !ranges[6] && !nothing[one] && row[1] == 3);
    CHECK(old.a == 1 && old.b == 2 && TOP == 255);
    CHECK(__builtin_types_compatible_p(uint, unsigned) && __func__[0] == 'g');
}

__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }
__attribute__((overloadable)) int kind(float2 x) { return 3; }
__attribute__((overloadable)) int kind(global int *x) { return 4; }
__attribute__((overloadable)) int dot(int2 a, int2 b) { return a.x * b.x + a.y * b.y; }

TEST(overloads) {
    CHECK(kind((char)1) == 1 && kind(1.f) == 2 && kind((float2)1) == 3 && kind(failed) == 4);
    CHECK(dot((int2)(1, 2), (int2)3) == 9 && dot((float2)1, (float2)2) == 4);
}

__attribute__((always_inline, const, unheard_of(1, "two"))) static int marked(
    int x __attribute__((unused))) { return 1; }

TEST(attributes_and_pragmas_are_skipped) {
    int sum = 0;
#pragma unroll
    for (int i = 0; i < 2; i++) sum++;
#pragma unroll 4
#pragma promote_to_registers
#pragma OPENCL FP_FAST_FMA ON
    for (int i = 0; i < 2 * one; i++) sum++;
    switch (one) { case 1: sum++; __attribute__((fallthrough)); case 2: sum++; }
    [[maybe_unused]] int spare;
    __asm__ __volatile__("" ::: "memory");
    CHECK(sum == 6 && marked(0));
}

TEST(compiler_builtins) {
    uint x = 0x00f00100 * one;
    CHECK(__builtin_clz(x) == 8 && __builtin_ctzl(x) == 8 && __builtin_popcount(x) == 5);
    CHECK(__builtin_bswap32(x) == 0x0001f000 && __builtin_rotateright32(x, 12) == 0x10000f00);
    CHECK(__builtin_expect(x != 0, 1) && __builtin_constant_p(3) && !__builtin_constant_p(x));
    CHECK(__builtin_ffs(x) == 9 && __builtin_ffs(one - 1) == 0 && __builtin_parity(x) == 1);
    CHECK(__builtin_bitreverse32(x) == 0x00800f00);
    IS(__builtin_floorf(1.5), float); IS(__builtin_floor(1.5f), double);
    CHECK(__builtin_floorf(2.5f * one) == 2 && __builtin_fmaxf(one, 2.0) == 2);
    CHECK(__builtin_ldexpf(one, 3) == 8 && __builtin_isnan(NAN * one) && !__builtin_isinf(1.0));
    SAME(__builtin_shufflevector((int2)(1, 2), (int2)(3, 4), 3, 0), (int2)(4, 1));
    SAME(__builtin_convertvector((float2)(1.5f, -2.5f), int2), (int2)(1, -2));
    int cell = 0;
    __builtin_nontemporal_store(5, &cell);
    CHECK(__builtin_nontemporal_load(&cell) == 5 && __builtin_unpredictable(cell));
#if !__has_builtin(__builtin_clz) || !__has_builtin(__builtin_sinf) || __has_builtin(__builtin_no)
    CHECK(0);
#endif
}

TEST(byte_copies) {
    float f = one;
    uint bits, words[4] = {1, 2, 3, 4};
    __builtin_memcpy(&bits, &f, sizeof f);
    CHECK(bits == 0x3f800000);
    __builtin_memmove(words + 1, words, 8 * one);
    __builtin_memset(words, 255, 2 * one);
    CHECK(words[0] == 0xffff && words[1] == 1 && words[2] == 2 && words[3] == 4);
}

TEST(literals) {
    IS(2147483647, int); IS(2147483648, long); IS(0x80000000, uint); IS(0x100000000, long);
    IS(1u, uint); IS(1lu, ulong); IS(0xffffffffffffffff, ulong); IS('a', int);
    IS(1.f, float); IS(1e3, double); IS(0x1p-1f, float);
    CHECK(010 == 8 && 0b101 == 5 && 0x1.8p1f == 3 && .5e1 == 5);
    CHECK('\377' == -1 && '\x41' == 'A' && '\0' == 0 && 'ab' == 0x6162);
    CHECK(sizeof("a" "bc") == 4 && "a\tb"[1] == 9 && sizeof "é" == 3);
    CHECK(as_uint(1e-45f) == 1 && as_uint(16777217.0f) == 0x4b800000);
}

TEST(promotions) {
    uchar byte = 255 * one;
    ushort word = 65535 * one;
    IS(+byte, int); IS(byte << 1L, int); IS(1u + 1L, long); IS(1 + 1u, uint); IS(1ul + 1.f, float);
    IS(one ? byte : byte, int); IS(one < 2, int); IS(sizeof one, size_t); IS((byte, word), ushort);
    CHECK(byte + 1 == 256 && ~byte == -256 && -word == -65535);
    CHECK(-one > 1u && -one < 1L && -1L * one < 1u);
    CHECK((char)(200 * one) == -56 && (uint)(char)-one == UINT_MAX && (ulong)-one == ULONG_MAX);
}

TEST(division_and_shifts) {
    CHECK(-7 * one / 2 == -3 && -7 * one % 2 == -1 && 7 * one % -2 == 1);
    CHECK((uint)-one / 2 == INT_MAX && -8 * one >> 1 == -4 && (uint)-one >> 31 == 1);
    CHECK(one << (32 + one) == 2 && (long)one << (32 + one) == 0x200000000);
    CHECK((char)one << (8 + one) == 512);
}

TEST(conversions) {
    CHECK((int)(-2.75f * one) == -2 && (uchar)(200.9 * one) == 200);
    CHECK((ulong)(0x1p63f * one) == 1ul << 63 && (uint)(4e9 * one) == 4000000000u);
    CHECK((float)(ULONG_MAX * one) == 0x1p64f && (double)(UINT_MAX * one) == 4294967295.0);
    CHECK((float)(char)-one == -1 && (float)(0x1000001 * one) == 0x1000000);
    CHECK((bool)(256 * one) == 1 && (bool)(0.5f * one) && !(bool)(-0.f * one) && (bool)NAN);
    CHECK(!(NAN * one == NAN) && NAN * one != NAN && !(NAN * one < 1) && !!(NAN * one));
}

TEST(assignments) {
    char c = 100 * one;
    CHECK((c += 100) == -56 && c == -56);
    int i = 7 * one;
    i *= 0.5f;
    CHECK(i == 3 && i++ == 3 && ++i == 5 && i-- == 5 && --i == 3);
    uchar u = 250;
    u /= -one;
    CHECK(u == 6);
    bool b = false;
    b += 2 * one;
    CHECK(b == 1 && (b++, b) == 1 && (b ^= 1) == 0);
    float f = one;
    CHECK(f++ == 1 && f == 2);
    int a[3] = {1, 2, 3}, at = 0, *p = a;
    a[at++] += 10;
    *++p *= 5;
    CHECK(at == 1 && a[0] == 11 && a[1] == 10 && (i = c = 257) == 1);
}

TEST(short_circuits) {
    int n = 0;
    int *nowhere = one ? 0 : &n;
    CHECK(!(nowhere && *nowhere) && (!nowhere || *nowhere));
    (void)(one || n++), (void)(!one && n++), one ? (void)0 : (void)n++;
    CHECK(n == 0 && (one && 2.5f) == 1 && (one ? n++ : n--, n) == 1);
    CHECK(sizeof(n++) == 4 && n == 1);
}

TEST(contraction_obeys_its_pragma) {
#pragma OPENCL FP_CONTRACT OFF
    float x = (1 + 0x1p-12f) * one;
    CHECK(x * x - 1 == 0x1p-11f);
}

enum small { FIRST, FIFTH = 4, SIXTH };
enum negative { BELOW = -1 };
enum huge { TOP_BIT = 0x80000000, WIDE = 1ul << 40 };

TEST(enumerations) {
    enum small s = SIXTH * one;
    enum negative n = -one;
    CHECK(s == 5 && n < 0 && sizeof s == 4 && sizeof(enum huge) == 8);
    CHECK(WIDE >> 40 == 1 && TOP_BIT > 0 && ~TOP_BIT >> 32 == UINT_MAX);
}

TEST(pointers) {
    struct three { int a, b, c; } s[4];
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, (*row)[3] = grid, *rows[2] = {grid[1], grid[0]};
    CHECK(&s[3 * one] - s == 3 && s - &s[2 * one] == -2 && s + one > s);
    CHECK(row[one][2] == 6 && **(row + one) == 4 && one[rows][1] == 2 && sizeof *row == 12);
    CHECK((&grid[1][1])[-one] == 4 && *(&grid[1][1] - 2u * one) == 3);
    CHECK((uintptr_t)&s[one].c - (uintptr_t)s == 20 && ((uchar *)grid)[4 * one] == 2);
    void *untyped = &grid;
    CHECK(*(int *)untyped == 1 && untyped != NULL && !(one ? NULL : untyped));
}

TEST(half_precision) {
    half h = 2048 * one;
    IS(h + 1, half); IS(h * 1.f, float); IS(1.5h, half);
    CHECK(h + 1 == 2048 && h + 3 == 2052 && (int)(h / 3) == 682 && sizeof h == 2);
    CHECK(as_ushort(0.1h) == 0x2e66 && (half)(70000 * one) == INFINITY && !(h - h));
}

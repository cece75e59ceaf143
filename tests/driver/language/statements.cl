int classify(long x) {
    int result = 0;
    switch (x) {
    case -5: result += 1;
    default: result += 10;
    case 0: case 1: result += 100; break;
    case 1L << 40: return 7;
    case 10 ... 19: result = 8; break;
    case 'a': switch (x & 1) { case 1: result = 9; break; } result *= 2;
    }
    return result;
}

TEST(switches) {
    CHECK(classify(-5 * one) == 111 && classify(2 * one) == 110 && classify(one) == 100);
    CHECK(classify((long)one << 40) == 7 && classify(19 * one) == 8 && classify(97 * one) == 18);
    switch ((uchar)-one) { case -1: CHECK(0); case 255: break; default: CHECK(0); }
    switch (one) CHECK(0);
}

TEST(loops) {
    int sum = 0, i = 100;
    for (int i = 0; i < 10 * one; i++) {
        if (i & 1) continue;
        switch (i) { case 2: continue; case 4: break; }
        if (i > 6) break;
        sum += i;
    }
    do { if (++sum < 13) continue; break; } while (one);
    while (i --> 98) sum *= 2;
    CHECK(sum == 52 && i == 97);
}

TEST(jumps_into_loops) {
    int copied = 0, rounds = 2;
    switch (3 * one) {
    case 0: do { copied++;
    case 3:      copied++;
    case 2:      copied++;
    case 1:      copied++;
            } while (--rounds);
    }
    CHECK(copied == 7);
    if (one) goto inside;
    while (copied < 20) { copied *= 2; inside: copied++; }
    CHECK(copied == 35);
}

typedef int name;
int later(int);
inline int plain_inline(int x) { return x + 1; }
static inline int static_inline(int $x, int this) { return $x - this; };

TEST(scopes) {
    name x = 1;
    { int name = 2, x = name + one; CHECK(x == 3); }
    { struct name { char c; } name; CHECK(sizeof name == 1); }
    { int max = 4, length = 5; CHECK(max + length == 9); }
    if (one) if (!one) x = 5; else x = 6;
    name: CHECK(x == 6 && later(x) == 7 && static_inline(3, one) == 2);
    short unsigned const int typedef word;
    CHECK((word)-one == 65535);
}

int later(int x) { return plain_inline(x); }
int second(int a[static 2], int rows[][2], int any[sizeof(int[2])]) { return a[1] + rows[1][0]; }
void kernel callee(global int *failed, int one) { CHECK(one == 1); }

TEST(calls) {
    int a[2] = {1, 2}, rows[2][2] = {{3, 4}, {5, 6}};
    CHECK(second(a, rows, a) == 7 && (later)(2.9f) == 3);
    callee(failed, one);
}

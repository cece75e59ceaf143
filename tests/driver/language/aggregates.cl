typedef struct { char c; short s; long l; } mixed;
typedef struct { int a[3]; mixed m; } nested;

TEST(layout) {
    struct __attribute__((packed)) tight { char c; int4 v; };
    struct wide { char c; int i __attribute__((aligned(32))); };
    typedef int loose __attribute__((aligned(1)));
    union either { char c[5]; int i; };
    struct open { int n; long rest[]; };
#pragma pack(push, 2)
    struct two { char c; long l; };
#pragma pack(pop)
    CHECK(sizeof(mixed) == 16 && sizeof(nested) == 32 && __builtin_offsetof(nested, m.l) == 24);
    CHECK(sizeof(struct tight) == 17 && sizeof(struct wide) == 64 && sizeof(union either) == 8);
    CHECK(sizeof(struct { char c; loose i; }) == 5 && sizeof(struct two) == 10);
    CHECK(sizeof(struct open) == 8 && __alignof__(float3) == 16);
    struct tight t[2] = {{1, (int4)2}, {3, (int4)(4, 5, 6, 7)}};
    t[one].v.y += 10;
    SAME(t[one].v, (int4)(4, 15, 6, 7));
}

TEST(initialisers) {
    nested flat = {1, 2, 3, 4, 5, 6 * one}, sparse = {.m.s = 7, 8, .a[1] = one};
    CHECK(flat.a[2] == 3 && flat.m.c == 4 && flat.m.l == 6);
    CHECK(sparse.m.c == 0 && sparse.m.l == 8 && sparse.a[0] == 0 && sparse.a[one] == 1);
    int open[] = {[4] = 1, 2, [1] = 3}, rows[][2] = {1, 2, 3}, later[2] = {[0] = one, [0] = 0};
    CHECK(sizeof open == 24 && open[5 * one] == 2 && sizeof rows == 16 && !rows[one][1]);
    CHECK(later[0] == 0);
    char text[6] = "abc", exact[2] = "hi", words[][3] = {"a", "bc"};
    CHECK(text[5 * one] == 0 && exact[one] == 'i' && words[one][1] == 'c' && sizeof words == 6);
    union { char c; int i; } u = {.i = 0x100 * one};
    CHECK(u.c == 0 && u.i == 256);
    for (int round = 0; round < 2 * one; round++) {
        int fresh[4] = {round};
        CHECK(fresh[one] == 0);
        fresh[one] = 9;
    }
}

TEST(later_braces_replace_a_whole_member) {
    nested n = {.a[2] = one, .m.l = 5, .a = {7}};
    CHECK(n.a[0] == 7 && n.a[2] == 0 && n.m.l == 5);
}

mixed swap(mixed m) { return (mixed){m.s, m.c, m.l++}; }
nested make(int x) { nested n = {{x, x + 1, x + 2}}; return n; }

TEST(values_are_copied) {
    mixed a = {1, 2, 3 * one}, b = swap(a);
    CHECK(a.l == 3 && b.c == 2 && b.l == 3);
    a = swap(swap(swap(a)));
    CHECK(a.c == 2 && a.s == 1);
    a = (mixed){a.s, a.c};
    CHECK(a.c == 1 && a.s == 2 && a.l == 0);
    CHECK(make(5).a[one] == 6 && (one ? a : b).c == 1 && (b = a).s == 2 && (one, a).c == 1);
    int *literal = (int[]){4, 5, 6};
    literal[one]++;
    CHECK(literal[1] == 6);
}

TEST(anonymous_members) {
    union { struct { float re, im; }; struct { float x, y; }; float2 v; } z = {{1, 2 * one}};
    z.x += 4;
    SAME(z.v, (float2)(5, 2));
}

constant int primes[] = {2, 3, 5, 7};
constant int *constant third = &primes[2];
constant struct { constant char *name; constant int *value; } named[] = {
    {"two", primes}, {"seven", primes + 3}};
constant int count = sizeof primes / sizeof *primes;

TEST(constants) {
    constant float4 inner = (float4){1, 2, 3, 4};
    const int twice = 2 * count;
    int sized[twice];
    const short table[] = {10, 20, 30};
    CHECK(*third == 5 && third[-one] == 3 && sizeof sized == 32 && table[one] == 20);
    CHECK(named[one].name[4] == 'n' && *named[one].value == 7 && inner.w == 4);
}

struct node { struct node *next; int value; };

TEST(linked_nodes) {
    struct node last = {0, 3}, middle = {&last, 2 * one}, first = {&middle, 1};
    int digits = 0;
    for (struct node *at = &first; at; at = at->next) digits = 10 * digits + at->value;
    CHECK(digits == 123);
}

typedef struct { int a, b[3]; } record;

int counter = 5, zeros[4], *chosen = &zeros[2];
const int fixed[] = {1, 2, 3};
constant int in_constant = 9;
struct { const int *global_part; constant int *constant_part; } links = {fixed + 1, &in_constant};
int tentative;
int tentative = 4;

int next(void) { static int count = 10; return count++; }

TEST(program_scope_variables) {
    const int sized[fixed[2]] = {0};
    *chosen += counter++;
    CHECK(zeros[2 * one] == 5 && counter == 6 && zeros[one] == 0 && tentative == 4);
    CHECK(links.global_part == &fixed[one] && *links.global_part == 2 && sizeof sized == 12);
    CHECK(*links.constant_part == 9 && next() == 10 && next() == 11);
}

int spaces(void *p) { return 100 * !!to_global(p) + 10 * !!to_local(p) + !!to_private(p); }

TEST(a_pointer_knows_its_space) {
    local int shared[2];
    int own[2], *pointers[] = {failed, shared + 1, own + 1, &counter, NULL};
    CHECK(spaces(pointers[one - 1]) == 100 && spaces(pointers[one]) == 10);
    CHECK(spaces(pointers[2 * one]) == 1 && spaces(pointers[3 * one]) == 100);
    CHECK(spaces(pointers[4 * one]) == 0 && spaces(&one) == 1 && spaces((void *)fixed) == 100);
    CHECK(get_fence(pointers[one]) == CLK_LOCAL_MEM_FENCE && to_local(shared) == shared);
    IS(to_local(pointers[0]), local int *); IS(to_global(fixed), const global int *);
}

void advance(record *to, const record *from) { *to = *from; to->b[to->a++]++; }

TEST(one_function_serves_every_space) {
    static record lasting;
    local record shared;
    record own = {0}, *all[] = {&own, &shared, &lasting};
    for (int i = 0; i < 3 * one; i++) advance(all[(i + 1) % 3], all[i]);
    CHECK(own.a == 3 && own.b[2] == 1 && shared.a == 1 && lasting.b[1] == 1 && !lasting.b[2]);
    *(local int *)&all[one]->a = 7;
    float whole, *generic_whole = &whole;
    CHECK(shared.a == 7 && fract(1.5f, generic_whole) == 0.5f && whole == 1);
}

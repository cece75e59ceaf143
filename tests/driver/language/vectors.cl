TEST(literals) {
    int2 pair = (int2)(one, 2);
    SAME((int4)(pair, pair.yx), (int4)(1, 2, 2, 1));
    SAME((int8)((int3)(7), pair, (int3)(pair, 9)), (int8)(7, 7, 7, 1, 2, 1, 2, 9));
    SAME((float4)one, (float4)(1, 1, 1, 1));
    SAME((uchar2)(257 * one, 2.5f), (uchar2)(1, 2));
    SAME(((int4){1, pair, 4}), (int4)(1, 1, 2, 4));
    CHECK((int4)(1, 2, 3, 4).z == 3 && sizeof(float3) == 16 && vec_step(char3) == 4);
}

TEST(true_has_all_bits_set) {
    bool yes = one;
    int2 assigned = yes;
    SAME((int2)yes, -1);
    SAME(assigned, -1);
    SAME((int2)(yes, yes), 1);
}

TEST(swizzles) {
    int8 v = (int8)(0, 1, 2, 3, 4, 5, 6, 7) * one;
    SAME(v.odd.hi, (int2)(5, 7));
    SAME(v.s705, (int3)(7, 0, 5));
    SAME(v.lo.wwxy.even, (int2)(3, 0));
    v.s10 = v.s01;
    v.hi.odd += 10;
    v.s2++;
    SAME(v, (int8)(1, 0, 3, 3, 4, 15, 6, 17));
    int3 t = (int3)(1, 2, 3) * one;
    t.hi = (int2)(8, 9);
    t.zx = t.xz;
    SAME(t, (int3)(8, 2, 1));
    CHECK((t + t).y == 4);
}

TEST(swizzles_in_memory) {
    int4 a[2] = {(int4)(0), (int4)(1, 2, 3, 4)};
    int at = one;
    a[at--].wx = (int2)(40, 10);
    a[at].xyz -= a[one].wzy;
    SAME(a[1], (int4)(10, 2, 3, 40));
    SAME(a[0], (int4)(-40, -3, -2, 0));
}

TEST(subscripts) {
    int4 v = (int4)(5, 6, 7, 8);
    v[one] = v[3];
    v[2 * one]++;
    SAME(v, (int4)(5, 8, 8, 8));
    CHECK((v * 2)[one - 1] == 10);
}

TEST(relations) {
    float2 f = (float2)(NAN, 1) * one;
    IS(f < f, int2); IS((uchar4)1 == (uchar4)1, char4); IS(!(double2)1, long2);
    SAME(f == f, (int2)(0, -1));
    SAME(f != 1, (int2)(-1, 0));
    SAME(!(int2)(0, one), (int2)(-1, 0));
    SAME((int2)(2, 0) && (int2)one, (int2)(-1, 0));
    SAME((short2)(0, 4) || (short2)0, (short2)(0, -1));
    SAME((uint2)(-one, 0) > 1u, (int2)(-1, 0));
}

TEST(selection_tests_the_top_bit) {
    SAME((int2)(one, -one) ? (float2)1 : (float2)2, (float2)(2, 1));
    SAME((uint2)(one, 1u << 31) ? 3 : 4, (int2)(4, 3));
    SAME(one ? (int2)(1, 2) : 7, (int2)(1, 2));
}

TEST(narrow_components_are_not_promoted) {
    uchar2 u = (uchar2)(200, 1) * (uchar)one;
    SAME(u + u, (uchar2)(144, 2));
    SAME(u << (8 + one), (uchar2)(144, 2));
    SAME(-u, (uchar2)(56, 255));
    SAME((char2)(-128, 64) >> (char2)(one, 6), (char2)(-64, 1));
    SAME(++u, (uchar2)(201, 2));
}

constant float4 splats[2] = {1.f, 2.f};
constant int4 folded = (int4)((int2)(1, 2) * 3, 4, 5) + 1;

TEST(a_scalar_fills_a_whole_vector_member) {
    struct { int2 v; int after; } s = {3 * one, 4};
    SAME(s.v, 3);
    CHECK(s.after == 4);
    SAME(splats[one], 2.f);
    SAME(folded, (int4)(4, 7, 5, 6));
}

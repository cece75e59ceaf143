const float weights[] = {1, 2};
static const int LENGTH = 3;

TEST(const_variables_are_constant) {
    static const int inner[LENGTH] = {4, 5, 6};
    CHECK(weights[one] == 2 && inner[2 * one] == 6);
}

TEST(scalars_narrow_to_match_a_vector) {
    SAME((float2)(1, 2) * (0.5 * one), (float2)(0.5f, 1));
    SAME((uchar2)(1, 2) + 257 * one, (uchar2)(2, 3));
}

TEST(pointers_change_their_type) {
    const float2 pairs[2] __attribute__((aligned(16))) = {(float2)(1, 2), (float2)(3, 4 * one)};
    float4 *whole = pairs;
    CHECK(whole->w == 4);
}

float fract(float x) { float whole; return fract(x, &whole); }
float2 sign(float2 v) { return (float2)(sign(v.x), 5); }
float step(float edge, float x) { return 7; }

TEST(a_function_may_share_a_builtins_name) {
    CHECK(fract(2.25f * one) == 0.25f && step(0.0, one) == 7);
    SAME(sign((float2)-3), (float2)(-1, 5));
}

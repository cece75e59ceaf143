// The source of saved.bin. It has a token of each kind.
#pragma OPENCL FP_CONTRACT OFF
#pragma pack(push, 1)
struct pair { char tag; uint value; };
#pragma pack(pop)

constant char digits[] = "1234";

kernel void k(global uint *o) {
    size_t i = get_global_id(0);
    struct pair pair = {.tag = digits[i] - '0', .value = o[i] * 1e2f};
#pragma unroll
    for (uint j = 0; j < 3; ++j)
        pair.value += sizeof pair;
    o[i] = pair.value + pair.tag * STEP;
}

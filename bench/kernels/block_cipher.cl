// Ten rounds of substitution, shifting and mixing on blocks of 16 bytes.
uchar doubled(uchar x) {
    return x << 1 ^ (x & 0x80 ? 0x1b : 0);
}

kernel void encrypt(global const uchar *plain, constant uchar *box, global uchar *cipher) {
    size_t start = 16 * get_global_id(0);
    uchar state[16], shifted[16];
    for (int i = 0; i < 16; i++) state[i] = plain[start + i];
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 16; i++) shifted[i] = box[state[5 * i % 16]];
        for (int i = 0; i < 16; i++)
            state[i] = doubled(shifted[i]) ^ shifted[(i & 12) | (i + 1 & 3)] ^ round;
    }
    for (int i = 0; i < 16; i++) cipher[start + i] = state[i];
}

// Whether a Bloom filter may hold each 64-bit key.
ulong scramble(ulong x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ul;
    x = (x ^ x >> 27) * 0x94d049bb133111ebul;
    return x ^ x >> 31;
}

kernel void ask(global const ulong *keys, global const uint *bits, global uchar *found, uint size) {
    ulong hash = keys[get_global_id(0)];
    bool all = true;
    for (int i = 0; i < 6 && all; i++) {
        hash = scramble(hash);
        uint bit = hash % size;
        all = bits[bit / 32] >> bit % 32 & 1;
    }
    found[get_global_id(0)] = all;
}

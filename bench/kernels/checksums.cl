// The CRC-32 of each packet, a byte at a time through a table.
kernel void crc(global const uchar *packets, constant uint *table, global uint *sums, uint size) {
    size_t start = get_global_id(0) * size;
    uint crc = ~0u;
    for (size_t i = start; i < start + size; i++) crc = table[(crc ^ packets[i]) & 0xff] ^ crc >> 8;
    sums[get_global_id(0)] = ~crc;
}

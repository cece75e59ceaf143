// Copies whose size is known only when they run.

void move_any(generic uchar *to, const generic uchar *from, size_t count) {
    if (to < from) {
        for (size_t i = 0; i < count; i++) to[i] = from[i];
    } else {
        while (count--) to[count] = from[count];
    }
}

void fill_any(generic uchar *to, uchar byte, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = byte;
}

// Conditional stores, which a body in Rust cannot make as it adds no blocks.

void unless_global_any(bool skip, global T *to, T value) {
    if (!skip) *to = value;
}

void unless_local_any(bool skip, local T *to, T value) {
    if (!skip) *to = value;
}

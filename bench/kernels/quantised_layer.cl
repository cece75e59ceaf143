// A dense layer on signed bytes with a rectifier, for a batch of inputs.
kernel void dense(global const char *weights, global const char *inputs, global int *outputs, int size) {
    int neuron = get_global_id(0), sample = get_global_id(1);
    int4 sums = 0;
    for (int i = 0; i < size / 4; i++)
        sums += convert_int4(vload4(i, weights + neuron * size)) *
                convert_int4(vload4(i, inputs + sample * size));
    outputs[sample * get_global_size(0) + neuron] = max(sums.x + sums.y + sums.z + sums.w, 0);
}

// Packed RGB floats to bytes, through a tone curve and a gamma.
kernel void expose(global const float *radiance, global uchar *picture, float exposure) {
    size_t i = get_global_id(0);
    float3 colour = exposure * vload3(i, radiance);
    float luminance = dot(colour, (float3)(0.2126f, 0.7152f, 0.0722f));
    colour = pow(colour / (1 + luminance), (float3)(1 / 2.2f));
    vstore3(convert_uchar3_sat_rte(255 * colour), i, picture);
}

// Turns a photograph about its centre with bilinear sampling.
constant sampler_t smooth =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void turn(read_only image2d_t photo, global uchar4* turned, float cosine, float sine) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 centre = convert_float2(get_image_dim(photo)) / 2;
    float2 p = (float2)(x, y) + 0.5f - centre;
    float2 source = centre + (float2)(cosine * p.x - sine * p.y, sine * p.x + cosine * p.y);
    float4 colour = read_imagef(photo, smooth, source);
    turned[y * get_global_size(0) + x] = convert_uchar4_sat_rte(colour * 255);
}

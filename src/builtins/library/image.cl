// Addressing and filtering. Nothing outside an image is ever touched: such a read gives the border
// colour or an edge, and such a write is dropped.

// The layer, and each coordinate with the image's size along it.
#define PLACE_PARAMS(type) int layer, type x, int width, type y, int height, type z, int depth
#define PLACE layer, x, width, y, height, z, depth

#define ADDRESSING (sampler & 14)
#define WITHIN(i, size) ((uint)(i) < (uint)(size))
#define INSIDE (WITHIN(x, width) & WITHIN(y, height) & WITHIN(z, depth))
#define ROW(y) ((y) * __lanecl_image_row_pitch(image))
#define SLICE(z) ((z) * __lanecl_image_slice_pitch(image))
#define OFFSET (SLICE(layer + z) + ROW(y) + (long)x * bytes)

// A sampler's coordinate in texels.
float position(uint sampler, float s, int size) {
    if (ADDRESSING == CLK_ADDRESS_REPEAT) s -= floor(s);
    if (ADDRESSING == CLK_ADDRESS_MIRRORED_REPEAT) s = fabs(s - 2 * rint(s * 0.5f));
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? s * size : s;
}

// Beyond the first texel of the border nothing changes. The result is never NaN.
#define NEAR_IMAGE(u, size) clamp(u, -1.0f, (float)(size))

// Takes an index from just outside the image to the texel that stands for it.
int wrap(uint sampler, int i, int size) {
    if (ADDRESSING == CLK_ADDRESS_CLAMP) return i;
    if (ADDRESSING != CLK_ADDRESS_REPEAT) return clamp(i, 0, size - 1);
    return select(select(i, 0, i >= size), size - 1, i < 0);
}

int nearest(uint sampler, float s, int size) {
    float u = position(sampler, s, size);
    if (ADDRESSING != CLK_ADDRESS_CLAMP && ADDRESSING != CLK_ADDRESS_REPEAT) {
        return __lanecl_int_in_range(clamp(u, 0.0f, (float)(size - 1)));
    }
    return wrap(sampler, __lanecl_int_in_range(floor(NEAR_IMAGE(u, size))), size);
}

// The two texels around a coordinate, and the second one's weight.
#define DECLARE_NEIGHBOURS(s, size) \
    float s##_centred = NEAR_IMAGE(position(sampler, s, size) - 0.5f, size); \
    float s##_floor = floor(s##_centred), s##_weight = s##_centred - s##_floor; \
    int s##_index = __lanecl_int_in_range(s##_floor); \
    int s##0 = wrap(sampler, s##_index, size), s##1 = wrap(sampler, s##_index + 1, size)

uint4 channels_or_border(LAYOUT_PARAMS, long offset, int inside) {
    uint4 channels = 0;
    if (inside) channels = load_channels(LAYOUT, offset);
    return channels;
}

uint4 exact_channels(ulong image, uint sampler, PLACE_PARAMS(int)) {
    DECLARE_LAYOUT;
    // A test keeps neighbouring work-items' texels contiguous, which clamping would not.
    int tests = ADDRESSING == CLK_ADDRESS_NONE || ADDRESSING == CLK_ADDRESS_CLAMP;
    if (!tests) {
        x = clamp(x, 0, width - 1);
        y = clamp(y, 0, height - 1);
        z = clamp(z, 0, depth - 1);
    }
    return channels_or_border(LAYOUT, OFFSET, tests ? INSIDE : 1);
}

uint4 nearest_channels(ulong image, uint sampler, PLACE_PARAMS(float), int dimensions) {
    DECLARE_LAYOUT;
    int i = nearest(sampler, x, width);
    int j = dimensions > 1 ? nearest(sampler, y, height) : 0;
    int k = dimensions > 2 ? nearest(sampler, z, depth) : 0;
    int inside = WITHIN(i, width) & WITHIN(j, height) & WITHIN(k, depth);
    long offset = SLICE(layer + k) + ROW(j) + (long)i * bytes;
    return channels_or_border(LAYOUT, offset, ADDRESSING == CLK_ADDRESS_CLAMP ? inside : 1);
}

float4 float_colour(ulong image, uint4 channels) {
    int type = TYPE, bits = channel_bits(type);
    return to_rgba(ORDER, unscaled_floats(type, bits, channels) * float_scale(type, bits));
}

#define INTEGER_COLOUR(channels) to_rgba(ORDER, AS_T4(channels))
#define AS_VECTOR(scalar) as_##scalar##4
#define AS_VECTOR_OF(scalar) AS_VECTOR(scalar)
#define AS_T4 AS_VECTOR_OF(T)

float4 read_exact_float(ulong image, uint sampler, PLACE_PARAMS(int)) {
    return float_colour(image, exact_channels(image, sampler, PLACE));
}

T4 read_exact_any(ulong image, uint sampler, PLACE_PARAMS(int)) {
    return INTEGER_COLOUR(exact_channels(image, sampler, PLACE));
}

float4 read_nearest_float(ulong image, uint sampler, PLACE_PARAMS(float), int dimensions) {
    return float_colour(image, nearest_channels(image, sampler, PLACE, dimensions));
}

T4 read_nearest_any(ulong image, uint sampler, PLACE_PARAMS(float), int dimensions) {
    return INTEGER_COLOUR(nearest_channels(image, sampler, PLACE, dimensions));
}

float4 blend(float4 first, float4 second, float weight, float scale) {
    return mad(first, (float4)((1 - weight) * scale), second * (weight * scale));
}

// The blend of two texels of the row at offset `row`, which may itself be outside the image.
float4 blend_row(
    LAYOUT_PARAMS, uint sampler, long row, int inside, int x0, int x1, int width, float weight
) {
    int always = ADDRESSING != CLK_ADDRESS_CLAMP;
    int inside0 = always ? 1 : inside & WITHIN(x0, width);
    int inside1 = always ? 1 : inside & WITHIN(x1, width);
    uint4 first = channels_or_border(LAYOUT, row + (long)x0 * bytes, inside0);
    uint4 second = channels_or_border(LAYOUT, row + (long)x1 * bytes, inside1);
    return blend(unscaled_floats(type, bits, first), unscaled_floats(type, bits, second), weight,
        float_scale(type, bits));
}

#define BLEND_ROW(row, inside) blend_row(LAYOUT, sampler, row, inside, x0, x1, width, x_weight)

#define BLEND_PLANE(slice, inside) \
    blend(BLEND_ROW(slice + ROW(y0), inside & WITHIN(y0, height)), \
        BLEND_ROW(slice + ROW(y1), inside & WITHIN(y1, height)), y_weight, 1)

float4 read_1d_float(ulong image, uint sampler, PLACE_PARAMS(float)) {
    if (!(sampler & CLK_FILTER_LINEAR)) return read_nearest_float(image, sampler, PLACE, 1);
    DECLARE_LAYOUT;
    DECLARE_NEIGHBOURS(x, width);
    return to_rgba(ORDER, BLEND_ROW(SLICE(layer), 1));
}

float4 read_2d_float(ulong image, uint sampler, PLACE_PARAMS(float)) {
    if (!(sampler & CLK_FILTER_LINEAR)) return read_nearest_float(image, sampler, PLACE, 2);
    DECLARE_LAYOUT;
    DECLARE_NEIGHBOURS(x, width);
    DECLARE_NEIGHBOURS(y, height);
    return to_rgba(ORDER, BLEND_PLANE(SLICE(layer), 1));
}

float4 read_3d_float(ulong image, uint sampler, PLACE_PARAMS(float)) {
    if (!(sampler & CLK_FILTER_LINEAR)) return read_nearest_float(image, sampler, PLACE, 3);
    DECLARE_LAYOUT;
    DECLARE_NEIGHBOURS(x, width);
    DECLARE_NEIGHBOURS(y, height);
    DECLARE_NEIGHBOURS(z, depth);
    float4 front = BLEND_PLANE(SLICE(z0), WITHIN(z0, depth));
    float4 back = BLEND_PLANE(SLICE(z1), WITHIN(z1, depth));
    return to_rgba(ORDER, blend(front, back, z_weight, 1));
}

#define WRITE(channels) \
    DECLARE_LAYOUT; \
    colour = from_rgba(ORDER, colour); \
    if (INSIDE) store_channels(LAYOUT, OFFSET, channels)

void write_float(ulong image, float4 colour, PLACE_PARAMS(int)) {
    WRITE(channels_of_float(type, bits, colour));
}

void write_int(ulong image, int4 colour, PLACE_PARAMS(int)) {
    WRITE(channels_of_int(bits, colour));
}

void write_uint(ulong image, uint4 colour, PLACE_PARAMS(int)) {
    WRITE(channels_of_uint(bits, colour));
}

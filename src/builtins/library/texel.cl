// Texels in memory and their colours. `T` is the colour's scalar: float, int or uint. A kernel is
// compiled for its images' formats, so every test of `order` or `type` folds away.

#define PASTE(a, b) a##b
#define VECTOR(scalar) PASTE(scalar, 4)
#define T4 VECTOR(T)

#define ORDER __lanecl_image_order(image)
#define TYPE __lanecl_image_type(image)

// A set of orders or types, by the low bits of their numbers.
#define BIT(number) (1 << ((number) & 15))
#define AMONG(number, set) (BIT(number) & (set))

int channel_bits(int type) {
    int bytes = BIT(CLK_SNORM_INT8) | BIT(CLK_UNORM_INT8) | BIT(CLK_SIGNED_INT8)
        | BIT(CLK_UNSIGNED_INT8);
    int words = BIT(CLK_SIGNED_INT32) | BIT(CLK_UNSIGNED_INT32) | BIT(CLK_FLOAT);
    return AMONG(type, bytes) ? 8 : AMONG(type, words) ? 32 : 16;
}

#define SIGNED_TYPES \
    (BIT(CLK_SNORM_INT8) | BIT(CLK_SNORM_INT16) | BIT(CLK_SIGNED_INT8) | BIT(CLK_SIGNED_INT16) \
        | BIT(CLK_SIGNED_INT32))

// What a texel's readers and writers need to know, as their first parameters.
#define LAYOUT_PARAMS global uchar *data, int type, int bits, int bytes
#define LAYOUT data, type, bits, bytes
#define DECLARE_LAYOUT \
    global uchar *data = (global uchar *)__lanecl_image_data(image); \
    int type = TYPE, bits = channel_bits(type), bytes = bits / 8 * channel_count(ORDER)

int channel_count(int order) {
    return AMONG(order, BIT(CLK_RGBA) | BIT(CLK_BGRA)) ? 4 : order == CLK_RG ? 2 : 1;
}

// The stored channels, extended to 32 bits. Those that the format lacks are anything.
uint4 load_channels(LAYOUT_PARAMS, long offset) {
    global uchar *texel = data + offset;
    if (bytes == 16) return vload4(0, (global uint *)texel);
    uint low, high = 0;
    if (bytes == 8) {
        ulong both = *(global ulong *)texel;
        low = (uint)both;
        high = (uint)(both >> 32);
    } else if (bytes == 4) {
        low = *(global uint *)texel;
    } else if (bytes == 2) {
        low = *(global ushort *)texel;
    } else {
        low = *texel;
    }
    if (bits == 32) return (uint4)(low, high, 0, 0);
    uint4 words = bits == 8 ? (uint4)(low) : (uint4)(low, low, high, high);
    uint4 starts = (uint4)(0, 1, 2, 3) * (uint)bits & 31u;
    if (!AMONG(type, SIGNED_TYPES)) return words >> starts & (1u << bits) - 1;
    return as_uint4(as_int4(words << (32u - bits - starts)) >> (32 - bits));
}

void store_channels(LAYOUT_PARAMS, long offset, uint4 channels) {
    global uchar *texel = data + offset;
    if (bytes == 16) {
        vstore4(channels, 0, (global uint *)texel);
        return;
    }
    channels &= ~0u >> (32 - bits);
    uint low = channels.x, high = channels.y;
    if (bits < 32) {
        low |= channels.y << bits;
        high = channels.z | channels.w << bits;
    }
    if (bits == 8) low |= high << 16;
    if (bytes == 8) {
        *(global ulong *)texel = upsample(high, low);
    } else if (bytes == 4) {
        *(global uint *)texel = low;
    } else if (bytes == 2) {
        *(global ushort *)texel = (ushort)low;
    } else {
        *texel = (uchar)low;
    }
}

// The greatest value of a channel of integers.
#define GREATEST (~0u >> (32 - bits + (AMONG(type, SIGNED_TYPES) != 0)))

// Times `float_scale`, these are the channels' values. A filter puts that factor into its weights.
float4 unscaled_floats(int type, int bits, uint4 channels) {
    if (bits == 32) return as_float4(channels);
    if (type == CLK_HALF_FLOAT) return convert_float4(as_half4(convert_ushort4(channels)));
    int4 values = as_int4(channels);
    return convert_float4(AMONG(type, SIGNED_TYPES) ? max(values, -(int)GREATEST) : values);
}

float float_scale(int type, int bits) {
    return bits == 32 || type == CLK_HALF_FLOAT ? 1 : 1 / (float)GREATEST;
}

uint4 channels_of_float(int type, int bits, float4 values) {
    if (bits == 32) return as_uint4(values);
    if (type == CLK_HALF_FLOAT) return convert_uint4(as_ushort4(convert_half4(values)));
    // NaN becomes 0, which for unsigned channels is where `clamp` sends it.
    if (AMONG(type, SIGNED_TYPES)) {
        values = clamp(select(values, (float4)0, isnan(values)), -1.0f, 1.0f);
    } else {
        values = clamp(values, 0.0f, 1.0f);
    }
    return as_uint4(__lanecl_int_in_range(rint(values * (float)GREATEST)));
}

uint4 channels_of_int(int bits, int4 values) {
    int greatest = (int)(~0u >> (33 - bits));
    return as_uint4(bits == 32 ? values : clamp(values, -greatest - 1, greatest));
}

uint4 channels_of_uint(int bits, uint4 values) {
    return bits == 32 ? values : min(values, ~0u >> (32 - bits));
}

// Stored channels as red, green, blue and alpha. Zeros give the format's border colour.
T4 to_rgba(int order, T4 stored) {
    if (order == CLK_RGBA) return stored;
    if (order == CLK_BGRA) return stored.zyxw;
    if (order == CLK_INTENSITY) return stored.xxxx;
    T red = order == CLK_A ? 0 : stored.x;
    T blue = order == CLK_LUMINANCE ? stored.x : 0;
    T alpha = order == CLK_A ? stored.x : 1;
    return (T4)(red, order == CLK_RG ? stored.y : blue, blue, alpha);
}

T4 from_rgba(int order, T4 colour) {
    return order == CLK_BGRA ? colour.zyxw : order == CLK_A ? colour.wwww : colour;
}

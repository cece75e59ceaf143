// All but nan, nextafter and fract of half are computed as float.

#define FRACTION_BITS 10
#define EPSILON 0x1p-10h

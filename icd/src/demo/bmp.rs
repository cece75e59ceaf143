//! Writes the plainest form of BMP, which any picture viewer opens.

const HEADER_BYTES: u32 = 54;

/// `pixels` are rows of red, green, blue and alpha, from the top.
pub fn encode(width: usize, pixels: &[[u8; 4]]) -> Vec<u8> {
    let (size, height) = (size_of_val(pixels) as u32, (pixels.len() / width) as u32);
    let file = [HEADER_BYTES + size, 0, HEADER_BYTES];
    // One plane of 32 bits, uncompressed, with no resolution or palette.
    let picture = [40, width as u32, height, 1 | 32 << 16, 0, size, 0, 0, 0, 0];
    let header = file.into_iter().chain(picture).flat_map(u32::to_le_bytes);
    let rows = pixels.chunks(width).rev().flatten().flat_map(|&[r, g, b, a]| [b, g, r, a]);
    b"BM".iter().copied().chain(header).chain(rows).collect()
}

#[test]
fn rows_go_upwards_with_blue_first() {
    let bytes = encode(1, &[[1, 2, 3, 4], [5, 6, 7, 8]]);
    assert_eq!(bytes[..6], *b"BM\x3e\0\0\0");
    assert_eq!(bytes[HEADER_BYTES as usize..], [7, 6, 5, 8, 3, 2, 1, 4]);
}

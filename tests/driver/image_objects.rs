//! Images and the commands on them.

use crate::support::*;

const BYTES: (u32, u32) = (CL_R, CL_UNSIGNED_INT8);

fn create(queue: &Queue, format: (u32, u32), description: cl_image_desc) -> Result<Memory, cl_int> {
    let format =
        cl_image_format { image_channel_order: format.0, image_channel_data_type: format.1 };
    cl!(clCreateImage(queue.context.0, 0, &format, &description, null_mut())?).map(Memory)
}

#[test]
fn a_bad_image_gives_its_code() {
    let queue = Queue::new();
    let flat = image_description(CL_MEM_OBJECT_IMAGE2D, [4, 4, 0]);
    let code = |format, description| create(&queue, format, description).unwrap_err();
    assert_eq!(code((CL_BGRA, CL_FLOAT), flat), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    assert_eq!(code((CL_RGB, CL_UNORM_SHORT_565), flat), CL_IMAGE_FORMAT_NOT_SUPPORTED);
    assert_eq!(code(BYTES, cl_image_desc { image_width: 1 << 20, ..flat }), CL_INVALID_IMAGE_SIZE);
    assert_eq!(code(BYTES, cl_image_desc { image_type: 0, ..flat }), CL_INVALID_IMAGE_DESCRIPTOR);
    assert_eq!(
        code(BYTES, cl_image_desc { image_row_pitch: 8, ..flat }),
        CL_INVALID_IMAGE_DESCRIPTOR
    );
    let huge = image_description(CL_MEM_OBJECT_IMAGE2D_ARRAY, [16384, 16384, 2048]);
    assert_eq!(code((CL_RGBA, CL_FLOAT), huge), CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

#[test]
fn each_type_fills_the_texels_at_its_coordinates() {
    let queue = Queue::new();
    let types = [
        (CL_MEM_OBJECT_IMAGE1D, [8, 1, 1], [5, 0, 0]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, [4, 1, 2], [1, 1, 0]),
        (CL_MEM_OBJECT_IMAGE2D, [4, 2, 1], [1, 1, 0]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [2, 2, 2], [1, 0, 1]),
        (CL_MEM_OBJECT_IMAGE3D, [2, 2, 2], [1, 0, 1]),
    ];
    for (kind, size, origin) in types {
        let image = queue.image(kind, BYTES, size, &[1u8; 8]);
        let (on, colour) = (queue.queue.0, [300u32; 4]);
        let fill = |region: [usize; 3]| {
            enqueue!(clEnqueueFillImage(
                on,
                image.0,
                colour.as_ptr().cast(),
                origin.as_ptr(),
                region.as_ptr()
            ))
            .err()
        };
        assert_eq!(fill([1; 3]), None);
        assert_eq!([[4, 1, 1], [1, 1, 2], [0, 1, 1]].map(fill), [Some(CL_INVALID_VALUE); 3]);
        assert_eq!(queue.read_image::<u8>(&image), [1, 1, 1, 1, 1, 255, 1, 1]);
    }
}

#[test]
fn texels_move_between_images_buffers_and_the_host() {
    let queue = Queue::new();
    let flat = queue.image(CL_MEM_OBJECT_IMAGE2D, BYTES, [3, 2, 1], &[0u8; 6]);
    let layers = queue.image(CL_MEM_OBJECT_IMAGE1D_ARRAY, BYTES, [2, 1, 2], &[0u8; 4]);
    let (buffer, on) = (queue.buffer(&[0u8; 5]), queue.queue.0);
    let coordinates = [[0, 0, 0], [1, 0, 0], [2, 2, 1]];
    let [zero, right, square] = coordinates.each_ref().map(|it| it.as_ptr());
    let host = [1u8, 2, 9, 9, 3, 4];
    enqueue!(clEnqueueWriteImage(on, flat.0, 1, right, square, 4, 0, host.as_ptr().cast()))
        .unwrap();
    enqueue!(clEnqueueCopyImage(on, flat.0, layers.0, right, zero, square)).unwrap();
    enqueue!(clEnqueueCopyImageToBuffer(on, layers.0, buffer.memory.0, zero, square, 1)).unwrap();
    assert_eq!(queue.read(&buffer), [0, 1, 2, 3, 4]);
    enqueue!(clEnqueueCopyBufferToImage(on, buffer.memory.0, flat.0, 0, zero, square)).unwrap();
    assert_eq!(queue.read_image::<u8>(&flat), [0, 1, 2, 2, 3, 4]);

    let floats = queue.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [2, 2, 1], &[0f32; 4]);
    let copy = |to| enqueue!(clEnqueueCopyImage(on, flat.0, to, right, zero, square)).unwrap_err();
    assert_eq!([floats.0, flat.0].map(copy), [CL_IMAGE_FORMAT_MISMATCH, CL_MEM_COPY_OVERLAP]);
}

#[test]
fn an_image_from_a_buffer_shares_its_bytes() {
    let queue = Queue::new();
    let bytes = queue.buffer(&[1u8, 2, 3, 4, 5, 6]);
    let view = |height| {
        let flat = image_description(CL_MEM_OBJECT_IMAGE2D, [2, height, 0]);
        create(&queue, BYTES, cl_image_desc { image_row_pitch: 3, buffer: bytes.memory.0, ..flat })
    };
    assert_eq!(view(3).err(), Some(CL_INVALID_IMAGE_SIZE));
    let (image, on, mut pitch) = (view(2).unwrap(), queue.queue.0, 0);
    assert_eq!(queue.read_image::<u8>(&image), [1, 2, 4, 5]);
    let mapped = cl!(clEnqueueMapImage(
        on,
        image.0,
        1,
        CL_MAP_WRITE,
        [1, 1, 0].as_ptr(),
        [1; 3].as_ptr(),
        &mut pitch,
        null_mut(),
        0,
        null(),
        null_mut()
    )?);
    // SAFETY: one texel is mapped.
    unsafe { mapped.unwrap().cast::<u8>().write(50) };
    enqueue!(clEnqueueUnmapMemObject(on, image.0, mapped.unwrap())).unwrap();
    assert_eq!((pitch, queue.read(&bytes)), (3, vec![1, 2, 3, 4, 50, 6]));
}

//! One kernel through the `ocl` crate, which checks versions and argument types.

const SOURCE: &str = "kernel void ramp(global float *out, float slope) {
    out[get_global_id(0)] = slope * get_global_id(0);
}";

fn main() -> ocl::Result<()> {
    let queue = ocl::ProQue::builder().src(SOURCE).dims(1000).build()?;
    let buffer = queue.create_buffer::<f32>()?;
    let kernel = queue.kernel_builder("ramp").arg(&buffer).arg(0.5f32).build()?;
    // SAFETY: each work-item writes its own element of the buffer.
    unsafe { kernel.enq()? };
    let mut ramp = vec![0.0; buffer.len()];
    buffer.read(&mut ramp).enq()?;
    assert!(ramp.iter().enumerate().all(|(index, &value)| value == 0.5 * index as f32));
    println!("all correct");
    Ok(())
}

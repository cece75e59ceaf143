//! Kernel objects, their arguments and the checks of a launch.

use crate::support::*;

const ADD: &str = "kernel void k(global uint *o, uint x) { o[get_global_id(0)] += x; }";

#[test]
fn arguments_are_captured_at_enqueue() {
    let queue = Queue::new();
    let (out, gate) = (queue.buffer(&[0u32; 4]), queue.context.user_event());
    let kernel = queue.build(ADD, "").kernel("k", &[&out]);
    for x in [1u32, 10, 100] {
        kernel.set(1, &x);
        queue.queue.enqueue(&kernel, &[4], None, &[&gate]).unwrap();
    }
    ok!(clSetUserEventStatus(gate.0, CL_COMPLETE));
    assert_eq!(queue.read(&out), [111; 4]);
}

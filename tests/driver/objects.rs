//! The platform, devices, contexts, queues and samplers, and what all handles share.

use crate::support::*;
use std::sync::mpsc;

#[test]
fn a_handle_that_is_null_or_of_another_kind_gives_the_code_of_the_kind_wanted() {
    let queue = Queue::new();
    let (event, buffer) = (queue.context.user_event(), queue.buffer(&[0u8]));
    for wrong in [null_mut(), 8 as *mut c_void, event.0] {
        assert_eq!(cl!(clRetainDevice(wrong)), CL_INVALID_DEVICE);
        assert_eq!(cl!(clRetainContext(wrong)), CL_INVALID_CONTEXT);
        assert_eq!(cl!(clFinish(wrong)), CL_INVALID_COMMAND_QUEUE);
        assert_eq!(cl!(clReleaseMemObject(wrong)), CL_INVALID_MEM_OBJECT);
        assert_eq!(cl!(clReleaseSampler(wrong)), CL_INVALID_SAMPLER);
        assert_eq!(cl!(clReleaseProgram(wrong)), CL_INVALID_PROGRAM);
        assert_eq!(cl!(clReleaseKernel(wrong)), CL_INVALID_KERNEL);
        assert_eq!(cl!(clUnloadPlatformCompiler(wrong)), CL_INVALID_PLATFORM);
    }
    assert_eq!(cl!(clReleaseEvent(buffer.memory.0)), CL_INVALID_EVENT);
}

#[test]
fn the_reference_count_is_the_applications_own() {
    let queue = Queue::new();
    let count = || info!(u32, clGetContextInfo(queue.context.0, CL_CONTEXT_REFERENCE_COUNT))[0];
    let _buffer = queue.buffer(&[0u8]);
    ok!(clRetainContext(queue.context.0));
    assert_eq!(count(), 2);
    ok!(clReleaseContext(queue.context.0));
    assert_eq!(count(), 1);
}

#[test]
fn a_query_checks_its_name_and_its_room() {
    let mut room = [0u8; 4];
    let mut ask =
        |name| cl!(clGetDeviceInfo(device(), name, 4, room.as_mut_ptr().cast(), null_mut()));
    assert_eq!(ask(CL_DEVICE_VERSION), CL_INVALID_VALUE);
    assert_eq!(ask(0x4000), CL_INVALID_VALUE);
    assert_eq!(room, [0; 4]);
    let version = text(info!(u8, clGetPlatformInfo(platform(), CL_PLATFORM_VERSION)));
    assert!(version.starts_with("OpenCL 3."), "{version}");
}

#[test]
fn the_device_is_a_cpu() {
    let find = |types| cl!(clGetDeviceIDs(platform(), types, 0, null_mut(), &mut 0));
    assert_eq!([CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_ALL].map(find), [CL_SUCCESS; 2]);
    assert_eq!(find(CL_DEVICE_TYPE_GPU), CL_DEVICE_NOT_FOUND);
    assert_eq!(find(1 << 20), CL_INVALID_DEVICE_TYPE);
}

#[test]
fn a_build_for_a_device_serves_its_sub_devices() {
    let by_counts = |count| {
        let (properties, mut part) = ([CL_DEVICE_PARTITION_BY_COUNTS, count, 0, 0], null_mut());
        (cl!(clCreateSubDevices(device(), properties.as_ptr(), 1, &mut part, null_mut())), part)
    };
    assert_eq!(by_counts(1 << 20).0, CL_INVALID_DEVICE_PARTITION_COUNT);
    let part = by_counts(1).1;
    assert_eq!(info!(u32, clGetDeviceInfo(part, CL_DEVICE_MAX_COMPUTE_UNITS)), [1]);
    let context = cl!(clCreateContext(null(), 2, [part, device()].as_ptr(), None, null_mut())?);
    let context = Context(context.unwrap());
    let program = context.program("kernel void k(global uint *o) { o[get_global_id(0)] = 3; }");
    ok!(clBuildProgram(program.0, 1, &device(), null(), None, null_mut()));
    let queue = CommandQueue(cl!(clCreateCommandQueue(context.0, part, 0)?).unwrap());
    ok!(clReleaseDevice(part));
    let queue = Queue { context, queue };
    let out = queue.buffer(&[0u32; 4]);
    queue.launch(&program.kernel("k", &[&out]), &[4], None);
    assert_eq!(queue.read(&out), [3; 4]);
}

#[test]
fn bad_properties_give_their_codes() {
    let context_with = |list: &[isize]| {
        cl!(clCreateContext(list.as_ptr(), 1, &device(), None, null_mut())?).map(Context).err()
    };
    let ours = platform() as isize;
    assert_eq!(context_with(&[0x7777, 0, 0]), Some(CL_INVALID_PROPERTY));
    assert_eq!(context_with(&[CL_CONTEXT_PLATFORM, 0, 0]), Some(CL_INVALID_PLATFORM));
    let twice = [CL_CONTEXT_PLATFORM, ours, CL_CONTEXT_PLATFORM, ours, 0];
    assert_eq!(
        (context_with(&twice), context_with(&twice[2..])),
        (Some(CL_INVALID_PROPERTY), None)
    );

    let context = Queue::new().context;
    let queue_with = |flags| {
        let list = [CL_QUEUE_PROPERTIES.into(), flags, 0];
        cl!(clCreateCommandQueueWithProperties(context.0, device(), list.as_ptr())?).err()
    };
    assert_eq!(queue_with(1 << 20), Some(CL_INVALID_VALUE));
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    assert_eq!(queue_with(on_device), Some(CL_INVALID_QUEUE_PROPERTIES));
    assert_eq!(cl!(clCreateSampler(context.0, 0, 0, CL_FILTER_LINEAR)?), Err(CL_INVALID_VALUE));
}

#[test]
fn a_failed_call_tells_the_context_callback_why() {
    let (context, heard) = Context::with_listener();
    assert_eq!(cl!(clCreateBuffer(context.0, 0, 0, null_mut())?), Err(CL_INVALID_BUFFER_SIZE));
    let heard = heard.lock().unwrap();
    assert!(heard[0].starts_with("clCreateBuffer: ") && heard[0].contains("not 0"), "{heard:?}");
}

#[test]
fn destructors_run_latest_first_once_the_last_user_is_gone() {
    type Note = (mpsc::Sender<&'static str>, &'static str);
    unsafe extern "C" fn tell(_: *mut c_void, note: *mut c_void) {
        // SAFETY: the pointer is from `Box::into_raw`, and a destructor is called once.
        let (sender, name) = *unsafe { Box::from_raw(note.cast::<Note>()) };
        sender.send(name).unwrap();
    }
    let (sender, order) = mpsc::channel();
    let note = |name| Box::into_raw(Box::<Note>::new((sender.clone(), name))).cast();
    let queue = Queue::new();
    let buffer = queue.buffer(&[0u8]);
    ok!(clSetContextDestructorCallback(queue.context.0, Some(tell), note("context")));
    ok!(clSetMemObjectDestructorCallback(buffer.memory.0, Some(tell), note("first")));
    ok!(clSetMemObjectDestructorCallback(buffer.memory.0, Some(tell), note("second")));
    drop(queue);
    assert_eq!(order.try_iter().count(), 0);
    drop(buffer);
    assert_eq!(order.try_iter().collect::<Vec<_>>(), ["second", "first", "context"]);
}

#[test]
fn absent_features_give_the_specified_codes() {
    let queue = Queue::new();
    assert_eq!(cl!(clCreatePipe(queue.context.0, 0, 4, 4, null())?), Err(CL_INVALID_OPERATION));
    let code = cl!(clSetDefaultDeviceCommandQueue(queue.context.0, device(), queue.queue.0));
    assert_eq!(code, CL_INVALID_OPERATION);
}

//! Random graphs of commands, from several host threads on several queues, against a model that
//! runs them one after another.
//!
//! A command waits for the last one that touched each of its buffers, by whatever means its queue
//! offers. So every order that the driver may choose must give what the model gives.

use crate::support::*;
use fastrand::Rng;
use std::sync::{Arc, Mutex};

const WORDS: usize = 96;
const BUFFERS: usize = 6;
const QUEUES: [cl_command_queue_properties; 4] = [
    0,
    CL_QUEUE_PROFILING_ENABLE,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
];
const MIX: &str = "kernel void k(global uint *from, global uint *to, uint x) {
    size_t i = get_global_id(0);
    to[i] = to[i] * 31 + from[get_global_size(0) - 1 - i] + x; }";

struct Tracked {
    buffer: Buffer<u32>,
    model: Vec<u32>,
    /// The last command that touched it, and that command's queue.
    last: Option<(Arc<Event>, usize)>,
}

struct Graph {
    base: Queue,
    queues: [CommandQueue; 4],
    program: Program,
    buffers: [Mutex<Tracked>; BUFFERS],
}

/// A read or write in flight: its event, its host memory, and what that must hold in the end.
type Transfer = (Arc<Event>, Vec<u32>, Vec<u32>);

struct Host<'a> {
    graph: &'a Graph,
    random: Rng,
    kernel: Kernel,
    gates: Vec<Event>,
    transfers: Vec<Transfer>,
}

impl Host<'_> {
    fn enqueue(&mut self) {
        let first = self.random.usize(..BUFFERS - 1);
        let pair = [first, self.random.usize(first + 1..BUFFERS)];
        let mut pair = pair.map(|index| self.graph.buffers[index].lock().unwrap());
        self.random.shuffle(&mut pair);
        let [from, to] = &mut pair;
        let on = self.random.usize(..QUEUES.len());
        let mut waits = self.order_after(on, [&from.last, &to.last]);
        if self.random.u8(..8) == 0 {
            let gate = self.graph.base.context.user_event();
            ok!(clRetainEvent(gate.0));
            waits.push(Arc::new(Event(gate.0)));
            self.gates.push(gate);
        }
        let event = self.command(on, &waits.iter().map(|it| &**it).collect::<Vec<_>>(), from, to);
        (from.last, to.last) = (Some((event.clone(), on)), Some((event, on)));
    }

    /// Gives the wait list that the next command of queue `on` needs to follow these.
    fn order_after(
        &mut self,
        on: usize,
        earlier: [&Option<(Arc<Event>, usize)>; 2],
    ) -> Vec<Arc<Event>> {
        let queue = self.graph.queues[on].0;
        let is_in_order = QUEUES[on] & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let follow = |(event, its_queue): &(Arc<Event>, usize)| match (
            self.random.u8(..5),
            *its_queue == on,
        ) {
            (0..3, true) if is_in_order => None,
            (0, true) => enqueue!(clEnqueueBarrierWithWaitList(queue)).map(|_| None).unwrap(),
            (1, true) => Some(enqueue!(clEnqueueMarkerWithWaitList(queue)).unwrap().into()),
            (0, _) => {
                enqueue!(clEnqueueBarrierWithWaitList(queue) after event).map(|_| None).unwrap()
            }
            (1, _) => {
                Some(enqueue!(clEnqueueMarkerWithWaitList(queue) after event).unwrap().into())
            }
            _ => Some(event.clone()),
        };
        earlier.into_iter().flatten().filter_map(follow).collect()
    }

    fn command(
        &mut self,
        on: usize,
        waits: &[&Event],
        from: &Tracked,
        to: &mut Tracked,
    ) -> Arc<Event> {
        let (queue, source, target) =
            (&self.graph.queues[on], from.buffer.memory.0, to.buffer.memory.0);
        let (start, value) = (self.random.usize(..WORDS), self.random.u32(..));
        let (offset, size) = (4 * start, 4 * (WORDS - start));
        let mut transfer = None;
        let event = match self.random.u8(..8) {
            0 => {
                to.model[start..].fill(value);
                let pattern = (&raw const value).cast();
                enqueue!(clEnqueueFillBuffer(queue.0, target, pattern, 4, offset, size) after_all waits)
            }
            1 => {
                to.model[start..].copy_from_slice(&from.model[..WORDS - start]);
                enqueue!(clEnqueueCopyBuffer(queue.0, source, target, 0, offset, size) after_all waits)
            }
            2 => {
                to.model[start..].fill_with(|| self.random.u32(..));
                let host = transfer
                    .insert((to.model[start..].to_vec(), to.model[start..].to_vec()))
                    .0
                    .as_ptr();
                enqueue!(clEnqueueWriteBuffer(queue.0, target, 0, offset, size, host.cast()) after_all waits)
            }
            3 => {
                let host = transfer.insert((vec![0; WORDS], from.model.clone())).0.as_mut_ptr();
                enqueue!(clEnqueueReadBuffer(queue.0, source, 0, 0, 4 * WORDS, host.cast()) after_all waits)
            }
            _ => {
                for (word, other) in to.model.iter_mut().zip(from.model.iter().rev()) {
                    *word = word.wrapping_mul(31).wrapping_add(*other).wrapping_add(value);
                }
                let arguments: [&dyn Argument; 3] = [&from.buffer, &to.buffer, &value];
                (0..)
                    .zip(arguments)
                    .for_each(|(index, it)| assert_eq!(self.kernel.set(index, it), 0));
                queue.enqueue(&self.kernel, &[WORDS], None, waits)
            }
        };
        let event = Arc::new(event.unwrap());
        self.transfers.extend(transfer.map(|(host, expected)| (event.clone(), host, expected)));
        event
    }

    /// A thread opens its gates before it waits, or two could wait for each other.
    fn check(&mut self) {
        self.random.shuffle(&mut self.gates);
        self.gates.drain(..).for_each(|gate| ok!(clSetUserEventStatus(gate.0, CL_COMPLETE)));
        if self.random.bool() {
            ok!(clFinish(self.graph.queues[self.random.usize(..QUEUES.len())].0));
        }
        for (event, host, expected) in self.transfers.drain(..).rev() {
            assert_eq!((event.wait(), host), (CL_COMPLETE, expected));
        }
    }
}

#[test]
fn random_graphs_agree_with_the_sequential_model() {
    for seed in 0..6u64 {
        let base = Queue::new();
        let tracked =
            || Tracked { buffer: base.buffer(&[0; WORDS]), model: vec![0; WORDS], last: None };
        let (buffers, program) = ([(); BUFFERS].map(|()| tracked().into()), base.build(MIX, ""));
        let graph = &Graph {
            queues: QUEUES.map(|flags| base.context.queue(flags)),
            base,
            program,
            buffers,
        };
        let work = |thread: u64| {
            let (random, kernel) =
                (Rng::with_seed(8 * seed + thread), graph.program.kernel("k", &[]));
            let mut host = Host { graph, random, kernel, gates: vec![], transfers: vec![] };
            for _ in 0..25 {
                (0..host.random.u8(1..24)).for_each(|_| host.enqueue());
                host.check();
            }
        };
        std::thread::scope(|scope| {
            (0..=seed).for_each(|thread| drop(scope.spawn(move || work(thread))))
        });
        graph.queues.iter().for_each(|queue| ok!(clFinish(queue.0)));
        for tracked in &graph.buffers {
            let tracked = tracked.lock().unwrap();
            assert_eq!(graph.base.read(&tracked.buffer), tracked.model, "seed {seed}");
        }
    }
}

//! Calls into the application. On one thread they run in turn, never one inside another.

use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::ManuallyDrop;

pub type Callback = Box<dyn FnOnce() + Send>;

thread_local! {
    /// `Some` while a callback runs. It has no destructor, so exit handlers can still use it.
    static DEFERRED: RefCell<ManuallyDrop<Option<VecDeque<Callback>>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
}

/// Runs `callback` now or, from inside another one, after that has returned. Hold no lock.
pub fn call(callback: Callback) {
    let mut next = DEFERRED.with_borrow_mut(|deferred| match &mut **deferred {
        Some(waiting) => {
            waiting.push_back(callback);
            None
        }
        idle => {
            *idle = Some(VecDeque::new());
            Some(callback)
        }
    });
    while let Some(callback) = next {
        callback();
        next = DEFERRED.with_borrow_mut(|deferred| {
            let next = deferred.as_mut()?.pop_front();
            if next.is_none() {
                **deferred = None;
            }
            next
        });
    }
}

/// Whether this thread is inside a callback.
pub fn is_running() -> bool {
    DEFERRED.with_borrow(|deferred| deferred.is_some())
}

/// Callbacks that run when their owner is dropped, the latest first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Callback>>);

impl Destructors {
    pub fn add(&self, callback: Callback) {
        self.0.lock().push(callback);
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(call);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc;

    #[test]
    fn a_callback_from_a_callback_waits_its_turn() {
        let (sender, order) = mpsc::channel();
        call(Box::new(move || {
            let inner = sender.clone();
            call(Box::new(move || inner.send("inner").unwrap()));
            sender.send("outer").unwrap();
        }));
        assert_eq!(order.iter().collect::<Vec<_>>(), ["outer", "inner"]);
        assert!(!is_running());
    }
}

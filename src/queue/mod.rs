//! Events, commands, their dependency graph, and dealing out work-groups.

pub mod checked;
mod command_queue;
pub mod dispatch;
mod event;
pub mod launch;

pub use command_queue::{Command, Queue};
pub use event::Event;

//! Events, commands, their dependency graph, and dealing out work-groups.

pub mod dispatch;

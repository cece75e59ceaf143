//! The CPU and its sub-devices, which share one pool and differ in how many threads they use.

use super::header::Header;
use crate::base::settings;
use std::sync::Arc;

#[repr(C)]
pub struct Device {
    header: Header,
    pub compute_units: usize,
    pub parent: Option<Arc<Device>>,
    /// The property list that made this sub-device.
    pub partition: Vec<isize>,
}

impl Device {
    pub fn whole() -> Arc<Self> {
        let compute_units = settings::get().threads;
        Arc::new(Self { header: Header::default(), compute_units, parent: None, partition: vec![] })
    }

    pub fn part(self: &Arc<Self>, compute_units: usize, partition: &[isize]) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            compute_units,
            parent: Some(self.clone()),
            partition: partition.into(),
        })
    }

    /// Where this device, or else its nearest ancestor, stands in `devices`.
    pub fn position_in(&self, devices: &[Arc<Device>]) -> Option<usize> {
        std::iter::successors(Some(self), |device| device.parent.as_deref())
            .find_map(|device| devices.iter().position(|listed| std::ptr::eq(&**listed, device)))
    }
}

//! Program objects: a source, a module or binaries, and the state of the build for each device.

use super::code::{Code, KernelCode, Kind, Outcome};
use super::context::Context;
use super::device::Device;
use super::header::Header;
use super::intermediate::Intermediate;
use crate::base::error::{Error, Result};
use crate::{ensure, fail};
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

#[repr(C)]
pub struct Program {
    header: Header,
    pub context: Arc<Context>,
    pub devices: Vec<Arc<Device>>,
    pub origin: Origin,
    /// One for each device.
    builds: Mutex<Vec<Build>>,
    /// How many kernel objects it has.
    pub(super) kernel_objects: AtomicUsize,
}

pub enum Origin {
    Source(Vec<u8>),
    Intermediate(Intermediate),
    /// One for each device.
    Binaries(Vec<Arc<Code>>),
    Linker,
}

#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: Arc<str>,
    pub log: Arc<str>,
    pub code: Option<Arc<Code>>,
}

impl Program {
    pub fn new(context: Arc<Context>, devices: Vec<Arc<Device>>, origin: Origin) -> Arc<Self> {
        let unbuilt = |device: usize| {
            let code = match &origin {
                Origin::Binaries(binaries) => Some(binaries[device].clone()),
                _ => None,
            };
            Build { status: CL_BUILD_NONE, options: "".into(), log: "".into(), code }
        };
        let builds = Mutex::new((0..devices.len()).map(unbuilt).collect());
        let (header, kernel_objects) = Default::default();
        Arc::new(Self { header, context, devices, origin, builds, kernel_objects })
    }

    pub fn source(&self) -> Option<&[u8]> {
        match &self.origin {
            Origin::Source(source) => Some(source),
            _ => None,
        }
    }

    /// The index that the other methods take for a device.
    pub fn index_of(&self, device: &Device) -> Result<usize> {
        let index = device.position_in(&self.devices);
        index.ok_or_else(|| Error::new(CL_INVALID_DEVICE, "the device is not the program's"))
    }

    pub fn build_for(&self, device: usize) -> Build {
        self.builds.lock()[device].clone()
    }

    /// Runs `make` and records its outcome for these devices. An error in the log gives `failure`.
    pub fn build(
        &self,
        devices: &[usize],
        options: &str,
        failure: cl_int,
        make: impl FnOnce() -> Result<Outcome>,
    ) -> Result<()> {
        self.begin(devices, options)?;
        let Outcome { code, log } = Error::catching(make).unwrap_or_else(|error| Outcome {
            code: None,
            log: format!("error: {}\n", error.reason),
        });
        let status = if code.is_some() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
        let build = Build { status, options: options.into(), log: log.into(), code };
        self.record(devices, &build);
        let first_error = || build.log.lines().find(|line| line.contains("error")).unwrap_or("");
        ensure!(status == CL_BUILD_SUCCESS, failure, "{}", first_error());
        Ok(())
    }

    fn begin(&self, devices: &[usize], options: &str) -> Result<()> {
        let mut builds = self.builds.lock();
        let kernels = self.kernel_objects.load(Ordering::Acquire);
        ensure!(kernels == 0, CL_INVALID_OPERATION, "the program has {kernels} kernel objects");
        let busy = devices.iter().any(|&device| builds[device].status == CL_BUILD_IN_PROGRESS);
        ensure!(!busy, CL_INVALID_OPERATION, "another build of the program is in progress");
        for &device in devices {
            let (options, log) = (options.into(), "".into());
            builds[device] = Build { status: CL_BUILD_IN_PROGRESS, options, log, code: None };
        }
        Ok(())
    }

    fn record(&self, devices: &[usize], build: &Build) {
        let mut builds = self.builds.lock();
        devices.iter().for_each(|&device| builds[device] = build.clone());
    }

    /// Each device's executable, of which there is at least one.
    fn executables(&self) -> Result<Vec<Option<Arc<Code>>>> {
        let executable =
            |build: &Build| build.code.clone().filter(|it| it.kind == Kind::Executable);
        let all: Vec<_> = self.builds.lock().iter().map(executable).collect();
        ensure!(
            all.iter().any(Option::is_some),
            CL_INVALID_PROGRAM_EXECUTABLE,
            "the program has no executable: build it first, and see its build log"
        );
        Ok(all)
    }

    /// The kernels that every device with an executable has.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let executables: Vec<_> = self.executables()?.into_iter().flatten().collect();
        let names = executables[0].kernels.iter().map(|kernel| kernel.signature.name.clone());
        Ok(names
            .filter(|name| executables[1..].iter().all(|it| it.kernel(name).is_some()))
            .collect())
    }

    /// The kernel's code for each device that has an executable.
    pub(super) fn kernel_code(&self, name: &str) -> Result<Vec<Option<Arc<KernelCode>>>> {
        let executables = self.executables()?;
        let found: Vec<_> =
            executables.iter().map(|code| code.as_ref()?.kernel(name).cloned()).collect();
        let Some(first) = found.iter().flatten().next() else {
            fail!(CL_INVALID_KERNEL_NAME, "the program has no kernel named '{name}'");
        };
        let agrees = |other: &&Arc<KernelCode>| {
            let [ours, theirs] = [first, *other]
                .map(|it| it.signature.arguments.iter().map(|it| (it.param, it.size, it.image)));
            ours.eq(theirs)
        };
        ensure!(
            found.iter().flatten().filter(agrees).count() == executables.iter().flatten().count(),
            CL_INVALID_KERNEL_DEFINITION,
            "kernel '{name}' differs between the program's devices"
        );
        Ok(found)
    }
}

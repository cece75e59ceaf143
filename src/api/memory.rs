//! What buffers and images share: flags, references, queries, maps and migration.

use super::enqueue::{Events, Submission, enqueue};
use super::prelude::*;
use crate::base::settings;
use crate::runtime::transfer::{self, Extent, Place};

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
const PLACEMENT: cl_mem_flags = HOST_POINTER | CL_MEM_ALLOC_HOST_PTR;

pub fn check_flags(flags: cl_mem_flags) -> Result<()> {
    let unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} are not memory flags");
    let uses_host = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR;
    ensure!(
        [KERNEL_ACCESS, HOST_ACCESS, HOST_POINTER, uses_host]
            .iter()
            .all(|group| (flags & group).count_ones() <= 1),
        CL_INVALID_VALUE,
        "the memory flags {flags:#x} contradict each other"
    );
    Ok(())
}

/// The flags of an object in its parent's memory, which may narrow the access but not widen it.
pub fn inherit_flags(flags: cl_mem_flags, parent: cl_mem_flags) -> Result<cl_mem_flags> {
    check_flags(flags)?;
    ensure!(flags & PLACEMENT == 0, CL_INVALID_VALUE, "the parent's flags decide where memory is");
    let narrow = |group, widest, narrowest| {
        let (asked, allowed) = (flags & group, parent & group);
        ensure!(
            [0, allowed, narrowest].contains(&asked) || [0, widest].contains(&allowed),
            CL_INVALID_VALUE,
            "the flags {flags:#x} allow what the parent's flags {parent:#x} do not"
        );
        Ok(if asked == 0 { allowed } else { asked })
    };
    let kernel = narrow(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)?;
    Ok(kernel | narrow(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)? | parent & PLACEMENT)
}

/// The address of the memory to use or copy, if the flags ask for one.
pub fn host_pointer(flags: cl_mem_flags, pointer: In<u8>) -> Result<Option<usize>> {
    let wanted = flags & HOST_POINTER != 0;
    ensure!(!wanted || !pointer.is_null(), CL_INVALID_HOST_PTR, "the flags need a host pointer");
    ensure!(
        wanted || pointer.is_null() || settings::get().lenient,
        CL_INVALID_HOST_PTR,
        "a host pointer needs CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR"
    );
    Ok(wanted.then(|| pointer.address()))
}

/// No property of memory objects is supported, so the list can only be empty.
pub fn read_properties(properties: In<cl_mem_properties>) -> Result<Vec<u64>> {
    properties.properties(&[], CL_INVALID_PROPERTY)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostAccess {
    Read,
    Write,
}

fn check_host_access(memory: &Memory, access: HostAccess) -> Result<()> {
    let (forbidding, verb) = match access {
        HostAccess::Read => (CL_MEM_HOST_WRITE_ONLY, "read"),
        HostAccess::Write => (CL_MEM_HOST_READ_ONLY, "write"),
    };
    ensure!(
        memory.flags & (forbidding | CL_MEM_HOST_NO_ACCESS) == 0,
        CL_INVALID_OPERATION,
        "the object's flags do not let the host {verb} it"
    );
    Ok(())
}

/// A checked box in a memory object.
pub struct Window {
    pub memory: Arc<Memory>,
    pub place: Place,
    pub extent: Extent,
}

impl Window {
    /// Reads the box into the application's memory at `host`, or writes it from there.
    pub fn exchange(
        self,
        kind: cl_command_type,
        access: HostAccess,
        host: Place,
    ) -> Result<Command> {
        check_host_access(&self.memory, access)?;
        let (from, to) =
            if access == HostAccess::Read { (self.place, host) } else { (host, self.place) };
        Ok(Command::transfer(kind, transfer::volume(self.extent), move || {
            let _held = self.memory;
            // SAFETY: the box lies in memory that is held, and the application keeps its own side
            // valid until the command completes.
            unsafe { transfer::copy(from, to, self.extent) }
        }))
    }

    /// Copies the box to another of the same extent.
    pub fn copy_to(self, kind: cl_command_type, target: Window) -> Result<Command> {
        assert_eq!(self.extent, target.extent);
        if std::ptr::eq(self.memory.root(), target.memory.root()) {
            transfer::ensure_apart(self.place, target.place, self.extent)?;
        }
        Ok(Command::transfer(kind, transfer::volume(self.extent), move || {
            let _held = (self.memory, target.memory);
            // SAFETY: both boxes lie in memory that is held.
            unsafe { transfer::copy(self.place, target.place, self.extent) }
        }))
    }

    pub fn fill(self, kind: cl_command_type, pattern: Vec<u8>) -> Command {
        Command::transfer(kind, transfer::volume(self.extent), move || {
            let _held = self.memory;
            // SAFETY: the box lies in memory that is held.
            unsafe { transfer::fill(self.place, self.extent, &pattern) }
        })
    }

    /// Enqueues a map, and gives its address.
    pub fn map(
        self,
        submission: &Submission,
        kind: cl_command_type,
        flags: cl_map_flags,
        blocking: cl_bool,
    ) -> Result<usize> {
        check_map_flags(flags)?;
        if flags & CL_MAP_READ != 0 {
            check_host_access(&self.memory, HostAccess::Read)?;
        }
        if flags & !CL_MAP_READ != 0 {
            check_host_access(&self.memory, HostAccess::Write)?;
        }
        submission.submit(Command::empty(kind), blocking)?;
        self.memory.map(self.place.address);
        Ok(self.place.address)
    }
}

pub fn check_map_flags(flags: cl_map_flags) -> Result<()> {
    ensure!(
        flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION,
        CL_INVALID_VALUE,
        "{flags:#x} are not valid map flags"
    );
    Ok(())
}

/// There is one memory, so nothing moves.
pub fn migration(kind: cl_command_type, flags: cl_mem_migration_flags) -> Result<Command> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "{flags:#x} are not migration flags");
    Ok(Command::empty(kind))
}

/// The address of the application's side of a read or write.
pub fn host_address(pointer: In<u8>) -> Result<usize> {
    ensure!(!pointer.is_null(), CL_INVALID_VALUE, "ptr is null");
    Ok(pointer.address())
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainMemObject(memory: Handle<Memory>) -> cl_int {
    entry("clRetainMemObject", memory, || memory.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseMemObject(memory: Handle<Memory>) -> cl_int {
    entry("clReleaseMemObject", memory, || memory.release().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetMemObjectDestructorCallback(
    memory: Handle<Memory>,
    notify: Option<extern "C" fn(Handle<Memory>, UserData)>,
    user_data: UserData,
) -> cl_int {
    entry("clSetMemObjectDestructorCallback", memory, || {
        let memory = memory.get()?;
        memory.destructors.add(handle::farewell(&memory, notify, user_data)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetMemObjectInfo(
    memory: Handle<Memory>,
    name: cl_mem_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    entry("clGetMemObjectInfo", memory, || {
        let memory = memory.get()?;
        let answer = Answer(room, value, size);
        match name {
            CL_MEM_TYPE => {
                answer.value(memory.image.map_or(CL_MEM_OBJECT_BUFFER, |image| image.object_type()))
            }
            CL_MEM_FLAGS => answer.value(memory.flags),
            CL_MEM_SIZE => answer.value(memory.size),
            CL_MEM_HOST_PTR if memory.flags & CL_MEM_USE_HOST_PTR == 0 => answer.value(0usize),
            CL_MEM_HOST_PTR => answer.value(memory.address),
            CL_MEM_MAP_COUNT => answer.value(memory.map_count() as cl_uint),
            CL_MEM_REFERENCE_COUNT => answer.value(handle::references(&memory)),
            CL_MEM_CONTEXT => answer.value(handle::of(&memory.context)),
            CL_MEM_ASSOCIATED_MEMOBJECT => {
                answer.value(memory.parent().map(handle::of).unwrap_or_default())
            }
            CL_MEM_OFFSET => {
                answer.value(memory.parent().map_or(0, |parent| memory.address - parent.address))
            }
            CL_MEM_USES_SVM_POINTER => {
                answer.flag(memory.context.shared.find(memory.address).is_some())
            }
            CL_MEM_PROPERTIES => answer.list(&memory.properties),
            _ => unknown_query(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueUnmapMemObject(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    mapped: In<u8>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueUnmapMemObject", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        let memory = to.memory(memory)?;
        memory.unmap(mapped.address())?;
        // Earlier commands may still use the map as their host memory.
        Ok(Command::transfer(CL_COMMAND_UNMAP_MEM_OBJECT, 0, || drop(memory)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMigrateMemObjects(
    queue: Handle<Queue>,
    count: cl_uint,
    objects: In<Handle<Memory>>,
    flags: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue("clEnqueueMigrateMemObjects", queue, CL_FALSE, Events(waits, wait_list, event), |to| {
        objects.nonempty_list(count, "mem_objects")?.try_for_each(|it| to.memory(it).map(drop))?;
        migration(CL_COMMAND_MIGRATE_MEM_OBJECTS, flags)
    })
}

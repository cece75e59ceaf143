//! The application's pointers, as entry points receive them.

use crate::base::error::{Error, Result};
use crate::{ensure, fail};
use opencl_sys::CL_INVALID_VALUE;
use std::ffi::{CStr, c_char};
use std::ptr;

/// Null, or as many readable values as the call's other arguments say.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// Null, or room for as many values as the call's other arguments say. It may be misaligned.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

/// Null, or a string.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

/// A pointer that is only passed back to a callback.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// The same memory, where the call says that it holds a `U`.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    /// The first `count` values, or none if the pointer is null.
    pub fn values(self, count: usize) -> impl Iterator<Item = T> {
        // SAFETY: the application passes `count` values.
        let read = move |index| unsafe { self.0.add(index).read_unaligned() };
        (0..if self.is_null() { 0 } else { count }).map(read)
    }

    pub fn get(self) -> Option<T> {
        self.values(1).next()
    }

    pub fn required(self, name: &str) -> Result<T> {
        self.get().ok_or_else(|| Error::new(CL_INVALID_VALUE, format!("{name} is null")))
    }

    /// A list that may be empty, in which case the pointer must be null.
    pub fn list(self, count: u32, name: &str, code: i32) -> Result<impl Iterator<Item = T>> {
        ensure!(count == 0 || !self.is_null(), code, "{name} is null, but its length is {count}");
        ensure!(count > 0 || self.is_null(), code, "{name} is not null, but its length is 0");
        Ok(self.values(count as usize))
    }

    pub fn nonempty_list(self, count: u32, name: &str) -> Result<impl Iterator<Item = T>> {
        ensure!(count > 0, CL_INVALID_VALUE, "{name} is empty");
        self.list(count, name, CL_INVALID_VALUE)
    }
}

impl<T: Copy + Default + PartialEq + std::fmt::LowerHex> In<T> {
    /// A list of names and values with its closing 0, or nothing if the pointer is null. A name
    /// that is not `known` or is repeated gives `code`.
    pub fn properties(self, known: &[T], code: i32) -> Result<Vec<T>> {
        let mut list = Vec::new();
        let mut values = self.values(usize::MAX);
        while let Some(name) = values.next() {
            if name == T::default() {
                list.push(name);
                break;
            }
            ensure!(known.contains(&name), code, "property {name:#x} is not supported");
            ensure!(property(&list, name).is_none(), code, "property {name:#x} is given twice");
            list.push(name);
            list.extend(values.next());
        }
        Ok(list)
    }
}

/// The value of a name in a list from [`In::properties`].
pub fn property<T: Copy + PartialEq>(list: &[T], name: T) -> Option<T> {
    list.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| pair[1])
}

impl In<u8> {
    /// `length` bytes, or none if the pointer is null.
    pub fn bytes(&self, length: usize) -> &[u8] {
        // SAFETY: the application passes `length` bytes, and leaves them alone during the call.
        if self.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.0, length) } }
    }
}

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Does nothing if the pointer is null.
    pub fn set(self, value: T) {
        self.set_all(&[value]);
    }

    /// Does nothing if the pointer is null. The caller has compared the length with the room.
    pub fn set_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: the application gave room for them, apart from our memory.
            unsafe { self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
    }
}

impl Text {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// `length` bytes or, if that is 0, those before the NUL. None if the pointer is null.
    pub fn bytes(&self, length: usize) -> &[u8] {
        match length {
            _ if self.is_null() => &[],
            // SAFETY: a string without a length ends with a NUL.
            0 => unsafe { CStr::from_ptr(self.0) }.to_bytes(),
            // SAFETY: the application passes `length` bytes.
            _ => unsafe { std::slice::from_raw_parts(self.0.cast(), length) },
        }
    }

    /// Empty if the pointer is null.
    pub fn string(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(0))
    }
}

impl UserData {
    /// Checks the rule that there is no user data without a callback.
    pub fn needs<F>(self, callback: &Option<F>) -> Result<()> {
        ensure!(callback.is_some() || self.0 == 0, CL_INVALID_VALUE, "user_data has no callback");
        Ok(())
    }
}

/// Where the answer to a `clGet*Info` query goes: its room, its place and the place of its size.
pub struct Answer(pub usize, pub Out<u8>, pub Out<usize>);

impl Answer {
    pub fn value<T: Copy>(self, value: T) -> Result<()> {
        self.list(&[value])
    }

    pub fn flag(self, value: bool) -> Result<()> {
        self.value(u32::from(value))
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.list(&[text.as_ref(), &[0]].concat())
    }

    pub fn list<T: Copy>(self, values: &[T]) -> Result<()> {
        self.reserve::<T>(values.len())?.set_all(values);
        Ok(())
    }

    /// For the one query whose answer goes through `count` pointers in its place.
    pub fn targets(self, count: usize) -> Result<impl Iterator<Item = Out<u8>>> {
        Ok(In(self.reserve::<Out<u8>>(count)?.0.cast_const()).values(count))
    }

    fn reserve<T>(self, count: usize) -> Result<Out<T>> {
        let Self(room, place, size_place) = self;
        let size = count * size_of::<T>();
        ensure!(
            place.is_null() || room >= size,
            CL_INVALID_VALUE,
            "the answer has {size} bytes, and there is room for {room}"
        );
        size_place.set(size);
        Ok(Out(place.0.cast()))
    }
}

pub fn unknown_query(name: u32) -> Result<()> {
    fail!(CL_INVALID_VALUE, "{name:#x} is not a query that this call answers");
}

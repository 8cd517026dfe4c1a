//! The host's pointers, checked as far as that is possible. Each function here asks for the crate's contract.
//!
//! Only handles and bytes become references. All else is read and written by value, at any alignment.

use crate::status::{Outcome, Stop, fail};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;
use std::slice;
use std::sync::{Mutex, MutexGuard, TryLockError};

/// No array of descriptors is longer, and no descriptor will ever be larger. That stops a number which was never set.
const MAX_DESCRIPTORS: usize = 1 << 16;
const MAX_STRUCT_SIZE: usize = 256;

#[cold]
pub(crate) fn null(name: &str) -> Stop {
    fail!(SW_ERROR_NULL, "`{name}` is null")
}

/// What a handle points to.
#[inline]
pub(crate) unsafe fn handle<'a, T>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    // SAFETY: a handle comes from `Out::give`, and has not been freed.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// What a handle holds. A callback that reaches a handle which is in use thus gets an error.
pub(crate) fn lock<'a, T>(held: &'a Mutex<T>, name: &str) -> Outcome<MutexGuard<'a, T>> {
    match held.try_lock() {
        Ok(guard) => Ok(guard),
        Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => {
            Err(fail!(SW_ERROR_LOCKED, "`{name}` is in use by a call that has not returned"))
        }
    }
}

/// Frees a handle that is null, or that `check` finds to be idle.
pub(crate) unsafe fn free<T>(pointer: *mut T, check: impl FnOnce(&T) -> Outcome) -> Outcome {
    // SAFETY: a handle comes from `Out::give`, and has not been freed.
    if let Some(own) = unsafe { pointer.as_ref() } {
        check(own)?;
        // SAFETY: `give` made it with `Box::into_raw`, and no call that is under way refers to it.
        drop(unsafe { Box::from_raw(pointer) });
    }
    Ok(())
}

#[inline]
fn total(count: usize, size: usize, name: &str) -> Outcome<usize> {
    let bytes = count.checked_mul(size).filter(|&bytes| bytes <= isize::MAX as usize);
    bytes.ok_or_else(|| too_large(name))
}

#[cold]
fn too_large(name: &str) -> Stop {
    fail!(SW_ERROR_TOO_LARGE, "`{name}` would be larger than all memory")
}

/// The bytes of `count` values. The pointer can be null if there are none.
#[inline]
pub(crate) unsafe fn bytes<'a>(
    pointer: *const c_void,
    count: usize,
    size: usize,
    name: &str,
) -> Outcome<&'a [u8]> {
    // SAFETY: the caller passes the contract on.
    unsafe { lent_bytes(pointer, total(count, size, name)?) }.ok_or_else(|| null(name))
}

/// This many bytes, which some value can have, unless the pointer is null.
#[inline(always)]
pub(crate) unsafe fn lent_bytes<'a>(pointer: *const c_void, len: usize) -> Option<&'a [u8]> {
    if pointer.is_null() {
        return (len == 0).then_some(&[]);
    }
    // SAFETY: the host lends that many bytes for the call. They may include a struct's padding, which is only copied.
    Some(unsafe { slice::from_raw_parts(pointer.cast(), len) })
}

/// Some bytes to write, which they are at once, with zeros.
pub(crate) unsafe fn zeroed<'a>(pointer: *mut c_void, size: usize, name: &str) -> Outcome<&'a mut [u8]> {
    match total(1, size, name)? {
        0 => Ok(&mut []),
        _ if pointer.is_null() => Err(null(name)),
        // SAFETY: the host lends that many bytes for the call, and they are all written before they become a slice.
        len => Ok(unsafe {
            pointer.cast::<u8>().write_bytes(0, len);
            slice::from_raw_parts_mut(pointer.cast(), len)
        }),
    }
}

/// An array of numbers.
pub(crate) unsafe fn words<'a>(
    pointer: *const u64,
    count: usize,
    name: &str,
) -> Outcome<impl ExactSizeIterator<Item = u64> + Clone + use<'a>> {
    // SAFETY: the caller passes the contract on.
    let bytes: &'a [u8] = unsafe { bytes(pointer.cast(), count, size_of::<u64>(), name) }?;
    Ok(bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)))
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    if pointer.is_null() {
        return Err(null(name));
    }
    // SAFETY: a string ends in NUL, and the host lends it for the call.
    unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| fail!(SW_ERROR_ARGUMENT, "`{name}` is not UTF-8"))
}

/// Where a result goes.
pub(crate) struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    #[inline]
    pub(crate) unsafe fn new(pointer: *mut T, name: &str) -> Outcome<Self> {
        NonNull::new(pointer).map(|pointer| Self(Some(pointer))).ok_or_else(|| null(name))
    }

    /// For a result that the host may not want.
    #[inline]
    pub(crate) unsafe fn optional(pointer: *mut T) -> Self {
        Self(NonNull::new(pointer))
    }

    #[inline]
    pub(crate) fn set(&self, value: T) {
        if let Some(pointer) = self.0 {
            // SAFETY: whoever made this has promised that the pointer can be written during the call.
            unsafe { pointer.write_unaligned(value) };
        }
    }
}

impl<T> Out<*mut T> {
    /// Where a new handle goes. It is null unless `give` follows.
    pub(crate) unsafe fn for_handle(pointer: *mut *mut T, name: &str) -> Outcome<Self> {
        // SAFETY: the caller passes the contract on.
        unsafe { Self::new(pointer, name) }.inspect(|out| out.set(std::ptr::null_mut()))
    }

    pub(crate) fn give(self, value: T) {
        self.set(Box::into_raw(Box::new(value)));
    }
}

/// Where a list goes: an array, its capacity, and the place for the list's length.
pub(crate) struct OutList<T> {
    array: *mut T,
    capacity: usize,
    count: Out<usize>,
}

impl<T> OutList<T> {
    pub(crate) unsafe fn new(array: *mut T, capacity: usize, count: *mut usize) -> Outcome<Self> {
        if array.is_null() && capacity > 0 {
            return Err(null("the array"));
        }
        // SAFETY: the caller passes the contract on.
        Ok(Self { array, capacity, count: unsafe { Out::new(count, "count") }? })
    }

    /// With no array, it only counts.
    pub(crate) fn fill(self, items: impl Iterator<Item = T>) -> Outcome {
        let mut count = 0;
        for item in items {
            if count < self.capacity {
                // SAFETY: the array is not null, and has room for `capacity` items.
                unsafe { self.array.add(count).write_unaligned(item) };
            }
            count += 1;
        }
        self.count.set(count);
        if count > self.capacity && !self.array.is_null() {
            return Err(fail!(
                SW_ERROR_SIZE,
                "the list has {count} items, but the array has room for {}",
                self.capacity
            ));
        }
        Ok(())
    }
}

/// A struct of the header that can grow.
///
/// # Safety
///
/// It starts with its `struct_size`, and any bits are a valid value of it.
pub(crate) unsafe trait Descriptor: Copy {
    const NAME: &str;
}

/// Reads one descriptor. That of a later header is accepted if it leaves all its new fields zero.
#[inline(always)]
pub(crate) unsafe fn descriptor<T: Descriptor>(pointer: *const T) -> Outcome<T> {
    if pointer.is_null() {
        return Err(null(T::NAME));
    }
    // SAFETY: every version of the struct starts with its size, and has at least that many bytes.
    unsafe {
        let size = pointer.cast::<usize>().read_unaligned();
        if size != size_of::<T>() {
            check_newer(pointer, size)?;
        }
        Ok(pointer.read_unaligned())
    }
}

/// Reads a descriptor that is not null, if it is one of this very header.
#[inline(always)]
pub(crate) unsafe fn same_version<T: Descriptor>(pointer: *const T) -> Option<T> {
    // SAFETY: every version of the struct starts with its size, and has at least that many bytes.
    unsafe { (pointer.cast::<usize>().read_unaligned() == size_of::<T>()).then(|| pointer.read_unaligned()) }
}

#[cold]
unsafe fn check_newer<T: Descriptor>(pointer: *const T, size: usize) -> Outcome {
    let (name, known) = (T::NAME, size_of::<T>());
    if !(known..=MAX_STRUCT_SIZE).contains(&size) {
        return Err(fail!(
            SW_ERROR_SIZE,
            "the `struct_size` of a {name} is {size}; set it to sizeof({name})"
        ));
    }
    // SAFETY: the struct has as many bytes as it says.
    match unsafe { bytes(pointer.cast(), 1, size, name) }?[known..].iter().all(|&byte| byte == 0) {
        true => Ok(()),
        false => Err(fail!(SW_ERROR_UNSUPPORTED, "a {name} sets a field that needs a later slotworld")),
    }
}

/// Visits an array of descriptors. Each one's size says where the next one starts.
#[inline(always)]
pub(crate) unsafe fn each_descriptor<T: Descriptor>(
    mut pointer: *const T,
    count: usize,
    mut visit: impl FnMut(T) -> Outcome,
) -> Outcome {
    if count > MAX_DESCRIPTORS {
        return Err(fail!(
            SW_ERROR_TOO_LARGE,
            "an array of {} has {count} items, and the most is {MAX_DESCRIPTORS}",
            T::NAME
        ));
    }
    for _ in 0..count {
        // SAFETY: the array has `count` structs, so the pointer is at one, and then at most just past the last.
        unsafe {
            visit(descriptor(pointer)?)?;
            pointer = pointer.byte_add(pointer.cast::<usize>().read_unaligned());
        }
    }
    Ok(())
}

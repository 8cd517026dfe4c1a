//! The bytes and the texts that calls give.

use crate::pointers::{Out, free, handle, lock};
use crate::status::{Outcome, guard, sw_status};
use std::ffi::c_char;
use std::fmt::Display;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

/// Bytes that a call has made. Each call replaces them and reuses their room, and one that fails leaves none.
pub struct sw_buffer(Mutex<Vec<u8>>);

impl sw_buffer {
    /// The list always ends in a NUL that is not one of its bytes. After an error, `guard_filling` sees to that.
    pub(crate) fn fill(&self, fill: impl FnOnce(&mut Vec<u8>) -> Outcome) -> Outcome {
        let mut bytes = lock(&self.0, "buffer")?;
        bytes.clear();
        fill(&mut bytes).map(|()| bytes.push(0))
    }

    /// Takes the result of a call that may have been reading its old bytes.
    pub(crate) fn replace(&self, new: Outcome<Vec<u8>>) -> Outcome {
        self.fill(|bytes| new.map(|new| *bytes = new))
    }

    pub(crate) fn fill_lines(&self, lines: &[impl Display]) -> Outcome {
        self.fill(|bytes| {
            lines.iter().for_each(|line| writeln!(bytes, "{line}").expect("a list takes any bytes"));
            Ok(())
        })
    }
}

/// Does what `guard` does, for a call that fills a buffer. Whatever makes the call fail, it leaves no bytes there. It
/// asks for the crate's contract.
pub(crate) unsafe fn guard_filling(buffer: *mut sw_buffer, body: impl FnOnce() -> Outcome) -> sw_status {
    let status = guard(body);
    // SAFETY: by the contract, the handle is live or null.
    if let (..0, Some(buffer)) = (status, unsafe { buffer.as_ref() }) {
        // No call holds the lock while it calls back, so this cannot wait for its own thread.
        let mut bytes = buffer.0.lock().unwrap_or_else(PoisonError::into_inner);
        bytes.clear();
        bytes.push(0);
    }
    status
}

/// Makes an empty buffer.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_buffer_new(buffer: *mut *mut sw_buffer) -> sw_status {
    // SAFETY: by the contract, the result can be written.
    guard(|| unsafe { Out::for_handle(buffer, "buffer") }.map(|out| out.give(sw_buffer(Mutex::new(vec![0])))))
}

/// Frees a buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_buffer_free(buffer: *mut sw_buffer) -> sw_status {
    // SAFETY: by the contract, the handle is live or null.
    guard(|| unsafe { free(buffer, |own| lock(&own.0, "buffer").map(drop)) })
}

/// A buffer's bytes, which hold until it is next filled or freed. A NUL follows them, so a text can be printed. `size`
/// can be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_buffer_data(
    buffer: *const sw_buffer,
    data: *mut *const c_char,
    size: *mut usize,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the results can be written.
        let (buffer, data, size) =
            unsafe { (handle(buffer, "buffer")?, Out::new(data, "data")?, Out::optional(size)) };
        let bytes = buffer.0.lock().unwrap_or_else(PoisonError::into_inner);
        data.set(bytes.as_ptr().cast());
        size.set(bytes.len().saturating_sub(1));
        Ok(())
    })
}

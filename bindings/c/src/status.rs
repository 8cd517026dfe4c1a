//! Statuses, and the message that goes with an error.

use slotworld::Error;
use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_char;
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The version of this interface. It rises only when a program that was built for an earlier one would break.
pub const SW_ABI_VERSION: u32 = 1;

/// What a call gives. An error is negative, and `sw_last_error` then names its cause.
pub type sw_status = i32;

/// The call did its job.
pub const SW_OK: sw_status = 0;
/// There is no such value. This is no error.
pub const SW_ABSENT: sw_status = 1;
/// A loop has reached its end. This is no error.
pub const SW_DONE: sw_status = 2;
/// A pointer is null.
pub const SW_ERROR_NULL: sw_status = -1;
/// An argument makes no sense here, such as a type of another kind, or one that a system has not declared.
pub const SW_ERROR_ARGUMENT: sw_status = -2;
/// An entity is not alive.
pub const SW_ERROR_STALE: sw_status = -3;
/// A size is not that of the type, or an array is too short.
pub const SW_ERROR_SIZE: sw_status = -4;
/// A type's fields do not describe its memory.
pub const SW_ERROR_LAYOUT: sw_status = -5;
/// The call cannot be made while a query is open or a callback runs.
pub const SW_ERROR_LOCKED: sw_status = -6;
/// The definitions of a schema contradict each other.
pub const SW_ERROR_SCHEMA: sw_status = -7;
/// A pool is full, and its policy makes no room.
pub const SW_ERROR_POOL_FULL: sw_status = -8;
/// A save, a scene, a text or a delta is damaged, past a limit, or does not fit the schema.
pub const SW_ERROR_DATA: sw_status = -9;
/// A delta was made for another state than the world has.
pub const SW_ERROR_WRONG_BASE: sw_status = -10;
/// A ring lacks the frame, or a checkpoint is empty.
pub const SW_ERROR_NO_FRAME: sw_status = -11;
/// A file, a thread or a port could not be had.
pub const SW_ERROR_IO: sw_status = -12;
/// That much memory cannot be reserved.
pub const SW_ERROR_TOO_LARGE: sw_status = -13;
/// A callback has failed. This is also the status for a callback to give when it fails by itself.
pub const SW_ERROR_CALLBACK: sw_status = -14;
/// A column was written without `SW_WRITE`, or after its query had moved on.
pub const SW_ERROR_UNSEEN_WRITE: sw_status = -15;
/// This build of the library lacks what the program asks for.
pub const SW_ERROR_UNSUPPORTED: sw_status = -16;
/// The library has met a fault of its own. Please report it.
pub const SW_ERROR_INTERNAL: sw_status = -17;

/// A status other than `SW_OK`. If it is an error, its message has been written.
pub(crate) struct Stop(pub(crate) sw_status);

pub(crate) type Outcome<T = ()> = Result<T, Stop>;

/// A text that ends in NUL. It has no destructor, so that the library can be unloaded while threads live.
struct Message {
    bytes: [u8; 4096],
    len: usize,
}

impl Write for Message {
    /// What does not fit is left out.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for letter in text
            .chars()
            .map(|it| if it.is_control() && it != '\n' { char::REPLACEMENT_CHARACTER } else { it })
        {
            if self.len + letter.len_utf8() >= self.bytes.len() {
                return Err(fmt::Error);
            }
            self.len += letter.encode_utf8(&mut self.bytes[self.len..]).len();
        }
        Ok(())
    }
}

thread_local! {
    static MESSAGE: RefCell<Message> = const { RefCell::new(Message { bytes: [0; _], len: 0 }) };
}

#[cold]
pub(crate) fn stop(status: sw_status, message: fmt::Arguments<'_>) -> Stop {
    MESSAGE.with_borrow_mut(|own| {
        own.len = 0;
        let _ = own.write_fmt(message);
        own.bytes[own.len] = 0;
    });
    Stop(status)
}

/// Gives an error with this status, and formats its message.
macro_rules! fail {
    ($status:ident, $($message:tt)+) => {
        $crate::status::stop($crate::status::$status, format_args!($($message)+))
    };
}

pub(crate) use fail;

/// Runs one of the host's callbacks. If that fails, the error is the message of its last failed call, if it had one.
pub(crate) fn call_back(callback: impl FnOnce() -> sw_status) -> Result<(), String> {
    MESSAGE.with_borrow_mut(|own| own.len = 0);
    match callback() {
        0.. => Ok(()),
        status => Err(MESSAGE.with_borrow(|own| match &own.bytes[..own.len] {
            [] => format!("it gave the status {status}"),
            message => String::from_utf8_lossy(message).into(),
        })),
    }
}

impl From<Error> for Stop {
    #[cold]
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::UntrackedWrite { name, .. } => {
                return fail!(
                    SW_ERROR_UNSEEN_WRITE,
                    "`{name}` was changed through a column that was not lent for that, so a rollback would miss the \
                     change; query it with SW_WRITE, and keep no pointer past the next sw_query_next"
                );
            }
            Error::QueuedCommands => {
                return fail!(
                    SW_ERROR_LOCKED,
                    "the commands of earlier systems are still queued; call sw_schedule_flush before you add this system"
                );
            }
            Error::LimitExceeded { limit, max, .. } => {
                return fail!(
                    SW_ERROR_DATA,
                    "the data goes past the limit `{limit}`, which is {max}; if the data is sound, raise that with \
                     sw_schema_limit"
                );
            }
            Error::NoSuchEntity(_) => SW_ERROR_STALE,
            Error::WrongUse { .. } | Error::HierarchyLoop { .. } | Error::UnknownPool { .. } => {
                SW_ERROR_ARGUMENT
            }
            Error::InvalidShape { .. } => SW_ERROR_LAYOUT,
            Error::InvalidSchema { .. } | Error::InvalidPool { .. } | Error::NotInSchema { .. } => {
                SW_ERROR_SCHEMA
            }
            Error::PoolFull { .. } => SW_ERROR_POOL_FULL,
            Error::WrongBase { .. } => SW_ERROR_WRONG_BASE,
            Error::MissingFrame { .. } | Error::EmptyCheckpoint => SW_ERROR_NO_FRAME,
            Error::Io { .. } => SW_ERROR_IO,
            Error::TooLarge { .. } => SW_ERROR_TOO_LARGE,
            Error::System { .. } => SW_ERROR_CALLBACK,
            Error::Invariant { .. } => SW_ERROR_INTERNAL,
            _ => SW_ERROR_DATA,
        };
        match remedy(&error) {
            Some(remedy) => stop(status, format_args!("{error} (from C, {remedy})")),
            None => stop(status, format_args!("{error}")),
        }
    }
}

/// The way out for a host, where the library's message gives one in Rust.
fn remedy(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::ShapeChanged { .. } => {
            "give a renamed field both names, as in \"new/old\". For any other change, raise the type's `version` and \
             call sw_schema_migration_by_name, and for a field that is gone, sw_schema_dropped_field"
        }
        Error::Value { reason, .. } if reason.contains("`alias`") || reason.contains("serde(alias") => {
            "give a renamed field both names, as in \"new/old\", and call sw_schema_dropped_field for one that is gone. \
             A number's type must hold each saved value, and an array cannot get shorter"
        }
        Error::UnknownPool { .. } => {
            "define it, or for an old save call sw_schema_renamed_pool or sw_schema_dropped_pool"
        }
        Error::Version { saved, current, .. } if saved < current => "call sw_schema_migration_by_name",
        Error::UnknownName { .. } => "define it, or call sw_schema_renamed or sw_schema_dropped",
        Error::MissingSetUp { .. } => "define it with SW_TRACK",
        Error::PoolFull { .. } => "despawn a member or call sw_set_pool_limit",
        Error::NotAWorld => "call sw_merge",
        Error::NotASave => "those are sw_from_text and sw_apply_delta",
        _ => return None,
    })
}

#[cold]
fn panicked(payload: Box<dyn Any + Send>) -> sw_status {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    fail!(SW_ERROR_INTERNAL, "slotworld panicked: {}", text.unwrap_or("with no message")).0
}

/// Runs the body of a call, so that no panic leaves it. The library keeps a world sound through a panic.
#[inline(always)]
pub(crate) fn guard(body: impl FnOnce() -> Outcome) -> sw_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => SW_OK,
        Ok(Err(Stop(status))) => status,
        Err(payload) => panicked(payload),
    }
}

/// The cause of this thread's last error, in UTF-8. It is never null, and the thread's next error replaces it.
#[unsafe(no_mangle)]
pub extern "C" fn sw_last_error() -> *const c_char {
    MESSAGE.with_borrow(|own| own.bytes.as_ptr().cast())
}

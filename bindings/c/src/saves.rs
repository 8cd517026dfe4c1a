//! Saves, their files, and their text form.

use crate::buffer::{guard_filling, sw_buffer};
use crate::pointers::{bytes, handle, text};
use crate::schema::sw_schema;
use crate::status::{Outcome, fail, guard, sw_status};
use crate::world::sw_world;
use slotworld::Schema;
use std::borrow::Cow;
use std::ffi::{c_char, c_void};

/// Saves a world's whole state.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_save(world: *const sw_world, buffer: *mut sw_buffer) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live.
        let (own, buffer) = unsafe { (handle(world, "world")?, handle(buffer, "buffer")?) };
        buffer.fill(|bytes| own.snapshot(|world| Ok(own.game.schema.save_into(world, bytes)?)))
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

/// Replaces a world's state with that of a save. After an error the world is as it was.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_load(world: *mut sw_world, data: *const c_void, size: usize) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and `data` has `size` bytes.
        let (own, save) = unsafe { (handle(world, "world")?, bytes(data, 1, size, "data")?) };
        own.change(|world| Ok(own.game.schema.load(world, save)?))
    })
}

/// Saves to a file, so that a crash leaves the old save or the new one. The path is UTF-8.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_save_file(world: *const sw_world, path: *const c_char) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the string ends.
        let (own, path) = unsafe { (handle(world, "world")?, text(path, "path")?) };
        own.snapshot(|world| Ok(own.game.schema.save_file(world, path)?))
    })
}

/// Does what `sw_load` does, from a file.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_load_file(world: *mut sw_world, path: *const c_char) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the string ends.
        let (own, path) = unsafe { (handle(world, "world")?, text(path, "path")?) };
        own.change(|world| Ok(own.game.schema.load_file(world, path)?))
    })
}

/// Reads UTF-8, or what a byte-order mark announces.
pub(crate) fn decode(bytes: &[u8]) -> Outcome<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        // JSON has no NUL, and UTF-16 without its mark has many.
        (text, _, false) if !text.contains('\0') => Ok(text),
        (text, encoding, _) => {
            let sound = text.split([char::REPLACEMENT_CHARACTER, '\0']).next().unwrap_or_default();
            let (line, encoding) = (sound.split('\n').count(), encoding.name());
            Err(fail!(
                SW_ERROR_DATA,
                "line {line} is not {encoding} text, or has a NUL; save the file as UTF-8"
            ))
        }
    }
}

pub(crate) fn bad_json(error: serde_json::Error) -> crate::status::Stop {
    fail!(SW_ERROR_DATA, "{error}")
}

fn from_text(schema: &Schema, text: &[u8]) -> Outcome<Vec<u8>> {
    let text = decode(text)?;
    let json = &mut serde_json::Deserializer::from_str(&text);
    schema.from_text(&mut *json).and_then(|save| json.end().map(|()| save)).map_err(bad_json)
}

/// Turns a save or a scene into JSON, for people to read and edit.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_to_text(
    schema: *const sw_schema,
    data: *const c_void,
    size: usize,
    buffer: *mut sw_buffer,
) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live and `data` has `size` bytes.
        let (game, save, buffer) = unsafe {
            (handle(schema, "schema")?.game(), bytes(data, 1, size, "data")?, handle(buffer, "buffer")?)
        };
        let text = || serde_json::to_vec_pretty(&game.schema.to_text(save)?).map_err(bad_json);
        buffer.replace(text())
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

/// Turns JSON into a save or a scene. `size` does not count a NUL.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_from_text(
    schema: *const sw_schema,
    text: *const c_char,
    size: usize,
    buffer: *mut sw_buffer,
) -> sw_status {
    let body = || {
        // SAFETY: by the contract, the handles are live and `text` has `size` bytes.
        let (game, text, buffer) = unsafe {
            (
                handle(schema, "schema")?.game(),
                bytes(text.cast(), 1, size, "text")?,
                handle(buffer, "buffer")?,
            )
        };
        buffer.replace(from_text(&game.schema, text))
    };
    // SAFETY: by the contract, the buffer is live or null.
    unsafe { guard_filling(buffer, body) }
}

//! A schema: a game's types and its set-up, from which worlds are made.

use crate::pointers::{Out, free, handle, lock, text};
use crate::status::{Outcome, SW_ABI_VERSION, fail, guard, sw_status};
use crate::types::Types;
use slotworld::{Error, Limits, Schema, World};
use std::collections::BTreeSet;
use std::ffi::c_char;
use std::sync::{Arc, Mutex, PoisonError};

/// What a schema held at one time. A world and a schedule keep that, so the schema's handle can be freed.
#[derive(Clone, Default)]
pub(crate) struct Game {
    pub(crate) schema: Schema,
    pub(crate) types: Types,
    /// The names of its pools.
    pub(crate) pools: BTreeSet<String>,
    limits: Limits,
}

impl Game {
    pub(crate) fn set_up(&mut self, step: impl Fn(&mut World) -> Result<(), Error> + Send + Sync + 'static) {
        self.schema = std::mem::take(&mut self.schema).set_up(step);
    }

    fn set_limits(&mut self, limits: Limits) {
        (self.schema, self.limits) = (std::mem::take(&mut self.schema).limits(limits), limits);
    }
}

/// A game's types, pools and migrations. Finish it before you make a world or a schedule from it, since those do not
/// see later changes. It can be freed before them.
pub struct sw_schema(Mutex<Arc<Game>>);

impl sw_schema {
    pub(crate) fn game(&self) -> Arc<Game> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// `change` must leave the game as it was if it fails.
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Game) -> Outcome<T>) -> Outcome<T> {
        change(Arc::make_mut(&mut *lock(&self.0, "schema")?))
    }

    /// A schema would remember a mistake in a declaration for good, so each is tried on a copy.
    fn declare(&self, declare: impl FnOnce(Schema) -> Schema) -> Outcome {
        self.change(|game| {
            let schema = declare(game.schema.clone());
            schema.validate()?;
            game.schema = schema;
            Ok(())
        })
    }
}

/// Makes an empty schema. Pass `SW_ABI_VERSION`, so that a library which does not match the header refuses.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schema_new(abi_version: u32, schema: *mut *mut sw_schema) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the result can be written.
        let out = unsafe { Out::for_handle(schema, "schema") }?;
        if abi_version != SW_ABI_VERSION {
            return Err(fail!(
                SW_ERROR_UNSUPPORTED,
                "the program was built for version {abi_version} of slotworld's ABI, and this library has \
                 {SW_ABI_VERSION}; build it with the header that came with the library"
            ));
        }
        out.give(sw_schema(Mutex::default()));
        Ok(())
    })
}

/// Frees a schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sw_schema_free(schema: *mut sw_schema) -> sw_status {
    // SAFETY: by the contract, the handle is live or null.
    guard(|| unsafe { free(schema, |own| lock(&own.0, "schema").map(drop)) })
}

/// Lets version `from + 1` of a type read the values of version `from`, by their fields' names. A new field comes from
/// the type's `defaults`, as do the new elements of a longer array, and a number can change its type. Call it after
/// `sw_define` has given the type its new version.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schema_migration_by_name(
    schema: *mut sw_schema,
    name: *const c_char,
    from: u32,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the string ends.
        let (schema, name) = unsafe { (handle(schema, "schema")?, text(name, "name")?) };
        schema.declare(|schema| schema.migration_by_name(name, from))
    })
}

/// Says that a field of a type was removed, and not renamed. A load asks for this where it cannot tell.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schema_dropped_field(
    schema: *mut sw_schema,
    name: *const c_char,
    path: *const c_char,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the strings end.
        let (schema, name, path) =
            unsafe { (handle(schema, "schema")?, text(name, "name")?, text(path, "path")?) };
        schema.declare(|schema| schema.dropped_field(name, path))
    })
}

/// Reads the type that old saves call `old_name` as the one now called `new_name`.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schema_renamed(
    schema: *mut sw_schema,
    old_name: *const c_char,
    new_name: *const c_char,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the strings end.
        let (schema, old, new) =
            unsafe { (handle(schema, "schema")?, text(old_name, "old_name")?, text(new_name, "new_name")?) };
        schema.declare(|schema| schema.renamed(old, new))
    })
}

/// Ignores a type that old saves have.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schema_dropped(schema: *mut sw_schema, old_name: *const c_char) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the string ends.
        let (schema, old) = unsafe { (handle(schema, "schema")?, text(old_name, "old_name")?) };
        schema.declare(|schema| schema.dropped(old))
    })
}

/// Reads the pool that old saves call `old_name` as the one now called `new_name`.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schema_renamed_pool(
    schema: *mut sw_schema,
    old_name: *const c_char,
    new_name: *const c_char,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the strings end.
        let (schema, old, new) =
            unsafe { (handle(schema, "schema")?, text(old_name, "old_name")?, text(new_name, "new_name")?) };
        schema.declare(|schema| schema.renamed_pool(old, new))
    })
}

/// Ignores a pool that old saves have. Its members stay, outside any pool.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schema_dropped_pool(
    schema: *mut sw_schema,
    old_name: *const c_char,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the string ends.
        let (schema, old) = unsafe { (handle(schema, "schema")?, text(old_name, "old_name")?) };
        schema.declare(|schema| schema.dropped_pool(old))
    })
}

/// Sets one of the limits on what a load, a merge, a text or a delta accepts. Its name is that of the field of `Limits`
/// which an error gives, such as `"memory"`.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schema_limit(
    schema: *mut sw_schema,
    name: *const c_char,
    limit: u64,
) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live and the string ends.
        let (schema, name) = unsafe { (handle(schema, "schema")?, text(name, "name")?) };
        schema.change(|game| {
            let mut limits = game.limits;
            match name {
                "bytes" => limits.bytes = limit,
                "entities" => limits.entities = limit,
                "tables" => limits.tables = limit,
                "elements" => limits.elements = limit,
                "empty_elements" => limits.empty_elements = limit,
                "depth" => limits.depth = limit.try_into().unwrap_or(u32::MAX),
                "empty_events" => limits.empty_events = limit,
                "memory" => limits.memory = limit,
                "pool_limit" => limits.pool_limit = limit,
                _ => return Err(fail!(SW_ERROR_ARGUMENT, "there is no limit called `{name}`; there are bytes, entities, tables, elements, empty_elements, \
                         depth, empty_events, memory and pool_limit")),
            }
            game.set_limits(limits);
            Ok(())
        })
    })
}

/// Sets every limit to a strict value, for saves and deltas that come from strangers.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn sw_schema_untrusted(schema: *mut sw_schema) -> sw_status {
    guard(|| {
        // SAFETY: by the contract, the handle is live.
        unsafe { handle(schema, "schema") }?.change(|game| {
            game.set_limits(Limits::untrusted());
            Ok(())
        })
    })
}

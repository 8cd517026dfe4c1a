//! Checking that a copy which skipped unwritten pages is whole, for `World::set_write_checks`.

use crate::error::Error;
use crate::schema::codec::Fault;
use crate::schema::{Entry, Schema};
use crate::world::World;
use alloc::vec::Vec;

/// Fails if what `encode` writes differs between the two worlds.
fn compare(
    entry: &Entry,
    worlds: [&World; 2],
    encode: impl Fn(&World, &mut Vec<u8>) -> Result<(), Fault>,
) -> Result<(), Error> {
    let [original, copy] = worlds.map(|world| {
        let mut bytes = Vec::new();
        encode(world, &mut bytes).map(|()| bytes).map_err(|fault| entry.error(fault))
    });
    if original? == copy? { Ok(()) } else { Err(entry.error(Fault::untracked_write())) }
}

impl Schema {
    /// Names the first type whose values differ between a world and its new copy.
    #[cold]
    pub(super) fn verify_copy(&self, original: &World, copy: &World) -> Result<(), Error> {
        for (id, table) in original.storage.tables().iter_ranked() {
            for entry in self.columns(&original.storage, id).map(|(at, _)| &self.entries[at]) {
                compare(entry, [original, copy], |World { storage, .. }, bytes| {
                    let column = entry.codec().zip(storage.types().find(entry.key));
                    column.map_or(Ok(()), |(codec, store)| {
                        codec.coder.encode(storage.store(store), id, 0..table.len(), bytes)
                    })
                })?;
            }
        }
        self.entries.iter().try_for_each(|entry| {
            compare(entry, [original, copy], |world, bytes| {
                entry.global_in(world).map_or(Ok(()), |(ops, global)| ops.encode(global, bytes))
            })
        })
    }
}

//! Saves and checksums of a whole world.

use super::format::{COLUMN, Document, Features, SavedEntities, Writer, checksum, global_tag};
use super::values::ValueReader;
use crate::error::Error;
use crate::schema::codec::Quota;
use crate::schema::{Codec, Entry, GlobalOps, Limits, Schema};
use crate::storage::Global;
use crate::world::World;
use alloc::vec::Vec;

/// The empty change record of a type whose first components have come since the last tick.
///
/// A save holds it, since a load takes a save without a record for one that did not track the type. It is not state,
/// and no hash has it.
fn empty_record<'a>(entry: &'a Entry, world: &'a World) -> Option<(&'a dyn GlobalOps, &'a dyn Global)> {
    let ops = entry.global.as_deref().filter(|_| world.ticks > 0)?;
    let global = world.globals.by_key(ops.key())?;
    (global.is_awaiting() && world.storage.layout().has_values(entry.key)).then_some((ops, global))
}

impl Schema {
    /// The world's whole state as bytes, proven by reading them back.
    ///
    /// Its time and size go by the most entities that the world has ever held at once, since each
    /// slot's generation is state.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`] for a type that is not declared, [`Error::Value`] for one that does not survive the
    /// round trip, and [`Error::QueuedCommands`]. It never fails on the schema's [limits](crate::Limits).
    pub fn save(&self, world: &World) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.save_into(world, &mut bytes)?;
        self.prove_own(&bytes)?;
        Ok(bytes)
    }

    /// Overwrites a buffer with the bytes that [`save`](Self::save) gives, without reading them
    /// back. It allocates only if the buffer is too small, or if the world holds a type that refuses
    /// made-up values in a tuple or as a map's key: part of its shape then comes from its real values.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`], [`Error::QueuedCommands`], or [`Error::Value`] if a value cannot be written. The
    /// buffer then holds no usable save.
    pub fn save_into(&self, world: &World, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.check_whole(world)?;
        let used = |entry: &&Entry| entry.global_in(world).is_some() || entry.store_in_use(world).is_some();
        let any_used = |needs: fn(&Codec) -> bool| {
            self.entries.iter().any(|entry| entry.codec().is_some_and(needs) && used(&entry))
        };
        let globals = self.entries.iter().filter_map(|entry| entry.global_in(world));
        let features = Features::of(globals.map(|(ops, global)| ops.section(global)));
        let format = features.format().max(1 + u32::from(any_used(|codec| codec.shape.known.format > 1)));
        let types = || self.entries.iter().filter(used).map(|entry| entry.declared(format));
        self.write(world, Writer::start(buffer, format, features, types), true)?;
        if any_used(|codec| codec.shape.has_hidden_parts) { self.reveal_shapes(buffer) } else { Ok(()) }
    }

    /// Writes a save again, with the shapes that its own values show.
    #[cold]
    fn reveal_shapes(&self, buffer: &mut Vec<u8>) -> Result<(), Error> {
        let mut document = Document::parse(buffer, &Limits::OWN_VALUES)?;
        self.add_shapes(&mut document, Quota::new(self.limits.for_saving(), buffer.len()))?;
        let bytes = document.to_bytes();
        buffer.clone_from(&bytes);
        Ok(())
    }

    /// A hash of the world's whole state, for finding desyncs. It does not allocate, unless a value
    /// writes more than 2 KiB with one `collect_str`.
    ///
    /// It is the same on every platform. Floats count by their bits, so `0.0` and `-0.0` differ, as
    /// do two NaNs with different bits.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`], or [`Error::Value`] if a value cannot be written.
    pub fn checksum(&self, world: &World) -> Result<u64, Error> {
        self.check(world)?;
        checksum(|out| self.write(world, out, false))
    }

    fn write(&self, world: &World, mut out: Writer<'_>, is_save: bool) -> Result<(), Error> {
        let (storage, slots) = (&world.storage, world.storage.slots());
        out.world(world.ticks, || slots.free_keys(), || slots.retired_indexes());
        for (id, table) in storage.tables().iter_ranked() {
            out.table(table.enabled(), table.entities());
            for (entry, store) in
                self.columns(storage, id).map(|(at, store)| (&self.entries[at], storage.store(store)))
            {
                out.values(COLUMN, &entry.name, |output| {
                    entry
                        .codec()
                        .map_or(Ok(()), |codec| codec.coder.encode(store, id, 0..table.len(), output))
                })
                .map_err(|fault| entry.error(fault))?;
            }
        }
        for entry in &self.entries {
            if let Some((ops, global)) =
                entry.global_in(world).or_else(|| is_save.then(|| empty_record(entry, world))?)
            {
                let written = out.values(global_tag(ops.section(global)), &entry.name, |output| {
                    ops.encode(global, output)
                });
                written.map_err(|fault| entry.error(fault))?;
            }
        }
        out.attached(&world.attached);
        Ok(())
    }

    /// Reads a save as a load would, and checks that its values encode again as they were.
    /// `input_len` is the size of the text that it was made from.
    pub(crate) fn prove(&self, bytes: &[u8], input_len: usize) -> Result<(), Error> {
        let document = Document::parse(bytes, &self.limits)?;
        SavedEntities::validate(&document)?;
        ValueReader::new(self, &document, self.limits).prove(input_len)
    }

    /// The same for a save that was written from a world just now, which no limit refuses.
    pub(super) fn prove_own(&self, bytes: &[u8]) -> Result<(), Error> {
        let document = Document::parse(bytes, &Limits::OWN_VALUES)?;
        SavedEntities::validate(&document)?;
        ValueReader::new(self, &document, self.limits.for_saving()).prove_own()
    }

    /// Fails if the world's save is past a limit, so that a load into this world would refuse it.
    pub(crate) fn check_limits(&self, world: &World) -> Result<(), Error> {
        let mut bytes = Vec::new();
        self.save_into(world, &mut bytes)?;
        let document = Document::parse(&bytes, &self.limits)?;
        let mut reader = ValueReader::new(self, &document, self.limits);
        reader.world = Some(world);
        reader.tables()?;
        reader.globals(|_| true).map(drop)
    }
}

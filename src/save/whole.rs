//! Saves of a whole world.

use super::document::Document;
use super::layout::{COLUMN, Features};
use super::writer::Writer;
use crate::error::Error;
use crate::schema::{Entry, Schema};
use crate::state::{BUILT_IN, Saved};
use crate::tables::Codec;
use crate::value::{Limits, Payload, Quota, Sections, Shape};
use crate::world::World;
use alloc::{borrow::Cow, vec::Vec};

/// The operations for an entry's state, if a save of this world holds it.
///
/// That includes the empty change record of a type whose first components have come since the last tick. It is not
/// state, and no hash has it.
fn written<'a>(entry: &'a Entry, World { storage, states, ticks, .. }: &World) -> Option<&'a dyn Saved> {
    entry.saved_in(states).or_else(|| {
        let saved = &*entry.state.as_ref().filter(|_| *ticks > 0)?.saved;
        (saved.is_awaiting(states) && storage.layout().has_values(entry.key)).then_some(saved)
    })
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
        let used = |entry: &&Entry| entry.is_used_in(world);
        let any_used = |needs: fn(&Codec) -> bool| {
            self.entries.iter().any(|entry| entry.codec().is_some_and(needs) && used(&entry))
        };
        let mut features = Features::default();
        for saved in self.entries.iter().filter_map(|entry| entry.saved_in(&world.states)) {
            features.add(|sections| saved.write(&world.states, sections));
        }
        let format = features.format().max(1 + u32::from(any_used(|codec| codec.shape.known.format > 1)));
        let types = || self.entries.iter().filter(used).map(|entry| entry.declared(format));
        self.write(world, Writer::start(buffer, format, features, types))?;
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

    fn write(&self, world: &World, mut out: Writer<'_>) -> Result<(), Error> {
        let (storage, slots) = (&world.storage, world.storage.slots());
        out.world(world.ticks, || slots.free_keys(), || slots.retired_indexes());
        for (id, table) in storage.tables().iter_ranked() {
            out.table(table.enabled(), table.entities());
            for (at, store) in self.columns(storage, id) {
                let (entry, store) = (&self.entries[at], storage.store(store));
                let values: Payload<'_> = &|out| {
                    entry.codec().map_or(Ok(()), |codec| codec.coder.encode(store, id, 0..table.len(), out))
                };
                out.section(COLUMN, Some(&entry.name), values).map_err(|fault| entry.error(fault))?;
            }
        }
        for entry in &self.entries {
            let Some(saved) = written(entry, world) else { continue };
            let sections: Sections<'_> = &mut |tag, payload| out.section(tag, Some(&entry.name), payload);
            saved.write(&world.states, sections).map_err(|fault| entry.error(fault))?;
        }
        out.finish(|sections| BUILT_IN.iter().try_for_each(|kind| kind.saved.write(&world.states, sections)));
        Ok(())
    }

    /// Fills in the format and the shapes of a document whose types are the schema's own. Parts that
    /// made-up values cannot reach are taken from the document's values.
    pub(crate) fn add_shapes(&self, document: &mut Document<'_>, quota: Quota) -> Result<(), Error> {
        let mut shapes: Vec<Option<Cow<'_, Shape>>> = Vec::new();
        for (at, declared) in document.types.iter().enumerate() {
            shapes.push(self.matching(declared)?.and_then(|matched| matched.codec).map(|codec| {
                match codec.shape.has_hidden_parts {
                    true => codec.shape.revealed(&document.values_of(at), quota),
                    false => Cow::Borrowed(&*codec.shape.known),
                }
            }));
        }
        document.format =
            shapes.iter().flatten().map(|shape| shape.format).fold(document.features().format(), u32::max);
        for (declared, shape) in document.types.iter_mut().zip(shapes) {
            declared.shape = shape.map(|shape| shape.text(document.format).into()).unwrap_or_default();
        }
        Ok(())
    }
}

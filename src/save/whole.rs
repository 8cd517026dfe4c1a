//! Saves of a whole world.

use super::layout::{COLUMN, Features};
use super::writer::Writer;
use crate::error::Error;
use crate::schema::{Entry, Schema};
use crate::state::{BUILT_IN, Saved};
use crate::value::{Form, Sections};
use crate::world::World;
use alloc::vec::Vec;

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
    /// A value that is nested deeper than [`Limits::depth`](crate::Limits::depth) is not read back, since that could
    /// overflow the stack.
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
    /// back. It allocates only if the buffer is too small, or if a tagged value writes more than 2 KiB with one
    /// `collect_str`.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`], [`Error::QueuedCommands`], or [`Error::Value`] if a value cannot be written. The
    /// buffer then holds no usable save.
    pub fn save_into(&self, world: &World, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.check_whole(world)?;
        let mut features = Features::default();
        for saved in self.entries.iter().filter_map(|entry| entry.saved_in(&world.states)) {
            features.add(|sections| saved.write(&world.states, sections));
        }
        let types = || self.entries.iter().filter(|entry| entry.is_used_in(world)).map(Entry::declared);
        self.write(world, Writer::start(buffer, features, types))
    }

    fn write(&self, world: &World, mut out: Writer<'_>) -> Result<(), Error> {
        let (storage, slots) = (&world.storage, world.storage.slots());
        out.game_version(self.game.version());
        out.set_up(|| self.facts(&world.states));
        out.world(world.ticks, || slots.free_keys(), || slots.retired_indexes());
        for (id, table) in storage.tables().iter_ranked() {
            out.table(table.enabled(), table.entities());
            for (at, store) in self.columns(storage, id) {
                let (entry, store) = (&self.entries[at], storage.store(store));
                let written = out.named(COLUMN, &entry.name, |to| {
                    entry.codec().map_or(Ok(false), |codec| codec.encode(store, id, 0..table.len(), to))
                });
                written.map_err(|fault| entry.error(fault))?;
            }
        }
        for entry in self.entries.iter() {
            let Some(saved) = written(entry, world) else { continue };
            let sections: Sections<'_> = &mut |tag, payload| {
                out.named(tag, &entry.name, |to| Form::write_list(entry.form(), to, payload))
            };
            saved.write(&world.states, sections).map_err(|fault| entry.error(fault))?;
        }
        out.finish(|sections| BUILT_IN.iter().try_for_each(|kind| kind.saved.write(&world.states, sections)));
        Ok(())
    }
}

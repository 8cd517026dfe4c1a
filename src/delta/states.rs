//! The parts that follow the tables: the ticks, the built-in states, and the typed states that have changed.
//!
//! Each state is sent by its view. A kind's own spelling takes the place of a whole value, and comes before rows or
//! pairs.

use super::pairs::PairEditor;
use super::receiver::{Receiver, ReceiverBuffers};
use super::rows::RowEditor;
use super::sender::{Sender, SenderBuffers};
use super::undo::{Undo, UndoLog, Which};
use crate::error::Error;
use crate::handle::Entity;
use crate::paged::Changed;
use crate::schema::Entry;
use crate::state::{
    DELTA_ORDER, Declaration, Decode, LiveEntities, Loaded, Receiving, Sending, View, ViewMut,
};
use crate::tables::stretches;
use crate::value::{DeltaWriter, EncodeRows, Fault, SectionReader, invalid, require};
use crate::world::World;

impl Sender<'_> {
    pub(super) fn write_states(&mut self) -> Result<(), Error> {
        self.out.change(self.base.ticks, self.world.ticks);
        for id in DELTA_ORDER.map(Which::BuiltIn) {
            self.write_state(id).expect("only a game's value can fail");
        }
        for at in 0..self.schema.entries.len() {
            let [old, new] = self.buffers.hashes[at];
            if old != new || old.is_some() && self.with_type(at, |sender| sender.has_other_order(at))? {
                self.write_type(at);
                self.with_type(at, |sender| sender.write_state(Which::Typed(at)))?;
            }
        }
        self.out.size(0);
        Ok(())
    }

    /// Whether a state with one hash has other bytes in the two worlds. No hash sees the order of a flattened map, and
    /// yet a replica must get it.
    fn has_other_order(&mut self, at: usize) -> Result<bool, Fault> {
        let ((saved, entry), states) =
            (Which::Typed(at).find(self.schema), [&self.base.states, &self.world.states]);
        let Some(codec) = entry.and_then(Entry::codec).filter(|codec| codec.is_always_tagged()) else {
            return Ok(false);
        };
        let [Some(old), Some(new)] = states.map(|states| saved.values(states)) else { return Ok(false) };
        let [(old_version, old_len), (version, len)] = [old, new].map(|values| {
            let (stamps, len) = values.stamps();
            ([stamps.settled(len); 2], len)
        });
        let comparer = &mut self.buffers.comparer;
        for rows in Changed::new(old_version, version, len.min(old_len)).flat_map(stretches) {
            old.encode_rows(&codec.form, rows.clone(), &mut comparer.old)?;
            new.encode_rows(&codec.form, rows, &mut comparer.new)?;
            if comparer.new.differing(&comparer.old) != 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn write_state(&mut self, id: Which) -> Result<(), Fault> {
        let ((saved, entry), worlds) = (id.find(self.schema), [self.base, self.world]);
        let (states, spelling) = (worlds.map(|world| &world.states), saved.spelling());
        if let Some(spelling) = spelling {
            let SenderBuffers { comparer, single, entities, .. } = self.buffers;
            spelling.write_delta(Sending {
                states,
                ticks: worlds.map(|world| world.ticks),
                storage: &self.world.storage,
                codec: entry.and_then(Entry::codec),
                out: &mut self.out,
                comparer,
                single,
                entities,
            })?;
        }
        let values = || Some([saved.values(states[0])? as &dyn EncodeRows, saved.values(states[1])?]);
        match states.map(|states| saved.view(states)) {
            [View::Rows(old), View::Rows(new)] => {
                self.write_rows([old, new], values().expect("a row has a value"))
            }
            [View::Pairs(old), View::Pairs(new)] => self.write_pairs([old, new], values()),
            _ if spelling.is_some() => Ok(()),
            _ => {
                let saved = entry.and_then(|entry| entry.saved_in(states[1]));
                self.out.size(saved.iter().len());
                let DeltaWriter { bytes, pass, .. } = &mut self.out;
                saved.map_or(Ok(()), |saved| {
                    saved.write(states[1], &mut |_, payload| pass.run(*bytes, payload))
                })
            }
        }
    }
}

impl Receiver<'_> {
    pub(super) fn read_states(&mut self) -> Result<(), Error> {
        let before = self.world.ticks;
        self.log(Undo::SetTicks(before));
        self.world.ticks = self.input.reader.change(before)?;
        let ticks = self.world.ticks.wrapping_sub(before);
        DELTA_ORDER.into_iter().try_for_each(|at| self.read_state(Which::BuiltIn(at), ticks))?;

        self.buffers.journal.despawned.retain(|&entity| self.world.states.may_be_in_a_set(entity));
        let mut next = self.read_type()?;
        for (at, entry) in self.schema.entries.iter().enumerate().filter(|(_, entry)| entry.state.is_some()) {
            if next == Some(at) {
                self.read_state(Which::Typed(at), ticks)?;
                next = self.read_type()?;
            } else if !self.buffers.journal.despawned.is_empty()
                && let Some(saved) = entry.saved_in(&self.world.states)
            {
                // An honest delta names each set that loses anything, but the world must be sound after any.
                let (id, buffers) = (Which::Typed(at), &mut *self.buffers);
                match saved.view_mut(&mut self.world.states, &self.world.storage) {
                    ViewMut::Value => {}
                    ViewMut::Rows(set, _) => RowEditor { id, set, buffers }.remove_despawned(),
                    ViewMut::Pairs(lists, _) => PairEditor { id, lists, buffers }.remove_despawned(),
                }
                self.buffers.journal.displaced.clear();
            }
        }
        require(next.is_none(), "its resources, events and sets are repeated or out of order")
    }

    /// `ticks` is how far the delta goes forward.
    fn read_state(&mut self, id: Which, ticks: u64) -> Result<(), Error> {
        let ((saved, entry), World { storage, states, .. }) = (id.find(self.schema), &mut *self.world);
        let (input, buffers) = (&mut self.input, &mut *self.buffers);
        let decode: Decode<'_> = &|input, count, stacks| {
            entry.map_or(Ok(()), |entry| entry.read_state_values(input, count, stacks).map(drop))
        };
        if let Some(spelling) = saved.spelling() {
            let ReceiverBuffers { log: UndoLog { steps, aside, .. }, journal, stacks, .. } = buffers;
            spelling.read_delta(Receiving {
                states,
                aside,
                storage,
                ticks,
                despawned: &journal.despawned,
                codec: entry.and_then(Entry::codec),
                input,
                stacks,
                decode,
                explain: &|fault| entry.expect("only a game's value can fail").error(fault),
                note: &mut |note| steps.push(Undo::Own(id, note)),
            })?;
        }
        match (saved.view_mut(states, storage), entry) {
            (ViewMut::Rows(set, marker), _) => RowEditor { id, set, buffers }.read(input, marker, decode),
            (ViewMut::Pairs(lists, marker), _) => {
                let decode = entry.map(|_| decode);
                PairEditor { id, lists, buffers }.read(input, storage.slots(), marker, decode)
            }
            (ViewMut::Value, Some(entry)) if saved.spelling().is_none() => self.read_whole(id, entry),
            (ViewMut::Value, _) => Ok(()),
        }
    }

    /// Loads a value aside, as from a save, and exchanges that with the world's.
    fn read_whole(&mut self, id: Which, entry: &Entry) -> Result<(), Error> {
        let Declaration { typed_kind, saved, .. } = entry.state.as_ref().expect("the delta names its state");
        let (World { storage, states, .. }, aside) = (&mut *self.world, &mut self.buffers.log.aside);
        if self.input.reader.presence()? {
            let mut payload = SectionReader(self.input.reader.bytes);
            let section =
                (typed_kind.read)(typed_kind.tags[0].0, &entry.name, &mut payload).map_err(invalid)?;
            self.input.reader.bytes = payload.0;
            let slots = storage.slots();
            let number = |entity: Entity| slots.get(entity).map(|_| entity.0.index() as usize - 1);
            section
                .check(LiveEntities { count: slots.used(), number: &number }, &entry.name)
                .map_err(invalid)?;
            let values =
                entry.read_state_values(&mut self.input, section.count(), &mut self.buffers.stacks)?;
            let loaded = Loaded::new(&*section, values);
            saved.check(&loaded, states, &self.schema.limits)?;
            saved.install(loaded, aside, storage);
        }
        saved.exchange([states, aside]);
        self.log(Undo::Exchange(id));
        Ok(())
    }
}

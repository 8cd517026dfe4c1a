//! The list of the globals that have changed, and the simplest of them: a resource, which is sent whole.

use super::receiver::Receiver;
use super::sender::Sender;
use super::undo::{GlobalUndo, ListsId, Undo};
use super::wire::require;
use crate::error::Error;
use crate::schema::codec::Fault;
use crate::schema::{Editing, Entry, GlobalOps, ResourceOps};
use crate::storage::Global;

impl Sender<'_> {
    pub(super) fn write_globals(&mut self) -> Result<(), Error> {
        for (at, entry) in self.schema.entries.iter().enumerate() {
            let [old, new] = self.buffers.hashes[at];
            if let Some(ops) = entry.global.as_deref().filter(|_| old != new) {
                self.write_type(at);
                self.write_global(entry, ops).map_err(|fault| entry.error(fault))?;
            }
        }
        self.out.size(0);
        Ok(())
    }

    fn write_global(&mut self, entry: &Entry, ops: &dyn GlobalOps) -> Result<(), Fault> {
        let globals @ [_, global]: [Option<&dyn Global>; 2] =
            [self.base, self.world].map(|world| entry.global_in(world).map(|(_, global)| global));
        match ops.editing() {
            Editing::Resource(_) => {
                self.out.size(global.is_some().into());
                global.map_or(Ok(()), |global| ops.encode(global, self.out.bytes))
            }
            Editing::Events(ops) => self.write_events(ops, globals),
            Editing::Changes(ops) => {
                self.write_changes(ops, global, entry.codec().expect("a tracked type is saved"))
            }
            Editing::Sparse(ops) => self.write_sparse(globals.map(|global| ops.open(global))),
            Editing::Relation(ops) => {
                let [old, new] = globals.map(|global| ops.open(global));
                self.write_lists([old.0, new.0], Some([old.1, new.1]))
            }
        }
    }
}

impl Receiver<'_> {
    /// `ticks` is how far the delta goes forward.
    pub(super) fn read_globals(&mut self, ticks: u64) -> Result<(), Error> {
        self.buffers.journal.despawned.retain(|&entity| self.world.globals.may_be_in_a_set(entity));
        let mut next = self.read_type()?;
        for (at, entry) in self.schema.entries.iter().enumerate() {
            let Some(global_ops) = entry.global.as_deref() else { continue };
            if next == Some(at) {
                match global_ops.editing() {
                    Editing::Resource(ops) => self.read_resource(at, (global_ops, ops))?,
                    Editing::Events(ops) => self.read_events(at, (global_ops, ops), ticks)?,
                    Editing::Changes(ops) => self.read_changes(at, ops)?,
                    Editing::Sparse(ops) => self.read_sparse(at, ops)?,
                    Editing::Relation(_) => self.read_lists(ListsId::Relation(at), Some(entry))?,
                }
                next = self.read_type()?;
            } else if !self.buffers.journal.despawned.is_empty() && entry.global_in(self.world).is_some() {
                // An honest delta names each set that loses anything, but the world must be sound after any.
                match global_ops.editing() {
                    Editing::Sparse(ops) => self.remove_despawned_values(at, ops),
                    Editing::Relation(_) => self.remove_despawned_pairs(ListsId::Relation(at)),
                    Editing::Resource(_) | Editing::Events(_) | Editing::Changes(_) => {}
                }
            }
        }
        require(next.is_none(), "its resources, events and sets are repeated or out of order")
    }

    fn read_resource(
        &mut self,
        at: usize,
        (global_ops, ops): (&dyn GlobalOps, &dyn ResourceOps),
    ) -> Result<(), Error> {
        let (entry, presence) = (&self.schema.entries[at], self.input.reader.size()?);
        require(presence <= 1, "a resource is neither present nor absent")?;
        let (had_value, has_value) = (entry.global_in(self.world).is_some(), presence == 1);
        if has_value {
            if !global_ops.accepts(&self.world.globals) {
                return Err(self.world.unknown_pool(&entry.name));
            }
            self.input.item(entry, &mut self.buffers.stacks)?;
        }
        ops.set_aside(&mut self.world.globals, &mut self.buffers.stacks, has_value);
        self.log(Undo::Global(at, GlobalUndo::PutBack { had_value }));
        match has_value {
            true => ops.fill(&mut self.world.globals, &mut self.buffers.stacks, &self.schema.limits),
            false => Ok(()),
        }
    }
}

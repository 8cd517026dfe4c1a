//! Making and applying a delta, part by part.

use super::buffers::Buffers;
use super::header::{FORMAT, HEADER_BYTES, Header, hash_versions};
use super::receiver::{Receiver, ReceiverBuffers};
use super::sender::{Sender, SenderBuffers};
use super::set_up::SentSetUp;
use super::undo::{Undo, Which};
use crate::error::Error;
use crate::rollback::Checkpoint;
use crate::schema::{Entry, Schema};
use crate::state::{Pools, State};
use crate::support::unwind::Finally;
use crate::tables::Codec;
use crate::value::{DeltaReader, DeltaWriter, Input, Quota, invalid, legacy, require};
use crate::world::World;
use alloc::{format, vec::Vec};

impl Schema {
    /// Replaces a buffer's contents with the difference between a checkpoint and a world. Given that,
    /// [`apply_delta`](Self::apply_delta) turns any world that equals the checkpoint into this one.
    ///
    /// After [`World::track_writes`], it takes time only for what has been written since the capture. The bytes are the
    /// same without, and in each call. The checkpoint can be of any frame, and of any world that has the same entity
    /// pools. Both are borrowed mutably only for their caches.
    ///
    /// The world keeps the buffers that this needs, so it stops allocating once deltas stop growing. Those of one
    /// huge delta, such as a player's first, are freed at once.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyCheckpoint`], [`Error::InvalidPool`] if only one of the two has an entity pool, or as
    /// [`digest`](Self::digest). The buffer is then empty.
    ///
    /// ```
    /// use slotworld::prelude::*;
    ///
    /// let schema = Schema::new().component::<u32>("health");
    /// let (mut world, mut replica) = (World::new(), World::new());
    /// let tree = world.spawn_batch((0..100_000).map(|_| (10_u32,)))[500];
    /// world.track_writes();
    /// replica.track_writes();
    /// schema.load(&mut replica, &schema.save(&world)?)?;
    ///
    /// let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    /// schema.capture(&world, &mut base)?;
    /// *world.get_mut::<u32>(tree).unwrap() -= 1;
    /// schema.delta_into(&mut base, &mut world, &mut delta)?;
    /// assert!(delta.len() < 100);
    ///
    /// schema.apply_delta(&mut replica, &delta)?;
    /// assert_eq!(replica.get::<u32>(tree), Some(&9));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn delta_into(
        &self,
        base: &mut Checkpoint,
        world: &mut World,
        buffer: &mut Vec<u8>,
    ) -> Result<(), Error> {
        buffer.clear();
        base.audit(self)?;
        let (base, mut buffers) = (base.world_mut()?, SenderBuffers::take_from(world));
        let written = self.write_delta(base, world, buffer, &mut buffers);
        buffers.give_back(world, buffer.len());
        written.inspect_err(|_| buffer.clear())
    }

    fn write_delta(
        &self,
        base: &mut World,
        world: &mut World,
        delta: &mut Vec<u8>,
        buffers: &mut SenderBuffers,
    ) -> Result<(), Error> {
        check_pools(&base.states.pools, &world.states.pools)?;
        buffers.numbers.resize(self.entries.len(), None);
        buffers.hashes.resize(self.entries.len(), [None; 2]);
        // The base comes first, since the hashes that the world keeps are often still those of the base.
        let header = Header {
            format: FORMAT,
            base: self
                .digest_beside(base, world, &mut |entry, hash| buffers.hashes[entry][0] = Some(hash))?,
            result: self.digest_noting(world, &mut |entry, hash| buffers.hashes[entry][1] = Some(hash))?,
            versions: hash_versions(self, base),
        };
        buffers
            .is_tagged
            .extend(self.entries.iter().map(|entry| entry.codec().is_some_and(Codec::is_always_tagged)));
        delta.resize(HEADER_BYTES, 0);
        let mut sender =
            Sender { schema: self, base, world, out: DeltaWriter::new(delta), buffers, must_restart: false };
        sender.write_parts()?;
        if sender.must_restart {
            sender.restart();
            sender.write_parts()?;
        }
        // The manifest comes first, but only the parts can tell what it needs.
        let parts = sender.out.bytes.len() - HEADER_BYTES;
        sender.write_manifest();
        sender.write_set_up();
        delta[HEADER_BYTES..].rotate_left(parts);
        header.seal(delta);
        Ok(())
    }

    /// Turns a world that equals a delta's base into its result, exactly: with the same digest, the same
    /// order, and the same handles to come. See [`delta_into`](Self::delta_into).
    ///
    /// After [`World::track_writes`] on the replica, it takes time only for what changes. Observers and watchers see
    /// ordinary changes, and the entities that stay keep their transient components. The replica needs and takes
    /// set-up as in a [`load`](Self::load). A replica that has gone past the base can [`restore`](Self::restore) it
    /// first. One that was loaded from a save with no record of a tracked type's changes is a base with or without such
    /// a record.
    ///
    /// If the sender has rolled back and given a handle to another entity, the replica sees one entity whose values
    /// change. A delta that puts something back into the middle of a list of children, members or edges takes time for
    /// that whole list.
    ///
    /// A replica keeps buffers, which no budget covers and `shrink_to_fit` frees, and a second copy of its events and
    /// tracked changes. When the sender compacts, it frees the same tables, except those that it has reserved.
    ///
    /// # Errors
    ///
    /// [`Error::WrongBase`] if the replica is not the base, [`Error::InvalidDelta`] if the delta is damaged, cut short
    /// or impossible, and [`Error::DeltaVersion`] if it was made with other type versions. As in a load, it can also
    /// have a later format, be past a [limit](crate::Limits), or hold a type or a value that the schema cannot read.
    /// The replica is then unchanged.
    ///
    /// # Panics
    ///
    /// If a user's code does. The replica then has either the old state or the new one.
    ///
    /// ```
    /// use slotworld::{Error, prelude::*};
    ///
    /// let (schema, mut world, mut replica) = (Schema::new(), World::new(), World::new());
    /// let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    /// schema.capture(&world, &mut base)?;
    /// let ship = world.spawn(());
    /// schema.delta_into(&mut base, &mut world, &mut delta)?;
    ///
    /// schema.apply_delta(&mut replica, &delta)?;
    /// assert!(replica.contains(ship));
    /// assert!(matches!(schema.apply_delta(&mut replica, &delta), Err(Error::WrongBase { .. })));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn apply_delta(&self, replica: &mut World, delta: &[u8]) -> Result<(), Error> {
        let (header, body) = Header::open(delta, &self.limits)?;
        replica.inboxes.note_tick(&replica.states, replica.ticks);
        let mut buffers = ReceiverBuffers::take_from(replica);
        let (quota, tagged) = (Quota::new(self.limits, delta.len()), core::mem::take(&mut *buffers.tagged));
        let input = Input { reader: DeltaReader::new(body), quota, tagged };
        let mut receiver = Receiver { schema: self, world: replica, input, buffers: &mut buffers };
        let mut set_up = None;
        let mut checked = receiver.read_manifest(header.format).and_then(|()| {
            if legacy::delta_has_set_up(header.format) {
                set_up = Some(SentSetUp::read(&mut receiver.input.reader, self, receiver.world)?);
            }
            receiver.check_base(&header)
        });
        if checked.as_ref().err().is_none_or(|refusal| receiver.may_be_a_late_start(refusal)) {
            // If this fails, the buffers are dropped, so that a refused delta leaves no memory behind.
            receiver.apply(&header, set_up, core::mem::replace(&mut checked, Ok(())))?;
        }
        *buffers.tagged = receiver.input.tagged;
        buffers.give_back(replica, if checked.is_ok() { delta.len() } else { 0 });
        checked
    }
}

/// Pools are set-up, which no delta can add to a replica or take from it.
fn check_pools(base: &Pools, world: &Pools) -> Result<(), Error> {
    let Some(name) = base.lacking_in(world).or_else(|| world.lacking_in(base)) else { return Ok(()) };
    let reason = format!("only one of a delta's base and its world has `{name}`; add it before the capture");
    Err(Error::InvalidPool { reason })
}

impl Sender<'_> {
    /// Forgets all that has been written, but for which types have tagged values.
    #[cold]
    fn restart(&mut self) {
        self.out.restart(HEADER_BYTES);
        let SenderBuffers { manifest, numbers, arrivals, changed_rows: [_, rows_before], .. } = self.buffers;
        manifest.clear();
        numbers.fill(None);
        arrivals.clear();
        rows_before.clear();
    }

    fn write_parts(&mut self) -> Result<(), Error> {
        self.write_table_list();
        self.write_table_rows();
        self.write_slots();
        self.write_arrivals()?;
        self.write_columns()?;
        self.write_states()
    }
}

impl Receiver<'_> {
    /// The replica's digest, made in the way of the delta's format if that gives one which the delta names.
    fn digest(&mut self, &Header { format, base, result, .. }: &Header) -> Result<u64, Error> {
        let (digest, is_named) =
            (self.schema.digest(self.world)?, |digest: &u64| [base, result].contains(digest));
        let old_mode = legacy::delta_digest_mode(format).filter(|_| !is_named(&digest));
        Ok(old_mode
            .and_then(|mode| self.schema.checksum_in(mode, self.world).ok())
            .filter(is_named)
            .unwrap_or(digest))
    }

    fn check_base(&mut self, header @ &Header { base, result, versions, .. }: &Header) -> Result<(), Error> {
        let found = self.digest(header)?;
        match (found == base, hash_versions(self.schema, self.world) == versions) {
            (true, true) => Ok(()),
            (true, false) => Err(Error::DeltaVersion {
                reason: "the game, or a type that it leaves as it is, has another version here".into(),
            }),
            _ if found == result => {
                Err(Error::WrongBase { base, result, found, advice: "; it has been applied already" })
            }
            (false, true) => {
                let advice =
                    "; load a save of that state, or restore it, and change a replica only by deltas";
                Err(Error::WrongBase { base, result, found, advice })
            }
            (false, false) => {
                Err(Error::WrongBase { base, result, found, advice: ", or else with other type versions" })
            }
        }
    }

    /// The states that a load has filled because its save lacked them, by the positions of their entries.
    fn late_starts(&self) -> impl Iterator<Item = usize> {
        let is_late =
            |entry: &Entry| entry.state.as_ref().is_some_and(|it| self.world.states.has_started_late(it.key));
        self.schema.entries.iter().enumerate().filter(move |(_, entry)| is_late(entry)).map(|(at, _)| at)
    }

    /// The sender may have had those states empty, and a stored replay must play all the same.
    fn may_be_a_late_start(&self, refusal: &Error) -> bool {
        matches!(refusal, Error::WrongBase { result, found, .. } if found != result)
            && self.late_starts().next().is_some()
    }

    #[cold]
    fn take_back_late_starts(&mut self) {
        for id in Vec::from_iter(self.late_starts().map(Which::Typed)) {
            let late = self.buffers.log.late_starts.get_or_insert_default();
            id.find(self.schema).0.exchange([&mut self.world.states, late]);
            self.log(Undo::StartLate(id));
        }
    }

    /// Makes all the edits or none, even if a user's code panics. `base` is the result of `check_base`.
    fn apply(
        &mut self,
        header: &Header,
        set_up: Option<SentSetUp<'_>>,
        base: Result<(), Error>,
    ) -> Result<(), Error> {
        self.buffers.journal.begin(&self.world.storage);
        let mut receiver = Finally::new(&mut *self, |receiver| receiver.undo());
        if let Err(refusal) = base {
            receiver.take_back_late_starts();
            receiver.check_base(header).map_err(|_| refusal)?;
        }
        receiver.read_parts()?;
        require(receiver.input.reader.bytes.is_empty(), "bytes follow its last part")?;
        let found = receiver.digest(header)?;
        if found != header.result {
            return Err(invalid(format_args!(
                "it gives the state with digest {found:016x}, not {:016x}; it has been changed, or one of its values \
                 does not read back as it was written",
                header.result
            )));
        }
        receiver.cancel();

        self.editor().commit();
        self.schema.allow_both_kinds(self.world);
        set_up.into_iter().for_each(|set_up| set_up.give_to(self.schema, self.world));
        let World { storage, states, .. } = self.world;
        if !states.hierarchy.is_empty() {
            states.hierarchy.prepare(storage);
        }
        states.forget_late_starts();
        // The records that were taken back had their room with them. If this fails, the world takes room as it needs
        // to.
        let late_starts = self.buffers.log.late_starts.take();
        let _ = if late_starts.is_some() { states.fit(storage) } else { states.fit_doomed() };
        if states.tracks_writes {
            self.world.tend_stamps();
        }
        self.buffers.log.drop_old_values(self.schema);
        Ok(())
    }

    fn read_parts(&mut self) -> Result<(), Error> {
        let tables = self.read_table_list()?;
        self.read_table_rows(tables)?;
        self.read_slots()?;
        self.read_arrivals()?;
        self.arrange_tables(tables)?;
        self.read_columns()?;
        self.read_states()
    }
}

//! Writing the sections of a save, to bytes or to a checksum. docs/file-format.md has the layout.

use super::layout::{
    COLUMN, FEATURES, Features, LIFETIMES, MAGIC, POOL, TABLE, TREE, TYPES, Tag, WORLD, global_tag,
    integrity_check,
};
use super::model::{Document, Encoded, WorldDoc};
use crate::handle::{Entity, Key};
use crate::schema::codec::{Fault, Output, encode, encode_slice};
use crate::schema::{GlobalHeader, SavedKind};
use crate::storage::EdgeLists;
use crate::support::sequence::Sequence;
use crate::world::{Attached, AttachedDoc};
use alloc::vec::Vec;
use core::hash::Hasher;
use serde::Serialize;
use twox_hash::xxhash3_64::{DEFAULT_SECRET_LENGTH, RawHasher, SecretBuffer};

/// A checksum takes each section's tag and payload, and leaves out the manifest.
pub(crate) enum Writer<'a> {
    Bytes(&'a mut Vec<u8>),
    Checksum(&'a mut RawHasher<&'static [u8; DEFAULT_SECRET_LENGTH]>),
}

impl Output for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) {
        match self {
            Self::Bytes(buffer) => buffer.extend_from_slice(bytes),
            Self::Checksum(hash) => hash.write(bytes),
        }
    }

    fn buffer(&mut self) -> Option<&mut Vec<u8>> {
        match self {
            Self::Bytes(buffer) => Some(buffer),
            Self::Checksum(_) => None,
        }
    }
}

impl<'a> Writer<'a> {
    /// Starts a save in an emptied buffer. Each type is its name, kind, version and shape.
    pub(crate) fn start<'t, I: Iterator<Item = (&'t str, SavedKind, u32, &'t str)>>(
        buffer: &'a mut Vec<u8>,
        format: u32,
        features: Features,
        types: impl Fn() -> I,
    ) -> Self {
        buffer.clear();
        buffer.extend_from_slice(MAGIC);
        buffer.extend_from_slice(&format.to_le_bytes());
        let mut writer = Self::Bytes(buffer);
        if format > 1 {
            writer.plain(FEATURES, &Sequence(|| features.names()));
        }
        let types = || types().map(|(name, kind, version, shape)| (name, kind as u8, version, shape));
        writer.plain(TYPES, &Sequence(types));
        writer
    }

    fn section<T>(&mut self, tag: Tag, payload: impl FnOnce(&mut Self) -> T) -> T {
        self.write(tag);
        let Self::Bytes(buffer) = self else { return payload(self) };
        buffer.extend_from_slice(&[0; 8]);
        let start = buffer.len();
        let result = payload(self);
        if let Self::Bytes(buffer) = self {
            let len = (buffer.len() - start) as u64;
            buffer[start - 8..start].copy_from_slice(&len.to_le_bytes());
        }
        result
    }

    fn plain(&mut self, tag: Tag, payload: &impl Serialize) {
        self.section(tag, |output| encode(payload, output)).expect("the library's own types always encode");
    }

    /// A section of a name followed by a game's values.
    pub(crate) fn values(
        &mut self,
        tag: Tag,
        name: &str,
        values: impl FnOnce(&mut dyn Output) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.section(tag, |output| {
            // A name is written for each column, and an encoder would clear a whole stage for it.
            output.write(&(name.len() as u64).to_le_bytes());
            output.write(name.as_bytes());
            values(output)
        })
    }

    pub(crate) fn world<F: Iterator<Item = Key>, R: Iterator<Item = u32>>(
        &mut self,
        ticks: u64,
        free: impl Fn() -> F,
        retired: impl Fn() -> R,
    ) {
        self.plain(WORLD, &(ticks, Sequence(free), Sequence(retired)));
    }

    pub(crate) fn table(&mut self, enabled: usize, entities: &[Entity]) {
        let written = self.section(TABLE, |output| {
            encode(&(enabled, entities.len()), output).and_then(|()| encode_slice(entities, output))
        });
        written.expect("the library's own types always encode");
    }

    /// Writes a world's attached state, which ends the save.
    pub(crate) fn attached(mut self, Attached { hierarchy, lifetimes, pools, .. }: &Attached) {
        for pool in &pools.list {
            self.pool(pool.name(), pool.limiter.usage.limit, || pools.members(pool));
        }
        self.finish(|| hierarchy.links(), || lifetimes.iter());
    }

    fn pool<M: Iterator<Item = Entity>>(&mut self, name: &str, limit: usize, members: impl Fn() -> M) {
        self.plain(POOL, &(name, limit, Sequence(members)));
    }

    /// Writes the last sections, and the integrity check of a save.
    fn finish<T: Iterator<Item = (Entity, Entity)>, L: Iterator<Item = (Entity, u32)>>(
        mut self,
        links: impl Fn() -> T,
        lifetimes: impl Fn() -> L,
    ) {
        self.plain(TREE, &Sequence(links));
        self.plain(LIFETIMES, &Sequence(lifetimes));
        if let Self::Bytes(buffer) = self {
            buffer.extend_from_slice(&integrity_check(buffer));
        }
    }
}

/// The checksum of the sections that `write` writes.
pub(crate) fn checksum<E>(write: impl FnOnce(Writer<'_>) -> Result<(), E>) -> Result<u64, E> {
    let mut hash = RawHasher::new(SecretBuffer::default());
    write(Writer::Checksum(&mut hash))?;
    Ok(hash.finish())
}

impl Document<'_> {
    /// Columns and globals must be in the order of the manifest, and that in order of name.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut out = Writer::start(&mut bytes, self.format, self.features(), || {
            self.types.iter().map(|it| (&*it.name, it.kind, it.version, &*it.shape))
        });
        if let Some(WorldDoc { ticks, free, retired }) = &self.world {
            out.world(*ticks, || free.iter().copied(), || retired.iter().copied());
        }
        let values = |out: &mut Writer<'_>, tag, header: &GlobalHeader, values: &Encoded<'_>| {
            let written = out.values(tag, &self.types[values.declared].name, |output| {
                match header {
                    GlobalHeader::Resource => {}
                    GlobalHeader::Events { kept, ready, pending } => {
                        if !kept.is_empty() {
                            encode(&(kept.dropped, &kept.ticks), output)?;
                        }
                        encode(&(ready, pending), output)?;
                    }
                    GlobalHeader::Sparse(entities) => encode(entities, output)?,
                    GlobalHeader::Relation(EdgeLists { edges, by_target }) => {
                        encode(
                            &(edges, Sequence(|| by_target.iter().map(|&at| edges[at as usize].0))),
                            output,
                        )?;
                    }
                    GlobalHeader::Changes(lists) => encode(&lists.all(), output)?,
                }
                output.write(&values.bytes);
                Ok(())
            });
            written.expect("the library's own types always encode");
        };
        for table in &self.tables {
            out.table(table.enabled, &table.entities);
            table.columns.iter().for_each(|column| values(&mut out, COLUMN, &GlobalHeader::Resource, column));
        }
        for (header, global) in &self.globals {
            values(&mut out, global_tag(header.section()), header, global);
        }
        let AttachedDoc { pools, links, lifetimes } = &self.attached;
        for pool in pools {
            out.pool(&pool.name, pool.limit, || pool.members.iter().copied());
        }
        out.finish(|| links.iter().copied(), || lifetimes.iter().copied());
        bytes
    }
}

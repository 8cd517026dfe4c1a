//! Writing the sections of a save, to bytes or to a checksum. docs/file-format.md has the layout.

use super::codec::{Fault, Sink, encode};
use super::document::SavedKind;
use crate::handle::{Entity, Key};
use crate::sequence::Sequence;
use alloc::vec::Vec;
use core::hash::Hasher;
use serde::Serialize;
use twox_hash::XxHash3_64;
use twox_hash::xxhash3_64::{DEFAULT_SECRET_LENGTH, RawHasher, SecretBuffer};

pub(super) const MAGIC: &[u8; 8] = b"SLOTWRLD";
pub(super) const FORMAT: u32 = 1;

pub(super) type Tag = &'static [u8; 4];

pub(super) const TYPES: Tag = b"TYPE";
pub(super) const WORLD: Tag = b"WRLD";
pub(super) const TABLE: Tag = b"TABL";
pub(super) const COLUMN: Tag = b"COLM";
pub(super) const RESOURCE: Tag = b"RSRC";
pub(super) const EVENTS: Tag = b"EVNT";
pub(super) const CHANGES: Tag = b"CHNG";
pub(super) const POOL: Tag = b"POOL";
pub(super) const TREE: Tag = b"TREE";
pub(super) const LIFETIMES: Tag = b"LIFE";

/// A checksum takes each section's tag and payload, and leaves out the manifest.
pub(super) enum Writer<'a> {
    Bytes(&'a mut Vec<u8>),
    Checksum(&'a mut RawHasher<&'static [u8; DEFAULT_SECRET_LENGTH]>),
}

impl Sink for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) {
        match self {
            Self::Bytes(buffer) => buffer.extend_from_slice(bytes),
            Self::Checksum(hash) => hash.write(bytes),
        }
    }
}

impl<'a> Writer<'a> {
    /// Starts a save in an emptied buffer. Each type is its name, kind, version and shape.
    pub(super) fn start<'t, I: Iterator<Item = (&'t str, SavedKind, u32, &'t str)>>(
        buffer: &'a mut Vec<u8>,
        types: impl Fn() -> I,
    ) -> Self {
        buffer.clear();
        buffer.extend_from_slice(MAGIC);
        buffer.extend_from_slice(&FORMAT.to_le_bytes());
        let mut writer = Self::Bytes(buffer);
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
        self.section(tag, |sink| encode(payload, sink)).expect("the library's own types always encode");
    }

    /// A section of a name followed by a game's values.
    pub(super) fn values(
        &mut self,
        tag: Tag,
        name: &str,
        values: impl FnOnce(&mut dyn Sink) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.section(tag, |sink| encode(name, sink).and_then(|()| values(sink)))
    }

    pub(super) fn world<F: Iterator<Item = Key>, R: Iterator<Item = u32>>(
        &mut self,
        ticks: u64,
        free: impl Fn() -> F,
        retired: impl Fn() -> R,
    ) {
        self.plain(WORLD, &(ticks, Sequence(free), Sequence(retired)));
    }

    pub(super) fn table(&mut self, enabled: usize, entities: &[Entity]) {
        self.plain(TABLE, &(enabled, Sequence(|| entities.iter())));
    }

    pub(super) fn pool<M: Iterator<Item = Entity>>(
        &mut self,
        name: &str,
        limit: usize,
        members: impl Fn() -> M,
    ) {
        self.plain(POOL, &(name, limit, Sequence(members)));
    }

    /// Writes the last sections, and the integrity check of a save.
    pub(super) fn finish<T: Iterator<Item = (Entity, Entity)>, L: Iterator<Item = (Entity, u32)>>(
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

/// The tag of the section that holds a kind's cell.
pub(super) fn cell_tag(kind: SavedKind) -> Tag {
    match kind.role() {
        SavedKind::Component => CHANGES,
        SavedKind::Event => EVENTS,
        _ => RESOURCE,
    }
}

pub(super) fn integrity_check(bytes: &[u8]) -> [u8; 8] {
    XxHash3_64::oneshot(bytes).to_le_bytes()
}

/// The checksum of the sections that `write` writes.
pub(super) fn checksum<E>(write: impl FnOnce(Writer<'_>) -> Result<(), E>) -> Result<u64, E> {
    let mut hash = RawHasher::new(SecretBuffer::default());
    write(Writer::Checksum(&mut hash))?;
    Ok(hash.finish())
}

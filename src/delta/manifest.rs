//! The types that a delta names, and checking that a schema has them as they were.

use super::receiver::Receiver;
use super::sender::Sender;
use super::wire::{invalid, require};
use crate::error::Error;
use crate::schema::codec::Hasher;
use crate::schema::{Entry, FULL_SHAPES, Matched, Schema};
use crate::support::name::Quoted;
use crate::world::World;
use alloc::{format, string::ToString};

fn is_in_use(entry: &Entry, world: &World) -> bool {
    entry.store_in_use(world).is_some() || entry.global_in(world).is_some()
}

/// A hash of the versions of the types that a world has. A digest leaves versions out, and a manifest has only the
/// types that have changed.
pub(super) fn hash_versions(schema: &Schema, world: &World) -> u64 {
    let mut hasher = Hasher::new();
    let raised = schema.entries.iter().filter(|entry| entry.version != 1 && is_in_use(entry, world));
    raised.for_each(|entry| hasher.put((&entry.name, entry.version)));
    hasher.take_hash()
}

impl Sender<'_> {
    /// Starts an item of a list with the type of the entry at this position.
    pub(super) fn write_type(&mut self, entry: usize) {
        let (numbers, manifest) = (&mut self.buffers.numbers, &mut self.buffers.manifest);
        self.out.size(
            1 + *numbers[entry].get_or_insert_with(|| {
                manifest.push(entry);
                manifest.len() - 1
            }),
        );
    }

    pub(super) fn write_manifest(&mut self) {
        self.out.size(self.buffers.manifest.len());
        for entry in self.buffers.manifest.iter().map(|&at| &self.schema.entries[at]) {
            let (name, kind, version, shape) = entry.declared(FULL_SHAPES);
            self.out.text(name);
            self.out.size(kind as usize);
            self.out.number(version.into());
            // The save or the delta that brought a type to the replica has had its shape checked.
            self.out.text(if is_in_use(entry, self.base) { "" } else { shape });
        }
    }
}

impl Receiver<'_> {
    pub(super) fn read_manifest(&mut self) -> Result<(), Error> {
        let reader = &mut self.input.reader;
        let count = reader.count()?;
        for _ in 0..count {
            let (name, kind, version, shape) =
                (reader.text()?, reader.size()?, reader.small()?, reader.text()?);
            let at = self.schema.position(name).filter(|&at| self.schema.entries[at].kind as usize == kind);
            let at = at.ok_or_else(|| unknown(self.schema, name, kind))?;
            let entry = &self.schema.entries[at];
            if version != entry.version {
                let reason =
                    format!("`{name}` is at version {version} there, and at version {} here", entry.version);
                return Err(Error::DeltaVersion { reason });
            }
            if !shape.is_empty() {
                let mut checked =
                    Matched::new(entry, version)?.check_shape(shape, FULL_SHAPES, &[], self.input.quota);
                if let Err(Error::ShapeChanged { current, explanation, .. }) = &mut checked {
                    *explanation =
                        format!("is {current} here; both sides of a delta need the same types").into();
                }
                checked?;
            }
            self.buffers.manifest.push(at);
            require(self.buffers.manifest.len() <= self.schema.entries.len(), "it names a type twice")?;
        }
        Ok(())
    }

    /// The position of the entry of the type that an item starts with, or `None` at the end of the list.
    pub(super) fn read_type(&mut self) -> Result<Option<usize>, Error> {
        let entry = |number: usize| self.buffers.manifest.get(number).copied();
        let number = self.input.reader.item()?;
        number.map(|number| entry(number).ok_or_else(|| invalid("a type is not in its manifest"))).transpose()
    }
}

#[cold]
fn unknown(schema: &Schema, name: &str, kind: usize) -> Error {
    let known =
        schema.entries.iter().filter(|entry| entry.kind as usize == kind).map(|entry| entry.name.clone());
    let advice = "; to apply a delta, declare or `define` each of its types as its maker did";
    Error::UnknownName { name: Quoted(name).to_string(), known: known.collect(), advice }
}

//! What frames the parts of a delta: its header, the manifest of the types that it names, and its integrity check.

use super::receiver::Receiver;
use super::sender::Sender;
use crate::error::Error;
use crate::save::{FORMAT as SAVE_FORMAT, MAGIC as SAVE_MAGIC, integrity_check};
use crate::schema::{Matched, Schema};
use crate::support::name::Quoted;
use crate::value::{Hasher, Limits, Mode, invalid, legacy, require, within};
use crate::world::World;
use alloc::{format, string::ToString, vec::Vec};
use core::cmp::Ordering;

const MAGIC: &[u8; 8] = b"SLOTDLTA";
/// The only format that is written.
pub(super) const FORMAT: u32 = 2;

/// The magic number, the format, the length and the fields of a [`Header`].
pub(super) const HEADER_BYTES: usize = 8 + 4 + 4 * 8;

/// Makes the length in a delta's header its real one. Bytes that do not start as a delta does stay as they are.
pub(crate) fn correct_length(delta: &mut [u8]) {
    let len = delta.len() as u64;
    if delta.starts_with(MAGIC)
        && let Some(field) = delta.get_mut(12..20)
    {
        field.copy_from_slice(&len.to_le_bytes());
    }
}

pub(super) struct Header {
    pub(super) format: u32,
    /// The digest of the state that the delta changes.
    pub(super) base: u64,
    /// The digest of the state that it gives.
    pub(super) result: u64,
    /// A hash of the versions of the types that the base has.
    pub(super) versions: u64,
}

impl Header {
    /// Completes a delta that starts with room for its header.
    pub(super) fn seal(&self, delta: &mut Vec<u8>) {
        let fields = [delta.len() as u64 + 8, self.base, self.result, self.versions].map(u64::to_le_bytes);
        delta[..8].copy_from_slice(MAGIC);
        delta[8..12].copy_from_slice(&FORMAT.to_le_bytes());
        delta[12..HEADER_BYTES].copy_from_slice(fields.as_flattened());
        delta.extend(integrity_check(delta));
    }

    /// Checks that a delta is whole, and gives its header and what lies between that and the check.
    pub(super) fn open<'a>(delta: &'a [u8], limits: &Limits) -> Result<(Self, &'a [u8]), Error> {
        let len = delta.len() as u64;
        if delta.starts_with(SAVE_MAGIC) {
            return Err(invalid("it is a save and not a delta; use `load`"));
        }
        if !delta.starts_with(MAGIC) && !MAGIC.starts_with(delta) {
            return Err(invalid("the magic number is missing, so it is damaged or is not a delta"));
        }
        within(len, limits.bytes, "bytes")?;
        let Some((sealed, check)) =
            delta.split_last_chunk().filter(|(sealed, _)| sealed.len() >= HEADER_BYTES)
        else {
            return Err(invalid(format_args!("it is cut short, at {len} bytes")));
        };
        let field = |at: usize| u64::from_le_bytes(core::array::from_fn(|byte| sealed[at + byte]));
        let (format, full) = (field(8) as u32, field(12));
        // Every later format is to keep the check, so that damage is never taken for a later release.
        if integrity_check(sealed) != *check {
            return Err(match len.cmp(&full) {
                Ordering::Less => {
                    invalid(format_args!("it is cut short, at {len} of {full} bytes, or damaged"))
                }
                Ordering::Equal => invalid("it is damaged: its integrity check fails"),
                Ordering::Greater => invalid(format_args!(
                    "it is damaged, or has been added to: it has {len} bytes and not {full}"
                )),
            });
        }
        match format {
            1..=FORMAT if len == full => Ok((
                Self { format, base: field(20), result: field(28), versions: field(36) },
                &sealed[HEADER_BYTES..],
            )),
            ..=FORMAT => Err(invalid("its header has the wrong format version or length")),
            _ => Err(Error::NewerFormat { version: format }),
        }
    }
}

/// A hash of the versions of the game and of the types that a world has. A digest leaves versions out, and a manifest
/// has only the types that have changed.
pub(super) fn hash_versions(schema: &Schema, world: &World) -> u64 {
    let mut hasher = Hasher::new(Mode::Plain);
    let raised = schema.entries.iter().filter(|entry| entry.version != 1 && entry.is_used_in(world));
    raised.for_each(|entry| hasher.put((&entry.name, entry.version)));
    Some(schema.game.version())
        .filter(|&version| version != 1)
        .into_iter()
        .for_each(|it| hasher.put(("", it)));
    hasher.take_hash()
}

impl Sender<'_> {
    /// Puts the type of the entry at this position in the manifest, and gives its number there.
    pub(super) fn name_type(&mut self, entry: usize) -> usize {
        let (numbers, manifest) = (&mut self.buffers.numbers, &mut self.buffers.manifest);
        *numbers[entry].get_or_insert_with(|| {
            manifest.push(entry);
            manifest.len() - 1
        })
    }

    /// Starts an item of a list with that type.
    pub(super) fn write_type(&mut self, entry: usize) {
        let number = self.name_type(entry);
        self.out.size(1 + number);
    }

    pub(super) fn write_manifest(&mut self) {
        // No delta needs a feature yet.
        self.out.size(0);
        self.out.size(self.buffers.manifest.len());
        for (at, entry) in self.buffers.manifest.iter().map(|&at| (at, &self.schema.entries[at])) {
            let (name, kind, version, shape) = entry.declared();
            self.out.text(name);
            self.out.size(kind as usize);
            self.out.number(version.into());
            // The save or the delta that brought a type to the replica has had its shape checked.
            self.out.text(if entry.is_used_in(self.base) { "" } else { shape });
            self.out.size(self.buffers.is_tagged[at].into());
        }
    }
}

impl Receiver<'_> {
    pub(super) fn read_manifest(&mut self, format: u32) -> Result<(), Error> {
        let reader = &mut self.input.reader;
        if legacy::delta_marks_lists(format) && reader.count()? > 0 {
            return Err(Error::UnsupportedFeature { feature: reader.text()?.into() });
        }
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
            if entry
                .codec()
                .is_some_and(|it| !shape.is_empty() && it.shape().reads(shape, SAVE_FORMAT).is_err())
            {
                let cause = "both sides of a delta need the same types";
                return Err(Matched::new(entry, version)?.shape_changed(shape, cause));
            }
            if legacy::delta_marks_lists(format) && reader.flag("a list is neither plain nor tagged")? {
                self.input.tagged.push(entry.key);
            }
            self.buffers.manifest.push(at);
            require(self.buffers.manifest.len() <= self.schema.entries.len(), "it names a type twice")?;
        }
        self.input.tagged.sort_unstable();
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

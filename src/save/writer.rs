//! Writing the sections of a save. docs/file-format.md has the layout.

use super::document::{Document, Encoded, Fact, StateDoc, WorldDoc};
use super::layout::{
    COLUMN, FEATURES, FORMAT, Features, GAME, MAGIC, SET_UP, TABLE, TYPES, WORLD, integrity_check,
};
use crate::handle::{Entity, Key};
use crate::state::SavedKind;
use crate::support::sequence::Sequence;
use crate::value::{Fault, Form, Output, Payload, Sections, Tag, encode, encode_entities};
use alloc::vec::Vec;
use serde::Serialize;

pub(super) struct Writer<'a>(&'a mut Vec<u8>);

const OWN: &str = "the library's own types always encode";

impl<'a> Writer<'a> {
    /// Starts a save in an emptied buffer. Each type is its name, kind, version and shape.
    pub(super) fn start<'t, I: Iterator<Item = (&'t str, SavedKind, u32, &'t str)>>(
        buffer: &'a mut Vec<u8>,
        features: Features,
        types: impl Fn() -> I,
    ) -> Self {
        buffer.clear();
        buffer.extend_from_slice(MAGIC);
        buffer.extend_from_slice(&FORMAT.to_le_bytes());
        let mut writer = Self(buffer);
        writer.plain(FEATURES, &Sequence(|| features.names()));
        let types = || types().map(|(name, kind, version, shape)| (name, kind as u8, version, shape));
        writer.plain(TYPES, &Sequence(types));
        writer
    }

    pub(super) fn game_version(&mut self, version: u32) {
        if version > 1 {
            self.plain(GAME, &version);
        }
    }

    pub(super) fn set_up<'f, I: Iterator<Item = Fact<&'f str>>>(&mut self, facts: impl Fn() -> I) {
        self.plain(
            SET_UP,
            &Sequence(|| facts().map(|(name, setting, number)| (name, setting.name(), number))),
        );
    }

    pub(super) fn world<F: Iterator<Item = Key>, R: Iterator<Item = u32>>(
        &mut self,
        ticks: u64,
        free: impl Fn() -> F,
        retired: impl Fn() -> R,
    ) {
        self.plain(WORLD, &(ticks, Sequence(free), Sequence(retired)));
    }

    fn section(
        &mut self,
        tag: Tag,
        write: impl FnOnce(&mut Vec<u8>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.0.extend_from_slice(tag);
        self.0.extend_from_slice(&[0; 8]);
        let start = self.0.len();
        write(self.0)?;
        let len = (self.0.len() - start) as u64;
        self.0[start - 8..start].copy_from_slice(&len.to_le_bytes());
        Ok(())
    }

    /// Writes a section that holds values of the type with this name. `write` says whether they are a tagged list.
    pub(super) fn named(
        &mut self,
        tag: Tag,
        name: &str,
        write: impl FnOnce(&mut Vec<u8>) -> Result<bool, Fault>,
    ) -> Result<(), Fault> {
        self.section(tag, |bytes| {
            // A name is written for each column, and an encoder would clear a whole stage for it.
            bytes.extend_from_slice(&(name.len() as u64).to_le_bytes());
            bytes.extend_from_slice(name.as_bytes());
            let mark = bytes.len();
            bytes.push(0);
            write(bytes).map(|is_tagged| bytes[mark] = is_tagged.into())
        })
    }

    /// Writes a section that holds none of the game's values.
    fn own(&mut self, tag: Tag, payload: Payload<'_>) {
        self.section(tag, |bytes| Form::write_list(None, bytes, payload).map(drop)).expect(OWN);
    }

    fn plain(&mut self, tag: Tag, payload: &impl Serialize) {
        self.own(tag, &|out| encode(payload, out));
    }

    pub(super) fn table(&mut self, enabled: usize, entities: &[Entity]) {
        let written = self.section(TABLE, |bytes| {
            bytes.extend_from_slice(
                [enabled, entities.len()].map(|count| (count as u64).to_le_bytes()).as_flattened(),
            );
            encode_entities(entities, bytes);
            Ok(())
        });
        written.expect(OWN);
    }

    /// Writes the sections of the built-in kinds, which `write` gives, and then the integrity check.
    pub(super) fn finish(mut self, write: impl FnOnce(Sections<'_>) -> Result<(), Fault>) {
        let written = write(&mut |tag, payload| {
            self.own(tag, payload);
            Ok(())
        });
        written.expect(OWN);
        self.0.extend_from_slice(&integrity_check(self.0));
    }
}

impl Document<'_> {
    /// Its shapes must be those of today's format. Columns and states must be in the order of the manifest, and that in
    /// order of name.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut out = Writer::start(&mut bytes, self.features(), || {
            self.types.iter().map(|it| (&*it.name, it.kind, it.version, &*it.shape))
        });
        out.game_version(self.game_version);
        if let Some(facts) = &self.set_up {
            out.set_up(|| facts.iter().map(|(name, setting, number)| (&**name, *setting, *number)));
        }
        if let Some(WorldDoc { ticks, free, retired }) = &self.world {
            out.world(*ticks, || free.iter().copied(), || retired.iter().copied());
        }
        let write = |out: &mut Writer<'_>, tag, before: Payload<'_>, values: &Encoded<'_>| {
            let name = &self.types[values.declared].name;
            out.named(tag, name, |bytes| {
                Form::write_list(None, bytes, &|out| before(out).map(|()| out.write(&values.bytes)))?;
                Ok(values.is_tagged)
            })
        };
        for table in &self.tables {
            out.table(table.enabled, &table.entities);
            table.columns.iter().for_each(|column| write(&mut out, COLUMN, &|_| Ok(()), column).expect(OWN));
        }
        for StateDoc { section, values, .. } in &self.states {
            section.write(&mut |tag, before| write(&mut out, tag, before, values)).expect(OWN);
        }
        out.finish(|sections| self.built_in.iter().try_for_each(|section| section.write(sections)));
        bytes
    }
}

//! The sender's set-up, which each delta carries so that a replica that lacks it does not go on to play differently.

use super::sender::Sender;
use crate::error::Error;
use crate::schema::{Entry, Schema};
use crate::state::{SetUp, Setting};
use crate::value::DeltaReader;
use crate::world::World;
use alloc::format;

impl Sender<'_> {
    pub(super) fn write_set_up(&mut self) {
        let (states, entries) = (&self.world.states, self.schema.entries.iter());
        let set_ups = entries.filter_map(|entry| Some((entry, entry.state.as_ref()?.saved.set_up(states))));
        // A replica has its own pools, or none that the delta could fill.
        for (entry, set_up) in set_ups.map(|(entry, set_up)| (entry, set_up.with(Setting::Limit, None))) {
            for (setting, number) in set_up.iter() {
                self.out.size(1 + setting as usize);
                self.out.number(number.into());
                self.out.text(&entry.name);
            }
        }
        self.out.size(0);
    }
}

/// The bytes of that part, which have been checked.
#[derive(Clone, Copy)]
pub(super) struct SentSetUp<'a>(&'a [u8]);

fn next_setting<'a>(reader: &mut DeltaReader<'a>) -> Result<Option<(&'a str, Setting, u32)>, Error> {
    let Some(position) = reader.item()? else { return Ok(None) };
    let unknown = || Error::UnsupportedFeature { feature: format!("setting {}", position + 1) };
    let (setting, number) = (*Setting::ALL.get(position).ok_or_else(unknown)?, reader.small()?);
    Ok(Some((reader.text()?, setting, number)))
}

impl<'a> SentSetUp<'a> {
    /// Reads it, and fails if the replica lacks some of it that it cannot take.
    pub(super) fn read(
        reader: &mut DeltaReader<'a>,
        schema: &Schema,
        replica: &World,
    ) -> Result<Self, Error> {
        let sent = Self(reader.bytes);
        while let Some((name, setting, number)) = next_setting(reader)? {
            let check = |entry| {
                schema.check_set_up(entry, SetUp::default().with(setting, Some(number)), &replica.states)
            };
            schema.entry(name).map_or(Ok(()), check)?;
        }
        Ok(sent)
    }

    /// Gives it to each state that the replica has said nothing about.
    pub(super) fn give_to(self, schema: &Schema, replica: &mut World) {
        let mut reader = DeltaReader::new(self.0);
        let mut settings = core::iter::from_fn(|| next_setting(&mut reader).ok()?).fuse().peekable();
        for entry @ Entry { name, .. } in schema.entries.iter() {
            let mut set_up = SetUp::default();
            while let Some((of, setting, number)) = settings.next_if(|(of, ..)| *of <= &**name) {
                set_up = if of == name { set_up.with(setting, Some(number)) } else { set_up };
            }
            entry.offer_set_up(set_up, &mut replica.states);
        }
    }
}

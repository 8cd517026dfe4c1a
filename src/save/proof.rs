//! Reading a new save back, to be sure that a load will take it.

use super::document::Document;
use super::validation::SavedEntities;
use super::values::ValueReader;
use crate::error::Error;
use crate::schema::Schema;
use crate::value::Limits;
use crate::world::World;
use alloc::vec::Vec;

impl Schema {
    /// Reads a save as a load would, and checks that its values encode again as they were.
    /// `input_len` is the size of the text that it was made from.
    pub(crate) fn prove(&self, bytes: &[u8], input_len: usize) -> Result<(), Error> {
        let document = Document::parse(bytes, &self.limits)?;
        SavedEntities::validate(&document)?;
        ValueReader::new(self, &document, self.limits).prove(input_len)
    }

    /// The same for a save that was written from a world just now, which no limit refuses.
    pub(super) fn prove_own(&self, bytes: &[u8]) -> Result<(), Error> {
        let document = Document::parse(bytes, &Limits::OWN_VALUES)?;
        SavedEntities::validate(&document)?;
        ValueReader::new(self, &document, self.limits.for_saving()).prove_own()
    }

    /// Fails if the world's save is past a limit, so that a load into this world would refuse it.
    pub(crate) fn check_limits(&self, world: &World) -> Result<(), Error> {
        let mut bytes = Vec::new();
        self.save_into(world, &mut bytes)?;
        let document = Document::parse(&bytes, &self.limits)?;
        let mut reader = ValueReader::new(self, &document, self.limits);
        reader.world = Some(world);
        reader.tables()?;
        reader.states(|_| true).map(drop)
    }
}

//! Adopting saves and texts.

use super::survey::{Found, Survey};
use crate::error::Error;
use crate::save::{Document, SavedEntities, refusal};
use crate::schema::Schema;
use crate::value::within;
use alloc::{string::String, vec::Vec};
use serde::Deserializer;

impl Schema {
    /// Defines each type that a save has and the schema lacks, of any kind, and gives their names in order. The save
    /// then loads, and later saves keep those types' values, so a player can remove a mod and add it again. With an
    /// empty schema, this opens any save with none of its game's code. It also takes a [text](Self::to_text) in JSON.
    ///
    /// A name of your own in the result is a type that you have forgotten to declare as [`renamed`](Self::renamed) or
    /// [`dropped`](Self::dropped). Declare and define your own types first, since an adopted name cannot be given
    /// another version or shape. For the same reason, adopt each save into a fresh clone of the game's schema.
    ///
    /// The values can be reached [by name](Self::get). An entity pool of the save that a world lacks is made by the
    /// load, with no components, so add your own pools first. An adopted change record stays as it was saved.
    ///
    /// An adopted type has only the save to go by:
    ///
    /// - Of a field's names, it shows the one that sorts first.
    /// - A value that the save has as plain stays plain, and so keeps its digest. `set` reads a value in the form of
    ///   the one that it replaces, so it needs every field where that is plain or absent.
    /// - A JSON text that has no `shapes`, or a value that its shape does not describe, such as a UUID, gives the shape
    ///   `any`. Each string in it that looks like a handle then counts as an entity. Other formats refuse such a value,
    ///   and RON also a variant or a newtype. Nor does it go from an adopted save into a text that its Rust type can
    ///   read.
    /// - A `PoolId` is a plain number, as in any run-time type, which `renamed_pool` does not change.
    ///
    /// # Errors
    ///
    /// If the save is damaged or past a [limit](crate::Limits). [`Error::InvalidShape`] if a shape does not
    /// describe its values. The schema is then unchanged.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let (game, modded) = (Schema::new().component::<u32>("hp"), Schema::new().sparse::<u8>("curse"));
    /// let mut with_mod = game.clone();
    /// with_mod.include(modded)?;
    /// let mut world = World::new();
    /// let unit = world.spawn((9_u32,));
    /// world.sparse_mut().insert(unit, 3_u8)?;
    /// let save = with_mod.save(&world)?;
    ///
    /// let (mut without_mod, mut later) = (game.clone(), World::new());
    /// assert_eq!(without_mod.adopt(&save)?, ["curse"]);
    /// without_mod.load(&mut later, &save)?;
    /// assert_eq!(without_mod.save(&later)?, save);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[inline]
    pub fn adopt(&mut self, save: &[u8]) -> Result<Vec<String>, Error> {
        if save.trim_ascii_start().starts_with(b"{") {
            return self.adopt_json(save);
        }
        let document = Document::parse(save, &self.limits)?;
        SavedEntities::validate(&document)?;
        self.adopt_document(&document)
    }

    /// Does what [`adopt`](Self::adopt) does, for a text in any format. Then read the text with
    /// [`from_text`](Self::from_text).
    ///
    /// # Errors
    ///
    /// The deserializer's own error type. Only JSON can do without the key `shapes`, which `to_text` writes, since a
    /// format such as RON does not show the names of variants to a reader that has no type.
    pub fn adopt_text<'de, D: Deserializer<'de>>(&mut self, text: D) -> Result<Vec<String>, D::Error> {
        let survey = Survey::of(self, text)?;
        let document = survey.document(self, |name, _| survey.shapes.get(name).map(|shape| &**shape));
        document.and_then(|document| self.adopt_document(&document)).map_err(refusal)
    }

    /// A shape tells an entity from a string, so it is tried first. But it does not describe a value that has another
    /// form in texts, as a UUID has, and `any` holds all that JSON can.
    #[inline]
    fn adopt_json(&mut self, text: &[u8]) -> Result<Vec<String>, Error> {
        within(text.len() as u64, self.limits.bytes, "bytes")?;
        let json = || serde_json::Deserializer::from_slice(text);
        let survey = Survey::of(self, &mut json()).map_err(Error::corrupt)?;
        let shape = |name: &str, found: &Found, trusts_shapes: bool| {
            let saved = survey
                .shapes
                .get(name)
                .filter(|shape| trusts_shapes || found.needs_shape || shape.is_empty());
            saved.map(|shape| &**shape).or((!found.needs_shape).then_some("any"))
        };
        let mut with_shapes = self.clone();
        let names =
            with_shapes.adopt_document(&survey.document(self, |name, found| shape(name, found, true))?)?;
        if names.is_empty() || with_shapes.from_text(&mut json()).is_ok() {
            *self = with_shapes;
            return Ok(names);
        }
        self.adopt_document(&survey.document(self, |name, found| shape(name, found, false))?)
    }
}

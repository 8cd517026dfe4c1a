//! Decoding the values of a document, at the versions that they were saved in. `migrate.rs` takes them on from there.

use super::document::{Document, Encoded};
#[cfg(feature = "std")]
use super::layout::FORMAT;
use crate::error::Error;
use crate::handle::PoolId;
use crate::paged::PAGE_SLOTS;
use crate::schema::{Content, Declared, Entry, Matched, Migration, Schema};
use crate::state::{SavedKind, SparseEntities, shadow_bytes};
use crate::support::name::Quoted;
use crate::tables::{Codec, InStyle, TableId, Values};
use crate::value::{Cause, Fault, FieldRules, Limits, Quota, Remap, Rows, Shape, Style, fits, legacy};
use crate::world::World;
use alloc::{collections::BTreeMap, collections::VecDeque, format, vec, vec::Vec};

/// The memory that tracking takes for each row, besides a copy of the value.
pub(super) const BYTES_PER_TRACKED_ROW: usize = 48;

/// The most memory that a set takes for each row or pair, besides the value, in lists that may be half empty.
const BYTES_PER_SET_ROW: u64 = 128;

/// The same for each page of slots that a set reaches: a page in each of two indexes.
const BYTES_PER_INDEX_PAGE: u64 = 4 * 4 * PAGE_SLOTS as u64;

const NOT_AS_WRITTEN: &str = "it does not read back as it was written; look for \
    a `Deserialize` that does not mirror its `Serialize`";

/// Reads the values of one document.
pub(crate) struct ValueReader<'s, 'a> {
    pub(super) schema: &'s Schema,
    pub(super) document: &'a Document<'a>,
    /// The document's types that have been matched and checked, by their position in its manifest.
    matched: Vec<Option<Matched<'s>>>,
    /// The saved shapes of those that are read by name.
    old_shapes: BTreeMap<usize, OldShape>,
    pub(super) moved: VecDeque<Moved<'s>>,
    pub(super) quota: Quota,
    /// The world that the values are for, if there is one.
    pub(crate) world: Option<&'a World>,
    pub(crate) remap: Option<Remap<'a>>,
    pool_ids: Vec<(PoolId, PoolId)>,
    /// Whether to check that each value encodes again to the bytes that it came from.
    proves: bool,
}

/// Components that were saved in a table and are now sparse, or the reverse.
pub(crate) struct Moved<'s> {
    pub(crate) entry: &'s Entry,
    pub(crate) entities: SparseEntities,
    pub(crate) values: Values,
    /// Whether a split has given them. An entity that has such a component in the save then keeps that one.
    pub(crate) is_part: bool,
}

struct OldShape {
    shape: Shape,
    /// Whether the type is known to have changed. Otherwise its own shape just says less.
    has_changed: bool,
}

impl<'s, 'a> ValueReader<'s, 'a> {
    pub(crate) fn new(schema: &'s Schema, document: &'a Document<'a>, limits: Limits) -> Self {
        Self {
            schema,
            document,
            matched: vec![None; document.types.len()],
            old_shapes: BTreeMap::new(),
            moved: VecDeque::new(),
            quota: Quota::new(limits, document.size),
            world: None,
            remap: None,
            pool_ids: schema.old_pools.pool_ids(),
            proves: false,
        }
    }

    /// Decodes every value as it was saved, and checks that it encodes again to the same bytes.
    pub(crate) fn prove(self, input_len: usize) -> Result<(), Error> {
        let quota = self.quota.earning_memory_for(input_len);
        let mut reader = Self { pool_ids: Vec::new(), proves: true, quota, ..self };
        reader.tables()?;
        reader.states(|_| true).map(|_| ())
    }

    /// Does the same for the plain values of a save whose types have just the shapes that they had.
    #[cfg(feature = "std")]
    pub(crate) fn prove_unchanged(self) -> Result<(), Error> {
        let document = self.document;
        let mut reader = Self { pool_ids: Vec::new(), proves: true, ..self };
        let mut plain =
            document.all_values().filter(|(values, _)| !values.is_tagged && document.format == FORMAT);
        plain.try_for_each(|(values, count)| reader.decode(values, count).map(drop))
    }

    /// Does the same for a save that was written just now, under [`Limits::for_saving`]. It passes over the values that
    /// cannot be read back safely: those that are too deep, or have billions of elements with no bytes.
    pub(crate) fn prove_own(self) -> Result<(), Error> {
        let document = self.document;
        let mut reader = Self { pool_ids: Vec::new(), proves: true, ..self };
        for (values, count) in document.all_values() {
            match reader.decode(values, count) {
                Ok(_) | Err(Error::LimitExceeded { limit: "depth" | "empty_elements", .. }) => {}
                // No world reaches the other limits, so the type has taken some other bytes for a length.
                Err(Error::LimitExceeded { .. }) => {
                    let matched = reader.matched[values.declared].expect("its values were being read");
                    return Err(matched.entry.error(Fault::new(NOT_AS_WRITTEN)));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Matches a type of the manifest with the schema, and checks its shape the first time.
    fn matched(&mut self, declared: usize) -> Result<Option<Matched<'s>>, Error> {
        if self.matched[declared].is_none() {
            let Some(matched) = self.schema.matching(&self.document.types[declared])? else {
                return Ok(None);
            };
            let old = self.old_shape(declared, matched)?;
            self.old_shapes.extend(old.map(|shape| (declared, shape)));
            self.matched[declared] = Some(matched);
        }
        Ok(self.matched[declared])
    }

    /// The saved shape of a type, if its values are to be read by name. Fails if that could harm them.
    fn old_shape(&self, declared: usize, matched: Matched<'_>) -> Result<Option<OldShape>, Error> {
        let Some((codec, rules)) = matched.codec.zip(matched.field_rules()) else { return Ok(None) };
        let saved = &self.document.types[declared].shape;
        let shape = match (matched.is_by_name, codec.shape().reads(saved, self.document.format)) {
            (false, Ok(())) => {
                return Ok(self
                    .fuller_shape(declared, codec)
                    .map(|shape| OldShape { shape, has_changed: false }));
            }
            (true, _) => self.shape_to_migrate(declared, codec)?,
            (false, Err(path)) => self.shape_to_migrate(declared, codec).map_err(|error| match error {
                Error::InvalidShape { reason, .. } => {
                    let (path, advice) =
                        (path.trim_start_matches('.'), rules.advice("migration", ", convert"));
                    let place = if path.is_empty() { "" } else { &format!(" at `{path}`") };
                    matched.shape_changed(
                        saved,
                        format_args!(
                            "they differ{place}; {advice}. The saved shape is of no help, since {reason}"
                        ),
                    )
                }
                error => error,
            })?,
        };
        shape.check_changes(&rules).map_err(|cause| matched.shape_changed(saved, cause))?;
        Ok(Some(OldShape { shape, has_changed: true }))
    }

    fn shape_to_migrate(&self, declared: usize, codec: &Codec) -> Result<Shape, Error> {
        let (document, saved) = (self.document, &self.document.types[declared]);
        let shape = document.usable_shape(saved, &document.values_of(declared), &mut { self.quota })?;
        let Some([a, b]) = legacy::possible_alias(&shape, document.format, codec.shape()) else {
            return Ok(shape);
        };
        let reason = format!(
            "`{a}` and `{b}` may be one variant or two, which format 1 does not tell; use a `migration`"
        );
        Err(Error::InvalidShape { name: saved.name.clone(), reason })
    }

    /// The saved shape of plain values, if it has parts that are `any` in their Rust type's own. The comparison of the
    /// two shapes has passed over those.
    fn fuller_shape(&self, declared: usize, codec: &Codec) -> Option<Shape> {
        let (document, saved) = (self.document, &self.document.types[declared]);
        if codec.shape().is_whole || codec.is_run_time() || saved.shape == codec.shape().text() {
            return None;
        }
        let lists = document.values_of(declared);
        let shape = document.usable_shape(saved, &lists, &mut { self.quota }).ok()?;
        (shape.is_whole || lists.iter().any(|rows| !rows.is_tagged)).then_some(shape)
    }

    /// Counts the memory of some rows, at each version that they pass through and as tracked copies.
    pub(super) fn spend_rows(
        &mut self,
        Matched { entry, version, codec, .. }: Matched<'_>,
        rows: Rows<'_>,
    ) -> Result<(), Fault> {
        let size = entry.codec().map_or(entry.size, |current| current.size);
        let is_set = entry.typed_kind().map(|typed_kind| typed_kind.is_set);
        if is_set == Some(false) && rows.count > 1 && entry.kind != SavedKind::LifecycleEvent {
            // Every other kind of row has a handle or a section of its own, and so takes bytes.
            self.quota.spend_empty_events(rows.count.saturating_sub(rows.bytes.len()), size)?;
        }
        let steps = entry.steps_from(version).filter(|_| codec.is_some());
        // The parts of a split are counted as if each were tracked.
        let parts = |step: &Migration| {
            step.split_size.map_or(0, |size| 2 * size + step.outputs.len() * BYTES_PER_TRACKED_ROW)
        };
        let older: usize = steps
            .map(|(_, step)| step.codec.size + step.via.as_ref().map_or(0, |via| via.size) + parts(step))
            .sum();
        if is_set == Some(true) {
            let pages = rows.count.min(self.document.slots() / PAGE_SLOTS + 1) as u64;
            self.quota.spend_memory(
                pages * BYTES_PER_INDEX_PAGE + rows.count as u64 * (2 * size as u64 + BYTES_PER_SET_ROW),
            )?;
        }
        let record =
            self.world.zip(entry.state.as_ref()).and_then(|(world, state)| world.states.by_key(state.key));
        let is_tracked = entry.kind == SavedKind::Component && record.is_some();
        let each = size + older + if is_tracked { size + BYTES_PER_TRACKED_ROW } else { 0 };
        let shadow = self
            .world
            .filter(|_| is_tracked && rows.count > 0)
            .map_or(0, |world| shadow_bytes(&world.storage));
        self.quota.spend_memory((rows.count as u64).saturating_mul(each as u64).saturating_add(shadow as u64))
    }

    /// Decodes values at the version that they were saved in, or at the one that reads them by name. `None` if their
    /// type was dropped.
    pub(crate) fn decode(
        &mut self,
        encoded: &Encoded<'_>,
        count: usize,
    ) -> Result<Option<(Matched<'s>, Values)>, Error> {
        let Some(matched) = self.matched(encoded.declared)? else { return Ok(None) };
        let values = self.read(matched, encoded.declared, encoded.rows(count));
        Ok(Some((matched, values.map_err(|fault| matched.entry.error(fault))?)))
    }

    fn read(&mut self, matched: Matched<'_>, declared: usize, rows: Rows<'_>) -> Result<Values, Fault> {
        self.spend_rows(matched, rows)?;
        let (codec, rules) = match (matched.codec.zip(matched.field_rules()), &matched.entry.content) {
            (Some(found), _) => found,
            (None, Content::Made(make)) => return matched.entry.make_values(&*make.call, rows.count),
            (None, Content::Saved(_)) => unreachable!("a saved type is matched with a codec"),
        };
        let (saved, format, before) = (&self.document.types[declared], self.document.format, self.quota);
        let mut decode = |shape: Option<&Shape>| {
            let mapping = (self.remap.as_mut().map(|remap| &mut **remap as Remap<'_>), &self.pool_ids[..]);
            codec.decode_under((&rules, shape), rows, &mut self.quota, mapping)
        };
        let old = match self.old_shapes.get(&declared) {
            None if self.proves => {
                return decode(None).and_then(|it| prove_values(codec, rows, &it, before).map(|()| it));
            }
            None => return decode(None),
            Some(OldShape { shape, has_changed: true }) => {
                return decode(Some(shape)).map_err(|fault| explain_by_name(fault, saved));
            }
            Some(OldShape { shape, .. }) => shape,
        };
        let refusal = match (!legacy::may_list_an_alias(old, format)).then(|| decode(Some(old))) {
            Some(Ok(values)) => return Ok(values),
            refusal => refusal.and_then(Result::err),
        };
        // A type that takes no names is given the bytes, and must then write the shape that they were saved in.
        let fit = |values: &Values| {
            let shown = |row| InStyle(codec.coder.show_row(&**values, TableId::ONLY, row), Style::Positional);
            (0..rows.count).all(|row| fits(&shown(row), old, legacy::names_in(format)))
        };
        match decode(None) {
            Ok(values) if fit(&values) => Ok(values),
            Err(fault) if !matches!(*fault.0, Cause::Message(_) | Cause::WrongType(..)) => Err(fault),
            _ => Err(has_changed(refusal, saved, &rules)),
        }
    }
}

/// Says what could not be read by name. The obvious cure for a missing field is a default, which would lose a renamed
/// one.
#[cold]
fn explain_by_name(mut fault: Fault, Declared { version, shape, .. }: &Declared) -> Fault {
    if let Some(message) = fault.message_mut() {
        *message += &format!(
            "; it was saved at version {version} as {}. To be read by name, a renamed field or variant needs its \
             old name as an `alias`, and a new field needs `#[serde(default)]`. Anything else needs a `migration`",
            Quoted(shape)
        );
    }
    fault
}

#[cold]
fn has_changed(cause: Option<Fault>, Declared { shape, .. }: &Declared, rules: &FieldRules<'_>) -> Fault {
    let cause = cause.map_or_else(Default::default, |fault| format!(" ({fault})"));
    Fault::new(format_args!(
        "it was saved as {}, and has changed{cause}; give it a new version and a migration, or for a change of its fields alone, {}",
        Quoted(shape),
        rules.advice("migration_by_name", "")
    ))
}

/// Checks that decoded values encode to the bytes that they came from, but for orders that are not state.
fn prove_values(codec: &Codec, saved: Rows<'_>, values: &Values, quota: Quota) -> Result<(), Fault> {
    let mut bytes = Vec::with_capacity(saved.bytes.len());
    let is_tagged = codec.encode(&**values, TableId::ONLY, 0..saved.count, &mut bytes)?;
    let again = Rows { bytes: &bytes, is_tagged, ..saved };
    if codec.reads_back(saved, again, quota) { Ok(()) } else { Err(Fault::new(NOT_AS_WRITTEN)) }
}

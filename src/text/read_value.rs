//! Reading a map from the names of types to their values.

use super::entity::Value;
use super::transient::HoldsData;
use crate::error::Error;
use crate::handle::{Entity, Met};
use crate::save::{FORMAT, Progress, Spelling, Transcript, ValueState, refusal};
use crate::schema::{Entry, Matched, Schema, parse_shape};
use crate::state::{SavedKind, TypedKind};
use crate::tables::{Codec, TableId};
use crate::value::{
    Fault, FieldRules, Grammar, Mode, Pass, Purpose, Quota, RawRef, Rows, Shape, Style, View, tagged, within,
};
use alloc::{
    collections::BTreeMap, collections::BTreeSet, format, string::String, string::ToString, vec::Vec,
};
use core::fmt;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

/// Reads the values of types that have one role, counts their bytes, and gives them in order of name.
pub(crate) fn read_values<'de, 'a, D: Deserializer<'de>>(
    schema: &'a Schema,
    progress: &Progress,
    role: SavedKind,
    deserializer: D,
) -> Result<Vec<Value<'a>>, D::Error> {
    deserializer.deserialize_map(Named { schema, progress, role })
}

#[derive(Clone, Copy)]
pub(super) struct Named<'a, 'p> {
    pub(super) schema: &'a Schema,
    pub(super) progress: &'p Progress,
    pub(super) role: SavedKind,
}

impl<'a> Named<'a, '_> {
    /// A person is more likely to have put a name in the wrong place than to have changed the schema.
    #[cold]
    fn advise(self, name: &str, mut error: Error) -> Error {
        if let Error::UnknownName { advice, .. } = &mut error {
            if let Some(entry) = self.schema.entry(name) {
                *advice = TypedKind::usual(entry.kind).advice.in_text;
            } else if name.split_once('.').is_some_and(|(name, _)| self.schema.entry(name).is_some()) {
                *advice = "; a field goes inside its type, as in {\"stats\": {\"hp\": 25}}";
            }
        }
        error
    }

    /// Matches `name` or `name@version`. `None` if the type was dropped.
    #[inline]
    fn matching(self, key: &str) -> Result<Option<Matched<'a>>, Error> {
        let versioned = key.rsplit_once('@').and_then(|(name, version)| Some((name, version.parse().ok()?)));
        let (name, version) = versioned.unwrap_or((key, 1));
        let found = self.schema.lookup(name, |entry| entry.reads_role(self.role));
        let Some(entry) = found.map_err(|error| self.advise(name, error))? else { return Ok(None) };
        if versioned.is_some() || entry.version == 1 || entry.codec().is_none() {
            return Matched::new(entry, version).map(Some);
        }
        let current = entry.version;
        self.progress
            .notes
            .bare_names
            .borrow_mut()
            .entry(name.into())
            .or_insert((self.progress.place.get(), current));
        let matched = Matched::new(entry, version).map_err(|error| {
            Error::corrupt(format_args!(
                "{error}. If its values are in today's form, write `{name}@{current}`"
            ))
        });
        matched.map(Some)
    }
}

/// Reads a key, and gives it with the type that it means.
impl<'de, 'a> DeserializeSeed<'de> for Named<'a, '_> {
    type Value = (String, Option<Matched<'a>>);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let key = String::deserialize(deserializer)?;
        self.progress.note_text(key.len() + 1);
        let matched = self.matching(Spelling::split(&key).0);
        Ok((key, matched.map_err(|error| self.progress.locate::<D::Error>(refusal(error)))?))
    }
}

impl<'de, 'a> Visitor<'de> for Named<'a, '_> {
    type Value = Vec<Value<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from type names to values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut values: Vec<Value<'a>> = Vec::new();
        let twice = |key: &str| de::Error::custom(format_args!("`{key}` is given twice"));
        let mut dropped = BTreeSet::new();
        while let Some((key, matched)) = map.next_key_seed(self)? {
            let Some(matched) = matched else {
                if !dropped.insert(key.split('@').next().map(String::from)) {
                    return Err(twice(&key));
                }
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let Err(at) = values.binary_search_by(|other| other.0.entry.name.cmp(&matched.entry.name)) else {
                return Err(twice(&key));
            };
            let bytes = match matched.codec {
                Some(codec) => {
                    map.next_value_seed(ValueSeed { progress: self.progress, matched, codec, key: &key })?
                }
                None => {
                    if map.next_value_seed(HoldsData)? {
                        let first = || (matched.entry.name.clone(), self.progress.place.get());
                        self.progress.notes.ignored_value.get_or_init(first);
                    }
                    Vec::new()
                }
            };
            values.insert(at, (matched, bytes));
        }
        Ok(values)
    }
}

#[derive(Clone, Copy)]
pub(super) struct ValueSeed<'a> {
    pub(super) progress: &'a Progress,
    pub(super) matched: Matched<'a>,
    pub(super) codec: &'a Codec,
    pub(super) key: &'a str,
}

impl ValueSeed<'_> {
    /// An error that names the value, the path to the fault inside it, and the cause.
    pub(super) fn error<E: de::Error>(self, path: &str, cause: impl fmt::Display) -> E {
        let Matched { entry: Entry { name, version: current, .. }, version, .. } = self.matched;
        let mut subject = format!("`{}`", self.key);
        if version != *current {
            subject += &format!(" is read as version {version} (the current form is `{name}@{current}`)");
        }
        if !path.is_empty() {
            subject += &format!(", at `{}`", path.trim_start_matches('.'));
        }
        self.progress.locate(E::custom(format_args!("{subject}: {}", cause.to_string().trim_end())))
    }
}

/// The path to a fault within a value, and its cause.
type Located = (String, Fault);

impl ValueSeed<'_> {
    fn rules(&self) -> FieldRules<'_> {
        FieldRules { is_typed: true, ..self.matched.field_rules().expect("the type has a codec") }
    }

    pub(super) fn state(&self, spelling: Spelling, is_readable: bool) -> ValueState<'_> {
        let purpose = if self.matched.is_by_name { Purpose::OldText } else { Purpose::Text };
        let mut state =
            ValueState::new(self.progress, self.codec, Style::Named, spelling, is_readable, purpose);
        state.rules = Some(self.rules());
        if self.codec.shape().asks_what_comes && spelling != Spelling::Tagged {
            state.transcript = Transcript::started();
        }
        state
    }

    /// Decodes exactly one value, and appends it to a tagged list as it is encoded today. With a saved shape, it reads
    /// the value by name.
    fn encode_again(
        self,
        value: RawRef<'_>,
        saved: Option<&Shape>,
        list: &mut Vec<u8>,
    ) -> Result<(), Located> {
        let (Codec { coder, form, .. }, quota) = (self.codec, &mut self.progress.quota(value.bytes.len()));
        let (rows, rules) = (Rows::one(value), &self.rules());
        let check = |saved: &Shape| rows.check(saved, &mut { *quota }, &mut |_, _| {});
        let values = saved
            .map_or(Ok(()), check)
            .and_then(|()| self.codec.decode_under((rules, saved), rows, quota, (None, &[])));
        let again = values.and_then(|values| {
            Pass::new(Some(form), Mode::Tagged)
                .run(list, &|out| coder.encode(&*values, TableId::ONLY, 0..1, out))
        });
        again.map_err(|fault| (String::new(), fault))
    }

    /// Reads plain bytes. If the text has given their shape already and the type has changed since, that is done by
    /// name.
    fn read_plain(self, bytes: &[u8], list: &mut Vec<u8>) -> Result<(), Located> {
        let (name, mut changed) = (&self.matched.entry.name, self.progress.notes.changed_shapes.borrow_mut());
        if let (Some(text), false) =
            (self.progress.notes.shapes.borrow().get(name), changed.contains_key(name))
        {
            changed.insert(name.clone(), self.changed_shape(text).map_err(|fault| (String::new(), fault))?);
        }
        let saved = changed.get(name).and_then(Option::as_ref);
        if saved.is_none() && self.matched.is_by_name {
            return Err((String::new(), Fault::new(Purpose::NO_NAMES)));
        }
        self.progress.has_met_no_names.set(saved.is_none());
        self.encode_again(RawRef::plain(bytes), saved, list)
    }

    fn changed_shape(self, text: &str) -> Result<Option<Shape>, Fault> {
        if !self.matched.is_by_name && self.codec.shape().reads(text, FORMAT).is_ok() {
            return Ok(None);
        }
        let saved =
            parse_shape(&self.matched.entry.name, text, Grammar::Saved(FORMAT)).map_err(Fault::new)?;
        saved.check_changes(&self.rules()).map(|()| Some(saved))
    }

    /// Lets the type read the text, in which a name can stand for an entity.
    fn read_own<'de>(
        self,
        spelling: Spelling,
        from: impl Deserializer<'de>,
        list: &mut Vec<u8>,
    ) -> Result<(), Located> {
        let state = self.state(spelling, from.is_human_readable());
        let omitted = self
            .progress
            .omitted
            .as_ref()
            .filter(|_| self.matched.entry.is_adopted && self.codec.shape().is_whole);
        let (read, met) = self.progress.try_names(|| match omitted {
            Some(omitted) => self.transcode_omitting(state, from, list, &mut omitted.borrow_mut()),
            None => state.transcode(from, list),
        });
        read?;
        if let Some(unnamed) = (!met.is_empty()).then(|| self.without_names(list, &met)).flatten() {
            *list = unnamed;
            return Ok(());
        }
        // serde may have tried a variant that it did not take.
        let mut held = BTreeSet::new();
        if !met.is_empty() {
            let rows = Rows { bytes: list, count: 1, is_tagged: true };
            let _ = rows
                .check(self.codec.shape(), &mut Quota::unlimited(), &mut |_, entity| _ = held.insert(entity));
        }
        let met = met.into_iter().filter(|(stand_in, _)| held.contains(stand_in)).collect();
        self.progress.note_names(met).map_err(|error| (String::new(), refusal(error)))
    }

    /// Does what `transcode` does, but a field that the text leaves out stays out, and is added to `omitted`.
    fn transcode_omitting<'de>(
        self,
        mut state: ValueState<'_>,
        from: impl Deserializer<'de>,
        list: &mut Vec<u8>,
        omitted: &mut BTreeSet<(String, String)>,
    ) -> Result<(), Located> {
        (state.transcript, state.omitted) = (Transcript::started(), Some(Default::default()));
        let mut transcript = Vec::new();
        state.run(from, |source| {
            let read = self.codec.coder.transcode(&self.codec.form, source, list);
            transcript = state.transcript.take().unwrap_or_default();
            read
        })?;
        let fields = state.omitted.map(|it| it.into_inner()).unwrap_or_default();
        if !fields.is_empty() {
            omitted.extend(fields.into_iter().map(|field| (self.matched.entry.name.clone(), field)));
            // The list has one value, after the tag that says that it is plain.
            let plain = core::mem::take(list);
            let written = View::new(self.codec.shape(), &plain[1..]).write_as_given(&transcript, list);
            written.map_err(|fault| (String::new(), fault))?;
        }
        Ok(())
    }

    /// The value that its type reads if the names are given as strings, if it can. An untagged enum may take both an
    /// entity and a string, and for that a string stays a string.
    #[cold]
    fn without_names(self, list: &[u8], met: &Met) -> Option<Vec<u8>> {
        let (names, mut bytes, mut next) =
            (BTreeMap::from_iter(met.iter().map(|(it, name)| (it, name))), Vec::new(), 0);
        let rows = Rows { bytes: list, count: 1, is_tagged: true };
        (self.codec.shape().asks_what_comes
            && !self.codec.is_run_time()
            && list.first() != Some(&tagged::PLAIN))
        .then_some(())?;
        let checked = rows.check(self.codec.shape(), &mut Quota::unlimited(), &mut |at, entity| {
            if let Some(name) = names.get(&entity) {
                // The entity's tag is the byte before its bits.
                bytes.extend_from_slice(
                    &list[core::mem::replace(&mut next, at + size_of::<Entity>())..at - 1],
                );
                tagged::write(name, tagged::Options::STORED, &mut bytes).expect("any string can be written");
            }
        });
        bytes.extend_from_slice(&list[next..]);
        let mut again = Vec::new();
        checked.ok().and_then(|()| {
            self.encode_again(RawRef { bytes: &bytes, is_tagged: true }, None, &mut again).ok()
        })?;
        Some(again)
    }

    /// Reads the spelling that needs no type, and only then lets the type read that.
    fn read_tagged<'de>(
        self,
        spelling: Spelling,
        from: impl Deserializer<'de>,
        list: &mut Vec<u8>,
    ) -> Result<(), Located> {
        let Progress { text_len, elements, limits, .. } = self.progress;
        let (before, state) =
            ((text_len.get(), elements.get()), self.state(Spelling::Tagged, from.is_human_readable()));
        let bytes = tagged::parse(state.wrap(from), limits.depth)
            .map_err(|it| (state.path.take(), Fault::new(it)))?;
        if !self.codec.is_run_time() || spelling == Spelling::Tagged && !self.matched.is_by_name {
            return self.encode_again(RawRef { bytes: &bytes, is_tagged: true }, None, list);
        }
        // The second reading counts the value again.
        text_len.set(before.0);
        elements.set(before.1);
        tagged::with_reader(&bytes, |reader| self.state(Spelling::Own, true).transcode(reader, list))
    }
}

impl<'de> DeserializeSeed<'de> for ValueSeed<'_> {
    type Value = Vec<u8>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<u8>, D::Error> {
        let mut list = Vec::new();
        let read = match Spelling::split(self.key).1 {
            Spelling::Hex => {
                let bytes = deserializer
                    .deserialize_string(self)
                    .map_err(|error| self.error::<D::Error>("", error))?;
                self.read_plain(&bytes, &mut list)
            }
            spelling @ (Spelling::Tagged | Spelling::Data) => {
                self.read_tagged(spelling, deserializer, &mut list)
            }
            spelling => self.read_own(spelling, deserializer, &mut list),
        };
        read.map_err(|(path, fault)| self.error::<D::Error>(&path, fault))?;
        if self.progress.has_met_no_names.take() {
            self.progress.notes.read_by_position.borrow_mut().insert(self.matched.entry.name.clone());
        }
        // The tag of a plain value is seldom in the save.
        self.progress.spend_value(list.len() - 1).map(|()| list).map_err(|error| self.error("", error))
    }
}

/// Reads the hexadecimal spelling.
impl Visitor<'_> for ValueSeed<'_> {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string of hexadecimal digits")
    }

    fn visit_str<E: de::Error>(self, digits: &str) -> Result<Vec<u8>, E> {
        self.progress.note_text(digits.len());
        let size = self.progress.bytes.get().saturating_add(digits.len() as u64 / 2);
        within(size, self.progress.limits.bytes, "bytes").map_err(refusal)?;
        tagged::from_hex(digits).map_err(E::custom)
    }
}

//! [`Document`]: a save's structure, with the game's values still as bytes, and parsing it. That needs no schema.

use super::layout::{self, FORMAT, Features, MAGIC};
use crate::error::Error;
use crate::handle::{Entity, Key};
use crate::schema::{Declared, parse_shape};
use crate::state::{BUILT_IN, SavedKind, Section, Setting, TYPED_KINDS, TypedKind};
use crate::value::{Cause, Grammar, Limits, Quota, Rows, SectionReader, Shape, legacy, within};
use alloc::{borrow::Cow, boxed::Box, format, string::String, vec, vec::Vec};

/// Encoded values of the type at this position in the manifest.
pub(crate) struct Encoded<'a> {
    pub(crate) declared: usize,
    pub(crate) bytes: Cow<'a, [u8]>,
    /// Whether they are a tagged list.
    pub(crate) is_tagged: bool,
}

impl Encoded<'_> {
    pub(crate) fn rows(&self, count: usize) -> Rows<'_> {
        Rows { bytes: &self.bytes, count, is_tagged: self.is_tagged }
    }
}

#[derive(Default)]
pub(crate) struct TableDoc<'a> {
    pub(crate) enabled: usize,
    pub(crate) entities: Vec<Entity>,
    pub(crate) columns: Vec<Encoded<'a>>,
}

/// One typed state.
pub(crate) struct StateDoc<'a> {
    pub(crate) typed_kind: &'static TypedKind,
    pub(crate) section: Box<dyn Section>,
    pub(crate) values: Encoded<'a>,
}

/// One setting of the type or the entity pool that has this name.
pub(crate) type Fact<Name = String> = (Name, Setting, u32);

/// What only the save of a whole world has.
#[derive(Default)]
pub(crate) struct WorldDoc {
    pub(crate) ticks: u64,
    pub(crate) free: Vec<Key>,
    pub(crate) retired: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Document<'a> {
    /// The version of the file format, which says how its shapes are spelt.
    pub(crate) format: u32,
    /// The size of the save that it was parsed from.
    pub(crate) size: usize,
    pub(crate) types: Vec<Declared>,
    pub(crate) game_version: u32,
    /// `None` if it has no record of its world's set-up, as a scene and a save of an older format have not.
    pub(crate) set_up: Option<Vec<Fact>>,
    pub(crate) world: Option<WorldDoc>,
    pub(crate) tables: Vec<TableDoc<'a>>,
    /// In order of name.
    pub(crate) states: Vec<StateDoc<'a>>,
    /// One for each of `BUILT_IN`.
    pub(crate) built_in: Vec<Box<dyn Section>>,
}

impl Document<'_> {
    /// How many slots it lists: live, free and retired. It takes time per table.
    pub(crate) fn slots(&self) -> usize {
        let live: usize = self.tables.iter().map(|table| table.entities.len()).sum();
        live + self.world.as_ref().map_or(0, |world| world.free.len() + world.retired.len())
    }

    /// The bytes that its values and their handles take in a save, by which limits go before it is written.
    pub(crate) fn least_size(&self) -> usize {
        let values: usize = self.all_values().map(|(values, _)| values.bytes.len()).sum();
        let members = self.states.iter().filter(|it| it.typed_kind.is_set).map(|it| it.section.count());
        values + size_of::<Entity>() * (self.slots() + members.sum::<usize>())
    }

    /// The section of one of the built-in kinds.
    pub(crate) fn built_in<S: Section>(&self) -> &S {
        self.built_in.iter().find_map(|section| section.get()).expect("a document has every built-in kind")
    }

    pub(crate) fn built_in_mut<S: Section>(&mut self) -> &mut S {
        self.built_in
            .iter_mut()
            .find_map(|section| section.get_mut())
            .expect("a document has every built-in kind")
    }

    pub(crate) fn features(&self) -> Features {
        let mut features = Features::default();
        self.states.iter().for_each(|state| features.add(|sections| state.section.write(sections)));
        features
    }

    /// Each list of values with their number, in the order of the file.
    pub(crate) fn all_values(&self) -> impl Iterator<Item = (&Encoded<'_>, usize)> {
        let columns =
            self.tables.iter().flat_map(|table| table.columns.iter().map(|it| (it, table.entities.len())));
        columns.chain(self.states.iter().map(|state| (&state.values, state.section.count())))
    }

    /// All values of the type at this position in the manifest, in the order of the file.
    pub(crate) fn values_of(&self, declared: usize) -> Vec<Rows<'_>> {
        let own = self.all_values().filter(|(values, _)| values.declared == declared);
        own.map(|(values, count)| values.rows(count)).collect()
    }

    /// The same for every type at once.
    pub(crate) fn values_by_type(&self) -> Vec<Vec<Rows<'_>>> {
        let mut lists = vec![Vec::new(); self.types.len()];
        self.all_values().for_each(|(values, count)| lists[values.declared].push(values.rows(count)));
        lists
    }

    /// The shape of one of its types, if that describes exactly the bytes of all the type's `values`.
    pub(crate) fn usable_shape(
        &self,
        saved: &Declared,
        values: &[Rows<'_>],
        quota: &mut Quota,
    ) -> Result<Shape, Error> {
        let shape = parse_shape(&saved.name, &saved.shape, Grammar::Saved(self.format))?;
        let Err(fault) = values.iter().try_for_each(|&rows| rows.check(&shape, quota, &mut |_, _| {})) else {
            return Ok(shape);
        };
        if let Cause::Limit(limit, max) = *fault.0 {
            return Err(Error::LimitExceeded { limit, max });
        }
        let advice = if shape.is_whole { legacy::advice_on_shape(self.format) } else { "" };
        let reason = format!("it does not describe the saved values: {fault}{advice}");
        Err(Error::InvalidShape { name: saved.name.clone(), reason })
    }
}

impl<'a> SectionReader<'a> {
    fn manifest(&mut self) -> Result<Vec<Declared>, Error> {
        let mut types: Vec<Declared> = Vec::new();
        for _ in 0..self.size()? {
            let (name, [kind], version, shape) = (self.text()?, self.array()?, self.u32()?, self.text()?);
            let kind = SavedKind::ALL
                .get(usize::from(kind))
                .filter(|_| types.last().is_none_or(|last| *last.name < *name));
            let kind = *kind
                .ok_or_else(|| Error::corrupt(format_args!("`{name}` is misplaced or of no known kind")))?;
            types.push(Declared { name: name.into(), kind, version, shape: shape.into() });
        }
        Ok(types)
    }

    /// A type's name, as its position in the manifest. It must sort after the one before it.
    fn declared(
        &mut self,
        types: &[Declared],
        after: Option<usize>,
        fits: impl Fn(SavedKind) -> bool,
    ) -> Result<usize, Error> {
        let name = self.text()?;
        match types.binary_search_by(|declared| (*declared.name).cmp(name)) {
            Ok(at) if fits(types[at].kind) && after < Some(at) => Ok(at),
            _ => Err(Error::corrupt(format_args!(
                "`{name}` is repeated, out of order, or not in the manifest as that kind"
            ))),
        }
    }

    /// Reads whether the values of a section are a tagged list, if a save of this format says.
    fn is_tagged(&mut self, format: u32) -> Result<bool, Error> {
        match legacy::marks_lists(format).then(|| self.array()).transpose()? {
            None | Some([0]) => Ok(false),
            Some([1]) => Ok(true),
            _ => Err(Error::corrupt("a list of values is neither plain nor tagged")),
        }
    }

    fn rest(&mut self, types: &[Declared], declared: usize, is_tagged: bool) -> Result<Encoded<'a>, Error> {
        let Declared { kind, name, .. } = &types[declared];
        if kind.is_transient() && !self.0.is_empty() {
            return Err(Error::corrupt(format_args!("the transient `{name}` has values")));
        }
        Ok(Encoded { declared, bytes: core::mem::take(&mut self.0).into(), is_tagged })
    }

    fn table(&mut self, format: u32, types: &[Declared]) -> Result<Option<TableDoc<'a>>, Error> {
        let table = self.section(layout::TABLE, |it| Ok((it.size()?, it.entities()?)))?;
        let Some((enabled, entities)) = table else { return Ok(None) };
        if enabled > entities.len() {
            return Err(Error::corrupt("a table has more enabled rows than rows"));
        }
        let mut columns: Vec<Encoded<'a>> = Vec::new();
        while let Some(column) = self.section(layout::COLUMN, |it| {
            let after = columns.last().map(|last| last.declared);
            let declared = it.declared(types, after, |kind| kind.role() == SavedKind::Component)?;
            it.is_tagged(format).and_then(|is_tagged| it.rest(types, declared, is_tagged))
        })? {
            columns.push(column);
        }
        Ok(Some(TableDoc { enabled, entities, columns }))
    }

    fn state(
        &mut self,
        format: u32,
        types: &[Declared],
        after: Option<usize>,
    ) -> Result<Option<StateDoc<'a>>, Error> {
        let mut tags = TYPED_KINDS
            .iter()
            .flat_map(|&typed_kind| typed_kind.tags.iter().map(move |&(tag, _)| (typed_kind, tag)));
        let Some((typed_kind, tag)) = tags.find(|&(_, tag)| self.0.starts_with(tag)) else { return Ok(None) };
        // A transient resource has a section, since its presence is state. A transient component has no record.
        let fits =
            |kind: SavedKind| kind.role() == typed_kind.declared_as && kind != SavedKind::TransientComponent;
        self.section(tag, |it| {
            let (declared, is_tagged) = (it.declared(types, after, fits)?, it.is_tagged(format)?);
            let section = (typed_kind.read)(tag, &types[declared].name, it)?;
            Ok(StateDoc { typed_kind, section, values: it.rest(types, declared, is_tagged)? })
        })
    }

    fn set_up(&mut self) -> Result<Vec<Fact>, Error> {
        (0..self.size()?)
            .map(|_| Ok((self.text()?.into(), Setting::named(self.text()?)?, self.u32()?)))
            .collect()
    }

    /// Reads the list of features that a reader needs.
    fn features(&mut self) -> Result<Features, Error> {
        let mut features = Features::default();
        (0..self.size()?).try_for_each(|_| features.add_named(self.text()?)).map(|()| features)
    }
}

/// Checks the magic number, and gives the format version and what follows it.
pub(crate) fn after_header(bytes: &[u8]) -> Result<(u32, &[u8]), Error> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(Error::NotASave)?;
    match rest.split_first_chunk().map(|(version, rest)| (u32::from_le_bytes(*version), rest)) {
        Some((version @ 1..=FORMAT, rest)) => Ok((version, rest)),
        Some((version @ 1.., _)) => Err(Error::NewerFormat { version }),
        _ => Err(Error::corrupt("it has no format version")),
    }
}

impl<'a> Document<'a> {
    pub(crate) fn parse(bytes: &'a [u8], limits: &Limits) -> Result<Self, Error> {
        let (format, body) = after_header(bytes)?;
        within(bytes.len() as u64, limits.bytes, "bytes")?;
        let intact = body
            .split_last_chunk()
            .filter(|(_, sum)| layout::integrity_check(&bytes[..bytes.len() - 8]) == **sum);
        let damaged =
            || Error::corrupt("its integrity check fails, so it was cut short, added to or changed");
        let mut file = SectionReader(intact.ok_or_else(damaged)?.0);
        let features = if legacy::lists_features(format) {
            file.required(layout::FEATURES, SectionReader::features)?
        } else {
            Features::default()
        };

        let mut document = Self {
            format,
            size: bytes.len(),
            types: file.required(layout::TYPES, SectionReader::manifest)?,
            ..Self::default()
        };
        document.game_version = match file.section(layout::GAME, SectionReader::u32)? {
            Some(..2) => return Err(Error::corrupt("it lists a game version below 2")),
            version => version.unwrap_or(1),
        };
        document.set_up = file.section(layout::SET_UP, SectionReader::set_up)?;
        document.world = file.section(layout::WORLD, |it| {
            let ticks = u64::from_le_bytes(it.array()?);
            Ok(WorldDoc {
                ticks,
                free: it.list(8, |it| Ok(it.entity()?.0))?,
                retired: it.list(4, SectionReader::u32)?,
            })
        })?;
        let mut slots = document.world.as_ref().map_or(0, |world| world.free.len() + world.retired.len());
        within(slots as u64, limits.entities, "entities")?;
        while let Some(table) = file.table(format, &document.types)? {
            slots += table.entities.len();
            document.tables.push(table);
            within(slots as u64, limits.entities, "entities")?;
            within(document.tables.len() as u64, limits.tables, "tables")?;
        }
        while let Some(state) =
            file.state(format, &document.types, document.states.last().map(|last| last.values.declared))?
        {
            document.states.push(state);
        }
        if features != document.features() {
            return Err(Error::corrupt("its list of features does not match its sections"));
        }
        document.built_in = BUILT_IN.iter().map(|kind| (kind.read)(&mut file)).collect::<Result<_, _>>()?;
        if file.0.is_empty() { Ok(document) } else { Err(Error::corrupt("bytes follow the last section")) }
    }
}

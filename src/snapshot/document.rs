//! A save's structure, with the game's values still as bytes. It needs no schema.

use super::codec::encode;
use super::limits::{Limits, within};
use super::writer::{self, FORMAT, MAGIC, Tag, Writer, cell_tag};
use crate::Error;
use crate::handle::{Entity, Key};
use crate::reserve::MAX_RESERVE;
use crate::world::ChangeLists;
use alloc::{borrow::Cow, string::String, vec::Vec};

/// How a type was declared in the schema that wrote a save.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SavedKind {
    /// A component.
    Component = 0,
    /// A resource, which may be a `Pool`.
    Resource = 1,
    /// An event.
    Event = 2,
    /// A component with no saved values.
    TransientComponent = 3,
    /// A resource with no saved value.
    TransientResource = 4,
}

impl SavedKind {
    const ALL: [Self; 5] =
        [Self::Component, Self::Resource, Self::Event, Self::TransientComponent, Self::TransientResource];

    /// `Component`, `Resource` or `Event`, transient or not.
    pub(super) fn role(self) -> Self {
        match self {
            Self::TransientComponent => Self::Component,
            Self::TransientResource => Self::Resource,
            other => other,
        }
    }
}

/// An entry of the manifest.
pub(super) struct Declared {
    pub(super) name: String,
    pub(super) kind: SavedKind,
    pub(super) version: u32,
    pub(super) shape: String,
}

/// Encoded values of the type at this position in the manifest.
pub(super) struct Encoded<'a> {
    pub(super) declared: usize,
    pub(super) bytes: Cow<'a, [u8]>,
}

#[derive(Default)]
pub(super) struct TableDoc<'a> {
    pub(super) enabled: usize,
    pub(super) entities: Vec<Entity>,
    pub(super) columns: Vec<Encoded<'a>>,
}

/// What comes before a cell's values.
#[derive(Clone)]
pub(super) enum Head {
    Resource,
    Events { ready: usize, pending: usize },
    Changes(ChangeLists),
}

impl Head {
    /// Whether the save has bytes for each value, even if the values take none.
    pub(super) fn is_backed(&self) -> bool {
        !matches!(self, Self::Events { .. })
    }

    /// How many values follow.
    pub(super) fn count(&self) -> usize {
        match self {
            Self::Resource => 1,
            Self::Events { ready, pending } => ready.saturating_add(*pending),
            Self::Changes(lists) => lists.seen.len(),
        }
    }
}

pub(super) struct PoolDoc {
    pub(super) name: String,
    pub(super) limit: usize,
    pub(super) members: Vec<Entity>,
}

/// What only the save of a whole world has.
#[derive(Default)]
pub(super) struct WorldDoc {
    pub(super) ticks: u64,
    pub(super) free: Vec<Key>,
    pub(super) retired: Vec<u32>,
}

/// What links entities beyond their tables.
#[derive(Default)]
pub(super) struct Relations {
    pub(super) pools: Vec<PoolDoc>,
    /// Parent and child, with siblings in order.
    pub(super) links: Vec<(Entity, Entity)>,
    pub(super) lifetimes: Vec<(Entity, u32)>,
}

#[derive(Default)]
pub(super) struct Document<'a> {
    /// The size of the save that it was parsed from.
    pub(super) size: usize,
    pub(super) types: Vec<Declared>,
    pub(super) world: Option<WorldDoc>,
    pub(super) tables: Vec<TableDoc<'a>>,
    pub(super) cells: Vec<(Head, Encoded<'a>)>,
    pub(super) relations: Relations,
}

/// The unread part of a file or a section.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (bytes, rest) =
            self.0.split_first_chunk().ok_or_else(|| Error::corrupt("a section ends early"))?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    fn size(&mut self) -> Result<usize, Error> {
        self.array().map(|bytes| usize::try_from(u64::from_le_bytes(bytes)).unwrap_or(usize::MAX))
    }

    /// A count, and the bytes of that many items. No claim is believed beyond the bytes that exist.
    fn counted(&mut self, item_size: usize) -> Result<&'a [u8], Error> {
        let count = self.size()?;
        let bytes = self.0.split_off(..count.saturating_mul(item_size));
        bytes.ok_or_else(|| Error::corrupt(format_args!("a length of {count} is more than the save holds")))
    }

    fn text(&mut self) -> Result<&'a str, Error> {
        core::str::from_utf8(self.counted(1)?).map_err(|_| Error::corrupt("a name is not UTF-8"))
    }

    #[inline]
    fn entity(&mut self) -> Result<Entity, Error> {
        let bits = u64::from_le_bytes(self.array()?);
        Entity::from_bits(bits).ok_or_else(|| Error::corrupt(format_args!("{bits:#x} is not a handle")))
    }

    #[inline]
    fn list<T>(
        &mut self,
        item_size: usize,
        item: impl Fn(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Self(self.counted(item_size)?);
        let mut list = Vec::with_capacity(items.0.len() / item_size);
        while !items.0.is_empty() {
            list.push(item(&mut items)?);
        }
        Ok(list)
    }

    fn entities(&mut self) -> Result<Vec<Entity>, Error> {
        self.list(8, Self::entity)
    }

    /// Reads the next section if it has this tag. `read` must use up its payload.
    fn section<T>(
        &mut self,
        tag: Tag,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let Some(rest) = self.0.strip_prefix(tag) else { return Ok(None) };
        self.0 = rest;
        let mut payload = Self(self.counted(1)?);
        let value = read(&mut payload)?;
        match payload.0 {
            [] => Ok(Some(value)),
            _ => Err(Error::corrupt(format_args!("a {} section has bytes left over", tag.escape_ascii()))),
        }
    }

    fn required<T>(
        &mut self,
        tag: Tag,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let missing =
            || Error::corrupt(format_args!("the {} section is missing or out of place", tag.escape_ascii()));
        self.section(tag, read)?.ok_or_else(missing)
    }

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

    fn rest(&mut self, types: &[Declared], declared: usize) -> Result<Encoded<'a>, Error> {
        let Declared { kind, name, .. } = &types[declared];
        if kind.role() != *kind && !self.0.is_empty() {
            return Err(Error::corrupt(format_args!("the transient `{name}` has values")));
        }
        Ok(Encoded { declared, bytes: core::mem::take(&mut self.0).into() })
    }

    fn table(&mut self, types: &[Declared]) -> Result<Option<TableDoc<'a>>, Error> {
        let table = self.section(writer::TABLE, |it| Ok((it.size()?, it.entities()?)))?;
        let Some((enabled, entities)) = table else { return Ok(None) };
        if enabled > entities.len() {
            return Err(Error::corrupt("a table has more enabled rows than rows"));
        }
        let mut columns: Vec<Encoded<'a>> = Vec::new();
        while let Some(column) = self.section(writer::COLUMN, |it| {
            let after = columns.last().map(|last| last.declared);
            let declared = it.declared(types, after, |kind| kind.role() == SavedKind::Component)?;
            it.rest(types, declared)
        })? {
            columns.push(column);
        }
        Ok(Some(TableDoc { enabled, entities, columns }))
    }

    fn cell(
        &mut self,
        types: &[Declared],
        after: Option<usize>,
    ) -> Result<Option<(Head, Encoded<'a>)>, Error> {
        let tags = [writer::RESOURCE, writer::EVENTS, writer::CHANGES];
        let Some(tag) = tags.into_iter().find(|tag| self.0.starts_with(*tag)) else { return Ok(None) };
        self.section(tag, |it| {
            let declared = it.declared(types, after, |kind| {
                cell_tag(kind) == tag && kind != SavedKind::TransientComponent
            })?;
            let head = match types[declared].kind {
                SavedKind::Event => Head::Events { ready: it.size()?, pending: it.size()? },
                SavedKind::Component => {
                    let (added, changed, removed, seen) =
                        (it.entities()?, it.entities()?, it.entities()?, it.entities()?);
                    if added.len() + changed.len() > seen.len() {
                        return Err(Error::corrupt("a change record has more changes than entities"));
                    }
                    Head::Changes(ChangeLists { added, changed, removed, seen })
                }
                _ => Head::Resource,
            };
            Ok((head, it.rest(types, declared)?))
        })
    }

    fn pool(&mut self) -> Result<PoolDoc, Error> {
        match (self.text()?, self.size()?) {
            (name, limit @ ..=MAX_RESERVE) => {
                Ok(PoolDoc { name: name.into(), limit, members: self.entities()? })
            }
            (name, _) => Err(Error::corrupt(format_args!("the limit of pool `{name}` is too large"))),
        }
    }
}

/// Checks the magic number and the format version, and gives what follows them.
pub(super) fn after_header(bytes: &[u8]) -> Result<&[u8], Error> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(Error::NotASave)?;
    match rest.split_first_chunk().map(|(version, rest)| (u32::from_le_bytes(*version), rest)) {
        Some((FORMAT, rest)) => Ok(rest),
        Some((version @ 1.., _)) => Err(Error::NewerFormat { version }),
        _ => Err(Error::corrupt("it has no format version")),
    }
}

impl<'a> Document<'a> {
    pub(super) fn parse(bytes: &'a [u8], limits: &Limits) -> Result<Self, Error> {
        let body = after_header(bytes)?;
        within(bytes.len() as u64, limits.bytes, "bytes")?;
        let intact = body
            .split_last_chunk()
            .filter(|(_, sum)| writer::integrity_check(&bytes[..bytes.len() - 8]) == **sum);
        let damaged =
            || Error::corrupt("its integrity check fails, so it was cut short, added to or changed");
        let mut file = Reader(intact.ok_or_else(damaged)?.0);

        let mut document = Self {
            size: bytes.len(),
            types: file.required(writer::TYPES, Reader::manifest)?,
            ..Self::default()
        };
        document.world = file.section(writer::WORLD, |it| {
            let ticks = u64::from_le_bytes(it.array()?);
            Ok(WorldDoc {
                ticks,
                free: it.list(8, |it| Ok(it.entity()?.0))?,
                retired: it.list(4, Reader::u32)?,
            })
        })?;
        let mut slots = document.world.as_ref().map_or(0, |world| world.free.len() + world.retired.len());
        within(slots as u64, limits.entities, "entities")?;
        while let Some(table) = file.table(&document.types)? {
            slots += table.entities.len();
            document.tables.push(table);
            within(slots as u64, limits.entities, "entities")?;
            within(document.tables.len() as u64, limits.tables, "tables")?;
        }
        while let Some(cell) =
            file.cell(&document.types, document.cells.last().map(|last| last.1.declared))?
        {
            document.cells.push(cell);
        }
        let relations = &mut document.relations;
        while let Some(pool) = file.section(writer::POOL, Reader::pool)? {
            relations.pools.push(pool);
        }
        relations.links =
            file.required(writer::TREE, |it| it.list(16, |it| Ok((it.entity()?, it.entity()?))))?;
        relations.lifetimes =
            file.required(writer::LIFETIMES, |it| it.list(12, |it| Ok((it.entity()?, it.u32()?))))?;
        if file.0.is_empty() { Ok(document) } else { Err(Error::corrupt("bytes follow the last section")) }
    }

    /// Columns and cells must be in the order of the manifest, and that in order of name.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut out = Writer::start(&mut bytes, || {
            self.types.iter().map(|it| (&*it.name, it.kind, it.version, &*it.shape))
        });
        if let Some(WorldDoc { ticks, free, retired }) = &self.world {
            out.world(*ticks, || free.iter().copied(), || retired.iter().copied());
        }
        let values = |out: &mut Writer<'_>, tag, head: &Head, values: &Encoded<'_>| {
            let written = out.values(tag, &self.types[values.declared].name, |sink| {
                match head {
                    Head::Resource => {}
                    Head::Events { ready, pending } => encode(&(ready, pending), sink)?,
                    Head::Changes(lists) => encode(&lists.all(), sink)?,
                }
                sink.write(&values.bytes);
                Ok(())
            });
            written.expect("the library's own types always encode");
        };
        for table in &self.tables {
            out.table(table.enabled, &table.entities);
            table.columns.iter().for_each(|column| values(&mut out, writer::COLUMN, &Head::Resource, column));
        }
        for (head, cell) in &self.cells {
            values(&mut out, cell_tag(self.types[cell.declared].kind), head, cell);
        }
        let Relations { pools, links, lifetimes } = &self.relations;
        for pool in pools {
            out.pool(&pool.name, pool.limit, || pool.members.iter().copied());
        }
        out.finish(|| links.iter().copied(), || lifetimes.iter().copied());
        bytes
    }
}

//! Parsing a save's sections, without believing any length that they claim.

use super::edges::from_sources;
use super::layout;
use super::layout::{Features, MAGIC, NEWEST_FORMAT, Tag, global_tag};
use super::model::{Document, Encoded, TableDoc, WorldDoc};
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Declared, GlobalHeader, Limits, Rows, SavedKind, Section, within};
use crate::support::reserve::MAX_RESERVE;
use crate::world::{ChangeLists, KeptTicks, PoolDoc};
use alloc::vec::Vec;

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
        let (mut list, len) = (Vec::new(), items.0.len() / item_size);
        list.try_reserve_exact(len).map_err(|_| Error::TooLarge { requested: len as u64 })?;
        while !items.0.is_empty() {
            list.push(item(&mut items)?);
        }
        Ok(list)
    }

    fn entities(&mut self) -> Result<Vec<Entity>, Error> {
        self.list(8, Self::entity)
    }

    fn pairs(&mut self) -> Result<Vec<(Entity, Entity)>, Error> {
        self.list(16, |it| Ok((it.entity()?, it.entity()?)))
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
        let table = self.section(layout::TABLE, |it| Ok((it.size()?, it.entities()?)))?;
        let Some((enabled, entities)) = table else { return Ok(None) };
        if enabled > entities.len() {
            return Err(Error::corrupt("a table has more enabled rows than rows"));
        }
        let mut columns: Vec<Encoded<'a>> = Vec::new();
        while let Some(column) = self.section(layout::COLUMN, |it| {
            let after = columns.last().map(|last| last.declared);
            let declared = it.declared(types, after, |kind| kind.role() == SavedKind::Component)?;
            it.rest(types, declared)
        })? {
            columns.push(column);
        }
        Ok(Some(TableDoc { enabled, entities, columns }))
    }

    fn global(
        &mut self,
        types: &[Declared],
        after: Option<usize>,
    ) -> Result<Option<(GlobalHeader, Encoded<'a>)>, Error> {
        let next = Section::ALL.into_iter().find(|&section| self.0.starts_with(global_tag(section)));
        let Some(section) = next else { return Ok(None) };
        self.section(global_tag(section), |it| {
            let declared = it.declared(types, after, |kind| section.fits(kind))?;
            let header = it.global_header(section, &types[declared].name)?;
            Ok((header, it.rest(types, declared)?))
        })
    }

    fn global_header(&mut self, section: Section, name: &str) -> Result<GlobalHeader, Error> {
        Ok(match section {
            Section::Resource => GlobalHeader::Resource,
            Section::Events | Section::KeptEvents => {
                let kept = if section == Section::Events { KeptTicks::default() } else { self.kept(name)? };
                GlobalHeader::Events { kept, ready: self.size()?, pending: self.size()? }
            }
            Section::Changes => {
                let (added, changed, removed, seen) =
                    (self.entities()?, self.entities()?, self.entities()?, self.entities()?);
                if added.len() + changed.len() > seen.len() {
                    return Err(Error::corrupt("a change record has more changes than entities"));
                }
                GlobalHeader::Changes(ChangeLists { added, changed, removed, seen })
            }
            Section::Sparse => GlobalHeader::Sparse(self.entities()?),
            Section::Relation => {
                GlobalHeader::Relation(from_sources(name, self.pairs()?, &self.entities()?)?)
            }
        })
    }

    fn kept(&mut self, name: &str) -> Result<KeptTicks, Error> {
        let dropped = u64::from_le_bytes(self.array()?);
        let ticks = self.list(12, |it| Ok((it.u32()?, it.size()?)))?;
        let kept = KeptTicks { dropped, ticks };
        if !kept.is_possible() {
            return Err(Error::corrupt(format_args!(
                "the kept `{name}` events must come oldest first, and have an age of 2 or more"
            )));
        }
        Ok(kept)
    }

    /// Reads the list of features that a reader needs.
    fn features(&mut self) -> Result<Features, Error> {
        let mut sections = Vec::new();
        for _ in 0..self.size()? {
            let name = self.text()?;
            let unknown = || Error::UnsupportedFeature { feature: name.into() };
            sections.push(Features::section_named(name).ok_or_else(unknown)?);
        }
        Ok(Features::of(sections.into_iter()))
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

/// The values in what a global encodes for this section, without the header before them.
pub(crate) fn global_values<'a>(section: Section, name: &str, bytes: &'a [u8]) -> Result<Rows<'a>, Error> {
    let mut reader = Reader(bytes);
    reader.global_header(section, name).map(|header| Rows { bytes: reader.0, count: header.count() })
}

/// Checks the magic number, and gives the format version and what follows it.
pub(crate) fn after_header(bytes: &[u8]) -> Result<(u32, &[u8]), Error> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(Error::NotASave)?;
    match rest.split_first_chunk().map(|(version, rest)| (u32::from_le_bytes(*version), rest)) {
        Some((version @ 1..=NEWEST_FORMAT, rest)) => Ok((version, rest)),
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
        let mut file = Reader(intact.ok_or_else(damaged)?.0);
        let features =
            if format > 1 { file.required(layout::FEATURES, Reader::features)? } else { Features::default() };

        let mut document = Self {
            format,
            size: bytes.len(),
            types: file.required(layout::TYPES, Reader::manifest)?,
            ..Self::default()
        };
        document.world = file.section(layout::WORLD, |it| {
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
        while let Some(global) =
            file.global(&document.types, document.globals.last().map(|last| last.1.declared))?
        {
            document.globals.push(global);
        }
        if features != document.features() {
            return Err(Error::corrupt("its list of features does not match its sections"));
        }
        let attached = &mut document.attached;
        while let Some(pool) = file.section(layout::POOL, Reader::pool)? {
            attached.pools.push(pool);
        }
        attached.links = file.required(layout::TREE, Reader::pairs)?;
        attached.lifetimes =
            file.required(layout::LIFETIMES, |it| it.list(12, |it| Ok((it.entity()?, it.u32()?))))?;
        if file.0.is_empty() { Ok(document) } else { Err(Error::corrupt("bytes follow the last section")) }
    }
}

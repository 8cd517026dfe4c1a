//! Working on a save without the game's types: describing it, and resealing it for a fuzzer.

use crate::delta::correct_length;
use crate::error::Error;
use crate::save::{Document, SavedEntities, StateDoc, integrity_check};
use crate::state::{PoolDocs, SavedKind};
use crate::value::Limits;
use alloc::{format, string::String, vec::Vec};
use core::fmt;

/// What a save holds, from [`inspect`]. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveInfo {
    /// The version of the file format.
    pub format_version: u32,
    /// The [version of the game](crate::Schema::game_version) that made it.
    pub game_version: u32,
    /// The save's size.
    pub bytes: usize,
    /// The world's ticks, or `None` for a scene.
    pub ticks: Option<u64>,
    /// The number of live entities.
    pub entities: usize,
    /// The number of component mixes.
    pub tables: usize,
    /// The manifest, in order of name.
    pub types: Vec<SavedType>,
    /// The entity pools, in order of name.
    pub pools: Vec<SavedPool>,
}

/// One entity pool in a save.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SavedPool {
    /// Its name.
    pub name: String,
    /// The number of its members.
    pub live: usize,
    /// Its limit.
    pub limit: usize,
}

/// One type in a save's manifest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SavedType {
    /// Its name in the schema.
    pub name: String,
    /// How it was declared.
    pub kind: SavedKind,
    /// Its version.
    pub version: u32,
    /// Its fields and variants, as docs/file-format.md describes.
    pub shape: String,
    /// How many entities have the component, how many events or edges there are, or 1 for a resource.
    pub count: usize,
    /// The size of its values, tracked copies included.
    pub bytes: usize,
}

/// Lists a save's manifest, counts and sizes. It needs no schema, and checks all but the values.
///
/// # Errors
///
/// If the bytes are not a sound save within the default [`Limits`].
///
/// ```
/// use slotworld::prelude::*;
///
/// let mut world = World::new();
/// world.spawn_batch((0..3_u16).map(|ammo| (ammo,)));
/// let info = slotworld::inspect(&Schema::new().component::<u16>("ammo").save(&world)?)?;
/// assert_eq!((info.entities, &*info.types[0].name, info.types[0].bytes), (3, "ammo", 6));
/// # Ok::<(), slotworld::Error>(())
/// ```
#[inline]
pub fn inspect(bytes: &[u8]) -> Result<SaveInfo, Error> {
    let mut document = Document::parse(bytes, &Limits::default())?;
    let entities = SavedEntities::validate(&document)?.count;
    let pools = core::mem::take(&mut document.built_in_mut::<PoolDocs>().0).into_iter();
    let types = document.types.into_iter().map(|it| SavedType {
        name: it.name,
        kind: it.kind,
        version: it.version,
        shape: it.shape,
        count: 0,
        bytes: 0,
    });
    let mut types: Vec<SavedType> = types.collect();
    for table in &document.tables {
        for column in &table.columns {
            types[column.declared].count += table.entities.len();
            types[column.declared].bytes += column.bytes.len();
        }
    }
    for StateDoc { section, values, .. } in &document.states {
        let saved = &mut types[values.declared];
        saved.count += if saved.kind == SavedKind::Component { 0 } else { section.count() };
        saved.bytes += values.bytes.len();
    }

    Ok(SaveInfo {
        format_version: document.format,
        game_version: document.game_version,
        bytes: bytes.len(),
        ticks: document.world.map(|world| world.ticks),
        entities,
        tables: document.tables.len(),
        types,
        pools: pools.map(|it| SavedPool { name: it.name, live: it.members.len(), limit: it.limit }).collect(),
    })
}

impl fmt::Display for SaveInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format_version, bytes, ticks, entities, tables, types, pools, .. } = self;
        let content = ticks.map_or("a scene".into(), |ticks| format!("a world at tick {ticks}"));
        writeln!(
            f,
            "format {format_version}, {bytes} bytes, {content}: {entities} entities in {tables} tables"
        )?;
        let width = types.iter().map(|it| it.name.len()).max().unwrap_or(0).clamp(4, 60);
        writeln!(
            f,
            "{:<width$}  {:<18} {:>7} {:>9} {:>11}  shape",
            "name", "kind", "version", "count", "bytes"
        )?;
        for SavedType { name, kind, version, shape, count, bytes } in types {
            writeln!(
                f,
                "{name:<width$}  {:<18} {version:>7} {count:>9} {bytes:>11}  {shape}",
                format!("{kind:?}")
            )?;
        }
        pools
            .iter()
            .try_for_each(|SavedPool { name, live, limit }| writeln!(f, "pool {name}: {live} of {limit}"))
    }
}

/// Makes a save, a scene or a delta pass its integrity check again after its bytes have been changed.
///
/// A fuzzer that mutates a save gets no further than that check, and so never reaches the game's own
/// `Deserialize`, migrations and systems. This overwrites the last eight bytes with the right check, and corrects
/// the length in a delta's header. Every other check still applies. Fewer than eight bytes are left as they are.
///
/// Never use it on a player's file: it would turn damage that is reported into damage that is loaded.
///
/// ```
/// use slotworld::prelude::*;
///
/// let (schema, mut world) = (Schema::new().component::<u8>("health"), World::new());
/// let unit = world.spawn((0xAB_u8,));
/// let mut save = schema.save(&world)?;
///
/// let health = save.iter().position(|&byte| byte == 0xAB).unwrap();
/// save[health] = 7;
/// assert!(schema.load(&mut world, &save).is_err());
///
/// slotworld::reseal(&mut save);
/// schema.load(&mut world, &save)?;
/// assert_eq!(world.get::<u8>(unit), Some(&7));
/// # Ok::<(), slotworld::Error>(())
/// ```
pub fn reseal(bytes: &mut [u8]) {
    correct_length(bytes);
    if let Some((sealed, check)) = bytes.split_last_chunk_mut() {
        *check = integrity_check(sealed);
    }
}

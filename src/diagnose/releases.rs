//! The release check: a save and its text for each schema that a game has had, and whether they still load as they did.
//!
//! A save has a value's numbers, and its text has the names that they stood for. If today's types read the two
//! differently, then the numbers have changed their meaning, as they do when bitflags are renumbered.

use crate::error::Error;
use crate::paged::Copier;
use crate::pool::Overflow;
use crate::save::{Document, Spelling, ValueReader, write_save};
use crate::schema::{Matched, Schema};
use crate::state::{Difference, EntityPool, Setting};
use crate::support::name::{self, Quoted};
use crate::world::World;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::string::{String, ToString};
use std::{format, fs, io};

fn io_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |source| Error::Io { path: Some(path.into()), source }
}

fn message(error: impl ToString) -> Error {
    error.to_string().into()
}

impl Schema {
    /// Checks that the saves of a game's earlier releases still load, and mean what they meant. Call it in a test, and
    /// commit the folder.
    ///
    /// The folder gets a save of `sample` and its text for each schema that the check has seen. So give the sample some
    /// values of every type, and among them each flag and each variant. The check loads every save that it has kept,
    /// and compares it with its text. That finds the changes which no shape shows, such as renumbered bitflags or a
    /// reordered map of an enum's variants. It leaves out a type whose values a `migration`, a `split` or an upgrade
    /// converts.
    ///
    /// If no player has had some schema, you can delete its two files.
    ///
    /// # Errors
    ///
    /// [`Error::ReleaseCheck`] with the file and the cause, [`Error::Io`], and those of [`save`](Self::save) for the sample. No
    /// file is added then.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let folder = folder.path();
    /// let mut sample = World::new();
    /// sample.spawn((7_u8,));
    /// Schema::new().component::<u8>("health").check_releases(&sample, folder)?;
    ///
    /// let renamed = Schema::new().component::<u8>("hit_points");
    /// assert!(renamed.check_releases(&sample, folder).is_err());
    /// renamed.renamed("health", "hit_points").check_releases(&sample, folder)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn check_releases(&self, sample: &World, folder: impl AsRef<Path>) -> Result<(), Error> {
        let (folder, save) = (folder.as_ref(), self.save(sample)?);
        fs::create_dir_all(folder).map_err(io_error(folder))?;
        let files = fs::read_dir(folder).and_then(|files| files.map(|file| Ok(file?.path())).collect());
        let files: BTreeSet<PathBuf> = files.map_err(io_error(folder))?;
        let text = serde_json::to_string_pretty(&self.to_text(&save)?).map_err(message)? + "\n";
        let mut new_flags: BTreeSet<&[u8]> = flags_in(text.as_bytes()).collect();
        for path in files.iter().filter(|path| path.extension().is_some_and(|it| it == "sav")) {
            let text_path = Some(path.with_extension("json")).filter(|it| files.contains(it));
            let read = |path: &PathBuf| fs::read(path).map_err(io_error(path));
            let (old, text) = (read(path)?, text_path.as_ref().map(read).transpose()?);
            text.iter().flat_map(|text| flags_in(text)).for_each(|flag| _ = new_flags.remove(flag));
            let checked = self.check_release(sample, &old, text.as_deref());
            checked.map_err(|error| Error::ReleaseCheck { path: path.clone(), reason: error.to_string() })?;
        }

        let path_of = |hash: u64| folder.join(format!("{hash:016x}.sav"));
        let hash = self.hash_of_release(&save)?;
        // A new flag changes no shape, and must be kept all the same.
        let flags = new_flags.iter().map(|flag| name::hash(&String::from_utf8_lossy(flag)));
        let path =
            path_of(if files.contains(&path_of(hash)) { flags.fold(hash, u64::wrapping_add) } else { hash });
        if !files.contains(&path) {
            self.check_release(sample, &save, Some(text.as_bytes()))?;
            // The save comes last, since it is what marks the release as kept.
            fs::write(path.with_extension("json"), &text).map_err(io_error(&path))?;
            write_save(&save, path)?;
        }
        Ok(())
    }

    /// What tells one schema from another. A sample that gains a type counts too, or that type would never be checked.
    #[inline]
    fn hash_of_release(&self, save: &[u8]) -> Result<u64, Error> {
        let document = Document::parse(save, &self.limits)?;
        let sampled: BTreeSet<&str> = document
            .all_values()
            .filter(|it| it.1 > 0)
            .map(|(values, _)| &*document.types[values.declared].name)
            .collect();
        let types = self.entries.iter().filter(|entry| !entry.is_companion()).map(|entry| {
            let (name, kind, version, shape) = entry.declared();
            format!("{name}@{}@{version}@{shape}@{}\n", kind as u8, u8::from(sampled.contains(name)))
        });
        Ok(name::hash(&(types.collect::<String>() + &self.game.version().to_string())))
    }

    /// A world for a kept save. A game that has its set-up elsewhere than in the schema has given it to the sample.
    #[inline]
    fn world_like(&self, sample: &World) -> Result<World, Error> {
        let mut world = self.new_world()?;
        for pool in &sample.states.pools.list {
            if world.pool_usage(pool.id).is_none() {
                world.add_pool(EntityPool::new(pool.name(), pool.settings.limit).overflow(Overflow::Grow))?;
            }
        }
        for (key, saved) in sample.states.typed().filter_map(|(key, _)| Some((key, self.saved(key)?))) {
            if saved.set_up(&sample.states).has(Setting::Limit) && world.states.by_key(key).is_none() {
                saved.capture(Some(&sample.states), &mut world.states, &mut Copier::plain());
            }
        }
        Ok(world)
    }

    /// A save with no text beside it, such as a player's, only has to load.
    #[inline]
    fn check_release(&self, sample: &World, save: &[u8], text: Option<&[u8]>) -> Result<(), Error> {
        let mut world = self.world_like(sample)?;
        let document = Document::parse(save, &self.limits)?;
        let loaded = match document.world {
            Some(_) => self.load(&mut world, save),
            None => self.merge(&mut world, save).map(drop),
        };
        loaded.map_err(|error| message(format_args!("it no longer loads: {error}")))?;
        let Some(text) = text.filter(|_| document.world.is_some()) else { return Ok(()) };

        let mut converted = BTreeSet::new();
        if document.game_version != self.game.version() {
            let mut before = self.world_like(sample)?;
            self.load_document(&mut before, Document::parse(save, &self.limits)?, self.limits)?;
            converted.extend(self.diff(&before, &world)?.into_iter().filter_map(type_of));
        }
        for saved in &document.types {
            let Some(Matched { entry, version, .. }) = self.matching(saved)? else { continue };
            if entry.steps_from(version).next().is_none() && !converted.contains(&entry.name) {
                let has_changed = (saved.version, &*saved.shape) != (entry.version, entry.declared().3);
                self.narrowed_to(entry).compare_with_text(save, text, has_changed)?;
            }
        }
        Ok(())
    }

    /// A text has no types to go by, so it may not survive a change of shape that its save does.
    #[inline]
    fn compare_with_text(&self, save: &[u8], text: &[u8], has_changed: bool) -> Result<(), Error> {
        let changed = |cause: &dyn core::fmt::Display| {
            message(format_args!(
                "{cause}. Undo the change, or give the type a new version and a `migration` that converts its old values"
            ))
        };
        let document = Document::parse(save, &self.limits)?;
        ValueReader::new(self, &document, self.limits).prove_unchanged().map_err(|it| changed(&it))?;

        let read = |text: &[u8]| self.from_text(&mut serde_json::Deserializer::from_slice(text));
        if has_changed && read(text).is_err() {
            return Ok(());
        }
        let write = |save: &[u8]| serde_json::to_vec(&self.to_text(save)?).map_err(message);
        // Both take the same way, so that only their values can differ.
        let tree = |text: &[u8]| {
            let save = read(text).map_err(|it| changed(&format_args!("its text no longer reads: {it}")))?;
            serde_json::from_slice::<Value>(&write(&save)?).map_err(message)
        };
        match first_difference([&tree(text)?, &tree(text)?, &tree(&write(save)?)?], "") {
            Some(difference) => Err(changed(&difference)),
            None => Ok(()),
        }
    }
}

/// The names in a text that are spelt as those of flags are, such as `WET` and `ON_FIRE` in `"WET | ON_FIRE"`.
fn flags_in(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || *byte == b'_';
    let words = text.split(|byte| b"\"|".contains(byte)).map(<[u8]>::trim_ascii);
    words.filter(move |word| word.first().is_some_and(u8::is_ascii_uppercase) && word.iter().all(is_letter))
}

/// The name of the type whose values differ.
fn type_of(difference: Difference) -> Option<String> {
    match difference {
        Difference::Component(_, name)
        | Difference::Sparse(_, name)
        | Difference::Edges(_, name)
        | Difference::Resource(name)
        | Difference::Events(name) => Some(name),
        _ => None,
    }
}

/// Describes the first place in which a text differs from its save. The text has been read twice, since a new field's
/// default can be another each time.
fn first_difference([was, again, is]: [&Value; 3], path: &str) -> Option<String> {
    match (was, is) {
        _ if was == is => None,
        (Value::Array(list), Value::Array(other)) if list.len() == other.len() => (0..list.len())
            .find_map(|at| first_difference([&was[at], &again[at], &is[at]], &format!("{path}[{at}]"))),
        (Value::Object(map), Value::Object(other)) if map.keys().eq(other.keys()) => {
            map.keys().find_map(|key| {
                first_difference(
                    [&was[key], &again[key], &is[key]],
                    &format!("{path}.{}", Quoted(Spelling::split(key).0)),
                )
            })
        }
        _ if was != again => None,
        // The digits of an `f32` are not those of the `f64` that it becomes.
        (Value::Number(a), Value::Number(b))
            if a.is_f64() && a.as_f64().map(|it| f64::from(it as f32)) == b.as_f64() =>
        {
            None
        }
        _ => {
            let (path, was, is) = (path.trim_start_matches('.'), was.to_string(), is.to_string());
            Some(format!("`{path}` was saved as {}, and now loads as {}", Quoted(&was), Quoted(&is)))
        }
    }
}

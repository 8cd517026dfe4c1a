//! How far the reading of a text has come: the place for messages, and the limits that are used up.

use crate::error::Error;
use crate::handle::{Entity, MAX_SLOTS, Met, with_names};
use crate::support::name::Quoted;
use crate::value::{Limits, MEMORY_PER_BYTE, Quota, Shape, within};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{boxed::Box, format, rc::Rc, string::String, string::ToString};
use core::cell::{Cell, LazyCell, OnceCell, RefCell};
use core::fmt;
use serde::de;

/// A place in a text, which is shown as in "entities[3] (7v1), `children`".
#[derive(Clone, Copy, Default)]
pub(crate) struct Location {
    /// A key of the top level.
    pub(crate) section: Option<&'static str>,
    pub(crate) index: Option<usize>,
    pub(crate) entity: Option<Entity>,
    pub(crate) field: Option<&'static str>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, None)
    }
}

impl Location {
    /// `name` is that of its entity, whose stand-in would mean nothing in a message.
    fn write(&self, f: &mut fmt::Formatter<'_>, name: Option<&str>) -> fmt::Result {
        let Some(section) = self.section else { return Ok(()) };
        match self.index {
            Some(index) => write!(f, "{section}[{index}]")?,
            None => write!(f, "`{section}`")?,
        }
        if let Some(name) = name {
            write!(f, " (`{}`)", Quoted(name))?;
        } else if let Some(entity) = self.entity.filter(|it| it.0.index() as usize <= MAX_SLOTS) {
            write!(f, " ({entity})")?;
        }
        if let Some(field) = self.field {
            write!(f, ", `{field}`")?;
        }
        f.write_str(": ")
    }
}

/// A location, in the prefab of some name or else at the top level.
#[derive(Clone, Default)]
pub(crate) struct Place {
    pub(crate) scope: Option<Rc<str>>,
    pub(crate) location: Location,
    /// The id of the location's entity, if that is a name.
    pub(crate) name: Option<Rc<str>>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scope.iter().try_for_each(|name| write!(f, "in the prefab `{}`, ", Quoted(name)))?;
        self.location.write(f, self.name.as_deref())
    }
}

/// A name that stands for an entity.
pub(crate) struct Name {
    pub(crate) text: Rc<str>,
    /// Where it was first met.
    pub(crate) place: Place,
    pub(crate) is_an_id: bool,
}

/// What one part of a text has told that a later part, or its end, has to know.
#[derive(Default)]
pub(crate) struct Notes {
    /// The names so far, by their stand-ins.
    pub(crate) names: RefCell<BTreeMap<Entity, Name>>,
    /// Once the text has been read, the handle of each stand-in of the top level.
    pub(crate) handles: RefCell<BTreeMap<Entity, Entity>>,
    /// The names that have come with no version although their types have several, each with its first place and its
    /// type's current version. Whether that is allowed depends on keys that may come later.
    pub(crate) bare_names: RefCell<BTreeMap<String, (Location, u32)>>,
    /// The first transient type that has been given a value, and where. Whether that is allowed depends on such a key
    /// too.
    pub(crate) ignored_value: OnceCell<(String, Location)>,
    /// The shapes that the text has given so far, by the current names of their types.
    pub(crate) shapes: RefCell<BTreeMap<String, String>>,
    /// Those of them that a value in hexadecimal has needed: parsed and checked, or `None` if the type has not changed.
    pub(crate) changed_shapes: RefCell<BTreeMap<String, Option<Shape>>>,
    /// The types that have had a value with no names of fields, and have read it as if their shapes had not changed.
    pub(crate) read_by_position: RefCell<BTreeSet<String>>,
}

/// Shared by all the visitors of one text.
pub(crate) struct Progress {
    pub(crate) limits: Limits,
    pub(crate) place: Cell<Location>,
    /// The name of the prefab that is being read, if any.
    scope: RefCell<Option<Rc<str>>>,
    /// They are made on demand. An edit by name needs none, and would spend a fifth of its time on dropping them.
    pub(crate) notes: LazyCell<Box<Notes>>,
    /// Whether the error that is on its way out already says where it is.
    located: Cell<bool>,
    /// The size that the save will have at least.
    pub(crate) bytes: Cell<u64>,
    /// The elements of the sequences and maps in its values.
    pub(crate) elements: Cell<u64>,
    /// A low estimate of the size of the text so far, which a deserializer does not tell.
    pub(crate) text_len: Cell<usize>,
    /// Whether the value that is being read is spelt without the names of its fields.
    pub(crate) has_met_no_names: Cell<bool>,
    /// If adopted types may leave fields out: each such type, with the name of such a field.
    pub(crate) omitted: Option<RefCell<BTreeSet<(String, String)>>>,
}

impl Progress {
    #[inline]
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            place: Cell::default(),
            scope: RefCell::default(),
            notes: LazyCell::new(Box::default),
            located: Cell::new(false),
            bytes: Cell::new(0),
            elements: Cell::new(0),
            text_len: Cell::new(0),
            has_met_no_names: Cell::new(false),
            omitted: None,
        }
    }

    /// The limits for decoding a value of the text, which has this many bytes that are not yet counted.
    #[inline]
    pub(crate) fn quota(&self, len: usize) -> Quota {
        Quota::new(self.limits, (self.bytes.get() as usize).saturating_add(len))
            .earning_memory_for(self.text_len.get())
    }

    /// Notes that the text has at least this many more bytes.
    #[inline]
    pub(crate) fn note_text(&self, bytes: usize) {
        self.text_len.update(|len| len.saturating_add(bytes));
    }

    /// Checks that the text so far has earned this much memory, on top of what its save takes. While
    /// the save is put together, its bytes are held up to four times.
    #[inline]
    pub(crate) fn check_memory(&self, bytes: u64) -> Result<(), Error> {
        let held = self.bytes.get().saturating_mul(4).saturating_add(bytes);
        let earned = (self.text_len.get() as u64).saturating_mul(MEMORY_PER_BYTE);
        within(held.saturating_sub(earned), self.limits.memory, "memory")
    }

    /// Counts bytes of the save that the text's own keys stand for. Call it before keeping them. A
    /// handle has eight, and no text spells one with less than one.
    #[inline]
    pub(crate) fn spend(&self, bytes: usize) -> Result<(), Error> {
        self.note_text(bytes.div_ceil(8));
        self.spend_value(bytes)
    }

    /// Counts the bytes of a value, whose text has been noted. Defaults can make them many times longer.
    #[inline]
    pub(crate) fn spend_value(&self, bytes: usize) -> Result<(), Error> {
        self.bytes.set(self.bytes.get().saturating_add(bytes as u64));
        within(self.bytes.get(), self.limits.bytes, "bytes")?;
        self.check_memory(0)
    }

    /// Checks the length of something that cannot outnumber the slots.
    #[inline]
    pub(crate) fn check_entities(&self, count: usize) -> Result<(), Error> {
        within(count as u64, self.limits.entities, "entities")
    }

    /// Runs `read` at a place inside the current one.
    pub(crate) fn at<T, E: de::Error>(
        &self,
        enter: impl FnOnce(&mut Location),
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let outer = self.place.get();
        let mut inner = outer;
        enter(&mut inner);
        self.place.set(inner);
        let result = read().map_err(|error| self.locate(error));
        self.place.set(outer);
        result
    }

    pub(crate) fn here(&self) -> Place {
        let (location, names) = (self.place.get(), self.notes.names.borrow());
        let name = location.entity.and_then(|id| Some(names.get(&id)?.text.clone()));
        Place { scope: self.scope.borrow().clone(), location, name }
    }

    /// Runs `read` at any other place.
    pub(crate) fn go_to<T>(&self, place: &Place, read: impl FnOnce() -> T) -> T {
        let outer = (self.scope.replace(place.scope.clone()), self.place.replace(place.location));
        let result = read();
        self.scope.replace(outer.0);
        self.place.set(outer.1);
        result
    }

    /// Lets `read` take names for entities, and gives those without noting them.
    pub(crate) fn try_names<T>(&self, read: impl FnOnce() -> T) -> (T, Met) {
        // The top level has the one scope that no prefab can have.
        let scope = self.scope.borrow().clone();
        with_names(scope.as_deref().unwrap_or(""), read)
    }

    /// Lets `read` take names for entities.
    pub(crate) fn with_names<T, E: de::Error>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let (read, met) = self.try_names(read);
        read.and_then(|value| self.note_names(met).map(|()| value).map_err(refusal))
    }

    pub(crate) fn note_names(&self, met: Met) -> Result<(), Error> {
        for (stand_in, text) in met {
            let place = self.here();
            let mut names = self.notes.names.borrow_mut();
            let known = names.entry(stand_in).or_insert_with(|| Name {
                text: text.as_str().into(),
                place,
                is_an_id: false,
            });
            if *known.text != text {
                let [a, b] = [Quoted(&known.text), Quoted(&text[..])];
                return Err(Error::corrupt(format_args!(
                    "the names `{a}` and `{b}` have the same hash; change one"
                )));
            }
            self.check_entities(names.len())?;
        }
        Ok(())
    }

    /// Puts the names back in a message that speaks of their handles.
    #[cold]
    pub(crate) fn with_names_in(&self, message: &str) -> String {
        let (names, handles) = (self.notes.names.borrow(), self.notes.handles.borrow());
        let named = |piece: &str| {
            let word = piece.trim_end_matches(|it: char| !it.is_alphanumeric());
            let (stand_in, _) =
                word.parse().ok().and_then(|own: Entity| handles.iter().find(|it| *it.1 == own))?;
            Some(format!("`{}`{}", Quoted(&names.get(stand_in)?.text), &piece[word.len()..]))
        };
        message.split_inclusive(' ').map(|piece| named(piece).unwrap_or_else(|| piece.into())).collect()
    }

    /// Adds the place to an error. That is done once, as near to the fault as possible, because a
    /// format such as TOML gives a new error the line of whatever it is reading by then.
    pub(crate) fn locate<E: de::Error>(&self, error: E) -> E {
        if self.place.get().section.is_none() && self.scope.borrow().is_none() || self.located.replace(true) {
            return error;
        }
        E::custom(format!("{}{}", self.here(), error.to_string().trim_end()))
    }
}

/// One of the library's errors as a deserializer's.
pub(crate) fn refusal<E: de::Error>(error: Error) -> E {
    match error {
        // A mistake in a text is not the damage that this error speaks of.
        Error::Corrupt { reason } => E::custom(reason),
        error => E::custom(error),
    }
}

//! Writing lists of values as plain bytes, and finding out whether a game's values are plain.

use super::encoder::{Encoder, Watch};
use super::fit::{Names, fits};
use super::fixed::WriteFixed;
use super::paths::{Doubt, NewChoices, is_new, step};
use super::stage::{STAGE, Stage, WIDEST};
use crate::handle::Entity;
use crate::support::fault::Fault;
use crate::value::form::Form;
use crate::value::output::{Counter, Output};
use crate::value::raw::Raw;
use crate::value::tagged::PLAIN;
use core::any::{Any, TypeId};
use core::{mem::needs_drop, mem::take, slice::from_ref};
use serde::Serialize;

/// The room that is made ahead of a value. Knowing of it, the compiler drops the checks within a small one.
const ROOM: usize = 128;

/// How many bytes of a buffer are cleared and then filled at a time. They stay in the cache in between.
const LONG_BATCH: usize = 256 << 10;

/// The choice under which the trails of fixed values are remembered.
const FIXED: usize = step("fixed");

/// Encodes one of the library's own values.
pub(crate) fn encode<T: Serialize + ?Sized>(value: &T, output: &mut dyn Output) -> Result<(), Fault> {
    encode_all([value], output)
}

/// Encodes some of the library's own values one after another, with no count.
pub(crate) fn encode_all<T: Serialize>(
    values: impl IntoIterator<Item = T>,
    output: &mut dyn Output,
) -> Result<(), Fault> {
    let stage = &mut [0; STAGE];
    let len = Stage::new(stage, 0, output).put_all(values)?;
    output.write(&stage[..len]);
    Ok(())
}

/// Does what `encode_all` does, for entities that lie side by side.
pub(crate) fn encode_entities(entities: &[Entity], output: &mut dyn Output) {
    let bytes = &mut [0; STAGE];
    let mut stage = Stage::new(bytes, 0, output);
    stage.put_entities(entities);
    stage.output.write(&stage.bytes[..stage.len]);
}

impl Form {
    /// Decides whether some values are all plain, after the encoder has had a doubt about them.
    #[cold]
    fn settle<T: Serialize>(&self, doubt: Doubt, values: &[T], new: &mut NewChoices) -> bool {
        let are_plain =
            doubt != Doubt::Misfit && values.iter().all(|it| fits(it, &self.shape, Names::MayDiffer));
        if are_plain {
            self.paths.learn(new);
        }
        are_plain
    }
}

impl<'a> Stage<'a> {
    #[inline]
    fn encoder<const WATCH: bool>(self, new: &'a mut NewChoices) -> Encoder<'a, WATCH> {
        Encoder { stage: self, table: &[], trail: 0, field: 0, watch: Watch::Ignore, doubt: Doubt::None, new }
    }

    #[inline]
    fn watcher(
        self,
        Form { paths, .. }: &'a Form,
        watch: Watch,
        new: &'a mut NewChoices,
    ) -> Encoder<'a, true> {
        Encoder { table: paths.table(), watch, ..self.encoder(new) }
    }

    /// Writes values of one width for as long as their batches are [fixed](super::fixed) and `is_sound` accepts their
    /// trail. It gives the others.
    #[inline]
    fn put_batches<'v, T: Serialize>(
        &mut self,
        mut values: &'v [T],
        width: usize,
        mut is_sound: impl FnMut(usize, &[T]) -> bool,
    ) -> &'v [T] {
        if values.len().saturating_mul(width) > LONG_BATCH {
            values = self.put_long_batches(values, width, &mut is_sound);
        }
        while !values.is_empty() {
            let (batch, rest) = values.split_at(self.room_for(values.len(), width));
            let trail = T::write_fixed(batch, width, &mut self.bytes[self.len..]);
            if !trail.is_some_and(|trail| is_sound(trail, batch)) {
                break;
            }
            (self.len, values) = (self.len + batch.len() * width, rest);
        }
        values
    }

    /// The same for many values, if the output is a buffer. They go straight there, which spares a copy.
    fn put_long_batches<'v, T: Serialize>(
        &mut self,
        mut values: &'v [T],
        width: usize,
        is_sound: &mut impl FnMut(usize, &[T]) -> bool,
    ) -> &'v [T] {
        let Some(buffer) = self.output.buffer() else { return values };
        buffer.extend_from_slice(&self.bytes[..take(&mut self.len)]);
        for batch in values.chunks(LONG_BATCH / (8 * width) * 8) {
            let start = buffer.len();
            buffer.resize(start + batch.len() * width, 0);
            if !T::write_fixed(batch, width, &mut buffer[start..]).is_some_and(|trail| is_sound(trail, batch))
            {
                buffer.truncate(start);
                break;
            }
            values = &values[batch.len()..];
        }
        values
    }

    #[inline]
    pub(crate) fn put_entities(&mut self, entities: &[Entity]) {
        let rest = self.put_batches(entities, size_of::<u64>(), |_, _| true);
        debug_assert!(rest.is_empty(), "an entity is one number");
    }

    /// Writes the first of a game's values, as far as they are plain and hold only numbers. It gives the others.
    #[inline]
    pub(crate) fn try_fixed<'v, T: Serialize>(&mut self, values: &'v [T], form: &Form) -> &'v [T] {
        match form.shape.width() {
            Some(width @ 1..=WIDEST) if const { !needs_drop::<T>() } => {
                self.put_batches(values, width, |trail, batch| {
                    let new = &mut NewChoices::default();
                    !is_new(form.paths.table(), [0, FIXED, trail], new)
                        || form.settle(Doubt::NewPath, batch, new)
                })
            }
            _ => values,
        }
    }

    /// Encodes some of the library's own values, and returns the new length.
    #[inline]
    pub(crate) fn put_all<T: Serialize>(self, values: impl IntoIterator<Item = T>) -> Result<usize, Fault> {
        let new = &mut NewChoices::default();
        let mut encoder = Stage::new(self.bytes, self.len, self.output).encoder::<false>(new);
        for value in values {
            encoder.stage.make_room(ROOM);
            value.serialize(&mut encoder)?;
        }
        Ok(encoder.stage.len)
    }

    /// The same for a game's values, each after some numbers of the library's own. `None` if one of them is not plain.
    /// `after_each` is told the length of the stage after each.
    #[inline]
    pub(crate) fn try_all<'v, T: Any + Serialize>(
        self,
        rows: impl IntoIterator<Item = (impl Serialize, &'v T)>,
        form: &Form,
        watch: Watch,
        mut after_each: impl FnMut(usize),
    ) -> Result<Option<usize>, Fault> {
        let new = &mut NewChoices::default();
        let mut encoder = Stage::new(self.bytes, self.len, self.output).watcher(form, watch, new);
        let mut rows = rows.into_iter();
        if !form.shape.is_whole && watch != Watch::Ignore && TypeId::of::<T>() != TypeId::of::<Raw>() {
            return Ok(rows.next().is_none().then_some(encoder.stage.len));
        }
        for (own, value) in rows {
            encoder.stage.make_room(ROOM);
            own.serialize(&mut encoder)?;
            if let Some(raw) = Raw::among(value) {
                encoder.doubt_if(Doubt::Misfit, raw.is_tagged);
                encoder.stage.write(raw.bytes);
            } else {
                encoder.stretch(0, value)?;
            }
            if encoder.doubt != Doubt::None
                && watch != Watch::Ignore
                && !form.settle(take(&mut encoder.doubt), from_ref(value), encoder.new)
            {
                return Ok(None);
            }
            after_each(encoder.stage.len);
        }
        Ok(Some(encoder.stage.len))
    }
}

/// Where the values of a tagged list are tried as plain ones. Whether a value is plain shows only at its end, so the attempt
/// stays out of the list.
pub(crate) struct Trial {
    scratch: [u8; STAGE],
    new: NewChoices,
}

impl Trial {
    #[inline]
    pub(crate) fn new() -> Self {
        Self { scratch: [0; STAGE], new: NewChoices::default() }
    }

    /// Writes one of the library's own values.
    #[inline]
    pub(crate) fn write_own(&mut self, own: impl Serialize, out: &mut impl Output) -> Result<(), Fault> {
        let len = Stage::new(&mut self.scratch, 0, out).put_all([own])?;
        out.write(&self.scratch[..len]);
        Ok(())
    }

    /// Writes a value with its tag if it is plain, and says whether it is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn write_if_plain<T: Serialize>(
        &mut self,
        value: &T,
        form: &Form,
        out: &mut impl Output,
    ) -> Result<bool, Fault> {
        let mut overflow = Counter(0);
        self.scratch[0] = PLAIN;
        let mut encoder =
            Stage::new(&mut self.scratch, 1, &mut overflow).watcher(form, Watch::Check, &mut self.new);
        value.serialize(&mut encoder)?;
        // The trail of a misfit is never learnt, and searching for it is slow.
        if encoder.doubt != Doubt::Misfit {
            encoder.end_stretch(0, 0);
        }
        let (doubt, len) = (encoder.doubt, encoder.stage.len);
        if doubt == Doubt::Misfit
            || doubt == Doubt::NewPath && !form.settle(doubt, from_ref(value), &mut self.new)
        {
            self.new.forget();
            return Ok(false);
        }
        match overflow.0 {
            0 => out.write(&self.scratch[..len]),
            _ => self.write_again(value, form, out)?,
        }
        Ok(true)
    }

    /// Writes a long value that has turned out to be plain, with its tag.
    #[cold]
    fn write_again(
        &mut self,
        value: &impl Serialize,
        form: &Form,
        out: &mut dyn Output,
    ) -> Result<(), Fault> {
        let mut encoder = Stage::new(&mut self.scratch, 0, out).watcher(form, Watch::Ignore, &mut self.new);
        (PLAIN, value).serialize(&mut encoder)?;
        let len = encoder.stage.len;
        out.write(&self.scratch[..len]);
        self.new.forget();
        Ok(())
    }
}

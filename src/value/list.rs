//! Choosing between the two encodings.
//!
//! A value is plain if its type's whole shape is known and the value fits it. Any other value is tagged. That depends
//! on the value and its type alone.
//!
//! Values are stored and hashed in lists, such as a column or a page. A list of plain values is just their bytes. In a
//! *tagged list* every value starts with a tag, which for a plain one is [`PLAIN`]. A writer tries the first kind, and
//! starts the list again if it meets a value that does not fit.

use super::form::Form;
use super::output::Output;
use super::plain::{Paths, STAGE, Stage, Trial, Watch};
use super::raw::{Raw, RawRef};
use super::shape::Shape;
use super::tagged::{self, PLAIN};
use crate::support::fault::Fault;
use alloc::vec::Vec;
use core::any::Any;
use serde::Serialize;

/// What a hash takes in the place of a tagged value's first byte. The value's own hash follows.
const HASHED: u8 = 1;

/// Writes a list, or the payload of a section that holds one. It may be asked twice, and must write the same.
pub(crate) type Payload<'a> = &'a dyn Fn(&mut ValueWriter<'_>) -> Result<(), Fault>;

/// Writes one value, which has the type of its list.
type WriteAny = fn(&dyn Any, &mut ValueWriter<'_>) -> Result<(), Fault>;

fn write_any<T: Any + Serialize>(value: &dyn Any, out: &mut ValueWriter<'_>) -> Result<(), Fault> {
    out.slice(core::slice::from_ref(value.downcast_ref::<T>().expect("a list has one type")))
}

impl Form {
    pub(crate) fn of_rust_type<T: Any + Serialize>(shape: Shape) -> Self {
        Self { paths: Paths::new(Some(shape.choices())), shape, writer: &(write_any::<T> as WriteAny) }
    }

    /// Its values are [`Raw`], so none of them is ever checked.
    pub(crate) fn of_run_time_type(shape: Shape) -> Self {
        const WRITE: WriteAny = |value, out| out.values(value.downcast_ref::<Raw>());
        Self { paths: Paths::new(None), shape, writer: &WRITE }
    }

    /// Appends a list to a buffer, and says whether it is a tagged one. `form` is `None` if the list has none of the
    /// game's values.
    pub(crate) fn write_list(
        form: Option<&Self>,
        to: &mut Vec<u8>,
        list: Payload<'_>,
    ) -> Result<bool, Fault> {
        let (start, mut pass) = (to.len(), Pass::new(form, Mode::Plain));
        pass.run(to, list)?;
        if pass.has_failed {
            to.truncate(start);
            Pass::new(form, Mode::Tagged).run(to, list)?;
        }
        Ok(pass.has_failed)
    }

    /// Writes the values of a tagged list, each after something of the library's own.
    #[inline(never)]
    fn write_marked<'v, T: Any + Serialize>(
        &self,
        rows: impl IntoIterator<Item = (impl Serialize, &'v T)>,
        out: &mut impl Output,
    ) -> Result<(), Fault> {
        let mut trial = Trial::new();
        for (own, value) in rows {
            if size_of_val(&own) > 0 {
                trial.write_own(own, out)?;
            }
            if let Some(raw) = Raw::among(value) {
                write_marked_raw(raw, out);
            } else if !(self.shape.is_whole && trial.write_if_plain(value, self, out)?) {
                match out.buffer() {
                    Some(buffer) => tagged::write(value, tagged::Options::STORED, buffer)?,
                    None => write_hash(tagged::hash(value)?, out),
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn write_hash(hash: u64, out: &mut impl Output) {
    out.write(&[HASHED]);
    out.write(&hash.to_le_bytes());
}

fn write_marked_raw(RawRef { bytes, is_tagged }: RawRef<'_>, out: &mut impl Output) {
    match (is_tagged, out.buffer().is_some()) {
        (true, true) => out.write(bytes),
        (true, false) => write_hash(tagged::hash_encoded(bytes), out),
        (false, _) => [&[PLAIN], bytes].into_iter().for_each(|bytes| out.write(bytes)),
    }
}

/// The kind of list that a [`Pass`] writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Plain,
    Tagged,
    /// Every value is written as if it were plain, which only [`legacy`](super::legacy) hashes need.
    Unchecked,
}

/// One attempt to write a list of one type's values.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'f> {
    pub(super) form: Option<&'f Form>,
    pub(super) mode: Mode,
    /// Whether a plain list has met a tagged value. What has been written is then of no use.
    pub(crate) has_failed: bool,
}

impl<'f> Pass<'f> {
    pub(crate) fn new(form: Option<&'f Form>, mode: Mode) -> Self {
        Self { form, mode, has_failed: false }
    }

    #[inline]
    pub(crate) fn form(&self) -> &'f Form {
        self.form.expect("only a type that has a codec has values")
    }

    pub(crate) fn run(&mut self, out: &mut dyn Output, list: Payload<'_>) -> Result<(), Fault> {
        let mut writer = ValueWriter { out, pass: *self };
        let written = list(&mut writer);
        self.has_failed = writer.pass.has_failed;
        written
    }

    #[inline]
    fn watch(&self) -> Watch {
        if self.mode == Mode::Unchecked { Watch::Ignore } else { Watch::Check }
    }

    /// Writes values after what is on a stage, and returns how many bytes are left there. Each comes with something of
    /// the library's own, which goes before it.
    #[inline]
    pub(super) fn write<'v, T: Any + Serialize>(
        &mut self,
        rows: impl IntoIterator<Item = (impl Serialize, &'v T)>,
        mut stage: Stage<'_>,
    ) -> Result<usize, Fault> {
        let form = self.form();
        if self.mode == Mode::Tagged {
            // A buffer is written in place, where a hash needs its small writes gathered.
            let Some(buffer) = stage.output.buffer() else {
                return form.write_marked(rows, &mut stage).map(|()| stage.len);
            };
            buffer.extend_from_slice(&stage.bytes[..stage.len]);
            return form.write_marked(rows, buffer).map(|()| 0);
        }
        let len = stage.try_all(rows, form, self.watch(), drop)?;
        self.has_failed |= len.is_none();
        Ok(len.unwrap_or(0))
    }

    /// The same for values that lie side by side.
    #[inline]
    pub(super) fn write_slice<T: Any + Serialize>(
        &mut self,
        values: &[T],
        mut stage: Stage<'_>,
    ) -> Result<usize, Fault> {
        let rest = if self.mode == Mode::Plain { stage.try_fixed(values, self.form()) } else { values };
        if rest.is_empty() { Ok(stage.len) } else { self.write(rest.iter().map(|value| ((), value)), stage) }
    }

    /// Writes a value that is encoded already.
    #[inline]
    pub(crate) fn write_raw(&mut self, raw: RawRef<'_>, out: &mut impl Output) {
        if self.mode == Mode::Tagged {
            return write_marked_raw(raw, out);
        }
        self.has_failed |= raw.is_tagged && self.mode == Mode::Plain;
        out.write(raw.bytes);
    }
}

/// Takes the payload of a section. The game's values go through its methods, and all else is [encoded](super::encode)
/// straight into it.
pub(crate) struct ValueWriter<'a> {
    out: &'a mut dyn Output,
    pass: Pass<'a>,
}

impl ValueWriter<'_> {
    /// Writes the values one after another, with no count.
    pub(crate) fn values<'v, T: Any + Serialize>(
        &mut self,
        values: impl IntoIterator<Item = &'v T>,
    ) -> Result<(), Fault> {
        let stage = &mut [0; STAGE];
        let len =
            self.pass.write(values.into_iter().map(|value| ((), value)), Stage::new(stage, 0, self.out))?;
        self.out.write(&stage[..len]);
        Ok(())
    }

    /// The same for values that lie side by side, which is faster.
    pub(crate) fn slice<T: Any + Serialize>(&mut self, values: &[T]) -> Result<(), Fault> {
        let stage = &mut [0; STAGE];
        let len = self.pass.write_slice(values, Stage::new(stage, 0, self.out))?;
        self.out.write(&stage[..len]);
        Ok(())
    }

    /// Writes one value for a caller that does not know its type to have serde.
    pub(crate) fn any(&mut self, value: &dyn Any) -> Result<(), Fault> {
        self.pass.form().writer.downcast_ref::<WriteAny>().expect("a form has a writer")(value, self)
    }

    pub(crate) fn raw(&mut self, raw: RawRef<'_>) {
        let mut pass = self.pass;
        pass.write_raw(raw, self);
        self.pass = pass;
    }

    /// Whether plain values can be written in one piece, since nothing comes between them.
    pub(crate) fn is_plain(&self) -> bool {
        self.pass.mode != Mode::Tagged
    }
}

impl Output for ValueWriter<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.out.write(bytes);
    }

    fn buffer(&mut self) -> Option<&mut Vec<u8>> {
        self.out.buffer()
    }
}

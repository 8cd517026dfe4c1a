//! Reading a whole value through the strict adapter, and refusing it if an unknown or a repeated key has cost it
//! anything.

use super::asked::Asked;
use super::progress::Progress;
use super::spelling::Spelling;
use super::value_state::{Ignored, ValueState};
use crate::tables::{Item, Source};
use crate::value::tagged::{self, Options};
use crate::value::{Fault, Purpose, Reading, Style, repeated_key};
use alloc::{string::String, vec::Vec};
use serde::Deserializer;

impl ValueState<'_> {
    /// Appends the value to a tagged list, or gives the path to the fault, such as `.squad[2]`, and its cause.
    pub(crate) fn transcode<'de>(
        self,
        deserializer: impl Deserializer<'de>,
        list: &mut Vec<u8>,
    ) -> Result<(), (String, Fault)> {
        self.run(deserializer, |source| self.codec.coder.transcode(&self.codec.form, source, list))
    }

    /// Lets `read` take the value from the adapter. The error is as in `transcode`.
    #[inline]
    pub(crate) fn run<'de>(
        &self,
        deserializer: impl Deserializer<'de>,
        read: impl FnOnce(Source<'_, 'de>) -> Result<(), Fault>,
    ) -> Result<(), (String, Fault)> {
        let check = |value: &dyn Item| match self.keys.repeats() == 0 && self.ignored.borrow().is_empty() {
            true => Ok(()),
            false => self.check_nothing_is_lost(value),
        };
        let strict = &mut <dyn erased_serde::Deserializer>::erase(self.wrap(deserializer));
        let note_zero = &|name: &str| {
            if self.purpose.migrates() {
                self.defaulted.get_or_init(|| name.into());
            } else if let Some(omitted) = &self.omitted {
                omitted.borrow_mut().insert(name.into());
            }
        };
        read(Source { deserializer: strict, reading: self.reading(), meter: self, check: &check, note_zero })
            .map_err(|fault| self.blame(fault))?;
        let Some(rules) = &self.rules else { return Ok(()) };
        let admit = |it: &Ignored| rules.admit(&it.path, self.defaulted.get().map(|name| &**name));
        let check =
            |bytes: Vec<u8>| self.codec.coder.check_fields(&bytes, self.progress.quota(bytes.len()), rules);
        let admitted = self.ignored.borrow().iter().try_for_each(admit);
        admitted
            .and_then(|()| self.transcript.take().map_or(Ok(()), check))
            .map_err(|fault| (String::new(), fault))
    }

    #[inline]
    pub(crate) fn reading(&self) -> Reading {
        Reading {
            purpose: self.purpose,
            style: self.style,
            depth: self.progress.limits.depth,
            may_omit: self.omitted.is_some(),
        }
    }

    /// Whether the keys of what was asked for are searched for repeats. The reader of a run-time type compares its keys
    /// itself. Edits are many and small, so they leave a struct's fields to its own `Deserialize`.
    #[inline]
    pub(crate) fn watches(&self, asked: Asked) -> bool {
        self.keys.is_reading()
            || self.reading().refuses_repeats()
                && (asked != Asked::Fields || self.purpose != Purpose::Edit)
                && self.reads_a_rust_type()
    }

    /// A type may write a key that it does not read, as a struct with a `tag` does. Most maps keep one entry for a key,
    /// but some keep them all. So the value is read again from its own bytes, which have every such key that it has
    /// kept.
    #[cold]
    fn check_nothing_is_lost(&self, value: &dyn Item) -> Result<(), Fault> {
        let (progress, mut bytes) = (Progress::new(self.progress.limits), Vec::new());
        value.write_tagged(Options::STORED, &mut bytes)?;
        progress.note_text(self.progress.text_len.get());
        let again = ValueState::new(&progress, self.codec, Style::Named, Spelling::Own, true, Purpose::Edit);
        let is_read = tagged::with_reader(&bytes, |reader| {
            let strict = &mut <dyn erased_serde::Deserializer>::erase(again.wrap(reader));
            let source = Source {
                deserializer: strict,
                reading: again.reading(),
                meter: &again,
                check: &|_| Ok(()),
                note_zero: &|_| {},
            };
            self.codec.coder.read(source, &mut |_| {}).is_ok()
        });
        let own = again.ignored.take();
        self.ignored
            .borrow_mut()
            .retain(|it| !own.iter().any(|own| own.key == it.key && own.times >= it.times));
        if !self.ignored.borrow().is_empty() && !self.purpose.migrates() {
            return Err(Fault::new("a field is unknown"));
        } else if self.keys.repeats() == 0 || is_read && again.keys.repeats() >= self.keys.repeats() {
            return Ok(());
        }
        Err(repeated_key(self.keys.take_first_repeat()))
    }

    /// A field that was ignored is the likeliest cause of any fault after it, such as a missing field.
    #[cold]
    fn blame(&self, fault: Fault) -> (String, Fault) {
        match self.ignored.take().into_iter().next().filter(|_| !self.purpose.migrates()) {
            Some(Ignored { key, path, .. }) => (path, Fault::new(self.unknown_field(&key))),
            None => (self.path.take(), fault),
        }
    }
}

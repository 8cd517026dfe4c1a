//! Reading a whole value through the strict adapter, and refusing it if a repeated key has cost it an entry.

use super::asked::Asked;
use super::dialect::Dialect;
use super::progress::Progress;
use super::spelling::Spelling;
use super::strict::ValueState;
use crate::support::name::RUN_TIME_TYPE;
use crate::tables::Source;
use crate::value::{Decoder, Fault, Purpose, Reading, encode, repeated_key};
use alloc::{string::String, vec::Vec};
use serde::Deserializer;

impl ValueState<'_> {
    /// Gives the value's bytes, or the path to the fault, such as `.squad[2]`, and its cause.
    pub(crate) fn transcode<'de>(
        self,
        deserializer: impl Deserializer<'de>,
    ) -> Result<Vec<u8>, (String, Fault)> {
        let mut bytes = Vec::new();
        let coder = &self.codec.coder;
        self.run(deserializer, |source| coder.transcode(source, &mut bytes)).map(|()| bytes)
    }

    /// Lets `read` take the value from the adapter. The error is as in `transcode`.
    #[inline]
    pub(crate) fn run<'de>(
        &self,
        deserializer: impl Deserializer<'de>,
        read: impl FnOnce(Source<'_, 'de>) -> Result<(), Fault>,
    ) -> Result<(), (String, Fault)> {
        let check = |value: &dyn erased_serde::Serialize| match self.keys.repeats() {
            0 => Ok(()),
            _ => self.check_repeats(value),
        };
        let strict = &mut <dyn erased_serde::Deserializer>::erase(self.wrap(deserializer));
        read(Source { deserializer: strict, reading: self.reading(), meter: self, check: &check })
            .map_err(|fault| (self.path.take(), fault))
    }

    #[inline]
    pub(crate) fn reading(&self) -> Reading {
        let (purpose, style) = (self.purpose, self.dialect.style(self.is_readable));
        Reading { purpose, style, depth: self.progress.limits.depth }
    }

    /// Whether the keys of what was asked for are searched for repeats. The reader of a run-time type compares its keys
    /// itself. Edits are many and small, so they leave a struct's fields to its own `Deserialize`.
    #[inline]
    pub(crate) fn watches(&self, asked: Asked) -> bool {
        let is_run_time = || self.codec.type_name == RUN_TIME_TYPE;
        self.keys.is_reading()
            || self.reading().refuses_repeats()
                && (asked != Asked::Fields || self.purpose != Purpose::Edit)
                && !is_run_time()
    }

    /// Most maps keep one entry for a key, but some keep them all and are written with them. So the value is read
    /// again from its own bytes, which have every repeat that it has kept.
    #[cold]
    fn check_repeats(&self, value: &dyn erased_serde::Serialize) -> Result<(), Fault> {
        let (progress, mut bytes) = (Progress::new(self.progress.limits), Vec::new());
        progress.note_text(self.progress.text_len.get());
        let again =
            ValueState::new(&progress, self.codec, Dialect::Other, Spelling::Own, false, Purpose::Text);
        let is_read = encode(value, &mut bytes).is_ok() && {
            let mut quota = progress.quota();
            let mut decoder = Decoder::new(&bytes, &mut quota);
            let strict = &mut <dyn erased_serde::Deserializer>::erase(again.wrap(&mut decoder));
            let source =
                Source { deserializer: strict, reading: again.reading(), meter: &again, check: &|_| Ok(()) };
            self.codec.coder.read(source, &mut |_| {}).is_ok()
        };
        if is_read && again.keys.repeats() >= self.keys.repeats() {
            return Ok(());
        }
        Err(repeated_key(self.keys.take_first_repeat()))
    }
}

//! [`Plan`]: how a value in a host's own layout becomes plain bytes, and back.
//!
//! ```text
//! in the host   | x: f32 | on: bool | padding | owner: entity |
//! plain         | x      | on       | owner   |
//! ```
//!
//! A host can write any bits, and a world that can be played can be saved. So a `bool` is true unless it is 0, and bits
//! that are no handle count as the dangling one, which a host knows as 0. Padding is never read.

use super::output::Output;
use super::plain::{STAGE, Stage};
use crate::handle::Entity;
use crate::support::bytes::with_known_len;
use crate::support::fault::Fault;
use alloc::{boxed::Box, vec::Vec};
use core::fmt;

#[derive(Debug)]
pub(super) enum Step {
    /// A number of this many bytes. On a little-endian machine, it can be several that lie side by side.
    Number(usize),
    Bool,
    Entity,
    /// An array that is saved as a list, with its length first.
    List {
        len: usize,
        element: Box<Plan>,
    },
}

#[derive(Default)]
pub(crate) struct Plan {
    /// The size of a value in the host.
    pub(crate) size: usize,
    /// The number of its plain bytes.
    pub(crate) width: usize,
    /// In the order of the plain bytes, each with its offset in the host's value.
    steps: Vec<(usize, Step)>,
    /// The value that fills in what an old save lacks, as `load` would give it. It is empty if that is all zeros.
    defaults: Vec<u8>,
}

/// A type's key is made from this text. Other defaults do not make it another type, so they are left out.
impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.size, &self.steps).fmt(f)
    }
}

const IS_LITTLE_ENDIAN: bool = cfg!(target_endian = "little");

fn word(bytes: &[u8]) -> [u8; 8] {
    *bytes.first_chunk().expect("the value has the word")
}

fn take<'a>(plain: &mut &'a [u8], len: usize) -> &'a [u8] {
    plain.split_off(..len).expect("the bytes have been checked")
}

impl Plan {
    pub(super) fn new(size: usize) -> Self {
        Self { size, ..Self::default() }
    }

    pub(super) fn add(&mut self, offset: usize, step: Step) {
        self.width += match &step {
            Step::Number(len) => *len,
            Step::Bool => 1,
            Step::Entity => 8,
            Step::List { len, element } => 8 + len * element.width,
        };
        match (self.steps.last_mut(), step) {
            (Some((start, Step::Number(len))), Step::Number(more))
                if IS_LITTLE_ENDIAN && *start + *len == offset =>
            {
                *len += more;
            }
            (_, step) => self.steps.push((offset, step)),
        }
    }

    /// Takes a host's value, with any bits in its padding.
    pub(super) fn set_defaults(&mut self, mut value: Vec<u8>) {
        if value.iter().any(|&byte| byte != 0) {
            let mut plain = Vec::new();
            self.save(&value, &mut plain);
            value.fill(0);
            self.load(&mut &plain[..], &mut value);
            self.defaults = value;
        }
    }

    /// The plain bytes of the defaults, unless they are all zeros.
    pub(crate) fn saved_defaults(&self) -> Option<Vec<u8>> {
        let mut plain = Vec::new();
        self.save(&self.defaults, &mut plain);
        Some(plain).filter(|plain| !plain.is_empty())
    }

    fn has_lists(&self) -> bool {
        self.steps.iter().any(|(_, step)| matches!(step, Step::List { .. }))
    }

    /// Whether a host's value is its own plain bytes.
    #[inline]
    fn is_verbatim(&self) -> bool {
        IS_LITTLE_ENDIAN && matches!(self.steps[..], [(0, Step::Number(len))] if len == self.size)
    }

    /// Writes the plain bytes of some values that lie side by side.
    #[inline]
    pub(crate) fn save(&self, values: &[u8], out: &mut impl Output) {
        if self.is_verbatim() { out.write(values) } else { self.save_by_steps(values, out) }
    }

    fn save_by_steps(&self, values: &[u8], out: &mut dyn Output) {
        let bytes = &mut [0; STAGE];
        let mut stage = Stage::new(bytes, 0, out);
        self.stage(values, &mut stage);
        stage.output.write(&stage.bytes[..stage.len]);
    }

    fn stage(&self, values: &[u8], stage: &mut Stage<'_>) {
        if self.is_verbatim() {
            return stage.write(values);
        }
        for value in values.chunks_exact(self.size.max(1)) {
            for (offset, step) in &self.steps {
                let part = &value[*offset..];
                match *step {
                    Step::Number(len) if IS_LITTLE_ENDIAN => {
                        with_known_len(len, |len| stage.write(&part[..len]))
                    }
                    Step::Number(len) => part[..len].iter().rev().for_each(|&byte| stage.write(&[byte])),
                    Step::Bool => stage.write(&[u8::from(part[0] != 0)]),
                    Step::Entity => {
                        let entity = Entity::from_bits(u64::from_ne_bytes(word(part)));
                        stage.write(&entity.unwrap_or(Entity::DANGLING).to_bits().to_le_bytes());
                    }
                    Step::List { len, ref element } => {
                        stage.write(&(len as u64).to_le_bytes());
                        element.stage(&part[..len * element.size], stage);
                    }
                }
            }
        }
    }

    /// Fails if a list is longer than its array, in this many values from the front of `plain`. They must have been
    /// checked against the shape.
    pub(crate) fn check(&self, plain: &mut &[u8], count: usize) -> Result<(), Fault> {
        if !self.has_lists() {
            take(plain, count * self.width);
            return Ok(());
        }
        for (_, step) in (0..count).flat_map(|_| &self.steps) {
            match *step {
                Step::Number(len) => _ = take(plain, len),
                Step::Bool => _ = take(plain, 1),
                Step::Entity => _ = take(plain, 8),
                Step::List { len, ref element } => match u64::from_le_bytes(word(take(plain, 8))) {
                    found if found <= len as u64 => element.check(plain, found as usize)?,
                    found => {
                        return Err(Fault::new(format_args!(
                            "a list has {found} elements, but its array holds only {len}; make the array longer"
                        )));
                    }
                },
            }
        }
        Ok(())
    }

    /// Reads checked values from the front of `plain` into `values`, which must be all zeros. The padding stays so.
    /// An array whose list is shorter ends in its defaults.
    pub(crate) fn load(&self, plain: &mut &[u8], values: &mut [u8]) {
        if self.is_verbatim() {
            return values.copy_from_slice(take(plain, values.len()));
        }
        let needs_defaults = !self.defaults.is_empty() && self.has_lists();
        for value in values.chunks_exact_mut(self.size.max(1)) {
            if needs_defaults {
                value.copy_from_slice(&self.defaults);
            }
            for (offset, step) in &self.steps {
                let part = &mut value[*offset..];
                match *step {
                    Step::Number(len) => {
                        with_known_len(len, |len| part[..len].copy_from_slice(take(plain, len)));
                        if !IS_LITTLE_ENDIAN {
                            part[..len].reverse();
                        }
                    }
                    Step::Bool => part[0] = take(plain, 1)[0],
                    Step::Entity => {
                        let bits = u64::from_le_bytes(word(take(plain, 8)));
                        let bits = if bits == Entity::DANGLING.to_bits() { 0 } else { bits };
                        part[..8].copy_from_slice(&bits.to_ne_bytes());
                    }
                    Step::List { ref element, .. } => {
                        let len = u64::from_le_bytes(word(take(plain, 8))) as usize;
                        element.load(plain, &mut part[..len * element.size]);
                    }
                }
            }
        }
    }
}

//! [`Copier`]: one pass over the parts of a checkpoint.
//!
//! Each thing that a checkpoint holds has one `capture` method, which gives its lists and fields to a copier in a fixed
//! order, each with its source. That one method then serves every job:
//!
//! | Job | The sources | What happens to a part |
//! |---|---|---|
//! | copy | `Some` | It becomes its source. |
//! | record | `Some` | The same, and what it had goes into a new patch of a history. |
//! | cross | `None` | It exchanges rows with a patch of a history. |
//! | measure, stock | `Some` | It is copied, and a history gets room for it. |
//!
//! This file has the pass, and the parts that fit in a patch's steps. `copier/rows.rs` has those that need chunks.

mod rows;

use super::history::{History, Measures, Step};
use super::stamps::Crossing;

/// What a patch holds in a step of its own, with no chunk.
pub(crate) trait Number: Copy {
    fn to_bits(self) -> u64;
    fn from_bits(bits: u64) -> Self;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Number for $number {
            #[inline]
            fn to_bits(self) -> u64 {
                self as u64
            }

            #[inline]
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

numbers!(u8 u32 u64 usize);

enum Job<'h> {
    Copy,
    Record(&'h mut History),
    /// `end` is the number after that of the patch's last step.
    Cross {
        history: &'h mut History,
        end: usize,
        crossing: Crossing,
        is_forward: bool,
    },
    Measure(&'h mut Measures),
    Stock(&'h mut History),
}

#[derive(Clone, Copy)]
pub(crate) struct Collection(u32);

pub(crate) struct Copier<'h> {
    job: Job<'h>,
    /// Stands for the members of collections that it is in.
    scope: u64,
    /// How many parts it has met in that scope.
    parts: u32,
    /// The number of the next step to read.
    next: usize,
    /// The number of the first step for the last list, and how many of its items make a row. The steps end at `next`.
    last: (usize, usize),
}

impl<'h> Copier<'h> {
    fn new(job: Job<'h>, next: usize) -> Self {
        Self { job, scope: 0, parts: 0, next, last: (next, 1) }
    }

    #[inline]
    pub(crate) fn plain() -> Self {
        Self::new(Job::Copy, 0)
    }

    /// Writes a patch after the copy's state, in place of any that are there. [`History::finish`] must follow. If the
    /// history's budget cannot hold the patch, the copy starts a new history.
    pub(crate) fn recording(history: &'h mut History) -> Self {
        history.begin();
        Self::new(Job::Record(history), 0)
    }

    /// Takes the copy to the next state of its history, or else to the one before.
    pub(crate) fn crossing(history: &'h mut History, is_forward: bool) -> Self {
        let (patch, [start, end]) = history.cross(is_forward);
        let crossing = (history.begun, patch);
        Self::new(Job::Cross { history, end, crossing, is_forward }, start)
    }

    pub(crate) fn measuring(measures: &'h mut Measures) -> Self {
        Self::new(Job::Measure(measures), 0)
    }

    /// Fills the chunks that a history has reserved with values, whose buffers later captures can reuse.
    pub(crate) fn stocking(history: &'h mut History) -> Self {
        Self::new(Job::Stock(history), 0)
    }

    /// Whether the copy has a history, so that it must lose nothing but through this copier.
    #[inline]
    pub(crate) fn keeps_history(&self) -> bool {
        matches!(self.job, Job::Record(_) | Job::Cross { .. })
    }

    /// Whether it must also be given the parts that are known to equal their sources.
    #[inline]
    pub(crate) fn visits_all(&self) -> bool {
        matches!(self.job, Job::Measure(_) | Job::Stock(_))
    }

    /// Whether it has carried out all the steps of the patch that it crosses.
    pub(crate) fn is_at_end(&self) -> bool {
        self.peek().is_none()
    }

    #[inline]
    fn next_part(&mut self) -> u32 {
        self.parts += 1;
        self.parts
    }

    /// The next step of the patch that is being crossed.
    #[inline]
    fn peek(&self) -> Option<Step> {
        match &self.job {
            Job::Cross { history, end, .. } if self.next != *end => Some(history.step(self.next)),
            _ => None,
        }
    }

    /// Takes the next step, if `read` wants it.
    #[inline]
    fn read<R>(&mut self, read: impl FnOnce(Step) -> Option<R>) -> Option<R> {
        self.peek().and_then(read).inspect(|_| self.next = self.next.wrapping_add(1))
    }

    /// Lets `write` add steps, if it is recording. Gives the number of the first, unless there was no room.
    #[inline]
    fn write(&mut self, write: impl FnOnce(&mut History) -> Option<()>) -> Option<usize> {
        let Job::Record(history) = &mut self.job else { return None };
        let first = history.end();
        if write(history).is_none() {
            history.clear();
            self.job = Job::Copy;
            return None;
        }
        self.next = history.end();
        Some(first)
    }

    /// Notes that the steps so far have been carried out.
    #[inline]
    fn commit(&mut self) {
        if let Job::Record(history) = &mut self.job {
            history.done = Some(history.end());
        }
    }

    fn count_steps(&mut self, steps: usize) {
        if let Job::Measure(measures) = &mut self.job {
            measures.steps += steps;
        }
    }

    /// A part that is a collection, whose members have keys. Give it to `member` and `next_member`.
    pub(crate) fn collection(&mut self) -> Collection {
        Collection(self.next_part())
    }

    /// The key of the next member that the patch which is being crossed changes. `member` must follow.
    pub(crate) fn next_member(&mut self, Collection(part): Collection) -> Option<u64> {
        self.read(|step| match step {
            Step::Enter { part: found, key } if found == part => Some(key),
            _ => None,
        })
    }

    /// Lets `visit` give it the parts of one member.
    #[inline]
    pub(crate) fn member(&mut self, Collection(part): Collection, key: u64, visit: impl FnOnce(&mut Self)) {
        let outer = (self.scope, self.parts);
        (self.scope, self.parts) = (self.key_of(part).rotate_left(17) ^ key, 0);
        self.count_steps(2);
        let first = self.write(|history| history.push(Step::Enter { part, key }));
        visit(self);
        self.write(|history| {
            // A member that has not changed leaves no trace.
            let Some(first) = first.filter(|first| history.end() == first.wrapping_add(1)) else {
                return history.push(Step::Leave);
            };
            history.cut(first);
            Some(())
        });
        self.read(|step| (step == Step::Leave).then_some(()));
        (self.scope, self.parts) = outer;
    }

    /// Tells one part of the copy from the others. It only chooses a pool, so a collision is harmless.
    fn key_of(&self, part: u32) -> u64 {
        self.scope.wrapping_add(u64::from(part).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// Whether the patch that is being crossed changes this part.
    #[inline]
    fn meets(&mut self, part: u32) -> bool {
        let meets = self.read(|step| (step == Step::Part(part)).then_some(())).is_some();
        self.last = (self.next, 1);
        meets
    }

    /// A part that is a number.
    #[inline]
    pub(crate) fn number<N: Number>(&mut self, to: &mut N, source: Option<N>) {
        let (part, old) = (self.next_part(), to.to_bits());
        let bits = match source {
            Some(new) => old ^ new.to_bits(),
            None => {
                let read = |step| match step {
                    Step::Number { part: found, bits } if found == part => Some(bits),
                    _ => None,
                };
                self.read(read).unwrap_or(0)
            }
        };
        self.count_steps(1);
        if bits != 0 {
            self.write(|history| history.push(Step::Number { part, bits }));
            self.commit();
            *to = N::from_bits(old ^ bits);
        }
    }

    /// Passes the next part, which is a list or a value, if there is nothing to do for it, and says whether it has.
    /// With a source, it is told whether the two are known to be equal.
    #[inline]
    pub(crate) fn passes(&mut self, is_same: Option<bool>) -> bool {
        let passes = is_same
            .map_or_else(|| self.peek() != Some(Step::Part(self.parts + 1)), |it| it && !self.visits_all());
        (self.parts, self.last.0) = (self.parts + u32::from(passes), self.next);
        passes
    }

    /// A part that is the order of some keys. It gives how many stay where they are, unless all do. With no new order,
    /// the caller then takes the others from `next_key`.
    pub(crate) fn order(
        &mut self,
        old: impl Iterator<Item = u64> + Clone,
        new: Option<impl Iterator<Item = u64> + Clone>,
        most_keys: usize,
    ) -> Option<usize> {
        let part = self.next_part();
        self.count_steps(2 + 2 * most_keys);
        let Some(new) = new else {
            let read = |step| if let Step::Order(same) = step { Some(same) } else { None };
            return self.meets(part).then(|| self.read(read)).flatten();
        };
        let same = old.clone().zip(new.clone()).take_while(|(old, new)| old == new).count();
        let mut keys =
            old.skip(same).map(Step::KeyBefore).chain(new.skip(same).map(Step::KeyAfter)).peekable();
        keys.peek()?;
        self.write(|history| {
            [Step::Part(part), Step::Order(same)].into_iter().chain(keys).try_for_each(|it| history.push(it))
        });
        self.commit();
        Some(same)
    }

    pub(crate) fn next_key(&mut self) -> Option<u64> {
        let is_forward = matches!(self.job, Job::Cross { is_forward: true, .. });
        loop {
            let (key, is_after) = self.read(|step| match step {
                Step::KeyBefore(key) => Some((key, false)),
                Step::KeyAfter(key) => Some((key, true)),
                _ => None,
            })?;
            if is_after == is_forward {
                return Some(key);
            }
        }
    }
}

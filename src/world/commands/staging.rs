//! Collecting the commands of a parallel loop, and putting them in row order.
//!
//! A loop is cut into numbered pieces, which threads take as they become free. Any thread could issue
//! all the commands, but to give each of them that much room would multiply memory by threads. So a
//! thread has a small buffer, which it empties into the system's buffer when it is full or the thread
//! turns to another piece. A log records which piece each stretch came from, and when the loop has ended
//! the stretches are sorted by piece. The result is that of a serial loop.

use super::buffer::{Apply, Arg, CommandBuffer};
use super::sizes::QueueSizes;
use crate::support::loop_timer::MAX_PIECES;
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::support::threads;
use crate::support::unwind::Finally;
use crate::tables::{Bundle, Component, StoreId};
use alloc::{collections::TryReserveError, vec::Vec};
use core::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The bounds on how many commands a thread's buffer holds.
const STAGED: Range<usize> = 16..128;

/// One of the lists of a [`CommandBuffer`]. The spawns are only counted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Spawns,
    Batches,
    Args,
    Payloads(StoreId),
    Closures(StoreId),
}

/// Some consecutive items of a list, which came from one piece. Stretches sort into their final order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stretch {
    part: Part,
    piece: usize,
    start: usize,
    end: usize,
}

/// What the threads share.
struct Collected<W> {
    /// The system's buffer, for as long as a loop runs.
    buffer: CommandBuffer<W>,
    log: Vec<Stretch>,
    /// The first piece that panicked. A serial loop would not have reached those after it.
    failed_piece: Option<usize>,
}

/// A thread's buffer, and the piece that the commands in it came from.
struct Staged<W> {
    buffer: CommandBuffer<W>,
    piece: usize,
}

/// Each has cache lines of its own, so that threads do not slow each other.
#[repr(align(128))]
struct ThreadBuffer<W>(Mutex<Staged<W>>);

/// No user's code runs under these locks, so their contents are sound after any panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Staging<W> {
    /// `None` for a system that has neither run a parallel loop nor reserved for one.
    collected: Option<Mutex<Collected<W>>>,
    threads: Vec<ThreadBuffer<W>>,
    /// How many commands a thread's buffer takes before it is emptied.
    limit: usize,
    /// While a list is sorted: for each final position, where its item is now.
    sources: Vec<u32>,
}

impl<W> Default for Staging<W> {
    fn default() -> Self {
        Self { collected: None, threads: Vec::new(), limit: STAGED.start, sources: Vec::new() }
    }
}

impl<W> Staging<W> {
    pub(super) fn threads(&self) -> usize {
        self.threads.len()
    }

    fn add_threads(&mut self, threads: usize) {
        self.collected.get_or_insert_with(|| {
            Mutex::new(Collected { buffer: CommandBuffer::default(), log: Vec::new(), failed_piece: None })
        });
        while self.threads.len() < threads {
            self.threads
                .push(ThreadBuffer(Mutex::new(Staged { buffer: CommandBuffer::default(), piece: 0 })));
        }
    }

    fn collected(&self) -> MutexGuard<'_, Collected<W>> {
        lock(self.collected.as_ref().expect("threads have been added"))
    }

    /// Makes room for the sizes. It takes every lock once, since that allocates on some systems.
    pub(super) fn fit(&mut self, sizes: &QueueSizes) -> Result<(), TryReserveError> {
        if sizes.threads <= 1 {
            return Ok(());
        }
        self.add_threads(sizes.threads);
        let commands = sizes.commands.capacity;
        self.limit = (commands / sizes.threads).clamp(STAGED.start, STAGED.end);
        self.threads.iter().try_for_each(|thread| sizes.fit(&mut lock(&thread.0).buffer, self.limit))?;
        // A piece can be interrupted by one other, which its thread takes while a nested loop waits.
        let transfers = commands.min(commands / self.limit + 2 * MAX_PIECES);
        let parts = 3 + sizes.payloads().count() + sizes.closure_types();
        reserve_total(&mut self.collected().log, transfers.saturating_mul(parts))?;
        reserve_total(&mut self.sources, commands.saturating_mul(sizes.args_each()))
    }

    /// Calls `run_loop`, and appends the commands of its pieces to `buffer`, in order of piece.
    ///
    /// If pieces panic, the commands up to the first panic are appended, as in a serial loop.
    pub(crate) fn collect(&mut self, buffer: &mut CommandBuffer<W>, run_loop: impl FnOnce(&Self)) {
        self.add_threads(threads::count());
        core::mem::swap(&mut self.collected().buffer, buffer);
        let guard = Finally::new((self, buffer), |(staging, buffer)| staging.finish(buffer));
        run_loop(guard.0);
    }

    /// Calls `run_piece` with a way to issue the commands of the piece of this number.
    pub(crate) fn piece<R>(&self, number: usize, run_piece: impl FnOnce(PieceCommands<'_, W>) -> R) -> R {
        let failure = Finally::new((), |()| {
            let first = &mut self.collected().failed_piece;
            *first = Some(first.map_or(number, |first| first.min(number)));
        });
        let thread = &self.threads[threads::current_index().unwrap_or(0) % self.threads.len()];
        let result =
            run_piece(PieceCommands { staging: self, thread, piece: number, commands: 0, spawns: 0 });
        failure.cancel();
        result
    }

    /// Moves a thread's commands to the system's buffer.
    fn transfer(&self, Staged { buffer: from, piece }: &mut Staged<W>) {
        if from.commands == 0 {
            return;
        }
        let Collected { buffer: to, log, .. } = &mut *self.collected();
        let mut note = |part, Range { start, end }| {
            log.extend((start < end).then_some(Stretch { part, piece: *piece, start, end }));
        };
        note(Part::Spawns, 0..core::mem::take(&mut from.spawns) as usize);
        note(Part::Batches, to.batches.len()..to.batches.len() + from.batches.len());
        note(Part::Args, to.args.len()..to.args.len() + from.args.len());
        to.batches.append(&mut from.batches);
        to.args.append(&mut from.args);
        to.payloads.append(&mut from.payloads, |id, values| note(Part::Payloads(id), values));
        to.closures.append(&mut from.closures, |id, values| note(Part::Closures(id), values));
        to.closure_args = to.closure_args.max(from.closure_args);
        to.commands += core::mem::take(&mut from.commands);
    }

    fn finish(&mut self, buffer: &mut CommandBuffer<W>) {
        self.threads.iter().for_each(|thread| self.transfer(&mut lock(&thread.0)));
        let Self { collected, sources, .. } = self;
        let collected = &mut *lock(collected.as_ref().expect("threads have been added"));
        core::mem::swap(&mut collected.buffer, buffer);
        let last_piece = collected.failed_piece.take().unwrap_or(usize::MAX);
        let mut log = Finally::new(&mut collected.log, |log| log.clear());
        log.sort_unstable();
        for stretches in log.chunk_by(|a, b| a.part == b.part) {
            let first = stretches.iter().map(|stretch| stretch.start).min().unwrap_or(0);
            let kept: usize =
                stretches.iter().filter(|it| it.piece <= last_piece).map(|it| it.end - it.start).sum();
            match stretches[0].part {
                Part::Spawns => buffer.spawns += kept as u32,
                Part::Batches => {
                    arrange(stretches, first, sources, |a, b| buffer.batches.swap(a, b));
                    buffer.batches.truncate(first + kept);
                }
                Part::Args => {
                    arrange(stretches, first, sources, |a, b| buffer.args.swap(a, b));
                    buffer.args.truncate(first + kept);
                }
                Part::Payloads(id) => {
                    arrange(stretches, first, sources, |a, b| buffer.payloads.swap(id, a, b));
                    buffer.payloads.truncate(id, first + kept);
                }
                Part::Closures(id) => {
                    arrange(stretches, first, sources, |a, b| buffer.closures.swap(id, a, b));
                    buffer.closures.truncate(id, first + kept);
                }
            }
        }
        buffer.commands = buffer.batches.iter().map(|batch| batch.count).sum();
    }

    pub(super) fn bytes(&self) -> usize {
        let threads: usize = self.threads.iter().map(|thread| lock(&thread.0).buffer.bytes()).sum();
        let collected = self.collected.as_ref().map_or(0, |collected| {
            let collected = lock(collected);
            collected.buffer.bytes() + heap_bytes(&collected.log)
        });
        heap_bytes(&self.threads) + threads + collected + heap_bytes(&self.sources)
    }
}

/// Puts the items of a list in the order of `stretches`, which cover it from `first` to its end.
///
/// Safe code cannot take values out of the middle of a list, so this follows each cycle of the
/// permutation with swaps.
fn arrange(stretches: &[Stretch], first: usize, sources: &mut Vec<u32>, mut swap: impl FnMut(usize, usize)) {
    if stretches.is_sorted_by_key(|stretch| stretch.start) {
        return;
    }
    sources.clear();
    stretches.iter().for_each(|it| sources.extend((it.start - first) as u32..(it.end - first) as u32));
    for cycle_start in 0..sources.len() {
        let mut at = cycle_start;
        loop {
            let source = core::mem::replace(&mut sources[at], at as u32) as usize;
            if source == cycle_start || source == at {
                break;
            }
            swap(first + at, first + source);
            at = source;
        }
    }
}

/// Issues the commands of one piece of a parallel loop.
pub(crate) struct PieceCommands<'a, W> {
    staging: &'a Staging<W>,
    thread: &'a ThreadBuffer<W>,
    piece: usize,
    commands: usize,
    spawns: u32,
}

impl<W> PieceCommands<'_, W> {
    /// How many commands the piece has issued.
    pub(crate) fn len(&self) -> usize {
        self.commands
    }

    /// Adds a command, which spawns one entity or none. Returns the token for that entity.
    #[inline(never)]
    pub(crate) fn push<B: Bundle, const N: usize>(
        &mut self,
        apply: Apply<W>,
        args: [Arg; N],
        payload: B,
        spawns: bool,
    ) -> Arg {
        self.stage(args, |buffer, args| _ = buffer.push(apply, args, payload, spawns));
        let token = Arg::SpawnInPiece(self.spawns);
        self.spawns += u32::from(spawns);
        token
    }

    /// Adds a command that carries a closure.
    #[inline(never)]
    pub(crate) fn push_closure<F: Component, const N: usize>(
        &mut self,
        apply: Apply<W>,
        args: [Arg; N],
        closure: F,
    ) {
        self.stage(args, |buffer, args| buffer.push_closure(apply, args, closure));
    }

    /// Lets `push` add one command to the thread's buffer, with its arguments as a buffer holds them.
    ///
    /// The lock is taken for each command, and not for the piece, because a thread can start another
    /// piece while this one waits for a nested loop.
    #[inline]
    fn stage<const N: usize>(&mut self, args: [Arg; N], push: impl FnOnce(&mut CommandBuffer<W>, [Arg; N])) {
        let staged = &mut *lock(&self.thread.0);
        if staged.piece != self.piece || staged.buffer.commands >= self.staging.limit {
            self.staging.transfer(staged);
            staged.piece = self.piece;
        }
        let relative = |arg| match arg {
            Arg::SpawnInPiece(number) => Arg::SpawnInPiece(self.spawns.wrapping_sub(number)),
            other => other,
        };
        push(&mut staged.buffer, args.map(relative));
        self.commands += 1;
    }
}

//! [`Autosave`]: saving to a file without making the frame wait.
//!
//! There are two checkpoints. A worker saves the first, and holds no lock meanwhile, so the game's thread never waits
//! for the disk. A request that comes in that time is captured into the second, and the worker then exchanges the two.

use crate::error::Error;
use crate::rollback::Checkpoint;
use crate::schema::Schema;
use crate::state::State;
use crate::world::World;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::{any::Any, boxed::Box, fmt, mem, string::String};

/// What the two threads share.
#[derive(Default)]
struct Mailbox {
    /// It belongs to the worker while `is_busy`, and is an empty stand-in while that has taken it out.
    first: Checkpoint,
    second: Checkpoint,
    /// Whether a request has not been written yet.
    is_busy: bool,
    /// Whether `second` holds a request. A capture that fails can still have emptied it.
    second_waits: bool,
    /// The newest failure that has not been reported, or else the success of the newest request.
    result: Option<Result<(), Error>>,
    /// Whether the worker is to end, once it has no request.
    is_closed: bool,
}

struct Shared {
    schema: Schema,
    path: PathBuf,
    mailbox: Mutex<Mailbox>,
    changed: Condvar,
}

impl Shared {
    /// The only user's code under the lock is in a capture, which leaves its checkpoint empty if it panics. So the
    /// mailbox is sound after any panic.
    fn lock(&self) -> MutexGuard<'_, Mailbox> {
        self.mailbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, change: impl FnOnce(&mut Mailbox)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    fn wait_until(&self, is_ready: impl Fn(&Mailbox) -> bool) -> MutexGuard<'_, Mailbox> {
        let waited = self.changed.wait_while(self.lock(), |mailbox| !is_ready(mailbox));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a request and exchanges it for a stand-in. `false` if none will come.
    fn take_request(&self, stand_in: &mut Checkpoint) -> bool {
        let mut mailbox = self.wait_until(|mailbox| mailbox.is_busy || mailbox.is_closed);
        if mailbox.is_busy {
            mem::swap(&mut mailbox.first, stand_in);
        }
        mailbox.is_busy
    }

    /// The worker's whole life. It ends every request, or the game's thread would wait for ever.
    fn work(&self) {
        let mut checkpoint = Checkpoint::new();
        while self.take_request(&mut checkpoint) {
            let save = || self.schema.save_file(checkpoint.world()?, &self.path);
            let result = catch_unwind(AssertUnwindSafe(save)).unwrap_or_else(|panic| Err(panicked(panic)));
            self.post(|mailbox| mailbox.finish(&mut checkpoint, result));
        }
    }
}

impl Mailbox {
    fn finish(&mut self, saved: &mut Checkpoint, result: Result<(), Error>) {
        mem::swap(&mut self.first, saved);
        self.is_busy = mem::take(&mut self.second_waits) && self.second.world().is_ok();
        if self.is_busy {
            mem::swap(&mut self.first, &mut self.second);
        }
        if result.is_err() || !self.is_busy && self.result.is_none() {
            self.result = Some(result);
        }
    }
}

/// A number that changes when a world's buffers grow. Finding it allocates nothing.
fn room_of(world: &World) -> usize {
    let tables = world.storage.table_usage().map(|table| table.rows);
    let states = world.states.typed().map(|(_, state)| state.usage());
    let all = tables
        .chain(states)
        .chain(world.states.built_in().map(State::usage))
        .chain([world.storage.slots().usage()]);
    all.map(|usage| 1 + usage.bytes).sum()
}

fn panicked(panic: Box<dyn Any + Send>) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    let message = text.unwrap_or("no message").into();
    // What a panic carries can panic again when it is dropped, which must not end the worker.
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(panic))));
    Error::AutosavePanicked { message }
}

/// Saves a world to one file from a thread of its own, so that no frame waits for the disk.
///
/// The frame pays for a [capture](Schema::capture) into one of two checkpoints that are reused. It allocates only in
/// the first save and after the world has grown, and for what the game's own code does. The file is written by
/// [`Schema::save_file`], so it always holds a whole save.
///
/// A save that fails is reported once, by the next call of [`save`](Self::save), [`poll`](Self::poll) or
/// [`wait`](Self::wait). Dropping an `Autosave` finishes what it has been asked to save, and prints a failure that
/// has not been reported on standard error.
///
/// ```
/// use slotworld::{Autosave, prelude::*};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("auto.sav");
///
/// let schema = Schema::new().component::<u32>("health");
/// let mut autosave = Autosave::new(&schema, &path)?;
/// let mut world = World::new();
/// let ship = world.spawn((10_u32,));
///
/// for frame in 0..600 {
///     if frame % 300 == 0 {
///         autosave.save(&world)?;
///     }
///     if let Some(Err(error)) = autosave.poll() {
///         eprintln!("the game was not saved: {error}");
///     }
///     world.tick();
/// }
/// autosave.wait()?;
///
/// let mut later = World::new();
/// schema.load_file(&mut later, &path)?;
/// assert!(later.contains(ship));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Autosave {
    shared: Arc<Shared>,
    /// The room of the first checkpoint when the second was last given as much.
    room: usize,
    /// `None` only while this is dropped.
    worker: Option<JoinHandle<()>>,
}

impl Autosave {
    /// Starts the thread, which sleeps between saves. It does not touch the file yet.
    ///
    /// It keeps a copy of the schema, so make a new `Autosave` after the game's schema has gained types.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the system cannot start a thread.
    pub fn new(schema: &Schema, path: impl AsRef<Path>) -> Result<Self, Error> {
        let (schema, path) = (schema.clone(), path.as_ref().into());
        let shared = Arc::new(Shared { schema, path, mailbox: Mutex::default(), changed: Condvar::new() });
        let for_worker = shared.clone();
        let worker = thread::Builder::new().name("autosave".into()).spawn(move || for_worker.work());
        let worker = worker.map_err(|source| Error::Io { path: None, source })?;
        Ok(Self { shared, room: 0, worker: Some(worker) })
    }

    /// Captures the world, to be saved as soon as the disk is free. It returns whether that is at once. Otherwise the
    /// request waits for the running save, and takes the place of any request that was waiting.
    ///
    /// # Errors
    ///
    /// Those of [`Schema::capture`], and then this world is not saved, unless it is [`Error::UntrackedWrite`].
    /// Otherwise the error of an earlier save, if that has not been reported yet. The new request stands all the same.
    ///
    /// # Panics
    ///
    /// If a user's `Clone` or `Drop` does. Neither this request nor one that was waiting is saved, and the next call
    /// works as usual.
    pub fn save(&mut self, world: &World) -> Result<bool, Error> {
        let (schema, mut mailbox) = (&self.shared.schema, self.shared.lock());
        let (starts, mut finding) = (!mailbox.is_busy, Ok(()));
        // A finding of the audit empties the checkpoint, so a second capture is whole. The game is saved all the same.
        let mut capture = |checkpoint: &mut Checkpoint| match schema.capture_to_read(world, checkpoint) {
            Err(error @ Error::UntrackedWrite { .. }) => {
                finding = Err(error);
                schema.capture_to_read(world, checkpoint)
            }
            result => result,
        };
        if starts {
            capture(&mut mailbox.first)?;
            // The second grows along with the first, so that a slow disk cannot make a later frame allocate.
            let room = room_of(mailbox.first.world()?);
            if room != self.room {
                capture(&mut mailbox.second)?;
                self.room = room;
            }
            mailbox.is_busy = true;
            self.shared.changed.notify_all();
        } else {
            capture(&mut mailbox.second)?;
            mailbox.second_waits = true;
        }
        finding.and_then(|()| mailbox.result.take().unwrap_or(Ok(()))).map(|()| starts)
    }

    /// A failure that has not been reported yet, or else `Ok` once when the newest request has been written. It does
    /// not wait. The errors are those of [`wait`](Self::wait).
    #[must_use = "a failed save is reported only once"]
    pub fn poll(&mut self) -> Option<Result<(), Error>> {
        self.shared.lock().result.take()
    }

    /// Whether a request has not been written yet.
    #[must_use]
    pub fn is_saving(&self) -> bool {
        self.shared.lock().is_busy
    }

    /// Waits until the newest request has been written.
    ///
    /// # Errors
    ///
    /// The newest failure that has not been reported yet: one of those of [`Schema::save_file`], or
    /// [`Error::AutosavePanicked`]. Later saves are not affected.
    pub fn wait(&mut self) -> Result<(), Error> {
        self.shared.wait_until(|mailbox| !mailbox.is_busy).result.take().unwrap_or(Ok(()))
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        self.shared.post(|mailbox| mailbox.is_closed = true);
        // The worker catches the panics of its saves, so joining it has nothing to report.
        let _ = self.worker.take().map(JoinHandle::join);
        if let Some(Err(error)) = self.poll() {
            // A full disk is no programmer's mistake, so this does not panic, even if nothing can be printed.
            let _ = writeln!(
                io::stderr(),
                "slotworld: an autosave to {} failed: {error}",
                self.shared.path.display()
            );
        }
    }
}

impl fmt::Debug for Autosave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Autosave")
            .field("path", &self.shared.path)
            .field("is_saving", &self.is_saving())
            .finish_non_exhaustive()
    }
}

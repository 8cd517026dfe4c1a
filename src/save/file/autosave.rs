//! [`Autosave`]: saving to a file without making the frame wait.
//!
//! One checkpoint goes back and forth between the game's thread, which fills it, and a worker, which
//! saves it. Whoever holds it needs no lock, so the lock is only ever held to hand it over.

use crate::error::Error;
use crate::rollback::Checkpoint;
use crate::schema::Schema;
use crate::world::World;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::{any::Any, boxed::Box, fmt, string::String};

/// What one thread has left for the other.
#[derive(Default)]
struct Mailbox {
    request: Option<Checkpoint>,
    reply: Option<(Checkpoint, Result<(), Error>)>,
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
    /// No user's code runs under the lock, so the mailbox is sound after any panic.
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

    fn next_request(&self) -> Option<Checkpoint> {
        self.wait_until(|mailbox| mailbox.request.is_some() || mailbox.is_closed).request.take()
    }

    /// The worker's whole life. It replies to every request, or the game's thread would wait for ever.
    fn work(&self) {
        while let Some(checkpoint) = self.next_request() {
            let save = || self.schema.save_file(checkpoint.world()?, &self.path);
            let result = catch_unwind(AssertUnwindSafe(save)).unwrap_or_else(|panic| Err(panicked(panic)));
            self.post(|mailbox| mailbox.reply = Some((checkpoint, result)));
        }
    }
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
/// The frame pays for a [capture](Schema::capture) into a checkpoint that is reused, and allocates only
/// what that does. The file is written by [`Schema::save_file`], so it always holds a whole save.
///
/// A save that fails is reported once, by the next call of [`save`](Self::save), [`poll`](Self::poll) or
/// [`wait`](Self::wait). Dropping an `Autosave` finishes the running save, but cannot report on it, so call
/// `wait` when the game quits.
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
    /// `None` from the start of a save until its reply has been taken.
    checkpoint: Option<Checkpoint>,
    /// The result of the last save that ended, until it has been reported.
    result: Option<Result<(), Error>>,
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
        Ok(Self { shared, checkpoint: Some(Checkpoint::new()), result: None, worker: Some(worker) })
    }

    /// Captures the world, starts to save it, and returns `true`. While the last save is still running it
    /// does nothing, and returns `false`. To be sure of a final save, call [`wait`](Self::wait) before and
    /// after it.
    ///
    /// # Errors
    ///
    /// Those of [`Schema::capture`], and then no save starts. Otherwise the error of the last save, if that
    /// has not been reported yet. The new save starts all the same, so a failure does not cost a turn.
    ///
    /// # Panics
    ///
    /// If a user's `Clone` or `Drop` does. No save starts, and the next call works as usual.
    pub fn save(&mut self, world: &World) -> Result<bool, Error> {
        self.take_reply();
        let Some(checkpoint) = &mut self.checkpoint else { return Ok(false) };
        self.shared.schema.capture(world, checkpoint)?;
        self.shared.post(|mailbox| mailbox.request = self.checkpoint.take());
        self.result.take().unwrap_or(Ok(())).map(|()| true)
    }

    /// The result of the last save, if it has ended and has not been reported yet. It does not wait. The
    /// errors are those of [`wait`](Self::wait).
    #[must_use = "a failed save is reported only once"]
    pub fn poll(&mut self) -> Option<Result<(), Error>> {
        self.take_reply();
        self.result.take()
    }

    /// Whether a save is running, so that [`save`](Self::save) would skip its turn.
    #[must_use]
    pub fn is_saving(&self) -> bool {
        self.checkpoint.is_none() && self.shared.lock().reply.is_none()
    }

    /// Waits for the running save, if there is one.
    ///
    /// # Errors
    ///
    /// The error of the last save, if that has not been reported yet: one of those of
    /// [`Schema::save_file`], or [`Error::AutosavePanicked`]. Later saves are not affected.
    pub fn wait(&mut self) -> Result<(), Error> {
        if self.checkpoint.is_none() {
            drop(self.shared.wait_until(|mailbox| mailbox.reply.is_some()));
        }
        self.poll().unwrap_or(Ok(()))
    }

    /// No result is overwritten here, because the `save` that sent the request reported the one before.
    fn take_reply(&mut self) {
        if let Some((checkpoint, result)) = self.shared.lock().reply.take() {
            (self.checkpoint, self.result) = (Some(checkpoint), Some(result));
        }
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        self.shared.post(|mailbox| mailbox.is_closed = true);
        // The worker catches the panics of its saves, so joining it has nothing to report.
        let _ = self.worker.take().map(JoinHandle::join);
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

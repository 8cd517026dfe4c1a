//! The jobs that wait for the game's thread.

use super::extras::Extras;
use crate::failure::{Failure, Unavailable};
use slotworld::{Schema, World};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

/// How long a job waits for a poll. A game may stand at a breakpoint, or be loading a level.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(super) struct Pause {
    pub(super) is_on: bool,
    /// Whether the present poll lets the game take one step in spite of it.
    pub(super) steps_once: bool,
}

/// What a job can reach, for the length of one poll.
pub(super) struct Game<'a> {
    pub(super) schema: &'a Schema,
    pub(super) world: &'a mut World,
    pub(super) extras: Extras<'a>,
    pub(super) pause: &'a mut Pause,
}

type Job = Box<dyn FnOnce(&mut Game<'_>) + Send>;

#[derive(Default)]
pub(super) struct Queue {
    /// The server makes few calls at a time, and each has at most one job here.
    jobs: Mutex<VecDeque<(u64, Job)>>,
    /// Whether `jobs` has any. It is written under the lock, and is only a hint to take that.
    has_jobs: AtomicBool,
    next_id: AtomicU64,
}

impl Queue {
    #[inline]
    pub(super) fn has_jobs(&self) -> bool {
        self.has_jobs.load(Relaxed)
    }

    /// The oldest job. If a server thread has the lock, the game does not wait for it, and tries in its next poll.
    pub(super) fn take(&self) -> Option<Job> {
        let mut jobs = self.jobs.try_lock().ok()?;
        let job = jobs.pop_front();
        self.has_jobs.store(!jobs.is_empty(), Relaxed);
        job.map(|(_, job)| job)
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(u64, Job)>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has the game do some work, and waits for the result.
    pub(super) fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Game<'_>) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        // The channel has room for the result, so the game's `send` never waits.
        let (reply, result) = mpsc::sync_channel(1);
        let id = self.next_id.fetch_add(1, Relaxed);
        let job: Job = Box::new(move |game| drop(reply.send(work(game))));
        let mut jobs = self.lock();
        jobs.push_back((id, job));
        self.has_jobs.store(true, Relaxed);
        drop(jobs);

        if let Ok(result) = result.recv_timeout(PATIENCE) {
            return result;
        }
        // A job is withdrawn, so that an edit which was reported as failed cannot happen later. If it has gone from the
        // queue, the game is running it, and its result is worth the wait.
        let mut jobs = self.lock();
        if let Some(at) = jobs.iter().position(|job| job.0 == id) {
            jobs.remove(at);
            self.has_jobs.store(!jobs.is_empty(), Relaxed);
            return Err(Unavailable.into());
        }
        drop(jobs);
        result.recv().map_err(|_| "the game's own code panicked on this request")?
    }
}

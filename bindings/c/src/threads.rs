//! The threads of a schedule.
//!
//! rayon allocates for every 63rd job that comes from outside its pool, and a host cannot run its loop inside one. So
//! one job stays in the pool, and is handed each run.

use crate::status::{Outcome, fail};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

type Work<'a> = &'a mut (dyn FnMut() + Send);

#[derive(Default)]
enum Turn {
    #[default]
    Idle,
    /// The work does not panic. It is borrowed until the turn is `Idle` again.
    Ready(Work<'static>),
    Running,
    Stop,
}

#[derive(Default)]
struct Handover {
    turn: Mutex<Turn>,
    changed: Condvar,
}

impl Handover {
    fn set(&self, turn: Turn) {
        *self.turn.lock().unwrap_or_else(PoisonError::into_inner) = turn;
        self.changed.notify_all();
    }

    fn wait_until(&self, is_met: fn(&Turn) -> bool) -> MutexGuard<'_, Turn> {
        let turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        self.changed.wait_while(turn, |turn| !is_met(turn)).unwrap_or_else(PoisonError::into_inner)
    }

    /// The job that stays in the pool.
    fn serve(&self) {
        loop {
            let mut turn = self.wait_until(|turn| matches!(turn, Turn::Ready(_) | Turn::Stop));
            let Turn::Ready(work) = std::mem::replace(&mut *turn, Turn::Running) else { return };
            drop(turn);
            work();
            self.set(Turn::Idle);
        }
    }
}

/// They have ended when this is gone, so that the library can be unloaded.
pub(crate) struct Threads {
    pool: Option<ThreadPool>,
    started: Vec<JoinHandle<()>>,
    handover: Arc<Handover>,
}

impl Threads {
    pub(crate) fn start(count: u32) -> Outcome<Self> {
        let mut own = Self { pool: None, started: Vec::new(), handover: Arc::default() };
        let builder = ThreadPoolBuilder::new().num_threads(count as usize).spawn_handler(|worker| {
            // The host's code may need as much stack as a main thread has.
            own.started.push(thread::Builder::new().stack_size(8 << 20).spawn(|| worker.run())?);
            Ok(())
        });
        let pool = builder
            .build()
            .map_err(|error| fail!(SW_ERROR_IO, "a schedule's threads could not be started: {error}"))?;
        // A thread allocates when it starts, and when it first looks for work. This makes each do both now.
        pool.broadcast(|_| rayon::yield_now());
        let handover = own.handover.clone();
        pool.spawn(move || handover.serve());
        own.pool = Some(pool);
        Ok(own)
    }

    /// Does what `ThreadPool::install` does, and allocates nothing.
    pub(crate) fn run<T: Send>(&mut self, mut work: impl FnMut() -> T + Send) -> T {
        let mut result = None;
        let caught = &mut || result = Some(catch_unwind(AssertUnwindSafe(&mut work)));
        // SAFETY: this only lengthens a lifetime. `serve` is done with the work before it makes the turn `Idle`, and
        // nothing returns or unwinds from here until then. `&mut self` keeps out any other run, and the drop.
        self.handover.set(Turn::Ready(unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(caught) }));
        drop(self.handover.wait_until(|turn| matches!(turn, Turn::Idle)));
        result.expect("the work has run").unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.handover.set(Turn::Stop);
        self.pool = None;
        self.started.drain(..).for_each(|thread| drop(thread.join()));
    }
}

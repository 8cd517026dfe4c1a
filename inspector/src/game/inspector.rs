//! [`Inspector`]: starting the server, and giving it a share of each frame.

use super::backend::GameBackend;
use super::extras::Extras;
use super::options::Options;
use super::queue::{Game, Pause, Queue};
use crate::http::Server;
use slotworld::{Schema, World};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use std::{fmt, sync::Arc};

/// A poll begins no further job once it has run this many, or has taken this long.
const MAX_JOBS: usize = 8;
const MAX_TIME: Duration = Duration::from_millis(1);

/// After a poll that did some work, polls do none for this many times as long. So whatever clients ask for, the
/// game keeps four fifths of its thread.
const REST: u32 = 4;

/// A web page on this machine that shows a game's world. Dropping it closes the server.
///
/// ```
/// use slotworld::prelude::*;
/// use slotworld_inspector::{Extras, Inspector, Options};
///
/// let (schema, mut world) = (Schema::new().component::<u32>("hp"), World::new());
/// let (mut schedule, mut ring) = (Schedule::new(), CheckpointRing::new(60));
/// schedule.set_timing(true);
///
/// let mut inspector = Inspector::start_with(Options::new().editing(true).pausing(true))?;
/// for _frame in 0..3 {
///     if inspector.poll_with(&schema, &mut world, Extras::new().schedule(&schedule).ring(&ring)) {
///         schedule.run(&mut world)?;
///         world.tick();
///         ring.capture(&schema, &world, world.ticks())?;
///     }
/// }
/// assert_eq!(world.ticks(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Inspector {
    server: Server,
    queue: Arc<Queue>,
    pause: Pause,
    rests_until: Instant,
}

impl Inspector {
    /// Starts an inspector that can only look, and prints its address on standard error.
    ///
    /// # Errors
    ///
    /// If the system gives it no socket, no thread or no random token.
    pub fn start() -> io::Result<Self> {
        Self::start_with(Options::new())
    }

    /// Does what [`start`](Self::start) does, with options.
    ///
    /// # Errors
    ///
    /// As `start`, and if the port is taken.
    pub fn start_with(options: Options) -> io::Result<Self> {
        let queue = Arc::new(Queue::default());
        let server = Server::start(options.port, Arc::new(GameBackend::new(queue.clone(), options)))?;
        // A game that has no terminal can still show the address itself.
        let _ = writeln!(io::stderr(), "slotworld inspector: {}", server.url());
        Ok(Self { server, queue, pause: Pause::default(), rests_until: Instant::now() })
    }

    /// The page's address. Whoever has it can use the inspector.
    #[must_use]
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Answers some of the requests that are waiting. Call it once a frame, between steps. With no request it is one
    /// atomic load, and allocates nothing. It never waits for a client.
    ///
    /// It returns whether the game should take its step, which is always so unless [`Options::pausing`] is on.
    #[inline]
    pub fn poll(&mut self, schema: &Schema, world: &mut World) -> bool {
        self.poll_with(schema, world, Extras::new())
    }

    /// Does what [`poll`](Self::poll) does, and also shows a schedule or a ring of checkpoints.
    #[inline]
    pub fn poll_with(&mut self, schema: &Schema, world: &mut World, extras: Extras<'_>) -> bool {
        if self.queue.has_jobs() {
            self.work(schema, world, extras);
        }
        std::mem::take(&mut self.pause.steps_once) || !self.pause.is_on
    }

    #[cold]
    fn work(&mut self, schema: &Schema, world: &mut World, extras: Extras<'_>) {
        let start = Instant::now();
        if start < self.rests_until {
            return;
        }
        let mut game = Game { schema, world, extras, pause: &mut self.pause };
        for job in std::iter::from_fn(|| self.queue.take()).take(MAX_JOBS) {
            // A job runs the game's `Serialize` and `Deserialize`, and the world stays sound if those panic.
            let _ = catch_unwind(AssertUnwindSafe(|| job(&mut game)));
            // The requests that follow a single step must see its result.
            if game.pause.steps_once || start.elapsed() >= MAX_TIME {
                break;
            }
        }
        self.rests_until = Instant::now() + start.elapsed() * REST;
    }
}

impl fmt::Debug for Inspector {
    /// It leaves out the address, which would put the token in logs.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("is_paused", &self.pause.is_on).finish_non_exhaustive()
    }
}

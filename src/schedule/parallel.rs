//! The parallel loop that issues commands.

use super::commands::{Commands, Destination};
use crate::query::{Query, QueryData, QueryFilter};
#[cfg(feature = "parallel")]
use crate::query::{Rest, Span};
#[cfg(feature = "parallel")]
use crate::support::loop_timer::{LoopTimer, Work};
#[cfg(feature = "parallel")]
use crate::world::{Queue, World};

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// [`par_for_each`](Self::par_for_each) with commands. They apply in row order, whichever
    /// thread issued them. Inside another such loop it is serial.
    ///
    /// If `visit` panics and the system catches that, the commands up to the first row that panicked
    /// stay queued, on any number of threads. Which of the later rows have been visited can vary.
    #[track_caller]
    pub fn par_for_each_with<'s>(
        &'s mut self,
        commands: &mut Commands<'_>,
        visit: impl Fn(&mut Commands<'_>, D::Item<'s>) + Sync,
    ) {
        #[cfg_attr(not(feature = "parallel"), expect(irrefutable_let_patterns))]
        if let Destination::System(queue) = &mut commands.0 {
            queue.has_parallel_loop = true;
            #[cfg(feature = "parallel")]
            return if const { F::BY_ROW } {
                let (filter, timer) = (self.row_filter(), LoopTimer::start(&visit));
                run_loop(
                    Span::new(self.chunks_with_entities()),
                    timer,
                    queue,
                    &|commands, (entity, item)| {
                        if filter.admits(entity) {
                            visit(commands, item);
                        }
                    },
                );
            } else {
                run_loop(Span::new(self.chunks()), LoopTimer::start(&visit), queue, &visit);
            };
        }
        self.iter_mut().for_each(|item| visit(commands, item));
    }
}

#[cfg(feature = "parallel")]
fn run_loop<'a, D: QueryData, F: QueryFilter>(
    span: Span<'a, D, F>,
    timer: LoopTimer,
    Queue { buffer, staging, .. }: &mut Queue<World>,
    visit: &(impl Fn(&mut Commands<'_>, D::Item<'a>) + Sync),
) {
    let serial = |span: &mut _, max| visit_rows(span, max, Destination::Serial(buffer), visit);
    if let Some(rest) = Rest::after_serial_start(span, timer, serial) {
        staging.collect(buffer, |staging| {
            rest.spread(&|number, span| {
                staging.piece(number, |piece| visit_rows(span, usize::MAX, Destination::Piece(piece), visit))
            });
        });
    }
}

/// The one place where the body of a loop that may go to other threads is compiled.
#[cfg(feature = "parallel")]
#[inline(never)]
fn visit_rows<'a, D: QueryData, F: QueryFilter>(
    span: &mut Span<'a, D, F>,
    max: usize,
    destination: Destination<'_>,
    visit: &impl Fn(&mut Commands<'_>, D::Item<'a>),
) -> Work {
    let issued = |commands: &Commands<'_>| match &commands.0 {
        Destination::System(queue) => queue.buffer.len(),
        Destination::Serial(buffer) => buffer.len(),
        Destination::Piece(piece) => piece.len(),
    };
    let mut commands = Commands(destination);
    let before = issued(&commands);
    let work = span.visit(max, |chunk| chunk.for_each(&mut |item| visit(&mut commands, item)));
    Work { commands: issued(&commands) - before, ..work }
}

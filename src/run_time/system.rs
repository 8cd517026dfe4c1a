//! Systems that list the run-time types which they read and write.

use super::reach::{Claim, Loan, Reach, RunTimeWorld};
use super::types::RunTimeType;
use crate::query::Borrow;
use crate::schedule::{Body, Commands, Context, Failure, Missing, System, SystemOutput, SystemParam};
use crate::state::{Channel, EdgeSet, Resource, SavedKind, SparseSet};
use crate::support::{name::RUN_TIME_TYPE, unwind::Finally};
use crate::value::Raw;
use crate::world::{Queue, World};
use alloc::{boxed::Box, vec::Vec};

type Function = dyn FnMut(&mut RunTimeWorld<'_>, &mut Commands<'_>) -> Result<(), Failure> + Send;

struct RunTimeBody {
    claims: Vec<Claim>,
    function: Box<Function>,
}

impl System {
    /// A system that reads and writes these run-time types, and has commands. It is scheduled as one with typed
    /// parameters is. To send an event is to write its type, and a type that it writes need not be among those that it
    /// reads.
    ///
    /// ```
    /// use serde_json::json;
    /// use slotworld::{SavedKind, System, prelude::*};
    ///
    /// let (mut schema, mut world) = (Schema::new(), World::new());
    /// let wind = schema.define_as(SavedKind::Resource, "wind", 1, "i32")?;
    /// let own = wind.clone();
    /// let blow = System::run_time(&[], &[&wind], move |world, _| world.set_resource(own.read(json!(3))?.as_ref()));
    ///
    /// Schedule::new().add(blow.named("blow")).run(&mut world)?;
    /// assert_eq!(json!(schema.get_resource(&world, "wind")?), 3);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn run_time<F, Out: SystemOutput>(
        reads: &[&RunTimeType],
        writes: &[&RunTimeType],
        mut function: F,
    ) -> Self
    where
        F: FnMut(&mut RunTimeWorld<'_>, &mut Commands<'_>) -> Out + Send + 'static,
    {
        let (borrows, claims) = claims_of(reads, writes);
        let function: Box<Function> =
            Box::new(move |world, commands| function(world, commands).into_result());
        Self::borrowing::<F>(borrows.into_iter(), Box::new(RunTimeBody { claims, function }))
    }
}

/// One borrow and one claim for each distinct type.
fn claims_of(reads: &[&RunTimeType], writes: &[&RunTimeType]) -> (Vec<Borrow>, Vec<Claim>) {
    let (mut borrows, mut claims) = (Vec::<Borrow>::new(), Vec::new());
    for (&of, writes) in writes.iter().map(|of| (of, true)).chain(reads.iter().map(|of| (of, false))) {
        if borrows.iter().all(|borrow| borrow.key != of.key) {
            let loan = match of.kind {
                _ if !writes => Loan::Nothing,
                SavedKind::Component => Loan::Store(of.definition.entry.model.sibling()),
                _ => Loan::State(None),
            };
            borrows.push(Borrow { key: of.key, name: RUN_TIME_TYPE, writes });
            claims.push(Claim { of: of.clone(), loan });
        }
    }
    (borrows, claims)
}

impl Body for RunTimeBody {
    /// Makes the states that it writes, since it cannot while they are lent.
    fn ready(&self, World { states, storage, .. }: &mut World) -> Result<(), Missing> {
        for Claim { of, .. } in self.claims.iter().filter(|claim| matches!(claim.loan, Loan::State(_))) {
            let id = &of.definition.state;
            match of.kind {
                SavedKind::Resource => _ = states.make_as::<Resource<Raw>>(id),
                SavedKind::Event => _ = states.make_as::<Channel<Raw>>(id),
                SavedKind::Sparse => _ = states.set_mut_as::<SparseSet<Raw>>(id, storage),
                _ => _ = states.set_mut_as::<EdgeSet<Raw>>(id, storage),
            }
        }
        Ok(())
    }

    fn swap(&mut self, world: &mut World) {
        for Claim { of, loan } in &mut self.claims {
            match loan {
                Loan::Nothing => {}
                Loan::Store(store) => world.storage.swap_store(store),
                Loan::State(state) => {
                    core::mem::swap(
                        world.states.box_by_key(of.definition.state.key).expect("`ready` made it"),
                        state,
                    );
                }
            }
        }
    }

    fn run(&mut self, Context { world, queue }: Context<'_>) -> Result<bool, Failure> {
        let no_state = &mut ();
        let mut commands = Commands::get(no_state, &mut Context { world, queue });
        (self.function)(&mut RunTimeWorld(Reach::System(world, &mut self.claims)), &mut commands)
            .map(|()| true)
    }

    fn run_alone(&mut self, world: &mut World, queue: Option<&mut Queue<World>>) -> Result<bool, Failure> {
        self.swap(world);
        let mut lent = Finally::new((self, world), |(body, world)| body.swap(world));
        let (body, world) = &mut *lent;
        body.run(Context { world, queue })
    }
}

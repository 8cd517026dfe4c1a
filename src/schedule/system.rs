//! Turning functions into systems and run conditions.

use super::access::Access;
use super::param::{Context, Missing, SystemParam};
use crate::error::Error;
#[cfg(feature = "serde")]
use crate::query::Borrow;
use crate::query::Loan;
use crate::support::exclusive::Exclusive;
use crate::support::name::Short;
use crate::support::tuples::for_tuples;
use crate::support::unwind::Finally;
use crate::tables::{Bundle, ValueBuffer};
use crate::world::{Queue, World};
use alloc::{boxed::Box, string::String, string::ToString, vec::Vec};
use core::{any::type_name, fmt, marker::PhantomData};

pub(crate) type Failure = Box<dyn core::error::Error + Send + Sync>;

/// What a system may return: nothing, or a `Result` with any error.
pub trait SystemOutput {
    fn into_result(self) -> Result<(), Failure>;
}

impl SystemOutput for () {
    #[inline]
    fn into_result(self) -> Result<(), Failure> {
        Ok(())
    }
}

impl<E: Into<Failure>> SystemOutput for Result<(), E> {
    #[inline]
    fn into_result(self) -> Result<(), Failure> {
        self.map_err(Into::into)
    }
}

/// A function whose parameters are the tuple `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a run condition",
    note = "a run condition returns `bool`, and takes `Res<T>`, `Query`, `EventReader<T>` or other `SystemParam`s that only read"
)]
pub trait Function<P: SystemParam, Out>: Send + 'static {
    fn call(&mut self, params: P::Item<'_>) -> Out;
}

macro_rules! function {
    ($($T:ident $i:tt),*) => {
        #[allow(non_snake_case, unused_variables, clippy::too_many_arguments)]
        impl<Func: Send + 'static, Out, $($T: SystemParam),*> Function<($($T,)*), Out> for Func
        where
            // The first bound infers the parameters; the second allows any lifetime for them.
            Func: FnMut($($T),*) -> Out + FnMut($($T::Item<'_>),*) -> Out,
        {
            #[inline]
            fn call(&mut self, params: ($($T::Item<'_>,)*)) -> Out {
                #[inline]
                fn call<Out, $($T),*>(function: &mut impl FnMut($($T),*) -> Out, $($T: $T),*) -> Out {
                    function($($T),*)
                }
                call(self, $(params.$i),*)
            }
        }
    };
}

function!();
for_tuples!(function);

/// A function with the state of its parameters. A system's result is always `Ok(true)` or an error.
pub(crate) trait Body: Send {
    fn ready(&self, world: &mut World) -> Result<(), Missing>;
    /// Lends it what it writes, and leaves the rest to other systems. A second call takes that back.
    fn swap(&mut self, world: &mut World);
    fn run(&mut self, context: Context<'_>) -> Result<bool, Failure>;
    /// Swaps, runs and swaps back in one virtual call.
    fn run_alone(&mut self, world: &mut World, queue: Option<&mut Queue<World>>) -> Result<bool, Failure>;
}

struct FunctionBody<Func, P: SystemParam, Out, Finish> {
    function: Func,
    state: P::State,
    finish: Finish,
    /// What it is lent when no other system runs beside it.
    loan_alone: Loan,
    params: PhantomData<fn(P) -> Out>,
}

impl<Func, P: SystemParam, Out, Finish> Body for FunctionBody<Func, P, Out, Finish>
where
    Func: Function<P, Out>,
    Finish: Fn(Out) -> Result<bool, Failure> + Send,
{
    fn ready(&self, world: &mut World) -> Result<(), Missing> {
        P::ready(world)
    }

    fn swap(&mut self, world: &mut World) {
        P::swap(&mut self.state, world, Loan::Matching);
    }

    /// As the only caller of the system's function, this gets it inlined, with the parameters in registers.
    #[inline(never)]
    fn run(&mut self, Context { world, queue }: Context<'_>) -> Result<bool, Failure> {
        (self.finish)(self.function.call(P::get(&mut self.state, &mut Context { world, queue })))
    }

    fn run_alone(&mut self, world: &mut World, queue: Option<&mut Queue<World>>) -> Result<bool, Failure> {
        let swap = |body: &mut Self, world: &mut World| P::swap(&mut body.state, world, body.loan_alone);
        swap(self, world);
        let mut lent = Finally::new((self, world), |(body, world)| swap(body, world));
        let (body, world) = &mut *lent;
        body.run(Context { world, queue })
    }
}

fn body<Func: Function<P, Out>, P: SystemParam + 'static, Out: 'static>(
    function: Func,
    finish: impl Fn(Out) -> Result<bool, Failure> + Send + 'static,
) -> (Box<dyn Body>, Access) {
    let mut access = Access::default();
    P::access(&mut access);
    let (state, params) = (P::State::default(), PhantomData);
    let loan_alone = if access.divides_a_type() { Loan::Matching } else { Loan::All };
    (Box::new(FunctionBody::<Func, P, Out, _> { function, state, finish, loan_alone, params }), access)
}

/// A run condition of a system or a phase.
pub(super) struct Condition {
    /// The Rust type of its function.
    pub(super) type_name: &'static str,
    pub(super) access: Access,
    body: Exclusive<Box<dyn Body>>,
}

impl Condition {
    pub(super) fn new<Func: Function<P, bool>, P: SystemParam + 'static>(function: Func) -> Self {
        let (body, access) = body(function, Ok);
        Self { type_name: type_name::<Func>(), access, body: Exclusive::new(body) }
    }

    /// Asks the conditions in turn, up to the first that does not hold.
    #[inline]
    pub(super) fn all_hold(conditions: &mut [Self], world: &mut World) -> Result<bool, Missing> {
        for body in conditions.iter_mut().map(|condition| condition.body.get()) {
            body.ready(world)?;
            if !matches!(body.run(Context { world, queue: None }), Ok(true)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The error for a system that lacks something.
#[cold]
pub(super) fn cannot_run(system: String, missing: Missing) -> Error {
    match missing {
        Missing::Resource(type_name) => Error::MissingResource { system, type_name },
        Missing::Tracking(type_name) => Error::NotTracked { system, type_name },
        Missing::Slip(advice) => Error::System { system, source: advice.into() },
    }
}

pub(super) enum SystemFn {
    Shared(Box<dyn Body>),
    Exclusive(Box<dyn FnMut(&mut World) -> Result<(), Failure> + Send>),
}

/// A system with its settings, from the methods of [`IntoSystem`].
#[must_use = "add it to a `Schedule`"]
pub struct System {
    pub(super) name: String,
    pub(super) work: Exclusive<SystemFn>,
    pub(super) access: Access,
    pub(super) conditions: Vec<Condition>,
    /// For each call of `reserve_commands`: the count, and an empty list for each of the bundle's types.
    pub(super) reserved: Vec<(usize, ValueBuffer)>,
}

impl System {
    fn new<Func>(work: SystemFn, access: Access) -> Self {
        let name = Short(type_name::<Func>()).to_string();
        Self { name, work: Exclusive::new(work), access, conditions: Vec::new(), reserved: Vec::new() }
    }

    /// A system that has commands, and makes these borrows of whole types.
    #[cfg(feature = "serde")]
    pub(crate) fn borrowing<Func>(borrows: impl Iterator<Item = Borrow>, body: Box<dyn Body>) -> Self {
        let mut access = Access { commands: 1, ..Access::default() };
        borrows.for_each(|borrow| access.whole(borrow, "name it once"));
        Self::new::<Func>(SystemFn::Shared(body), access)
    }
}

impl fmt::Debug for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("System").field(&self.name).finish()
    }
}

/// Keeps [`IntoSystem`] to this crate's implementations.
pub trait Build<Marker> {
    fn build(self) -> System;
}

/// A function or closure that takes up to 12 [`SystemParam`]s, or `&mut World` alone. It returns
/// nothing or a `Result<(), E>`. `Marker` is inferred.
///
/// What a closure captures is outside saves and checkpoints, so keep game state in the world.
///
/// ```
/// use slotworld::prelude::*;
/// struct Paused(bool);
/// struct Spark;
///
/// fn emit(mut commands: Commands) {
///     commands.spawn((Spark,));
/// }
///
/// let mut schedule = Schedule::new();
/// schedule.add(emit.reserve_commands::<(Spark,)>(1).run_if(|paused: Res<Paused>| !paused.0));
/// ```
#[diagnostic::on_unimplemented(
    note = "a system takes `Query`, `Res`, `ResMut`, `Commands` and other `SystemParam`s, or `&mut World` alone, \
            and returns nothing or a `Result<(), E>`",
    note = "add systems one at a time, not as a tuple: `schedule.add(a).add(b)`"
)]
pub trait IntoSystem<Marker>: Build<Marker> + Sized {
    /// Runs the system only when `condition` returns `true`. A condition takes parameters that only
    /// read, and is asked in the system's place in the order. Several must all hold.
    fn run_if<P: SystemParam + 'static>(self, condition: impl Function<P, bool>) -> System {
        let mut system = self.build();
        system.conditions.push(Condition::new(condition));
        system
    }

    /// Names the system in errors, plans, timings and budgets, in place of its function's name.
    fn named(self, name: impl Into<String>) -> System {
        System { name: name.into(), ..self.build() }
    }

    /// Makes room for this many commands per run that carry the components or event of `B`. Use
    /// `()` for those that carry none, such as despawns and [closures](crate::Commands::queue). Several
    /// calls add up.
    fn reserve_commands<B: Bundle>(self, commands: usize) -> System {
        let (mut system, mut types) = (self.build(), ValueBuffer::default());
        types.columns::<B>();
        system.reserved.push((commands, types));
        system
    }
}

impl<Marker, S: Build<Marker>> IntoSystem<Marker> for S {}

impl Build<()> for System {
    fn build(self) -> System {
        self
    }
}

impl<Func: Function<P, Out>, P: SystemParam + 'static, Out: SystemOutput + 'static> Build<(P, Out)> for Func {
    fn build(self) -> System {
        let (body, access) = body(self, |out: Out| out.into_result().map(|()| true));
        System::new::<Func>(SystemFn::Shared(body), access)
    }
}

impl<Func: FnMut(&mut World) -> Out + Send + 'static, Out: SystemOutput> Build<(Out,)> for Func {
    fn build(mut self) -> System {
        let access = Access { writes_world: true, ..Access::default() };
        System::new::<Func>(SystemFn::Exclusive(Box::new(move |world| self(world).into_result())), access)
    }
}

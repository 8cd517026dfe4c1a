//! [`ParamSet`]: queries that conflict, and so take turns.

use super::access::Access;
use super::param::{Context, Missing, SystemParam};
use crate::query::{LentColumns, Loan, Query, QueryData, QueryFilter, QuerySet};
use crate::support::sealed::Sealed;
use crate::world::World;
use core::{fmt, marker::PhantomData};

/// A system's parameter that holds a tuple of 2 to 8 queries, which may conflict with each other. The
/// methods `p0`, `p1` and so on give one at a time, and each sees what the others have written.
///
/// If any of the queries writes a type, the set counts as writing that type wherever any of them reads it.
/// That decides which systems can run beside this one, and which other parameters this one can take.
///
/// ```
/// use slotworld::{ParamSet, prelude::*};
/// struct Pos(f32);
/// struct Unit;
///
/// fn flock(mut set: ParamSet<(Query<&Pos>, Query<&mut Pos, With<Unit>>)>) {
///     let everyone = set.p0();
///     let centre = everyone.iter().map(|pos| pos.0).sum::<f32>() / everyone.count() as f32;
///     set.p1().for_each(|pos| pos.0 += (centre - pos.0) / 2.0);
/// }
///
/// let mut world = World::new();
/// let unit = world.spawn((Pos(0.0), Unit));
/// world.spawn((Pos(8.0),));
/// Schedule::new().add(flock).run(&mut world)?;
/// assert_eq!(world.get::<Pos>(unit).unwrap().0, 2.0);
/// # Ok::<(), slotworld::Error>(())
/// ```
///
/// Two of its queries cannot be held at once:
///
/// ```compile_fail,E0499
/// # use slotworld::{ParamSet, prelude::*};
/// fn both(mut set: ParamSet<(Query<&u32>, Query<&mut u32>)>) {
///     let held = (set.p0(), set.p1());
/// }
/// ```
pub struct ParamSet<'a, Queries> {
    world: &'a World,
    lent: &'a mut LentColumns,
    queries: PhantomData<fn() -> Queries>,
}

impl<Queries> fmt::Debug for ParamSet<'_, Queries> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParamSet").finish_non_exhaustive()
    }
}

impl<Queries> Sealed for ParamSet<'_, Queries> {}

impl<Queries> ParamSet<'_, Queries> {
    #[inline]
    fn query<D: QueryData, F: QueryFilter>(&mut self) -> Query<'_, D, F>
    where
        Queries: QuerySet,
    {
        self.lent.query::<Queries, D, F>(&self.world.storage, &self.world.states)
    }
}

/// Implements the set of the queries in brackets, and then each set that has one more of those after them.
macro_rules! param_sets {
    ([$($method:ident $life:lifetime $D:ident $F:ident),*] $($next:tt $($rest:tt)*)?) => {
        impl<$($life,)* $($D: QueryData, $F: QueryFilter),*> ParamSet<'_, ($(Query<$life, $D, $F>,)*)> {
            $(
                /// The query at this position in the tuple, counted from 0.
                #[inline]
                pub fn $method(&mut self) -> Query<'_, $D, $F> {
                    self.query()
                }
            )*
        }

        impl<$($life,)* $($D: QueryData, $F: QueryFilter),*> SystemParam
            for ParamSet<'_, ($(Query<$life, $D, $F>,)*)>
        {
            type State = LentColumns;
            type Item<'a> = ParamSet<'a, ($(Query<$life, $D, $F>,)*)>;

            fn access(access: &mut Access) {
                access.set(<($(Query<'_, $D, $F>,)*)>::access);
            }

            #[inline]
            fn ready(world: &mut World) -> Result<(), Missing> {
                <($(Query<'_, $D, $F>,)*)>::ready(world)
            }

            #[inline]
            fn swap(lent: &mut LentColumns, world: &mut World, loan: Loan) {
                lent.swap::<($(Query<'_, $D, $F>,)*)>(&mut world.storage, loan);
            }

            #[inline]
            fn get<'a>(lent: &'a mut LentColumns, context: &mut Context<'a>) -> Self::Item<'a> {
                ParamSet { world: context.world, lent, queries: PhantomData }
            }
        }

        param_sets!(@grow [$($method $life $D $F),*] $($next $($rest)*)?);
    };
    (@grow $done:tt) => {};
    (@grow [$($done:tt)*] ($($next:tt)*) $($rest:tt)*) => {
        param_sets!([$($done)*, $($next)*] $($rest)*);
    };
}

param_sets!(
    [p0 'q0 D0 F0, p1 'q1 D1 F1]
    (p2 'q2 D2 F2) (p3 'q3 D3 F3) (p4 'q4 D4 F4) (p5 'q5 D5 F5) (p6 'q6 D6 F6) (p7 'q7 D7 F7)
);

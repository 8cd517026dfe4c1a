//! [`RunTimeWorld`], and how it finds the store or the state of a type.

use super::types::RunTimeType;
use crate::error::Error;
use crate::handle::Entity;
use crate::state::{Hierarchy, Marker, State};
use crate::tables::{RawStore, Storage, Store};
use crate::world::World;
use alloc::{boxed::Box, format};
use core::{any::Any, fmt};

/// A world as code with [run-time types](RunTimeType) reaches it. Its methods do what those of [`World`] do for Rust
/// types.
///
/// [`World::run_time`] gives one that can do everything, and `RunTimeWorld::from(&world)` one that reads. A
/// [system](crate::System::run_time) gets one that reaches what it has declared, and moves no entity between tables.
///
/// Each method that can fail gives [`Error::WrongUse`] for a type of the wrong kind, and for what is out of its reach.
/// The world is then unchanged.
///
/// ```
/// use serde_json::json;
/// use slotworld::{Origin, SavedKind, prelude::*};
///
/// let (mut schema, mut world) = (Schema::new(), World::new());
/// let hp = schema.define_as(SavedKind::Component, "hp", 1, "u32")?;
/// let hit = schema.define_as(SavedKind::Event, "hit", 1, "{ victim: entity }")?;
///
/// let mut script = world.run_time();
/// let unit = script.spawn(Origin::Nothing, &[hp.read(json!(9))?.as_ref()])?;
/// script.send(hit.read(json!({ "victim": unit }))?.as_ref())?;
/// assert_eq!(json!(script.get(unit, &hp)?.unwrap().value()), json!(9));
///
/// world.tick();
/// assert_eq!(world.run_time().events(&hit)?.len(), 1);
/// # Ok::<(), slotworld::Error>(())
/// ```
pub struct RunTimeWorld<'a>(pub(super) Reach<'a>);

pub(super) enum Reach<'a> {
    Whole(&'a mut World),
    ReadOnly(&'a World),
    /// The world lacks what is lent, to this system or to one that runs beside it.
    System(&'a World, &'a mut [Claim]),
}

/// A type that a system has declared.
pub(super) struct Claim {
    pub(super) of: RunTimeType,
    pub(super) loan: Loan,
}

/// What a system holds of a type while it runs. At other times it holds an empty stand-in.
pub(super) enum Loan {
    /// It only reads the type.
    Nothing,
    Store(Box<dyn Store>),
    State(Option<Box<dyn State>>),
}

impl World {
    /// The world for code whose types are [defined at run time](crate::Schema::define_as).
    #[inline]
    #[must_use]
    pub fn run_time(&mut self) -> RunTimeWorld<'_> {
        RunTimeWorld(Reach::Whole(self))
    }
}

impl<'a> From<&'a World> for RunTimeWorld<'a> {
    #[inline]
    fn from(world: &'a World) -> Self {
        Self(Reach::ReadOnly(world))
    }
}

#[cold]
fn undeclared(of: &RunTimeType, verb: &str) -> Error {
    of.wrong_use(format_args!("is not among the types that this system {verb}; declare it there"))
}

#[cold]
fn read_only() -> Error {
    Error::WrongUse {
        reason: "the world is lent only to be read; change it through `World::run_time`".into(),
    }
}

/// What a system holds of a type that it has declared.
fn loan<'a>(claims: &'a [Claim], of: &RunTimeType) -> Result<&'a Loan, Error> {
    claims
        .iter()
        .find(|it| it.of.key == of.key)
        .map(|it| &it.loan)
        .ok_or_else(|| undeclared(of, "reads or writes"))
}

/// The same for one that it has declared to write.
fn loan_mut<'a>(claims: &'a mut [Claim], of: &RunTimeType) -> Result<&'a mut Loan, Error> {
    let found = claims.iter_mut().find(|it| it.of.key == of.key && !matches!(it.loan, Loan::Nothing));
    found.map(|it| &mut it.loan).ok_or_else(|| undeclared(of, "writes"))
}

fn typed<S: State>(loan: &mut Loan) -> &mut S {
    let Loan::State(Some(state)) = loan else {
        unreachable!("a running system holds the states that it writes")
    };
    (&mut **state as &mut dyn Any).downcast_mut().expect("the kind has been checked")
}

impl RunTimeWorld<'_> {
    /// As [`World::contains`].
    #[inline]
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.world().contains(entity)
    }

    /// As [`World::is_enabled`].
    #[must_use]
    pub fn is_enabled(&self, entity: Entity) -> bool {
        self.world().is_enabled(entity)
    }

    /// As [`World::lifetime`].
    #[must_use]
    pub fn lifetime(&self, entity: Entity) -> Option<u32> {
        self.world().lifetime(entity)
    }

    /// As [`World::hierarchy`].
    #[must_use]
    pub fn hierarchy(&self) -> &Hierarchy {
        self.world().hierarchy()
    }

    /// As [`World::ticks`].
    #[must_use]
    pub fn ticks(&self) -> u64 {
        self.world().ticks()
    }

    /// The world, for all but the game's values.
    #[inline]
    pub(super) fn world(&self) -> &World {
        match &self.0 {
            Reach::Whole(world) => world,
            Reach::ReadOnly(world) | Reach::System(world, _) => world,
        }
    }

    /// The world, for a job that no system may do while others run.
    #[inline]
    pub(super) fn whole(&mut self, job: &str) -> Result<&mut World, Error> {
        match &mut self.0 {
            Reach::Whole(world) => Ok(world),
            Reach::ReadOnly(_) => Err(read_only()),
            Reach::System(..) => Err(Error::WrongUse {
                reason: format!("a running system cannot {job}; queue a command for that"),
            }),
        }
    }

    /// Fails unless it can write a type's values.
    pub(super) fn check_write(&mut self, of: &RunTimeType) -> Result<(), Error> {
        match &mut self.0 {
            Reach::Whole(_) => Ok(()),
            Reach::ReadOnly(_) => Err(read_only()),
            Reach::System(_, claims) => loan_mut(claims, of).map(drop),
        }
    }

    /// The columns of a component, unless the world has never met it.
    #[inline]
    pub(super) fn store(&self, of: &RunTimeType) -> Result<Option<&RawStore>, Error> {
        if let Reach::System(_, claims) = &self.0
            && let Loan::Store(store) = loan(claims, of)?
        {
            return Ok(Some(RawStore::of(&**store)));
        }
        let storage = &self.world().storage;
        Ok(storage.types().find(of.key).map(|id| RawStore::of(storage.store(id))))
    }

    /// The same to write, for a component that the world has met.
    #[inline]
    pub(super) fn store_mut(&mut self, of: &RunTimeType) -> Result<&mut RawStore, Error> {
        Ok(RawStore::of_mut(match &mut self.0 {
            Reach::Whole(world) => {
                let (layout, mut stores) = world.storage.split_mut();
                stores.take(layout.types.find(of.key).expect("a table has it"))
            }
            Reach::ReadOnly(_) => return Err(read_only()),
            Reach::System(_, claims) => match loan_mut(claims, of)? {
                Loan::Store(store) => &mut **store,
                _ => unreachable!("the kind has been checked"),
            },
        }))
    }

    /// The state of a type, unless the world has never made it.
    pub(super) fn any_state(&self, of: &RunTimeType) -> Result<Option<&dyn State>, Error> {
        if let Reach::System(_, claims) = &self.0
            && let Loan::State(state) = loan(claims, of)?
        {
            return Ok(state.as_deref());
        }
        Ok(self.world().states.by_key(of.definition.state.key))
    }

    pub(super) fn state<S: State>(&self, of: &RunTimeType) -> Result<Option<&S>, Error> {
        self.any_state(of).map(|state| (state? as &dyn Any).downcast_ref())
    }

    /// The state of a type, made empty if there was none.
    pub(super) fn state_mut<S: State + Default>(&mut self, of: &RunTimeType) -> Result<&mut S, Error> {
        match &mut self.0 {
            Reach::Whole(world) => Ok(world.states.make_as(&of.definition.state)),
            Reach::ReadOnly(_) => Err(read_only()),
            Reach::System(_, claims) => loan_mut(claims, of).map(typed),
        }
    }

    /// The same for a set, with the way to admit entities to it.
    pub(super) fn set_mut<S: State + Default>(
        &mut self,
        of: &RunTimeType,
    ) -> Result<(&mut S, Marker<'_>), Error> {
        let id = &of.definition.state;
        match &mut self.0 {
            Reach::Whole(World { states, storage, .. }) => {
                let (set, marker, _) = states.set_mut_as(id, storage as &Storage);
                Ok((set, marker))
            }
            Reach::ReadOnly(_) => Err(read_only()),
            Reach::System(world, claims) => {
                let set = loan_mut(claims, of).map(typed)?;
                Ok((
                    set,
                    world.states.marker(id.key, &world.storage).expect("the set was made before it was lent"),
                ))
            }
        }
    }
}

impl fmt::Debug for RunTimeWorld<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunTimeWorld").finish_non_exhaustive()
    }
}

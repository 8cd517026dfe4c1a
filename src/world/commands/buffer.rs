//! A list of commands, and reading it back.

use crate::handle::Entity;
use crate::storage::{Bundle, ValueBuffer};
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::world::attached::PoolId;
use alloc::{collections::TryReserveError, vec::Vec};

/// Applies a number of like commands, and returns how many of them it skipped.
pub(crate) type Apply<W> = fn(&mut W, &mut Replay<'_>, usize) -> usize;

/// An argument of a command, other than its components. A command has two at most.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Arg {
    Entity(Entity),
    /// The entity of the system's spawn of this number, counted from 0.
    Spawn(u32),
    /// The entity of a spawn in the same piece of a parallel loop, where it is not known how many
    /// spawns the earlier pieces have. In a token, this is the spawn's number in the piece. In a
    /// buffer, it is how many spawns ago that was.
    #[cfg(feature = "parallel")]
    SpawnInPiece(u32),
    Pool(PoolId),
    Ticks(u32),
}

/// Consecutive commands of one kind, which apply through the world's batch methods.
pub(super) struct Batch<W> {
    pub(super) apply: Apply<W>,
    pub(super) count: usize,
}

/// Commands in the order they were issued. Their arguments and their components are in lists of their
/// own, so that no command is boxed.
pub(crate) struct CommandBuffer<W> {
    pub(super) batches: Vec<Batch<W>>,
    pub(super) args: Vec<Arg>,
    pub(super) payloads: ValueBuffer,
    pub(super) commands: usize,
    pub(super) spawns: u32,
}

impl<W> Default for CommandBuffer<W> {
    fn default() -> Self {
        Self {
            batches: Vec::new(),
            args: Vec::new(),
            payloads: ValueBuffer::default(),
            commands: 0,
            spawns: 0,
        }
    }
}

impl<W> CommandBuffer<W> {
    /// Adds a command, which spawns one entity or none. Returns the token for that entity.
    #[inline]
    pub(crate) fn push<B: Bundle, const N: usize>(
        &mut self,
        apply: Apply<W>,
        args: [Arg; N],
        payload: B,
        spawns: bool,
    ) -> Arg {
        payload.push(&mut self.payloads.columns::<B>());
        self.args.extend(args);
        self.commands += 1;
        // One function can have two addresses, which only splits a batch. Equal addresses mean equal code.
        match self.batches.last_mut() {
            Some(last) if core::ptr::fn_addr_eq(last.apply, apply) => last.count += 1,
            _ => self.batches.push(Batch { apply, count: 1 }),
        }
        let token = Arg::Spawn(self.spawns);
        self.spawns += u32::from(spawns);
        token
    }

    /// How many commands it holds.
    pub(crate) fn len(&self) -> usize {
        self.commands
    }

    /// Makes room for this many commands, apart from their components.
    pub(super) fn reserve(&mut self, commands: usize) -> Result<(), TryReserveError> {
        reserve_total(&mut self.batches, commands)?;
        reserve_total(&mut self.args, commands.saturating_mul(2))
    }

    pub(super) fn bytes(&self) -> usize {
        heap_bytes(&self.batches) + heap_bytes(&self.args) + self.payloads.bytes()
    }

    pub(super) fn clear(&mut self) {
        self.batches.clear();
        self.args.clear();
        (self.commands, self.spawns) = (0, 0);
        self.payloads.clear();
    }
}

/// What a batch of commands reads while it applies. The lists have been reversed, so that reading them
/// in order is popping.
pub(crate) struct Replay<'a> {
    pub(crate) payloads: &'a mut ValueBuffer,
    pub(crate) args: Args<'a>,
    /// The first pool that a command named and the world lacked.
    pub(crate) unknown_pool: &'a mut Option<PoolId>,
}

pub(crate) struct Args<'a> {
    pub(super) list: &'a mut Vec<Arg>,
    /// What the spawns so far gave. A refused spawn gave `Entity::DANGLING`.
    pub(super) spawned: &'a mut Vec<Entity>,
}

impl Args<'_> {
    #[inline]
    pub(crate) fn next(&mut self) -> Arg {
        self.list.pop().expect("a command has its arguments")
    }

    #[inline]
    fn resolve(&self, arg: Arg) -> Entity {
        let number = match arg {
            Arg::Entity(entity) => return entity,
            Arg::Spawn(number) => number as usize,
            #[cfg(feature = "parallel")]
            Arg::SpawnInPiece(ago) => self.spawned.len().wrapping_sub(ago as usize),
            Arg::Pool(_) | Arg::Ticks(_) => unreachable!("arguments are read as they were written"),
        };
        self.spawned.get(number).copied().unwrap_or(Entity::DANGLING)
    }

    #[inline]
    pub(crate) fn entity(&mut self) -> Entity {
        let arg = self.next();
        self.resolve(arg)
    }

    /// The next `count` entities, without taking them.
    pub(crate) fn peek_entities(&self, count: usize) -> impl Iterator<Item = Entity> {
        self.list.iter().rev().take(count).map(|&arg| self.resolve(arg))
    }

    pub(crate) fn record(&mut self, spawned: &[Entity]) {
        self.spawned.extend_from_slice(spawned);
    }
}

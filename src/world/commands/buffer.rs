//! A list of commands, and reading it back.

use crate::handle::{Entity, PoolId};
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::support::unwind::Finally;
use crate::tables::{Bundle, Component, ValueBuffer};
use alloc::{collections::TryReserveError, sync::Arc, vec::Vec};

/// Applies a number of like commands, and returns how many of them it skipped.
pub(crate) type Apply<W> = fn(&mut W, &mut Replay<'_>, usize) -> usize;

/// The most arguments that a command has, unless it is a closure.
pub(super) const USUAL_ARGS: usize = 2;

/// An argument of a command, other than its components.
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

/// Commands in the order they were issued. Their arguments, components and closures are in lists of
/// their own, so that no command is boxed.
pub(crate) struct CommandBuffer<W> {
    pub(super) batches: Vec<Batch<W>>,
    pub(super) args: Vec<Arg>,
    pub(super) payloads: ValueBuffer,
    /// They are apart from the payloads, because their types have no names to reserve by.
    pub(super) closures: ValueBuffer,
    pub(super) commands: usize,
    pub(super) spawns: u32,
    /// The most arguments that any closure in this buffer has had.
    pub(super) closure_args: usize,
    /// How many commands it has been given room for.
    reserved: usize,
}

impl<W> Default for CommandBuffer<W> {
    fn default() -> Self {
        Self {
            batches: Vec::new(),
            args: Vec::new(),
            payloads: ValueBuffer::default(),
            closures: ValueBuffer::default(),
            commands: 0,
            spawns: 0,
            closure_args: 0,
            reserved: 0,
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
        self.payloads.push(payload);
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

    /// Adds a command that carries a closure. The first closure of a type makes room for as many as
    /// there can be commands.
    #[inline]
    pub(crate) fn push_closure<F: Component, const N: usize>(
        &mut self,
        apply: Apply<W>,
        args: [Arg; N],
        closure: F,
    ) {
        let (list,) = self.closures.columns::<(F,)>();
        if list.capacity() == 0 {
            // If this fails, the list grows as it is filled.
            let _ = reserve_total(list, self.reserved);
        }
        list.push(closure);
        self.closure_args = self.closure_args.max(N);
        self.push(apply, args, (), false);
    }

    /// How many commands it holds.
    pub(crate) fn len(&self) -> usize {
        self.commands
    }

    /// Makes room for this many commands with `args_each` arguments, apart from their components and
    /// closures.
    pub(super) fn reserve(&mut self, commands: usize, args_each: usize) -> Result<(), TryReserveError> {
        reserve_total(&mut self.batches, commands)?;
        self.reserved = commands;
        reserve_total(&mut self.args, commands.saturating_mul(args_each))
    }

    pub(super) fn bytes(&self) -> usize {
        heap_bytes(&self.batches) + heap_bytes(&self.args) + self.payloads.bytes() + self.closures.bytes()
    }

    pub(super) fn clear(&mut self) {
        self.batches.clear();
        self.args.clear();
        (self.commands, self.spawns) = (0, 0);
        // A closure that outlived a panic in a payload's `Drop` would run in place of a later one.
        let _closures = Finally::new(&mut self.closures, |closures| closures.clear());
        self.payloads.clear();
    }
}

/// What a batch of commands reads while it applies. The lists have been reversed, so that reading them
/// in order is popping.
pub(crate) struct Replay<'a> {
    pub(crate) payloads: &'a mut ValueBuffer,
    pub(crate) closures: &'a mut ValueBuffer,
    pub(crate) args: Args<'a>,
    /// The first pool that a command named and the world lacked.
    pub(crate) unknown_pool: &'a mut Option<PoolId>,
    /// Whether a closure has ended the era that the remaining commands' handles belong to.
    pub(crate) era_ended: bool,
    /// How many commands come after this batch.
    pub(crate) later: usize,
    pub(crate) waiting: &'a mut Option<Waiting>,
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

/// Tells a world that commands wait to apply to it. A schedule holds this, rather than set a flag in the world, so
/// that nothing is left set if a system panics or puts another world in its place.
#[derive(Clone, Default)]
#[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only saves ask"))]
pub(crate) struct Waiting(Arc<()>);

impl Waiting {
    /// Whether anyone else has a clone.
    #[cfg(feature = "serde")]
    pub(super) fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

//! The memory in which a history keeps rows: pools of chunks, each of one type.
//!
//! Safe code cannot use one buffer for two types. So a budget of bytes has to be shared out among the pools beforehand.

use crate::support::reserve::{expect_room, heap_bytes, reserve_total};
use alloc::{boxed::Box, collections::BTreeMap, collections::TryReserveError, vec::Vec};
use core::any::{Any, TypeId};

/// About how large a chunk for pages is. Each list that a patch changes leaves part of one empty.
const CHUNK_BYTES: usize = 1024;

/// What a chunk takes beside its rows.
const BYTES_PER_CHUNK: usize = size_of::<Vec<u8>>() + 2 * size_of::<u32>();

/// What the chunks of a pool hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holds {
    /// Single values, of any owner.
    Values,
    /// Some rows of any list.
    Pages,
    /// All the rows of the list that has this key, so that it can exchange its buffer with a chunk.
    Whole(u64),
}

/// A pool's chunks by their numbers, without their type.
trait Buffers: Any + Send + Sync {
    /// Gives a chunk, which may be the next one, room for this many rows.
    fn make(&mut self, chunk: usize, rows: usize) -> Result<(), TryReserveError>;
    fn free(&mut self, chunk: usize);
    fn bytes(&self) -> usize;
}

impl<T: Send + Sync + 'static> Buffers for Vec<Vec<T>> {
    fn make(&mut self, chunk: usize, rows: usize) -> Result<(), TryReserveError> {
        self.resize_with(self.len().max(chunk + 1), Vec::new);
        reserve_total(&mut self[chunk], rows)
    }

    fn free(&mut self, chunk: usize) {
        self[chunk] = Vec::new();
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + heap_bytes(self) + self.iter().map(heap_bytes).sum::<usize>()
    }
}

/// What a pool needs to know of the type of its rows.
#[derive(Clone, Copy)]
pub(super) struct RowType {
    id: TypeId,
    size: usize,
    pub(super) needs_drop: bool,
    buffers: fn(usize) -> Box<dyn Buffers>,
}

impl RowType {
    #[inline]
    pub(super) fn of<T: Send + Sync + 'static>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            size: size_of::<T>(),
            needs_drop: core::mem::needs_drop::<T>(),
            buffers: |n| Box::new(Vec::<Vec<T>>::with_capacity(n)),
        }
    }

    /// The rows that a list leaves unused in its last chunk for pages, on average.
    pub(super) fn half_chunk(self) -> usize {
        CHUNK_BYTES.checked_div(2 * self.size).unwrap_or(0)
    }

    /// How many rows a chunk for pages holds, if each owns this many more bytes.
    fn rows_per_chunk(self, owned: usize) -> usize {
        CHUNK_BYTES.checked_div(self.size + owned).unwrap_or(usize::MAX).max(1)
    }
}

/// A chunk keeps the rows that it held last, so that `clone_from` can reuse what they own.
pub(super) struct Pool {
    row_type: RowType,
    buffers: Box<dyn Buffers>,
    /// How many rows a new chunk has room for.
    pub(super) rows: usize,
    /// About how many bytes a row owns on the heap.
    owned: usize,
    /// The chunks that no patch uses. The one that was given back last is taken first, since it may be in the cache.
    idle: Vec<u32>,
    /// The numbers of the chunks that have been freed.
    vacant: Vec<u32>,
    len: usize,
    /// How many chunks were made in advance, and so stay.
    pub(super) reserved: usize,
    /// Whether it has had its full share of a budget, and so makes no more chunks.
    is_fixed: bool,
    /// The fewest chunks that have been idle since the last sweep.
    least_idle: usize,
    /// How many rows it has been given in all.
    pub(super) demand: usize,
}

impl Pool {
    pub(super) fn chunks<T: 'static>(&mut self) -> &mut [Vec<T>] {
        (&mut *self.buffers as &mut dyn Any).downcast_mut::<Vec<Vec<T>>>().expect("a pool holds its own type")
    }

    fn chunk_bytes(&self) -> usize {
        self.rows.saturating_mul(self.row_type.size + self.owned).saturating_add(BYTES_PER_CHUNK)
    }

    fn add_chunk(&mut self) -> Result<(), TryReserveError> {
        let chunk = self.vacant.pop().map_or(self.len, |chunk| chunk as usize);
        self.buffers.make(chunk, self.rows)?;
        self.len += 1;
        // Giving chunks back must not allocate.
        self.idle.try_reserve(self.len - self.idle.len())?;
        self.idle.push(chunk as u32);
        Ok(())
    }

    /// Makes chunks in advance, so that it has this many.
    fn reserve(&mut self, chunks: usize) -> Result<(), TryReserveError> {
        reserve_total(&mut self.idle, chunks)?;
        (self.buffers, self.reserved) = ((self.row_type.buffers)(chunks), chunks);
        (0..chunks).try_for_each(|_| self.add_chunk())
    }

    fn free_chunk(&mut self) {
        if let Some(chunk) = self.idle.pop() {
            self.len -= 1;
            self.vacant.push(chunk);
            self.buffers.free(chunk as usize);
        }
    }

    pub(super) fn give_back(&mut self, chunk: u32) {
        self.idle.push(chunk);
    }
}

/// The most that one patch can ask of a pool.
#[derive(Clone, Copy)]
pub(super) struct Need {
    row_type: RowType,
    lists: usize,
    rows: usize,
    longest: usize,
    /// How many rows there are now, and how many bytes they own.
    sample: (usize, usize),
}

/// What all lists and values can ask for, by type and by what the pool holds.
#[derive(Default)]
pub(super) struct Needs(BTreeMap<(TypeId, Holds), Need>);

impl Needs {
    /// Adds a list that has room for this many rows.
    pub(super) fn add(&mut self, (row_type, holds): (RowType, Holds), rows: usize, sample: (usize, usize)) {
        let none = Need { row_type, lists: 0, rows: 0, longest: 0, sample: (0, 0) };
        let need = self.0.entry((row_type.id, holds)).or_insert(none);
        (need.lists, need.rows, need.longest) = (need.lists + 1, need.rows + rows, need.longest.max(rows));
        need.sample = (need.sample.0 + sample.0, need.sample.1 + sample.1);
    }
}

/// With nothing to go by, each type gets the same share, except those that can only ever ask for little. These are the
/// least and the most weight, for a type's worst patch in bytes.
const GUESSED_BYTES: [usize; 2] = [128, 2048];

/// Shares bytes out in proportion to the weights. Each claim is a weight and the most that it can use.
fn share_out(mut bytes: usize, claims: &[(u128, usize)]) -> Vec<usize> {
    let (mut shares, mut order) = (alloc::vec![0; claims.len()], Vec::from_iter(0..claims.len()));
    // Those that are full first leave the rest of their share to the others.
    order.sort_by_key(|&at| ((claims[at].1 as u128) << 32) / claims[at].0);
    let mut weights: u128 = claims.iter().map(|claim| claim.0).sum();
    for at in order {
        shares[at] = claims[at].1.min((bytes as u128 * claims[at].0 / weights) as usize);
        (bytes, weights) = (bytes - shares[at], weights - claims[at].0);
    }
    shares
}

/// All the pools of one history.
#[derive(Default)]
pub(super) struct Pools {
    list: Vec<Option<Pool>>,
    numbers: BTreeMap<(TypeId, Holds), u32>,
    /// With a budget, the bytes of it that no chunk has.
    pub(super) unspent: Option<usize>,
}

impl Pools {
    #[inline]
    pub(super) fn get(&mut self, pool: u32) -> &mut Pool {
        self.list[pool as usize].as_mut().expect("a pool stays while it has chunks")
    }

    #[inline]
    pub(super) fn find(&self, row_type: RowType, holds: Holds) -> Option<u32> {
        self.numbers.get(&(row_type.id, holds)).copied()
    }

    #[inline]
    pub(super) fn find_or_add(&mut self, row_type: RowType, holds: Holds) -> u32 {
        self.find(row_type, holds).unwrap_or_else(|| self.add(row_type, holds))
    }

    #[cold]
    fn add(&mut self, row_type: RowType, holds: Holds) -> u32 {
        let is_full = self.numbers.len() == self.list.len();
        let gap = (!is_full).then(|| self.list.iter().position(Option::is_none)).flatten();
        let at = gap.unwrap_or(self.list.len());
        self.list.resize_with(self.list.len().max(at + 1), || None);
        self.list[at] = Some(Pool {
            row_type,
            buffers: (row_type.buffers)(0),
            rows: if holds == Holds::Pages { row_type.rows_per_chunk(0) } else { 1 },
            owned: 0,
            idle: Vec::new(),
            vacant: Vec::new(),
            len: 0,
            reserved: 0,
            is_fixed: false,
            least_idle: 0,
            demand: 0,
        });
        self.numbers.insert((row_type.id, holds), at as u32);
        at as u32
    }

    /// An idle chunk, or a new one. `None` if the budget allows neither until a patch is dropped.
    #[inline]
    pub(super) fn take(&mut self, number: u32) -> Option<u32> {
        if self.get(number).idle.is_empty() {
            self.pay_for_chunk(number)?;
            expect_room(self.get(number).add_chunk());
        }
        let pool = self.get(number);
        pool.least_idle = pool.least_idle.min(pool.idle.len() - 1);
        pool.idle.pop()
    }

    /// A type that has come or grown since the budget was shared out gets what is left, and then takes from the
    /// largest.
    #[cold]
    fn pay_for_chunk(&mut self, number: u32) -> Option<()> {
        let Some(mut unspent) = self.unspent else { return Some(()) };
        let pool = Some(self.get(number)).filter(|pool| !pool.is_fixed)?;
        let (price, wanted) = (pool.chunk_bytes(), pool.chunk_bytes().saturating_mul(pool.len + 1));
        while unspent < price {
            let largest = self.list.iter_mut().flatten().max_by_key(|pool| pool.len * pool.chunk_bytes())?;
            if largest.len * largest.chunk_bytes() <= wanted || largest.idle.is_empty() {
                return None;
            }
            unspent += largest.chunk_bytes();
            self.unspent = Some(unspent);
            largest.free_chunk();
        }
        self.unspent = Some(unspent - price);
        Some(())
    }

    /// Pools with all that this many patches can ask for.
    pub(super) fn for_worst_case(needs: &Needs, patches: usize) -> Result<Self, TryReserveError> {
        let mut pools = Self::default();
        for (&(_, holds), need) in &needs.0 {
            let number = pools.add(need.row_type, holds);
            pools.get(number).rows = need.longest;
            pools.get(number).reserve(patches.saturating_mul(need.lists))?;
        }
        Ok(pools)
    }

    /// Pools that take at most this many bytes. Their shares follow what `earlier` pools were asked for.
    pub(super) fn within(
        bytes: usize,
        needs: &Needs,
        patches: usize,
        earlier: Self,
    ) -> Result<Self, TryReserveError> {
        let mut demands = BTreeMap::new();
        for (&(id, holds), &number) in &earlier.numbers {
            let demand = earlier.list[number as usize].as_ref().map_or(0, |pool| pool.demand);
            *demands.entry((id, holds.min(Holds::Pages))).or_insert(0_u128) += demand as u128;
        }
        drop(earlier);

        let (mut pools, mut claims) = (Self::default(), Vec::new());
        for (&(id, holds), need) in &needs.0 {
            let number = pools.add(need.row_type, holds);
            let pool = pools.get(number);
            pool.owned = need.sample.1 / need.sample.0.max(1);
            if holds == Holds::Pages && need.row_type.size > 0 {
                pool.rows = need.row_type.rows_per_chunk(pool.owned).min(need.longest);
            }
            let worst =
                (need.lists + (need.rows - need.lists) / pool.rows).saturating_mul(pool.chunk_bytes());
            let demand = demands.get(&(id, holds)).map_or(0, |rows| rows.div_ceil(pool.rows as u128));
            claims.push((demand * pool.chunk_bytes() as u128, worst));
        }
        // An eighth goes by the guess in any case, since a game may write later what it has not written so far.
        let guess = |worst: usize| worst.clamp(GUESSED_BYTES[0], GUESSED_BYTES[1]) as u128;
        let (demands, guesses) =
            claims.iter().fold((0_u128, 0_u128), |sums, it| (sums.0 + it.0, sums.1 + guess(it.1)));
        let weight = |(demand, worst): (u128, usize)| {
            ((7 * demand) << 24) / u128::max(demands, 1) + (guess(worst) << 24) / guesses + 1
        };
        let claims = Vec::from_iter(claims.into_iter().map(|it| (weight(it), it.1.saturating_mul(patches))));

        // Each pool has one chunk before any has more, as far as half of the bytes go.
        let (mut by_price, mut left) = (Vec::from_iter(pools.list.iter_mut().flatten().enumerate()), bytes);
        by_price.sort_by_key(|(_, pool)| pool.chunk_bytes());
        for (_, pool) in by_price.iter_mut().filter(|_| patches > 0) {
            pool.reserved = usize::from(pool.chunk_bytes() <= left.saturating_sub(bytes / 2));
            left -= pool.reserved * pool.chunk_bytes();
        }
        let (shares, mut unspent) = (share_out(left, &claims), bytes);
        for (at, pool) in by_price {
            pool.reserve(pool.reserved + shares[at] / pool.chunk_bytes())?;
            pool.is_fixed = shares[at] < claims[at].1;
            unspent -= pool.len * pool.chunk_bytes();
        }
        Ok(Self { unspent: Some(unspent), ..pools })
    }

    /// Frees the chunks that have been idle since the last sweep, except those that were made in advance or that a
    /// budget has paid for.
    pub(super) fn sweep(&mut self) {
        if self.unspent.is_none() {
            for pool in self.list.iter_mut().flatten() {
                (0..pool.least_idle.min(pool.len - pool.reserved)).for_each(|_| pool.free_chunk());
                pool.least_idle = pool.idle.len();
            }
            let is_empty = |pool: &mut Pool| pool.len == 0;
            self.numbers.retain(|_, &mut number| self.list[number as usize].take_if(is_empty).is_none());
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let each = |pool: &Pool| pool.buffers.bytes() + heap_bytes(&pool.idle) + heap_bytes(&pool.vacant);
        // The nodes of a B-tree are about two thirds full.
        let numbers = self.numbers.len() * size_of::<((TypeId, Holds), u32)>() * 3 / 2;
        heap_bytes(&self.list) + numbers + self.list.iter().flatten().map(each).sum::<usize>()
    }
}

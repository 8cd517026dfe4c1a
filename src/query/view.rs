//! [`Query`]: iterating over the matching entities, and looking them up.

use super::data::{Offer, QueryData, ReadOnlyData, aliased, each_written, writes};
use super::filter::{QueryFilter, RowFilter, passes};
use super::iter::{Chunks, Matches, QueryIter};
use crate::error::Error;
use crate::handle::Entity;
use crate::support::name::Short;
use crate::tables::{Asked, Layout, Place, Places, SparseSets, Storage, Table, TableId, stop_at};
use alloc::string::String;
use core::fmt;

/// The entities that have the data `D` and pass the filter `F`.
///
/// It comes from [`World::query`](crate::World::query) or
/// [`World::query_mut`](crate::World::query_mut), or is a system's parameter. It skips disabled
/// entities unless the filter asks for them. Its order is table by table and row by row, and is
/// part of the game's state.
///
/// ```
/// use slotworld::prelude::*;
/// struct Pos(f32);
/// struct Vel(f32);
/// struct Frozen;
///
/// let mut world = World::new();
/// let ship = world.spawn((Pos(0.0), Vel(2.0)));
/// world.spawn((Pos(0.0), Vel(2.0), Frozen));
///
/// let moving = world.query_mut::<(&mut Pos, &Vel)>().filtered::<Without<Frozen>>();
/// for (pos, vel) in moving {
///     pos.0 += vel.0;
/// }
/// assert_eq!(world.query::<&Pos>().get(ship).unwrap().0, 2.0);
/// ```
///
/// Two mutable borrows from one query cannot overlap:
///
/// ```compile_fail,E0499
/// # use slotworld::prelude::*;
/// # let mut world = World::new();
/// # let ship = world.spawn((1_u32,));
/// let mut query = world.query_mut::<&mut u32>();
/// let (a, b) = (query.get_mut(ship), query.get_mut(ship));
/// ```
#[must_use = "a query does nothing until it is iterated"]
pub struct Query<'a, D: QueryData, F: QueryFilter = ()> {
    columns: D::Columns<'a>,
    filter: F::Masks<'a>,
    filter_sets: F::Sets<'a>,
    layout: Layout<'a>,
    places: Places<'a>,
    sets: &'a dyn SparseSets,
    /// Whether it is a system's parameter, and so may read only the sets that its type names.
    is_param: bool,
}

impl<'a, D: QueryData, F: QueryFilter> Query<'a, D, F> {
    #[inline]
    pub(crate) fn new(layout: Layout<'a>, sets: &'a dyn SparseSets, columns: D::Columns<'a>) -> Self {
        Self {
            columns,
            filter: F::masks(layout.types),
            filter_sets: F::sets(sets),
            layout,
            places: layout.slots.places(),
            sets,
            is_param: false,
        }
    }

    #[inline]
    pub(crate) fn into_param(self) -> Self {
        Self { is_param: true, ..self }
    }

    /// `false` only if none of its types is a slip. For most queries this is one test of some bits.
    #[inline]
    pub(crate) fn is_suspect(sets: &dyn SparseSets) -> bool {
        let mut is_suspect = false;
        Self::asks(&mut |asked| is_suspect |= asked.is_suspect(sets));
        is_suspect
    }

    /// Panics if one of its types is a slip in this world.
    #[inline]
    #[track_caller]
    pub(crate) fn expect_no_slip(layout: Layout<'_>, sets: &dyn SparseSets) {
        if Self::is_suspect(sets) {
            stop_at(Self::slip(layout, sets));
        }
    }

    /// The advice for the first of its types that is a slip in this world.
    #[cold]
    pub(crate) fn slip(layout: Layout<'_>, sets: &dyn SparseSets) -> Option<String> {
        let mut found = None;
        Self::asks(&mut |asked| {
            if found.is_none() && asked.is_suspect(sets) {
                found = asked.slip(layout, sets);
            }
        });
        found
    }

    #[inline]
    fn asks(visit: &mut impl FnMut(Asked)) {
        D::asks(visit);
        F::asks(visit);
    }

    /// Borrows the stores in rising order of id, which safe code can do in one pass.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn exclusive(storage: &'a mut Storage, sets: &'a dyn SparseSets) -> Self {
        if let Some(name) = aliased::<D>() {
            panic!("a query borrows `{name}` twice, at least once mutably");
        }
        Self::expect_no_slip(storage.layout(), sets);
        let (layout, mut stores) = storage.split_mut();
        let mut columns = D::unfilled(layout.types, layout.tables, sets);
        loop {
            let mut next = None;
            D::borrows(&mut |borrow| match layout.types.find(borrow.key) {
                Some(id) if stores.has(id) && next.is_none_or(|(lowest, _)| id < lowest) => {
                    next = Some((id, borrow.key));
                }
                _ => {}
            });
            let Some((id, key)) = next else { return Self::new(layout, sets, columns) };
            D::accept(&mut columns, &mut Offer { key, unique: Some(stores.take(id)), shared: None });
        }
    }

    /// The same query with one more filter.
    ///
    /// # Panics
    ///
    /// As [`World::query`](crate::World::query), or if it adds a sparse filter to a system's parameter. The schedule
    /// has to know that the system reads that set, so name the filter in the parameter's type.
    #[inline]
    #[track_caller]
    pub fn filtered<G: QueryFilter>(self) -> Query<'a, D, (F, G)> {
        let Self { columns, filter, filter_sets, layout, places, sets, is_param } = self;
        assert!(
            !(G::BY_ROW && is_param),
            "a system's query cannot be `filtered` by `{0}`, since the schedule would not know of it; name it in the \
             parameter, as in `Query<&T, {0}>`",
            Short(core::any::type_name::<G>())
        );
        Query::<Entity, G>::expect_no_slip(layout, sets);
        let (filter, filter_sets) = ((filter, G::masks(layout.types)), (filter_sets, G::sets(sets)));
        Query { columns, filter, filter_sets, layout, places, sets, is_param }
    }

    /// A view of this query that only reads, and so has `iter`, `get`, `single` and `slices`.
    #[inline]
    pub fn as_read_only(&self) -> Query<'_, D::ReadOnly, F> {
        Query { is_param: self.is_param, ..Query::new(self.layout, self.sets, D::read_only(&self.columns)) }
    }

    #[inline]
    fn matches(layout: Layout<'_>) -> Matches<'_, (D::Required, F)> {
        Matches::of(layout)
    }

    #[inline(always)]
    pub(crate) fn row_filter(&self) -> RowFilter<'a, F> {
        RowFilter { masks: self.filter, sets: self.filter_sets, slots: self.layout.slots }
    }

    /// The same for a shorter life, to which the compiler cannot narrow the filter's own types.
    #[inline(always)]
    fn row_filter_in<'s>(layout: Layout<'s>, sets: &'s dyn SparseSets) -> RowFilter<'s, F> {
        RowFilter { masks: F::masks(layout.types), sets: F::sets(sets), slots: layout.slots }
    }

    #[inline(always)]
    fn walk<'s>(columns: D::Columns<'s>, layout: Layout<'s>, sets: &dyn SparseSets) -> Chunks<'s, D, F> {
        if writes::<D>() && layout.slots.tracks_writes() {
            Self::mark_all(layout, sets);
        }
        Chunks { columns, matches: Self::matches(layout) }
    }

    /// Stamps every row that a loop could write, so that the loop itself is as fast as ever.
    #[inline(never)]
    fn mark_all(layout: Layout<'_>, sets: &dyn SparseSets) {
        if const { F::BY_ROW } {
            let filter = Self::row_filter_in(layout, sets);
            let admitted =
                Self::matches(layout).entities().flatten().filter(|&&entity| filter.admits(entity));
            return admitted
                .filter_map(|&it| layout.slots.get(it))
                .for_each(|place| Self::mark(layout, place));
        }
        for (table, rows) in Self::matches(layout) {
            each_written::<D>(|key| layout.mark_rows(key, table, rows.clone()));
        }
    }

    /// Stamps what one entity's item can write.
    #[inline]
    fn mark(layout: Layout<'_>, place: Place) {
        if writes::<D>() && layout.slots.tracks_writes() {
            each_written::<D>(|key| layout.mark(key, place));
        }
    }

    #[inline(always)]
    pub(crate) fn chunks(&mut self) -> Chunks<'_, D, F> {
        Self::walk(D::reborrow(&mut self.columns), self.layout, self.sets)
    }

    /// The same with each row's entity, for a loop that asks the [`row_filter`](Self::row_filter) itself.
    #[inline]
    pub(crate) fn chunks_with_entities(&mut self) -> Chunks<'_, (Entity, D), F> {
        let layout = self.layout;
        Chunks { columns: (layout.tables, self.chunks().columns), matches: Matches::of(layout) }
    }

    /// The place of an entity that is alive and passes the filter.
    #[inline]
    fn place(&self, entity: Entity) -> Option<Place> {
        let place = self.places.get(entity)?;
        let wanted = if place.is_enabled() { F::ENABLED } else { F::DISABLED };
        let is_admitted = if const { F::BY_ROW } {
            F::admits(self.filter, self.filter_sets, place.table(), entity)
        } else {
            passes::<F>(self.filter, place.table())
        };
        (wanted && is_admitted).then_some(place)
    }

    /// How many entities match. It takes time per table, and with a sparse filter per entity.
    #[must_use]
    pub fn count(&self) -> usize {
        if const { F::BY_ROW } { self.admitted().count() } else { Self::matches(self.layout).rows() }
    }

    fn admitted(&self) -> impl Iterator<Item = &Entity> {
        let filter = self.row_filter();
        Self::matches(self.layout).entities().flatten().filter(move |&&entity| filter.admits(entity))
    }

    /// Whether no entity matches.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        if const { F::BY_ROW } {
            self.admitted().next().is_none()
        } else {
            Self::matches(self.layout).next().is_none()
        }
    }

    /// Whether this entity matches.
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        let required = D::Required::masks(self.layout.types);
        self.place(entity).is_some_and(|place| passes::<D::Required>(required, place.table()))
    }

    /// Iterates over the items.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> QueryIter<'_, D, F> {
        let filter = Self::row_filter_in(self.layout, self.sets);
        QueryIter::new(self.chunks(), filter)
    }

    /// Visits every item, in the order of [`iter_mut`](Self::iter_mut). This is the fastest way through a
    /// query: it goes in blocks of rows, which lets the compiler vectorise across small structs.
    #[inline]
    pub fn for_each<'s>(&'s mut self, mut visit: impl FnMut(D::Item<'s>)) {
        if const { F::BY_ROW } {
            return self.iter_mut().for_each(visit);
        }
        for chunk in self.chunks() {
            chunk.for_each(&mut visit);
        }
    }

    /// The data as slices of equal length, one set per table that has matching rows: for SIMD, or
    /// for uploading to a GPU. With a sparse filter, each stretch of matching rows is a set.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_batch((0..8).map(|_| ([1.0_f32; 3],)));
    /// for positions in world.query_mut::<&mut [f32; 3]>().slices_mut() {
    ///     positions.as_flattened_mut().fill(0.0);
    /// }
    /// ```
    #[inline]
    pub fn slices_mut(&mut self) -> impl Iterator<Item = D::Slices<'_>> {
        let filter = Self::row_filter_in(self.layout, self.sets);
        self.chunks().slices(filter)
    }

    /// One entity's item, if it matches.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        let place = self.place(entity)?;
        Self::mark(self.layout, place);
        D::fetch(D::reborrow(&mut self.columns), entity, place)
    }

    /// The items of several entities at once.
    ///
    /// # Errors
    ///
    /// [`Error::SameHandle`], [`Error::NoSuchEntity`] or [`Error::NoMatch`].
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// struct Vel(f32);
    /// let mut world = World::new();
    /// let (a, b) = (world.spawn((Vel(1.0),)), world.spawn((Vel(-1.0),)));
    ///
    /// let mut balls = world.query_mut::<&mut Vel>();
    /// let [va, vb] = balls.get_disjoint_mut([a, b])?;
    /// std::mem::swap(va, vb);
    /// assert!(balls.get_disjoint_mut([a, a]).is_err());
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'_>; N], Error> {
        let order = self.sorted_places(entities)?;
        Ok(Self::take_disjoint(D::reborrow(&mut self.columns), self.layout.tables, order))
    }

    pub(crate) fn into_disjoint<const N: usize>(
        self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'a>; N], Error> {
        let order = self.sorted_places(entities)?;
        Ok(Self::take_disjoint(self.columns, self.layout.tables, order))
    }

    /// The table, row and argument position of each entity, sorted. It stamps them as written.
    fn sorted_places<const N: usize>(
        &self,
        entities: [Entity; N],
    ) -> Result<[(TableId, usize, usize); N], Error> {
        let mut order = [(TableId::ONLY, 0, 0); N];
        for (at, entity) in entities.into_iter().enumerate() {
            let place = self.layout.slots.get(entity).ok_or(Error::NoSuchEntity(entity))?;
            if !self.contains(entity) {
                return Err(Error::NoMatch(entity));
            }
            Self::mark(self.layout, place);
            order[at] = (place.table(), place.row(), at);
        }
        order.sort_unstable();
        if order.windows(2).any(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1)) {
            return Err(Error::SameHandle);
        }
        Ok(order)
    }

    fn take_disjoint<'s, const N: usize>(
        mut columns: D::Columns<'s>,
        tables: &[Table],
        order: [(TableId, usize, usize); N],
    ) -> [D::Item<'s>; N] {
        let mut items = [const { None }; N];
        let (mut slices, mut open, mut next_row) = (Default::default(), None, 0);
        for (table, row, at) in order {
            if open != Some(table) {
                slices = D::take_table(&mut columns, table, 0..tables[table.index()].len());
                (open, next_row) = (Some(table), 0);
            }
            D::take_rows(&mut slices, row - next_row);
            items[at] = Some(D::take_item(&mut slices));
            next_row = row + 1;
        }
        items.map(|item| item.expect("each place was checked"))
    }

    /// The item of the only matching entity.
    ///
    /// # Errors
    ///
    /// [`Error::NotSingle`] if there is none, or more than one.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, Error> {
        only(self.iter_mut())
    }
}

fn only<'a, D: QueryData, F: QueryFilter>(mut items: QueryIter<'a, D, F>) -> Result<D::Item<'a>, Error> {
    let (query, matches) = (core::any::type_name::<Query<'_, D, F>>(), items.len());
    items.next().filter(|_| matches == 1).ok_or(Error::NotSingle { query, matches })
}

// The bound is on each method, where the compiler prints its advice.
impl<'a, D: QueryData, F: QueryFilter> Query<'a, D, F> {
    /// Iterates over the items.
    #[inline(always)]
    pub fn iter(&self) -> QueryIter<'a, D, F>
    where
        D: ReadOnlyData,
    {
        QueryIter::new(Self::walk(D::copy(&self.columns), self.layout, self.sets), self.row_filter())
    }

    /// The data as slices, as in [`slices_mut`](Self::slices_mut).
    #[inline]
    pub fn slices(&self) -> impl Iterator<Item = D::Slices<'a>> + use<'a, D, F>
    where
        D: ReadOnlyData,
    {
        Self::walk(D::copy(&self.columns), self.layout, self.sets).slices(self.row_filter())
    }

    /// One entity's item, if it matches.
    #[inline]
    #[must_use]
    pub fn get(&self, entity: Entity) -> Option<D::Item<'a>>
    where
        D: ReadOnlyData,
    {
        D::fetch(D::copy(&self.columns), entity, self.place(entity)?)
    }

    /// The item of the only matching entity.
    ///
    /// # Errors
    ///
    /// [`Error::NotSingle`] if there is none, or more than one.
    pub fn single(&self) -> Result<D::Item<'a>, Error>
    where
        D: ReadOnlyData,
    {
        only(self.iter())
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for Query<'a, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = QueryIter<'a, D, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        let filter = self.row_filter();
        QueryIter::new(Self::walk(self.columns, self.layout, self.sets), filter)
    }
}

impl<'a, D: ReadOnlyData, F: QueryFilter> IntoIterator for &Query<'a, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = QueryIter<'a, D, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'s, D: QueryData, F: QueryFilter> IntoIterator for &'s mut Query<'_, D, F> {
    type Item = D::Item<'s>;
    type IntoIter = QueryIter<'s, D, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Query<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").field("count", &self.count()).finish()
    }
}

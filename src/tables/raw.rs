//! Values of types that are defined at run time. Each is held as the bytes that a save has for it, or else in the
//! layout of a host.

use super::by_table::ByTable;
use super::copy::ColumnSource;
use super::ids::{Place, TableId};
use super::store::{Store, TypedStore};
use super::tagged_rows::TaggedRows;
use crate::paged::{Copied, Copier, PageSize};
use crate::support::bytes::{AlignedBytes, with_known_len};
use crate::support::name::RUN_TIME_TYPE;
use crate::support::reserve::{heap_bytes, reserve_total};
use crate::value::{Cloned, MAX_ALIGN, Output, Plan, Raw, RawRef, ValueWriter};
use alloc::{boxed::Box, collections::TryReserveError, sync::Arc, vec::Vec};
use core::{any::Any, mem::swap, ops::Range};

/// The bytes of one value, in either of the forms that a column can hold.
#[derive(Clone, Copy)]
pub(crate) enum Stored<'a> {
    Saved(RawRef<'a>),
    Host(&'a Plan, &'a [u8]),
}

impl Stored<'_> {
    /// Gives `raw` the bytes that a save has for it.
    #[inline]
    pub(crate) fn save_to(self, raw: &mut Raw) {
        match self {
            Self::Saved(value) => raw.set(value),
            Self::Host(plan, value) => raw.set_from_host(plan, value),
        }
    }

    #[inline]
    pub(crate) fn to_raw(self) -> Raw {
        let mut raw = Raw::default();
        self.save_to(&mut raw);
        raw
    }
}

/// How a column holds its rows.
#[derive(Clone, Debug)]
pub(crate) enum Packing {
    /// Side by side and aligned, in a host's layout whose size is not 0. No value is tagged.
    Host(Arc<Plan>),
    /// Side by side, since each has this many bytes, which is not 0.
    Exact(usize),
    /// Side by side, each padded to this many bytes and followed by its length.
    Padded(u8),
    /// As a `Raw` each, since they can be of any length.
    Apart,
}

impl Packing {
    /// How many bytes a row takes among the packed ones.
    fn stride(&self) -> usize {
        match *self {
            Self::Host(ref plan) => plan.size,
            Self::Exact(width) => width,
            Self::Padded(most) => usize::from(most) + 1,
            Self::Apart => 0,
        }
    }

    /// The size of a row in memory.
    pub(crate) fn size(&self) -> usize {
        if let Self::Apart = self { size_of::<Raw>() } else { self.stride() }
    }

    #[inline]
    fn align(&self) -> usize {
        if let Self::Host(_) = self { MAX_ALIGN } else { 1 }
    }
}

/// One of its two lists is always empty, as the store's packing decides.
#[derive(Debug, Default)]
struct Column {
    packed: AlignedBytes,
    apart: Vec<Raw>,
    /// The packed bytes of these rows mean nothing.
    tagged: TaggedRows,
}

impl Column {
    fn len(&self, stride: usize) -> usize {
        self.packed.len().checked_div(stride).unwrap_or(self.apart.len())
    }
}

/// The columns of a type that is in a host's layout, to read.
#[derive(Clone, Copy)]
pub(super) struct HostColumns<'a> {
    columns: &'a [Column],
    /// That of a value. Being narrow, it shows the compiler that no offset overflows.
    size: u32,
}

impl<'a> HostColumns<'a> {
    #[inline(always)]
    pub(super) fn has_size(self, size: usize) -> bool {
        size == self.size as usize
    }

    /// `size` must be that of a value. A caller may know it as a constant.
    #[inline(always)]
    pub(super) fn value(self, place: Place, size: usize) -> Option<&'a [u8]> {
        self.columns.get(place.table().index())?.packed.part(place.row() * size, size)
    }

    pub(super) fn all(self) -> impl ExactSizeIterator<Item = &'a [u8]> {
        self.columns.iter().map(|column| &*column.packed)
    }
}

/// The columns of one run-time type.
#[derive(Debug)]
pub(crate) struct RawStore {
    key: u64,
    name: Arc<str>,
    packing: Packing,
    /// That of the packing.
    stride: usize,
    columns: ByTable<Column>,
}

impl RawStore {
    /// A store whose [only](TableId::ONLY) column is empty.
    pub(crate) fn new(key: u64, name: Arc<str>, packing: Packing) -> Self {
        Self { key, name, stride: packing.stride(), packing, columns: ByTable::single(Column::default()) }
    }

    #[inline]
    pub(crate) fn of(store: &dyn Store) -> &Self {
        (store as &dyn Any).downcast_ref().expect("a store holds its own type")
    }

    #[inline]
    pub(crate) fn of_mut(store: &mut dyn Store) -> &mut Self {
        (store as &mut dyn Any).downcast_mut().expect("a store holds its own type")
    }

    /// Another store like [`new`](Self::new) gives.
    pub(crate) fn emptied(&self) -> Self {
        Self::new(self.key, self.name.clone(), self.packing.clone())
    }

    /// Where some rows are among the packed bytes.
    #[inline]
    fn span(&self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.stride..rows.end * self.stride
    }

    /// One value, if the table has the type and the row.
    #[inline]
    pub(crate) fn get(&self, table: TableId, row: usize) -> Option<Stored<'_>> {
        let column = self.columns.get(table)?;
        let packed = column.packed.get(self.span(row..row + 1))?;
        match &self.packing {
            Packing::Host(plan) => Some(Stored::Host(plan, packed)),
            _ => self.saved_row(column, row, packed).map(Stored::Saved),
        }
    }

    /// Its columns, if they are in a host's layout and each table has a place among them.
    pub(super) fn host_columns(&self) -> Option<HostColumns<'_>> {
        let Packing::Host(_) = self.packing else { return None };
        Some(HostColumns { columns: self.columns.direct()?, size: self.stride.try_into().ok()? })
    }

    /// The bytes of a table's packed rows.
    pub(super) fn packed_mut(&mut self, table: TableId) -> &mut AlignedBytes {
        &mut self.columns[table].packed
    }

    fn saved_row<'a>(&self, column: &'a Column, row: usize, packed: &'a [u8]) -> Option<RawRef<'a>> {
        Some(match (&self.packing, column.tagged.get(&row)) {
            (_, Some(tagged)) => tagged.get(),
            (&Packing::Padded(most), _) => RawRef::plain(&packed[..packed[usize::from(most)].into()]),
            (Packing::Apart, _) => column.apart.get(row)?.get(),
            _ => RawRef::plain(packed),
        })
    }

    #[inline]
    pub(crate) fn row(&self, table: TableId, row: usize) -> Stored<'_> {
        self.get(table, row).expect("the column has the row")
    }

    /// Some rows in their host's layout. A marker has no bytes.
    #[inline]
    pub(crate) fn host_rows(&self, table: TableId, rows: Range<usize>) -> &[u8] {
        if let Packing::Host(_) = self.packing { &self.columns[table].packed[self.span(rows)] } else { &[] }
    }

    #[inline]
    pub(crate) fn host_rows_mut(&mut self, table: TableId, rows: Range<usize>) -> &mut [u8] {
        let span = self.span(rows);
        if let Packing::Host(_) = self.packing { &mut self.columns[table].packed[span] } else { &mut [] }
    }

    /// Appends this many rows in their host's layout.
    #[inline(always)]
    pub(crate) fn push_host_rows(&mut self, table: TableId, count: usize, rows: &[u8]) {
        match self.packing {
            Packing::Host(_) => self.columns[table].packed.extend(rows, MAX_ALIGN),
            _ => self.push_markers(table, count),
        }
    }

    /// The row of a marker is its length, which is 0.
    fn push_markers(&mut self, table: TableId, count: usize) {
        self.columns[table].packed.extend_zeroed(count, 1);
    }

    /// Appends the values of a checked plain list in one piece, and says whether its packing allows that.
    pub(crate) fn push_plain_rows(&mut self, table: TableId, count: usize, mut list: &[u8]) -> bool {
        let packed = &mut self.columns[table].packed;
        match &self.packing {
            Packing::Host(plan) => plan.load(&mut list, packed.extend_zeroed(count * plan.size, MAX_ALIGN)),
            Packing::Exact(_) => packed.extend(list, 1),
            _ => return false,
        }
        true
    }

    /// Writes some rows, in as few pieces as it can.
    pub(crate) fn write_rows(&self, table: TableId, rows: Range<usize>, to: &mut ValueWriter<'_>) {
        let Column { packed, tagged, .. } = &self.columns[table];
        match &self.packing {
            Packing::Host(plan) if to.is_plain() => plan.save(&packed[self.span(rows)], to),
            Packing::Exact(_) if to.is_plain() && tagged.is_empty() => to.write(&packed[self.span(rows)]),
            _ => rows.for_each(|row| to.stored(self.row(table, row))),
        }
    }

    /// Replaces a row, or appends it if it is the next.
    #[inline]
    pub(crate) fn set_row(&mut self, table: TableId, row: usize, value: Stored<'_>) {
        match value {
            Stored::Host(_, bytes) if !bytes.is_empty() => {
                let (start, packed) = (row * bytes.len(), &mut self.columns[table].packed);
                match packed.get_mut(start..start + bytes.len()) {
                    Some(old) => with_known_len(bytes.len(), |len| old[..len].copy_from_slice(&bytes[..len])),
                    None => packed.extend(bytes, MAX_ALIGN),
                }
            }
            Stored::Host(..) => self.set_saved_row(table, row, RawRef::plain(&[])),
            Stored::Saved(value) => self.set_saved_row(table, row, value),
        }
    }

    fn set_saved_row(&mut self, table: TableId, row: usize, value: RawRef<'_>) {
        let (span, column) = (self.span(row..row + 1), &mut self.columns[table]);
        if let Packing::Apart = self.packing {
            return match column.apart.get_mut(row) {
                Some(old) => old.set(value),
                None => column.apart.push(Raw::new(value)),
            };
        }
        column.packed.extend_zeroed(span.end.saturating_sub(column.packed.len()), self.packing.align());
        if value.is_tagged {
            return column.tagged.value_mut(row).set(value);
        }
        column.tagged.remove(row);
        let (packed, mut bytes) = (&mut column.packed[span], value.bytes);
        if let Packing::Host(plan) = &self.packing {
            packed.fill(0);
            return plan.load(&mut bytes, packed);
        }
        packed[..bytes.len()].copy_from_slice(bytes);
        if let Packing::Padded(most) = self.packing {
            packed[usize::from(most)] = bytes.len() as u8;
        }
    }

    /// Appends a value to the first column of a store that is either a `RawStore` or a list of `Raw`.
    pub(crate) fn push_to(store: &mut dyn Store, value: RawRef<'_>) {
        match (store as &mut dyn Any).downcast_mut::<Self>() {
            Some(store) => store.set_saved_row(TableId::ONLY, store.len(TableId::ONLY), value),
            None => store.typed_mut().column_mut(TableId::ONLY).push(Raw::new(value)),
        }
    }

    /// The [`CopyColumn`](super::CopyColumn) of run-time types.
    pub(crate) fn copy_column(
        to: &mut dyn Store,
        table: TableId,
        source: Option<ColumnSource<'_>>,
        copier: &mut Copier<'_>,
    ) {
        let (Self { packing, columns, .. }, empty) = (Self::of_mut(to), Column::default());
        let source = source
            .map(|(from, table, changed)| (Self::of(from).columns.get(table).unwrap_or(&empty), changed));
        let to = &mut columns[table];
        if let Packing::Apart = packing {
            return copier.list(
                &mut to.apart,
                source.map(|(from, changed)| (&from.apart[..], changed)),
                &Cloned,
            );
        }
        let has_history = copier.keeps_history() || copier.visits_all();
        if let (Packing::Host(plan), Some((from, changed)), false) = (&*packing, &source, has_history) {
            // This may be a restore, which must leave the column aligned.
            to.packed.truncate(from.packed.len());
            let shared = to.packed.len();
            for rows in
                changed.clone().map(|it| shared.min(it.start * plan.size)..shared.min(it.end * plan.size))
            {
                to.packed[rows.clone()].copy_from_slice(&from.packed[rows]);
            }
            return to.packed.extend(&from.packed[shared..], MAX_ALIGN);
        }
        // Tagged rows are rare, so they are all copied together. The stamps follow the last part, which is the list.
        let tagged = source.as_ref().map(|(from, changed)| {
            (
                &from.tagged,
                !(from.tagged.is_empty() && to.tagged.is_empty())
                    && (changed.clone().next().is_some() || from.packed.len() != to.packed.len()),
            )
        });
        copier.value(&mut to.tagged, tagged, &Cloned);
        copier.rows(
            to.packed.unaligned(),
            source.map(|(from, changed)| (&from.packed[..], changed)),
            packing.stride(),
            &Copied,
        );
    }

    /// Turns decoded values of a run-time type into a list of `Raw`, which is what a state holds. Others stay.
    pub(crate) fn unpacked(values: Box<dyn Store>) -> Box<dyn Store> {
        let Some(store) = (&*values as &dyn Any).downcast_ref::<Self>() else { return values };
        let rows = (0..store.len(TableId::ONLY)).map(|row| store.row(TableId::ONLY, row).to_raw());
        Box::new(TypedStore::single(rows.collect()))
    }

    /// Moves the last row of one column to the end of another.
    fn move_last(from: &mut Column, to: &mut Column, packing: &Packing) {
        let [from_rows, to_rows] = [&*from, to].map(|column| column.len(packing.stride()));
        let last = from.packed.len() - packing.stride();
        to.packed.extend(&from.packed[last..], packing.align());
        from.packed.truncate(last);
        to.apart.extend(from.apart.pop());
        to.tagged.extend(from.tagged.remove(from_rows - 1).map(|value| (to_rows, value)));
    }
}

impl ValueWriter<'_> {
    fn stored(&mut self, value: Stored<'_>) {
        match value {
            Stored::Saved(raw) => self.raw(raw),
            // An empty plain value writes just the mark that goes before one.
            Stored::Host(plan, bytes) => {
                self.raw(RawRef::plain(&[]));
                plan.save(bytes, self);
            }
        }
    }
}

impl Store for RawStore {
    fn identity(&self) -> (u64, &'static str) {
        (self.key, RUN_TIME_TYPE)
    }

    fn run_time_name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn sibling(&self) -> Box<dyn Store> {
        Box::new(Self {
            columns: ByTable::default(),
            name: self.name.clone(),
            packing: self.packing.clone(),
            ..*self
        })
    }

    fn set_width(&mut self, tables: usize) {
        self.columns.set_width(tables);
    }

    fn pack(&mut self, mask: &[u64]) {
        self.columns.pack(mask);
    }

    fn page_size(&self) -> PageSize {
        PageSize::new(self.packing.size(), matches!(self.packing, Packing::Apart))
    }

    fn swap_columns(&mut self, a: TableId, b: TableId) {
        self.columns.swap(a, b);
    }

    fn swap_columns_with(&mut self, _: &mut dyn Store, _: &mut dyn Iterator<Item = u64>) {
        unreachable!("only a query borrows columns, and it names Rust types")
    }

    fn swap_column_with(&mut self, other: &mut dyn Store, table: TableId) {
        swap(&mut self.columns[table], &mut Self::of_mut(other).columns[table]);
    }

    fn len(&self, table: TableId) -> usize {
        self.columns.get(table).map_or(0, |column| column.len(self.stride))
    }

    fn item(&self, _: TableId, _: usize) -> &dyn Any {
        unreachable!("a run-time type neither reports nor is cloned")
    }

    fn column_bytes(&self, table: TableId) -> usize {
        let column = &self.columns[table];
        column.packed.heap_bytes()
            + heap_bytes(&column.apart)
            + column.tagged.len() * size_of::<(usize, Raw)>()
    }

    fn own_bytes(&self) -> usize {
        size_of::<Self>() + self.columns.bytes()
    }

    fn reserve(&mut self, table: TableId, rows: usize) -> Result<(), TryReserveError> {
        let column = &mut self.columns[table];
        match &self.packing {
            Packing::Apart => reserve_total(&mut column.apart, rows),
            packing => column.packed.reserve_total(rows.saturating_mul(self.stride), packing.align()),
        }
    }

    fn shrink_to(&mut self, table: TableId, rows: usize) {
        let column = &mut self.columns[table];
        column.packed.shrink_to(rows.saturating_mul(self.stride), self.packing.align());
        column.apart.shrink_to(rows);
    }

    fn truncate(&mut self, table: TableId, rows: usize) {
        let column = &mut self.columns[table];
        column.packed.truncate(rows * self.stride);
        column.apart.truncate(rows);
        column.tagged.truncate(rows);
    }

    fn reverse(&mut self, table: TableId) {
        let len = self.len(table);
        (0..len / 2).for_each(|row| self.swap_rows(table, row, len - 1 - row));
    }

    fn swap_rows(&mut self, table: TableId, a: usize, b: usize) {
        let (spans, column) = ([a, b].map(|row| self.span(row..row + 1)), &mut self.columns[table]);
        if let Packing::Apart = self.packing {
            column.apart.swap(a, b);
        } else if a != b {
            let moved =
                [(a, b), (b, a)].map(|(from, to)| column.tagged.remove(from).map(|value| (to, value)));
            column.tagged.extend(moved.into_iter().flatten());
            let [a, b] = column.packed.get_disjoint_mut(spans).expect("the rows exist");
            a.swap_with_slice(b);
        }
    }

    fn move_row(&mut self, from: TableId, to: TableId, row: usize) {
        if let Packing::Host(_) = self.packing {
            let (span, [from, to]) = (self.span(row..row + 1), self.columns.pair_mut([from, to]));
            to.packed.extend(&from.packed[span.clone()], MAX_ALIGN);
            return from.packed.swap_remove(span.start, self.stride);
        }
        self.swap_rows(from, row, self.len(from) - 1);
        let [from, to] = self.columns.pair_mut([from, to]);
        Self::move_last(from, to, &self.packing);
    }

    fn drop_row(&mut self, table: TableId, row: usize) {
        if let Packing::Host(_) = self.packing {
            return self.columns[table].packed.swap_remove(row * self.stride, self.stride);
        }
        let last = self.len(table) - 1;
        self.swap_rows(table, row, last);
        self.truncate(table, last);
    }

    fn move_rows(&mut self, from: TableId, to: Option<TableId>, rows: &[u32]) {
        for &row in rows {
            match to {
                Some(to) => self.move_row(from, to, row as usize),
                None => self.drop_row(from, row as usize),
            }
        }
    }

    fn write_from(&mut self, table: TableId, row: usize, source: &mut dyn Store) {
        self.set_row(table, row, Self::of(source).row(TableId::ONLY, 0));
        source.truncate(TableId::ONLY, 0);
    }

    fn put(&mut self, table: TableId, row: usize, value: &mut dyn Any) {
        let value = value.downcast_ref::<Option<Raw>>().and_then(Option::as_ref);
        self.set_saved_row(table, row, value.expect("a store is given its own type").get());
    }

    fn pass_last(&mut self, from: TableId, other: &mut dyn Store, to: TableId) {
        let to = &mut Self::of_mut(other).columns[to];
        Self::move_last(&mut self.columns[from], to, &self.packing);
    }

    fn replace_rows(
        &mut self,
        table: TableId,
        rows: &[u32],
        other: &mut dyn Store,
        from: TableId,
        to: TableId,
    ) {
        let other = Self::of_mut(other);
        let first = other.len(from) - rows.len();
        for (new, &row) in (first..).zip(rows) {
            other.set_row(to, other.len(to), self.row(table, row as usize));
            self.set_row(table, row as usize, other.row(from, new));
        }
        other.truncate(from, first);
    }

    fn append(&mut self, table: TableId, source: &mut dyn Store, may_swap: bool) {
        let (to, from) = (&mut self.columns[table], &mut Self::of_mut(source).columns[TableId::ONLY]);
        let room = |column: &Column| column.packed.capacity() + column.apart.capacity();
        if may_swap && to.packed.is_empty() && to.apart.is_empty() && room(to) <= room(from) {
            swap(to, from);
        } else {
            let first = to.len(self.stride);
            to.tagged.append(&mut from.tagged, first);
            to.packed.extend(&from.packed, self.packing.align());
            from.packed.truncate(0);
            to.apart.append(&mut from.apart);
        }
    }
}

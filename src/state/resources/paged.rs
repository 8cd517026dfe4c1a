//! Paged resources in snapshots. One is saved as any resource is, but is copied, hashed and sent page by page.

use super::Resource;
use super::saved::RESOURCES;
use crate::error::Error;
use crate::paged::{Changed, Cloner, Copier, Hashed, PageSums, PagedVec, Stamps};
use crate::state::kind::{State, StateId};
use crate::state::registry::States;
use crate::state::saved::{Declaration, Ops, Owner, Saved};
use crate::state::section::Loaded;
use crate::state::spelling::{DeltaSpelling, Note, Receiving, Sending};
use crate::state::views::{TypedValues, ValueList};
use crate::tables::{Codec, Component, Stacks, Storage, stretches};
use crate::value::{
    Cloned, Decoder, EncodeRows, Fault, Form, Limits, List, Output, Raw, RawRef, Rows, Sections, Summer,
    invalid, require, within,
};
use alloc::vec::Vec;
use core::{any::Any, ops::Range};
use serde::{Serialize, de::DeserializeOwned};

/// For a resource of type `L`, which is a `PagedVec`, or a `Raw` that has been adopted from one.
struct Paged<L> {
    whole: Ops<Resource<L>>,
    /// That of the items. An adopted list has one only if their shape is whole.
    item: Option<Codec>,
}

/// What differs between the two kinds of list.
trait ItemList: Component + Clone + Serialize {
    fn capture(copy: &mut Option<Self>, source: Option<&Option<Self>>, copier: &mut Copier<'_>);

    fn items(&self) -> Option<&dyn ValueList> {
        None
    }

    fn stamps_mut(&mut self) -> Option<&mut Stamps> {
        None
    }

    /// Its length and the sum of its pages, if it can be cut into items.
    fn sum(
        &self,
        item: &Codec,
        sums: &mut PageSums,
        summer: &mut Summer,
    ) -> Option<Result<(usize, u64), Fault>>;

    /// Writes the edits that turn `old` into it, if it can.
    fn write_edits(&self, _old: &Self, _item: &Form, _: &mut Sending<'_, '_>) -> Option<Result<(), Fault>> {
        None
    }

    fn read_edits(paged: &Paged<Self>, item: &Codec, from: Receiving<'_, '_>) -> Result<(), Error>;

    fn undo_edit(&mut self, _: Note, _: &mut Stacks) {}
}

// What a delta says of the resource.
const ABSENT: usize = 0;
const WHOLE: usize = 1;
const EDITS: usize = 2;

/// The first half of a note that is not the position of some replaced items.
const EXCHANGED: u64 = u64::MAX;
const POPPED: u64 = u64::MAX - 1;
const PUSHED: u64 = u64::MAX - 2;

impl<L: ItemList> Paged<L> {
    fn list<'a>(&self, states: &'a States) -> Option<&'a L> {
        self.whole.find(states)?.get()
    }

    fn stamps_mut<'a>(&self, states: &'a mut States) -> Option<&'a mut Stamps> {
        self.whole.find_mut(states)?.value.as_mut()?.stamps_mut()
    }

    /// Takes a new value, and leaves the old one aside.
    fn replace(&self, value: Option<L>, from: Receiving<'_, '_>) {
        *self.whole.make(from.aside).value_mut() = value;
        self.whole.exchange([from.states, from.aside]);
        (from.note)([EXCHANGED, 0]);
    }
}

impl<L: ItemList> Saved for Paged<L> {
    fn values<'a>(&self, states: &'a States) -> Option<&'a dyn ValueList> {
        self.whole.values(states)
    }

    fn paged_values<'a>(&self, states: &'a States) -> Option<&'a dyn ValueList> {
        self.list(states)?.items()
    }

    fn restore(&self, from: &States, to: &mut States, _: &Storage) {
        self.whole.make(to).value_mut().clone_from(&self.whole.of(from).value);
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        let (resource, copy) = self.whole.pair(from, to);
        L::capture(copy.value_mut(), resource.map(|resource| &resource.value), copier);
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        self.whole.write(states, section)
    }

    fn vacate(&self, state: &mut dyn State, is_saved: bool) {
        self.whole.vacate(state, is_saved);
    }

    fn install(&self, loaded: Loaded<'_>, to: &mut States, storage: &Storage) {
        self.whole.install(loaded, to, storage);
    }

    fn digest<'f>(&'f self, states: &mut Hashed<'_, States>, summer: &mut Summer<'f>) -> Result<u64, Fault> {
        let whole_form = summer.hasher.form();
        summer.hasher.set_form(self.item.as_ref().map(|item| &*item.form));
        let sum = states.with_sums(
            |states| self.stamps_mut(states),
            |states, sums| self.list(states)?.sum(self.item.as_ref()?, sums, summer),
        );
        summer.hasher.set_form(whole_form);
        let Some(sum) = sum.transpose()? else { return self.whole.digest(states, summer) };
        summer.hasher.put(sum);
        Ok(summer.hasher.take_hash())
    }

    fn swap_sums(&self, [a, b]: [&mut States; 2]) {
        self.stamps_mut(a).zip(self.stamps_mut(b)).into_iter().for_each(|(a, b)| a.swap_sums(b));
    }

    fn exchange(&self, states: [&mut States; 2]) {
        self.whole.exchange(states);
    }

    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        Some(self)
    }

    fn reserve(&self, states: &mut States, items: u64) -> Result<(), Error> {
        self.whole.reserve(states, items)
    }

    fn put(
        &self,
        value: &mut dyn Any,
        owner: Owner<'_>,
        states: &mut States,
        limits: &Limits,
    ) -> Result<(), Error> {
        self.whole.put(value, owner, states, limits)
    }
}

impl<L: ItemList> DeltaSpelling for Paged<L> {
    fn write_delta(&self, mut to: Sending<'_, '_>) -> Result<(), Fault> {
        let [old, new] = to.states.map(|states| self.list(states));
        let both = old.zip(new).zip(self.item.as_ref());
        both.and_then(|((old, new), item)| new.write_edits(old, &item.form, &mut to)).unwrap_or_else(|| {
            to.out.size(if new.is_some() { WHOLE } else { ABSENT });
            to.out.pass.run(to.out.bytes, &|out| out.values(new))
        })
    }

    fn read_delta(&self, mut from: Receiving<'_, '_>) -> Result<(), Error> {
        match (from.input.reader.size()?, &self.item) {
            (ABSENT, _) => self.replace(None, from),
            (WHOLE, _) => {
                from.read_values(1)?;
                self.replace(Some(from.stacks.take()), from);
            }
            (EDITS, item) if self.list(from.states).is_some() => {
                L::read_edits(self, item.as_ref().ok_or_else(needs_its_type)?, from)?;
            }
            _ => return Err(invalid("it edits a paged resource that does not exist")),
        }
        Ok(())
    }

    fn undo(&self, note: Note, states: [&mut States; 2], stacks: &mut Stacks) {
        match (note[0], states) {
            (EXCHANGED, states) => self.whole.exchange(states),
            (_, [states, _]) => {
                self.whole.make(states).get_mut().into_iter().for_each(|it| it.undo_edit(note, stacks))
            }
        }
    }
}

fn needs_its_type() -> Error {
    invalid("it edits an adopted paged resource whose items are tagged; declare that with `paged_resource`")
}

/// Given the old and the new length of a list, this gives `edit` each run of items: its positions, and whether its list
/// is tagged. `edit` must read the values. No run leaves a gap after the items that there are.
fn read_runs(
    from: &mut Receiving<'_, '_>,
    [mut len, new_len]: [usize; 2],
    mut edit: impl FnMut(&mut Receiving<'_, '_>, Range<usize>, bool) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut next = 0_usize;
    while let Some(gap) = from.input.reader.item()? {
        let start = next.saturating_add(gap);
        next = start.saturating_add(from.input.reader.size()?);
        require(
            start < next && start <= len && next <= new_len,
            "it edits items that a paged resource lacks",
        )?;
        let is_tagged = from.input.reader.flag("a list is neither plain nor tagged")?;
        edit(from, start..next, is_tagged)?;
        len = len.max(next);
    }
    require(len >= new_len, "it leaves out the new items of a paged resource")
}

fn read_len(from: &mut Receiving<'_, '_>, old: usize) -> Result<usize, Error> {
    let len = from.input.reader.change(old as u64)?;
    if len > old as u64 {
        within(len, from.input.quota.limits.elements, "elements")?;
    }
    Ok(usize::try_from(len).unwrap_or(usize::MAX))
}

impl<T: Component + Serialize> TypedValues for PagedVec<T> {
    type Value = T;

    fn positions(&self) -> (&Stamps, usize) {
        (self.0.stamps(), self.len())
    }

    fn value_at(&self, at: usize) -> Option<&T> {
        self.get(at)
    }
}

/// Copies a list that the checkpoint lacks. Unlike a clone, the copy has no room for hashes.
struct Arrived;

impl<T: Clone> Cloner<Option<PagedVec<T>>> for Arrived {
    fn overwrite(&self, to: &mut [Option<PagedVec<T>>], from: &[Option<PagedVec<T>>]) {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = from.as_ref().map(|it| PagedVec(it.0.cloned())));
    }

    fn append(&self, to: &mut Vec<Option<PagedVec<T>>>, from: &[Option<PagedVec<T>>]) {
        to.extend(from.iter().map(|from| from.as_ref().map(|it| PagedVec(it.0.cloned()))));
    }
}

impl<T: Component + Clone + Serialize> ItemList for PagedVec<T> {
    /// A patch has either the coming or going of the whole list, or some of its pages.
    fn capture(copy: &mut Option<Self>, source: Option<&Option<Self>>, copier: &mut Copier<'_>) {
        let (was_there, none) = (copy.is_some(), &None);
        let differs = |it: &&Option<Self>| it.is_some() != was_there;
        copier.value(
            copy,
            source.map(|it| Some(it).filter(differs).map_or((none, false), |it| (it, true))),
            &Arrived,
        );
        if let Some(copy) = copy.as_mut().filter(|_| was_there) {
            copy.0.capture_by(source.and_then(Option::as_ref).map(|it| &it.0), &Cloned, copier);
        }
    }

    fn items(&self) -> Option<&dyn ValueList> {
        Some(self)
    }

    fn stamps_mut(&mut self) -> Option<&mut Stamps> {
        Some(self.0.stamps_mut())
    }

    fn sum(
        &self,
        _: &Codec,
        sums: &mut PageSums,
        summer: &mut Summer,
    ) -> Option<Result<(usize, u64), Fault>> {
        let (list, weigh) = (List { version: self.0.version(), len: self.len() }, |rows, most| {
            self.fingerprint_of(rows, most)
        });
        let sum = summer.audited_sum(sums, list, &weigh, &mut |hasher, rows| hasher.hash_page_of(self, rows));
        Some(sum.map(|sum| (self.len(), sum)))
    }

    fn write_edits(&self, old: &Self, item: &Form, to: &mut Sending<'_, '_>) -> Option<Result<(), Fault>> {
        let Sending { out, comparer, .. } = to;
        out.size(EDITS);
        out.change(old.len() as u64, self.len() as u64);
        let (mut run, mut next, shared) = (0..0, 0, old.len().min(self.len()));
        // Adds some items to the run. If they do not follow it, it is written and they start the next.
        let mut add = |items: Range<usize>| {
            if items.start == run.end {
                run.end = items.end;
            } else if let done = core::mem::replace(&mut run, items)
                && !done.is_empty()
            {
                out.size(1 + done.start - core::mem::replace(&mut next, done.end));
                out.size(done.len());
                let flag = out.bytes.len();
                out.size(0);
                out.bytes[flag] =
                    Form::write_list(Some(item), out.bytes, &|out| out.slice(&self[done.clone()]))?.into();
            }
            Ok(())
        };
        let written = Changed::new(old.0.version(), self.0.version(), shared)
            .flat_map(stretches)
            .try_for_each(|items| {
                old.encode_rows(item, items.clone(), &mut comparer.old)?;
                self.encode_rows(item, items.clone(), &mut comparer.new)?;
                let differing = comparer.new.differing(&comparer.old);
                items
                    .clone()
                    .filter(|at| differing >> (at - items.start) & 1 == 1)
                    .try_for_each(|at| add(at..at + 1))
            });
        let written =
            written.and_then(|()| add(shared..self.len())).and_then(|()| add(usize::MAX..usize::MAX));
        out.size(0);
        Some(written)
    }

    fn read_edits(paged: &Paged<Self>, item: &Codec, mut from: Receiving<'_, '_>) -> Result<(), Error> {
        fn list<'a, T: Component>(
            whole: &Ops<Resource<PagedVec<T>>>,
            states: &'a mut States,
        ) -> &'a mut PagedVec<T> {
            whole.make(states).get_mut().expect("the caller has met it")
        }
        let old_len = list(&paged.whole, from.states).len();
        let new_len = read_len(&mut from, old_len)?;
        read_runs(&mut from, [old_len, new_len], |from, items, is_tagged| {
            from.input.spend(items.len(), 2 * size_of::<T>())?;
            let bytes = from.input.reader.bytes;
            let decoder = Decoder::new(bytes, is_tagged, &mut from.input.quota);
            let left =
                item.coder.decode_onto(decoder, items.len(), from.stacks.of::<T>()).map_err(from.explain)?;
            from.input.reader.bytes = &bytes[bytes.len() - left..];

            let list = list(&paged.whole, from.states);
            let (replaced, pushed) =
                (items.start..items.end.min(list.len()), items.end.saturating_sub(list.len()));
            from.stacks.take_many(pushed).for_each(|item| list.push(item));
            (from.note)([PUSHED, pushed as u64]);
            (from.note)([replaced.start as u64, replaced.len() as u64]);
            from.stacks.replace_all(&mut list[replaced]);
            Ok(())
        })?;
        let (list, popped) = (list(&paged.whole, from.states), old_len.saturating_sub(new_len));
        (0..popped).filter_map(|_| list.pop()).for_each(|item| from.stacks.put(item));
        (from.note)([POPPED, popped as u64]);
        Ok(())
    }

    fn undo_edit(&mut self, [edit, count]: Note, stacks: &mut Stacks) {
        match edit {
            POPPED => (0..count).for_each(|_| self.push(stacks.take())),
            PUSHED => (0..count).filter_map(|_| self.pop()).for_each(|item| stacks.put(item)),
            start => stacks.replace_all(&mut self[start as usize..(start + count) as usize]),
        }
    }
}

/// The items of a plain list, which come after its length.
fn items_of(list: &Raw) -> Option<Rows<'_>> {
    let RawRef { bytes, is_tagged } = list.get();
    let (len, items) = bytes.split_first_chunk().filter(|_| !is_tagged)?;
    Some(Rows::plain(items, u64::from_le_bytes(*len) as usize))
}

/// An adopted list has no pages, so each call takes time for all of it.
impl ItemList for Raw {
    fn capture(copy: &mut Option<Self>, source: Option<&Option<Self>>, copier: &mut Copier<'_>) {
        let differs = |it: &Option<Self>| it.as_ref().map(Self::get) != copy.as_ref().map(Self::get);
        let source = source.map(|it| (it, differs(it)));
        copier.value(copy, source, &Cloned);
    }

    fn sum(
        &self,
        item: &Codec,
        sums: &mut PageSums,
        summer: &mut Summer,
    ) -> Option<Result<(usize, u64), Fault>> {
        let Rows { mut bytes, count: len, .. } = items_of(self)?;
        let sum = summer.sum(sums, List { version: [None; 2], len }, 0, &mut |hasher, rows| {
            let page = Rows::plain(bytes, rows.len()).split(item.shape()).map(|item| item.bytes.len()).sum();
            let page = bytes.split_off(..page).unwrap_or_default();
            hasher.hash_page(rows, |hasher, _| {
                hasher.put_payload(&|out| {
                    out.write(page);
                    Ok(())
                })
            })
        });
        Some(sum.map(|sum| (len, sum)))
    }

    fn read_edits(paged: &Paged<Self>, item: &Codec, mut from: Receiving<'_, '_>) -> Result<(), Error> {
        let old = paged.list(from.states).cloned().unwrap_or_default();
        let old = items_of(&old).ok_or_else(needs_its_type)?;
        let new_len = read_len(&mut from, old.count)?;
        let (mut new, mut old_items, mut done) =
            (Vec::from((new_len as u64).to_le_bytes()), old.split(item.shape()), 0);
        read_runs(&mut from, [old.count, new_len], |from, items, is_tagged| {
            let bytes = Some(from.input.reader.bytes).filter(|_| !is_tagged).ok_or_else(needs_its_type)?;
            let left = Rows::plain(bytes, items.len()).check_front(
                item.shape(),
                &mut from.input.quota,
                &mut |_, _| {},
            );
            let (values, rest) = bytes.split_at(bytes.len() - left.map_err(from.explain)?);
            old_items.by_ref().take(items.start - done).for_each(|item| new.extend(item.bytes));
            old_items.nth(items.len() - 1);
            new.extend(values);
            (from.input.reader.bytes, done) = (rest, items.end);
            Ok(())
        })?;
        old_items.take(new_len - done).for_each(|item| new.extend(item.bytes));
        paged.replace(Some(Self::new(RawRef::plain(&new))), from);
        Ok(())
    }
}

impl Declaration {
    pub(crate) fn paged<T: Component + Clone + Serialize + DeserializeOwned>() -> Self {
        let id = StateId::of::<Resource<PagedVec<T>>>();
        let (key, item) = (id.key, Some(Codec::of::<T>()));
        Self::new::<PagedVec<T>>(&RESOURCES, key, Paged::<PagedVec<T>> { whole: Ops::new(id), item })
    }

    /// For an adopted list, with the codec of its items.
    pub(crate) fn adopted_paged(id: StateId, item: Option<Codec>) -> Self {
        Self::new::<Raw>(&RESOURCES, id.key, Paged::<Raw> { whole: Ops::new(id), item })
    }
}

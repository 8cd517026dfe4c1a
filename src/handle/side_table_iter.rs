//! The iterators of a side table.

use super::typed::Entity;
use alloc::vec;
use core::{iter::FusedIterator, slice};

/// The entities and values of a borrowed [`SideTable`](crate::SideTable), in slot order.
#[derive(Debug)]
#[must_use = "iterators are lazy"]
pub struct SideTableIter<'a, T> {
    pub(super) entries: slice::Iter<'a, Option<(Entity, T)>>,
    pub(super) left: usize,
}

/// The entities and values of a mutably borrowed [`SideTable`](crate::SideTable), in slot order.
#[derive(Debug)]
#[must_use = "iterators are lazy"]
pub struct SideTableIterMut<'a, T> {
    pub(super) entries: slice::IterMut<'a, Option<(Entity, T)>>,
    pub(super) left: usize,
}

/// The entities and values that a [`SideTable`](crate::SideTable) held, in slot order.
#[derive(Debug)]
#[must_use = "iterators are lazy"]
pub struct SideTableIntoIter<T> {
    pub(super) entries: vec::IntoIter<Option<(Entity, T)>>,
    pub(super) left: usize,
}

// Written out, since a derive would demand that `T` is `Clone`.
impl<T> Clone for SideTableIter<'_, T> {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), left: self.left }
    }
}

macro_rules! iterator {
    ($name:ident $(<$life:lifetime>)?, $value:ty, $item_of_entry:expr) => {
        impl<$($life,)? T> Iterator for $name<$($life,)? T> {
            type Item = (Entity, $value);

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                self.left = self.left.checked_sub(1)?;
                self.entries.find_map($item_of_entry)
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.left, Some(self.left))
            }
        }

        impl<$($life,)? T> ExactSizeIterator for $name<$($life,)? T> {}
        impl<$($life,)? T> FusedIterator for $name<$($life,)? T> {}
    };
}

iterator!(SideTableIter<'a>, &'a T, |entry| entry.as_ref().map(|(entity, value)| (*entity, value)));
iterator!(SideTableIterMut<'a>, &'a mut T, |entry| entry.as_mut().map(|(entity, value)| (*entity, value)));
iterator!(SideTableIntoIter, T, |entry| entry);

//! What ties Rust's types to flecs's components and tables.

use harness::data::*;
use std::alloc::Layout;
use std::ffi::c_void;

/// A component type. No two have the same slot, which is where a world keeps the type's id.
pub trait Component: Copy {
    const SLOT: usize;
    const KIND: Kind = Kind { slot: Self::SLOT, layout: Layout::new::<Self>() };
}

/// What a world must know to register a [`Component`].
#[derive(Clone, Copy)]
pub struct Kind {
    pub slot: usize,
    pub layout: Layout,
}

macro_rules! components {
    ($($slot:literal: $name:ident),*) => {
        $(impl Component for $name {
            const SLOT: usize = $slot;
        })*
        /// Every component but the counters.
        pub const NAMED: &[Kind] = &[$($name::KIND),*];
    };
}

components!(0: Pos, 1: Vel, 2: Rot, 3: Life, 4: Hp);

impl<const N: usize> Component for Counter<N> {
    const SLOT: usize = NAMED.len() + N;
}

/// The named components and the 26 counters.
pub const COMPONENTS: usize = NAMED.len() + 26;

/// The most components in a [`Bundle`].
pub const WIDTH: usize = 4;

/// Where some new rows start in each column, in the order of a bundle's fields.
pub type Columns = [*mut c_void; WIDTH];

/// A tuple of components. No two have the same slot, which is where a world keeps the tuple's table.
pub trait Bundle: Copy {
    const SLOT: usize;
    const KINDS: &[Kind];

    /// Writes one row. The columns must be this bundle's, and long enough.
    unsafe fn write(self, columns: Columns, row: usize);

    /// Writes the rows one column at a time. The columns must be this bundle's, and long enough.
    unsafe fn fill(rows: impl Iterator<Item = Self> + Clone, columns: Columns);
}

macro_rules! bundles {
    ($($slot:literal: ($($field:tt $name:ident),*);)*) => {
        pub const BUNDLES: usize = [$($slot),*].len();
        $(impl Bundle for ($($name,)*) {
            const SLOT: usize = $slot;
            const KINDS: &[Kind] = &[$($name::KIND),*];

            #[inline]
            unsafe fn write(self, columns: Columns, row: usize) {
                // SAFETY: the caller gives a column of each field's type that has this row.
                unsafe { $(columns[$field].cast::<$name>().add(row).write(self.$field);)* }
            }

            #[inline]
            unsafe fn fill(rows: impl Iterator<Item = Self> + Clone, columns: Columns) {
                $(for (row, bundle) in rows.clone().enumerate() {
                    // SAFETY: the caller gives a column of this field's type that has every row.
                    unsafe { columns[$field].cast::<$name>().add(row).write(bundle.$field) }
                })*
            }
        })*
    };
}

bundles! {
    0: (0 Pos, 1 Vel);
    1: (0 Pos, 1 Vel, 2 Life);
    2: (0 Pos, 1 Vel, 2 Rot, 3 Life);
    3: (0 Pos, 1 Hp);
}

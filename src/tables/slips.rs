//! Slips: types that compile as components, but that a program cannot have meant.
//!
//! Any type is a component, so `With<&A>`, `remove::<(A, B)>` and `With<T>` for a sparse `T` all compile, and would
//! find nothing. They are told apart at run time, by the type's name and by the values that the world holds. A type
//! that has a column in a table is never a slip.

use super::id_map::type_key;
use super::storage::{Layout, Storage};
use super::store::Component;
use crate::support::name::{Short, tuple_elements};
use alloc::{format, string::String};
use core::any::{Any, type_name};
use core::marker::PhantomData;

/// The key by which a world finds the sparse set of `T`.
#[inline]
pub(crate) fn sparse_key<T: Component>() -> u64 {
    struct SparseOf<T>(PhantomData<T>);
    type_key::<SparseOf<T>>()
}

/// What a query can ask about a world's sparse sets, each of which is named by its [`sparse_key`].
pub trait SparseSets: Sync {
    /// `false` only if there is no such set.
    fn may_have(&self, key: u64) -> bool;

    /// The set, unless a system has been lent it.
    fn find(&self, key: u64) -> Option<&dyn Any>;

    /// Whether the set holds anything, or did when it was lent.
    fn has_members(&self, key: u64) -> bool;

    /// Whether the set of the type that has this Rust name holds anything.
    fn has_members_of(&self, type_name: &str) -> bool;
}

/// A type that a query or a lookup asks for.
#[derive(Clone, Copy, Debug)]
pub struct Asked {
    key: u64,
    /// The key of its sparse set.
    set_key: u64,
    name: &'static str,
    /// If it is asked for as a sparse component: whether such a set has ever had a value.
    as_sparse: Option<fn(&dyn Any) -> bool>,
}

impl Asked {
    /// `T` as a component of tables.
    #[inline]
    pub(crate) fn plain<T: Component>() -> Self {
        let (key, set_key) = (type_key::<T>(), sparse_key::<T>());
        Self { key, set_key, name: type_name::<T>(), as_sparse: None }
    }

    #[inline]
    pub(crate) fn sparse<T: Component>(has_been_used: fn(&dyn Any) -> bool) -> Self {
        Self { as_sparse: Some(has_been_used), ..Self::plain::<T>() }
    }

    /// Whether its name is that of a reference, a tuple or a bundle. An optimised build knows at compile time.
    #[inline]
    pub(crate) fn looks_odd(self) -> bool {
        matches!(self.name.as_bytes().first(), Some(b'&' | b'(')) || self.name.starts_with(JOINED)
    }

    /// `false` only if it is no slip. For most types this is one test of a bit.
    #[inline]
    pub(crate) fn is_suspect(self, sets: &dyn SparseSets) -> bool {
        self.as_sparse.is_some() || self.looks_odd() || sets.may_have(self.set_key)
    }

    /// What is wrong with asking this world for it, and the way out.
    #[cold]
    pub(crate) fn slip(self, layout: Layout<'_>, sets: &dyn SparseSets) -> Option<String> {
        if let Some(has_been_used) = self.as_sparse {
            return if sets.find(self.set_key).is_some_and(has_been_used) {
                None
            } else {
                self.plain_as_sparse(layout)
            };
        }
        let store = layout.types.find(self.key).map(|id| &layout.types[id]);
        if store.is_some_and(|it| it.belongs_in_tables()) {
            return None;
        }
        let name = Short(self.name);
        if sets.has_members(self.set_key) {
            return Some(format!(
                "`{name}` is a sparse component, which is in no table; reach it with `Sparse`, `SparseMut`, their \
                 `join`, `MaybeSparse<{name}>`, `World::get` or `World::remove`, and filter with `WithSparse<{name}>` or \
                 `WithoutSparse<{name}>`. To track it or watch it, add it with `insert` instead"
            ));
        }
        self.odd_slip(layout, sets)
    }

    /// The part of `slip` that concerns references and bundles.
    #[cold]
    fn odd_slip(self, layout: Layout<'_>, sets: &dyn SparseSets) -> Option<String> {
        let name = Short(self.name);
        if is_bundle(self.name) {
            return Some(format!(
                "`{name}` is a bundle, where one component is meant; name each component by itself, as in \
                 `(With<A>, With<B>)` or `(&A, &B)`, or call `remove_bundle`. If it is one value, wrap it in a newtype"
            ));
        }
        refers_to_components(self.name, layout, sets)
            .then(|| format!("`{name}` names a component by a reference; leave out the `&`, as in `With<T>`"))
    }

    /// The advice for asking a set that has never had a value, if the type's values are in tables.
    #[cold]
    pub(crate) fn plain_as_sparse(self, layout: Layout<'_>) -> Option<String> {
        let (info, name) = (&layout.types[layout.types.find(self.key)?], Short(self.name));
        (!info.is_also_sparse && layout.has_values(self.key)).then(|| {
            format!(
                "`{name}` is a component of tables, and no value of it is sparse; reach it with a query for `&{name}` \
                 or `Option<&{name}>`, with `With<{name}>`, `get` or `remove`, or add it with `sparse_mut` or \
                 `insert_sparse`"
            )
        })
    }

    /// Panics if it is a bundle or a reference. It may be sparse.
    #[track_caller]
    pub(crate) fn expect_one_type(self, layout: Layout<'_>, sets: &dyn SparseSets) {
        stop_at(self.odd_slip(layout, sets));
    }

    /// Panics if it is a slip.
    #[inline]
    #[track_caller]
    pub(crate) fn expect_no_slip(self, layout: Layout<'_>, sets: &dyn SparseSets) {
        if self.is_suspect(sets) {
            stop_at(self.slip(layout, sets));
        }
    }
}

/// Panics with the advice for a slip, if there is any.
#[inline]
#[track_caller]
pub(crate) fn stop_at(slip: Option<String>) {
    if let Some(advice) = slip {
        panic!("{advice}");
    }
}

impl Storage {
    /// Panics unless a type that is given as a component can be in a table. Only a new table needs this check.
    pub(super) fn expect_table_type(&self, key: u64, name: &str) {
        expect_no_nested_bundle(name);
        // Another schema may since have loaded values of it into tables.
        let is_in_tables = || self.types().find(key).is_some_and(|id| self.types()[id].belongs_in_tables());
        assert!(
            !self.sparse_only.contains(&key) || is_in_tables(),
            "`{}` is declared as sparse, and so cannot be in a bundle; add it with `sparse_mut` or `insert_sparse`",
            Short(name)
        );
    }
}

/// Panics if a component of this name is a bundle that has been put inside another.
pub(crate) fn expect_no_nested_bundle(name: &str) {
    assert!(
        !is_bundle(name),
        "`{}` is a bundle inside a bundle, and would be one component; join bundles with `and`, as in \
         `(a, b).and((c,))`. If it is one value, wrap it in a newtype",
        Short(name)
    );
}

/// How the name of a `Joined` starts. A test pins it, since Rust does not promise it.
const JOINED: &str = "slotworld::tables::joined::Joined<";

/// Whether a type is joined bundles, or a tuple of distinct types of the game's own. That leaves tuples such as
/// `(f32, f32)`, `(Entity, u32)` and `(Vec2, Vec2)` to be values.
fn is_bundle(name: &str) -> bool {
    let is_the_games = |name: &str| {
        let home = name.split_once("::").map_or("", |(home, _)| home);
        let is_crate = !home.is_empty() && home.chars().all(|it| it.is_alphanumeric() || it == '_');
        is_bundle(name) || is_crate && !["core", "alloc", "std", "slotworld"].contains(&home)
    };
    name.starts_with(JOINED)
        || tuple_elements(name).is_some_and(|elements| {
            let is_distinct = |element| elements.clone().filter(|&other| other == element).count() == 1;
            elements.clone().all(|element| is_the_games(element) && is_distinct(element))
        })
}

/// Whether a type is a reference to a component that has values, or a tuple of such references.
fn refers_to_components(name: &str, layout: Layout<'_>, sets: &dyn SparseSets) -> bool {
    if let Some(mut elements) = tuple_elements(name) {
        return elements.all(|element| refers_to_components(element, layout, sets));
    }
    let Some(referent) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) else { return false };

    layout.types.iter().any(|info| info.name == referent && layout.has_values(info.key))
        || sets.has_members_of(referent)
}

//! Slips: types that compile as components, but that a program cannot have meant.
//!
//! Any type is a component, so `With<&A>`, `remove::<(A, B)>` and `With<T>` for a sparse `T` all compile, and would
//! find nothing. They are told apart at run time, by the type's name and by the values that the world holds. A type
//! that has a column in a table is never a slip.

use super::component::Component;
use super::globals::{Global, GlobalKind, Globals};
use super::id_map::type_key;
use super::sets::SparseSet;
use super::state::Layout;
use crate::support::name::{Short, tuple_elements};
use alloc::{format, string::String};
use core::any::type_name;

/// A type that a query or a lookup asks for.
#[derive(Clone, Copy, Debug)]
pub struct Asked {
    key: u64,
    /// The key of its sparse set.
    set_key: u64,
    name: &'static str,
    /// Whether it is asked for as a sparse component.
    as_sparse: bool,
}

impl Asked {
    /// `T` as a component of tables.
    #[inline(always)]
    pub(crate) fn plain<T: Component>() -> Self {
        let (key, set_key) = (type_key::<T>(), type_key::<SparseSet<T>>());
        Self { key, set_key, name: type_name::<T>(), as_sparse: false }
    }

    #[inline(always)]
    pub(crate) fn sparse<T: Component>() -> Self {
        Self { as_sparse: true, ..Self::plain::<T>() }
    }

    /// Whether its name is that of a reference, a tuple or a bundle. An optimised build knows at compile time.
    #[inline(always)]
    pub(crate) fn looks_odd(self) -> bool {
        matches!(self.name.as_bytes().first(), Some(b'&' | b'(')) || self.name.starts_with(JOINED)
    }

    /// `false` only if it is no slip. For most types this is one test of a bit.
    #[inline(always)]
    pub(crate) fn is_suspect(self, globals: &Globals) -> bool {
        self.as_sparse || self.looks_odd() || globals.may_have_set(self.set_key)
    }

    /// What is wrong with asking this world for it, and the way out.
    #[cold]
    pub(crate) fn slip(self, layout: Layout<'_>, globals: &Globals) -> Option<String> {
        if self.as_sparse {
            let set = globals.by_key(self.set_key).and_then(Global::as_set);
            return if set.is_some_and(|set| set.has_been_used()) {
                None
            } else {
                self.plain_as_sparse(layout)
            };
        }
        let store = layout.types.find(self.key).map(|id| &layout.types[id]);
        if store.is_some_and(|it| it.is_also_sparse || it.mask().iter().any(|&word| word != 0)) {
            return None;
        }
        let name = Short(self.name);
        if globals.set_has_members(self.set_key) {
            return Some(format!(
                "`{name}` is a sparse component, which is in no table; reach it with `Sparse`, `SparseMut`, their \
                 `join`, `MaybeSparse<{name}>`, `World::get` or `World::remove`. To filter by it, track it or watch \
                 it, add it with `insert` instead"
            ));
        }
        self.odd_slip(layout, globals)
    }

    /// The part of `slip` that concerns references and bundles.
    #[cold]
    fn odd_slip(self, layout: Layout<'_>, globals: &Globals) -> Option<String> {
        let name = Short(self.name);
        if is_bundle(self.name) {
            return Some(format!(
                "`{name}` is a bundle, where one component is meant; name each component by itself, as in \
                 `(With<A>, With<B>)` or `(&A, &B)`, or call `remove_bundle`. If it is one value, wrap it in a newtype"
            ));
        }
        refers_to_components(self.name, layout, globals)
            .then(|| format!("`{name}` names a component by a reference; leave out the `&`, as in `With<T>`"))
    }

    /// The advice for asking a set that has never had a value, if the type's values are in tables.
    #[cold]
    pub(crate) fn plain_as_sparse(self, layout: Layout<'_>) -> Option<String> {
        let (info, name) = (&layout.types[layout.types.find(self.key)?], Short(self.name));
        (!info.is_also_sparse && layout.has_values(self.key)).then(|| {
            format!(
                "`{name}` is a component of tables, and no value of it is sparse; reach it with a query for `&{name}` \
                 or `Option<&{name}>`, with `get` or with `remove`, or add it with `sparse_mut` or `insert_sparse`"
            )
        })
    }

    /// Panics if it is a slip.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn expect_no_slip(self, layout: Layout<'_>, globals: &Globals) {
        if self.is_suspect(globals) {
            stop_at(self.slip(layout, globals));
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
const JOINED: &str = "slotworld::storage::joined::Joined<";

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
fn refers_to_components(name: &str, layout: Layout<'_>, globals: &Globals) -> bool {
    if let Some(mut elements) = tuple_elements(name) {
        return elements.all(|element| refers_to_components(element, layout, globals));
    }
    let Some(referent) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) else { return false };
    let is_sparse =
        |it: &dyn Global| it.kind() == GlobalKind::Sparse && it.type_name() == referent && !it.is_empty();
    layout.types.iter().any(|info| info.name == referent && layout.has_values(info.key))
        || globals.iter().any(|(_, global)| is_sparse(global))
}

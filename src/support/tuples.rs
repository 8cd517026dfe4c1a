//! The tuple sizes that bundles, queries, filters and systems support.

/// Calls a macro for tuples of 1 to 12, with a type name and a field index for each element.
macro_rules! for_tuples {
    ($apply:ident) => {
        for_tuples!(@ $apply [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    (@ $apply:ident [$($done:tt)*]) => {};
    (@ $apply:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $apply!($($done)* $name $index);
        for_tuples!(@ $apply [$($done)* $name $index,] $($rest)*);
    };
}

pub(crate) use for_tuples;

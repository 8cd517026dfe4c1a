//! All that is special about the formats which are read but no longer written: saves of formats 1 and 2, and deltas and
//! texts of format 1. docs/file-format.md describes them.
//!
//! Every value in such a file is plain, even one that would be tagged today.

mod shapes;

use super::list::Mode;
use super::plain::Names;
use super::shape::{Member, Node, Shape};
use alloc::vec::Vec;

// Saves.

/// Whether a save starts with the list of its features.
pub(crate) fn lists_features(save_format: u32) -> bool {
    save_format > 1
}

/// Whether each list of values in a save says if it is a tagged one.
pub(crate) fn marks_lists(save_format: u32) -> bool {
    save_format > 2
}

// Deltas.

/// Whether a delta starts with the list of its features, and its manifest says which types have tagged lists.
pub(crate) fn delta_marks_lists(delta_format: u32) -> bool {
    delta_format > 1
}

/// Whether a delta has its sender's set-up after its manifest.
pub(crate) fn delta_has_set_up(delta_format: u32) -> bool {
    delta_format > 1
}

/// How the digests that a delta names were made, if that is not how they are made today. The two agree unless the world
/// has a tagged value.
pub(crate) fn delta_digest_mode(delta_format: u32) -> Option<Mode> {
    (delta_format == 1).then_some(Mode::Unchecked)
}

// Texts.

/// Whether a text lists its dead handles, and the types that are at version 1. One with no format is typed by hand, and
/// must.
pub(crate) fn text_spells_all_out(text_format: Option<u32>) -> bool {
    text_format != Some(1)
}

// Shapes. Formats 1 and 2 write `?` for `any`. Format 1 has no escapes in names, lists an alias as one more member,
// cuts long tuples short, and takes some types for recursive that are not.

pub(super) const ANY: &str = "?";

/// Whether a shape has a backslash before the punctuation in a name, and lists a member once with all its names.
pub(super) fn escapes_names(save_format: u32) -> bool {
    save_format > 1
}

/// The end of the message for a shape that does not describe its values.
pub(crate) fn advice_on_shape(save_format: u32) -> &'static str {
    match save_format {
        1 => {
            ". Format 1 lists an alias as one more field; load the save with its Rust type, and save it again"
        }
        _ => "",
    }
}

/// How the names that a type writes can be compared with a saved shape. The numbers of variants may be off in format 1.
pub(crate) fn names_in(save_format: u32) -> Names {
    if escapes_names(save_format) { Names::MustMatch } else { Names::MustMatchOutsideEnums }
}

fn neighbouring_variants(shape: &Shape) -> impl Iterator<Item = [&str; 2]> {
    let enums =
        shape.parts.iter().filter_map(|part| if let Node::Enum(it) = &part.node { Some(it) } else { None });
    enums.flat_map(|variants| variants.windows(2)).map(|pair| [&*pair[0].names[0], &*pair[1].names[0]])
}

/// Whether a saved shape may list a variant's alias, so that it is not known which variant each number means. serde
/// gives the names of one variant in order.
pub(crate) fn may_list_an_alias(saved: &Shape, save_format: u32) -> bool {
    !escapes_names(save_format) && neighbouring_variants(saved).any(|[first, second]| first < second)
}

/// Two neighbouring variants of a saved shape that `current` has as names of one, if they may have been one then too.
pub(crate) fn possible_alias<'a>(
    saved: &'a Shape,
    save_format: u32,
    current: &Shape,
) -> Option<[&'a str; 2]> {
    let aliased: Vec<&Member> = current.members().filter(|member| member.names.len() > 1).collect();
    let has_both = |pair: &[&str; 2], member: &Member| {
        pair.iter().all(|name| member.names.iter().any(|own| own == name))
    };
    let mut pairs = neighbouring_variants(saved).filter(|_| !escapes_names(save_format));
    pairs.find(|pair| aliased.iter().any(|member| has_both(pair, member)))
}

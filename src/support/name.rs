//! Names of types, systems and pools: how they print and how they hash.

use core::fmt;

/// Stands for the Rust name of a type that has none.
#[cfg(feature = "serde")]
pub(crate) const RUN_TIME_TYPE: &str = "run-time type";

/// Prints a Rust type name without its module paths: `Vec<Pos>`.
pub(crate) struct Short<'a>(pub(crate) &'a str);

impl fmt::Display for Short<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for piece in self.0.split_inclusive(['<', '>', '(', ')', '[', ']', ',', ' ', '&', ';']) {
            // A closure has no name of its own, so the function around it stays.
            let named = piece.find("::{{closure}}").unwrap_or(piece.len());
            let start = piece[..named].rfind("::").map_or(0, |at| at + 2);
            f.write_str(&piece[start..])?;
        }
        Ok(())
    }
}

/// The names of a tuple's elements, given that of a tuple that has any.
pub(crate) fn tuple_elements(name: &str) -> Option<impl Iterator<Item = &str> + Clone> {
    let inside = name.strip_prefix('(')?.strip_suffix(')').filter(|inside| !inside.is_empty())?;
    let (mut depth, mut last) = (0_i32, ' ');
    let is_own_comma = move |letter| {
        match (core::mem::replace(&mut last, letter), letter) {
            // The arrow of a function type closes nothing.
            ('-', '>') => {}
            (_, '(' | '<' | '[') => depth += 1,
            (_, ')' | '>' | ']') => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0
    };
    Some(inside.split_terminator(is_own_comma).map(str::trim))
}

/// Prints the start of a text from outside, with its control characters escaped.
#[cfg(feature = "serde")]
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

#[cfg(feature = "serde")]
impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut letters = self.0.chars();
        for letter in letters.by_ref().take(80) {
            if letter.is_control() { write!(f, "{}", letter.escape_debug()) } else { write!(f, "{letter}") }?;
        }
        f.write_str(if letters.next().is_some() { "..." } else { "" })
    }
}

/// The 64-bit FNV-1a hash of a name. Saved pool ids depend on it, so it never changes.
pub(crate) const fn hash(name: &str) -> u64 {
    let bytes = name.as_bytes();
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    let mut at = 0;
    while at < bytes.len() {
        hash = (hash ^ bytes[at] as u64).wrapping_mul(0x100_0000_01b3);
        at += 1;
    }
    hash
}

/// A number that stays for the life of the process, and that no file can know. No result depends on it.
#[inline]
pub(crate) fn secret_seed() -> u64 {
    #[cfg(feature = "std")]
    static SEED: std::sync::LazyLock<u64> =
        std::sync::LazyLock::new(|| core::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()));
    #[cfg(feature = "std")]
    let seed = *SEED;
    #[cfg(not(feature = "std"))]
    let seed = {
        // Most systems load a program at a random address.
        static SOMEWHERE: u8 = 0;
        (&raw const SOMEWHERE).addr() as u64
    };
    seed
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::string::ToString;

    #[test]
    fn paths_are_left_out() {
        assert_eq!(Short("a::Map<b::c::K, (u8, d::V)>").to_string(), "Map<K, (u8, V)>");
        assert_eq!(Short("game::main::{{closure}}").to_string(), "main::{{closure}}");
    }

    #[test]
    fn a_tuple_is_split_at_its_own_commas() {
        let elements = |name| tuple_elements(name).map(alloc::vec::Vec::from_iter);
        assert_eq!(elements("(a::A<u8, (u8,)>, fn(u8, u8) -> u8, [u8; 2])").unwrap().len(), 3);
        assert_eq!(elements("(a::A,)").unwrap(), ["a::A"]);
        assert_eq!([elements("()"), elements("a::A<(u8, u8)>")], [None, None]);
    }

    #[test]
    fn the_hash_is_fnv_1a() {
        assert_eq!(hash("a"), 0xaf63_dc4c_8601_ec8c);
    }
}

//! The library's errors for people who are not writing the game's code.

use slotworld::Error;

/// Words that only advice to a Rust programmer has.
const OF_RUST: [&str; 8] =
    ["`Schema::", "`World::", "`Limits`", "declare ", "`migration", "`renamed`", "`merge`", "`.upgrade("];

/// A message without the clauses that say which Rust code to write. The first clause names the cause, and stays,
/// as does the line.
pub(crate) fn without_rust(message: &str) -> String {
    // A parser puts its place at the very end.
    let (message, place) = message.split_at(message.rfind(" at line").unwrap_or(message.len()));
    let mut clauses = message.split("; ");
    let cause = clauses.next().unwrap_or_default().replace("`Limits::", "the limit `");
    let advice = clauses.take_while(|clause| !OF_RUST.iter().any(|words| clause.contains(words)));
    advice.fold(cause, |message, clause| message + "; " + clause) + place
}

/// The message of an error that came from opening saves.
pub(crate) fn of_saves(error: &Error, first_file: &str) -> String {
    match error {
        Error::Version { name, .. } | Error::ShapeChanged { name, .. } => format!(
            "`{name}` has another version or shape than in {first_file}; load and save both with one version of the game"
        ),
        Error::InvalidShape { .. } => {
            format!("{error}; only the game's own types can read it, though `slotworld info` lists it")
        }
        _ => error.to_string(),
    }
}

//! Writing to standard output, so that nothing from a save can command the terminal.

use crate::failure::Failure;
use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

/// A control character, or one that breaks a line or changes the direction of writing.
fn is_unsafe(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with each unsafe character as a `\u` escape, which is also how JSON can spell it.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let spell = |it: char| if is_unsafe(it) { format!("\\u{:04x}", u32::from(it)) } else { it.into() };
    text.chars().map(spell).collect::<String>().into()
}

pub(super) fn write_line(out: &mut dyn Write, line: &str) -> io::Result<()> {
    writeln!(out, "{}", printable(line))
}

/// Lets `write` print. If the reader closes the pipe, as `head` does, it ends early and that is no error.
pub(super) fn print(write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    let Err(error) = write(&mut out).and_then(|()| Ok(out.flush()?)) else { return Ok(()) };
    match error.downcast_ref::<io::Error>() {
        Some(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Some(cause) => Err(format!("cannot write to standard output: {cause}").into()),
        None => Err(error),
    }
}

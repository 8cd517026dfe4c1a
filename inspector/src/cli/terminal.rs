//! Writing to standard output, so that nothing from a save can command the terminal.

use crate::failure::Failure;
use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

/// A character that commands a terminal, or that cannot be seen or told from a space.
fn is_unsafe(letter: char) -> bool {
    // The standard library knows most, but takes these fillers and selectors for letters and accents.
    let is_blank = matches!(letter, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}');
    // It also escapes an accent that has no letter before it.
    letter.is_control() || is_blank || !letter.is_ascii() && format!("a{letter}").escape_debug().count() > 2
}

/// The text with each unsafe character as a `\u` escape, which is also how JSON can spell it.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let escape =
        |it: char| it.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
    text.chars()
        .map(|it| if is_unsafe(it) { escape(it) } else { String::from(it) })
        .collect::<String>()
        .into()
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

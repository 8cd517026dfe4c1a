//! The page's files, which are part of the program.

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &files![
    "index.html",
    "style.css",
    "icon.svg",
    "main.js",
    "api.js",
    "app.js",
    "changes.js",
    "detail.js",
    "dom.js",
    "editor.js",
    "entities.js",
    "fields.js",
    "header.js",
    "memory.js",
    "place.js",
    "resources.js",
    "systems.js",
    "widgets.js",
];

/// A file's media type and its text.
pub(super) fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path.is_empty() { "index.html" } else { path };
    let (name, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media_type, text))
}

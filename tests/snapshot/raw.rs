//! Writes saves by hand, from docs/file-format.md alone.

#[path = "../common/conversions.rs"]
mod conversions;

pub use conversions::{delta_without_set_up, sections_without, upgraded, upgraded_delta, without_set_up};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

pub fn bytes(value: impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::legacy()).unwrap()
}

pub fn handle(index: u32, generation: u32) -> u64 {
    u64::from(generation) << 32 | u64::from(index)
}

/// Appends the integrity check.
pub fn sealed(mut body: Vec<u8>) -> Vec<u8> {
    body.extend(xxh3_64(&body).to_le_bytes());
    body
}

#[derive(Clone, Default)]
pub struct Raw(pub Vec<(&'static str, Vec<u8>)>);

impl Raw {
    /// Each type is its name, kind, version and shape.
    pub fn new(types: &[(&str, u8, u32, &str)]) -> Self {
        Self::default().section("TYPE", types)
    }

    pub fn section(mut self, tag: &'static str, payload: impl Serialize) -> Self {
        self.0.push((tag, bytes(payload)));
        self
    }

    pub fn world(self, free: &[u64], retired: &[u32]) -> Self {
        self.section("WRLD", (0_u64, free, retired))
    }

    pub fn table(self, entities: &[u64]) -> Self {
        self.section("TABL", (entities.len(), entities))
    }

    pub fn ending(self, links: &[(u64, u64)], lifetimes: &[(u64, u32)]) -> Self {
        self.section("TREE", links).section("LIFE", lifetimes)
    }

    pub fn end(self) -> Vec<u8> {
        self.ending(&[], &[]).file()
    }

    /// A save of format 1.
    pub fn file(&self) -> Vec<u8> {
        self.in_format(1)
    }

    /// A save of format 2 or 3, which starts with its features.
    pub fn needing(&self, format: u32, features: &[&str]) -> Vec<u8> {
        Self([Self::default().section("NEED", features).0, self.0.clone()].concat()).in_format(format)
    }

    fn in_format(&self, format: u32) -> Vec<u8> {
        let mut file = bytes((b"SLOTWRLD", format));
        for (tag, payload) in &self.0 {
            file.extend(tag.bytes().chain(bytes(payload)));
        }
        sealed(file)
    }
}

//! bincode's settings, which the file format fixes.

use bincode::config::{Configuration, Fixint, LittleEndian, legacy};

pub(super) const CONFIG: Configuration<LittleEndian, Fixint> = legacy();

//! Taking turns: which rows each call checks for writes that stamps cannot see.
//!
//! No trait bound can rule out a write through a lock, an atomic or a shared `Arc`. So each capture, restore and
//! digest looks at a few of the values that it would have trusted, and the next call goes on where it stopped.

use crate::support::atomic::AtomicUsize;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

/// About how many bytes of values one call looks at. A larger value is passed over.
pub(crate) const AUDIT_BYTES: usize = if cfg!(debug_assertions) { 16 << 10 } else { 4 << 10 };

/// What entering a list or a page counts for, so that a call is short even if it finds nothing to look at.
const STEP_BYTES: usize = 64;

/// Where the next audit starts. It is not game state.
///
/// Threads that capture one world side by side may mix their two numbers. That is harmless, since an audit can start
/// anywhere, even past the end.
#[derive(Debug, Default)]
pub(crate) struct AuditCursor {
    list: AtomicUsize,
    row: AtomicUsize,
}

/// A world's cursors, one for each thing that can be wrongly trusted.
#[derive(Debug, Default)]
pub(crate) struct AuditCursors {
    /// For the pages that a copy skips.
    pub(crate) skipped: AuditCursor,
    /// For the values that a checkpoint may share with its world.
    pub(crate) shared: AuditCursor,
    /// For the hashes that a digest keeps.
    pub(crate) hashed: AuditCursor,
}

/// How much a look at some rows may take.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// The look ends with the value that uses these bytes up.
    pub(crate) bytes: usize,
    /// A value of more bytes is passed over.
    pub(crate) largest: usize,
}

/// How much a look at some rows has taken.
#[derive(Clone, Copy, Default)]
pub(crate) struct Taken {
    pub(crate) rows: usize,
    pub(crate) bytes: usize,
}

impl Taken {
    /// For rows that need no look.
    pub(crate) fn nothing_of(rows: &Range<usize>) -> Self {
        Self { rows: rows.len(), bytes: 0 }
    }

    /// For rows that have been looked at twice.
    pub(crate) fn twice(self) -> Self {
        Self { bytes: self.bytes.saturating_mul(2), ..self }
    }
}

/// One call's turn. The caller goes through all its lists, in the same order in each call.
pub(crate) struct Audit {
    /// How many lists the caller has come to.
    met: usize,
    /// The number of the list that is next, and its row.
    next: (usize, usize),
    left: Allowance,
}

impl AuditCursor {
    /// The next turn, or one that covers `everything`.
    pub(crate) fn start(&self, everything: bool) -> Audit {
        let (next, bytes) = match everything {
            true => ((0, 0), usize::MAX),
            false => ((self.list.load(Relaxed), self.row.load(Relaxed)), AUDIT_BYTES),
        };
        Audit { met: 0, next, left: Allowance { bytes, largest: bytes } }
    }

    /// Notes where a turn has stopped. One that has bytes left has passed the last list.
    pub(crate) fn finish(&self, audit: &Audit) {
        let (list, row) = if audit.left.bytes > 0 { (0, 0) } else { audit.next };
        self.list.store(list, Relaxed);
        self.row.store(row, Relaxed);
    }
}

impl Audit {
    /// Comes to the next list, and says whether it is that list's turn. Only then may `walk` be called for it.
    #[inline]
    pub(crate) fn takes_next_list(&mut self) -> bool {
        let number = self.met;
        self.met += 1;
        let is_due = number >= self.next.0 && self.left.bytes > 0;
        if is_due && number > self.next.0 {
            self.next = (number, 0);
        }
        is_due
    }

    /// Passes this many lists if it is the turn of none of them, and says whether it has.
    #[inline]
    pub(crate) fn skips(&mut self, lists: usize) -> bool {
        let skips = self.met + lists <= self.next.0 || self.is_over();
        self.met += if skips { lists } else { 0 };
        skips
    }

    /// Whether the turn has used up its bytes, so that no list is due any more.
    #[inline]
    pub(crate) fn is_over(&self) -> bool {
        self.left.bytes == 0
    }

    /// Counts a look at the whole of the list whose turn it is.
    pub(crate) fn spend(&mut self, bytes: usize) {
        self.next = (self.met, 0);
        self.left.bytes = self.left.bytes.saturating_sub(bytes);
    }

    /// Gives `look` the rows of a list of this length, until the turn is over. No range of rows crosses a multiple of
    /// `page_rows`.
    pub(crate) fn walk<E>(
        &mut self,
        len: usize,
        page_rows: usize,
        mut look: impl FnMut(Range<usize>, Allowance) -> Result<Taken, E>,
    ) -> Result<(), E> {
        let Self { next: (_, row), left, .. } = self;
        while *row < len && left.bytes > 0 {
            let page_end = (*row / page_rows + 1) * page_rows;
            let taken = look(*row..page_end.min(len), *left)?;
            *row += taken.rows.max(1);
            left.bytes = left.bytes.saturating_sub(taken.bytes.saturating_add(STEP_BYTES));
        }
        left.bytes = left.bytes.saturating_sub(STEP_BYTES);
        Ok(())
    }
}

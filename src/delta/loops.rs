//! Finding a loop among pairs, which no single edit can rule out.

use crate::state::PairView;
use crate::support::reserve::heap_bytes;
use crate::support::scratch::ScratchVec;
use alloc::vec::Vec;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unvisited,
    /// The search has come through here, and has not come back yet.
    OnThePath,
    Done,
}

/// Finds out whether some new pairs have made a loop, in time that follows what they lead to.
///
/// It is a depth-first search with a stack of its own, so that a chain of any length is safe.
#[derive(Default)]
pub(super) struct LoopFinder {
    /// The positions of the pairs to search from. During a search, it is the stack.
    pub(super) starts: ScratchVec<usize>,
    /// By position. All are `Unvisited` between two searches.
    marks: Vec<Mark>,
    /// The positions from the start of the search to where it is, each with the height that the stack had there.
    path: ScratchVec<(usize, usize)>,
    visited: ScratchVec<usize>,
}

impl LoopFinder {
    /// Whether a loop can be reached from any of `starts`, which it uses up.
    pub(super) fn finds_loop(&mut self, lists: &dyn PairView) -> bool {
        let positions = lists.version().1;
        if !self.starts.is_empty() && self.marks.len() < positions {
            self.marks.resize(2 * positions + 1024, Mark::Unvisited);
        }
        let mut has_loop = false;
        while let Some(at) = self.starts.pop() {
            while let Some((done, _)) = self.path.pop_if(|&mut (_, height)| height > self.starts.len()) {
                self.marks[done] = Mark::Done;
            }
            has_loop |= self.marks[at] == Mark::OnThePath;
            if self.marks[at] == Mark::Unvisited {
                self.marks[at] = Mark::OnThePath;
                self.visited.push(at);
                self.path.push((at, self.starts.len()));
                self.starts.extend(lists.successors(at).into_iter().flatten());
            }
        }
        self.path.clear();
        self.visited.drain(..).for_each(|at| self.marks[at] = Mark::Unvisited);
        has_loop
    }

    /// Returns the size of its buffers.
    pub(super) fn reset(&mut self) -> usize {
        self.starts.reset() + self.path.reset() + self.visited.reset() + heap_bytes(&self.marks)
    }
}

//! A schedule's phases, and their order.
//!
//! A phase exists from the first call that names it, and gets its place when it is declared. Systems that
//! are added outside any phase go to an unnamed one, so a schedule without phases has just that one.
//!
//! A place is the end of the schedule, or is beside another phase. The phases thus form trees, and the
//! order is a walk through those. It is worked out when the schedule is prepared or run, since only then
//! is it known that no more declarations are to come.

use super::sequence::Sequence;
use super::stage::Node;
use super::system::{Condition, cannot_run};
use crate::error::Error;
use crate::support::name::Short;
use crate::world::World;
use alloc::{collections::BTreeMap, format, string::String, vec, vec::Vec};

/// Where a phase was declared to be. A phase's id is its position in [`Phases::list`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PhasePlace {
    End,
    Before(usize),
    After(usize),
}

#[derive(Default)]
pub(super) struct Phase {
    pub(super) name: Option<String>,
    place: Option<PhasePlace>,
    /// The phases that were put just before and just after it, in order of declaration.
    before: Vec<usize>,
    after: Vec<usize>,
    pub(super) conditions: Vec<Condition>,
    pub(super) systems: Sequence,
    /// Whether its conditions held when they were last asked.
    pub(super) has_run: bool,
}

impl Phase {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    /// What plans and errors call it.
    pub(super) fn title(&self) -> String {
        format!("phase {}", self.name())
    }

    /// Asks its conditions, and says whether its systems are to run. It keeps an earlier error.
    #[inline]
    pub(super) fn start(&mut self, world: &mut World, first_error: &mut Option<Error>) -> bool {
        self.has_run = Condition::all_hold(&mut self.conditions, world).unwrap_or_else(|missing| {
            first_error.get_or_insert_with(|| cannot_run(self.title(), missing));
            false
        });
        if !self.conditions.is_empty() && world.logs_systems() {
            world.log_system(Some(&self.title()), Some(self.has_run));
        }
        self.has_run
    }
}

#[derive(Default)]
pub(super) struct Phases {
    list: Vec<Phase>,
    ids: BTreeMap<String, usize>,
    /// The phases whose place is [`PhasePlace::End`], in order of declaration.
    roots: Vec<usize>,
    /// Every phase once. It is the order of running, unless `is_unsettled`.
    order: Vec<usize>,
    /// Whether a named phase has been added or declared since the order was worked out.
    is_unsettled: bool,
    /// The first phase that was declared in two ways, and its second place.
    contradiction: Option<(usize, PhasePlace)>,
}

impl Phases {
    fn push(&mut self, phase: Phase) -> usize {
        let id = self.list.len();
        self.list.push(phase);
        self.order.push(id);
        id
    }

    /// The id of the phase of this name, which is made if need be.
    pub(super) fn id(&mut self, name: &str) -> usize {
        self.ids.get(name).copied().unwrap_or_else(|| {
            let id = self.push(Phase { name: Some(name.into()), ..Phase::default() });
            self.ids.insert(name.into(), id);
            self.is_unsettled = true;
            id
        })
    }

    /// The phase of this name, which is made if need be.
    pub(super) fn named(&mut self, name: &str) -> &mut Phase {
        let id = self.id(name);
        &mut self.list[id]
    }

    /// The last phase, if it is an unnamed one.
    fn open_end(&self) -> Option<usize> {
        self.roots.last().copied().filter(|&id| self.list[id].name.is_none())
    }

    /// The unnamed phase at the end, which is made if need be.
    pub(super) fn unnamed_at_end(&mut self) -> &mut Phase {
        let id = self.open_end().unwrap_or_else(|| {
            let id = self.push(Phase { place: Some(PhasePlace::End), ..Phase::default() });
            self.roots.push(id);
            id
        });
        &mut self.list[id]
    }

    /// Adds a flush at the end. A named phase ends with one anyway.
    pub(super) fn flush(&mut self) {
        if let Some(id) = self.open_end() {
            self.list[id].systems.flush();
        }
    }

    pub(super) fn declare(&mut self, name: &str, place: PhasePlace) {
        let id = self.id(name);
        self.is_unsettled = true;
        match self.list[id].place {
            Some(first) if first == place => {}
            Some(_) => _ = self.contradiction.get_or_insert((id, place)),
            None => {
                self.list[id].place = Some(place);
                match place {
                    PhasePlace::End => self.roots.push(id),
                    PhasePlace::Before(other) => self.list[other].before.push(id),
                    PhasePlace::After(other) => self.list[other].after.push(id),
                }
            }
        }
    }

    /// The phases that have a place, in order, and then the others.
    fn arrange(&self) -> (Vec<usize>, Vec<usize>) {
        enum Step {
            Expand(usize),
            Take(usize),
        }
        fn expand(ids: &[usize]) -> impl Iterator<Item = Step> {
            ids.iter().rev().map(|&id| Step::Expand(id))
        }
        // A stack of steps stands in for recursion, since a chain of phases can be of any length.
        let mut steps: Vec<Step> = expand(&self.roots).collect();
        let (mut placed, mut is_placed) = (Vec::new(), vec![false; self.list.len()]);
        while let Some(step) = steps.pop() {
            match step {
                Step::Expand(id) => {
                    let Phase { before, after, .. } = &self.list[id];
                    steps.extend(expand(after).chain([Step::Take(id)]).chain(expand(before)));
                }
                Step::Take(id) => {
                    placed.push(id);
                    is_placed[id] = true;
                }
            }
        }
        (placed, (0..self.list.len()).filter(|&id| !is_placed[id]).collect())
    }

    /// Works out the order, if it may have changed.
    #[inline]
    pub(super) fn settle(&mut self) -> Result<(), Error> {
        if self.is_unsettled {
            self.order = self.checked_order()?;
            self.is_unsettled = false;
        }
        Ok(())
    }

    #[cold]
    fn checked_order(&self) -> Result<Vec<usize>, Error> {
        let invalid = |phase: &Phase, reason| Err(Error::InvalidPhase { phase: phase.name().into(), reason });
        let describe = |place| match place {
            Some(PhasePlace::Before(other)) => format!("before `{}`", self.list[other].name()),
            Some(PhasePlace::After(other)) => format!("after `{}`", self.list[other].name()),
            _ => "by `add_phase`".into(),
        };
        if let Some((id, second)) = self.contradiction {
            let (first, second) = (describe(self.list[id].place), describe(Some(second)));
            return invalid(&self.list[id], format!("is declared both {first} and {second}; keep one"));
        }
        if let Some(phase) = self.list.iter().find(|phase| phase.place.is_none()) {
            let known = self.list.iter().filter_map(|phase| phase.place.and(phase.name.as_deref()));
            let known = known.collect::<Vec<_>>().join(", ");
            let advice = "or declare it with `add_phase`";
            return invalid(phase, format!("is used but never declared; use one of [{known}], {advice}"));
        }
        let (placed, unplaced) = self.arrange();
        let Some(&first) = unplaced.first() else { return Ok(placed) };
        // Each unplaced phase is beside another, so following as many places as there are ends in a circle.
        let in_circle = unplaced.iter().fold(first, |id, _| match self.list[id].place {
            Some(PhasePlace::Before(other) | PhasePlace::After(other)) => other,
            _ => id,
        });
        let (phase, place) = (&self.list[in_circle], describe(self.list[in_circle].place));
        let advice = "declare one of the circle's phases with `add_phase`";
        invalid(phase, format!("is declared {place}, whose place depends on it in turn; {advice}"))
    }

    /// The phases in the order that was last worked out, and then any newer ones.
    pub(super) fn in_order(&self) -> impl Iterator<Item = &Phase> {
        self.order.iter().map(|&id| &self.list[id])
    }

    #[inline]
    pub(super) fn for_each_in_order(&mut self, mut visit: impl FnMut(&mut Phase)) {
        self.order.iter().for_each(|&id| visit(&mut self.list[id]));
    }

    pub(super) fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.list.iter_mut().flat_map(|phase| phase.systems.nodes_mut())
    }

    /// The text of [`Schedule::plan`](crate::Schedule::plan).
    pub(super) fn plan(&self) -> String {
        let (placed, unplaced) = self.arrange();
        let (mut text, mut stages) = (String::new(), 0);
        for (ids, remark) in [(placed, ""), (unplaced, "  <- has no place in the order")] {
            for phase in ids.into_iter().map(|id| &self.list[id]) {
                if phase.name.is_some() {
                    let conditions =
                        phase.conditions.iter().map(|it| format!(" (if {})", Short(it.type_name)));
                    text += &format!("{}{}{remark}\n", phase.title(), conditions.collect::<String>());
                }
                let texts = phase.systems.plan(stages, if phase.name.is_some() { "  " } else { "" });
                stages += texts.len();
                text.extend(texts);
            }
        }
        text
    }
}

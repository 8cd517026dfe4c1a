//! The timing loop. Contenders take turns, so that a slow spell on the machine hits them all.

use crate::contender::{Contender, Role, Trial};
use crate::heap::{self, Usage};
use crate::target::Aim;
use crate::workloads::{Metric, Workload};
use std::time::{Duration, Instant};

/// How long to measure one workload at one size.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    Full,
    Quick,
    Rounds(u32),
}

impl Effort {
    fn is_spent(self, metric: Metric, rounds: u32, time: Duration) -> bool {
        match self {
            // A 99th percentile needs some hundreds of samples.
            Self::Full if metric == Metric::Median => rounds >= 75,
            Self::Full => rounds >= 4 && time >= Duration::from_millis(600),
            Self::Quick => rounds >= 1 && time >= Duration::from_millis(100),
            Self::Rounds(wanted) => rounds >= wanted,
        }
    }
}

/// One contender's result.
#[derive(Debug)]
pub struct Score {
    pub contender: Contender,
    /// The workload's metric, in the workload's unit.
    pub value: f64,
    /// The 99th percentile of the times, in the workload's unit.
    pub p99: f64,
    /// Allocations in one call, after all the timed ones.
    pub allocations: f64,
    /// The heap's growth over the set-up and the first sample.
    pub heap: Usage,
    pub checksum: u64,
}

/// The results of one workload at one size.
#[derive(Debug)]
pub struct Row {
    pub workload: &'static Workload,
    pub size: u32,
    pub scores: Vec<Score>,
}

impl Row {
    pub fn subject(&self) -> Option<&Score> {
        self.scores.iter().find(|score| score.contender.role == Role::Subject)
    }

    /// How many times slotworld's figure this one is. Above 1, slotworld is ahead.
    pub fn ratio(&self, score: &Score) -> Option<f64> {
        Some(score.value / self.subject()?.value)
    }

    /// The workload's targets that apply at this size.
    pub(crate) fn aims(&self) -> impl Iterator<Item = Aim> {
        let all = self.workload.target.map(Aim::new).into_iter().chain(self.workload.aims.iter().copied());
        all.filter(|aim| aim.size.is_none_or(|size| size == self.size))
    }

    pub fn checksums_agree(&self) -> bool {
        self.scores.windows(2).all(|pair| pair[0].checksum == pair[1].checksum)
    }
}

struct Entrant {
    contender: Contender,
    trial: Trial,
    heap: Usage,
    nanos: Vec<f64>,
}

impl Entrant {
    fn new(contender: Contender, workload: &Workload, size: u32) -> Option<Self> {
        let (trial, heap) = heap::watch(|| {
            let mut trial = (contender.enter)(workload.job, size)?;
            trial.prepare();
            trial.time(1);
            Some(trial)
        });
        Some(Self { contender, trial: trial?, heap, nanos: Vec::new() })
    }

    /// Several samples in a row, since the first finds the caches full of another contender's data.
    fn take_turn(&mut self, samples: u32, calls: u32) {
        for _ in 0..samples {
            self.trial.prepare();
            self.nanos.push(self.trial.time(calls).as_nanos() as f64 / f64::from(calls));
        }
    }

    fn score(mut self, workload: &Workload, size: u32) -> Score {
        self.trial.prepare();
        let (_, last_call) = heap::watch(|| self.trial.time(1));
        self.nanos.sort_by(f64::total_cmp);
        let percentile = |rank: usize| self.nanos.get(self.nanos.len() * rank / 100).copied();
        let value = match workload.metric {
            Metric::Minimum => percentile(0),
            Metric::Median => percentile(50),
            Metric::Heap => Some(self.heap.held as f64),
        };
        let in_unit = |raw: Option<f64>| raw.unwrap_or(f64::NAN) / workload.unit.divisor(size);
        Score {
            contender: self.contender,
            value: in_unit(value),
            p99: in_unit(percentile(99)),
            allocations: last_call.allocations as f64 / f64::from(workload.unit.frames),
            heap: self.heap,
            checksum: self.trial.checksum(),
        }
    }
}

/// Runs every contender that takes the job, each the same number of times.
pub fn run(workload: &'static Workload, size: u32, contenders: &[Contender], effort: Effort) -> Row {
    let mut entrants: Vec<Entrant> = contenders
        .iter()
        .filter(|contender| !workload.is_growth() || contender.answers_to("slotworld"))
        .filter_map(|&contender| Entrant::new(contender, workload, size))
        .collect();
    let samples = workload.samples_per_turn(size);
    let calls = workload.calls_per_sample(size);
    let timed = workload.metric != Metric::Heap && !entrants.is_empty();
    let (start, mut rounds) = (Instant::now(), 0);
    while timed && !effort.is_spent(workload.metric, rounds, start.elapsed()) {
        let (front, back) = {
            let first = rounds as usize % entrants.len();
            entrants.split_at_mut(first)
        };
        back.iter_mut().chain(front).for_each(|entrant| entrant.take_turn(samples, calls));
        rounds += 1;
    }
    let scores = entrants.into_iter().map(|entrant| entrant.score(workload, size)).collect();
    Row { workload, size, scores }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workloads::WORKLOADS;

    fn counting_by<const STEP: u64>(name: &'static str, role: Role) -> Contender {
        Contender { name, role, enter: |_, _| Some(Trial::new(0, |sum| *sum += STEP, |sum| *sum)) }
    }

    #[test]
    fn only_equal_work_gives_equal_checksums() {
        let subject = counting_by::<1>("slotworld", Role::Subject);
        let agrees_with =
            |peer| run(&WORKLOADS[0], 10, &[subject, peer], Effort::Rounds(3)).checksums_agree();
        assert!(agrees_with(counting_by::<1>("same", Role::Peer)));
        assert!(!agrees_with(counting_by::<2>("other", Role::Peer)));
    }
}

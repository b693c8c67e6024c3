//! The three doors of a cell: train, query and, once all is locked, score.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

use elsewise::{Result, Runtime};
use elsewise_learners::{Answers, Fitted, QUERIES, Questions, Rival, Training};

use super::cell::{Cell, Entrant, Fit, Lock, Scored, Sight};
use super::draws::{DrawWriter, score_file};
use super::{Run, store};
use crate::moments::Moments;
use crate::oracle::Oracle;
use crate::score::{Leak, plant_leak};
use crate::world::{Control, Sealed, World};
use crate::{digest, refuse};

/// Test units answered at once, which bounds the memory.
const BATCH: usize = 250;
/// The oracle's states in the search for a leak.
const PARTICLES_OF_A_SEARCH: usize = 256;

/// One world under one control, as the evaluator holds it.
pub(crate) struct Task {
    place: (usize, Control),
    pub(super) run: String,
    pub(super) world: World,
    pub(super) questions: Questions,
    pub(super) sealed: Sealed,
    /// These two are the same for every model, and take a third of a rival's time. The first comes with its digest.
    training: OnceCell<(Training, String)>,
    oracle_means: OnceCell<Vec<[[f64; QUERIES]; 2]>>,
}

impl Task {
    pub(super) fn is_that_of(&self, cell: &Cell) -> bool {
        self.place == (cell.world, cell.control)
    }

    /// A lock on nothing yet.
    pub(super) fn empty_lock(&self, cell: &Cell) -> Lock {
        Lock::new(self.run.clone(), cell.clone(), digest::of_questions(&self.questions))
    }
}

impl Run {
    pub(super) fn task(&self, world: usize, control: Control) -> Result<Task> {
        let worlds = self.protocol().plan.worlds;
        if !(1..=worlds).contains(&world) {
            refuse!("there is no world {world}: this run has worlds 1 to {worlds}");
        }
        let (seeds, place) = (self.required_seeds()?, (world, control));
        let world = World::new(seeds.content.seeds[world - 1], control.recipe(self.protocol().plan.family));
        let (mut questions, sealed) = world.test(self.protocol().plan.size.test);
        if control == Control::Permuted {
            world.permute_outcomes(&mut questions.records);
        }
        let (training, oracle_means) = (OnceCell::new(), OnceCell::new());
        Ok(Task { place, run: seeds.sha256, world, questions, sealed, training, oracle_means })
    }

    /// The first two doors: fits, answers, and writes the lock.
    pub(super) fn lock(&self, cell: &Cell, task: &Task, runtime: &Runtime) -> Result<Lock> {
        let mut lock = task.empty_lock(cell);
        match cell.entrant {
            Entrant::Oracle => self.answer_as_oracle(task, &mut lock)?,
            _ => {
                let (training, digest) = task.training.get_or_init(|| {
                    let training = task.world.training(&self.protocol().plan.size, cell.control.contract());
                    let digest = digest::of_training(&training);
                    (training, digest)
                });
                let bytes = self.fit(training, digest, &mut lock, runtime)?;
                let draws = self.draws(Sight::Informed);
                if let Entrant::Learner(learner) = cell.entrant
                    && learner != learner.fitted_as()
                {
                    let rival = Rival::new(learner, &bytes, training, &self.protocol().plan.budget)?;
                    self.answer(task, &mut lock, |units| rival.answer(&task.questions, units, draws))?;
                } else {
                    let fitted = Fitted::from_bytes(&bytes)?;
                    self.answer(task, &mut lock, |units| {
                        fitted.answer(&task.questions, units, draws, runtime)
                    })?;
                }
            }
        }
        store::write(&self.lock_path(cell), &lock)?;
        Ok(lock)
    }

    /// The third door. The draws are deleted once scored: their digests stay, and the cell can be rerun.
    pub(super) fn open_answers(&self, lock: Lock, task: &Task) -> Result<Scored> {
        let cell = lock.cell.clone();
        if lock.questions != digest::of_questions(&task.questions) {
            refuse!("cell {cell} answered other questions than this run asks");
        }
        if let Some(locked) = &lock.model {
            let path = self.model_path(&cell);
            if digest::of_bytes(&fs::read(&path).map_err(|cause| store::cannot("read", &path, &cause))?)
                != *locked
            {
                refuse!("{} was changed after it was locked: restore it", path.display());
            }
        }
        let mut scored = Scored { lock, scores: BTreeMap::new(), leak: None };
        for (&sight, locked) in &scored.lock.draws {
            let (scores, means) =
                score_file(&self.draws_path(&cell, sight), locked, self.draws(sight), &task.sealed.answers)?;
            scored.scores.insert(sight, scores);
            if sight == Sight::Informed {
                scored.leak = self.search_for_leak(&cell, task, &means);
            }
        }
        store::write(&self.result_path(&cell), &scored)?;
        let spent = scored.scores.keys().map(|&sight| self.draws_path(&cell, sight));
        for path in spent.chain([self.lock_path(&cell)]) {
            fs::remove_file(&path).map_err(|cause| store::cannot("remove", &path, &cause))?;
        }
        Ok(scored)
    }

    fn search_for_leak(&self, cell: &Cell, task: &Task, means: &[[f64; QUERIES]]) -> Option<Leak> {
        let is_wanted = cell.control.is_searched_for_leaks() && cell.entrant != Entrant::Oracle;
        self.protocol().rules.relative.filter(|_| is_wanted)?;
        let oracle_means = task.oracle_means.get_or_init(|| {
            let mut oracle = Oracle::new(&task.world, &task.questions, 2, PARTICLES_OF_A_SEARCH);
            // Another's outcome tells nothing, so there the unit's own must not show either.
            let is_informed = cell.control != Control::Permuted;
            (0..means.len()).map(|unit| oracle.two_means(unit, is_informed)).collect()
        });
        Some(Leak::of(means, &task.sealed.answers, |unit| oracle_means[unit]))
    }

    /// The bytes of the model file.
    fn fit(&self, training: &Training, digest: &str, lock: &mut Lock, runtime: &Runtime) -> Result<Vec<u8>> {
        let (cell, protocol) = (&lock.cell, self.protocol());
        let Some((learner, budget)) = protocol.terms_of(&cell.entrant) else {
            refuse!("cell {cell} has no built-in learner: enter its draws with `submit`")
        };
        let Some(&width) = protocol.widths.get(&learner) else {
            refuse!("'{learner}' takes no part in this run")
        };
        let (bytes, summary) = match self.earlier_fit(&cell.fitted_as(), digest) {
            Some((bytes, fit)) => (bytes, fit.summary),
            // The world's number seeds the learner, because the world's seed would give the world away.
            None => learner.fit(training, &budget, width, cell.world as u64, runtime)?,
        };
        self.lock_model(&bytes, lock)?;
        lock.fit = Some(Fit { training: digest.into(), summary });
        Ok(bytes)
    }

    /// The model that another cell locked on the same training tables, if it is still there, unchanged.
    fn earlier_fit(&self, cell: &Cell, training: &str) -> Option<(Vec<u8>, Fit)> {
        let lock = self.scored(cell).ok()?.map(|scored| scored.lock).or_else(|| self.locked(cell).ok()?)?;
        let (bytes, fit) = (fs::read(self.model_path(cell)).ok()?, lock.fit?);
        (fit.training == training && lock.model == Some(digest::of_bytes(&bytes))).then_some((bytes, fit))
    }

    pub(super) fn lock_model(&self, bytes: &[u8], lock: &mut Lock) -> Result<()> {
        let path = self.model_path(&lock.cell);
        store::make_parent(&path)?;
        lock.model = Some(digest::of_bytes(bytes));
        elsewise_io::write_file(path, bytes)
    }

    fn answer(
        &self,
        task: &Task,
        lock: &mut Lock,
        answer: impl Fn(Range<usize>) -> Result<Answers>,
    ) -> Result<()> {
        let (units, per_unit) = (task.questions.records.len(), self.draws(Sight::Informed) * QUERIES);
        let planted = self.protocol().rules.relative.filter(|_| lock.cell.control == Control::Leak);
        let (mut writers, mut effective) = (BTreeMap::new(), Vec::new());
        for first in (0..units).step_by(BATCH) {
            let mut answers = answer(first..units.min(first + BATCH))?;
            if let Some(rules) = planted {
                let leaked = answers.informed.chunks_mut(per_unit).zip(&task.sealed.answers[first..]);
                leaked.for_each(|(draws, sealed)| plant_leak(draws, sealed, rules.planted_leak));
            }
            for (sight, draws) in [(Sight::Blind, &answers.blind), (Sight::Informed, &answers.informed)] {
                if first == 0 && !draws.is_empty() {
                    writers.insert(sight, self.draw_writer(&lock.cell, sight)?);
                }
                writers.get_mut(&sight).map_or(Ok(()), |writer| writer.write(draws))?;
            }
            effective.extend(answers.effective_particles);
        }
        for (sight, writer) in writers {
            lock.draws.insert(sight, writer.finish()?);
        }
        lock.effective_particles = (!effective.is_empty()).then(|| crate::moments::mean(effective));
        Ok(())
    }

    fn answer_as_oracle(&self, task: &Task, lock: &mut Lock) -> Result<()> {
        let size = self.protocol().plan.size;
        let mut oracle = Oracle::new(&task.world, &task.questions, size.draws, size.oracle_particles);
        let mut effective = Moments::default();
        for sight in [Sight::Blind, Sight::Informed, Sight::Clairvoyant] {
            let mut writer = self.draw_writer(&lock.cell, sight)?;
            for unit in 0..size.test {
                writer.write(&match sight {
                    Sight::Blind => oracle.ex_ante(unit),
                    Sight::Informed => {
                        let (draws, particles) = oracle.ex_post(unit);
                        effective.add(particles);
                        draws
                    }
                    Sight::Clairvoyant => {
                        oracle.clairvoyant(unit, &task.sealed.hidden[unit], self.draws(sight))
                    }
                })?;
            }
            lock.draws.insert(sight, writer.finish()?);
        }
        lock.effective_particles = Some(effective.mean());
        Ok(())
    }

    pub(super) fn draw_writer(&self, cell: &Cell, sight: Sight) -> Result<DrawWriter> {
        DrawWriter::create(self.draws_path(cell, sight), self.draws(sight))
    }

    /// The clairvoyant's draws are all alike, so the least that the fair scores need will do.
    fn draws(&self, sight: Sight) -> usize {
        if sight == Sight::Clairvoyant { 2 } else { self.protocol().plan.size.draws }
    }
}

//! SHA-256 digests of what is locked, in hexadecimal.

use elsewise_learners::{Questions, Record, Training};
use sha2::{Digest, Sha256};

pub(crate) fn of_bytes(bytes: &[u8]) -> String {
    finish(Sha256::new_with_prefix(bytes))
}

pub(crate) fn of_training(training: &Training) -> String {
    let mut hasher = Sha256::new();
    add_records(&mut hasher, &training.train);
    add_records(&mut hasher, &training.validation);
    let contract = training.contract;
    add_numbers(&mut hasher, &[contract.loading.0, contract.loading.1, contract.obs_noise]);
    finish(hasher)
}

pub(crate) fn of_questions(questions: &Questions) -> String {
    let mut hasher = Sha256::new();
    add_records(&mut hasher, &questions.records);
    questions.queries.iter().for_each(|queries| add_numbers(&mut hasher, queries.as_flattened()));
    finish(hasher)
}

pub(crate) fn finish(hasher: Sha256) -> String {
    format!("{:x}", hasher.finalize())
}

fn add_records(hasher: &mut Sha256, records: &[Record]) {
    hasher.update((records.len() as u64).to_le_bytes());
    for record in records {
        add_numbers(hasher, &record.evidence);
        add_numbers(hasher, &record.action);
        add_numbers(hasher, &[record.outcome]);
    }
}

fn add_numbers(hasher: &mut Sha256, numbers: &[f64]) {
    hasher.update(numbers.iter().map(|number| number.to_le_bytes()).collect::<Vec<_>>().as_flattened());
}

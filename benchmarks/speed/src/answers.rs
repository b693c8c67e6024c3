//! Answers about units that the model has not seen, so that all its members are pooled.

use cpu_time::ProcessTime;
use elsewise::{Coupling, Questions, Runtime, Units};
use serde_json::{Value, json};

use crate::{Result, Task};

const LEVELS: [f64; 2] = [0.05, 0.95];
const DRAWS: usize = 64;

/// Microseconds of CPU for each answer, score or draw.
pub fn measure(task: &Task) -> Result<Value> {
    let (runtime, coupling) = (Runtime::new(Some(1))?, Coupling::default());
    let model = elsewise::fit(&task.table("training")?, &task.roles(), &task.settings, &runtime)?;
    let (table, questions) = (task.table("test")?, Questions::parse(&["x0=-1,0,1"])?);
    let answers = table.rows() * questions.per_unit(&model)?;
    let (before, after) =
        (model.predict(&table, &coupling, &runtime)?, model.abduct(&table, &coupling, &runtime)?);
    let answer = |units: &Units| microseconds(answers, || units.answer(&questions, &LEVELS));
    Ok(json!({
        "predict": answer(&before)?,
        "whatif": answer(&after)?,
        "evaluate": microseconds(table.rows(), || model.evaluate(&table, &coupling, &runtime))?,
        "draw": microseconds(answers * DRAWS, || after.sample(&questions, DRAWS, 0))?,
    }))
}

fn microseconds<T>(count: usize, work: impl FnOnce() -> elsewise::Result<T>) -> Result<f64> {
    let start = ProcessTime::now();
    work()?;
    Ok(1e6 * start.elapsed().as_secs_f64() / count as f64)
}

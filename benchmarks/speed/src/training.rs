//! Whole training steps, as a fit takes them: shuffling, gathering, both passes, Adam and validation.

use std::sync::mpsc;

use cpu_time::ProcessTime;
use elsewise::{Coupling, Runtime};
use serde_json::{Value, json};

use crate::{Result, Task};

/// Like the peers, which compile in their first epoch, this times all the later ones.
pub fn measure(task: &Task) -> Result<Value> {
    let (training, validation) = (task.table("training")?, task.table("validation")?);
    let (start, (sender, reports)) = (ProcessTime::now(), mpsc::channel());
    let runtime = Runtime::new(Some(1))?.with_progress(move |progress| {
        if progress.finished == 0 {
            let _ = sender.send((progress.epoch, start.elapsed()));
        }
    });
    let model =
        elsewise::fit_with_validation(&training, &validation, &task.roles(), &task.settings, &runtime)?;
    let [first, .., last] = reports.try_iter().collect::<Vec<_>>()[..] else {
        return Err("timing needs at least two epochs".into());
    };
    Ok(json!({
        "rows_per_second": ((last.0 - first.0) * training.rows()) as f64 / (last.1 - first.1).as_secs_f64(),
        "parameters": model.summary().parameters,
        "loss": model.evaluate(&task.table("test")?, &Coupling::default(), &runtime)?.predict.nll,
    }))
}

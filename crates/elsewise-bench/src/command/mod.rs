//! `elsewise bench`: each subcommand as a call on a [`Run`].

mod arguments;
mod ceiling;
mod jobs;
mod study;
#[cfg(test)]
pub(crate) mod tests;

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

pub use arguments::Command;
use elsewise::{Error, Result, Runtime};
use elsewise_learners::identity_shortcut;

use crate::preflight::preflight;
use crate::run::{Cell, DEVELOPMENT_SEEDS, Plan, Run, Submission, cannot, to_json};
use crate::world::{Control, Recipe, Size, World};

/// Another processor rounds differently, and training then ends in a slightly different place.
const RERUN_TOLERANCE: f64 = 0.02;

/// Carries out a subcommand. Results go to `out`, and progress to standard error.
/// False if a gate or a rerun failed.
pub fn run(command: Command, out: &mut dyn Write) -> Result<bool> {
    let (text, passed) = match command {
        Command::Preflight(asked) => gates(&asked)?,
        Command::Rerun(asked) => rerun(&asked)?,
        Command::Develop(asked) => (develop(&asked)?, true),
        Command::Freeze(asked) => (freeze(&asked)?, true),
        Command::Seal(asked) => {
            Run::open(&asked.folder.path)?.seal(&asked.commit)?;
            (String::new(), true)
        }
        Command::Run(asked) => {
            jobs::run_cells(&Run::open(&asked.folder.path)?, &asked.part, &asked.work)?;
            (String::new(), true)
        }
        Command::Score(asked) => {
            let run = Run::open(&asked.folder.path)?;
            let groups = Cell::sharing_fits(run.locked_cells()?);
            asked.work.each_in_groups(&groups, |(), cell| run.score_cell(cell))?;
            (String::new(), true)
        }
        Command::Cells(folder) => (cells(&Run::open(&folder.path)?)?, true),
        Command::Report(asked) => (report(&asked)?, true),
        Command::Export(asked) => {
            let tables =
                Run::open(&asked.folder.path)?.public_tables(asked.which.world, asked.which.control)?;
            tables.write(&asked.out, &asked.format)?;
            (String::new(), true)
        }
        Command::Submit(asked) => (submit(&asked)?, true),
        Command::Shortcut => (shortcut()?, true),
        Command::Ceiling(asked) => (asked.run()?, true),
        Command::Study(asked) => (asked.run()?, true),
    };
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write the result: {cause}")))
        }
        _ => Ok(passed),
    }
}

fn gates(asked: &arguments::Preflight) -> Result<(String, bool)> {
    let seeds = if asked.seeds.is_empty() { &DEVELOPMENT_SEEDS[..] } else { &asked.seeds };
    let worlds = asked.work.map(seeds, |&seed| {
        asked.work.say(format_args!("checking seed {seed}"));
        let size = asked.size.plan().size;
        asked.family.map_or_else(|| preflight(seed, &size), |family| family.preflight(seed, &size))
    })?;
    let passed = worlds.iter().all(|world| world.passed);
    let text = if asked.json {
        to_json(&serde_json::json!({ "passed": passed, "worlds": worlds }))?
    } else {
        worlds.iter().map(ToString::to_string).collect()
    };
    Ok((text, passed))
}

fn develop(asked: &arguments::Develop) -> Result<String> {
    let mut plan: Plan = match &asked.plan {
        None => asked.size.plan(),
        Some(path) => {
            let bytes = read(path)?;
            serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
                .map_err(|cause| Error::Input(format!("{} is no plan: {cause}", path.display())))?
        }
    };
    plan.family = asked.family.unwrap_or(plan.family);
    plan.control_worlds = asked.control_worlds.unwrap_or(plan.control_worlds);
    let run = Run::develop(&asked.folder.path, &plan)?;
    if asked.plan_only {
        return Ok(String::new());
    }
    jobs::run_cells(&run, &asked.part, &asked.work)?;
    let is_whole = asked.part.shard.is_none() && asked.part.cells.is_empty() && !asked.part.lock_only;
    Ok(if is_whole { run.report()?.to_string() } else { String::new() })
}

fn freeze(asked: &arguments::Freeze) -> Result<String> {
    let frozen = Run::open(&asked.folder.path)?.freeze(&asked.out, asked.control_worlds)?;
    Ok(format!(
        "Protocol {} is frozen, with {} cells. Publish {} before `seal` gives it seeds.\n",
        frozen.protocol_digest(),
        frozen.protocol().cells().len(),
        asked.out.display()
    ))
}

fn cells(run: &Run) -> Result<String> {
    let (mut cells, scored, locked) = (run.protocol().cells(), run.finished_cells()?, run.locked_cells()?);
    for entered in scored.iter().chain(&locked) {
        if !cells.contains(entered) {
            cells.push(entered.clone());
        }
    }
    let state = |cell| match (scored.contains(cell), locked.contains(cell)) {
        (true, _) => "scored",
        (_, true) => "locked",
        _ => "open",
    };
    Ok(cells.iter().map(|cell| format!("{cell}\t{}\n", state(cell))).collect())
}

fn rerun(asked: &arguments::Rerun) -> Result<(String, bool)> {
    let found = Run::open(&asked.folder.path)?.rerun_cell(&asked.cell, &Runtime::new(asked.threads)?)?;
    let bytes = if found.same_bytes { "the same" } else { "other" };
    let text = format!(
        "{}: {bytes} bytes of draws; the largest change of a score is {:.4}%\n",
        asked.cell,
        100.0 * found.largest_change
    );
    Ok((text, found.largest_change <= RERUN_TOLERANCE))
}

fn report(asked: &arguments::Report) -> Result<String> {
    let report = Run::open(&asked.folder.path)?.report()?;
    if let Some(path) = &asked.html {
        elsewise_io::write_file(path, crate::bench_html(&report).as_bytes())?;
    }
    if asked.json { to_json(&report) } else { Ok(report.to_string()) }
}

fn submit(asked: &arguments::Submit) -> Result<String> {
    let open = |path: &Path| File::open(path).map_err(|cause| cannot("read", path, &cause));
    let cell = format!("{}.{}.{}", asked.which.world, asked.which.control, asked.name).parse()?;
    let submission = Submission {
        informed: open(&asked.informed)?,
        blind: asked.blind.as_deref().map(open).transpose()?,
        model: asked.model.as_deref().map(read).transpose()?,
    };
    Run::open(&asked.folder.path)?.submit(&cell, submission)?;
    Ok(format!("Cell {cell} is locked. `elsewise bench score` opens the answers.\n"))
}

fn shortcut() -> Result<String> {
    let world = World::new(DEVELOPMENT_SEEDS[0], Recipe::MAIN);
    let training = world.training(&Size::SMALL, Control::Main.contract());
    Ok(identity_shortcut(&training, &world.test(Size::SMALL.test).0, &Runtime::new(Some(1))?)?.to_string())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| cannot("read", path, &cause))
}

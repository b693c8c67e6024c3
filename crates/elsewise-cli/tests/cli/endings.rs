//! Ctrl-C, a kill, a full disk and a closed pipe lose nothing.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use crate::folder::{Folder, PROGRAM, Run};
use crate::shops::{QUICK, ROLES, shops};

/// Far more work than any test waits for.
const ENDLESS: &str = "whatif shops.model many.csv --set price=10:50:0.01";

fn folder_with_earlier_output() -> Folder {
    let folder = Folder::with_model();
    folder.write("many.csv", shops(20_000).joined(";", str::to_owned));
    folder.write("earlier.csv", "earlier");
    folder
}

#[track_caller]
fn assert_untouched(folder: &Folder) {
    assert_eq!(folder.read("earlier.csv"), b"earlier");
    if cfg!(target_os = "linux") {
        assert_eq!(folder.listing(), ["earlier.csv", "many.csv", "shops.csv", "shops.model"]);
    }
}

/// Starts the program, and returns once it has opened its output and read its table.
fn under_way(folder: &Folder, call: &str) -> Child {
    let mut child = folder.command(call).stderr(Stdio::piped()).spawn().unwrap();
    let note = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(note.contains("--delimiter"), "{note}");
    child
}

#[cfg(target_os = "linux")]
fn wait_until_it_writes(child: &mut Child) {
    let files = format!("/proc/{}/fd", child.id());
    let is_draft = |file: std::fs::DirEntry| {
        use std::os::unix::fs::MetadataExt;
        std::fs::metadata(file.path()).is_ok_and(|file| file.is_file() && file.nlink() == 0 && file.len() > 0)
    };
    while !std::fs::read_dir(&files).unwrap().flatten().any(is_draft) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

#[test]
fn a_signal_leaves_the_earlier_output_whole() {
    let folder = folder_with_earlier_output();
    // A shell's background jobs ignore SIGINT, and so would the program, if the tests are such a job.
    let ignores_interrupts = Command::new("sh").args(["-c", "kill -2 $$"]).status().unwrap().success();
    for signal in [if ignores_interrupts { 15 } else { 2 }, 9] {
        for call in [ENDLESS.into(), format!("fit many.csv {ROLES} --width 512 --members 30")] {
            let mut child = under_way(&folder, &format!("{call} --out earlier.csv"));
            #[cfg(target_os = "linux")]
            if call == ENDLESS {
                wait_until_it_writes(&mut child);
            }
            Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
            assert_eq!(child.wait().unwrap().signal(), Some(signal));
            assert_untouched(&folder);
        }
    }
}

#[test]
fn a_write_that_fails_leaves_the_earlier_output_whole() {
    let folder = folder_with_earlier_output();
    for call in [ENDLESS.into(), format!("fit shops.csv {ROLES} {QUICK}")] {
        // A limit on the size of files fails a write part way, as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {call} --out earlier.csv");
        let output = Command::new("sh").args(["-c", &script, PROGRAM]).current_dir(folder.path("")).output();
        Run::ending_with(1, &call, output.unwrap()).says(&["cannot write", "earlier.csv"]);
        assert_untouched(&folder);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_behind_standard_output_is_a_failure() {
    let folder = Folder::with_model();
    for call in ["predict shops.model shops.csv", "inspect shops.model"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        Run::ending_with(1, call, folder.command(call).stdout(full).output().unwrap())
            .says(&["No space left"]);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = folder_with_earlier_output();
    for call in [&format!("{ENDLESS} --quiet"), "inspect shops.model --quiet", "completions bash", "--help"] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(Run::ending_with(0, call, folder.command(call).stdout(closed).output().unwrap()).said, "");
    }
}

#[test]
fn a_closed_standard_error_loses_no_answers() {
    let (folder, call) = (Folder::with_model(), "whatif shops.model shops.csv --set price=90");
    let (_, closed) = std::io::pipe().unwrap();
    let run = Run::ending_with(0, call, folder.command(call).stderr(closed).output().unwrap());
    assert_eq!(run.out, folder.run(call).out);
}

#[cfg(target_os = "linux")]
#[test]
fn memory_that_runs_out_is_told() {
    let folder = folder_with_earlier_output();
    let call = format!("fit shops.csv {ROLES} --model nonlinear --width 1024 --particles 1024 --threads 1");
    let script = format!("ulimit -v 60000; exec \"$0\" {call} --out earlier.csv");
    let output = Command::new("sh").args(["-c", &script, PROGRAM]).current_dir(folder.path("")).output();
    Run::ending_with(1, &call, output.unwrap()).says(&["not enough memory", "--threads"]);
    assert_untouched(&folder);
}

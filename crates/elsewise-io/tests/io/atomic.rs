//! A file is replaced whole or not at all.

use std::fs;
use std::io::Write;

use elsewise::Error;
use elsewise_io::{AtomicFile, write_file};

#[test]
fn an_unfinished_file_leaves_the_earlier_one_and_no_litter() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("answers.csv");
    write_file(&path, b"first").unwrap();
    let mut unfinished = AtomicFile::create(&path).unwrap();
    unfinished.write_all(b"half of the sec").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"first");
    drop(unfinished);
    assert_eq!(fs::read(&path).unwrap(), b"first");
    write_file(&path, b"third").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"third");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_wrong_path_is_bad_input() {
    let folder = tempfile::tempdir().unwrap();
    for (path, mend) in [
        (folder.path().join("no/such"), "no folder"),
        (folder.path().into(), "is a folder"),
        (folder.path().join("new/"), "is a folder"),
    ] {
        let refusal = write_file(path, b"");
        assert!(matches!(&refusal, Err(Error::Input(message)) if message.contains(mend)), "{refusal:?}");
    }
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link"));
    write_file(&real, b"old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    write_file(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&real).unwrap(), b"new");
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_to_and_not_replaced() {
    use std::os::unix::fs::FileTypeExt;

    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| fs::read(&pipe).unwrap());
        write_file(&pipe, b"through").unwrap();
        assert_eq!(reader.join().unwrap(), b"through");
    });
    assert!(fs::metadata(&pipe).unwrap().file_type().is_fifo());
}

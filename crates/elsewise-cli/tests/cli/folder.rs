//! A temporary folder to run the program in, and what came of a run.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use elsewise::{Column, Table};
use elsewise_io::{Kind, ReadOptions, TableFile};
use tempfile::TempDir;

use crate::shops::{QUICK, ROLES, Sheet, shops};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_elsewise");

pub struct Folder(TempDir);

pub struct Run {
    pub out: String,
    pub said: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With `shops.csv` and a quickly fitted `shops.model`.
    pub fn with_model() -> Self {
        let folder = Self::new();
        folder.write("shops.csv", shops(120).csv());
        folder.run(&format!("fit shops.csv {ROLES} {QUICK} --out shops.model"));
        folder
    }

    /// With the sheet as `t.csv`, and its model as `m`.
    pub fn fitted(sheet: &Sheet, flags: &str) -> Self {
        let folder = Self::new();
        folder.write("t.csv", sheet.csv());
        folder.run(&format!("fit t.csv {ROLES} {flags} --out m"));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn listing(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The program with arguments that are split at spaces. A last `<FILE` is its standard input.
    pub fn command(&self, call: &str) -> Command {
        let (words, input) =
            call.split_once(" <").map_or((call, None), |(words, input)| (words, Some(input)));
        let mut command = Command::new(PROGRAM);
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command.stdin(input.map_or(Stdio::null(), |name| fs::File::open(self.path(name)).unwrap().into()));
        command
    }

    #[track_caller]
    pub fn run(&self, call: &str) -> Run {
        Run::ending_with(0, call, self.command(call).output().unwrap())
    }

    /// Asserts status 2, nothing on standard output, and a message with each of the parts.
    #[track_caller]
    pub fn refuses(&self, call: &str, parts: &[&str]) {
        assert_eq!(Run::ending_with(2, call, self.command(call).output().unwrap()).says(parts).out, "");
    }
}

impl Run {
    #[track_caller]
    pub fn ending_with(status: i32, call: &str, output: Output) -> Self {
        let [out, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "elsewise {call}\n{said}");
        Self { out, said }
    }

    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.said.contains(part), "{part:?} is not in:\n{}", self.said);
        }
        self
    }

    pub fn header(&self) -> &str {
        self.out.lines().next().unwrap()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// A column of the CSV on standard output, with true and false as 1 and 0.
    #[track_caller]
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        numbers(self.out.as_bytes(), name)
    }

    #[track_caller]
    pub fn texts(&self, name: &str) -> Vec<String> {
        let table = column(self.out.as_bytes(), name, Kind::Text);
        (0..table.rows()).map(|row| table.columns()[0].text(row).unwrap_or_default().into_owned()).collect()
    }
}

#[track_caller]
fn column(file: &[u8], name: &str, kind: Kind) -> Table {
    let file = TableFile::from_reader("answers", file, &ReadOptions::default()).unwrap();
    file.select([(name, kind)]).unwrap().read().unwrap()
}

#[track_caller]
pub fn numbers(file: &[u8], name: &str) -> Vec<f64> {
    let table = column(file, name, Kind::Number);
    let [Column::Numbers(cells)] = table.columns() else { panic!("{name} holds no numbers") };
    cells.clone()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

/// The mean absolute difference. It is NaN, and so below nothing, if any value is.
#[track_caller]
pub fn distance(found: &[f64], expected: impl IntoIterator<Item = f64>) -> f64 {
    let expected: Vec<f64> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    mean(found.iter().zip(expected).map(|(found, expected)| (found - expected).abs()))
}

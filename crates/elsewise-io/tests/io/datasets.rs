//! The files of Stata, SPSS and SAS give the tables that their CSV files do.

use elsewise::internal::Notation;
use elsewise_io::Levels;

use super::*;

const TRIAL: &str = "id,town,arm,died,smokes,age,dose,born,seen
007,Zürich,placebo,alive,Yes,34,0.1,1990-01-31,2024-01-31 18:00:00
008,\"Köln, Süd\",Médicament,dead,No,90,-2.25,1934-02-03,2024-02-03 06:30:15
009,,Médicament,alive,No,51,,,
010,Zürich,placebo,dead,,,1234.5,1969-12-31,1959-01-01
011,Besançon,Médicament,,Yes,28,0,1996-02-29,
";

pub(super) const LABELLED: [&str; 7] = [
    "trial-114.dta",
    "trial-117.dta",
    "trial-118.dta",
    "trial-119.dta",
    "trial.sav",
    "trial-packed.sav",
    "trial.zsav",
];
/// SAS keeps value labels in another file.
pub(super) const OF_SAS: [&str; 4] =
    ["trial.sas7bdat", "trial-packed.sas7bdat", "trial-5.xpt", "trial-8.xpt"];

fn column(file: &str, name: &str, kind: Kind, options: &ReadOptions) -> Column {
    let file = TableFile::from_reader(file, stored(file).as_slice(), options).unwrap();
    file.select([(name, kind)]).unwrap().read().unwrap().columns()[0].clone()
}

fn plain_column(file: &str, name: &str, kind: Kind) -> Column {
    column(file, name, kind, &ReadOptions::default())
}

fn numbers<const N: usize>(values: [f64; N]) -> Column {
    Column::Numbers(values.into())
}

/// Puts bytes in the place of as many others.
fn replaced(mut file: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    while let Some(at) = file.windows(old.len()).position(|found| found == old) {
        file[at..][..old.len()].copy_from_slice(new);
    }
    file
}

#[test]
fn stata_and_spss_files_are_read_as_their_csv_with_labels() {
    for file in LABELLED {
        assert_same(&(file, read(stored(file))), &(file, read(TRIAL)));
    }
}

#[test]
fn sas_files_are_read_as_their_csv_with_codes() {
    let codes =
        [("placebo", "0"), ("Médicament", "1"), ("alive", "0"), ("dead", "1"), ("Yes", "1"), ("No", "2")];
    let clean = codes.iter().fold(TRIAL.to_owned(), |text, (label, code)| text.replace(label, code));
    for file in OF_SAS {
        assert_same(&(file, read(stored(file))), &(file, read(&clean)));
    }
}

#[test]
fn a_named_file_is_read_as_a_stream_is_and_in_chunks() {
    for name in LABELLED.into_iter().chain(OF_SAS) {
        let path = format!("{}/tests/data/{name}", env!("CARGO_MANIFEST_DIR"));
        let file = TableFile::open(path, &ReadOptions::default()).unwrap();
        let mut selection = file.select([("dose", Kind::Infer), ("id", Kind::Id)]).unwrap();
        assert_same(selection.read().unwrap().column("dose").unwrap(), read(TRIAL).column("dose").unwrap());
        let refusal = selection.for_each_chunk(2, |_| Err(Error::Input("the caller's".into())));
        assert_eq!(refusal.unwrap_err().to_string(), "the caller's");
    }
}

#[test]
fn variable_labels_are_listed() {
    let labels_of =
        |bytes: &[u8]| TableFile::from_reader("t", bytes, &ReadOptions::default()).unwrap().labels();
    for file in LABELLED.into_iter().chain(OF_SAS) {
        assert_same(&labels_of(&stored(file)), &[("arm", "Arm of the trial"), ("age", "Âge à l'entrée")]);
    }
    assert!(labels_of(TRIAL.as_bytes()).is_empty());
    assert!(labels_of(&stored("shops-zstd.parquet")).is_empty());
}

#[test]
fn a_labelled_outcome_or_flag_is_its_codes() {
    for file in LABELLED {
        assert_same(&plain_column(file, "died", Kind::Number), &numbers([0.0, 1.0, 0.0, 1.0, f64::NAN]));
        assert_same(&plain_column(file, "arm", Kind::Number), &numbers([0.0, 1.0, 1.0, 0.0, 1.0]));
    }
}

#[test]
fn yes_counts_as_one_whatever_its_code() {
    for file in LABELLED {
        assert_same(&plain_column(file, "smokes", Kind::Number), &numbers([1.0, 0.0, 0.0, f64::NAN, 1.0]));
    }
}

#[test]
fn a_label_can_be_the_word_that_counts_as_one() {
    let told = options(|options| options.count_as_one("died", "alive"));
    let mut remembered = told.clone();
    remembered.remembered.get_mut("died").unwrap().notation =
        Notation::Labels(Some("dead".into()), "alive".into());
    for options in [told, remembered] {
        let found = column("trial.sav", "died", Kind::Number, &options);
        assert_same(&found, &numbers([1.0, 0.0, 1.0, 0.0, f64::NAN]));
    }
}

#[test]
fn a_number_with_a_labelled_code_stays_a_number_and_says_so() {
    let said = notes(stored("trial-118.dta"));
    assert!(said.contains("'age': read as its codes, where 90 is '90 or more'"), "{said}");
}

#[test]
fn a_blank_is_named_by_its_code_or_its_label() {
    for words in [["90", "1"], ["90 or more", "Médicament"]] {
        let blanks = options(|options| options.blanks = words.map(String::from).into());
        let ages = numbers([34.0, f64::NAN, 51.0, f64::NAN, 28.0]);
        assert_same(&column("trial-118.dta", "age", Kind::Infer, &blanks), &ages);
        assert_same(
            &column("trial.sav", "arm", Kind::Infer, &blanks),
            &labels(["placebo", "", "", "placebo", ""]),
        );
    }
}

#[test]
fn a_model_gets_the_labels_or_the_codes_that_it_knows() {
    let arms = |known: [&str; 2]| plain_column("trial.sav", "arm", Kind::Category(Levels::new(known)));
    for [zero, one] in [["placebo", "Médicament"], ["0", "1"], ["false", "true"]] {
        assert_same(&arms([zero, one]), &labels([zero, one, one, zero, one]));
    }
}

#[test]
fn labels_are_categories_even_if_they_look_like_numbers_or_repeat() {
    assert_same(&plain_column("codes.dta", "visits", Kind::Infer), &labels(["1", "2", "3 or more", ""]));
    let sites = labels(["Newport (1)", "Newport (2)", "Bath", "Newport (1)"]);
    assert_same(&plain_column("codes.dta", "site", Kind::Id), &sites);
    assert_same(&plain_column("codes.sav", "sex", Kind::Infer), &labels(["female", "male", ""]));
}

#[test]
fn statas_lettered_blanks_are_blank() {
    assert_same(&plain_column("codes.dta", "score", Kind::Infer), &numbers([1.5, f64::NAN, f64::NAN, 2.5]));
}

#[test]
fn statas_periods_are_their_first_days() {
    for (name, [first, earlier, later]) in [
        ("month", ["1960-01-01", "1959-12-01", "2024-02-01"]),
        ("quarter", ["1960-01-01", "1959-10-01", "2024-04-01"]),
        ("half", ["1960-01-01", "1959-07-01", "2024-07-01"]),
        ("week", ["1960-01-01", "1959-12-24", "1961-01-08"]),
        ("year", ["1960", "1959", "2024"]),
    ] {
        assert_same(&plain_column("codes.dta", name, Kind::Text), &labels([first, earlier, later, ""]));
    }
    let never = read_column(stored("codes.dta"), "never", Kind::Infer);
    assert_refused(never, &["row 2, column 'never'", "outside the calendar"]);
}

#[test]
fn spss_has_times_and_long_texts() {
    assert_same(&plain_column("codes.sav", "clock", Kind::Infer), &numbers([0.25, 1.25, f64::NAN]));
    assert_same(&plain_column("codes.sav", "remark", Kind::Infer), &labels([&"é".repeat(300), "", "b"]));
}

#[test]
fn spss_states_its_encoding() {
    assert_same(&plain_column("cyrillic.sav", "town", Kind::Infer), &labels(["Москва"]));
}

#[test]
fn an_old_stata_files_encoding_is_detected_or_named() {
    assert!(notes(stored("trial-114.dta")).contains("read as windows-1252 text"));
    let greek = options(|options| options.encoding = Some("windows-1253".into()));
    let towns = labels(["Zόrich", "Kφln, Sόd", "", "Zόrich", "Besanηon"]);
    assert_same(&column("trial-114.dta", "town", Kind::Infer, &greek), &towns);
}

#[test]
fn a_new_stata_file_that_is_not_utf_8_asks_for_its_encoding() {
    let file = replaced(stored("trial-119.dta"), "Zürich".as_bytes(), b"Z\xfcrich\0");
    assert_refused(select(&file, &ReadOptions::default()), &["not UTF-8", "--encoding"]);
    let latin = options(|options| options.encoding = Some("latin1".into()));
    assert!(format!("{:?}", read_with(file, &latin)).contains("Zürich"));
}

//! What is written reads back, and stays text in a spreadsheet.

use elsewise_io::TableWriter;

use super::*;

pub fn written(ending: &str, chunks: &[Table]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("answers.{ending}"));
    let mut writer = TableWriter::create(&path).unwrap();
    chunks.iter().for_each(|chunk| writer.write(chunk).unwrap());
    assert!(!path.exists());
    writer.finish().unwrap();
    std::fs::read(path).unwrap()
}

fn answers() -> Table {
    Table::new([
        ("id", labels(["=1+1", "-007", "a;@b", "'=x", ""])),
        ("@mean", Column::Numbers(vec![-2.0, 0.1 + 0.2, f64::NAN, 1e-300, -0.0])),
        ("draw", Column::Integers(vec![1, 2, 3, 4, 5])),
        ("ok", Column::Flags(vec![true, false, true, true, true])),
    ])
    .unwrap()
}

#[test]
fn formulas_are_guarded_and_numbers_are_not() {
    let expected = "id,'@mean,draw,ok\n'=1+1,-2,1,true\n-007,0.30000000000000004,2,false\n\"a;@b\",,3,true\n\
                    ''=x,1e-300,4,true\n,0,5,true\n";
    assert_eq!(String::from_utf8(written("csv", &[answers()])).unwrap(), expected);
}

#[test]
fn every_format_reads_back_alike_whatever_the_chunks() {
    let expected = read(written("csv", &[answers()]));
    assert_eq!(expected.column("id"), answers().column("id"));
    for ending in ["csv", "TSV", "parquet"] {
        assert_same(
            &read(written(ending, &[answers().take(&[0, 1]), answers().take(&[2, 3, 4])])),
            &expected,
        );
    }
}

#[test]
fn an_ending_that_would_mislead_is_refused() {
    assert_refused(TableWriter::create("answers.xlsx"), &[".csv, .tsv or .parquet"]);
}

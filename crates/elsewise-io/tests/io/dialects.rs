//! The same table in every dialect and format reads identically.

use super::*;

const CLEAN: &str = "\
id,town,price,visits,seen,member
007,Zürich,1234.5,3,2024-01-31,true
008,\"Köln, Süd\",-2.25,12000,2024-02-03 18:00,false
009,,,0,,
010,Zürich,0.1,7,1969-12-31,true
";

const GERMAN: &str = "\
id;town;price;visits;seen;member
007;Zürich;1.234,5;3;31.01.2024;WAHR
008;Köln, Süd;-2,25;12.000;03.02.2024 18:00;FALSCH
009;;;0;;
010;Zürich;0,1;7;31.12.1969;WAHR
";

const AMERICAN: &str = r#"id , town , price , visits , seen , member
007 , "Zürich" , "$1,234.50" , 3 , 1/31/2024 , Yes
008 , "Köln, Süd" , ($2.25) , "12,000" , 2/3/2024 6:00 PM , No
009 , NA , #N/A , 0 , - , NULL
010 , Zürich , $.10 , 7.0 , 12/31/1969 , yes"#;

fn expected() -> Table {
    Table::new([
        ("id", labels(["007", "008", "009", "010"])),
        ("town", labels(["Zürich", "Köln, Süd", "", "Zürich"])),
        ("price", Column::Numbers(vec![1234.5, -2.25, f64::NAN, 0.1])),
        ("visits", Column::Numbers(vec![3.0, 12000.0, 0.0, 7.0])),
        ("seen", Column::Numbers(vec![19753.0, 19756.75, f64::NAN, -1.0])),
        ("member", labels(["true", "false", "", "true"])),
    ])
    .unwrap()
}

fn utf_16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_dialect_of_text() {
    let with_row_labels: String = CLEAN
        .lines()
        .zip(["", "0", "1", "2", "3"])
        .map(|(line, label)| format!("{label},{line}\n"))
        .collect();
    let dialects = [
        CLEAN.into(),
        GERMAN.into(),
        AMERICAN.into(),
        GERMAN.replace(';', "\t"),
        GERMAN.replace(';', "|"),
        GERMAN.replace("1.234", "1\u{202f}234"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n  \n,,,,,\n"),
        CLEAN.replace('ü', "u\u{308}"),
        CLEAN.replace(", S", ",\u{a0}S"),
        with_row_labels,
        format!("\u{feff}{CLEAN}"),
        format!("sep=;\r\n{GERMAN}"),
        format!("Shops, spring\n\n{GERMAN}"),
        format!("# Exported: 2024-06-14\nSource,till 4\n{CLEAN}"),
        format!("Shop,,Sales,,,\n{CLEAN}Total,,1232.35,12010,,\n"),
    ];
    for text in dialects {
        println!("{text}");
        assert_same(&read(text), &expected());
    }
}

#[test]
fn every_encoding_and_format() {
    let files = [
        utf_16(&format!("\u{feff}{GERMAN}"), u16::to_le_bytes),
        utf_16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(GERMAN).0.into(),
        gzip(CLEAN.as_bytes()),
        [gzip(&CLEAN.as_bytes()[..50]), gzip(&CLEAN.as_bytes()[50..])].concat(),
        stored("shops.xlsx"),
        stored("shops-snappy.parquet"),
        stored("shops-gzip.parquet"),
        stored("shops-lz4.parquet"),
        stored("shops-zstd.parquet"),
    ];
    for (index, bytes) in files.iter().enumerate() {
        println!("file {index}");
        assert_same(&read(bytes), &expected());
    }
}

fn named(encoding: &str) -> ReadOptions {
    options(|given| given.encoding = Some(encoding.into()))
}

#[test]
fn text_with_zero_bytes_is_read_only_in_a_named_encoding() {
    for text in [CLEAN, "a,b\n1,2\n", "город,цена\nТверь,2\n", "上海,北京\n浦东新区,海淀区\n"]
    {
        for (bytes, encoding) in [
            (utf_16(text, u16::to_le_bytes), "utf-16le"),
            (utf_16(text, u16::to_be_bytes), "utf-16be"),
            (gzip(&utf_16(text, u16::to_le_bytes)), "utf-16le"),
            (text.replace('\n', "\0\0\n").into(), "utf-8"),
        ] {
            assert_refused(select(&bytes, &ReadOptions::default()), &["--encoding", encoding]);
            assert_same(&read_with(&bytes, &named(encoding)), &read(text));
        }
    }
}

#[test]
fn an_unknown_encoding_is_refused_with_names_that_work() {
    for name in ["utf-8", "utf-16le", "utf-16be", "latin1", "windows-1252", "gbk", "shift_jis"] {
        assert_refused(select(CLEAN, &named("latin-1")), &["no encoding 'latin-1'", name]);
        // A byte-order mark overrules the name, so one file serves them all.
        let marked = utf_16(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes);
        assert_same(&read_with(marked, &named(name)), &expected());
    }
    assert_same(&read_with(encoding_rs::WINDOWS_1252.encode(GERMAN).0, &named("latin1")), &expected());
}

#[test]
fn an_encoding_that_shows_only_in_the_last_row() {
    let text = format!("city,y\n{}北京市海淀区,2\n上海市浦东新区,3\n", "none,1\n".repeat(20_000));
    let gbk = encoding_rs::GBK.encode(&text).0;
    assert_eq!(read(&gbk), read(&text));
    assert!(notes(&gbk).contains("GBK"));
    let as_utf_8 = options(|given| given.encoding = Some("utf-8".into()));
    assert_refused(select(&gbk, &as_utf_8), &["line 20002", "--encoding"]);
}

#[test]
fn each_guess_is_said_with_its_flag() {
    let said = notes(format!("Shops\n{GERMAN}Summe;;;;;\n"));
    for flag in ["--delimiter", "--header-line", "--footer", "`decimal", "`text`"] {
        assert!(said.contains(flag), "{flag} in {said}");
    }
    assert!(notes(AMERICAN).contains("month first (`dates"));
    assert!(notes(stored("shops.xlsx")).contains("--sheet"));
    assert_eq!(notes("id,x,town\n1,2.5,Bonn\n"), "");
}

#[test]
fn flags_overrule_the_guesses() {
    let given = options(|given| {
        (given.delimiter, given.header_line, given.footer) = (Some(b' '), Some(2), Some(2));
        (given.short_rows, given.blanks) = (true, vec!["-99".into()]);
    });
    let table = read_with("a b\nx y\n1 -99.0\n2\n3 4\nSource: tills\n(3 rows)\n", &given);
    assert_same(&table, &read("x,y\n1,\n2,\n3,4\n"));
    assert_eq!(read_with("id,x\na,1\nTotal,2\n", &options(|given| given.footer = Some(0))).rows(), 2);
}

#[test]
fn what_only_looks_like_a_title_a_total_or_a_delimiter() {
    assert_eq!(read("surgery,y\ntotal,1\npartial,2\ntotal,3\n").rows(), 3);
    assert_eq!(read("tags,y\na;b;c,1\nd;e;f,2\n").names(), ["tags", "y"]);
    assert_eq!(read("a,,b\n1,2,3\n4,5,6\n").names(), ["a", "b"]);
    assert_eq!(read("# of visits,2023\n1,2\n3,4\n").names(), ["# of visits", "2023"]);
    assert_eq!(read("PAR1,PAR2\n1,2\n").names(), ["PAR1", "PAR2"]);
    assert_eq!(read("x;y\n1,5;2,5\n3,5;4,5\n"), read("x,y\n1.5,2.5\n3.5,4.5\n"));
}

#[test]
fn the_types_of_parquet() {
    let column = |name, kind| read_column(stored("types.parquet"), name, kind);
    for (name, value) in [("decimal", -12.34), ("day", 10.0), ("clock", 0.25)] {
        assert_eq!(column(name, Kind::Infer), Ok(Column::Numbers(vec![value])));
    }
    assert_eq!(column("early", Kind::Infer), Ok(Column::Numbers(vec![-719_162.0])));
    assert_eq!(column("huge", Kind::Text), Ok(labels(["18446744073709551615"])));
    assert_eq!(column("uuid", Kind::Text), Ok(labels(["00000000-0000-0000-0000-0000000000ab"])));
    assert_refused(column("list", Kind::Infer), &["'list'", "`ignore`"]);
    assert_refused(column("infinite", Kind::Infer), &["row 1", "is infinite"]);
}

#[test]
fn durations_are_days_whoever_wrote_them() {
    let column = |file, name| read_column(stored(file), name, Kind::Infer).unwrap();
    for file in ["duckdb.parquet", "fastparquet.parquet"] {
        assert_same(&column(file, "wait"), &Column::Numbers(vec![32.25, f64::NAN]));
    }
    assert_eq!(column("long-clock.parquet", "wait"), Column::Numbers(vec![1.25, 0.25]));
    assert_eq!(column("fastparquet.parquet", "zone"), labels(["10", "20"]));
}

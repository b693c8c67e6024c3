//! The same table in every dialect and format gives the same model and the same answers.

use std::io::{Cursor, Write};

use elsewise::{Column, Table};
use elsewise_io::TableWriter;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::folder::Folder;
use crate::shops::{QUICK, ROLES, Sheet, pick, shops, to_cents, uniform};

fn with_thousands(cell: &str) -> String {
    let whole = cell.split('.').next().unwrap();
    match cell.parse::<f64>() {
        Ok(1000.0..) => format!("{},{}", &whole[..whole.len() - 3], &cell[whole.len() - 3..]),
        _ => cell.into(),
    }
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

fn workbook(sheet: &Sheet) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let cell = |text: &str| match text.parse::<f64>() {
        Ok(number) => format!("<c><v>{number}</v></c>"),
        Err(_) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let link = |kind: &str, target: &str| {
        format!(
            r#"<Relationships><Relationship Id="r1" Type="{KINDS}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let rows: String = sheet.joined("", cell).lines().map(|cells| format!("<row>{cells}</row>")).collect();
    let sheets = r#"<sheets><sheet name="Shops" sheetId="1" r:id="r1"/></sheets>"#;
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{KINDS}">{sheets}</workbook>"#)),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml")),
        ("xl/worksheets/sheet1.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn parquet(Sheet(rows): &Sheet) -> Vec<u8> {
    let column = |at: usize| {
        let cells = || rows[1..].iter().map(move |row| &row[at]);
        let numbers: Result<_, _> = cells().map(|cell| cell.parse()).collect();
        numbers.map_or_else(|_| Column::Labels(cells().map(Some).collect()), Column::Numbers)
    };
    let folder = Folder::new();
    let mut writer = TableWriter::create(folder.path("t.parquet")).unwrap();
    writer.write(&Table::new(rows[0].iter().zip((0..).map(column))).unwrap()).unwrap();
    writer.finish().unwrap();
    folder.read("t.parquet")
}

/// What each command that reads a table makes of it.
fn results(folder: &Folder, table: &str, input: &str) -> Vec<Vec<u8>> {
    let run = |call: String| folder.run(&format!("{call} {input}")).out.into_bytes();
    run(format!("fit {table} {ROLES} {QUICK} --out m"));
    vec![
        // The file itself also remembers how the table was spelt.
        run("predict m clean.csv --set price=30".into()),
        run(format!("analyze {table} {ROLES} {QUICK} --out all")),
        folder.read("all/answers.csv"),
        run(format!("predict m {table}")),
        run(format!("whatif m {table} --set price=30")),
        run(format!("whatif m clean.csv --queries {table} --repeat")),
        run(format!("effect m {table} --from price=10 --to price=25 --by town --json")),
        run(format!("best m {table} --set price=10,50")),
        run(format!("curve m {table} --set price=10,50")),
        run(format!("explain m {table}")),
        run(format!("evaluate m {table} --json")),
        run(format!("compare {table} {ROLES} --models additive --epochs 1 --width 2 --json")),
    ]
}

#[track_caller]
fn assert_read_alike(clean: &str, variants: Vec<(&str, Vec<u8>)>) {
    let folder = Folder::new();
    folder.write("clean.csv", clean);
    let expected = results(&folder, "clean.csv", "");
    assert!(results(&folder, "-", "<clean.csv") == expected, "standard input");
    for (name, bytes) in variants {
        folder.write(name, bytes);
        assert!(results(&folder, name, "") == expected, "{name}");
    }
}

#[test]
fn every_dialect_and_format() {
    let sheet = shops(60).with("rent", |row| to_cents(9000.0 * uniform("rent", row)));
    let clean = sheet.csv();
    let german =
        sheet.joined(";", |cell| with_thousands(cell).replace(',', "_").replace('.', ",").replace('_', "."));
    let tabs = sheet.joined("\t", str::to_owned);
    assert_read_alike(
        &clean,
        vec![
            ("semicolons.csv", german.clone().into()),
            ("thousands.csv", sheet.joined(",", |cell| format!("\"{}\"", with_thousands(cell))).into()),
            ("bom-crlf.csv", format!("\u{feff}{clean}").replace('\n', "\r\n").into()),
            ("utf-16.txt", format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("tabs.tsv", tabs.into()),
            ("latin-1.csv", encoding_rs::WINDOWS_1252.encode(&german).0.into()),
            ("title.csv", format!("Shops, spring\n\n{clean}").into()),
            ("sep.csv", format!("sep=;\n{german}").into()),
            ("empty-rows.csv", clean.replace('\n', "\n\n,,,,,\n").into()),
            ("padded.csv", sheet.joined(",", |cell| format!(" {cell}  ")).into()),
            ("packed.csv.gz", gzip(&clean)),
            ("book.xlsx", workbook(&sheet)),
            ("columns.parquet", parquet(&sheet)),
        ],
    );
}

#[test]
fn chinese_in_gbk() {
    let clean = shops(60)
        .with("城市", |row| pick(&["北京", "上海", "广州"], "city", row))
        .with("town", |row| row % 2)
        .csv();
    assert_read_alike(&clean, vec![("gbk.csv", encoding_rs::GBK.encode(&clean).0.into())]);
}

#[test]
fn what_is_ambiguous_names_the_flag_that_settles_it() {
    let folder = Folder::new();
    let fit = format!("fit t.csv {ROLES} {QUICK} --out m");
    let fitted = |sheet: Sheet, flag: &str| {
        folder.write("t.csv", sheet.without("size").with("sales", |row| row % 7).csv());
        if !flag.is_empty() {
            folder.refuses(&fit, &["t.csv", "row 1", "column 'x'", flag]);
        }
        folder.run(&format!("{fit} {flag}"));
        // The model remembers the flag.
        folder.run("predict m t.csv").numbers("median")
    };
    let with = |cell: fn(usize) -> String| shops(30).with("x", |row| cell(1 + row % 9));
    let iso = fitted(with(|day| format!("2024-10-0{day}")), "");
    assert!(fitted(with(|day| format!("0{day}/10/2024")), "--dates day-first") == iso);
    assert!(fitted(with(|day| format!("10/0{day}/2024")), "--dates month-first") == iso);
    let grouped = || with(|digit| format!("\"{digit},125\""));
    assert!(fitted(grouped(), "--decimal point") == fitted(with(|digit| format!("{digit}125")), ""));
    assert!(fitted(grouped(), "--decimal comma") == fitted(with(|digit| format!("{digit}.125")), ""));
}

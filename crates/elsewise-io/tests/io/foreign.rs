//! Files of other programs: R's are read, and the rest are refused by name.

use super::*;

#[test]
fn r_tables_with_row_names_are_read() {
    let clean = read("x,town,y\n1.5,Le Havre,2\n2.5,Bonn,3\n");
    let written = "\"x\"|\"town\"|\"y\"\n\"1\"|1.5|\"Le Havre\"|2\n\"2\"|2.5|\"Bonn\"|3\n";
    for delimiter in [" ", "\t", ";"] {
        assert_same(&read(written.replace('|', delimiter)).columns(), &clean.columns());
    }
    assert_refused(select("x,y\n1,2,5\n2,3,5\n", &ReadOptions::default()), &["row names"]);
    assert_eq!(read("home town\nLe Havre\nSan Remo\n").names(), ["home town"]);
}

#[test]
fn other_formats_are_named_even_inside_gzip() {
    let tar = [&b"t.csv"[..], &[0; 252], b"ustar\x0000", &[0; 247], b"x,y\n1,2\n"].concat();
    for (bytes, name) in [
        (&tar[..], "tar archive"),
        (b"<stata_dta><header><release>118", "Stata"),
        (b"$FL2@(#) IBM SPSS STATISTICS", "SPSS"),
        (b"HEADER RECORD*******LIBRARY HEADER RECORD", "SAS"),
        (b"**COMPRESSED** **COMPRESSED** **COMPRESSED**", "CPORT"),
        (b"[\n  {\n    \"x\": 1\n  }\n]", "JSON"),
    ] {
        assert_refused(select(bytes, &ReadOptions::default()), &[name]);
        assert_refused(select(gzip(bytes), &ReadOptions::default()), &[name]);
    }
}

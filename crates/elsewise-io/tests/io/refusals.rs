//! Broken files and files past the limits are refused, with the place and the mend.

use super::*;

#[track_caller]
fn refused(bytes: impl AsRef<[u8]>, parts: &[&str]) {
    assert_refused(select(bytes, &ReadOptions::default()), parts);
}

#[test]
fn nothing_to_read() {
    refused("", &["t.csv", "empty"]);
    refused("a,b\n", &["no rows"]);
    refused([7; 100], &["not a table"]);
    refused(b"\xd0\xcf\x11\xe0\xa1\xb1", &["save it as xlsx"]);
    assert_refused(TableFile::open("nowhere.csv", &ReadOptions::default()), &["nowhere.csv", "no such file"]);
}

#[test]
fn rows_that_would_shift_their_values() {
    refused("a,b\r\n1,2\r\n\r\n1,234.5,2\r\n3,4\r\n", &["row 2 (line 4)", "3 cells", "quotes"]);
    refused("a,b,note\n1,2,\n1,234.5,2,\n3,4,\n", &["row 2", "4 cells"]);
    refused("a,b,c\n1,2,3\n4,5,6\n7,8", &["row 3", "2 cells", "--short-rows", "--footer"]);
    refused("a,b\nfirst,1,2\nsecond,3,4\n", &["row 1", "3 cells"]);
}

#[test]
fn a_quote_left_open_does_not_swallow_rows() {
    refused("y,size\n1,\"5 inch\n2,small\n3,large\n", &["line 2", "never closed"]);
    refused("y,size\n1,\"5 inch\n2,small\n3,\"7 inch\n", &["line 2", "never closed"]);
    let table = read("y,size\n1,5\" pipe\n2,\"two\n\"\"lines\"\"\"\n");
    assert_eq!(table.column("size"), Ok(&labels(["5\" pipe", "two\n\"lines\""])));
}

#[test]
fn files_cut_short() {
    for whole in [gzip(b"a,b\n1,2\n3,4\n"), stored("shops.xlsx"), stored("shops-snappy.parquet")] {
        refused(&whole[..whole.len() - 12], &["damaged or cut short"]);
    }
}

#[test]
fn past_the_limits() {
    refused("a,".repeat(20_001), &["more than 20000 columns"]);
    refused(format!("a,b\n1,{}\n", "x".repeat((1 << 20) + 1)), &["line 2, column 2", "1 MiB"]);
    refused(format!("a,b\n1,\"{}", "x\n".repeat(9 << 20)), &["line 2", "16 MiB a row"]);
    refused(format!("a,b\n1,{}", "x".repeat(50 << 20)), &["line 2", "16 MiB a row"]);
    refused(gzip(&b"0,0\n".repeat(1 << 18)).repeat(140), &["unpacks to more than 128 MiB"]);
}

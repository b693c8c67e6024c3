//! Files that people mistake for a table that can be read, refused by name.

use elsewise::Result;

use super::dataset::Program;
use crate::message::refuse;

pub(super) const TELLING_BYTES: u64 = 512;

const R: &str = "a file of R's own: save the table with write.csv";

/// Where each has which bytes, and what it is.
const SIGNS: &[(usize, &[u8], &str)] = &[
    (0, b"\xd0\xcf\x11\xe0", "an old or encrypted Excel file: save it as xlsx or CSV, with no password"),
    (0, b"\x28\xb5\x2f\xfd", "packed with zstd: unpack it, or pipe it in and name the table '-'"),
    (0, b"\xfd7zXZ", "packed with xz: unpack it, or pipe it in and name the table '-'"),
    (4, b"1AY&SY", "packed with bzip2: unpack it, or pipe it in and name the table '-'"),
    (0, b"BZh91AY", "packed with bzip2: unpack it, or pipe it in and name the table '-'"),
    (0, b"7z\xbc\xaf", "a 7z archive: unpack it"),
    (0, b"Rar!\x1a", "a RAR archive: unpack it"),
    (257, b"ustar\0", "a tar archive: unpack it"),
    (257, b"ustar  \0", "a tar archive: unpack it"),
    (0, b"FEA1\0", "a Feather file of version 1: save it as version 2, Parquet or CSV"),
    (0, b"SQLite format 3\0", "an SQLite database: export one table as CSV"),
    (12, b"\xc2\xea\x81\x63", "a SAS catalog of formats: name the .sas7bdat file that holds the table"),
    (0, b"**COMPRESSED** **COMPRESSED**", "a file of SAS's PROC CPORT: save the table as .sas7bdat or CSV"),
    (8, b"ENCRYPTEDSAV", "an encrypted SPSS file: save it with no password"),
    (0, b"X\n\0\0\0", R),
    (0, b"RDX2\n", R),
    (0, b"RDX3\n", R),
];

/// `start` is that of a file that is no dataset, or that of what its gzip holds.
pub(super) fn check(start: &[u8]) -> Result<()> {
    if let Some((.., what)) =
        SIGNS.iter().find(|(at, sign, _)| start.get(*at..).is_some_and(|rest| rest.starts_with(sign)))
    {
        refuse!("it is {what}");
    }
    if let Some(program) = Program::of(start) {
        refuse!(
            "the {} file is packed with gzip: unpack it, or pipe it in and name the table '-'",
            program.name()
        );
    }
    let marks = Vec::from_iter(start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(2));
    if matches!(marks[..], [b'{', b'"'] | [b'[', b'{']) {
        refuse!("it is JSON: save it as CSV or Parquet");
    }
    Ok(())
}

//! Files of Stata, SPSS and SAS that are cut short, corrupted or past a limit.

use super::datasets::{LABELLED, OF_SAS};
use super::*;

fn try_read(bytes: &[u8]) -> Result<Table> {
    select(bytes, &ReadOptions::default())?.read()
}

fn place_of(bytes: &[u8], sought: &[u8]) -> usize {
    bytes.windows(sought.len()).position(|found| found == sought).unwrap()
}

/// A stored file with other bytes at some place.
fn patched(name: &str, place: impl Fn(&[u8]) -> usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = stored(name);
    let at = place(&bytes);
    bytes[at..][..patch.len()].copy_from_slice(patch);
    bytes
}

#[test]
fn a_file_cut_short_is_refused() {
    for name in LABELLED.into_iter().chain(OF_SAS) {
        let whole = stored(name);
        // The last bytes of a packed SPSS file only mark its end.
        for length in (32..whole.len() - 8).rev().step_by(23) {
            let Err(Error::Input(message)) = try_read(&whole[..length]) else {
                panic!("{name} is not refused at {length} bytes")
            };
            let is_told = message.contains("damaged or cut short") || message.contains("no rows");
            assert!(is_told, "{name} at {length} bytes: {message}");
        }
    }
}

/// These formats have no checksums, so a changed value may well be read.
#[test]
fn a_corrupted_file_is_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in LABELLED.into_iter().chain(OF_SAS) {
        let whole = stored(name);
        let filled = Vec::from_iter((0..whole.len()).filter(|&at| whole[at] != 0));
        for _ in 0..200 {
            let mut bytes = whole.clone();
            let at = (filled[random.usize(..filled.len())] + random.usize(..4)).min(bytes.len() - 1);
            bytes[at] = [0, 0x7f, 0xff, random.u8(..)][random.usize(..4)];
            let outcome = try_read(&bytes);
            assert!(matches!(outcome, Ok(_) | Err(Error::Input(_))), "{name} at {at}: {outcome:?}");
        }
    }
}

#[test]
fn stated_sizes_are_checked_on_opening() {
    let after = |tag: &'static [u8]| move |bytes: &[u8]| place_of(bytes, tag) + tag.len();
    let huge = &0x7fff_ffff_u32.to_le_bytes();
    for (bytes, refusal) in [
        (patched("trial-119.dta", after(b"<K>"), &20_001_u32.to_be_bytes()), "20000 columns"),
        (patched("trial-118.dta", after(b"<N>"), &[0xff; 8]), "cut short"),
        (patched("trial-118.dta", after(b"<lbl>"), huge), "cut short"),
        (patched("trial-118.dta", |bytes| after(b"GSO")(bytes) + 13, huge), "cut short"),
        (patched("trial.zsav", |bytes| bytes.len() - 8, huge), "unpacks to more"),
        (patched("trial.sav", |_| 64, &[0, 0, 0, 2]), "big-endian"),
    ] {
        assert_refused(TableFile::from_reader("t", bytes.as_slice(), &ReadOptions::default()), &[refusal]);
    }
}

#[test]
fn a_wrong_number_of_rows_is_refused() {
    for stated in [4_u32, 6] {
        let bytes = patched("trial.sav", |_| 80, &stated.to_le_bytes());
        assert_refused(try_read(&bytes), &["SPSS", &format!("5 rows but says {stated}")]);
    }
}

#[test]
fn a_transport_file_holds_one_table_of_whole_rows() {
    let whole = stored("trial-5.xpt");
    assert_refused(try_read(&whole[..whole.len() - 80]), &["its last row is not whole"]);
    let member = &whole[place_of(&whole, b"HEADER RECORD*******MEMBER")..];
    assert_refused(try_read(&[&whole, member].concat()), &["several tables"]);
}

#[test]
fn a_gzipped_one_is_to_be_unpacked() {
    assert_refused(try_read(&gzip(&stored("trial.sav"))), &["SPSS", "gzip: unpack it"]);
}

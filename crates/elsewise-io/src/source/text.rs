//! Bytes to UTF-8: gzip, and the encoding.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use elsewise::{Notes, Result};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::encodings::{DETECTOR_BYTES, guessed_encoding, named_encoding};
use super::{foreign, rewound, unreadable};
use crate::limits;
use crate::message::refuse;

const BLOCK: usize = 1 << 16;

/// A text file, perhaps gzipped, in a known encoding.
pub(super) struct Text {
    file: File,
    gzip: bool,
    pub encoding: &'static Encoding,
}

impl Text {
    pub fn open(file: File, gzip: bool, label: Option<&str>, notes: &mut Notes) -> Result<Self> {
        let mut text = Self { file, gzip, encoding: UTF_8 };
        let found = text.inspect(label.is_none())?;
        text.encoding = label.map_or(Ok(found), named_encoding)?;
        if label.is_none() && found != UTF_8 {
            notes.add(guessed_encoding(found));
        }
        Ok(text)
    }

    /// The text from its start, as UTF-8. Faults in a UTF-8 file pass through, to be told with their line.
    pub fn reader(&self) -> Result<impl BufRead> {
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(Some(self.encoding).filter(|&encoding| encoding != UTF_8));
        builder.utf8_passthru(true).strip_bom(true).bom_override(true);
        Ok(BufReader::with_capacity(BLOCK, builder.build(self.bytes()?)))
    }

    fn bytes(&self) -> Result<Box<dyn Read>> {
        let file = rewound(&self.file)?;
        Ok(if self.gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
    }

    /// Goes through the whole file, since its only accent may be in the last row, and holds it to the limit
    /// on unpacking. Returns the likeliest encoding.
    fn inspect(&self, expect_text: bool) -> Result<&'static Encoding> {
        let mut bytes = BufReader::new(self.bytes()?);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let (mut block, mut unpacked, mut detected) = (Vec::new(), 0, 0);
        let (mut unicode, mut unbroken) = (None, 0);
        while read_block(&mut bytes, &mut block)? {
            if unpacked == 0 {
                foreign::check(&block)?;
                unicode = Encoding::for_bom(&block).map(|(encoding, _)| encoding);
                if expect_text && unicode.is_none() {
                    check_is_text(&block)?;
                }
            }
            unpacked += block.len() as u64;
            unbroken =
                if memchr::memchr2(b'\n', b'\r', &block).is_some() { 0 } else { unbroken + block.len() };
            // Even in UTF-16 such a row is past its limit, so no scan will get further, and the first will say why.
            if unbroken > 3 * limits::ROW_BYTES {
                break;
            }
            if self.gzip {
                limits::check_unpacked(unpacked, (&self.file).stream_position().map_err(unreadable)?)?;
            }
            if unicode.is_none() && detected < DETECTOR_BYTES && str::from_utf8(&block).is_err() {
                detector.feed(&block, false);
                detected += block.len();
            }
        }
        Ok(unicode
            .unwrap_or_else(|| if detected == 0 { UTF_8 } else { detector.guess(None, Utf8Detection::Deny) }))
    }
}

/// Reads a block that ends on an ASCII byte, so that no letter is cut in two. False at the end.
fn read_block(bytes: &mut impl BufRead, block: &mut Vec<u8>) -> Result<bool> {
    block.clear();
    let mut wanted = BLOCK as u64;
    while bytes.take(wanted).read_to_end(block).map_err(unreadable)? > 0
        && block.last().is_some_and(|last| !last.is_ascii())
        && block.len() <= BLOCK + limits::CELL_BYTES
    {
        wanted = 1;
    }
    Ok(!block.is_empty())
}

/// For the start of a file whose encoding neither the caller nor a byte-order mark names.
fn check_is_text(block: &[u8]) -> Result<()> {
    // In UTF-16 every delimiter and line end has a zero byte. The detector would take it for another encoding.
    if block.contains(&0) {
        refuse!(
            "it has zero bytes, so it is not a table unless its encoding is named: give --encoding utf-16le \
             or utf-16be for UTF-16 with no byte-order mark, or utf-8 for cells that are padded with them"
        );
    }
    if is_binary(block) {
        refuse!("it is not a table: give CSV or TSV (plain or gzipped), xlsx or Parquet");
    }
    Ok(())
}

fn is_binary(block: &[u8]) -> bool {
    let controls = block.iter().filter(|byte| matches!(byte, 1..=8 | 14..=25)).count();
    controls > 2 + block.len() / 50
}

//! A file or a stream in Arrow's own format, also called Feather.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_ipc::{root_as_footer, root_as_message};
use arrow_schema::SchemaRef;
use elsewise::Result;

use super::Batches;
use crate::limits;
use crate::source::{guarded, rewound};

pub(super) const FORMAT: &str = "Arrow";
/// What each message starts with, and so a stream too.
pub(super) const MARKER: [u8; 4] = [0xff; 4];

type Fault = Box<dyn std::error::Error>;

pub(super) struct Feather {
    file: File,
    is_a_stream: bool,
    pub schema: SchemaRef,
    pub rows: u64,
}

impl Feather {
    pub fn open(file: File, is_a_stream: bool) -> Result<Self> {
        let mut sizes = Sizes { file: rewound(&file)?, rows: 0, unpacked: 0 };
        let packed = guarded(FORMAT, || if is_a_stream { sizes.of_a_stream() } else { sizes.of_a_file() })?;
        limits::check_unpacked(sizes.unpacked, packed)?;
        let schema = batches(&file, is_a_stream, None)?.schema();
        limits::check_columns(schema.fields().len())?;
        Ok(Self { file, is_a_stream, schema, rows: sizes.rows })
    }

    pub fn batches(self, columns: &[usize]) -> Result<Batches> {
        batches(&self.file, self.is_a_stream, Some(columns.to_vec()))
    }
}

fn batches(file: &File, is_a_stream: bool, columns: Option<Vec<usize>>) -> Result<Batches> {
    let file = BufReader::new(rewound(file)?);
    Ok(match is_a_stream {
        true => Box::new(guarded(FORMAT, || StreamReader::try_new(file, columns))?),
        false => Box::new(guarded(FORMAT, || FileReader::try_new(file, columns))?),
    })
}

/// What a file's messages say of their sizes. The Arrow reader unpacks a whole batch at once, without asking.
struct Sizes {
    file: File,
    rows: u64,
    unpacked: u64,
}

impl Sizes {
    /// Each of these gives the length of the file.
    fn of_a_file(&mut self) -> std::result::Result<u64, Fault> {
        let length = self.file.metadata()?.len();
        let end = length.checked_sub(10).ok_or("it has no footer")?;
        let footer_length = read_footer_length(self.word(end)?)? as u64;
        let footer = self.bytes(end.checked_sub(footer_length).ok_or("it has no footer")?, footer_length)?;
        let footer = root_as_footer(&footer).map_err(|_| "its footer cannot be read")?;
        let mut read = 0;
        for block in footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten() {
            let start = u64::try_from(block.offset())?;
            let body = u64::try_from(block.bodyLength())?;
            let (_, next) = self.add_message(start, Some(start + u64::try_from(block.metaDataLength())?))?;
            read += body.max(next - start);
            if read > length {
                return Err("its batches are longer than itself".into());
            }
        }
        Ok(length)
    }

    fn of_a_stream(&mut self) -> std::result::Result<u64, Fault> {
        let (length, mut start) = (self.file.metadata()?.len(), 0);
        // A stream may end with or without an empty message.
        while start != length
            && let (false, next) = self.add_message(start, None)?
        {
            start = next;
        }
        Ok(length)
    }

    /// Whether the message is empty, and where the next one starts.
    fn add_message(&mut self, start: u64, body: Option<u64>) -> std::result::Result<(bool, u64), Fault> {
        let start = start + if self.word(start)? == MARKER { 4 } else { 0 };
        let length = u32::from_le_bytes(self.word(start)?).into();
        if length == 0 {
            return Ok((true, start));
        }
        let (header, body) = (self.bytes(start + 4, length)?, body.unwrap_or(start + 4 + length));
        let message = root_as_message(&header).map_err(|_| "a batch's header cannot be read")?;
        let rows = message.header_as_record_batch();
        self.rows = self.rows.saturating_add(rows.map_or(0, |batch| batch.length().unsigned_abs()));
        let batch = rows.or_else(|| message.header_as_dictionary_batch()?.data());
        let buffers = batch.filter(|batch| batch.compression().is_some()).and_then(|batch| batch.buffers());
        for buffer in buffers.into_iter().flatten().filter(|buffer| buffer.length() >= 8) {
            // A packed buffer starts with its unpacked size, or with -1 if it was left as it is.
            let size = i64::from_le_bytes(self.word(body.saturating_add(buffer.offset().try_into()?))?);
            self.unpacked = self.unpacked.saturating_add(size.try_into().unwrap_or(0));
        }
        Ok((false, body.saturating_add(message.bodyLength().try_into()?)))
    }

    fn word<const BYTES: usize>(&mut self, at: u64) -> io::Result<[u8; BYTES]> {
        let mut word = [0; BYTES];
        self.file.seek(SeekFrom::Start(at))?;
        self.file.read_exact(&mut word).map(|()| word)
    }

    fn bytes(&mut self, at: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.seek(SeekFrom::Start(at))?;
        (&mut self.file).take(length).read_to_end(&mut bytes).map(|_| bytes)
    }
}

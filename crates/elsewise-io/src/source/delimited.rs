//! CSV and TSV: which character parts the cells, and rows split by it with their quotes checked.

use std::collections::BTreeMap;
use std::io::BufRead;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use elsewise::{Notes, Result};
use encoding_rs::UTF_8;

use super::text::Text;
use super::{Row, Visitor, sample, unreadable};
use crate::limits::{self, CELL_BYTES, COLUMNS, MIB, ROW_BYTES};
use crate::message::guess;
use crate::message::{quoted, refuse};
use crate::options::ReadOptions;

/// The least likely to be part of a value comes last, and wins a tie.
const CANDIDATES: [u8; 4] = [b',', b'|', b';', b'\t'];

pub(crate) struct Delimited {
    text: Text,
    pub delimiter: u8,
    /// Whether the first line is a spreadsheet's `sep=;`.
    declared: bool,
}

impl Delimited {
    pub(super) fn open(text: Text, options: &ReadOptions, notes: &mut Notes) -> Result<Self> {
        let declared = declared_delimiter(&text)?;
        let mut table = Self { text, delimiter: b',', declared: declared.is_some() };
        table.delimiter = match options.delimiter.or(declared) {
            Some(byte) if !byte.is_ascii() || matches!(byte, b'"' | b'\r' | b'\n') => {
                refuse!("{} cannot be the delimiter", quoted(&char::from(byte).to_string()))
            }
            Some(byte) => byte,
            None => {
                let found = table.guess_delimiter(options.header_line.unwrap_or(1));
                if found != b',' {
                    let shown = quoted(&char::from(found).to_string());
                    notes.add(guess(format!("cells are split at {shown} (--delimiter says otherwise)")));
                }
                found
            }
        };
        Ok(table)
    }

    pub(super) fn scan(&self, visit: &mut Visitor) -> Result<()> {
        self.scan_with(self.delimiter, visit)
    }

    /// The delimiter that cuts the most rows into one and the same number of cells.
    fn guess_delimiter(&self, from_line: usize) -> u8 {
        let mut best = (b',', 0);
        for delimiter in CANDIDATES {
            // A fault only ends the sample: the delimiter that wins will meet it again, and tell it.
            let (rows, _) = sample(from_line, |visit| self.scan_with(delimiter, visit));
            let mut by_width = BTreeMap::<usize, (usize, &Row)>::new();
            for row in rows.iter().filter(|row| row.width() > 1) {
                by_width.entry(row.width()).or_insert((0, row)).0 += 1;
            }
            // If the header is not cut as the rows are, the cuts are decimal commas or lists inside cells.
            let has_header =
                |first: &Row| first.line == rows[0].line || !first.filled().any(|cell| cell.is_numeric());
            let agreeing =
                by_width.values().map(|&(count, first)| if has_header(first) { 2 * count } else { count });
            if let Some(score) = agreeing.max().filter(|&score| score >= best.1) {
                best = (delimiter, score);
            }
        }
        if best.1 == 0 && self.is_split_by_spaces(from_line) { b' ' } else { best.0 }
    }

    /// As R's `write.table` does by default, perhaps with row names. Text with spaces in a single column is seldom so even.
    fn is_split_by_spaces(&self, from_line: usize) -> bool {
        let (rows, _) = sample(from_line, |visit| self.scan_with(b' ', visit));
        let [header, first, ..] = &rows[..] else { return false };
        header.width() > 1
            && (header.width()..=header.width() + 1).contains(&first.width())
            && first.filled().filter(|cell| cell.is_numeric()).count() > 1
            && rows[1..].iter().all(|row| row.width() == first.width())
    }

    fn scan_with(&self, delimiter: u8, visit: &mut Visitor) -> Result<()> {
        let mut input = self.text.reader()?;
        let mut splitter = Splitter::new(delimiter);
        let (mut raw, mut row, mut lines) = (Vec::new(), Row::default(), Lines::default());
        while splitter.read(&mut input, &mut raw, lines.passed + 1)? {
            let blank_lines = raw.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            lines.pass(&raw[..blank_lines]);
            let line = lines.passed + 1;
            lines.pass(&raw[blank_lines..]);
            if memchr::memchr(b'"', &raw).is_some() {
                if let Some(tight) = without_padding_before_quotes(&raw[blank_lines..], delimiter) {
                    splitter.read(&mut tight.as_slice(), &mut raw, line)?;
                }
                splitter.check_quotes(&raw, line)?;
            }
            if self.declared && line == 1 {
                continue;
            }
            row.start(line);
            for field in splitter.fields() {
                match str::from_utf8(field) {
                    Ok(field) if self.text.encoding == UTF_8 || !field.contains('\u{fffd}') => {
                        row.push_field(field)?
                    }
                    _ => refuse!(
                        "line {line} is not {} text: name the file's encoding with --encoding",
                        self.text.encoding.name()
                    ),
                }
            }
            if visit(&mut row)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn declared_delimiter(text: &Text) -> Result<Option<u8>> {
    let mut start = Vec::new();
    std::io::Read::take(text.reader()?, 16).read_until(b'\n', &mut start).map_err(unreadable)?;
    let start = start.strip_prefix(b"\"").unwrap_or(&start);
    Ok(match start.split_at_checked(4) {
        Some((key, [delimiter, ..])) if key.eq_ignore_ascii_case(b"sep=") => Some(*delimiter),
        _ => None,
    })
}

/// Counts lines as editors do, whichever way they end.
#[derive(Default)]
struct Lines {
    passed: usize,
    after_return: bool,
}

impl Lines {
    fn pass(&mut self, bytes: &[u8]) {
        for at in memchr::memchr2_iter(b'\r', b'\n', bytes) {
            let after_return = if at == 0 { self.after_return } else { bytes[at - 1] == b'\r' };
            self.passed += usize::from(bytes[at] == b'\r' || !after_return);
        }
        self.after_return = bytes.last().map_or(self.after_return, |&last| last == b'\r');
    }
}

/// `csv-core` with bounded buffers. Unlike `csv`, it lets a row be refused before it is held in memory.
struct Splitter {
    reader: Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    width: usize,
}

impl Splitter {
    fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self { reader, bytes: vec![0; 1024], ends: vec![0; 64], width: 0 }
    }

    /// Splits the next row, and keeps it in `raw` as it was written. False at the end.
    fn read(&mut self, input: &mut impl BufRead, raw: &mut Vec<u8>, line: usize) -> Result<bool> {
        let mut filled = 0;
        self.width = 0;
        raw.clear();
        loop {
            let ahead = input.fill_buf().map_err(unreadable)?;
            let (state, taken, written, ended) =
                self.reader.read_record(ahead, &mut self.bytes[filled..], &mut self.ends[self.width..]);
            raw.extend_from_slice(&ahead[..taken]);
            input.consume(taken);
            filled += written;
            self.width += ended;
            limits::check_columns(self.width)?;
            if raw.len() > ROW_BYTES {
                refuse!(
                    "line {line}: past the limits of {} MiB a cell and {} MiB a row: is a quote left open?",
                    CELL_BYTES / MIB,
                    ROW_BYTES / MIB
                );
            }
            match state {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.bytes.resize(2 * filled, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize((2 * self.width).min(COLUMNS + 1), 0),
                ReadRecordResult::Record => return Ok(true),
                ReadRecordResult::End => return Ok(false),
            }
        }
    }

    fn fields(&self) -> impl Iterator<Item = &[u8]> {
        self.ends[..self.width]
            .iter()
            .scan(0, |start, &end| Some(&self.bytes[std::mem::replace(start, end)..end]))
    }

    /// `csv-core` never fails: a quote left open swallows the rows up to the next quote. So a cell that spans
    /// lines must stand in the file as a writer would have quoted it.
    fn check_quotes(&self, mut raw: &[u8], line: usize) -> Result<()> {
        for field in self.fields().filter(|field| memchr::memchr2(b'\r', b'\n', field).is_some()) {
            let pieces: Vec<&[u8]> = field.trim_ascii_end().split(|&byte| byte == b'"').collect();
            let opening = [b"\"".as_slice(), &pieces.join(b"\"\"".as_slice())].concat();
            let mut rests = memchr::memmem::find_iter(raw, &opening).map(|at| &raw[at + opening.len()..]);
            let Some(rest) = rests.find_map(|rest| rest.trim_ascii_start().strip_prefix(b"\"")) else {
                let start = quoted(&String::from_utf8_lossy(field));
                refuse!("line {line}: the quote before {start} is never closed: close it or remove it");
            };
            raw = rest;
        }
        Ok(())
    }
}

/// `1, "a, b"` as `1,"a, b"`, since a quote counts only at the very start of a cell. None if nothing changes.
fn without_padding_before_quotes(raw: &[u8], delimiter: u8) -> Option<Vec<u8>> {
    memchr::memmem::find(raw, b" \"").filter(|_| delimiter != b' ')?;
    let mut tight = Vec::with_capacity(raw.len());
    let (mut cell_start, mut is_quoted, mut inside) = (0, false, false);
    for &byte in raw {
        if byte == b'"' && !is_quoted && tight[cell_start..].iter().rev().all(|&before| before == b' ') {
            tight.truncate(cell_start);
            is_quoted = true;
        }
        tight.push(byte);
        if byte == b'"' && is_quoted {
            inside = !inside;
        } else if byte == delimiter && !inside {
            (cell_start, is_quoted) = (tight.len(), false);
        }
    }
    (tight.len() < raw.len()).then_some(tight)
}

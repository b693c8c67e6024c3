//! SAS's transport files, `.xpt`.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use elsewise::{Notes, Result};
use encoding_rs::Encoding;
use sas_xport::sas::SasVariableType;
use sas_xport::sas::xport::{XportDataset, XportReader, XportValue, XportVariable};

use super::encoding::{BYTE_FOR_BYTE, Sample, decoded};
use super::variable::{Scale, Variable};
use super::{Contents, Records};
use crate::cell::Cell;
use crate::limits;
use crate::message::{damaged, refuse};
use crate::source::encodings::named_encoding;
use crate::source::{Row, Visitor, guarded, rewound};

pub(super) const FORMAT: &str = "SAS transport";
/// A file is a whole number of cards of this length.
const CARD: usize = 80;

/// SAS's usual formats of moments, dates and times.
const FORMATS: &[(Scale, &[&str])] = &[
    (
        Scale::SECONDS_SINCE_1960,
        &[
            "DATETIME", "DATEAMPM", "DTDATE", "DTMONYY", "DTWKDATX", "DTYEAR", "DTYYQC", "MDYAMPM", "NLDATM",
            "E8601DT", "E8601DN", "E8601DX", "E8601DZ", "B8601DT", "B8601DN", "B8601DX", "B8601DZ",
            "IS8601DT", "IS8601DN", "IS8601DZ",
        ],
    ),
    (
        Scale::DAYS_SINCE_1960,
        &[
            "DATE", "DDMMYY", "MMDDYY", "YYMMDD", "YYMM", "MMYY", "MONYY", "YYMON", "YYQ", "WEEKDATE",
            "WEEKDATX", "WORDDATE", "WORDDATX", "JULIAN", "NLDATE", "E8601DA", "B8601DA", "IS8601DA",
        ],
    ),
    (Scale::SECONDS_OF_A_DAY, &["TIME", "TIMEAMPM", "TOD", "HHMM", "MMSS", "E8601TM", "B8601TM", "IS8601TM"]),
];

type Reader = XportDataset<BufReader<File>>;

struct Transport {
    file: File,
    encoding: &'static Encoding,
}

pub(super) fn open(file: &File, told: Option<&str>, notes: &mut Notes) -> Result<Contents> {
    let (rows, sample) = inspect(file)?;
    let encoding = told.map_or_else(|| Ok(sample.likeliest(notes)), named_encoding)?;
    let variables = at_the_rows(file, encoding)?.schema().variables().iter().map(described).collect();
    Ok(Contents {
        variables,
        rows: Some(rows),
        records: Box::new(Transport { file: rewound(file)?, encoding }),
    })
}

fn at_the_rows(file: &File, encoding: &'static Encoding) -> Result<Reader> {
    let file = rewound(file)?;
    let first = decoded(FORMAT, encoding, || {
        XportReader::options().encoding(encoding).from_file(file)?.next_dataset()
    })?;
    first.ok_or_else(|| damaged(FORMAT, "it holds no table"))
}

/// Goes through the whole file, which states neither its encoding nor, as a rule, its number of rows.
fn inspect(file: &File) -> Result<(u64, Sample)> {
    let mut reader = at_the_rows(file, BYTE_FOR_BYTE)?;
    limits::check_columns(reader.schema().variables().len())?;
    let (mut sample, mut text_columns, mut row_bytes) = (Sample::default(), Vec::new(), 0);
    for (position, variable) in reader.schema().variables().iter().enumerate() {
        sample.add(variable.full_name());
        sample.add(variable.full_label());
        text_columns.extend((variable.value_type() == SasVariableType::Character).then_some(position));
        row_bytes += u64::from(variable.value_length());
    }
    if row_bytes == 0 {
        return Err(damaged(FORMAT, "its rows have no length"));
    }
    while let Some(record) = guarded(FORMAT, || reader.next_lazy_record())? {
        for &position in &text_columns {
            if let Some(XportValue::Character(text)) = guarded(FORMAT, || record.get(position).transpose())? {
                sample.add(&text);
            }
        }
    }
    let rows = reader.record_number() as u64;
    if guarded(FORMAT, || reader.next_dataset())?.is_some() {
        refuse!("the {FORMAT} file holds several tables: export one of them alone");
    }
    let cards = BufReader::new(rewound(file)?);
    if !guarded(FORMAT, || ends_in_padding(cards, rows * row_bytes))? {
        return Err(damaged(FORMAT, "its last row is not whole"));
    }
    Ok((rows, sample))
}

/// The library passes over a row that is cut short.
fn ends_in_padding(mut cards: BufReader<File>, data_bytes: u64) -> io::Result<bool> {
    let mut card = [0; CARD];
    while !card.starts_with(b"HEADER RECORD*******OBS") {
        cards.read_exact(&mut card)?;
    }
    let end = cards.stream_position()? + data_bytes;
    let mut rest = Vec::new();
    cards.seek(SeekFrom::Start(end))?;
    cards.read_to_end(&mut rest)?;
    let fills_a_card = (end + rest.len() as u64).is_multiple_of(CARD as u64);
    Ok(fills_a_card && rest.iter().all(|&byte| byte == b' '))
}

fn described(variable: &XportVariable) -> Variable {
    let format = variable.full_format().to_ascii_uppercase();
    // A letter may follow for the mark between day and month, and then a width.
    let is_named = |name: &&str| {
        let rest = format
            .strip_prefix(name)
            .map(|rest| rest.strip_prefix(['B', 'C', 'D', 'N', 'P', 'S']).unwrap_or(rest));
        rest.is_some_and(|width| width.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
    };
    let known = FORMATS.iter().find(|(_, names)| names.iter().any(is_named));
    let scale = known.map_or(Scale::Plain, |&(scale, _)| scale);
    Variable {
        name: variable.full_name().into(),
        label: variable.full_label().into(),
        scale,
        ..Variable::default()
    }
}

impl Records for Transport {
    fn scan(&self, wanted: &[usize], visit: &mut Visitor) -> Result<()> {
        let mut reader = at_the_rows(&self.file, self.encoding)?;
        let mut row = Row::default();
        for line in 1.. {
            let Some(record) = guarded(FORMAT, || reader.next_lazy_record())? else { break };
            row.start(line);
            for (at, &position) in wanted.iter().enumerate() {
                match decoded(FORMAT, self.encoding, || record.get(position).transpose())? {
                    Some(XportValue::Character(text)) => row.set(at, Cell::Text(&text)),
                    Some(XportValue::Number(number)) => row.set(at, Cell::Number(number)),
                    None => row.set(at, Cell::Empty),
                }?;
                row.check_size()?;
            }
            if visit(&mut row)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

//! Whether the parts of a Stata file fit in it. The library takes as much memory as each says that it needs.

use std::error::Error;
use std::fs::File;
use std::io::{BufReader, Read, Seek};

use dta::stata::dta::byte_order::ByteOrder;
use dta::stata::dta::header::Header;
use dta::stata::dta::release::Release;
use dta::stata::dta::schema::Schema;
use dta::stata::dta::variable_type::VariableType;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ENDS_EARLY: &str = "it ends before its last part does";

/// The `file` must be at the end of its schema.
pub(super) fn check(mut file: &File, header: &Header, schema: &Schema) -> Result<()> {
    let row_bytes: usize = schema.variables().iter().map(|variable| width(variable.variable_type())).sum();
    if row_bytes == 0 && header.observation_count() > 0 {
        return Err("its rows have no length".into());
    }
    let data_bytes = header.observation_count().saturating_mul(row_bytes as u64);
    let left = file.metadata()?.len().saturating_sub(file.stream_position()?);
    let mut walk = Walk { file: BufReader::new(file), left, order: header.byte_order() };
    // A long string starts with its place and type, and a set of labels with its name and padding.
    match header.release() {
        Release::V117 => walk.tagged(data_bytes, 9, 36),
        Release::V118 | Release::V119 => walk.tagged(data_bytes, 13, 132),
        _ => walk.untagged(data_bytes, 36),
    }
}

fn width(stored: VariableType) -> usize {
    match stored {
        VariableType::Byte => 1,
        VariableType::Int => 2,
        VariableType::Long | VariableType::Float => 4,
        VariableType::Double | VariableType::LongString => 8,
        VariableType::FixedString(bytes) => bytes.into(),
    }
}

struct Walk<'a> {
    file: BufReader<&'a File>,
    /// The bytes from here to the end.
    left: u64,
    order: ByteOrder,
}

impl Walk<'_> {
    fn tagged(&mut self, data_bytes: u64, string_heading: u64, labels_heading: u64) -> Result<()> {
        self.expect(b"<characteristics>")?;
        while self.finds(b"<ch>")? {
            self.skip_counted(0)?;
            self.expect(b"</ch>")?;
        }
        self.expect(b"</characteristics><data>")?;
        self.skip(data_bytes)?;
        self.expect(b"</data><strls>")?;
        while self.finds(b"GSO")? {
            self.skip(string_heading)?;
            self.skip_counted(0)?;
        }
        self.expect(b"</strls><value_labels>")?;
        while self.finds(b"<lbl>")? {
            self.skip_counted(labels_heading)?;
            self.expect(b"</lbl>")?;
        }
        self.expect(b"</value_labels></stata_dta>")
    }

    fn untagged(&mut self, data_bytes: u64, labels_heading: u64) -> Result<()> {
        while !self.finds(&[0; 5])? {
            self.skip(1)?;
            self.skip_counted(0)?;
        }
        self.skip(data_bytes)?;
        while self.left > 0 {
            self.skip_counted(labels_heading)?;
        }
        Ok(())
    }

    fn read<const BYTES: usize>(&mut self) -> Result<[u8; BYTES]> {
        self.left = self.left.checked_sub(BYTES as u64).ok_or(ENDS_EARLY)?;
        let mut bytes = [0; BYTES];
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Passes a tag, if it is next.
    fn finds<const BYTES: usize>(&mut self, tag: &[u8; BYTES]) -> Result<bool> {
        let is_next = self.read()? == *tag;
        if !is_next {
            self.file.seek_relative(-(BYTES as i64))?;
            self.left += BYTES as u64;
        }
        Ok(is_next)
    }

    fn expect<const BYTES: usize>(&mut self, tag: &[u8; BYTES]) -> Result<()> {
        if self.finds(tag)? { Ok(()) } else { Err("a part is not as long as it says".into()) }
    }

    fn skip(&mut self, bytes: u64) -> Result<()> {
        self.left = self.left.checked_sub(bytes).ok_or(ENDS_EARLY)?;
        Ok(self.file.seek_relative(bytes.try_into()?)?)
    }

    /// Passes a length, a heading that it does not count, and as many bytes as it says.
    fn skip_counted(&mut self, heading: u64) -> Result<()> {
        let length = match self.order {
            ByteOrder::BigEndian => u32::from_be_bytes(self.read()?),
            ByteOrder::LittleEndian => u32::from_le_bytes(self.read()?),
        };
        self.skip(heading + u64::from(length))
    }
}

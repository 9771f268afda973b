//! Reads a file one line at a time, so that memory does not grow with the file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use belay_model::Problem;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// A longer line comes in pieces, none of which parses.
const LONGEST_LINE: u64 = 128 << 20;

pub struct Lines {
    reader: BufReader<Box<dyn Read + Send>>,
    line: Vec<u8>,
}

impl Lines {
    pub fn open(path: &Path, offset: u64) -> io::Result<Self> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        Ok(Self { reader: BufReader::with_capacity(32 << 10, Box::new(text)), line: Vec::new() })
    }

    /// The next line, with its line end.
    pub fn next(&mut self) -> io::Result<Option<&[u8]>> {
        self.line.clear();
        let length = self.reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line)?;
        Ok((length > 0).then_some(&self.line))
    }
}

pub fn unreadable(path: &Path, error: io::Error) -> Problem {
    Problem::unavailable(format!("could not read {}: {error}", path.display()), "check the file and its permissions")
}

//! Reading the text files that people write by hand.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result};

/// Reads a map, list or response file. A byte-order mark is honoured and removed; without one,
/// the bytes stay as they are, since names need not be UTF-8.
pub fn read_text_file(path: &Path) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    let decode =
        |file| DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    match File::open(path).and_then(|file| decode(file).read_to_end(&mut text)) {
        Ok(_) => Ok(text),
        Err(cause) => Err(Error::File { path: path.to_owned(), cause }),
    }
}

/// The words of a response file, quoted as for a POSIX shell. `None` if a quotation stays open.
pub fn split_words(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    shlex::bytes::split(&with_unix_line_ends(text))
}

/// Turns the line ends of Windows and of the old Mac OS into plain ones.
fn with_unix_line_ends(text: &[u8]) -> Vec<u8> {
    text.replace("\r\n", "\n").replace("\r", "\n")
}

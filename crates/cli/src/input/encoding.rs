//! `--encoding`, for files that are neither UTF-8 nor marked.

use std::borrow::Cow;

use clap::Args;
use contract::encoding::{self, Encoding};
use contract::problem::failure;
use contract::{Problem, problem_id};

#[derive(Args, Clone, Copy, Default)]
pub struct FileEncoding {
    /// The encoding of files without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding::named)]
    encoding: Option<&'static Encoding>,
}

impl FileEncoding {
    pub fn named(self) -> Option<&'static Encoding> {
        self.encoding
    }

    /// Makes the bytes what every reader takes. Only those in the named encoding change, to UTF-8.
    pub fn convert(self, bytes: &mut Vec<u8>) -> Result<(), Problem> {
        let is_marked = Encoding::for_bom(bytes).is_some();
        if let Some(named) = self.encoding.filter(|_| !is_marked)
            && let decoded @ (Ok(Cow::Owned(_)) | Err(_)) = encoding::to_text_from(bytes, named)
        {
            refuse_utf8(bytes, named)?;
            *bytes = decoded?.into_owned().into_bytes();
        }
        Ok(())
    }

    /// For a file that the user did not name, such as an earlier version. Its reader reports bad bytes.
    pub fn converted_if_it_fits(self, mut bytes: Vec<u8>) -> Vec<u8> {
        let _ = self.convert(&mut bytes);
        bytes
    }

    /// `None` unless the file is a contract.
    pub fn contract_id(self, bytes: Vec<u8>) -> Option<String> {
        let document = contract::read(&self.converted_if_it_fits(bytes)).ok()?;
        Some(document.contract.id)
    }
}

/// The flag covers every input, and would turn one in UTF-8 into other text without an error.
fn refuse_utf8(bytes: &[u8], named: &'static Encoding) -> Result<(), Problem> {
    // UTF-16 and ISO-2022-JP can be valid UTF-8 too, with these in them.
    const CONTROLS: [char; 2] = ['\0', '\x1b'];
    let name = named.name();
    let message = if let Some(at) = encoding::misread_letter(bytes, named) {
        let line = bytes[..at].split(|byte| *byte == b'\n').count();
        format!("line {line} is UTF-8, not {name}")
    } else if str::from_utf8(bytes).is_ok_and(|text| !text.contains(CONTROLS)) {
        format!("the file is UTF-8, not {name}")
    } else {
        return Ok(());
    };
    Err(failure(problem_id::BAD_ENCODING, message)
        .hint("--encoding covers every input; save them all as UTF-8, and leave it out"))
}

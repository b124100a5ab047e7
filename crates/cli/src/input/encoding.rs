//! `--encoding`, for files that are neither UTF-8 nor marked.

use std::borrow::Cow;

use clap::Args;
use contract::Problem;
use contract::encoding::{self, Encoding};

#[derive(Args, Clone, Copy, Default)]
pub struct FileEncoding {
    /// The encoding of files without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding::named)]
    encoding: Option<&'static Encoding>,
}

impl FileEncoding {
    /// The bytes as every reader takes them. Only those in the named encoding change, to UTF-8.
    pub fn convert(self, bytes: Vec<u8>) -> Result<Vec<u8>, Problem> {
        let is_marked = Encoding::for_bom(&bytes).is_some();
        let Some(named) = self.encoding.filter(|_| !is_marked) else {
            return Ok(bytes);
        };
        Ok(match encoding::to_text_from(&bytes, named)? {
            Cow::Borrowed(_) => bytes,
            Cow::Owned(text) => text.into_bytes(),
        })
    }

    /// `None` unless the file is a contract.
    pub fn contract_id(self, bytes: Vec<u8>) -> Option<String> {
        let document = contract::read(&self.convert(bytes).ok()?).ok()?;
        Some(document.contract.id)
    }
}

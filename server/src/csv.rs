//! CSV downloads that a spreadsheet opens safely.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

pub(crate) struct Csv {
    file_name: &'static str,
    text: String,
}

impl Csv {
    pub(crate) fn new(file_name: &'static str, header: &[&str]) -> Self {
        // Without the byte-order mark, Excel misreads everything outside ASCII.
        let text = "\u{feff}".to_owned();
        let mut csv = Self { file_name, text };
        csv.row(header);
        csv
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        let cells: Vec<String> = cells.into_iter().map(|text| cell(text.as_ref())).collect();
        self.text.push_str(&cells.join(","));
        self.text.push_str("\r\n");
    }
}

/// An apostrophe keeps a spreadsheet from running a cell as a formula.
fn cell(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    if text.contains([',', ';', '"', '\t', '\r', '\n']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

impl IntoResponse for Csv {
    fn into_response(self) -> Response {
        let headers = [
            (CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
            (
                CONTENT_DISPOSITION,
                format!("attachment; filename=\"{}\"", self.file_name),
            ),
        ];
        (headers, self.text).into_response()
    }
}

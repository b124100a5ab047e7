//! Which line of a CSV names its columns, where no contract says. A wrong guess would copy a title
//! or a row into the contract, so a file that does not show it is refused.

use contract::LogicalType;

use super::super::csv::{self, Line, guess};
use super::super::location::FileSet;
use super::super::store::Store;
use super::names::{is_usual, may_be_a_person, personal_shape};
use super::personal::{is_among, words};
use crate::{Error, Options};

/// How far below the header another line may be the true one.
const RIVALS: usize = 30;
/// The most that one is taken to fill.
const CELLS_OF_A_TITLE: usize = 3;
/// Words that end a title, and not the name of a column of numbers.
const HEADINGS: &str = "report summary overview export extract statement sheet list figures";

/// The names in all the files' headers. `line` is the user's word on where they are.
pub fn names(
    store: &Store,
    set: &FileSet,
    options: &Options,
    line: Option<u64>,
) -> Result<Vec<String>, Error> {
    let (mut names, mut doubts) = (Vec::<String>::new(), Vec::new());
    for file in &set.files {
        let shown = store.name(&file.path);
        let lines = csv::from_header(store, file, options, line)?;
        let Some((header, rows)) = lines.split_first() else {
            continue;
        };
        let own = Vec::from_iter(header.cells.iter().filter(|own| !own.is_empty()).cloned());
        if let Some(what) = own.iter().find_map(|name| personal_shape(name)) {
            let why = format!("a cell looks like personal data ({what})");
            return Err(no_header(&shown, header, &why));
        }
        match doubt(&shown, header, rows).filter(|_| line.is_none()) {
            Some(error) => doubts.push((own, error)),
            None => own.into_iter().for_each(|name| {
                if !names.contains(&name) {
                    names.push(name);
                }
            }),
        }
    }
    // Another file of the table may have settled it.
    let mut open = doubts.into_iter();
    match open.find(|(own, _)| !own.iter().all(|name| names.contains(name))) {
        Some((_, error)) => Err(error),
        None if names.is_empty() => Err(Error::unclear(
            format!("`{}` has no line that names its columns", set.name),
            "put a line with their names above the rows",
        )),
        None => Ok(names),
    }
}

fn unclear(message: String) -> Error {
    let hint =
        "pass the line of the names as --header-line N; if there is none, put one above the rows";
    Error::unclear(message, hint)
}

fn no_header(file: &str, header: &Line, why: &str) -> Error {
    unclear(format!(
        "line {} of `{file}` does not name its columns: {why}",
        header.number
    ))
}

/// No message quotes a cell.
fn doubt(file: &str, header: &Line, rows: &[Line]) -> Option<Error> {
    let rows = Vec::from_iter(rows.iter().filter(|row| row.cells != header.cells));
    let column = |at: usize| {
        Vec::from_iter(
            rows.iter()
                .map(|row| row.cell(at))
                .filter(|own| !guess::is_missing(own)),
        )
    };
    let is_mostly = |at: usize, fits: fn(&str) -> bool| {
        let cells = column(at);
        let fitting = cells.iter().filter(|own| fits(own)).count();
        fitting > 0 && fitting * 2 >= cells.len()
    };
    let typed = Vec::from_iter((0..header.cells.len()).filter(|at| is_mostly(*at, is_value)));
    // Years may be names, though not of a column of years.
    let has_value = |line: &Line, at: usize| {
        is_value(line.cell(at)) && (!is_year(line.cell(at)) || is_mostly(at, is_year))
    };
    if let Some(at) = typed.iter().find(|at| has_value(header, **at)) {
        let why = format!("its cell {} is a value like those below it", at + 1);
        return Some(no_header(file, header, &why));
    }
    let has_words = |line: &Line| typed.iter().any(|at| !guess::is_missing(line.cell(*at)));
    let is_sure = share_of_usual(header) == 1.0;
    let is_rival = |row: &Line| match typed.is_empty() {
        true => !is_sure && share_of_usual(row) > 0.5,
        false => {
            has_words(row)
                && !typed.iter().any(|at| is_value(row.cell(*at)))
                && (!is_sure || share_of_usual(row) > 0.5)
                && !is_last_of_several(row, &rows)
        }
    };
    if let Some(rival) = rows.iter().take(RIVALS).find(|row| is_rival(row)) {
        return Some(unclear(format!(
            "line {} or line {} of `{file}` may name its columns: the first may be a title, or the second a row of units",
            header.number, rival.number
        )));
    }
    if let Some(why) = sign_of_a_title(header, &typed, |at| !column(at).is_empty()) {
        let number = header.number;
        return Some(unclear(format!(
            "line {number} of `{file}` may be a title and not a header: {why}"
        )));
    }
    // `given_name` above `Ada Lovelace`.
    let stands_out = header.named().all(is_identifier)
        && (0..header.cells.len())
            .map(column)
            .any(|cells| cells.len() > 1 && !cells.into_iter().any(is_identifier));
    let has_a_person = header.named().any(may_be_a_person);
    let why = match has_words(header) {
        true if has_a_person && share_of_usual(header) == 0.0 => {
            "may be a title and not a header: a cell reads like a person's name"
        }
        false if !stands_out && (has_a_person || share_of_usual(header) <= 0.5) => {
            "may be a row and not a header: it is text like the lines below it"
        }
        _ => return None,
    };
    Some(unclear(format!("line {} of `{file}` {why}", header.number)))
}

/// `typed` are the columns of numbers or dates.
fn sign_of_a_title(
    line: &Line,
    typed: &[usize],
    has_values: impl Fn(usize) -> bool,
) -> Option<String> {
    let is_phrase = |cell: &str| cell.contains(char::is_whitespace);
    let is_heading = |at: &usize| {
        let (cell, words) = (line.cell(*at), words(line.cell(*at)));
        is_phrase(cell) && words.last().is_some_and(|last| is_among(last, HEADINGS))
    };
    if let Some(at) = typed.iter().find(|at| is_heading(at)) {
        return Some(format!("its cell {} reads like one", at + 1));
    }
    let named = line.named().count();
    // A table from pandas has no name for its first column.
    let first = usize::from(named > 1 || !line.named().any(is_phrase));
    let is_gap = |at: &usize| line.cell(*at).is_empty() && has_values(*at);
    let gap = (first..line.cells.len()).find(is_gap)?;
    let is_plainly_names = (named > 1 && line.named().all(is_identifier))
        || (named > CELLS_OF_A_TITLE && share_of_usual(line) > 0.5);
    (!is_plainly_names).then(|| format!("its cell {} is empty, and that column is not", gap + 1))
}

/// A footer heads nothing.
fn is_last_of_several(row: &Line, rows: &[&Line]) -> bool {
    rows.len() > 1 && rows.last().is_some_and(|last| last.number == row.number)
}

fn share_of_usual(line: &Line) -> f64 {
    let usual = line.named().filter(|own| is_usual(own)).count();
    usual as f64 / line.named().count().max(1) as f64
}

fn is_value(cell: &str) -> bool {
    let is_code = !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
    // `No` is also short for a number.
    cell != "No" && (is_code || guess::type_of(std::iter::once(cell)) != LogicalType::String)
}

fn is_year(cell: &str) -> bool {
    cell.parse()
        .is_ok_and(|year: u16| (1900..2100).contains(&year))
}

fn is_identifier(cell: &str) -> bool {
    cell.starts_with(char::is_lowercase)
        && cell
            .chars()
            .all(|sign| sign.is_alphanumeric() || sign == '_')
}

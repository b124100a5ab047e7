//! Finding the delimiter and the header, which the contract's names give away.

use std::collections::HashSet;
use std::io;

use super::records::Records;
use crate::connection::position_of;

pub const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// In a file of one column a comma is part of the value, so nothing delimits.
const NO_DELIMITER: u8 = 0x1f;
/// How far down, below a title and notes, the header may be.
const MAX_RECORDS_ABOVE: usize = 30;

pub struct Header {
    pub delimiter: u8,
    /// Whether a space follows each delimiter, as in `a, b, c`.
    pub is_padded: bool,
    pub records_before_data: usize,
    /// Unique, and as the contract spells them where it has them.
    pub names: Vec<String>,
    /// Up to the last column that has a name.
    pub named_width: usize,
}

impl Header {
    pub fn find(text: &str, wanted: &[&str]) -> io::Result<Self> {
        let known: HashSet<_> = wanted.iter().map(|name| squashed(name)).collect();
        let (mut best, mut found) = (None, (DELIMITERS[0], 0, Vec::new()));
        for delimiter in DELIMITERS {
            let mut records = Records::new(text, delimiter);
            let next = || Some(Vec::from_iter(records.next()?.cells().map(str::to_owned)));
            let first = Vec::from_iter(std::iter::from_fn(next).take(MAX_RECORDS_ABOVE));
            for (above, cells) in first.iter().enumerate() {
                let names: HashSet<_> = cells.iter().map(|cell| squashed(cell)).collect();
                let score = (
                    names.intersection(&known).count(),
                    known.is_empty() && heads_the_rest(&first, above),
                    std::cmp::Reverse(above),
                    cells.len(),
                );
                if best.is_none_or(|best| score > best) {
                    (best, found) = (Some(score), (delimiter, above + 1, cells.clone()));
                }
            }
        }
        let (delimiter, records_before_data, cells) = found;
        let is_padded = cells.len() > 1 && cells[1..].iter().all(|cell| cell.starts_with(' '));
        let mut names: Vec<_> = cells.iter().map(|cell| cell.trim().to_owned()).collect();
        let named_width = names
            .iter()
            .rposition(|name| !name.is_empty())
            .map_or(0, |last| last + 1);
        adopt_names(&mut names, wanted)?;
        Ok(Self {
            delimiter: if names.len() == 1 {
                NO_DELIMITER
            } else {
                delimiter
            },
            is_padded,
            records_before_data,
            names,
            named_width,
        })
    }
}

/// Without names to look for, a title is known by its few cells, which the rows do not fit.
fn heads_the_rest(records: &[Vec<String>], at: usize) -> bool {
    let is_filled = |cell: &String| !cell.trim().is_empty();
    let width = |cells: &[String]| cells.iter().rposition(is_filled).map_or(0, |last| last + 1);
    let (own, rows) = (&records[at], &records[at + 1..]);
    let fits = |row: &&Vec<String>| row.len() >= width(own) && width(row) <= own.len();
    let filled = own.iter().filter(|cell| is_filled(cell)).count();
    // A spreadsheet pads each line to the widest, so columns that are empty throughout do not count.
    let is_used = |column: &usize| {
        let mut cells = records[at..].iter().filter_map(|row| row.get(*column));
        cells.any(is_filled)
    };
    let used = (0..own.len()).filter(is_used).count();
    // As in `Sales, by day;;`, whose cells another delimiter has padded.
    let is_padded_by = |delimiter: &u8| {
        let has_it = |row: &&Vec<String>| row.iter().any(|cell| cell.contains(*delimiter as char));
        own.last()
            .is_some_and(|last| last.ends_with(*delimiter as char))
            && rows.iter().filter(has_it).count() * 2 > rows.len()
    };
    own.len() > 1
        && !DELIMITERS.iter().any(is_padded_by)
        // A table from pandas has no name for its first column.
        && (filled * 2 > used || (own.len() == 2 && is_filled(&own[1])))
        && rows.iter().filter(fits).count() * 2 >= rows.len()
        && (at == 0 || rows.first().as_ref().is_some_and(fits))
}

fn adopt_names(names: &mut [String], wanted: &[&str]) -> io::Result<()> {
    for name in wanted {
        let is_free = |other: &String| other == name || !wanted.contains(&other.as_str());
        let free = names
            .iter()
            .map(|other| if is_free(other) { other.as_str() } else { "" });
        let place = position_of(free.clone(), name).or_else(|| {
            free.clone()
                .position(|other| squashed(other) == squashed(name))
        });
        if let Some(place) = place {
            names[place] = (*name).to_owned();
        }
    }
    let mut taken = HashSet::new();
    for (index, name) in names.iter_mut().enumerate() {
        if taken.contains(name) && wanted.contains(&name.as_str()) {
            return Err(io::Error::other(format!("its header has `{name}` twice")));
        }
        while name.is_empty() || !taken.insert(name.clone()) {
            *name = format!("{name}_{}", index + 1);
        }
    }
    Ok(())
}

/// `Order ID` and `order_id` are the same name.
fn squashed(name: &str) -> String {
    let is_filler = |letter: char| letter.is_whitespace() || "_-\"".contains(letter);
    name.to_lowercase().replace(is_filler, "")
}

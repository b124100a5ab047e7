//! Finding the delimiter and the header, which the contract's names give away.

use std::collections::HashSet;
use std::io;

use super::records::Records;
use crate::Wanted;
use crate::connection::position_of;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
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
    pub fn find(text: &str, table: &Wanted) -> io::Result<Self> {
        let wanted: Vec<_> = table.columns.iter().map(|column| column.name).collect();
        let known: HashSet<_> = wanted.iter().map(|name| squashed(name)).collect();
        let (mut best, mut found) = (None, (DELIMITERS[0], 0, Vec::new()));
        for delimiter in DELIMITERS {
            let mut records = Records::new(text, delimiter);
            for above in 0..MAX_RECORDS_ABOVE {
                let Some(record) = records.next() else { break };
                let cells: Vec<_> = record.cells().map(str::to_owned).collect();
                let names: HashSet<_> = cells.iter().map(|cell| squashed(cell)).collect();
                let score = (
                    names.intersection(&known).count(),
                    std::cmp::Reverse(above),
                    cells.len(),
                );
                if best.is_none_or(|best| score > best) {
                    (best, found) = (Some(score), (delimiter, above + 1, cells));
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
        adopt_names(&mut names, &wanted)?;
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

//! Many rows in few statements.

use super::{Parameter, Query, Store};
use crate::Result;

const ROWS_AT_ONCE: usize = 500;

/// One row for [`insert_rows`].
macro_rules! row {
    ($($value:expr),* $(,)?) => {
        vec![$($crate::store::ToParameter::to_parameter(&$value)),*]
    };
}

/// Runs a statement that has `VALUES [rows]` and no other parameter. Without rows it does nothing.
pub(crate) async fn insert_rows(
    store: &mut Store,
    statement: &str,
    mut rows: Vec<Vec<Parameter>>,
) -> Result<()> {
    while !rows.is_empty() {
        let batch = rows.split_off(rows.len().saturating_sub(ROWS_AT_ONCE));
        let (mut parameters, mut tuples) = (Vec::new(), Vec::new());
        for row in batch {
            let numbers = parameters.len() + 1..=parameters.len() + row.len();
            let marks: Vec<String> = numbers.map(|number| format!("${number}")).collect();
            tuples.push(format!("({})", marks.join(", ")));
            parameters.extend(row);
        }
        let text = statement.replace("[rows]", &tuples.join(", "));
        Query::new(text, parameters).run(store).await?;
    }
    Ok(())
}

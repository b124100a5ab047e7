//! Which of one contract's fields a query or a dbt project reads, for a subscription.

mod findings;

mod manifest;
mod sql;

use contract::Contract;
use findings::Findings;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Usage {
    /// In the contract's order, and never empty. A field stands for what is nested in it.
    pub fields: Vec<String>,
    /// What could not be told, one sentence each.
    pub notes: Vec<String>,
}

/// `text` is SQL, a dbt model with its Jinja, or dbt's `manifest.json`. The error is a sentence
/// for the author.
pub fn fields_used(contract: &Contract, text: &[u8]) -> Result<Usage, String> {
    let text = contract::encoding::to_text(text)
        .map_err(|problem| format!("It is not text: {problem}."))?;
    if text.trim().is_empty() {
        return Err("Give a SQL query or a dbt manifest.".to_owned());
    }
    if contract.fields().is_empty() {
        return Err(format!("`{}` lists no fields.", contract.id));
    }
    let mut findings = Findings::new(contract);
    let after_brace = text.trim_start().strip_prefix('{');
    if after_brace.is_some_and(|rest| !rest.starts_with(['{', '%', '#'])) {
        manifest::read(&text, &mut findings)?;
    } else {
        sql::read(&text, &mut findings)?;
    }
    findings.into_usage()
}

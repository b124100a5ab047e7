//! Reading and linting a contract in any of the formats that can be published.

use std::fmt;

use crate::limits::MAX_WARNINGS;
use crate::lint::rules::{ALIAS_EXPANSION, Effect, effect_of};
use crate::lint::{policy, structure};
use crate::yaml::Node;
use crate::{Contract, Judge, Problem, Ruling, Severity, decode, dialects, odcs, redact, yaml};

#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub contract: Contract,
    pub format: Format,
    /// What is doubtful, in document order. Advice on a merely weak contract is left to [`lint`].
    pub warnings: Vec<Problem>,
    /// Why it may not become a new version, though it can be read.
    pub refusal: Option<Problem>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Odcs3,
    Odcs2,
    DataContractSpecification,
    Short,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Odcs3 => "ODCS 3",
            Self::Odcs2 => "ODCS 2",
            Self::DataContractSpecification => "Data Contract Specification",
            Self::Short => "short form",
        })
    }
}

/// Reads a contract, whose format is told from its content. The error is the first problem that
/// keeps it from being read; [`lint`] gives them all.
pub fn read(bytes: &[u8]) -> Result<Document, Problem> {
    let mut document = read_stored(bytes)?;
    odcs::read::servers::hide_suspects(&mut document.contract.servers);
    Ok(document)
}

/// As [`read`], for a text that has been through [`read_judged`]. A suspected value that is still in
/// a server's address was allowed, so it is part of that address.
pub fn read_stored(bytes: &[u8]) -> Result<Document, Problem> {
    read_parsed(&yaml::parse(&decode(bytes)?)?)
}

/// The model that [`read_stored`] gives, without the search for problems. For a text that it has accepted.
pub fn read_accepted(bytes: &[u8]) -> Result<Contract, Problem> {
    let text = decode(bytes)?;
    let (root, mut problems) = (yaml::parse(&text)?, Vec::new());
    let translated = dialects::translate(&root, dialects::detect(&root)?, &mut problems);
    let tree = translated.as_ref().unwrap_or(&root);
    Ok(odcs::read::read(tree, &mut problems))
}

/// As [`read`] of the bytes without their passwords, which it gives too if there were any.
/// A document without a password is parsed only once.
pub fn read_redacted(bytes: &[u8]) -> Result<(Document, Option<Vec<u8>>), Problem> {
    read_judged(bytes, &mut |_| Ruling::Hide)
}

/// The same, where `judge` decides on what is only suspected.
pub fn read_judged(bytes: &[u8], judge: Judge<'_>) -> Result<(Document, Option<Vec<u8>>), Problem> {
    let text = decode(bytes)?;
    let root = yaml::parse(&text)?;
    let document = read_parsed(&root)?;
    let Some(redacted) = redact::redact_parsed(bytes, &text, Some(&root), judge) else {
        return Ok((document, None));
    };
    // Two trees of a large document would double the memory.
    drop((root, document));
    let mut document = read_stored(&redacted.bytes)?;
    document.warnings.extend(redacted.warnings);
    Ok((document, Some(redacted.bytes)))
}

fn read_parsed(root: &Node) -> Result<Document, Problem> {
    let (contract, format, problems) = interpret(root, false)?;
    let (mut warnings, mut refusal) = (Vec::new(), None);
    for problem in in_order(problems) {
        let effect = effect_of(&problem);
        if effect == Effect::Misleading && refusal.is_none() {
            refusal = Some(problem.clone());
        }
        match effect {
            Effect::Refused => return Err(problem),
            Effect::Advice => {}
            _ => warnings.push(Problem {
                severity: Severity::Warning,
                ..problem
            }),
        }
    }
    warnings.truncate(MAX_WARNINGS);
    Ok(Document {
        contract,
        format,
        warnings,
        refusal,
    })
}

/// Every problem of a document, in document order.
pub fn lint(bytes: &[u8]) -> Vec<Problem> {
    let run = || {
        let text = decode(bytes)?;
        let root = yaml::parse(&text)?;
        let (.., mut problems) = interpret(&root, true)?;
        problems.extend(redact::password_problems(&text, &root));
        Ok(in_order(problems))
    };
    run().unwrap_or_else(|problem| vec![problem])
}

/// A value that an alias repeats is reported once.
fn in_order(mut problems: Vec<Problem>) -> Vec<Problem> {
    problems
        .sort_by(|a, b| (a.position, a.rule, &a.message).cmp(&(b.position, b.rule, &b.message)));
    problems.dedup();
    problems
}

fn interpret(root: &Node, is_lint: bool) -> Result<(Contract, Format, Vec<Problem>), Problem> {
    let format = dialects::detect(root)?;
    let mut problems = Vec::new();
    let translated = dialects::translate(root, format, &mut problems);
    if let Some(index) = problems
        .iter()
        .position(|problem| problem.rule == ALIAS_EXPANSION.id)
    {
        return Err(problems.swap_remove(index));
    }
    let tree = translated.as_ref().unwrap_or(root);
    let contract = odcs::read::read(tree, &mut problems);
    structure::check(tree, translated.is_some(), &mut problems);
    policy::check(tree, format, &mut problems);
    if is_lint {
        problems.extend(crate::pii::unflagged(tree, &contract));
    }
    Ok((contract, format, problems))
}

//! `gate --format json`. Its keys and their order are the command line's own, and not the API's.

use api::{Blocker, ComparisonResult, GateResult, LinkedFinding};
use serde_json::{Value, json};

use super::verdicts::Judged;
use crate::remote::Refusal;

pub(super) fn of_documents(judged: &[Judged<'_>]) -> String {
    let entry = |one: &Judged<'_>| {
        let mut entry = one.reply.as_ref().map_or_else(refusal, verdict);
        entry["file"] = json!(one.document.input.name);
        entry["retired"] = json!(one.document.is_retirement);
        if let Some(drift) = one.drift {
            let synced = &drift.file.synced;
            let left = Vec::from_iter(synced.left.iter().map(|own| &own.message));
            (entry["passed"], entry["outcome"]) = (json!(false), json!("out_of_step"));
            entry["drift"] =
                json!({"changes": synced.changes, "by_hand": left, "command": drift.command});
        }
        entry
    };
    let all = json!({
        "passed": judged.iter().all(Judged::passed),
        "contracts": Value::from_iter(judged.iter().map(entry)),
    });
    format!("{all:#}\n")
}

pub(super) fn of_schema(comparison: &ComparisonResult) -> String {
    let all = json!({
        "passed": comparison.passed,
        "id": comparison.id,
        "version": comparison.version,
        "findings": Value::from_iter(comparison.findings.iter().map(finding)),
    });
    format!("{all:#}\n")
}

fn verdict(GateResult { verdict, url }: &GateResult) -> Value {
    json!({
        "id": verdict.id,
        "version": verdict.version,
        "outcome": verdict.outcome,
        "passed": verdict.passed,
        "affected": verdict.affected,
        "unclaimed": verdict.unclaimed,
        "proposal": verdict.proposal,
        "url": url,
        "notice_ends_at": verdict.notice_ends_at,
        "blockers": Value::from_iter(verdict.blockers.iter().map(blocker)),
        "changes": verdict.changes,
        "warnings": verdict.warnings,
    })
}

fn finding(LinkedFinding { finding, url }: &LinkedFinding) -> Value {
    json!({
        "change": finding.change,
        "passed": finding.passed,
        "affected": finding.affected,
        "unclaimed": finding.unclaimed,
        "proposal": finding.proposal,
        "url": url,
        "notice_ends_at": finding.notice_ends_at,
        "blockers": Value::from_iter(finding.blockers.iter().map(blocker)),
    })
}

fn blocker(blocker: &Blocker) -> Value {
    json!({
        "reason": blocker.reason,
        "team": blocker.team,
        "until": blocker.until,
        "message": blocker.message,
    })
}

fn refusal(refusal: &Refusal) -> Value {
    json!({
        "passed": false,
        "outcome": "refused",
        "problem": {
            "detail": refusal.detail,
            "hint": refusal.hint,
            "rule": refusal.rule,
            "line": refusal.line,
            "column": refusal.column,
        },
    })
}

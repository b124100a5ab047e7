//! An outcome, held against what the source has remarked of its tables.

use std::ops::Deref;

use checks::{Checked, Extent, Outcome, Verdict};
use contract::Contract;
use sources::Remark;

/// Stands for the condition of a policy, which no platform tells.
const ROW_POLICY: &str = "a row policy";

pub struct Findings {
    outcome: Outcome,
    /// Each with the name of its object.
    pub remarks: Vec<(String, Remark)>,
}

impl Deref for Findings {
    type Target = Outcome;

    fn deref(&self) -> &Outcome {
        &self.outcome
    }
}

impl Findings {
    /// Under a row policy the run is partial, and what hidden rows could put right is no failure.
    pub fn new(contract: &Contract, mut outcome: Outcome, remarks: Vec<(String, Remark)>) -> Self {
        for (name, _) in remarks.iter().filter(|own| own.1 == Remark::RowPolicy) {
            for object in outcome.objects.iter_mut().filter(|own| own.name == *name) {
                if matches!(object.extent, None | Some(Extent::Window(_))) {
                    object.extent = Some(Extent::Filter(ROW_POLICY.to_owned()));
                }
                object.rows = None;
            }
            let object = contract.objects.iter().find(|own| own.name == *name);
            let aliases = object.map_or(vec![name.as_str()], sources::aliases);
            for check in &mut outcome.checks {
                let is_a_total = check.failed_rows.is_none() && !check.is_structural_fault;
                if check.verdict == Verdict::Failed
                    && ((check.object == *name && is_a_total) || may_refer_to(check, &aliases))
                {
                    check.message += &format!(", but a policy may hide rows of `{name}`");
                    (check.verdict, check.failed_rows) = (Verdict::Blocked, None);
                    check.samples.clear();
                }
            }
        }
        Self { outcome, remarks }
    }

    pub fn notes(&self) -> Vec<String> {
        let all = self.remarks.iter();
        all.filter_map(|(name, remark)| remark.note(name)).collect()
    }
}

pub fn is_row_policy(extent: &Extent) -> bool {
    matches!(extent, Extent::Filter(condition) if condition == ROW_POLICY)
}

/// A target with a slash is named by ids, and may be any table.
fn may_refer_to(check: &Checked, aliases: &[&str]) -> bool {
    let Some((_, target)) = check.name.split_once(": refers to ") else {
        return false;
    };
    let is_it = |alias: &&str| target.starts_with(&format!("{alias}."));
    target.contains('/') || aliases.iter().any(is_it)
}

//! The contract's status, owner, usage terms and change policy.

use std::time::Duration;

use super::rules::*;
use super::{Differ, canonical};
use crate::quantity::format_duration;
use crate::{Contract, OnSilence, Status};

impl Differ {
    /// The catalog keeps who owns a contract, so the message must not read as a transfer.
    fn named_owner(&mut self, old: &Contract, new: &Contract) {
        let (before, after) = (canonical::prose(&old.owner), canonical::prose(&new.owner));
        let shown = |name: &String| crate::words::excerpt(name, 120);
        let message = match (before.as_ref().map(shown), after.as_ref().map(shown)) {
            _ if before == after => return,
            (Some(old), Some(new)) => {
                format!(
                    "The document names the team `{new}` instead of `{old}`, which is no transfer"
                )
            }
            (Some(old), None) => format!("The document no longer names the team `{old}`"),
            (None, new) => format!(
                "The document now names the team `{}`",
                new.unwrap_or_default()
            ),
        };
        let rule = match old.owner {
            Some(_) => &OWNER_CHANGED,
            None => &METADATA_CHANGED,
        };
        let change = self.transition(rule, "", "owner", before.as_deref(), after.as_deref());
        change.message = message;
        change.about("owner");
    }

    pub(super) fn terms(&mut self, old: &Contract, new: &Contract) {
        self.status(&old.status, &new.status);
        self.policy(old, new);
        self.registry_subject(&old.registry_subject, &new.registry_subject, "");
        self.named_owner(old, new);
        let mut compare = |rule: &Rule, what: &str, of: &dyn Fn(&Contract) -> Option<String>| {
            let (before, after) = (of(old), of(new));
            if before != after {
                self.transition(rule, "", what, before.as_deref(), after.as_deref())
                    .about(what);
            }
        };
        let list = |names: &[String]| {
            Some(canonical::set(names.iter().cloned()).join(", ")).filter(|all| !all.is_empty())
        };
        let purpose_rule = if old.terms.purpose.is_none() {
            &DESCRIPTION_ADDED
        } else {
            &TERMS_REWORDED
        };
        compare(purpose_rule, "purpose", &|contract| {
            canonical::prose(&contract.terms.purpose)
        });
        compare(&TERMS_REWORDED, "intended usage", &|contract| {
            canonical::prose(&contract.terms.usage)
        });
        compare(&TERMS_REWORDED, "statement of limitations", &|contract| {
            canonical::prose(&contract.terms.limitations)
        });
        compare(&TERMS_CHANGED, "rate limit", &|contract| {
            canonical::prose(&contract.terms.rate_limits)
        });
        compare(&TERMS_CHANGED, "compliance list", &|contract| {
            list(&contract.terms.compliance)
        });
        compare(&TERMS_CHANGED, "price", &|contract| {
            contract.extra.get("price").map(canonical::value)
        });
        compare(&UPSTREAM_CHANGED, "upstream", &|contract| {
            list(&contract.upstream)
        });
    }

    fn status(&mut self, old: &Status, new: &Status) {
        let (before, after) = (old.as_str().to_lowercase(), new.as_str().to_lowercase());
        let (rule, message) = match new {
            _ if before == after => return,
            // What state it was retired from is no part of what a team signs.
            Status::Retired => {
                self.report(
                    &CONTRACT_RETIRED,
                    "",
                    format!("The contract was `{before}` and is now `retired`"),
                );
                return;
            }
            Status::Deprecated => (&CONTRACT_DEPRECATED, ""),
            Status::Draft => (&CONTRACT_BACK_TO_DRAFT, ", so it promises nothing"),
            _ => (&STATUS_CHANGED, ""),
        };
        self.report(
            rule,
            "",
            format!("The contract was `{before}` and is now `{after}`{message}"),
        )
        .values(Some(&before), Some(&after));
    }

    fn policy(&mut self, old: &Contract, new: &Contract) {
        let (old, new) = (old.policy, new.policy);
        self.period(
            &NOTICE_SHORTENED,
            "notice period",
            old.notice_period,
            new.notice_period,
        );
        self.period(
            &MIGRATION_WINDOW_SHORTENED,
            "migration window",
            old.migration_window,
            new.migration_window,
        );
        let (rule, before, after) = match (old.on_silence, new.on_silence) {
            (OnSilence::Block, OnSilence::Proceed) => (&SILENCE_PROCEEDS, "block", "proceed"),
            (OnSilence::Proceed, OnSilence::Block) => (&POLICY_STRENGTHENED, "proceed", "block"),
            _ => return,
        };
        self.transition(rule, "", "rule on silence", Some(before), Some(after))
            .about("on silence");
    }

    fn period(&mut self, shortened: &Rule, what: &str, old: Duration, new: Duration) {
        if old != new {
            let rule = if new < old {
                shortened
            } else {
                &POLICY_STRENGTHENED
            };
            self.transition(
                rule,
                "",
                what,
                Some(&format_duration(old)),
                Some(&format_duration(new)),
            )
            .about(what);
        }
    }

    pub(super) fn registry_subject(
        &mut self,
        old: &Option<String>,
        new: &Option<String>,
        path: &str,
    ) {
        if old != new {
            let rule = if old.is_none() {
                &POLICY_STRENGTHENED
            } else {
                &REGISTRY_SUBJECT_CHANGED
            };
            self.transition(
                rule,
                path,
                "registry subject",
                old.as_deref(),
                new.as_deref(),
            )
            .about("registry subject");
        }
    }
}

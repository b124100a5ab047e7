//! What an admin asks of every contract, each as a warning or as a refusal.

use std::time::Duration;

use contract::quantity::{format_duration, parse_duration};
use contract::{Contract, Problem, Promise, Severity, Status};
use serde::{Deserialize, Serialize};

use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{self, Submission};
use crate::base::db::{Db, Store};
use crate::base::{Actor, Error, Result, input, settings, words};

const SETTING: &str = "policies";

words! {
    #[derive(Default)]
    pub enum Enforcement {
        #[default]
        Off = "off",
        Warn = "warn",
        Refuse = "refuse",
    }
}

/// One that is left out is off.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Policies {
    /// The notice period is at least `minimum_notice_period`.
    pub minimum_notice: Enforcement,
    /// Such as `14 days`.
    pub minimum_notice_period: Option<String>,
    /// The contract names a support channel or a team member.
    pub owner_contact: Enforcement,
    /// Every field has a description.
    pub field_descriptions: Enforcement,
    /// A contract that declares personal data states a retention.
    pub pii_retention: Enforcement,
}

struct Breach {
    rule: &'static str,
    enforcement: Enforcement,
    message: String,
}

impl Policies {
    fn breaches(&self, model: &Contract) -> Vec<Breach> {
        type Check<'a> = &'a (dyn Fn(&Contract) -> Option<String> + 'a);
        let minimum = self
            .minimum_notice_period
            .as_deref()
            .and_then(parse_duration);
        let short_notice = |model: &Contract| short_notice(model, minimum?);
        let checks: [(&str, Enforcement, Check); 4] = [
            ("policy-minimum-notice", self.minimum_notice, &short_notice),
            ("policy-owner-contact", self.owner_contact, &no_contact),
            (
                "policy-field-descriptions",
                self.field_descriptions,
                &undescribed,
            ),
            ("policy-pii-retention", self.pii_retention, &no_retention),
        ];
        // A contract that falls short must still be able to end.
        let active = checks
            .into_iter()
            .filter(|(_, how, _)| *how != Enforcement::Off && model.status != Status::Retired);
        let breach = |(rule, enforcement, check): (&'static str, Enforcement, Check)| {
            // A draft is where a contract is brought up to the policies.
            let enforcement = if contracts::is_draft(model) {
                Enforcement::Warn
            } else {
                enforcement
            };
            Some(Breach {
                rule,
                enforcement,
                message: check(model)?,
            })
        };
        active.filter_map(breach).collect()
    }

    fn checked(&self) -> Result<Self> {
        const FIELD: &str = "minimum_notice_period";
        let period = input::optional_line(FIELD, self.minimum_notice_period.as_deref(), 100)?;
        match &period {
            None if self.minimum_notice != Enforcement::Off => Err(Error::invalid(
                FIELD,
                "Give the shortest notice period that is allowed, such as `14 days`.",
            )),
            Some(text) if parse_duration(text).is_none() => Err(Error::invalid(
                FIELD,
                format!("`{text}` is not a period. Write it like `14 days` or `2w`."),
            )),
            _ => Ok(Self {
                minimum_notice_period: period,
                ..self.clone()
            }),
        }
    }
}

fn short_notice(model: &Contract, minimum: Duration) -> Option<String> {
    let own = model.policy.notice_period;
    (own < minimum).then(|| {
        let [own, minimum] = [own, minimum].map(format_duration);
        format!("The notice period is {own}, and company policy asks for at least {minimum}. Set the custom property `noticePeriod`.")
    })
}

fn no_contact(model: &Contract) -> Option<String> {
    let message = "Company policy asks for a way to reach the owner. Add a channel under `support`, or a member under `team`.";
    (model.contacts.is_empty() && model.people.is_empty()).then(|| message.to_owned())
}

fn undescribed(model: &Contract) -> Option<String> {
    let fields = model
        .fields()
        .into_iter()
        .filter(|at| at.field.description.is_none());
    let paths = words::list(fields.map(|at| format!("`{}`", at.path)));
    (!paths.is_empty()).then(|| {
        format!("Company policy asks for a description of every field. Add one to {paths}.")
    })
}

fn no_retention(model: &Contract) -> Option<String> {
    let is_stated = model
        .service_levels
        .iter()
        .any(|level| matches!(level.promise, Promise::Retention(_)));
    let fields = model
        .fields()
        .into_iter()
        .filter(|at| at.field.declared_pii().is_some());
    let paths = words::list(fields.map(|at| format!("`{}`", at.path)));
    (!is_stated && !paths.is_empty()).then(|| {
        format!("Company policy asks how long personal data is kept ({paths}). Add `retention` under `slaProperties`.")
    })
}

/// Fails if a policy refuses the document, and names every one that does.
pub(crate) async fn enforce(store: &mut Store, model: &Contract) -> Result<()> {
    let breaches = settings::get::<Policies>(store, SETTING)
        .await?
        .breaches(model)
        .into_iter();
    let refusals: Vec<String> = breaches
        .filter(|b| b.enforcement == Enforcement::Refuse)
        .map(|b| b.message)
        .collect();
    if refusals.is_empty() {
        return Ok(());
    }
    Err(Error::invalid("document", refusals.join(" ")))
}

/// Adds the policies that each document breaks to its warnings.
pub(crate) async fn warn(store: &mut Store, submissions: &mut [Submission]) -> Result<()> {
    let policies = settings::get::<Policies>(store, SETTING).await?;
    for submission in submissions {
        let breaches = policies.breaches(&submission.model);
        submission
            .warnings
            .extend(breaches.into_iter().map(|breach| Problem {
                rule: breach.rule,
                severity: Severity::Warning,
                message: breach.message,
                hint: None,
                position: None,
            }));
    }
    Ok(())
}

/// What an admin asks of every contract.
#[derive(Clone, Copy)]
pub struct PoliciesArea<'a> {
    pub(crate) db: &'a Db,
}

impl PoliciesArea<'_> {
    pub async fn get(self, actor: &Actor) -> Result<Policies> {
        actor.require(Action::ReadInternal)?;
        settings::get(&mut self.db.read().await?, SETTING).await
    }

    /// They apply from the next publish. What is live stays.
    pub async fn set(self, actor: &Actor, policies: &Policies) -> Result<Policies> {
        actor.require(Action::Administer)?;
        let policies = policies.checked()?;
        let mut tx = self.db.write(actor).await?;
        if settings::get::<Policies>(&mut tx, SETTING).await? == policies {
            return Ok(policies);
        }
        settings::set(&mut tx, SETTING, &policies).await?;
        let period = policies
            .minimum_notice_period
            .as_ref()
            .map(|period| format!(" of {period}"));
        let summary = format!(
            "set the policies: minimum notice{} ({}), owner's contact ({}), field descriptions ({}), retention of personal data ({})",
            period.unwrap_or_default(),
            policies.minimum_notice.as_str(),
            policies.owner_contact.as_str(),
            policies.field_descriptions.as_str(),
            policies.pii_retention.as_str()
        );
        Entry::new(EventKind::PoliciesChanged, summary)
            .record(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(policies)
    }
}

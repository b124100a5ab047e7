//! What governance and admins decide on the governance page.

use axum::extract::Path;
use catalog::personal_data::{Decision, Handling, LegalBasis, Ruling};
use catalog::policies::{Enforcement, Policies};
use catalog::{Error, Result, words};

use super::filters::{choice, listing};
use super::show;
use crate::pages::{Form, PageResult, Visit};

fn decision(form: &Form) -> Result<Decision> {
    Decision::parse(form.get("decision"))
        .ok_or_else(|| Error::invalid("decision", "Choose a decision."))
}

/// Returns what to tell the reviewer.
async fn rule(visit: &Visit, ids: &[i64], form: &Form) -> Result<String> {
    let mut ruling = Ruling {
        comment: form.optional("comment"),
        ..decision(form)?.into()
    };
    // The form suggests a category, which says nothing about a field that is not personal data.
    if ruling.decision != Decision::Dismiss {
        ruling.category = form.optional("category");
        ruling.legal_basis = choice(form, "legal_basis", LegalBasis::parse)?;
        ruling.retention = form.optional("retention");
        ruling.handling = choice(form, "handling", Handling::parse)?;
    }
    let state = ruling.decision.state().as_str();
    Ok(
        match visit
            .catalog
            .decide_pii_reviews(&visit.actor, ids, &ruling)
            .await?
            .as_slice()
        {
            [only] => format!("`{}` is {state}.", only.path),
            many => format!("{} are {state}.", words::count(many.len(), "field")),
        },
    )
}

/// Goes back to the list, or shows the form again with the refusal.
async fn finish(visit: Visit, tab: &str, form: Form, outcome: Result<String>) -> PageResult {
    match outcome {
        Ok(message) => {
            let page = listing(tab, &visit.query).address();
            visit.done(&page, message).await
        }
        Err(error) => show(visit.refused(error, form)?, tab, None).await,
    }
}

pub(super) async fn decide(visit: Visit, Path(id): Path<i64>, form: Form) -> PageResult {
    let following = form.number("following")?;
    match rule(&visit, &[id], &form).await {
        Ok(message) => {
            let next = following
                .map(|id| format!("&review={id}"))
                .unwrap_or_default();
            let page = listing("review", &visit.query).address() + &next;
            visit.done(&page, message).await
        }
        Err(error) => show(visit.refused(error, form)?, "review", Some(id)).await,
    }
}

pub(super) async fn decide_ticked(visit: Visit, form: Form) -> PageResult {
    let number = |id: &str| {
        id.parse()
            .map_err(|_| Error::invalid("reviews", format!("`{id}` is not a review's number.")))
    };
    let ids: Result<Vec<i64>> = form.all("reviews").map(number).collect();
    let outcome = match ids {
        Ok(ids) => rule(&visit, &ids, &form).await,
        Err(error) => Err(error),
    };
    finish(visit, "review", form, outcome).await
}

pub(super) async fn decide_access(visit: Visit, Path(id): Path<i64>, form: Form) -> PageResult {
    let outcome = match decision(&form) {
        Ok(decision) => {
            visit
                .catalog
                .decide_access(&visit.actor, id, decision, Some(form.get("comment")))
                .await
        }
        Err(error) => Err(error),
    };
    let outcome = outcome.map(|review| {
        format!(
            "The access of {} to {} is {}.",
            review.team,
            review.contract_title,
            review.state.as_str()
        )
    });
    finish(visit, "access", form, outcome).await
}

pub(super) async fn set_policies(visit: Visit, form: Form) -> PageResult {
    let enforcement = |name| choice(&form, name, Enforcement::parse).map(Option::unwrap_or_default);
    let policies = Policies {
        minimum_notice: enforcement("minimum_notice")?,
        minimum_notice_period: form.optional("minimum_notice_period"),
        owner_contact: enforcement("owner_contact")?,
        field_descriptions: enforcement("field_descriptions")?,
        pii_retention: enforcement("pii_retention")?,
    };
    let outcome = visit.catalog.set_policies(&visit.actor, &policies).await;
    finish(
        visit,
        "policies",
        form,
        outcome.map(|_| "The policies are saved.".to_owned()),
    )
    .await
}

pub(super) async fn set_terms(visit: Visit, form: Form) -> PageResult {
    let term = |line: &str| {
        let (term, category) = line.rsplit_once(':').unwrap_or((line, "other"));
        (term.to_owned(), category.to_owned())
    };
    let terms: Vec<(String, String)> = form
        .get("terms")
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(term)
        .collect();
    let outcome = visit.catalog.set_pii_terms(&visit.actor, &terms).await;
    let message = "The terms are saved, and every contract has been searched for them.";
    finish(visit, "policies", form, outcome.map(|_| message.to_owned())).await
}

//! Publishing by paste or upload, and revising a proposal. Where scripts run, the editor is laid
//! over the same form.

use api::{BlockerReason, Outcome};
use catalog::proposals::{Proposal, RevisionEffect};
use catalog::publishing::{Basis, EditConflict, Revision, Seen, Verdict, Wording};
use catalog::words;
use contract::Level;
use leptos::prelude::*;

use super::editor;
use crate::html::{Html, IntoHtml};
use crate::parts::changes;
use crate::parts::form::{Form, hidden, on_behalf, own_teams};
use crate::parts::layout::{Tone, chip, row, rows};
use crate::parts::text::{decoded, ticks};
use crate::parts::time::deadline;
use crate::{Frame, Section};

#[derive(Default)]
pub struct PublishPage {
    /// The form's own address, which says what it is for.
    pub action: String,
    /// The title of the contract that is being changed.
    pub title: Option<String>,
    pub source: Vec<u8>,
    pub revising: Option<Proposal>,
    /// The answer to "Check first".
    pub verdict: Option<Verdict>,
    /// The current version of the contract that is being changed.
    pub basis: Option<Basis>,
    pub meanwhile: Option<EditConflict>,
    pub has_editor: bool,
}

const EXAMPLE: &str = "apiVersion: v3.1.0
kind: DataContract
id: orders
name: Orders
version: 1.0.0
status: active
description:
  purpose: One row for each confirmed order.
schema:
  - name: orders
    properties:
      - name: order_id
        logicalType: string
        primaryKey: true
        description: Never reused.";

pub fn page(frame: &Frame, data: &PublishPage) -> String {
    let (title, button) = match (&data.revising, &data.title) {
        (Some(proposal), _) => (
            format!("Revise proposal {}", proposal.number),
            "Save the revision",
        ),
        (None, Some(title)) => (format!("Publish a change to {title}"), "Publish"),
        (None, None) => ("Publish a contract".to_owned(), "Publish"),
    };
    let lead = match data.revising {
        Some(_) => {
            "A team's answer stays unless the changes that affect it differ. A new breaking change restarts the notice."
        }
        None => {
            "A change that would break a subscriber, or that governance must review, is held as a proposal. Anything else goes live at once, or at the time that you set."
        }
    };
    frame.page(Section::Other, &title, || {
        let form = Form::new(frame, &data.action).with_own_guard();
        let document = form
            .input("document", "Contract")
            .value(decoded(&data.source))
            .placeholder(EXAMPLE)
            .hint("ODCS or the Data Contract Specification, as YAML or JSON. It is stored as you wrote it, comments included.");
        let seen = match &data.revising {
            Some(proposal) => Seen::revising(proposal),
            None => data.basis.as_ref().map(|basis| basis.seen.clone()).unwrap_or_default(),
        };
        // A form that comes back still rests on what it was first opened with.
        let kept = |name, fresh: Option<String>| match form.sent_values(name) {
            Some(sent) => hidden(name, sent.first().copied().unwrap_or_default()),
            None => hidden(name, fresh.unwrap_or_default()),
        };
        let part = |html: &'static str| data.has_editor.then(|| editor::part(html));
        let content = view! {
            {kept("seen", seen.version.clone())}
            {kept("seen_proposal", seen.proposal.as_ref().map(Revision::to_json))}
            <div id="meanwhile">{data.meanwhile.as_ref().map(|m| editor::conflict(frame, m))}</div>
            <div class="workspace">
                {part(editor::FORM)}
                <div class="side">
                    <div class="card form source">
                        {part(editor::SOURCE)}
                        {document.code_area(26)}
                        <div class="input plain-only">
                            <label><span>"Or upload a file"</span><input type="file" name="file" accept=".yaml,.yml,.json" /></label>
                        </div>
                    </div>
                    <div class="card form outcome">
                        <div class="form findings">
                            {part(editor::FINDINGS)}
                            {team_input(frame, &form, data)}
                            <div class="form" id="details">
                                <h2>"Reason, notes and timing"</h2>
                                {details(&form, seen.proposal.map(|own| own.details).unwrap_or_default())}
                            </div>
                        </div>
                        <div class="actions">
                            <button class="button primary" id="send">{button}</button>
                            <button class="button plain-only" name="check" value="true">"Check first"</button>
                            {part(editor::ACTIONS)}
                        </div>
                    </div>
                </div>
            </div>
        };
        let verdict = data.verdict.as_ref().map(|verdict| verdict_card(frame, verdict));
        let is_new = data.basis.is_none();
        let content = view! {
            <div class="heading">
                <div><h1 dir="auto">{title.clone()}</h1><p class="muted">{lead}</p></div>
                {part(editor::TOOLS)}
            </div>
            {is_new.then(|| part(editor::START))}
            {verdict}
            {form.post_with_file(content.into_html())}
        };
        editor::around(frame, data, form.came_back(), content.into_html())
    })
}

/// Only a new contract needs its owner named, and only by someone who has a choice.
fn team_input(frame: &Frame, form: &Form<'_>, data: &PublishPage) -> Option<Html> {
    if data.title.is_some() {
        return None;
    }
    let hint = "Leave it empty for the present owner, else the document's, else your own team.";
    on_behalf(frame, form, hint).or_else(|| {
        let teams = own_teams(frame);
        (teams.len() > 1).then(|| form.input("team", "Owner").choice(teams))
    })
}

fn details(form: &Form<'_>, wording: Wording) -> Html {
    (
        form.input("reason", "Reason").value(wording.reason).area(2),
        form.input("notes", "How to migrate")
            .value(wording.notes)
            .hint("Markdown.")
            .area(4),
        form.input("release_at", "Release time (UTC)")
            .value(wording.release_at)
            .hint("Optional. It waits until then, and ships by itself if nothing holds it.")
            .line("datetime-local"),
        form.input("meaning_changed", "Fields whose meaning changes")
            .value(wording.meaning_changed)
            .hint("Paths with commas between them, like `orders.amount` going from gross to net.")
            .line("text"),
    )
        .into_html()
}

/// When it would go live, if it waits for nothing else.
pub(super) fn scheduled(verdict: &Verdict) -> Option<jiff::Timestamp> {
    let mut blockers = verdict.blockers.iter();
    blockers
        .find(|blocker| blocker.reason == BlockerReason::ReleaseTime)?
        .until
}

fn revision_outcome(proposal: i64, effect: &RevisionEffect) -> (Tone, &'static str, String) {
    let mut text = format!("Saving revises proposal {proposal}, and publishes nothing.");
    if effect.asked.is_empty() && effect.new_notice_ends_at.is_none() {
        return (
            Tone::Ok,
            "Revision",
            text + " No team would be asked again.",
        );
    }
    if !effect.asked.is_empty() {
        text += &format!(
            " It would ask {} for an answer.",
            words::list(&effect.asked)
        );
    }
    if !effect.voided.is_empty() {
        let teams = words::list(&effect.voided);
        text += &format!(" The agreement of {teams} would no longer count.");
    }
    if effect.new_notice_ends_at.is_some() {
        text += " The notice would start again.";
    }
    (Tone::Warn, "Revision", text)
}

/// What publishing would do, in a sentence or two.
pub(super) fn outcome(frame: &Frame, verdict: &Verdict) -> Html {
    let Verdict { id, version, .. } = verdict;
    let proposal = verdict.proposal.unwrap_or_default();
    let special = match (&verdict.revision, scheduled(verdict)) {
        (Some(effect), _) => Some(revision_outcome(proposal, effect)),
        (None, Some(at)) => {
            let text = format!("{version} would go live on {}.", words::exact_time(at));
            Some((Tone::Ok, "✓ Scheduled", text))
        }
        (None, None) => None,
    };
    let (tone, word, text) = special.unwrap_or_else(|| match verdict.outcome {
        Outcome::New => (
            Tone::Ok,
            "✓ New",
            format!("This would publish `{id}` as {version}."),
        ),
        Outcome::Unchanged => (
            Tone::Plain,
            "Unchanged",
            format!("This is the current text of `{id}`."),
        ),
        Outcome::Publishable => (
            Tone::Ok,
            "✓ Clear",
            format!("{version} would go live at once. It breaks no other team."),
        ),
        Outcome::Releasable => (
            Tone::Ok,
            "✓ Clear",
            format!("It matches proposal {proposal}, which may be released."),
        ),
        Outcome::Blocked => (
            Tone::Warn,
            "Held",
            format!("It matches proposal {proposal}, which is still blocked."),
        ),
        Outcome::NeedsProposal if verdict.affected.is_empty() && !verdict.unclaimed.is_empty() => (
            Tone::Warn,
            "Held",
            format!(
                "It would run the notice for {}, which no team has claimed.",
                words::list(
                    verdict
                        .unclaimed
                        .iter()
                        .map(|own| format!("`{}`", own.name))
                )
            ),
        ),
        Outcome::NeedsProposal if verdict.affected.is_empty() => (
            Tone::Warn,
            "Held",
            "It would wait for governance, which reviews changes to personal data.".to_owned(),
        ),
        Outcome::NeedsProposal => (
            Tone::Warn,
            "Held",
            format!(
                "It would ask {} for an answer.",
                words::list(&verdict.affected)
            ),
        ),
    });
    let ends = (verdict.notice_ends_at).filter(|_| !verdict.passed && scheduled(verdict).is_none());
    let ends = ends.map(|at| view! { " End of the notice: " {deadline(frame, at)} "." });
    view! { {chip(tone, word)}" "{ticks(&text)}{ends} }.into_html()
}

fn verdict_card(frame: &Frame, verdict: &Verdict) -> Html {
    let with_hints = verdict.changes.iter().map(|change| {
        (
            change,
            change
                .hint
                .clone()
                .filter(|_| change.level == Level::Breaking)
                .unwrap_or_default(),
        )
    });
    let warnings = verdict.warnings.iter().map(|warning| {
        let place = warning
            .line
            .map(|line| format!("Line {line}: "))
            .unwrap_or_default();
        row(
            ticks(&format!("{place}{}", warning.message)),
            chip(Tone::Warn, "! Warning"),
        )
    });
    view! {
        <section class="card verdict plain-only" role="status">
            <p>
                {outcome(frame, verdict)}
                <span class="muted">" Nothing has been saved yet."</span>
            </p>
            {(!verdict.changes.is_empty()).then(|| changes::list(with_hints))}
            {(!verdict.warnings.is_empty()).then(|| rows(warnings, ""))}
        </section>
    }
    .into_html()
}

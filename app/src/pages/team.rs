//! One team: what it owns and reads, its members and its tokens.

use api::{ContractSummary, Page};
use catalog::access::Action;
use catalog::accounts::{Person, Team, Token};
use catalog::proposals::ProposalSummary;
use catalog::subscriptions::Subscription;
use catalog::{links, words};
use leptos::prelude::*;

use super::contract::{status_chip, subscription_row};
use super::proposals::{open_address, summary_row};
use super::teams::role_chips;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, confirmed_button, submit};
use crate::parts::health::{health_chip, standing};
use crate::parts::layout::{Tone, card, chip, link, more, more_of, row, rows, secret};
use crate::parts::text::ticks;
use crate::parts::time::ago;
use crate::{Frame, Section};

pub struct TeamPage {
    pub team: Team,
    pub contracts: Page<ContractSummary>,
    pub offered: Page<ContractSummary>,
    pub subscriptions: Page<Subscription>,
    pub proposals: Page<ProposalSummary>,
    /// `None` where the visitor may not see them.
    pub members: Option<Vec<Person>>,
    pub tokens: Option<Vec<Token>>,
    /// How many of its discovered readers it has not decided on.
    pub readers_to_review: Option<usize>,
    /// A token that was created by this request.
    pub new_token: Option<String>,
}

pub fn page(frame: &Frame, data: &TeamPage) -> String {
    let team = &data.team;
    frame.page(Section::Teams, &team.name, || {
        let address = links::team(&team.slug);
        let offered = data.offered.items.iter().map(|contract| contract_row(contract, chip(Tone::Warn, "Offered to this team")));
        let owned = data.contracts.items.iter().map(|contract| contract_row(contract, health_chip(&contract.health)));
        let contracts = rows(offered.chain(owned), "It owns no contract yet. A member publishes the first with “Publish a contract”.");
        let all = data.contracts.next.as_ref().map(|_| view! { <p class="more">{link(format!("/?owner={}", team.slug), "See all in the catalog")}</p> });
        let reads = data.subscriptions.items.iter().map(|subscription| {
            let contract = link(links::contract(&subscription.contract), &subscription.contract_title);
            subscription_row(frame, subscription, (contract, " ", standing(subscription.contract_health, subscription.contract_open_incidents)).into_html())
        });
        let reads = rows(reads, "It subscribes to nothing. Find a contract in the catalog and choose “Subscribe”.");
        let proposals = rows(data.proposals.items.iter().map(|summary| summary_row(frame, summary)), "");
        let rest = data.proposals.next.as_ref().map(|_| view! { <p class="more">{link(open_address("team", &team.slug), format!("See all proposals of {}", team.slug))}</p> });
        let manages = frame.actor.may(Action::ManageTeam(&team.slug));
        let readers = data.readers_to_review.map(|count| {
            let label = match count {
                0 => "Discovered readers".to_owned(),
                count => format!("Review {}", words::count(count, "discovered reader")),
            };
            view! { <a class="button" href=links::team_readers(&team.slug)>{label}</a> }
        });
        let settings = frame.actor.may(Action::Administer).then(|| view! { <a class="button" href=format!("{address}/settings")>"Settings"</a> });
        view! {
            <div class="heading">
                <div>
                    <p class="small muted crumbs">{link("/teams", "Teams")}{format!(" / {}", team.slug)}</p>
                    <div class="line"><h1>{team.name.clone()}</h1>{role_chips(team)}</div>
                </div>
                <div class="actions">{readers}{manages.then(|| view! { <a class="button" href=format!("{address}/notifications")>"Notifications"</a> })}{settings}</div>
            </div>
            {data.new_token.as_deref().map(|token| secret("Copy the token now. It is not shown again.", token))}
            <div class="columns">
                <div class="stack">
                    {(!data.proposals.items.is_empty()).then(|| card("Open proposals", (proposals, rest).into_html()))}
                    {card("Owns", (contracts, more_of(&address, "offers", data.offered.next.as_ref()), all).into_html())}
                    {card("Reads", (reads, more(&address, data.subscriptions.next.as_ref())).into_html())}
                </div>
                <aside class="stack">
                    {data.members.as_deref().map(|people| members(frame, team, people, manages))}
                    {data.tokens.as_deref().map(|all| tokens(frame, &address, all))}
                </aside>
            </div>
        }
        .into_html()
    })
}

fn contract_row(contract: &ContractSummary, end: Html) -> Html {
    let main = view! {
        <div class="line">
            <b>{link(links::contract(&contract.id), &contract.title)}</b>
            <span class="muted">{format!("{} · {}", contract.version, words::count(contract.consumers, "consumer"))}</span>
            {status_chip(&contract.status)}
        </div>
    };
    row(main.into_html(), end)
}

fn member_row(team: &Team, person: &Person, manages: bool) -> Html {
    let groups = team.provider_groups.iter();
    let groups = groups.filter(|group| person.provider_groups.contains(group));
    let groups = Vec::from_iter(groups.map(|group| format!("`{group}`")));
    let noun = if groups.len() == 1 { "group" } else { "groups" };
    let groups = words::list(groups);
    let origin = match (
        groups.is_empty(),
        person.teams_from_groups.contains(&team.slug),
    ) {
        (true, _) => None,
        (false, true) => Some(format!("From the {noun} {groups}")),
        (false, false) => Some(format!("Added by hand, and in the {noun} {groups}")),
    };
    let mut consequence = format!(
        "{} can no longer publish or answer for {}. Tokens that they made go on working.",
        person.name, team.slug
    );
    if origin.is_some() {
        consequence += &format!(
            " They are back at their next sign-in, unless you also take them out of {groups} at the provider."
        );
    }
    let action = format!("{}/members/{}/remove", links::team(&team.slug), person.id);
    let remove = manages.then(|| confirmed_button(action, "Remove", consequence));
    view! {
        <li class="member">
            <div>{person.name.clone()}<p class="small muted">{person.email.clone()}</p></div>
            <div class="end">{remove}</div>
            {origin.map(|origin| view! { <p class="small muted">{ticks(&origin)}</p> })}
        </li>
    }
    .into_html()
}

fn members(frame: &Frame, team: &Team, people: &[Person], manages: bool) -> Html {
    let address = links::team(&team.slug);
    let people = people
        .iter()
        .map(|person| member_row(team, person, manages));
    let add = manages.then(|| {
        let form = Form::new(frame, format!("{address}/members"));
        let email = form
            .input("email", "Email")
            .required()
            .hint("Of someone who has an account. Admins invite new people.");
        form.folded(
            "Add a member",
            (email.line("email"), submit("", "Add")).into_html(),
        )
    });
    card(
        "Members",
        (rows(people, "It has no members, only its tokens."), add).into_html(),
    )
}

fn token_row(frame: &Frame, address: &str, token: &Token) -> Html {
    let is_expired = token.expires_at.is_some_and(|end| end <= frame.now);
    let last_use = match token.last_used_at {
        Some(at) => ("Used ", ago(frame, at)).into_html(),
        None => "Never used".into_html(),
    };
    let expiry = token.expires_at.map(|end| {
        (
            if is_expired {
                ", expired "
            } else {
                ", expires "
            },
            ago(frame, end),
        )
    });
    let main = view! {
        <div class="line">
            <span>{token.name.clone()}</span>
            {token.read_only.then(|| chip(Tone::Plain, "Read-only"))}
            {is_expired.then(|| chip(Tone::Bad, "Expired"))}
        </div>
        <p class="small muted">{last_use}{expiry}</p>
        <p class="small muted">{format!("By {}, ", token.created_by)}{ago(frame, token.created_at)}</p>
    };
    let revoke = confirmed_button(
        format!("{address}/tokens/{}/revoke", token.id),
        "Revoke",
        format!(
            "Whatever uses `{}` is refused from now on. This cannot be undone.",
            token.name
        ),
    );
    row(main.into_html(), revoke)
}

fn tokens(frame: &Frame, address: &str, tokens: &[Token]) -> Html {
    let tokens = tokens.iter().map(|token| token_row(frame, address, token));
    let form = Form::new(frame, format!("{address}/tokens"));
    let name = form
        .input("name", "Name")
        .required()
        .hint("Where it will be used, like `ci`.")
        .line("text");
    let lifetimes = [
        ("", "Never"),
        ("7", "In 7 days"),
        ("30", "In 30 days"),
        ("90", "In 90 days"),
        ("365", "In a year"),
    ];
    let create = form.folded(
        "Create a token",
        (
            name,
            form.input("days", "Expires").choice(
                lifetimes
                    .map(|(days, label)| (days.to_owned(), label.to_owned()))
                    .into(),
            ),
            form.checkbox("read_only", "Read-only", false),
            submit("", "Create"),
        )
            .into_html(),
    );
    card(
        "API tokens",
        (
            rows(
                tokens,
                "None yet. A token lets CI and scripts act for this team.",
            ),
            create,
        )
            .into_html(),
    )
}

//! Where a team's notices go, what became of the last ones, and its calendar feed.

use api::Page;
use catalog::accounts::Team;
use catalog::notifications::{Channel, ChannelKind, ChannelScope, Delivery, DeliveryState};
use catalog::{links, words};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, action_button, confirmed_button, submit};
use crate::parts::layout::{Tone, card, chip, link, more, row, rows, secret};
use crate::parts::text::ticks;
use crate::parts::time::ago;
use crate::{Frame, Section};

const KINDS: [ChannelKind; 5] = [
    ChannelKind::Email,
    ChannelKind::Slack,
    ChannelKind::Teams,
    ChannelKind::Webhook,
    ChannelKind::Backup,
];

pub struct ChannelsPage {
    pub team: Team,
    pub channels: Vec<Channel>,
    pub deliveries: Page<Delivery>,
    pub calendar_url: Option<String>,
    pub sends_mail: bool,
    pub news: Option<News>,
}

/// What this request brought about, and no later one can show.
pub enum News {
    SigningSecret(String),
    FailedTest { channel: i64, error: String },
}

fn kind_label(kind: ChannelKind) -> &'static str {
    match kind {
        ChannelKind::Email => "Mail",
        ChannelKind::Backup => "Backup contact",
        ChannelKind::Slack => "Slack",
        ChannelKind::Teams => "Microsoft Teams",
        ChannelKind::Webhook => "Signed webhook",
    }
}

fn scope_label(scope: ChannelScope) -> &'static str {
    match scope {
        ChannelScope::Everything => "Every notice",
        ChannelScope::Action => "Only what needs action",
    }
}

pub fn page(frame: &Frame, data: &ChannelsPage) -> String {
    let team = &data.team;
    frame.page(Section::Teams, &format!("Notifications of {}", team.name), || {
        let address = links::team_notifications(&team.slug);
        let deliveries = data.deliveries.items.iter().map(|delivery| delivery_row(frame, delivery));
        let deliveries = rows(deliveries, "Nothing has been sent in the last 30 days.");
        view! {
            <div class="heading">
                <div>
                    <p class="small muted crumbs">{link("/teams", "Teams")}" / "{link(links::team(&team.slug), &team.slug)}</p>
                    <h1>"Notifications"</h1>
                    <p class="muted">{format!("Every notice for {} lands in its inbox. Choose where else it goes.", team.name)}</p>
                </div>
            </div>
            {data.news.as_ref().map(|it| news(it, &data.channels))}
            <div class="columns">
                <div class="stack">
                    {channels(frame, &address, data)}
                    {card("Deliveries", (deliveries, more(&address, data.deliveries.next.as_ref())).into_html())}
                </div>
                <aside class="stack">{calendar(&address, data.calendar_url.as_deref())}</aside>
            </div>
        }
        .into_html()
    })
}

fn news(news: &News, channels: &[Channel]) -> Html {
    match news {
        News::SigningSecret(value) => secret(
            "The webhook is added. Copy its signing secret now. It is not shown again.",
            value,
        ),
        News::FailedTest { channel, error } => {
            let tested = channels.iter().find(|own| own.id == *channel);
            let destination = tested.map_or("the channel".to_owned(), destination);
            let lead = format!("The test did not reach {destination}. ");
            view! { <p class="banner bad" role="alert"><b>{lead}</b>{error.clone()}</p> }
                .into_html()
        }
    }
}

fn channels(frame: &Frame, address: &str, data: &ChannelsPage) -> Html {
    let list = data
        .channels
        .iter()
        .map(|channel| channel_row(frame, address, channel, data.sends_mail));
    let has_own = data
        .channels
        .iter()
        .any(|channel| channel.kind != ChannelKind::Backup);
    let meanwhile = match data.sends_mail {
        true => "Until the team adds a channel, each member is mailed what needs action.",
        false => "Until the team adds a channel, it hears of a breaking change only in its inbox.",
    };
    let list = (!data.channels.is_empty()).then(|| rows(list, ""));
    let meanwhile = (!has_own).then(|| view! { <p class="muted">{meanwhile}</p> });
    card(
        "Channels",
        (list, meanwhile, add_form(frame, address, data)).into_html(),
    )
}

fn destination(channel: &Channel) -> String {
    match &channel.ending {
        Some(ending) => format!("{}/…{ending}", channel.destination),
        None => channel.destination.clone(),
    }
}

fn channel_row(frame: &Frame, address: &str, channel: &Channel, sends_mail: bool) -> Html {
    let gets = match channel.kind {
        ChannelKind::Backup => "Only reminders of a proposal that the team has not answered",
        _ => scope_label(channel.scope),
    };
    let is_idle = channel.kind.is_mail() && !sends_mail;
    let main = view! {
        <div class="line">
            <b>{kind_label(channel.kind)}</b>
            <span>{destination(channel)}</span>
            {channel.failing_since.map(|_| chip(Tone::Bad, "Failing"))}
            {is_idle.then(|| chip(Tone::Warn, "No mail server"))}
        </div>
        <p class="small muted">{format!("Channel {} · {gets} · added ", channel.id)}{ago(frame, channel.created_at)}</p>
        {channel.failing_since.map(|at| view! { <p class="small">"It began to fail "{ago(frame, at)}". A test shows why."</p> })}
    };
    let address = format!("{address}/channels/{}", channel.id);
    let consequence = format!(
        "No more notices go to {}. To add it again you need its whole address.",
        destination(channel)
    );
    let buttons = (
        action_button(format!("{address}/test"), "small", "Send a test"),
        confirmed_button(format!("{address}/remove"), "Remove", consequence),
    );
    row(main.into_html(), buttons.into_html())
}

fn add_form(frame: &Frame, address: &str, data: &ChannelsPage) -> Html {
    let form = Form::new(frame, format!("{address}/channels"));
    let option = |value: &str, label: &str| (value.to_owned(), label.to_owned());
    let kinds = KINDS.map(|kind| option(kind.as_str(), kind_label(kind)));
    let scopes = [ChannelScope::Everything, ChannelScope::Action];
    let scopes = scopes.map(|scope| option(scope.as_str(), scope_label(scope)));
    let (first_kind, about_mail) = match data.sends_mail {
        true => (
            ChannelKind::Email,
            "A backup contact is mailed only when the team leaves a proposal unanswered.",
        ),
        false => (
            ChannelKind::Slack,
            "This server sends no mail until it is started with `--smtp-url`.",
        ),
    };
    let about_address = "A mail address, or the URL of a Slack incoming webhook, a Teams workflow \
        or your own receiver. Of a URL, only the host and the last four characters are shown again.";
    let content = (
        form.input("kind", "Kind")
            .value(first_kind.as_str())
            .hint(about_mail)
            .choice(kinds.into()),
        form.input("address", "Address")
            .required()
            .hint(about_address)
            .line("text"),
        form.input("scope", "Send").choice(scopes.into()),
        submit("primary", "Add the channel"),
    );
    match data.channels.is_empty() {
        true => form.post(content.into_html()),
        false => form.folded("Add a channel", content.into_html()),
    }
}

fn delivery_row(frame: &Frame, delivery: &Delivery) -> Html {
    let state = match (delivery.state, &delivery.error) {
        (DeliveryState::Delivered, _) => chip(Tone::Ok, "Delivered"),
        (DeliveryState::Failed, _) => chip(Tone::Bad, "Given up"),
        (DeliveryState::Held, _) => chip(Tone::Warn, "Held"),
        (DeliveryState::Discarded, _) => chip(Tone::Plain, "Discarded"),
        (DeliveryState::Pending, Some(_)) => chip(Tone::Warn, "Retrying"),
        (DeliveryState::Pending, None) => chip(Tone::Plain, "On its way"),
    };
    let failure = delivery.error.as_ref().map(|error| {
        let attempts = words::count(delivery.attempts.len(), "attempt");
        let next = delivery
            .next_attempt_at
            .map(|at| view! { ", the next "{ago(frame, at)} });
        let remark = (!delivery.attempts.is_empty())
            .then(|| view! { <span class="remark">{attempts}{next}</span> });
        view! { <p class="small">{error.clone()}{remark}</p> }
    });
    let channel = delivery.channel.map(|id| format!("channel {id} · "));
    let route = format!(
        "{} · {} · {}",
        kind_label(delivery.kind),
        delivery.destination,
        channel.unwrap_or_default()
    );
    let main = view! {
        {ticks(&delivery.title)}
        <p class="small muted">{route}{ago(frame, delivery.created_at)}</p>
        {failure}
    };
    row(main.into_html(), state)
}

fn calendar(address: &str, url: Option<&str>) -> Html {
    let reset = format!("{address}/calendar");
    let controls = match url {
        None => action_button(reset, "", "Create the feed"),
        Some(url) => view! {
            <pre class="secret" tabindex="0">{url.to_owned()}</pre>
            <p class="small muted">"Subscribe to this address in your calendar app. Anyone who has it can read the deadlines, until you reset it."</p>
            <div class="actions">
                {confirmed_button(reset, "Reset the address", "Every calendar that has this address stops getting the deadlines, until it is given the new one.")}
                {confirmed_button(format!("{address}/calendar/remove"), "Turn off", "Every calendar that has this address stops getting the deadlines.")}
            </div>
        }
        .into_html(),
    };
    let lead = view! { <p>"The ends of notices, planned releases and the sunsets of versions that the team uses."</p> };
    card("Calendar", (lead, controls).into_html())
}

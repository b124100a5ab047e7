//! What Slack and Microsoft Teams get.

use catalog::notifications::ChannelKind;
use serde_json::{Value, json};
use testing::{Engine, Orders, run_on};

use crate::office::Office;
use crate::receiver::Receiver;

const MARKUP: &str = "<!channel> @here <@U1> <at>Everyone</at> *a* [bank](https://example.com) R&D";
const DEADLINE: &str = "The notice ends on 15 March 2027, 09:00 UTC.";

/// The message that asks finance about a proposal with this reason, on a contract of this name.
fn asking(kind: ChannelKind, name: &str, reason: &str) -> Value {
    let mut message = Value::Null;
    run_on(Engine::Sqlite, async |database| {
        let (office, receiver) = (Office::open(database).await, Receiver::start().await);
        let renamed = Orders::new("1.0.1", &["id", "total", "note"]).to_string();
        office
            .publish(renamed.replace("name: Orders", &format!("name: {}", json!(name))))
            .await;
        office.add("finance", kind, &receiver.url()).await;
        office.propose_because(reason).await;
        office.deliver().await;
        message = receiver.only_call().json();
    });
    message
}

/// The `type` and `text` of everything that has a text.
fn texts(value: &Value) -> Vec<(&str, &str)> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(object) => {
            let own = value["type"].as_str().zip(value["text"].as_str());
            own.into_iter()
                .chain(object.values().flat_map(texts))
                .collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn in_slack_only_our_link_is_markup() {
    let message = asking(ChannelKind::Slack, "<!here> @channel", MARKUP);
    let title = "&lt;!here&gt; @\u{2060}channel 2.0.0 needs your answer";
    assert_eq!(
        (&message["text"], &message["mrkdwn"]),
        (&json!(title), &json!(false))
    );
    let [heading, body, link, footer] = texts(&message["blocks"]).try_into().unwrap();
    assert_eq!(heading, ("plain_text", title));
    let escaped = "&lt;!channel&gt; @\u{2060}here &lt;@\u{2060}U1&gt; &lt;at&gt;Everyone&lt;/at&gt; \
        *a* [bank](https://example.com) R&amp;D";
    assert!(
        body.0 == "plain_text" && body.1.contains(escaped),
        "{body:?}"
    );
    let expected = "*<https://contracts.example.com/proposals/1|Read and answer>*";
    assert_eq!(link, ("mrkdwn", expected));
    assert_eq!(footer, ("plain_text", "Countersign, for finance"));
}

#[test]
fn in_teams_every_text_is_a_run_without_markdown() {
    let message = asking(ChannelKind::Teams, "**Orders**", MARKUP);
    let attachment = &message["attachments"][0];
    assert_eq!(message["type"], "message");
    assert_eq!(
        attachment["contentType"],
        "application/vnd.microsoft.card.adaptive"
    );
    let card = &attachment["content"];
    assert_eq!(card["type"], "AdaptiveCard");
    assert_eq!(card.get("msteams"), None, "mentions live there");
    let texts = texts(card);
    assert!(
        texts.iter().all(|(kind, _)| *kind == "TextRun"),
        "{texts:?}"
    );
    for text in ["**Orders** 2.0.0 needs your answer", MARKUP, DEADLINE] {
        assert!(texts.contains(&("TextRun", text)), "{texts:?}");
    }
    let url = "https://contracts.example.com/proposals/1";
    let open = json!([{"type": "Action.OpenUrl", "title": "Read and answer", "url": url}]);
    assert_eq!(card["actions"], open);
}

#[test]
fn a_long_notice_fits_and_keeps_its_deadline() {
    for filler in ["&", "😀", "a\n", "\u{1}"] {
        let (name, reason) = ("<".repeat(200), filler.repeat(9000));
        let slack = asking(ChannelKind::Slack, &name, &reason);
        let blocks = texts(&slack["blocks"]);
        assert!(
            blocks
                .iter()
                .all(|(_, text)| text.encode_utf16().count() <= 3000),
            "{filler:?}"
        );
        assert!(
            blocks[1].1.ends_with(&format!("…\n\n{DEADLINE}")),
            "{filler:?}"
        );
        let teams = asking(ChannelKind::Teams, &name, &reason);
        assert!(teams.to_string().len() < 28_000, "{filler:?}");
        assert!(texts(&teams).contains(&("TextRun", DEADLINE)), "{filler:?}");
    }
}

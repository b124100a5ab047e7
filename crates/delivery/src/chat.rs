//! Messages for Slack and Microsoft Teams, in which users' text stays text.

use serde_json::{Value, json};

use super::Message;
use super::http::Request;

/// Slack takes 3,000 characters in a block, and Teams 28 KB in all.
const BODY_BUDGET: usize = 2400;
const LAST_LINE_BUDGET: usize = 300;
const MAX_LINES: usize = 30;

/// How many notices one message to Slack holds. It may have 50 blocks, and each takes two.
pub const MAX_FOLDED: usize = 20;
/// Of more notices than this, a message has only the titles and links.
const MAX_IN_FULL: usize = 3;

/// An incoming webhook's message, of one notice or several. Only the links, which are ours, are markup.
pub(crate) fn slack(messages: &[Message]) -> Request {
    let plain = |text: &str| json!({"type": "plain_text", "text": escape(text), "emoji": false});
    let section = |text: Value| json!({"type": "section", "text": text});
    let summary = match messages {
        [only] => only.title.clone(),
        _ => format!("{} notices from Countersign", messages.len()),
    };
    let mut blocks = Vec::new();
    for message in messages {
        let link = format!("*<{}|{}>*", message.url, message.link_text);
        let link = json!({"type": "mrkdwn", "text": link, "verbatim": true});
        let footer = plain(&footer(message));
        blocks.push(section(plain(&message.title)));
        if messages.len() > MAX_IN_FULL {
            blocks.push(json!({"type": "context", "elements": [link, footer]}));
            continue;
        }
        let body = shorten(&message.body);
        if !body.trim().is_empty() {
            blocks.push(section(plain(&body)));
        }
        blocks.push(section(link));
        blocks.push(json!({"type": "context", "elements": [footer]}));
    }
    request(&json!({
        "text": escape(&summary),
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
        "blocks": blocks,
    }))
}

/// An Adaptive Card for a Workflows webhook. A `TextRun` knows no Markdown, and a mention would
/// need an entity, which the card never has.
pub(crate) fn teams(message: &Message) -> Request {
    let block = |run: Value, spacing: &str| json!({"type": "RichTextBlock", "spacing": spacing, "inlines": [run]});
    let title =
        json!({"type": "TextRun", "text": message.title, "weight": "Bolder", "size": "Medium"});
    let mut blocks = vec![block(title, "None")];
    for paragraph in shorten(&message.body).split("\n\n") {
        let lines = paragraph.lines().filter(|line| !line.trim().is_empty());
        blocks.extend(lines.enumerate().map(|(index, line)| {
            let spacing = if index == 0 { "Default" } else { "None" };
            block(json!({"type": "TextRun", "text": line}), spacing)
        }));
    }
    let footer =
        json!({"type": "TextRun", "text": footer(message), "isSubtle": true, "size": "Small"});
    blocks.push(block(footer, "Default"));
    request(&json!({
        "type": "message",
        "attachments": [{
            "contentType": "application/vnd.microsoft.card.adaptive",
            "contentUrl": null,
            "content": {
                "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
                "type": "AdaptiveCard",
                "version": "1.2",
                "body": blocks,
                "actions": [{"type": "Action.OpenUrl", "title": message.link_text, "url": message.url}],
            },
        }],
    }))
}

fn request(body: &Value) -> Request {
    Request {
        headers: Vec::new(),
        body: body.to_string(),
    }
}

fn footer(message: &Message) -> String {
    format!("Countersign, for {}", message.audience)
}

/// Slack's three control characters, and a word joiner after each `@` that starts a word.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '@' if !previous.is_ascii_alphanumeric() => escaped.push_str("@\u{2060}"),
            other => escaped.push(other),
        }
        previous = character;
    }
    escaped
}

/// Cuts the middle out of a long body: its last line is often the deadline.
fn shorten(body: &str) -> String {
    let start = fitting_start(body, BODY_BUDGET);
    let rest = &body[start.len()..];
    if rest.is_empty() {
        return body.to_owned();
    }
    match rest.rsplit_once('\n') {
        Some((_, last)) if fitting_start(last, LAST_LINE_BUDGET) == last => {
            format!("{start}…\n\n{last}")
        }
        _ => format!("{start}…"),
    }
}

/// Counts each character at its size once escaped.
fn fitting_start(text: &str, budget: usize) -> &str {
    let (mut size, mut lines) = (0, 1);
    let end = text.find(|character: char| {
        size += match character {
            '&' | '<' | '>' | '@' => "&amp;".len(),
            other => other.len_utf8(),
        };
        lines += usize::from(character == '\n');
        size > budget || lines > MAX_LINES
    });
    &text[..end.unwrap_or(text.len())]
}

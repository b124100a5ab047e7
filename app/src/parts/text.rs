//! Users' text on a page. It stays text, except for a safe subset of Markdown.

use std::sync::LazyLock;

use leptos::prelude::*;
use pulldown_cmark::{Alignment, Event, Options, Tag, TagEnd};
use search::Marked;

use super::bounds::{giving_way, markdown_start};
use crate::html::{Html, IntoHtml};

const SAFE_SCHEMES: [&str; 3] = ["http", "https", "mailto"];

static SANITISER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut sanitiser = ammonia::Builder::default();
    sanitiser
        .url_schemes(SAFE_SCHEMES.into())
        .link_rel(Some("noopener noreferrer nofollow"));
    sanitiser
});

pub(crate) fn markdown(source: &str) -> Html {
    if is_one_plain_line(source) {
        return view! { <div class="prose" dir="auto"><p>{source}</p></div> }.into_html();
    }
    let html = giving_way(source, || html_of(source));
    view! { <div class="prose" dir="auto" inner_html=html></div> }.into_html()
}

/// Most descriptions are. To Markdown such a text is one paragraph, so it needs no parser.
fn is_one_plain_line(source: &str) -> bool {
    let is_plain = |byte: u8| !byte.is_ascii_control() && !b"\\`*_~[]<>&|".contains(&byte);
    source.starts_with(char::is_alphabetic)
        && !source.ends_with(' ')
        && source.bytes().all(is_plain)
}

fn html_of(source: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let (events, rest) = markdown_start(source, options);
    let events = events.into_iter().map(|event| match event {
        // `array<string>` is a type, not a tag.
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        // Nothing is loaded from another site, so a picture becomes a link to it.
        Event::Start(Tag::Image {
            link_type,
            dest_url,
            title,
            id,
        }) => Event::Start(Tag::Link {
            link_type,
            dest_url,
            title,
            id,
        }),
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        // The page's own headings keep its outline.
        Event::Start(Tag::Heading { .. }) => Event::Html("<p><strong>".into()),
        Event::End(TagEnd::Heading(_)) => Event::Html("</strong></p>".into()),
        // An alignment would be an inline style, which no page may have.
        Event::Start(Tag::Table(columns)) => {
            Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
        }
        other => other,
    });
    let (mut html, mut is_plain) = (String::new(), true);
    let events = events.inspect(|event| is_plain &= has_no_attribute(event));
    pulldown_cmark::html::push_html(&mut html, events);
    // Sanitising takes most of the time of a page with many fields.
    if !is_plain {
        html = SANITISER.clean(&html).to_string();
    }
    if !rest.is_empty() {
        let plain = [
            Event::Html("<p class=\"verbatim\">".into()),
            Event::Text(rest.into()),
            Event::Html("</p>".into()),
        ];
        pulldown_cmark::html::push_html(&mut html, plain.into_iter());
    }
    html
}

/// Whether the event is written as escaped text or as a bare tag.
fn has_no_attribute(event: &Event<'_>) -> bool {
    matches!(
        event,
        Event::Text(_)
            | Event::Code(_)
            | Event::SoftBreak
            | Event::Start(Tag::Paragraph | Tag::Strong | Tag::Emphasis | Tag::HtmlBlock)
            | Event::Start(Tag::List(None) | Tag::Item)
            | Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow | Tag::TableCell)
            | Event::End(_)
    )
}

/// The start of a Markdown text as one plain line.
pub(crate) fn plain_start(source: &str, length: usize) -> String {
    let (events, rest) = giving_way(source, || markdown_start(source, Options::empty()));
    let words = events
        .into_iter()
        .chain([Event::Text(rest.into())])
        .map(|event| match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                text
            }
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                " ".into()
            }
            _ => "".into(),
        });
    let mut line: String = words.map(|word| word.into_string()).collect();
    if let Some((end, _)) = line.trim_end().char_indices().nth(length) {
        line.replace_range(end.., "…");
    }
    line
}

/// A name that goes inside a sentence. A right-to-left one would draw what follows it backwards,
/// and turn `1.0.0 → 2.0.0` around.
pub(crate) fn isolated(name: &str) -> String {
    match name.is_ascii() {
        true => name.to_owned(),
        false => format!("\u{2068}{name}\u{2069}"),
    }
}

/// A message whose identifiers stand in backticks.
pub(crate) fn ticks(message: &str) -> Html {
    let closed = message.matches('`').count() / 2 * 2;
    let pieces = message
        .splitn(closed + 1, '`')
        .enumerate()
        .filter(|(_, piece)| !piece.is_empty());
    let pieces = pieces.map(|(index, piece)| match index % 2 {
        0 => piece.to_owned().into_html(),
        _ => code(piece),
    });
    pieces.collect_view().into_html()
}

pub(crate) fn code(text: &str) -> Html {
    view! { <code>{text.to_owned()}</code> }.into_html()
}

pub(crate) fn marked(pieces: &Marked) -> Html {
    let pieces = pieces.iter().map(|(piece, is_marked)| match is_marked {
        true => view! { <mark>{piece.clone()}</mark> }.into_html(),
        false => piece.clone().into_html(),
    });
    pieces.collect_view().into_html()
}

/// A link to an address that a user gave, or plain text if following it could run a script.
pub(crate) fn outside_link(url: &str, label: &str) -> Html {
    let scheme = url
        .split_once(':')
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    if !scheme.is_some_and(|scheme| SAFE_SCHEMES.contains(&scheme.as_str())) {
        return label.to_owned().into_html();
    }
    view! { <a href=url.to_owned() rel="noopener noreferrer nofollow">{label.to_owned()}</a> }
        .into_html()
}

/// A subscription's name, as a link to its dashboard or job if it has one.
pub(crate) fn reader_name(name: &str, url: Option<&str>) -> Html {
    outside_link(url.unwrap_or_default(), name)
}

/// A stored document as text, whichever encoding it was saved in.
pub(crate) fn decoded(source: &[u8]) -> String {
    contract::decode(source)
        .unwrap_or_else(|_| String::from_utf8_lossy(source))
        .into_owned()
}

/// A lower-case word with a capital, or a platform as its makers write it.
pub(crate) fn display_name(word: &str) -> String {
    const NAMES: [(&str, &str); 8] = [
        ("postgres", "PostgreSQL"),
        ("postgresql", "PostgreSQL"),
        ("mysql", "MySQL"),
        ("bigquery", "BigQuery"),
        ("sqlserver", "SQL Server"),
        ("duckdb", "DuckDB"),
        ("api", "API"),
        ("sftp", "SFTP"),
    ];
    if let Some((_, name)) = NAMES.iter().find(|(key, _)| word.eq_ignore_ascii_case(key)) {
        return (*name).to_owned();
    }
    let mut letters = word.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

//! Credentials that follow fixed words: a header, a command's option, a webhook's address.

use super::commands::start_after;
use super::evidence::{is_like_a_password, is_random, is_scrambled};
use super::inline::{Found, Verdict};
use super::{is_placeholder, is_secret_key};
use crate::types::logical_type_of;

const MAX_LENGTH: usize = 4096;
/// In lower case.
const LEADS: [&str; 12] = [
    "bearer ",
    "authorization: basic ",
    "authorization: token ",
    "--password ",
    "--token ",
    "<password>",
    "basic.auth.user.info=",
    " -u ",
    " --user ",
    "hooks.slack.com/services/",
    "/incomingwebhook/",
    "/api/webhooks/",
];
/// How the tokens of Countersign, GitHub, GitLab, Slack, Stripe, OpenAI, Anthropic, Databricks and
/// Google begin.
#[rustfmt::skip]
const PREFIXES: [&str; 13] = [
    "cst_", "ghp_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "xapp-", "sk_live_", "rk_live_",
    "sk-proj-", "sk-ant-", "dapi", "AIza",
];
const MIN_TOKEN_LENGTH: usize = 20;

pub(super) fn may_hold_any(text: &str) -> bool {
    let is_at = |at: usize, lead: &str| {
        let own = text.as_bytes().get(at..at + lead.len());
        own.is_some_and(|own| own.eq_ignore_ascii_case(lead.as_bytes()))
    };
    let starts = text.bytes().enumerate();
    let mut starts = starts.filter(|(_, byte)| b"bBaA-< h/".contains(byte));
    starts.any(|(at, _)| LEADS.iter().any(|lead| is_at(at, lead)))
        || (text.len() > MIN_TOKEN_LENGTH && PREFIXES.iter().any(|own| text.contains(own)))
}

/// Tokens that say themselves what they are. The prefix goes too, as it does after `Bearer`.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Found> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    words.filter_map(|word| {
        let rest = PREFIXES.iter().find_map(|own| word.strip_prefix(own))?;
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let is_mixed = rest.contains(char::is_uppercase) && rest.contains(char::is_lowercase);
        let is_hex = rest.bytes().all(|byte| byte.is_ascii_hexdigit());
        // A name may begin with mere letters too, so these need their exact form.
        let has_form = match &word[..word.len() - rest.len()] {
            "dapi" => (rest.split('-').next())
                .is_some_and(|own| own.len() == 32 && own.bytes().all(|b| b.is_ascii_hexdigit())),
            "AIza" => rest.len() == 35,
            _ => rest.len() >= MIN_TOKEN_LENGTH && (is_mixed || is_hex),
        };
        let is_token = has_form && is_random(&rest.replace(['_', '-'], ""));
        is_token.then_some((start..start + word.len(), Verdict::Certain))
    })
}

pub(super) fn credentials(text: &str) -> Vec<Found> {
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::from_iter(tokens(text));
    for lead in LEADS {
        let mut searched = 0;
        for (at, _) in lower.match_indices(lead) {
            if at < searched {
                continue;
            }
            let start = start_after(text, lead, at + lead.len());
            let rest = &text[start..text.floor_char_boundary(start + MAX_LENGTH)];
            let quote = usize::from(rest.starts_with(['"', '\'']));
            let ends = |c: char| c.is_whitespace() || "\"'`<\\".contains(c);
            let word = rest[quote..].split(ends).next().unwrap_or_default();
            let is_closed = rest[quote + word.len()..].starts_with("</");
            let has_variable = word.contains("${");
            let word =
                word.trim_end_matches(|c| ".,;)]".contains(c) || (c == '}' && !has_variable));
            searched = start + quote + word.len();
            let before = &lower[lower.floor_char_boundary(at.saturating_sub(200))..at];
            let after_user = word.split_once(':').map(|(_, own)| own);
            let host = before
                .rsplit(char::is_whitespace)
                .next()
                .unwrap_or_default();
            let is_made = |own: &str| is_placeholder(own) || is_scrambled(own);
            let secret = match lead {
                "bearer " if !before.ends_with("authorization: ") => {
                    Some(word).filter(|own| is_random(own))
                }
                "<password>" => {
                    Some(word).filter(|own| is_closed && logical_type_of(own).is_none())
                }
                "basic.auth.user.info=" => after_user,
                " -u " | " --user " => {
                    let line = before.rsplit('\n').next().unwrap_or_default();
                    after_user.filter(|_| line.contains("curl"))
                }
                "hooks.slack.com/services/" => word.splitn(3, '/').nth(2),
                "/incomingwebhook/" => {
                    Some(word).filter(|own| host.contains(".office") && is_made(own))
                }
                "/api/webhooks/" => (word.split_once('/').map(|(_, own)| own))
                    .filter(|own| host.contains("discord") && is_made(own)),
                "authorization: token " | "--token " => Some(word).filter(|own| is_made(own)),
                // Longer than `OAuth2` and `base64`.
                _ => Some(word).filter(|own| {
                    is_placeholder(own) || (own.len() > 6 && is_like_a_password(own))
                }),
            };
            let is_described = |own: &str| own.contains(['{', '[', '(']) || is_secret_key(own);
            if let Some(secret) = secret.filter(|own| is_placeholder(own) || !is_described(own)) {
                found.push((searched - secret.len()..searched, Verdict::Credential));
            }
        }
    }
    found
}

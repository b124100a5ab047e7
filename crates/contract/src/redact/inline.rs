//! Where URLs and connection strings keep their credentials.
//!
//! Each search from a `=`, `@` or `:` is bounded, so the time grows in step with the text.

use std::collections::HashSet;
use std::ops::Range;

use super::evidence::{
    Name, is_among, is_flag_or_figure, is_like_a_password, is_public, is_random, is_sample,
    is_stand_in, is_state, names_a_connection, names_data,
};
use super::{
    REPLACEMENT, commands, is_password_key, is_placeholder, is_secret_key, labels, logins, pem,
    phrases, statements, tags, wrapping,
};
use crate::types::logical_type_of;

const MAX_SECRET_LENGTH: usize = 4096;
/// That of an Ed25519 key in PEM, less a margin.
const MIN_KEY_BODY_LENGTH: usize = 48;
/// How far the words around a secret are looked at.
const NEAR: usize = 200;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// What is known about a text beside its words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Setting {
    /// It may be an id or a path, in which `a/b@c` means nothing.
    Unknown,
    /// It is a server's setting, or prose.
    Text,
    /// Its key says that it is a login, as `dsn` does.
    Login,
    /// It lies between a document's values, as a comment does.
    Syntax,
    /// It is a rule or an example, which speaks of data. Only a whole connection string, a token
    /// with a known prefix and a private key count.
    Rule,
    /// It is a rule's description. Nothing runs it, but it may be all that the rule promises.
    RuleInWords,
    /// It is a pattern or an allowed value, which says what the data looks like.
    Promise,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// It can be nothing but a secret, so it may be erased without asking anybody.
    Certain,
    /// The place seems to be a credential's, so its value is no part of any promise.
    Credential,
    /// The same, but it holds a placeholder.
    StandIn,
    /// Only the look of the value speaks for it, so two such values must stay apart.
    Guess,
}

pub(super) type Found = (Range<usize>, Verdict);

fn has_signs(text: &str) -> bool {
    text.contains(['=', '@']) || text.contains("\":") || text.contains("':")
}

pub(super) fn may_hold_any(text: &str) -> bool {
    has_signs(text)
        || phrases::may_hold_any(text)
        || labels::may_hold_any(text)
        || commands::may_hold_any(text)
        || statements::may_hold_any(text)
        || logins::may_hold_any(text)
        || pem::may_hold_any(text)
}

/// The places of credentials, whether they hold a secret or a placeholder. They may overlap.
pub(super) fn credentials(text: &str, setting: Setting) -> Vec<Found> {
    let wrapped = match setting {
        Setting::Promise => return Vec::new(),
        Setting::Rule => Vec::new(),
        _ => wrapping::credentials(
            text,
            setting == Setting::Syntax,
            |joined| match may_hold_any(joined) {
                true => Search::new(joined, Setting::Text).in_prose(),
                false => Vec::new(),
            },
        ),
    };
    if wrapped.is_empty() && !may_hold_any(text) {
        return Vec::new();
    }
    let is_in_words = setting == Setting::RuleInWords;
    let setting = if is_in_words { Setting::Rule } else { setting };
    let search = Search::new(text, setting);
    let mut found = search.parameters();
    for (at, _) in text.match_indices("://") {
        found.extend(search.in_url(at));
        found.extend(search.as_user(at));
    }
    let logins = text.match_indices('@');
    found.extend(logins.filter_map(|(at, _)| search.in_login(at)));
    if !matches!(setting, Setting::Syntax | Setting::Rule) {
        let entries = text.match_indices(':');
        found.extend(entries.filter_map(|(at, _)| search.in_json(at)));
    }
    if setting != Setting::Rule {
        found.extend(search.in_prose());
        let known = HashSet::<_>::from_iter(found.iter().map(|(range, _)| range.clone()));
        found.extend(
            wrapped
                .into_iter()
                .filter(|(range, _)| !known.contains(range)),
        );
    } else if is_in_words {
        let mut own = Search::new(text, Setting::Text).parameters();
        own.retain(|(range, _)| {
            let lead = search.before(range.start).trim_end_matches('=');
            lead.trim_end_matches(is_key_character)
                .ends_with(['?', '&'])
        });
        let own = own.into_iter().chain(search.in_prose()).chain(wrapped);
        found.extend(own.map(|(range, _)| (range, Verdict::Guess)));
    } else {
        found.extend(unmistakable(text));
    }
    // What is known to be a credential needs no checksum.
    let certain: HashSet<Range<usize>> = (found.iter())
        .filter(|(_, verdict)| matches!(verdict, Verdict::Certain | Verdict::Credential))
        .map(|(range, _)| range.clone())
        .collect();
    found.retain(|(range, verdict)| *verdict != Verdict::Guess || !certain.contains(range));
    found.retain_mut(|(range, verdict)| {
        let value = &text[range.clone()];
        let is_marked = (value.strip_prefix(REPLACEMENT)).is_some_and(|own| own.starts_with('-'));
        let braced = text.get(range.start.saturating_sub(1)..range.end + 1);
        let braced = braced.filter(|own| own.starts_with('{') && own.ends_with('}'));
        let is_guess = *verdict == Verdict::Guess;
        if is_stand_in(value) || braced.is_some_and(is_stand_in) {
            *verdict = Verdict::StandIn;
        } else if *verdict == Verdict::Certain && is_sample(value) {
            *verdict = Verdict::Credential;
        }
        // A tag looks machine-made, and must stay to be found again.
        let is_tagged =
            matches!(verdict, Verdict::Credential | Verdict::Guess) && tags(value).next().is_some();
        !(value.is_empty() || is_marked || is_tagged || (is_guess && *verdict == Verdict::StandIn))
    });
    found
}

/// The secrets that need no words around them: tokens with a known prefix, and private keys.
pub(super) fn unmistakable(text: &str) -> impl Iterator<Item = Found> {
    // A query that looks for keys may have a column's name between `BEGIN` and `END`.
    let keys = pem::credentials(text).filter(|(range, _)| range.len() >= MIN_KEY_BODY_LENGTH);
    phrases::tokens(text).chain(keys)
}

struct Search<'a> {
    text: &'a str,
    setting: Setting,
    /// Where each quote and bracket first stands. Only after that can one close something.
    opened: Vec<(char, usize)>,
    /// Where SQL begins, in which `password = 'x'` is a comparison.
    select: Option<usize>,
    is_sentence: bool,
}

impl<'a> Search<'a> {
    fn new(text: &'a str, setting: Setting) -> Self {
        let pairs = [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')];
        let pairs = pairs.into_iter().chain(QUOTES.map(|quote| (quote, quote)));
        let opened = pairs.filter_map(|(open, close)| Some((close, text.find(open)?)));
        let mut words = text.as_bytes().windows(6);
        Self {
            text,
            setting,
            opened: opened.collect(),
            select: words.position(|word| word.eq_ignore_ascii_case(b"select")),
            is_sentence: text.trim().contains(' '),
        }
    }

    fn after(&self, at: usize, most: usize) -> &'a str {
        &self.text[at..self.text.floor_char_boundary(at + most)]
    }

    fn before(&self, at: usize) -> &'a str {
        &self.text[self.text.floor_char_boundary(at.saturating_sub(NEAR))..at]
    }

    /// Headers, commands, and `password: X`.
    fn in_prose(&self) -> Vec<Found> {
        let lines = commands::as_lines(self.text);
        let mut found = phrases::credentials(&lines);
        found.extend(commands::credentials(&lines));
        // Outside a comment, a document's own keys are judged by their place.
        let is_prose = |at: usize| self.setting != Setting::Syntax || self.is_in_comment(at);
        let colons = self.text.match_indices(':').filter(|(at, _)| is_prose(*at));
        found.extend(colons.filter_map(|(at, _)| labels::credential(self.text, at)));
        let stated = statements::credentials(self.text).chain(pem::credentials(self.text));
        let stated = stated.chain(logins::credentials(self.text));
        found.extend(stated.filter(|(range, _)| is_prose(range.start)));
        found
    }

    fn is_in_comment(&self, at: usize) -> bool {
        let line = self.before(at).rsplit('\n').next().unwrap_or_default();
        line.contains('#')
    }

    fn closes(&self, c: char, at: usize) -> bool {
        (self.opened.iter()).any(|(close, first)| *close == c && *first < at)
    }

    /// `?password=X`, `; Password = X;`, `password='X'`, `AccountKey=X`, `&sig=X`.
    fn parameters(&self) -> Vec<Found> {
        let mut found = Vec::new();
        let mut searched = 0;
        for (at, _) in self.text.match_indices('=') {
            if searched <= at
                && let Some(own) = self.parameter(at, &mut searched)
            {
                searched = own.0.end;
                found.push(own);
            }
        }
        found
    }

    fn parameter(&self, at: usize, searched: &mut usize) -> Option<Found> {
        let with_key = self.before(at).trim_end_matches(' ');
        let lead = with_key.trim_end_matches(is_key_character);
        let key = &with_key[lead.len()..];
        let word = lead.rsplit(char::is_whitespace).next().unwrap_or_default();
        let name = match key {
            "code" if word.contains(".azurewebsites.net/api/") => Name::Vague,
            _ => Name::of(key)?,
        };
        // After a slash it is a partition's folder.
        if lead.ends_with('/') || self.is_comparison(at, lead) {
            return None;
        }
        let in_query = lead.ends_with(['?', '&']) || lead.ends_with("&amp;");
        let in_list = lead.trim_end().ends_with(';') && !in_query;
        let range = self.value(at, lead, key, in_query, in_list)?;
        // A long value is read once, and not again from each `=` within it.
        if range.len() > NEAR {
            *searched = range.end;
        }
        let value = &self.text[range.clone()];
        let beyond = self.after(range.end, NEAR);
        let is_enclosed = self.text[..range.start].ends_with(['"', '\'', '{']);
        let beyond = beyond.get(usize::from(is_enclosed)..).unwrap_or_default();
        let ends_setting = beyond.starts_with(';');
        let in_connection =
            || names_a_connection(lead) || (ends_setting && names_a_connection(beyond));
        let column = key.rsplit('.').next().unwrap_or(key);
        let is_join = (value.rsplit_once('.')).is_some_and(|(_, own)| own == column);
        let is_figure = is_flag_or_figure(value);
        let is_alone = lead.trim().is_empty() && matches!(beyond.trim(), "" | ";");
        let is_telling = is_like_a_password(value) || is_placeholder(value);
        let is_credential = match name {
            _ if is_join => return None,
            _ if self.setting == Setting::Rule && value.ends_with('%') => return None,
            Name::Password if is_figure && key.contains('_') => false,
            Name::Password if in_connection() => true,
            Name::Password if is_state(value) && !in_query => false,
            Name::Password if ends_setting && !is_enclosed && !is_figure => true,
            Name::Vague if key == "pass" && in_query => in_connection() && !is_figure,
            Name::Credential | Name::Vague if (in_list || ends_setting) && in_connection() => {
                let is_coin = name == Name::Vague && key.to_ascii_lowercase().ends_with("token");
                !is_figure && (is_telling || !is_coin)
            }
            _ if self.setting == Setting::Rule => {
                let in_url = in_query && word.contains("://") && !word.contains("'%");
                return (in_url && name != Name::Vague && is_telling)
                    .then_some((range, Verdict::Credential));
            }
            _ if is_figure => false,
            Name::Password => {
                let is_variable = !key.contains(char::is_lowercase) && key != "PWD";
                let is_option = key.starts_with("--") || key.find('.').is_some_and(|at| at > 2);
                let is_setting = in_query || in_list || ends_setting || is_variable || is_option;
                is_setting || is_enclosed || is_telling || (is_alone && !value.starts_with('/'))
            }
            Name::Credential => in_query || is_telling || is_alone,
            Name::Vague => {
                let is_base64 = value.ends_with('=') || is_placeholder(value);
                key == "AccountKey" && (is_base64 || (is_alone && (ends_setting || is_telling)))
            }
        };
        // A sentence may also name a user and a password, but not with these signs between them.
        let is_listed = in_query || in_list || ends_setting || lead.contains("host=");
        let is_key = matches!(key, "AccountKey" | "SharedAccessKey") && value.ends_with('=');
        let is_certain = (name == Name::Password || is_key)
            && self.setting != Setting::Rule
            && !is_state(value)
            && is_listed
            && in_connection();
        match is_credential {
            true if in_query && self.text[..range.start].ends_with('{') => {
                let is_template = value.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
                Some((
                    range,
                    if is_template {
                        Verdict::StandIn
                    } else {
                        Verdict::Credential
                    },
                ))
            }
            true if is_certain => Some((range, Verdict::Certain)),
            true => Some((range, Verdict::Credential)),
            false if value.contains('/') && !in_query => None,
            false if name != Name::Vague => None,
            false if !in_query && is_public(key, value, beyond) => None,
            false if is_random(value) => Some((range, Verdict::Guess)),
            false if !in_query || is_figure || !is_among(key, "token secret") => None,
            false if names_data(word, value) => None,
            // A checksum would give a mere word away. Only an address needs one, since it can move.
            false if self.is_sentence => Some((range, Verdict::Credential)),
            false => Some((range, Verdict::Guess)),
        }
    }

    /// What follows the `=`, unless it is a sentence that goes on.
    fn value(
        &self,
        at: usize,
        lead: &str,
        key: &str,
        in_query: bool,
        in_list: bool,
    ) -> Option<Range<usize>> {
        let rest = self.after(at + 1, NEAR);
        let value = rest.trim_start_matches(' ');
        let start = at + 1 + rest.len() - value.len();
        let is_spaced = start > at + 1 || self.text[..at].ends_with(' ');
        if value.starts_with(['=', '>']) {
            return None;
        }
        if let Some(enclosed) = self.enclosed(start, lead) {
            let counts = !is_spaced || in_list || is_password_key(key);
            return counts.then_some(enclosed);
        }
        let range = start..self.end_of_value(start, in_query, in_list);
        let value = &self.text[range.clone()];
        let opens_list = lead.is_empty() && self.text[range.end..].starts_with(';');
        let follows_setting = lead.ends_with(' ') && self.has_setting_before(lead);
        let is_prose = !(in_list || opens_list || follows_setting)
            || value.bytes().all(|byte| byte.is_ascii_digit())
            || starts_with_setting(value);
        let is_flag = ["true", "false", "null", "none", "?"]
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word));
        (!(is_flag || (is_spaced && is_prose))).then_some(range)
    }

    fn has_setting_before(&self, lead: &str) -> bool {
        let mut words = lead.split([' ', '=']).rev().take(16);
        lead.contains('=') && words.any(|word| matches!(word, "host" | "user" | "dbname"))
    }

    fn is_comparison(&self, at: usize, lead: &str) -> bool {
        const LEADS: [&str; 11] = [
            "where", "and", "or", "xor", "not", "when", "then", "else", "on", "having", "select",
        ];
        let mut words = lead.rsplit(|c: char| c.is_whitespace() || c == '(');
        let word = words.find(|word| !word.is_empty()).unwrap_or_default();
        let is_lead = LEADS.iter().any(|own| word.eq_ignore_ascii_case(own));
        let in_sql = self.setting == Setting::Rule || self.select.is_some_and(|select| select < at);
        (in_sql && (is_lead || lead.trim_end().ends_with(['(', ','])))
            || (is_lead && !word.contains(char::is_lowercase))
    }

    /// What stands within quotes, or within ODBC's braces.
    fn enclosed(&self, start: usize, lead: &str) -> Option<Range<usize>> {
        // A brace that is never closed can open again and again, which a quote cannot.
        let in_braces = self.text[start..].starts_with('{');
        let rest = self.after(start, if in_braces { NEAR } else { MAX_SECRET_LENGTH });
        let close = match rest.as_bytes() {
            [b'{', b'{', ..] => return None,
            [b'{', ..] => b'}',
            // In `'password=' || x` the quote ends a text.
            [quote @ (b'"' | b'\''), ..] if !lead.ends_with(char::from(*quote)) => *quote,
            _ => return None,
        };
        let (bytes, mut at) = (rest.as_bytes(), 1 + template_length(&rest[1..]));
        let mut escaped_close = None;
        loop {
            match bytes.get(at..).unwrap_or_default() {
                [b'\\', next, ..] if close != b'}' => {
                    escaped_close = escaped_close.or((*next == close).then_some(at + 1));
                    at += 2;
                }
                [one, two, ..] if *one == close && *two == close => at += 2,
                [one, ..] if *one == close => return Some(start + 1..start + at),
                [_, ..] => at += 1,
                [] => return escaped_close.map(|end| start + 1..start + end),
            }
        }
    }

    fn end_of_value(&self, start: usize, in_query: bool, in_list: bool) -> usize {
        let rest = self.after(start, MAX_SECRET_LENGTH);
        let template = template_length(rest);
        let ends = |(at, c): &(usize, char)| match c {
            '&' => in_query || (!in_list && starts_with_setting(&rest[at + 1..])),
            ';' => !in_query || starts_with_setting(&rest[at + 1..]) || rest.len() == at + 1,
            ',' => starts_with_setting(&rest[at + 1..]),
            _ => c.is_whitespace() || (QUOTES.contains(c) && self.closes(*c, start)),
        };
        let mut characters = rest.char_indices().skip_while(|(at, _)| *at < template);
        let end = characters.find(ends).map_or(rest.len(), |(at, _)| at);
        let (word, beyond) = rest.split_at(end);
        if beyond.starts_with([';', '&']) {
            return start + end;
        }
        let is_sentence_end = |c: char| matches!(c, ',' | '.') && !beyond.is_empty();
        let own =
            word[template..].trim_end_matches(|c| is_sentence_end(c) || self.closes(c, start));
        let word = &word[..template + own.len()];
        if in_query || !beyond.starts_with(' ') || is_placeholder(word) {
            return start + word.len();
        }
        // Between semicolons a value may hold spaces.
        let line = self.after(start + end, NEAR);
        let more = line.split(['\n', '\r', ';', '=', '`']).next().unwrap_or("");
        let is_whole = match line[more.len()..].strip_prefix(';') {
            Some(next) => in_list || starts_with_setting(next),
            None => {
                let is_last = start + end + more.len() == self.text.trim_end().len();
                in_list && is_last && starts_with_setting(self.text)
            }
        };
        match is_whole {
            true => start + end + more.trim_end().len(),
            false => start + word.len(),
        }
    }

    /// `scheme://user:X@host`, where X may hold what it should have percent-encoded.
    fn in_url(&self, at: usize) -> Option<Found> {
        let start = at + 3;
        let rest = self.after(start, MAX_SECRET_LENGTH);
        let mut length = 0;
        while let Some(c) = rest[length..].chars().next() {
            let is_closed = QUOTES.contains(&c) && self.closes(c, start);
            if c.is_whitespace() || is_closed || rest[length..].starts_with("://") {
                break;
            }
            length += template_length(&rest[length..]).max(c.len_utf8());
        }
        let url = &rest[..length];
        let named = template_length(url);
        let colon = named + url[named..].find(':')?;
        if url[..colon].contains(['/', '?', '#', ';', '[']) {
            return None;
        }
        let tail = &url[colon + 1..];
        let first = tail.find('@')?;
        let scheme = self.before(at).to_ascii_lowercase();
        let is_database = DATABASES.iter().any(|name| scheme.ends_with(name));
        let template = template_length(tail);
        let digits = tail.bytes().take_while(u8::is_ascii_digit).count();
        let port = if digits <= 5 { digits.max(template) } else { 0 };
        let is_port = port > 0 && tail[port..].starts_with(['/', '?', ';', ',', '#']);
        let has_query = (tail[..first].split(['?', ';', '&']).skip(1)).any(starts_with_setting);
        let is_list = tail[port..].starts_with(',');
        let named_port = tail[..first].split_once('/').map(|(own, _)| own);
        let is_path = named_port.is_some_and(|own| {
            is_among(own.trim_matches(['<', '>', '{', '}', '$']), "port")
                || (!is_database && tail[..first].ends_with('/'))
        });
        if has_query || is_path || (is_port && (!is_database || is_list || template > 0)) {
            return None;
        }
        let host_ends: &[char] = match is_database && template == 0 {
            true => &['='],
            false => &['/', '?', ';'],
        };
        let limit = tail[first..].find(host_ends);
        let end = tail[..limit.map_or(tail.len(), |limit| first + limit)].rfind('@')?;
        let (user, password) = (&url[..colon], &tail[..end]);
        let is_template =
            is_among(user, "user username") && is_among(password, "pass passwd password pw pwd");
        // A database's password may start with digits, but then it looks like no name.
        let is_name = tail[port..].starts_with('/') && first == end && !is_random(password);
        if is_port && is_name {
            return None;
        }
        let host = tail[end + 1..]
            .split([':', '/', '?'])
            .next()
            .unwrap_or_default();
        // With these signs it may be a path or a list that happens to hold an `@`.
        let verdict = match password.contains(['/', '?', '#', ';', ',']) {
            false if is_template => Verdict::StandIn,
            true if is_port || is_revision_or_file(host) => Verdict::Guess,
            true if !is_database => Verdict::Credential,
            _ => Verdict::Certain,
        };
        Some((start + colon + 1..start + colon + 1 + end, verdict))
    }

    /// `https://X@github.com`.
    fn as_user(&self, at: usize) -> Option<Found> {
        let (user, host) = self.after(at + 3, NEAR).split_once('@')?;
        let is_token = self.text[..at].ends_with("https")
            && user.chars().all(is_key_character)
            && ["github.", "gitlab."]
                .iter()
                .any(|own| host.starts_with(own))
            && is_random(user);
        is_token.then_some((at + 3..at + 3 + user.len(), Verdict::Guess))
    }

    /// Oracle's `scott/X@orcl`, and Go's `app:X@tcp(db)/shop` and `app:X@account/db?warehouse=w`.
    fn in_login(&self, at: usize) -> Option<Found> {
        let before = self.before(at);
        let word = before.rsplit(char::is_whitespace).next()?;
        let place = self.after(at + 1, NEAR).split(char::is_whitespace).next()?;
        if word.contains("://") || place.is_empty() {
            return None;
        }
        let is_snowflake = place.contains("?warehouse=") || place.contains("&warehouse=");
        if place.starts_with("tcp(") || place.starts_with("unix(") || is_snowflake {
            return Some((at - word.split_once(':')?.1.len()..at, Verdict::Certain));
        }
        let (head, password) = word.split_once('/')?;
        let lead =
            head.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_$#{}".contains(c));
        let is_user = head[lead.len()..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '$');
        let stands_alone = lead.is_empty() || lead.ends_with(['"', '\'', '`', '=', ':', '(']);
        let place = place.trim_end_matches(|c: char| c.is_ascii_punctuation() && c != '(');
        if !is_user || !stands_alone || place.contains('@') {
            return None;
        }
        let said = before.to_ascii_lowercase();
        let is_command = ["oracle:", "sqlplus ", "ora-"]
            .iter()
            .any(|sign| said.contains(sign));
        let has_port = (place.split_once(':')).is_some_and(|(host, port)| {
            host != "sha256" && port.starts_with(|c: char| c.is_ascii_digit())
        });
        let is_address = has_port || place.starts_with("//") || place.starts_with('(');
        let is_bare = !password.contains('/') && !is_revision_or_file(place);
        let is_whole = word.len() + 1 + place.len() == self.text.trim().len();
        let is_mail = place.contains('.') && !place.contains('/') && !is_whole;
        // `team/orders@prod` has the same shape, so something else must speak of a login.
        let is_login = || {
            let service = place
                .rsplit('/')
                .next()
                .unwrap_or(place)
                .to_ascii_lowercase();
            let is_spoken_of = ["oracle", "connect", "login", "log in"]
                .iter()
                .any(|sign| said.contains(sign));
            is_among(&head[lead.len()..], "scott")
                || ["orcl", "xepdb", "freepdb"]
                    .iter()
                    .any(|own| service.starts_with(own))
                || service == "xe"
                || is_placeholder(password)
                || (is_spoken_of && is_like_a_password(password))
                || (self.setting == Setting::Login && is_whole)
        };
        let may_be =
            is_bare && !is_mail && !matches!(self.setting, Setting::Unknown | Setting::Rule);
        let verdict = if word.contains("jdbc:oracle:") && !is_mail {
            Verdict::Certain
        } else if (is_command && !is_mail) || is_address || (may_be && is_login()) {
            Verdict::Credential
        } else if may_be && is_random(password) {
            Verdict::Guess
        } else {
            return None;
        };
        let quote = usize::from(password.len() > 2 && password.starts_with('"'));
        let quote = quote.min(usize::from(password.ends_with('"')));
        Some((at - password.len() + quote..at - quote, verdict))
    }

    /// `"password": "X"`, as a driver prints its settings.
    fn in_json(&self, at: usize) -> Option<Found> {
        let with_key = self.before(at).strip_suffix(['"', '\''])?;
        let lead = with_key.trim_end_matches(is_key_character);
        let key = &with_key[lead.len()..];
        let rest = self.after(at + 1, NEAR);
        let value = rest.trim_start_matches(' ');
        if !lead.ends_with(['"', '\'']) || !value.starts_with(['"', '\'']) || !is_secret_key(key) {
            return None;
        }
        let range = self.enclosed(at + 1 + rest.len() - value.len(), "")?;
        let value = &self.text[range.clone()];
        let is_sentence = value.matches(' ').count() > 1 || super::labels::is_phrase(value);
        if logical_type_of(value).is_some() || is_sentence || is_flag_or_figure(value) {
            return None;
        }
        match Name::of(key)? {
            Name::Password => Some((range, Verdict::Credential)),
            Name::Credential => (is_like_a_password(value) || is_placeholder(value))
                .then_some((range, Verdict::Credential)),
            Name::Vague => {
                (is_random(value) && !is_public(key, value, "")).then_some((range, Verdict::Guess))
            }
        }
    }
}

/// In their URLs a path seldom holds an `@`, so `app:ab/cd@db` has a password.
const DATABASES: [&str; 16] = [
    "postgres",
    "postgresql",
    "psycopg2",
    "mysql",
    "mariadb",
    "mongodb",
    "mongodb+srv",
    "redis",
    "rediss",
    "amqp",
    "amqps",
    "kafka",
    "redshift",
    "snowflake",
    "oracle",
    "mssql",
];

pub(super) fn is_key_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// `key=`, or `Two Words =`.
fn starts_with_setting(text: &str) -> bool {
    let start = text[..text.floor_char_boundary(48)].split_once('=');
    start.is_some_and(|(key, value)| {
        let key = key.trim();
        key.starts_with(|c: char| c.is_ascii_alphabetic())
            && key.chars().all(|c| is_key_character(c) || c == ' ')
            && !value.is_empty()
            && !value.starts_with('=')
    })
}

/// That of `${NAME}` or `{{ name }}` at the start, else 0.
fn template_length(text: &str) -> usize {
    let close = match text.as_bytes() {
        [b'$', b'{', ..] => "}",
        [b'{', b'{', ..] => "}}",
        _ => return 0,
    };
    let end = text[..text.floor_char_boundary(NEAR)].find(close);
    end.map_or(0, |end| end + close.len())
}

/// As in `actions/checkout@v4` and `icons/logo@2x.png`.
fn is_revision_or_file(place: &str) -> bool {
    const FILES: [&str; 8] = [
        "csv", "json", "jsonl", "parquet", "gz", "yaml", "yml", "avro",
    ];
    let version = place.strip_prefix('v').unwrap_or(place);
    let is_address = place.parse::<std::net::Ipv4Addr>().is_ok() || place.contains('/');
    (version.starts_with(|c: char| c.is_ascii_digit()) && !is_address)
        || matches!(place, "main" | "master" | "latest" | "HEAD")
        || (place.len() >= 7 && place.bytes().all(|byte| byte.is_ascii_hexdigit()))
        || place.starts_with("sha256:")
        || (place.rsplit_once('.')).is_some_and(|(_, ending)| FILES.contains(&ending))
}

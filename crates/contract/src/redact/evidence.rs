//! What a name and a value say about being a credential. Neither is enough alone: `token` is also a
//! coin, and `AccountKey` a column.

use super::{REPLACEMENT, is_password_key, is_placeholder, is_secret_key};
use crate::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    Password,
    /// `access_token`, `client_secret`: little else is called so.
    Credential,
    /// `token`, `secret`, `AccountKey`: data is called so too.
    Vague,
}

impl Name {
    pub(super) fn of(key: &str) -> Option<Self> {
        const QUESTIONS: &str = "has is needs require requires use uses with no show";
        const POSITIONS: &str = "page next continuation cursor sync resume idempotency";
        const CREDENTIALS: &str = "accesstoken authtoken apitoken refreshtoken privatetoken \
            sessiontoken securitytoken bearertoken sastoken clientsecret apisecret appsecret apikey \
            accesskey secretkey accesssignature amzsignature googsignature";
        let squashed = words::squash(key);
        let first = key.split(['_', '-']).next().unwrap_or_default();
        if first.len() < key.len() && is_among(first, QUESTIONS) {
            None
        } else if is_password_key(key) {
            Some(Self::Password)
        } else if squashed == "sig" || CREDENTIALS.split(' ').any(|own| squashed.ends_with(own)) {
            Some(Self::Credential)
        } else {
            let is_position = || POSITIONS.split(' ').any(|own| squashed.contains(own));
            let is_vague = is_secret_key(key) || squashed.ends_with("signature");
            (is_vague && !is_position()).then_some(Self::Vague)
        }
    }
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|own| own.eq_ignore_ascii_case(word))
}

/// Whether the text has a setting that says where to connect, or as whom.
pub(super) fn names_a_connection(text: &str) -> bool {
    const KEYS: &str = "server host hostname user username userid uid dbname database datasource \
        initialcatalog driver dsn port accountname endpoint blobendpoint endpointsuffix \
        defaultendpointsprotocol sharedaccesskeyname";
    let is_key = |before: &str| {
        let mut parts = before
            .trim_end()
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (last, previous) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
        is_among(last, KEYS) || is_among(&format!("{previous}{last}"), KEYS)
    };
    text.contains("jdbc:") || text.rsplit('=').skip(1).any(is_key)
}

/// Whether the `token` in a URL's query is a coin, a kind of token or a word of a text. `url` ends before that key.
pub(super) fn names_data(url: &str, value: &str) -> bool {
    const TOPICS: &str = "asset assets balance balances chain coin coins lemma market markets pool \
        pools price prices quote quotes swap swaps symbol ticker vocabulary wallet";
    const COINS: &str = "ada bitcoin bnb btc dai doge eth ether ethereum matic sol solana usdc usdt \
        wbtc weth xrp";
    const KINDS: &str = "access activation anonymous api auth bearer confirm csrf expired id identity \
        invalid invite jwt missing oauth oauth2 opaque optional personal refresh required reset \
        revoked service session string user valid value verify";
    let is_kind = value
        .split(['_', '-'])
        .all(|own| is_among(own, KINDS) || is_among(own, "token"));
    let is_ticker = value.len() <= 6 && value.bytes().all(|byte| byte.is_ascii_uppercase());
    let mut words = url.split(|c: char| !c.is_ascii_alphabetic());
    is_ticker
        || is_kind
        || value.starts_with("0x")
        || is_among(value, COINS)
        || words.any(|word| is_among(word, TOPICS))
}

/// How a password is kept or whether there is one, as in `pwd=hashed`.
pub(super) fn is_state(value: &str) -> bool {
    const STATES: &str = "argon2 argon2id bcrypt cleartext disabled empty enabled encrypted expired \
        hash hashed hidden masked md5 missing omitted optional pbkdf2 plain plaintext prompt required \
        salted scrypt sha1 sha256 sha512 unset";
    is_among(value, STATES)
}

/// What an example has for a password. A careless person has it too, so it is only suspected.
pub(super) fn is_sample(value: &str) -> bool {
    const SAMPLES: &str = "changeit changeme dummy example mypassword mysecret pass passwd password \
        placeholder pw pwd sample secret test";
    is_among(value, SAMPLES)
}

/// What a program or a writer leaves of a secret: `redacted_by_app`, `ghp_xxxxxxxx`.
fn is_struck_out(value: &str) -> bool {
    let (first, rest) = value.split_once(['_', '-']).unwrap_or((value, ""));
    let is_words = !rest.is_empty()
        && rest
            .chars()
            .all(|c| c.is_ascii_lowercase() || "_-".contains(c));
    let is_said = match is_words {
        true => first != REPLACEMENT && is_among(first, "hidden masked redacted removed"),
        false => value.eq_ignore_ascii_case(REPLACEMENT),
    };
    let kept = value.trim_end_matches(['x', 'X']);
    is_said || (kept.ends_with(['_', '-']) && kept.len() <= 11 && value.len() - kept.len() >= 8)
}

/// A public key or a checksum, by its own form or by the words that follow it.
pub(super) fn is_public(key: &str, value: &str, beyond: &str) -> bool {
    // Ed25519, P-256 and RSA in DER and for SSH, and those of age and Stripe.
    const STARTS: &str = "MCowBQYDK2V MFkwEwYHKoZI MIIBIjANBgkq MIICIjANBgkq MIGfMA0GCSqG \
        AAAAC3NzaC1 AAAAB3NzaC1 age1 pk_live_ pk_test_";
    let clause = beyond
        .split(['.', ',', ';', '\n'])
        .next()
        .unwrap_or_default();
    let is_called = |names: &str| {
        let words = clause.split(|c: char| !c.is_ascii_alphanumeric());
        let mut words = words.filter(|own| !own.is_empty()).take(4);
        let is_explained = clause.trim_start_matches(['"', '\'', '`', ' ']);
        (is_explained.starts_with("is ") || is_explained.starts_with('('))
            && words.any(|own| is_among(own, names))
    };
    let key = words::squash(key);
    let is_digest =
        matches!(value.len(), 32 | 40 | 64) && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_base58 =
        (value.bytes()).all(|byte| byte.is_ascii_alphanumeric() && !b"0OIl".contains(&byte));
    let is_address = is_base58 && is_called("address mint");
    STARTS.split(' ').any(|own| value.starts_with(own))
        || (key.ends_with("token") && is_address)
        || (is_digest && (key.ends_with("signature") || is_called("checksum fingerprint md5")))
}

/// What documentation writes where the reader is to put a secret: `<password>`, `YOUR_API_KEY`.
pub(super) fn is_stand_in(value: &str) -> bool {
    let is_words = |text: &str| {
        !text.is_empty() && (text.chars()).all(|c| c.is_ascii_alphabetic() || " _-.".contains(c))
    };
    let inner = value.trim_start_matches(['<', '{', '[', '%', '(', ':', '$', '@']);
    let inner = inner.strip_suffix(")s").unwrap_or(inner);
    let inner = inner.trim_end_matches(['>', '}', ']', '%', ')']);
    let is_shouted = !inner.contains(char::is_lowercase);
    let lower = inner.to_ascii_lowercase();
    let is_named = || {
        let last = lower.rsplit(['_', '-', ' ']).next().unwrap_or_default();
        is_secret_key(inner) || is_among(last, "key here signature sig")
    };
    let is_marked = inner.len() < value.len();
    is_placeholder(value)
        || is_struck_out(value)
        || matches!(value, "%s" | "%" | "?" | "…")
        || (value.len() > 2 && value.chars().all(|c| matches!(c, 'x' | 'X' | '.')))
        || (is_words(inner)
            && (value.starts_with('<')
                || (value.starts_with('$') && is_shouted)
                || ((is_marked || is_shouted || lower.starts_with("your")) && is_named())))
}

/// `true`, `1`, `0.05`.
pub(super) fn is_flag_or_figure(value: &str) -> bool {
    is_among(value, "true false null none yes no y n on off")
        || (value.len() < 6 && value.bytes().all(|b| b.is_ascii_digit() || b == b'.'))
}

/// No word, number, path or column.
pub(super) fn is_like_a_password(value: &str) -> bool {
    value.len() >= 6
        && !value.starts_with(['/', '~', '.'])
        && !value.contains('(')
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && (value.contains(|c: char| c.is_ascii_digit() || "!#$^+".contains(c)) || is_random(value))
}

/// Made by a machine, and not of words as `Rfc2898DeriveBytes` is.
pub(super) fn is_scrambled(value: &str) -> bool {
    let is_shouted = !value.contains(char::is_lowercase);
    let runs = value.as_bytes().chunk_by(|one, next| {
        one.is_ascii_alphabetic()
            && (next.is_ascii_lowercase() || (is_shouted && next.is_ascii_uppercase()))
    });
    let has_vowel = |run: &[u8]| run.iter().any(|byte| b"aeiouAEIOU".contains(byte));
    let words = runs.filter(|run| run.len() >= 4 && has_vowel(run));
    let in_words: usize = words.map(<[u8]>::len).sum();
    let numbers = value.split(|c: char| !c.is_ascii_digit());
    let numbers = numbers.filter(|own| !own.is_empty()).count();
    // Signs may cut a key into short runs, as in Azure's client secrets.
    let is_jumbled = |run: &str| {
        let pairs = run.as_bytes().windows(2);
        let turns = pairs.filter(|two| two[0].is_ascii_digit() != two[1].is_ascii_digit());
        turns.count() > 2 && run.contains(char::is_uppercase) && run.contains(char::is_lowercase)
    };
    let mut pieces = value.split(|c: char| !c.is_ascii_alphanumeric());
    let is_cut = value.len() >= 16 && !value.starts_with("0x") && pieces.any(is_jumbled);
    (is_random(value) || is_cut)
        && value.bytes().filter(u8::is_ascii_alphabetic).count() > 2
        && (in_words * 2 < value.len() || numbers > 3)
}

/// Made by a machine. `0x…` is a public address.
pub(super) fn is_random(value: &str) -> bool {
    let is_mixed = |run: &str| {
        let turns = |class: fn(&u8) -> bool| {
            let pairs = run.as_bytes().windows(2);
            pairs.filter(|two| class(&two[0]) != class(&two[1])).count()
        };
        let (digits, cases) = (turns(u8::is_ascii_digit), turns(u8::is_ascii_uppercase));
        (run.len() >= 9 && digits >= 2) || (run.len() >= 20 && cases * 5 >= run.len() * 2)
    };
    let is_uuid = value.len() == 36 && value.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
    let mut runs = value.split(|c: char| !c.is_ascii_alphanumeric());
    !value.starts_with("0x") && !value.contains(' ') && (is_uuid || runs.any(is_mixed))
}

//! Example values whose shape gives them away. A plain number never does.

use std::net::IpAddr;

use super::vocabulary::{BANK_ACCOUNT, CARD, DEVICE, EMAIL, GOVERNMENT_ID, IP, Kind, PHONE};
use crate::{Field, Value};

pub(super) fn kind_of(field: &Field) -> Option<&'static Kind> {
    let of_items = || kind_of(field.items.as_deref()?);
    field.examples.iter().find_map(of_value).or_else(of_items)
}

fn of_value(value: &Value) -> Option<&'static Kind> {
    match value {
        Value::Text(text) if text.len() <= 254 => of_text(text.trim()),
        // YAML reads `+4915112345678` as a number.
        Value::Number(text) if is_phone(text) => Some(&PHONE),
        Value::Number(text) if is_card(text) => Some(&CARD),
        Value::List(values) => values.iter().find_map(of_value),
        Value::Map(entries) => {
            (entries.iter()).find_map(|(key, value)| of_value(value).or_else(|| of_text(key)))
        }
        _ => None,
    }
}

fn of_text(text: &str) -> Option<&'static Kind> {
    let shapes = [
        (is_email(text), &EMAIL),
        (is_iban(text), &BANK_ACCOUNT),
        (is_card(text), &CARD),
        (is_ip(text), &IP),
        (is_phone(text), &PHONE),
        (has_groups(text, '-', &[3, 2, 4], 10), &GOVERNMENT_ID),
        (has_groups(text, ':', &[2; 6], 16), &DEVICE),
    ];
    shapes
        .into_iter()
        .find(|(fits, _)| *fits)
        .map(|(_, kind)| kind)
}

fn is_email(text: &str) -> bool {
    const PICTURES: [&str; 4] = ["png", "jpg", "svg", "webp"];
    let Some((user, host)) = text.split_once('@') else {
        return false;
    };
    let is_plain = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_alphanumeric() || "._+-'".contains(c))
    };
    let ending = host.rsplit_once('.').map_or("", |(_, ending)| ending);
    is_plain(user)
        && is_plain(host)
        && ending.len() > 1
        && ending.chars().all(char::is_alphabetic)
        && !PICTURES.contains(&ending)
}

fn is_iban(text: &str) -> bool {
    let signs: Vec<char> = text.chars().filter(|c| *c != ' ').collect();
    if !(15..=34).contains(&signs.len())
        || !signs[..2].iter().all(char::is_ascii_uppercase)
        || !signs[2..4].iter().all(char::is_ascii_digit)
    {
        return false;
    }
    let remainder = signs[4..]
        .iter()
        .chain(&signs[..4])
        .try_fold(0, |sum, sign| {
            let value = sign.to_digit(36)?;
            Some((sum * if value < 10 { 10 } else { 100 } + value) % 97)
        });
    remainder == Some(1)
}

/// One id in ten passes the check digit, so it also needs an issuer's length and first digit.
fn is_card(text: &str) -> bool {
    let signs = text.chars().filter(|c| !matches!(c, ' ' | '-'));
    let Some(digits) = signs.map(|c| c.to_digit(10)).collect::<Option<Vec<u32>>>() else {
        return false;
    };
    let weigh = |(place, digit): (usize, &u32)| match place % 2 {
        0 => *digit,
        _ => digit * 2 % 10 + digit / 5,
    };
    matches!(
        (digits.len(), digits.first()),
        (16, Some(4..=6)) | (15, Some(3))
    ) && digits
        .iter()
        .rev()
        .enumerate()
        .map(weigh)
        .sum::<u32>()
        .is_multiple_of(10)
}

/// `1.2.0.4` is more often a version.
fn is_ip(text: &str) -> bool {
    match text.parse() {
        Ok(IpAddr::V4(address)) => {
            !address.is_loopback() && address.octets().iter().any(|part| *part > 30)
        }
        Ok(IpAddr::V6(address)) => address.segments()[0] != 0,
        Err(_) => false,
    }
}

fn is_phone(text: &str) -> bool {
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let is_dialled = |rest: &str| {
        rest.chars()
            .all(|c| c.is_ascii_digit() || " -()/".contains(c))
    };
    (8..=15).contains(&digits)
        && (text.strip_prefix('+').is_some_and(is_dialled) || has_groups(text, '-', &[3, 3, 4], 10))
}

fn has_groups(text: &str, joint: char, lengths: &[usize], radix: u32) -> bool {
    text.split(joint).map(str::len).eq(lengths.iter().copied())
        && text.chars().all(|c| c == joint || c.is_digit(radix))
}

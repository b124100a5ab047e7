//! Monte Carlo signs not the body, but what Python's `urlencode` makes of the parsed body. There a
//! nested value is written as Python shows it.

/// The text that the signature is of. It is made token by token, so that a body costs little before
/// it is known to be genuine. None if the body is no JSON object.
pub fn signed_form(json: &str) -> Option<String> {
    let (mut rest, mut depth, mut form) = (json.trim(), 0_usize, String::new());
    rest.starts_with('{').then_some(())?;
    while !rest.is_empty() {
        let token;
        (token, rest) = rest.split_at(token_length(rest)?);
        rest = rest.trim_start();
        let outer = depth;
        match token {
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        match (token, outer.min(depth)) {
            ("{" | "}", 0) => {}
            (_, 0) => return None,
            (":", 1) => form.push('='),
            (",", 1) => form.push('&'),
            (_, level) => quote(&shown(token, level > 1)?, &mut form),
        }
    }
    (depth == 0).then_some(form)
}

fn token_length(rest: &str) -> Option<usize> {
    const MARKS: &str = "{}[]:,";
    if let Some(inside) = rest.strip_prefix('"') {
        let mut is_escaped = false;
        let end = inside.bytes().position(|byte| {
            let is_end = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        });
        return Some(end? + 2);
    }
    let end = rest.find(|c: char| MARKS.contains(c) || c.is_whitespace());
    Some(end.unwrap_or(rest.len()).max(1))
}

fn shown(token: &str, is_nested: bool) -> Option<String> {
    let word = match token {
        "{" | "}" | "[" | "]" => token,
        ":" => ": ",
        "," => ", ",
        "true" => "True",
        "false" => "False",
        "null" => "None",
        "NaN" => "nan",
        "Infinity" => "inf",
        "-Infinity" => "-inf",
        _ if token.starts_with('"') => {
            let text: String = serde_json::from_str(token).ok()?;
            return Some(if is_nested { python_text(&text) } else { text });
        }
        _ if token
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'-') =>
        {
            token
        }
        _ => return Some(python_float(token.parse().ok()?)),
    };
    Some(word.to_owned())
}

/// Rust changes to an exponent where Python does, but writes it without a sign or a leading zero.
fn python_float(number: f64) -> String {
    let written = format!("{number:?}");
    let parts = written.split_once('e');
    match parts.and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => written,
    }
}

fn python_text(text: &str) -> String {
    let mark = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
    let mut shown = String::from(mark);
    for c in text.chars() {
        match (c, u32::from(c)) {
            ('\n' | '\r' | '\t' | '\\', _) => shown.extend(c.escape_default()),
            _ if c == mark => shown.extend(['\\', c]),
            _ if is_printable(c) => shown.push(c),
            (_, code @ ..0x100) => shown.push_str(&format!("\\x{code:02x}")),
            (_, code @ ..0x1_0000) => shown.push_str(&format!("\\u{code:04x}")),
            (_, code) => shown.push_str(&format!("\\U{code:08x}")),
        }
    }
    shown.push(mark);
    shown
}

/// Rust escapes the same characters as Python, and a combining one too if it comes first.
fn is_printable(c: char) -> bool {
    match c.is_ascii() {
        true => !c.is_ascii_control(),
        false => format!("a{c}").escape_debug().count() == 2,
    }
}

fn quote(text: &str, form: &mut String) {
    for byte in text.bytes() {
        match byte {
            b' ' => form.push('+'),
            _ if byte.is_ascii_alphanumeric() || b"_.-~".contains(&byte) => form.push(byte.into()),
            _ => form.push_str(&format!("%{byte:02X}")),
        }
    }
}

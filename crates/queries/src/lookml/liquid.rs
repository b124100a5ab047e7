//! Rewrites Liquid as Jinja, in which all that Looker fills in is unknown.

use std::collections::HashMap;

/// `is_literal` says whether a parameter always gives a quoted text, a number or a date.
pub(super) fn to_jinja(text: &str, is_literal: impl Fn(&str) -> bool) -> String {
    let (mut jinja, mut rest) = (String::new(), text);
    // The same condition is the same variable, so that it goes the same way everywhere.
    let mut conditions = HashMap::new();
    let mut condition = |text: &str| {
        let next = conditions.len();
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        format!("condition_{}", conditions.entry(text).or_insert(next))
    };
    while let Some(start) = rest.find('{') {
        let closing = match rest.as_bytes().get(start + 1) {
            Some(b'{') => "}}",
            Some(b'%') => "%}",
            _ => "",
        };
        jinja.push_str(&rest[..start]);
        if closing.is_empty() {
            jinja.push_str(if rest[start..].starts_with("{#") {
                "{ "
            } else {
                "{"
            });
            rest = &rest[start + 1..];
            continue;
        }
        let Some((inside, after)) = rest[start + 2..].split_once(closing) else {
            rest = &rest[start..];
            break;
        };
        rest = after;
        let inside = inside.trim_matches('-').trim();
        let (tag, argument) = inside
            .split_once(char::is_whitespace)
            .unwrap_or((inside, ""));
        let parameter = inside
            .strip_suffix("._parameter_value")
            .or((tag == "parameter").then_some(argument));
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '`');
        let stands_alone = !jinja.ends_with(is_in_name) && !rest.starts_with(is_in_name);
        jinja.push_str(&match tag {
            _ if stands_alone && parameter.is_some_and(&is_literal) => "0".to_owned(),
            _ if closing == "}}" => "{{ value }}".to_owned(),
            "if" => format!("{{% if {} %}}", condition(argument)),
            "unless" => format!("{{% if not {} %}}", condition(argument)),
            "elsif" | "when" => format!("{{% elif {} %}}", condition(inside)),
            "case" | "comment" | "capture" => "{% if false %}".to_owned(),
            "else" => "{% else %}".to_owned(),
            "endif" | "endunless" | "endcase" | "endcomment" | "endcapture" => {
                "{% endif %}".to_owned()
            }
            "condition" | "incrementcondition" => "(".to_owned(),
            "endcondition" | "endincrementcondition" => "\n) is not null".to_owned(),
            "date_start" | "date_end" => "null".to_owned(),
            "parameter" => "{{ value }}".to_owned(),
            // A loop's body counts once.
            "assign" | "for" | "endfor" | "break" | "continue" | "raw" | "endraw" => String::new(),
            _ => "{{ unknown() }}".to_owned(),
        });
    }
    jinja + rest
}

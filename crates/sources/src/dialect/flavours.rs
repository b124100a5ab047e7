//! The regular expressions that several platforms have.

use regex_syntax::hir::{Class, HirKind};

use super::pattern::{Flavour, respell};

/// Java's, and MySQL's. Its `$` also matches before a last line break.
pub struct Java;

/// RE2 lacks `\u`.
pub struct Re2;

/// POSIX's, with Perl's classes such as `\d`.
struct Posix;

impl Java {
    /// It changes nothing the second time.
    pub fn spell(pattern: &str) -> String {
        match pattern.contains("(?m") {
            true => pattern.to_owned(),
            false => respell(pattern, &Java),
        }
    }
}

impl Flavour for Java {
    fn escape(&self, written: &str, in_class: bool) -> Option<String> {
        match written {
            "$" if !in_class => Some("\\z".into()),
            _ => Some(posix_class(written)?.into()),
        }
    }

    fn property(&self, _: &str) -> Option<String> {
        None
    }

    fn repetition(&self, _: &str, _: u32, _: Option<u32>) -> Option<String> {
        None
    }
}

/// Java would read `[:alpha:]` as those six characters.
fn posix_class(written: &str) -> Option<&'static str> {
    Some(match written {
        "[:alpha:]" => "a-zA-Z",
        "[:alnum:]" => "a-zA-Z0-9",
        "[:digit:]" => "0-9",
        "[:xdigit:]" => "0-9a-fA-F",
        "[:lower:]" => "a-z",
        "[:upper:]" => "A-Z",
        "[:space:]" => "\\s",
        "[:blank:]" => " \\t",
        "[:word:]" => "\\w",
        "[:punct:]" => "!-/:-@\\[-`{-~",
        "[:graph:]" => "!-~",
        "[:print:]" => " -~",
        "[:ascii:]" => "\\x00-\\x7f",
        "[:cntrl:]" => "\\x00-\\x1f\\x7f",
        _ => return None,
    })
}

impl Flavour for Re2 {
    fn escape(&self, written: &str, _: bool) -> Option<String> {
        let code = written.strip_prefix("\\u").filter(|code| code.len() == 4)?;
        Some(format!("\\x{{{code}}}"))
    }

    fn property(&self, _: &str) -> Option<String> {
        None
    }

    fn repetition(&self, _: &str, _: u32, _: Option<u32>) -> Option<String> {
        None
    }
}

/// The error says that POSIX has no such thing.
pub fn posix(pattern: &str) -> Result<String, String> {
    let spelled = respell(pattern, &Posix).replace("(?\0:", "(");
    match spelled.contains("(?\0") {
        true => Err(format!(
            "the pattern `{pattern}` cannot be used: this platform has no flags or look-around"
        )),
        false => Ok(spelled),
    }
}

impl Flavour for Posix {
    fn escape(&self, written: &str, in_class: bool) -> Option<String> {
        // A mark, since what follows is another piece.
        if written == "(?" && !in_class {
            return Some("(?\0".into());
        }
        let code = written
            .strip_prefix("\\u")
            .or(written.strip_prefix("\\x{"))?;
        let code = u32::from_str_radix(code.trim_end_matches('}'), 16).ok()?;
        Some(regex_syntax::escape(&char::from_u32(code)?.to_string()))
    }

    fn property(&self, written: &str) -> Option<String> {
        let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(written).ok()?.into_kind()
        else {
            return None;
        };
        let plain = |end: char| regex_syntax::escape(&end.max('\u{1}').to_string());
        let ranges = class.ranges().iter();
        Some(
            ranges
                .map(|own| format!("{}-{}", plain(own.start()), plain(own.end())))
                .collect(),
        )
    }

    fn repetition(&self, _: &str, _: u32, _: Option<u32>) -> Option<String> {
        None
    }
}

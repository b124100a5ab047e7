//! Which number a change may have.

use contract::Bump::{self, Major, Minor, Patch};
use contract::version::{Numbering, first, major, next};

fn numbered(
    current: &str,
    declared: Option<&str>,
    bump: Bump,
    draft: bool,
    used: &[&str],
) -> String {
    let used: Vec<String> = used.iter().map(ToString::to_string).collect();
    match next(current, declared, bump, draft, &used) {
        Ok(Numbering::New(label)) => label,
        Ok(Numbering::Revision) => "revision".to_owned(),
        Err(error) => error.to_string().rsplit(", so ").next().unwrap().to_owned(),
    }
}

#[test]
fn a_declared_version_must_rise_by_the_bump() {
    for (current, declared, bump, expected) in [
        ("1.2.3", "2.0.0", Major, "2.0.0"),
        ("1.2.3", "1.9.0", Major, "use 2.0.0"),
        ("1.2.3", "1.2.3", Minor, "use 1.3.0"),
        ("1.2.3", "1.2.4", Minor, "use 1.3.0"),
        ("1.2.3", "5.0.0", Patch, "5.0.0"),
        ("1.2.3", "1.2.3", Patch, "revision"),
        ("1.2.3", "1.2.3", Bump::None, "revision"),
        ("1.2.3", "1.2.2", Bump::None, "use 1.2.4"),
        ("0.4.1", "0.5.0", Major, "0.5.0"),
        ("0.4.1", "0.4.2", Major, "use 0.5.0"),
        ("0.4.1", "0.4.2", Minor, "0.4.2"),
        ("1.9", "1.10", Minor, "1.10"),
        ("1.10", "1.10.0", Patch, "revision"),
        ("v1", "v2", Major, "v2"),
        ("1.2.3", "2.0.0-rc.1", Major, "2.0.0-rc.1"),
        ("2.0.0-rc.1", "2.0.0", Major, "2.0.0"),
        ("2026-03-01", "2026-01-15", Major, "2026-01-15"),
        ("2026.10.1", "2026.10.2", Major, "2026.10.2"),
        ("spring", "spring", Minor, "use a label that was never used"),
    ] {
        assert_eq!(
            numbered(current, Some(declared), bump, false, &[current]),
            expected,
            "{current} to {declared}"
        );
    }
    assert_eq!(
        next("1.2.3", Some("1.3.0"), Major, false, &[])
            .unwrap_err()
            .to_string(),
        "version 1.3.0 is too low: a breaking change needs a major bump from 1.2.3, so use 2.0.0"
    );
}

#[test]
fn a_published_label_is_never_used_again() {
    assert_eq!(
        numbered("1.0.0", Some("1.1.0"), Minor, false, &["1.0.0", "1.1.0"]),
        "use 1.2.0"
    );
    assert_eq!(
        numbered("1.0.0", None, Major, false, &["1.0.0", "2.0"]),
        "3.0.0"
    );
    assert_eq!(
        numbered("b", Some("a"), Patch, false, &["a", "b"]),
        "use a label that was never used"
    );
}

#[test]
fn a_document_without_a_version_is_numbered_by_its_change() {
    assert_eq!(
        (first(None), first(Some("1.10"))),
        ("1.0.0".into(), "1.10".into())
    );
    let labels =
        [Bump::None, Patch, Minor, Major].map(|bump| numbered("1.2.3", None, bump, false, &[]));
    assert_eq!(labels, ["revision", "1.2.4", "1.3.0", "2.0.0"]);
    assert_eq!(
        numbered("spring", None, Minor, false, &["1.4.0", "spring"]),
        "1.5.0"
    );
}

#[test]
fn a_draft_may_keep_its_number() {
    let labels = [None, Some("1.0.0"), Some("1.0.1"), Some("0.9.0")]
        .map(|label| numbered("1.0.0", label, Major, true, &[]));
    assert_eq!(labels, ["revision", "revision", "1.0.1", "use 1.0.1"]);
}

#[test]
fn the_major_line() {
    assert_eq!(
        ["2.3.1", "v2", "0.4.1", "1.10", "2026-03-01"].map(major),
        ["2", "2", "0.4", "1", "2026-03-01"]
    );
}

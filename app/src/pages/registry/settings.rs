//! The forms for a subject's settings, and for the registry's.

use catalog::access::Action;
use catalog::links;
use catalog::registry::{Compatibility, Defaults, Mode, SubjectSummary};

use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, Pick, submit};

fn meaning(level: Compatibility) -> &'static str {
    match level {
        Compatibility::None => "nothing is checked",
        Compatibility::Backward => "reads the last version's data",
        Compatibility::BackwardTransitive => "reads every version's data",
        Compatibility::Forward => "the last version reads its data",
        Compatibility::ForwardTransitive => "every version reads its data",
        Compatibility::Full => "both ways, with the last version",
        Compatibility::FullTransitive => "both ways, with every version",
    }
}

/// `own` is `None` for a subject that follows the registry, which `inherited` then offers.
fn level_form(
    form: Form,
    own: Option<Compatibility>,
    inherited: Option<(String, String)>,
    hint: &str,
) -> Html {
    let levels =
        Compatibility::ALL.map(|level| (level.to_string(), format!("{level}: {}", meaning(level))));
    let input = form
        .input("compatibility", "A new schema must be")
        .value(own.map_or("", Compatibility::as_str));
    let choice = input
        .hint(hint)
        .choice(inherited.into_iter().chain(levels).collect());
    form.folded(
        "Change the compatibility",
        (choice, submit("", "Set the compatibility")).into_html(),
    )
}

fn mode_form(form: Form, own: Option<Mode>, other: (String, String)) -> Html {
    let modes = [
        (Mode::ReadWrite, "takes new schemas"),
        (Mode::ReadOnly, "takes no change"),
        (Mode::Import, "takes only schemas with ids"),
    ];
    let modes = modes.map(|(mode, meaning)| {
        (
            mode.as_str().to_owned(),
            format!("{}: {meaning}", mode.as_str()),
        )
    });
    let input = form
        .input("mode", "Mode")
        .value(own.map_or("", |mode| mode.as_str()));
    let choice = input.choice(modes.into_iter().chain([other]).collect());
    form.folded(
        "Change the mode",
        (choice, submit("", "Set the mode")).into_html(),
    )
}

pub(super) fn of_subject(frame: &Frame, subject: &SubjectSummary) -> Option<Html> {
    let is_admin = frame.actor.may(Action::Administer);
    let is_owner = subject
        .owner
        .as_ref()
        .is_some_and(|team| frame.actor.may(Action::ManageTeam(team)));
    if !is_owner && !is_admin {
        return None;
    }
    let form = |what: &str| Form::new(frame, format!("{}/{what}", links::subject(&subject.name)));
    let inherited = || (String::new(), "As the registry's default".to_owned());
    let hint = match subject.contract {
        Some(_) => {
            "`NONE` ends after 24 hours, and a change that breaks a subscriber still needs their ACK."
        }
        None => "",
    };
    let hand_over = (is_admin && subject.contract.is_none()).then(|| {
        let form = form("owner");
        let team = form.input("team", "Team").required().picker(Pick::Team);
        form.folded(
            "Give it to another team",
            (team, submit("", "Hand over")).into_html(),
        )
    });
    let level = level_form(
        form("compatibility"),
        subject.has_own_level.then_some(subject.level),
        Some(inherited()),
        hint,
    );
    let mode = mode_form(
        form("mode"),
        subject.has_own_mode.then_some(subject.mode),
        inherited(),
    );
    let purge = purge_form(form("purge"), subject.contract.is_some());
    Some((level, mode, hand_over, purge).into_html())
}

fn purge_form(form: Form, is_bound: bool) -> Html {
    let also = if is_bound { " and its contract" } else { "" };
    let hint = format!(
        "It becomes `REDACTED` in every version of this subject{also}, and the ids stay. This cannot be undone."
    );
    let value = form.input("value", "The secret or personal value");
    let value = value.required().hint(&hint).line("password");
    form.folded(
        "Purge a secret",
        (value, submit("danger", "Purge it")).into_html(),
    )
}

pub(super) fn of_registry(frame: &Frame, defaults: &Defaults) -> Html {
    let form = |what: &str| Form::new(frame, format!("/subjects?set={what}"));
    let hint = "A subject with a contract never takes `NONE` from here.";
    let frozen = Mode::ReadOnlyOverride.as_str();
    let frozen = (
        frozen.to_owned(),
        format!("{frozen}: freezes every subject"),
    );
    (
        level_form(form("compatibility"), Some(defaults.level), None, hint),
        mode_form(form("mode"), Some(defaults.mode), frozen),
    )
        .into_html()
}

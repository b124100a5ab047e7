//! Every problem that reading or linting can report. An id is never renamed or reused.

use crate::{Position, Problem, Severity};

pub(crate) struct LintRule {
    pub id: &'static str,
    pub effect: Effect,
    pub explanation: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// The document cannot be read, so nothing accepts it.
    Refused,
    /// It fails `lint`, and is refused in a new version. A stored document with it is still read.
    Misleading,
    /// It fails `lint`, and is published with a warning.
    Wrong,
    /// A warning from `lint` and on publishing.
    Doubtful,
    /// A warning from `lint` alone.
    Advice,
}

impl LintRule {
    pub(crate) fn anywhere(&self, message: impl Into<String>) -> Problem {
        Problem {
            rule: self.id,
            severity: match self.effect {
                Effect::Refused | Effect::Misleading | Effect::Wrong => Severity::Error,
                Effect::Doubtful | Effect::Advice => Severity::Warning,
            },
            message: message.into(),
            hint: None,
            position: None,
        }
    }

    pub(crate) fn at(&self, position: impl Into<Position>, message: impl Into<String>) -> Problem {
        Problem {
            position: Some(position.into()),
            ..self.anywhere(message)
        }
    }
}

pub(crate) fn effect_of(problem: &Problem) -> Effect {
    let rule = ALL.iter().find(|rule| rule.id == problem.rule);
    rule.map_or(Effect::Refused, |rule| rule.effect)
}

macro_rules! rules {
    ($($name:ident $id:literal $effect:ident $explanation:literal)*) => {
        $(pub(crate) const $name: LintRule =
            LintRule { id: $id, effect: Effect::$effect, explanation: $explanation };)*
        pub(crate) const ALL: &[LintRule] = &[$($name),*];

        /// What [`Problem::rule`] is for each rule.
        pub mod problem_id {
            $(pub const $name: &str = $id;)*
        }
    };
}

rules! {
    TOO_LARGE "too-large" Refused "The document is over 8 MiB or 1,500,000 values."
    TOO_MANY_FIELDS "too-many-fields" Refused "The contract has more than 50,000 fields."
    TOO_DEEP "too-deep" Refused "Fields or values are nested more than 64 levels deep."
    NAME_TOO_LONG "name-too-long" Refused "The id or a field's path is over 4,096 bytes."
    ALIAS_EXPANSION "alias-expansion" Refused
        "Aliases or `$ref`s copy more than 600,000 values, or an alias contains itself."
    BAD_ENCODING "bad-encoding" Refused
        "The file is not valid in its encoding. A byte-order mark decides that; without one it is UTF-8, or what `--encoding` names."
    NUL_CHARACTER "nul-character" Refused "The document holds a NUL character, even an escaped one."
    SYNTAX "syntax" Refused "The text is not valid YAML or JSON."
    TAB_INDENTATION "tab-indentation" Refused "YAML is indented with a tab."
    DUPLICATE_KEY "duplicate-key" Refused "A map has the same key twice."
    SEVERAL_DOCUMENTS "several-documents" Refused "The file holds more than one YAML document."
    EMPTY_DOCUMENT "empty-document" Refused "The file is empty, or holds only comments."
    NOT_A_CONTRACT "not-a-contract" Refused "The document is in none of the contract formats."
    MISSPELT_SCHEMA "misspelt-schema" Refused "The document would be a contract, were its key `schema` spelt so."
    NOT_A_PRODUCT "not-a-product" Refused "What was sent as a data product has no `kind: DataProduct`."
    MISSING_ID "missing-id" Refused "The contract has neither an `id` nor a `name`."
    MISSING_NAME "missing-name" Refused "An object or field has no name."
    DUPLICATE_FIELD "duplicate-field" Refused "Two fields of one parent have the same name."
    DUPLICATE_OBJECT "duplicate-object" Refused "Two objects have the same name."
    INVALID_POLICY "invalid-policy" Refused
        "`noticePeriod`, `onSilence` or `migrationWindow` cannot be read, or is set twice."
    IGNORED_POLICY "ignored-policy" Misleading
        "`noticePeriod`, `onSilence` or `migrationWindow` is misspelt, or stands where it has no effect."
    AMBIGUOUS_POLICY "ambiguous-policy" Misleading
        "`noticePeriod` or `migrationWindow` has the unit `M`, which could be months or minutes."
    EMPTY_RANGE "empty-range" Wrong "A minimum is above its maximum, so no value can pass."
    INVALID_PATTERN "invalid-pattern" Wrong "A pattern is not a regular expression."
    UNKNOWN_FIELD "unknown-field" Wrong "A quality rule or a key names a field that does not exist."
    UNKNOWN_KEY "unknown-key" Doubtful "The format has no such key here. It is often a misspelling."
    MISSING_KEY "missing-key" Doubtful "A key that the standard requires is absent."
    INVALID_VALUE "invalid-value" Doubtful "A value has the wrong type, or is not one of those allowed."
    UNKNOWN_TYPE "unknown-type" Doubtful "A field's type is not one of the format's."
    UNREADABLE_QUANTITY "unreadable-quantity" Doubtful
        "A service level's value is not a duration, percentage or count, so it cannot be checked."
    UNKNOWN_REFERENCE "unknown-reference" Doubtful
        "A service level, relationship or `$ref` points at something that is not in the document."
    NO_SCHEMA "no-schema" Doubtful "The contract describes no fields, and names no registry subject."
    RANGE_EXCLUDES_ZERO "range-excludes-zero" Doubtful
        "`mustBeBetween` on a count starts at 0. ODCS leaves both ends out, so a count of 0 fails."
    UNUSABLE_LIMIT "unusable-limit" Doubtful
        "A bound is not a value of its field's type, or `multipleOf` is not above zero, so it cannot be checked."
    PASSWORD "password" Advice "The document holds a password. Publishing redacts it."
    SUSPECTED_PII "suspected-pii" Advice
        "A field's name, description or examples look like personal data, and it has no `pii` property."
    NO_OWNER "no-owner" Advice "The contract names no owning team."
    NO_DESCRIPTION "no-description" Advice "Some fields do not say what they mean."
    NO_SERVICE_LEVEL "no-service-level" Advice "The contract promises no service level."
}

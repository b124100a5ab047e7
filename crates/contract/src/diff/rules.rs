//! Every kind of change, with its verdict. Stored answers hold these ids, so none is ever renamed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Bump, Level};

pub(crate) struct Rule {
    pub id: RuleId,
    pub level: Level,
    pub bump: Bump,
    pub explanation: &'static str,
    /// The safe way to make the change.
    pub hint: &'static str,
}

macro_rules! rules {
    ($($name:ident $variant:ident $id:literal $level:ident $bump:ident $explanation:literal => $hint:literal)*) => {
        $(pub(super) const $name: Rule = Rule {
            id: RuleId::$variant,
            level: Level::$level,
            bump: Bump::$bump,
            explanation: $explanation,
            hint: $hint,
        };)*
        pub(crate) const ALL: &[Rule] = &[$($name),*];

        /// The rule that found a change.
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum RuleId {
            $(#[serde(rename = $id)] $variant,)*
            /// A rule of a newer server, as an older command line reads it.
            #[serde(untagged)]
            Unknown(String),
        }

        impl RuleId {
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $id,)*
                    Self::Unknown(id) => id,
                }
            }
        }
    };
}

impl RuleId {
    pub fn is_about_privacy(&self) -> bool {
        matches!(
            self,
            Self::PiiFieldAdded
                | Self::PiiFlagAdded
                | Self::PiiFlagRemoved
                | Self::PiiCategoryChanged
                | Self::ClassificationLowered
                | Self::ClassificationRaised
        )
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

rules! {
    OBJECT_REMOVED ObjectRemoved "object-removed" Breaking Major "An object is removed, with all its fields."
        => "Mark it `deprecated` first, and remove it once its readers have moved."
    OBJECT_RENAMED ObjectRenamed "object-renamed" Breaking Major "An object has a new name."
        => "Add the new object, and keep the old name as a deprecated view of it."
    FIELD_REMOVED FieldRemoved "field-removed" Breaking Major "A field is removed, with all that is nested in it."
        => "Mark it `deprecated` with a `sunset` date first, and remove it once its readers have moved."
    FIELD_RENAMED FieldRenamed "field-renamed" Breaking Major
        "A field has a new name: declared by `renamedFrom`, an alias or an unchanged `id`, or else guessed."
        => "Add the new field, fill both and deprecate the old one. In Avro, list the old name in `aliases`."
    NAME_REUSED NameReused "name-reused" Breaking Major "A field or object is no longer deprecated, while another has its name in `renamedFrom`."
        => "If it still holds what it held, take its name out of `renamedFrom`. Otherwise give it a name of its own."
    FIELD_NUMBER_CHANGED FieldNumberChanged "field-number-changed" Breaking Major "A field of a Protobuf message keeps its name but has another number as its `id`, or none; or a value of its enum has another number."
        => "Keep the number: a reader with the old schema would no longer find the field."
    ID_CHANGED IdChanged "id-changed" Breaking Major "A field or object keeps its name but has another `id`, or none, so the id could pass to another unseen."
        => "Keep the id: it shows renames, and other documents may refer to it."
    FIELD_REPLACED FieldReplaced "field-replaced" Breaking Major "A migration gives a column's name to another column, and does not copy its values. The field gets a new `replacedIn`."
        => "Copy the values in the migration, or give the new column a name of its own. If the migration is older than the contract, make it the baseline."
    FIELD_HIDDEN FieldHidden "field-hidden" Breaking Major "A column becomes `INVISIBLE`, so `SELECT *` no longer gives it."
        => "Have its readers name the column first. If it always was invisible, give the field the custom property `invisible: true`."
    PHYSICAL_NAME_CHANGED PhysicalNameChanged "physical-name-changed" Breaking Major "The name in the database or topic changes."
        => "Keep the old name as a view or an alias until its readers have moved."
    TYPE_CHANGED TypeChanged "type-changed" Breaking Major "The logical type changes, or the physical type becomes another kind, such as `uuid` to `text` or `jsonb` to `json`."
        => "Add a field of the new type and deprecate the old one."
    TYPE_REMOVED TypeRemoved "type-removed" Breaking Major "A field no longer states its logical or its physical type, so any other could follow."
        => "Keep the type, or add an untyped field beside this one."
    PRECISION_LOST PrecisionLost "precision-lost" Breaking Major "A decimal loses scale or precision, or becomes a float."
        => "Add a field with the new precision and deprecate the old one."
    TIMEZONE_CHANGED TimezoneChanged "timezone-changed" Breaking Major "The time zone changes, or values gain or lose their zone."
        => "Add a field in the new time zone and deprecate the old one."
    FORMAT_CHANGED FormatChanged "format-changed" Breaking Major "A format, or the model behind a vector, changes or is dropped."
        => "Add a field in the new format and deprecate the old one."
    UNIT_CHANGED UnitChanged "unit-changed" Breaking Major "A unit changes or is dropped, also that of an Avro time."
        => "Add a field in the new unit, with the unit in its name, and deprecate the old one."
    DIMENSIONS_CHANGED DimensionsChanged "dimensions-changed" Breaking Major "The length of a vector changes or is dropped."
        => "Add a second vector field and deprecate the old one."
    REQUIRED_REMOVED RequiredRemoved "required-removed" Breaking Major "A required field becomes optional."
        => "Keep filling the field, or have its readers handle nulls first."
    UNIQUE_REMOVED UniqueRemoved "unique-removed" Breaking Major "A field's values, or an array's items, may now repeat."
        => "Remove duplicates before publishing, or have readers check their joins first."
    BOUND_LOOSENED BoundLoosened "bound-loosened" Breaking Major
        "A minimum, maximum, step, least length or item count is loosened or dropped, or `maxLength` is dropped."
        => "Keep the values within the old bound, or have readers handle the wider range first."
    PATTERN_CHANGED PatternChanged "pattern-changed" Breaking Major "A pattern is dropped or replaced; nothing shows that the new one is tighter."
        => "Keep the pattern, and add the new one as an `invalidValues` quality rule."
    ALLOWED_VALUE_REMOVED AllowedValueRemoved "allowed-value-removed" Breaking Major "A value leaves the list of allowed values."
        => "Keep the value in the list until no reader filters on it."
    ALLOWED_VALUES_DROPPED AllowedValuesDropped "allowed-values-dropped" Breaking Major "The list of allowed values is dropped."
        => "Add the new values to the list instead."
    QUALITY_RULE_REMOVED QualityRuleRemoved "quality-rule-removed" Breaking Major "A quality rule is removed. For fields that are unique together, that holds even if one of them is unique alone."
        => "Keep the rule until its readers no longer rely on it."
    QUALITY_RULE_LOOSENED QualityRuleLoosened "quality-rule-loosened" Breaking Major
        "A quality rule passes results that it failed before, or its failure becomes a warning."
        => "Keep the old threshold until its readers can cope with the new one."
    QUALITY_RULE_REPLACED QualityRuleReplaced "quality-rule-replaced" Breaking Major
        "A rule's query, implementation or arguments change; nothing shows that it is tighter."
        => "Keep the old rule and add the new one beside it."
    VIEW_COLUMN_CHANGED ViewColumnChanged "view-column-changed" Breaking Major "A column of an imported view is computed otherwise, comes through a join that matches otherwise, is an aggregate, a window or a pick of other rows, or loses its `transformLogic`."
        => "Add a column for the new values and deprecate the old one."
    PRIMARY_KEY_CHANGED PrimaryKeyChanged "primary-key-changed" Breaking Major "The primary key has other fields, or is dropped."
        => "Publish the data with its new key as a new object, and deprecate the old one."
    RELATIONSHIP_REMOVED RelationshipRemoved "relationship-removed" Breaking Major "A foreign key is removed or points elsewhere."
        => "Keep the relationship, or have readers handle rows without a match first."
    SERVICE_LEVEL_LOOSENED ServiceLevelLoosened "service-level-loosened" Breaking Major "A service level promises less, or retention shortens."
        => "Keep the old level until its readers have adjusted their schedules."
    SERVICE_LEVEL_REMOVED ServiceLevelRemoved "service-level-removed" Breaking Major "A measurable service level is removed."
        => "Keep the promise, or agree on a looser one."
    SERVER_REMOVED ServerRemoved "server-removed" Breaking Major "A production server is removed."
        => "Add the new server first, and remove this one once its readers have moved."
    SERVER_MOVED ServerMoved "server-moved" Breaking Major "A production server's platform, location or file format changes."
        => "Add the new location as a second server, and serve both for a while."
    SERVER_DEMOTED ServerDemoted "server-demoted" Breaking Major "A server is no longer marked as production."
        => "Add the new production server first, and let its readers move."
    NOTICE_SHORTENED NoticeShortened "notice-shortened" Breaking Major "`noticePeriod` is shorter."
        => "Keep the period: a change can ship early once every affected team answers `ready`."
    MIGRATION_WINDOW_SHORTENED MigrationWindowShortened "migration-window-shortened" Breaking Major "`migrationWindow` is shorter."
        => "Keep the window, or agree on the shorter one with the subscribers."
    SILENCE_PROCEEDS SilenceProceeds "silence-proceeds" Breaking Major "`onSilence` goes from `block` to `proceed`."
        => "Keep `block`: an admin can waive one team's silence after the notice."
    SUNSET_EARLIER SunsetEarlier "sunset-earlier" Breaking Major "A deprecated field goes away sooner than promised."
        => "Keep the date that readers have planned for."
    END_DATE_REMOVED EndDateRemoved "end-date-removed" Breaking Major "A `sunset`, `endOfLife` or `endOfSupport` is removed, so an earlier one could follow."
        => "Move the date further off instead."
    REGISTRY_SUBJECT_CHANGED RegistrySubjectChanged "registry-subject-changed" Breaking Major "`registrySubject` is removed or changed."
        => "Bind the new subject to a new object, and deprecate the old one."
    CONTRACT_RETIRED ContractRetired "contract-retired" Breaking Major "The contract is retired."
        => "Set `status: deprecated` first, and name what replaces it."
    CONTRACT_BACK_TO_DRAFT ContractBackToDraft "contract-back-to-draft" Breaking Major "The contract becomes a draft again, and so promises nothing."
        => "Keep it active, and try the new ideas in a separate draft contract."
    MEANING_CHANGED MeaningChanged "meaning-changed" Breaking Major "The producer declares that a field means something else."
        => "Add a field for the new meaning and deprecate the old one."

    SIZE_CHANGED SizeChanged "size-changed" Risky Minor "The size changes within one logical type: a longer text, a wider integer, more digits."
        => "Check that copies of this field downstream have room for its values."
    PHYSICAL_TYPE_CHANGED PhysicalTypeChanged "physical-type-changed" Risky Minor "The physical type changes within one logical type, such as `char` to `varchar`; or an object's changes or is removed."
        => "Check casts and comparisons that readers apply to it."
    VIEW_QUERY_CHANGED ViewQueryChanged "view-query-changed" Risky Minor "An imported view may have other rows, as with another filter, or has a column in words that may mean the same."
        => "Check that its readers get the rows and values that they expect, and import the view again."
    ALLOWED_VALUE_ADDED AllowedValueAdded "allowed-value-added" Risky Minor "A value joins the list of allowed values."
        => "Publish the value before the data holds it, so that readers can extend their `CASE`s."
    DESCRIPTION_REWORDED DescriptionReworded "description-reworded" Risky Patch "A field's description is reworded or removed."
        => "If the meaning changed, declare it with `--meaning-changed`."
    QUALITY_RULE_REWORDED QualityRuleReworded "quality-rule-reworded" Risky Patch "A quality rule that exists only in words is reworded."
        => "If it now promises less, remove it in one change and add the new rule in another."
    FIELD_DEPRECATED FieldDeprecated "field-deprecated" Risky Minor "A field is deprecated, or gets a sunset date."
        => "Name its replacement in the description, and set a `sunset` date."
    OBJECT_DEPRECATED ObjectDeprecated "object-deprecated" Risky Minor "An object is deprecated."
        => "Name its replacement in the description."
    CONTRACT_DEPRECATED ContractDeprecated "contract-deprecated" Risky Minor "The contract is deprecated, or gets an `endOfLife` or `endOfSupport`."
        => "Name its replacement in the description."
    OWNER_CHANGED OwnerChanged "owner-changed" Risky Minor "The document names another owner, or none."
        => "Update the support channels too."
    TERMS_CHANGED TermsChanged "terms-changed" Risky Minor "The rate limits, compliance rules or price change."
        => "Check the subscribers' purposes against the new terms."
    TERMS_REWORDED TermsReworded "terms-reworded" Risky Patch "The text of the purpose, usage or limitations changes."
        => "Check the subscribers' purposes against the new words."
    SERVICE_LEVEL_CHANGED ServiceLevelChanged "service-level-changed" Risky Minor "A service level that cannot be measured changes or is removed."
        => "Write it as a quantity, so that its changes can be judged."
    PII_FIELD_ADDED PiiFieldAdded "pii-field-added" Risky Minor "A field that holds personal data is added."
        => "Give its category, and say in its description why it is needed."
    PII_FLAG_ADDED PiiFlagAdded "pii-flag-added" Risky Minor "An existing field is declared to be personal data."
        => "Have its readers check that their purpose allows personal data."
    PII_FLAG_REMOVED PiiFlagRemoved "pii-flag-removed" Risky Minor "A field is no longer declared to be personal data."
        => "Say why it is not personal data; governance must approve."
    PII_CATEGORY_CHANGED PiiCategoryChanged "pii-category-changed" Risky Minor "A field holds another category of personal data."
        => "Check that its handling still fits the category."
    CLASSIFICATION_LOWERED ClassificationLowered "classification-lowered" Risky Minor "A classification is lowered, removed, or replaced by one that cannot be ranked."
        => "Say why less protection is enough; governance must approve."
    CLASSIFICATION_RAISED ClassificationRaised "classification-raised" Risky Minor "A classification is raised or added."
        => "Check that its readers are cleared for it."

    OBJECT_ADDED ObjectAdded "object-added" Safe Minor "An object is added." => ""
    FIELD_ADDED FieldAdded "field-added" Safe Minor "A field is added." => ""
    FIELDS_REORDERED FieldsReordered "fields-reordered" Safe Minor "Fields are in another order." => ""
    ID_REUSED IdReused "id-reused" Safe Minor "A field or object that had no `id` gets the one that another had. It stays what it was." => ""
    TYPE_STATED TypeStated "type-stated" Safe Minor "A type that was left open is stated." => ""
    REQUIRED_ADDED RequiredAdded "required-added" Safe Minor "An optional field becomes required." => ""
    CONSTRAINT_TIGHTENED ConstraintTightened "constraint-tightened" Safe Minor
        "A promise about values is added or tightened: unique, a bound, pattern, format, unit or list." => ""
    PRIMARY_KEY_ADDED PrimaryKeyAdded "primary-key-added" Safe Minor "An object without a primary key gets one." => ""
    RELATIONSHIP_ADDED RelationshipAdded "relationship-added" Safe Minor "A foreign key is added." => ""
    QUALITY_RULE_ADDED QualityRuleAdded "quality-rule-added" Safe Minor "A quality rule is added." => ""
    QUALITY_RULE_TIGHTENED QualityRuleTightened "quality-rule-tightened" Safe Minor "A quality rule passes fewer results, or gives way to a promise that implies it." => ""
    SERVICE_LEVEL_ADDED ServiceLevelAdded "service-level-added" Safe Minor "A service level is added." => ""
    SERVICE_LEVEL_TIGHTENED ServiceLevelTightened "service-level-tightened" Safe Minor "A service level promises more." => ""
    SERVER_ADDED ServerAdded "server-added" Safe Minor "A server is added, or becomes a production server." => ""
    SERVER_CHANGED ServerChanged "server-changed" Safe Patch "A server changes or goes away, and production data stays where it is." => ""
    POLICY_STRENGTHENED PolicyStrengthened "policy-strengthened" Safe Minor
        "The notice or migration window is longer, silence blocks, or a registry subject is bound." => ""
    DEPRECATION_EASED DeprecationEased "deprecation-eased" Safe Minor "A deprecation without a date is withdrawn, or a sunset is later." => ""
    STATUS_CHANGED StatusChanged "status-changed" Safe Patch "The status changes in any other way, such as from draft to active." => ""
    UPSTREAM_CHANGED UpstreamChanged "upstream-changed" Safe Patch "The list of upstream contracts changes." => ""
    DESCRIPTION_ADDED DescriptionAdded "description-added" Safe Patch "A description or purpose is added where there was none." => ""
    METADATA_CHANGED MetadataChanged "metadata-changed" Safe Patch
        "Tags, examples, links, contacts, an object's description or anything else that promises nothing changes." => ""
}

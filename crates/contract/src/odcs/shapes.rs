//! The keys that each map of an ODCS 3 document may have, and what each holds.

pub(crate) struct Shape {
    /// How a message refers to it.
    pub name: &'static str,
    pub required: &'static [&'static str],
    pub keys: &'static [(&'static str, Expect)],
}

#[derive(Clone, Copy)]
pub(crate) enum Expect {
    /// Anything, or what a check of the whole map looks at.
    Any,
    Text,
    Texts,
    Flag,
    Number,
    Integer,
    Scalar,
    /// Text that can be part of a reference.
    Id,
    /// A list of two numbers.
    Range,
    AnyList,
    AnyMap,
    OneOf(&'static [&'static str]),
    Map(&'static Shape),
    ListOf(&'static Shape),
}

impl Shape {
    pub(crate) fn expects(&self, key: &str) -> Option<Expect> {
        self.keys
            .iter()
            .find(|(known, _)| *known == key)
            .map(|(_, expect)| *expect)
    }

    pub(crate) fn key_names(&self) -> impl Iterator<Item = &'static str> {
        self.keys.iter().map(|(key, _)| *key)
    }
}

use Expect::*;

macro_rules! shape {
    ($id:ident $name:literal [$($required:ident)*] { $($key:ident: $expect:expr),* $(,)? }) => {
        pub(crate) static $id: Shape = Shape {
            name: $name,
            required: &[$(stringify!($required)),*],
            keys: &[$((stringify!($key), $expect)),*],
        };
    };
}

pub(crate) const DIMENSIONS: [&str; 7] = [
    "accuracy",
    "completeness",
    "conformity",
    "consistency",
    "coverage",
    "timeliness",
    "uniqueness",
];

shape!(CONTRACT "the contract" [apiVersion kind id version] {
    apiVersion: OneOf(&["v3.2.0", "v3.1.0", "v3.0.2", "v3.0.1", "v3.0.0", "v2.2.2", "v2.2.1", "v2.2.0"]),
    kind: OneOf(&["DataContract"]), id: Text, name: Text, version: Text, status: Text, tenant: Text,
    domain: Text, dataProduct: Text, description: Map(&DESCRIPTION), tags: Texts, context: Any,
    schema: ListOf(&OBJECT), servers: ListOf(&SERVER), support: ListOf(&SUPPORT), team: Any,
    price: Map(&PRICE), roles: ListOf(&ROLE), slaDefaultElement: Text,
    slaProperties: ListOf(&SERVICE_LEVEL), authoritativeDefinitions: ListOf(&LINK),
    customProperties: ListOf(&CUSTOM_PROPERTY), contractCreatedTs: Text,
});

shape!(DESCRIPTION "the description" [] {
    purpose: Text, usage: Text, limitations: Text, authoritativeDefinitions: ListOf(&LINK),
    customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(OBJECT "an object" [] {
    name: Text, id: Id, physicalName: Text, physicalType: Text, logicalType: OneOf(&["object", "blob"]),
    description: Text, businessName: Text, dataGranularityDescription: Text,
    properties: ListOf(&FIELD), quality: ListOf(&QUALITY), relationships: ListOf(&RELATIONSHIP),
    tags: Texts, deprecated: Flag, synonyms: ListOf(&SYNONYM), context: Any,
    authoritativeDefinitions: ListOf(&LINK), customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(FIELD "a field" [] {
    name: Text, logicalType: Any, physicalType: Text, description: Text, required: Flag,
    unique: Flag, primaryKey: Flag, primaryKeyPosition: Integer, id: Id, physicalName: Text,
    businessName: Text, logicalTypeOptions: AnyMap, classification: Text, examples: AnyList,
    tags: Texts, properties: ListOf(&FIELD), items: Map(&FIELD), map: Map(&MAP),
    enum: ListOf(&ALLOWED_VALUE), quality: ListOf(&QUALITY), relationships: ListOf(&RELATIONSHIP),
    customProperties: ListOf(&CUSTOM_PROPERTY), authoritativeDefinitions: ListOf(&LINK),
    deprecated: Flag, partitioned: Flag, partitionKeyPosition: Integer, criticalDataElement: Flag,
    encryptedName: Text, transformSourceObjects: Texts, transformLogic: Text,
    transformDescription: Text, synonyms: ListOf(&SYNONYM),
    semanticType: OneOf(&["column", "measure", "dimension"]),
});

shape!(MAP "a map type" [key value] { key: Map(&FIELD), value: Map(&FIELD) });

shape!(ALLOWED_VALUE "an allowed value" [value] {
    value: Scalar, label: Text, id: Id, description: Text, tags: Texts,
    authoritativeDefinitions: ListOf(&LINK), customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(QUALITY "a quality rule" [] {
    type: OneOf(&["text", "library", "sql", "custom"]), name: Text, description: Text, id: Id,
    metric: OneOf(&["nullValues", "missingValues", "invalidValues", "duplicateValues", "rowCount"]),
    rule: Text, arguments: AnyMap, query: Text, engine: Text, implementation: Any,
    mustBe: Any, mustNotBe: Any, mustBeGreaterThan: Number, mustBeGreaterOrEqualTo: Number,
    mustBeLessThan: Number, mustBeLessOrEqualTo: Number, mustBeBetween: Range,
    mustNotBeBetween: Range, unit: Text, severity: Text, dimension: OneOf(&DIMENSIONS),
    method: Text, businessImpact: Text, schedule: Text, scheduler: Text, tags: Texts,
    authoritativeDefinitions: ListOf(&LINK), customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(RELATIONSHIP "a relationship" [to] {
    type: OneOf(&["foreignKey"]), from: Any, to: Any, id: Id, customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(SERVICE_LEVEL "a service level" [property value] {
    property: Text, value: Scalar, valueExt: Scalar, unit: Text, element: Text, driver: Text,
    description: Text, scheduler: Text, schedule: Text, id: Id,
    authoritativeDefinitions: ListOf(&LINK), customProperties: ListOf(&CUSTOM_PROPERTY),
});

// Its other keys depend on its type.
shape!(SERVER "a server" [server type] {
    server: Text, type: Text, description: Text, environment: Text, id: Id, roles: ListOf(&ROLE),
    customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(SUPPORT "a support channel" [channel] {
    channel: Text, url: Text, description: Text, tool: Text, scope: Text, invitationUrl: Text,
    id: Id, customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(TEAM "the team" [] {
    name: Text, description: Text, members: ListOf(&MEMBER), id: Id, tags: Texts,
    authoritativeDefinitions: ListOf(&LINK), customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(MEMBER "a team member" [username] {
    username: Text, name: Text, description: Text, role: Text, dateIn: Text, dateOut: Text,
    replacedByUsername: Text, id: Id, tags: Texts, authoritativeDefinitions: ListOf(&LINK),
    customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(ROLE "a role" [role] {
    role: Text, description: Text, access: Text, firstLevelApprovers: Text,
    secondLevelApprovers: Text, id: Id, customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(PRICE "the price" [] { priceAmount: Number, priceCurrency: Text, priceUnit: Text, id: Id });

shape!(LINK "a link" [url type] { url: Text, type: Text, description: Text, id: Id });

shape!(SYNONYM "a synonym" [synonym] {
    synonym: Text, description: Text, locale: Text, source: Text, status: Text, id: Id,
    customProperties: ListOf(&CUSTOM_PROPERTY),
});

shape!(CUSTOM_PROPERTY "a custom property" [property value] {
    property: Text, value: Any, description: Text, id: Id, vendor: Text,
});

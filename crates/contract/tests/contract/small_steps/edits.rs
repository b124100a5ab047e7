//! A contract as a choice for each of its settings. An edit makes another choice.

/// Where it goes in the document, and the choices, between `|`. The first is the default.
type Setting = (&'static str, &'static str);

const LOGICAL: Setting = (
    "field",
    " | logicalType: string | logicalType: integer | logicalType: number | logicalType: boolean
    | logicalType: date | logicalType: timestamp | logicalType: object | logicalType: array
    | logicalType: map | logicalType: vector",
);
const PHYSICAL: Setting = (
    "physicalType",
    " | text | varchar(5) | varchar(9) | char(5) | uuid | enum | bytea | int | bigint | numeric
    | numeric(12,4) | numeric(12,0) | numeric(5,0) | numeric(14,4) | numeric(12,4) unsigned | money
    | real | double | boolean | date | timestamp | timestamptz | timestamp-millis | timestamp-micros
    | json | jsonb | array | int[] | text[] | array<numeric(9,2)> | array<Phone> | map<text,int>
    | map | struct | struct<x:int> | struct<x:int,y:int> | struct<x:text> | vector(3) | Phone | Email",
);
const TYPE_OPTION: Setting = (
    "option",
    " | maxLength: 5 | maxLength: 9 | format: i64 | format: f64 | format: uuid | format: uri
    | timezone: true | timezone: false | defaultTimezone: Europe/Oslo | dimensions: 3 | dimensions: 4",
);
const DIGITS: Setting = (
    "property",
    " | {property: precision, value: 12}, {property: scale, value: 4} | {property: precision, value: 5}",
);
const CHILDREN: Setting = (
    "field",
    " | | items: {} | items: {logicalType: number} | items: {physicalType: int} | items: {physicalType: text}
    | properties: [{name: x}] | properties: [{name: x, physicalType: int}, {name: y}]",
);
const FIELD_F: Setting = ("name", "f | f | f | g | ");
const FIELD_ID: Setting = ("field", " | id: '1' | id: '2' | id: x");
const KEY_ID: Setting = ("key", " | id: '1' | id: x | id: y");
const UNIQUE: Setting = ("field", " | unique: true");
const PRIMARY_KEY: Setting = ("field", " | | primaryKey: true");
const OBJECT_RULE: Setting = (
    "object",
    " | quality: [{metric: duplicateValues, arguments: {properties: [f, k]}, mustBe: 0}]
    | quality: [{metric: duplicateValues, arguments: {properties: [f, k]}, mustBeLessThan: 5}]
    | quality: [{metric: duplicateValues, arguments: {properties: [f]}, mustBe: 0}]
    | quality: [{type: text, description: 'The database enforces `UNIQUE (f) WHERE (k > 0)`.'}]
    | quality: [{type: text, description: 'The database enforces `UNIQUE (f) WHERE (k > 0 AND k < 9)`.'}]
    | quality: [{type: text, description: 'The database enforces `UNIQUE (f, k) WHERE (k > 0)`.'}]
    | quality: [{metric: rowCount, mustBeGreaterThan: 5}]",
);
const SIBLING: Setting = (
    "sibling",
    " | {name: h} | {name: h, id: x} | {name: h, tags: [pii]}
    | {name: h, customProperties: [{property: renamedFrom, value: f}]}",
);
const OBJECT_U: Setting = ("other", "u | u | v | ");

/// The settings that bear on each other.
pub const PARTS: [&[Setting]; 16] = [
    &[LOGICAL, PHYSICAL, TYPE_OPTION, DIGITS, CHILDREN],
    &[
        ("field", " | required: true"),
        UNIQUE,
        PRIMARY_KEY,
        ("key", " | | primaryKey: true"),
        (
            "rule",
            " | {metric: nullValues, mustBe: 0} | {metric: nullValues, mustBeLessThan: 5}
            | {metric: nullValues, mustBeLessThan: 9} | {metric: nullValues, mustBeLessThan: 5, unit: percent}
            | {metric: nullValues, mustBe: 0, severity: warning} | {metric: duplicateValues, mustBe: 0}
            | {metric: duplicateValues, mustBeLessThan: 5}",
        ),
        OBJECT_RULE,
    ],
    &[
        ("field", " | enum: [a] | enum: [a, b] | enum: [a, c] | enum: [a, b, c]"),
        (
            "rule",
            " | {metric: invalidValues, arguments: {validValues: [a, b]}, mustBe: 0}
            | {metric: invalidValues, arguments: {validValues: [a, b]}, mustBeLessThan: 5}
            | {metric: invalidValues, arguments: {pattern: a+}, mustBe: 0}
            | {type: text, description: Sorted.} | {type: text, description: Sorted., severity: warning}
            | {type: text, description: Counted.} | {type: text, description: Counted., severity: warning}
            | {type: sql, query: SELECT 1, mustBe: 1} | {type: sql, query: SELECT 2, mustBe: 1}",
        ),
        ("option", " | pattern: a+ | pattern: b+"),
    ],
    &[
        ("option", " | minimum: 0 | minimum: 1 | exclusiveMinimum: 0"),
        ("option", " | multipleOf: 2 | multipleOf: 4 | multipleOf: 3"),
        ("option", " | minItems: 1 | minItems: 2 | uniqueItems: true"),
        ("property", " | {property: unit, value: EUR} | {property: unit, value: USD}"),
        ("field", " | relationships: [{to: u.at}] | relationships: [{to: elsewhere.id}]"),
        ("field", " | | physicalName: f | physicalName: stored"),
    ],
    &[
        ("field", " | deprecated: true"),
        (
            "property",
            " | {property: sunset, value: 2030-01-01} | {property: sunset, value: 2031-01-01}",
        ),
        SIBLING,
        FIELD_F,
    ],
    &[
        ("field", " | description: Net. | description: Gross."),
        ("field", " | classification: internal | classification: restricted"),
        ("field", " | tags: [a] | tags: ['pii:email'] | tags: ['pii:phone']"),
        ("order", " | reversed"),
        ("property", " | {property: invisible, value: true} | {property: replacedIn, value: V2} | {property: replacedIn, value: V3}"),
        ("object", " | deprecated: true"),
    ],
    &[FIELD_ID, KEY_ID, SIBLING, FIELD_F],
    &[
        ("field", " | transformLogic: o.a | transformLogic: (O.A) | transformLogic: o.a * 2"),
        (
            "object",
            " | customProperties: [{property: viewRows, value: FROM o}]
            | customProperties: [{property: viewRows, value: FROM o WHERE o.a > 1}]",
        ),
    ],
    &[
        ("object", " | id: x | id: y"),
        ("other id", " | x | y"),
        OBJECT_U,
    ],
    &[
        FIELD_ID,
        KEY_ID,
        ("object", " | physicalType: message | physicalType: table"),
        (
            "object",
            " | | customProperties: [{property: registrySubject, value: t-value}]",
        ),
    ],
    &[
        (
            "level",
            " | {property: latency, value: 1h} | {property: latency, value: 2h} | {property: latency, value: soon}
            | {property: latency, value: 1h, element: t} | {property: latency, value: 1h, element: t.f}
            | {property: latency, value: 1h, element: t.k} | {property: latency, value: 1h, element: elsewhere}",
        ),
        (
            "level",
            " | {property: latency, value: 1h, element: u} | {property: latency, value: 2h, element: u}
            | {property: latency, value: 1h, element: u.at} | {property: latency, value: later}",
        ),
        OBJECT_U,
    ],
    &[
        (
            "level",
            " | {property: completeness, value: 99%} | {property: completeness, value: 90%}
            | {property: completeness, value: 99%, element: t} | {property: completeness, value: 99%, element: t.f}",
        ),
        FIELD_F,
        OBJECT_U,
    ],
    &[
        (
            "level",
            " | {property: endOfLife, value: 2030-01-01} | {property: endOfLife, value: 2031-01-01}
            | {property: endOfLife, value: 2031-01-01, element: t} | {property: endOfLife, value: unknown}",
        ),
        (
            "level",
            " | {property: volume, value: 100 per hour} | {property: volume, value: 200 per hour}
            | {property: volume, value: 2400 per day} | {property: volume, value: 100}",
        ),
        ("level", " | {property: volume, value: 5000 per day}"),
    ],
    &[
        (
            "server",
            " | {server: a, type: postgres, host: one} | {server: a, type: postgres, host: two}
            | {server: a, type: postgres, host: one, database: shop} | {server: a, host: one}
            | {server: a, type: postgres, host: one, environment: dev}",
        ),
        (
            "server",
            " | {server: b, type: postgres, host: one} | {server: b, type: postgres, host: one, database: shop}
            | {server: b, type: postgres, host: one, port: 1} | {server: staging, type: postgres, host: one}",
        ),
    ],
    &[
        (
            "top",
            " | status: proposed | status: draft | status: deprecated | status: retired",
        ),
        ("top", " | team: {name: checkout} | team: {name: payments}"),
        ("top", " | description: {usage: Reports.}"),
        (
            "policy",
            " | {property: noticePeriod, value: 1w} | {property: noticePeriod, value: 3w}
            | {property: migrationWindow, value: 1w} | {property: onSilence, value: proceed}",
        ),
        (
            "policy",
            " | {property: upstream, value: [a]} | {property: compliance, value: [SOX]}",
        ),
    ],
    &[
        ("option", " | maximum: 5 | maximum: 9"),
        ("option", " | minLength: 1 | minLength: 2"),
        (
            "property",
            " | {property: fromConstraint, value: [maximum]} | {property: fromConstraint, value: [maximum, minLength]}",
        ),
        (
            "key",
            " | relationships: [{to: elsewhere.id}]
            | relationships: [{to: elsewhere.id, customProperties: [{property: fromConstraint, value: true}]}]",
        ),
    ],
];

fn choices(setting: &Setting) -> Vec<&'static str> {
    setting.1.split('|').map(str::trim).collect()
}

/// Each setting that differs from its default, with its choice.
#[derive(Clone, Default)]
pub struct Draft(std::collections::BTreeMap<Setting, usize>);

impl Draft {
    fn choose(&mut self, setting: Setting, below: &mut impl FnMut(usize) -> usize) {
        // Taking something back is the first half of most ways round.
        let choice = if below(4) == 0 {
            0
        } else {
            below(choices(&setting).len())
        };
        self.0.insert(setting, choice);
    }

    pub fn edit(&mut self, part: usize, below: &mut impl FnMut(usize) -> usize) {
        self.choose(PARTS[part][below(PARTS[part].len())], below);
    }

    pub fn shuffle(&mut self, part: usize, below: &mut impl FnMut(usize) -> usize) {
        for setting in PARTS[part] {
            self.choose(*setting, below);
        }
    }

    fn at(&self, place: &str) -> Vec<&'static str> {
        let chosen = self.0.iter().filter(|(setting, _)| setting.0 == place);
        let chosen = chosen.map(|(setting, choice)| choices(setting)[*choice]);
        chosen.filter(|text| !text.is_empty()).collect()
    }

    /// `None` if what it names is left out.
    fn name(&self, setting: Setting) -> Option<&'static str> {
        let name = choices(&setting)[self.0.get(&setting).copied().unwrap_or(0)];
        Some(name).filter(|name| !name.is_empty())
    }

    pub fn text(&self) -> String {
        let list = |place| self.at(place).join(", ");
        let field = self.name(FIELD_F).map(|name| {
            let physical = self.name(PHYSICAL).map_or("null".into(), |kind| format!("'{kind}'"));
            format!(
                "{{name: {name}, physicalType: {physical}, logicalTypeOptions: {{{}}}, quality: [{}], customProperties: [{}], {}}}",
                list("option"),
                list("rule"),
                list("property"),
                list("field")
            )
        });
        let mut fields = vec![format!("{{name: k, {}}}", list("key"))];
        fields.extend(field);
        fields.extend(self.at("sibling").into_iter().map(str::to_owned));
        if !self.at("order").is_empty() {
            fields.reverse();
        }
        let other = self.name(OBJECT_U).map_or(String::new(), |name| {
            let id = self.at("other id").pop().unwrap_or("null");
            format!("- {{name: {name}, id: {id}, properties: [{{name: at}}]}}")
        });
        // A promise about `u` follows it, and goes with it.
        let mut levels = self.at("level");
        levels.retain(|level| !other.is_empty() || !level.contains("element: u"));
        let renamed = format!("element: {}", self.name(OBJECT_U).unwrap_or_default());
        format!(
            "schema:\n- {{name: t, properties: [{}], {}}}\n{other}\nslaProperties: [{}]\nservers: [{}]\ncustomProperties: [{}]\n{}",
            fields.join(", "),
            list("object"),
            levels.join(", ").replace("element: u", &renamed),
            list("server"),
            list("policy"),
            self.at("top").join("\n")
        )
    }
}

/// Every combination of the settings for ids, and of those for keys.
pub fn ids_and_keys() -> [Vec<Draft>; 2] {
    let combinations = |settings: [Setting; 3]| {
        let with_each = |drafts: Vec<Draft>, setting: Setting| {
            let all = (0..choices(&setting).len()).flat_map(|choice| {
                drafts.iter().cloned().map(move |mut draft| {
                    draft.0.insert(setting, choice);
                    draft
                })
            });
            all.collect()
        };
        settings.into_iter().fold(vec![Draft::default()], with_each)
    };
    [
        [FIELD_ID, KEY_ID, FIELD_F],
        [UNIQUE, PRIMARY_KEY, OBJECT_RULE],
    ]
    .map(combinations)
}

/// For each logical type, a draft with each physical type.
pub fn physical_types() -> impl Iterator<Item = Vec<Draft>> {
    let with = |logical, physical| Draft([(LOGICAL, logical), (PHYSICAL, physical)].into());
    (0..choices(&LOGICAL).len()).map(move |logical| {
        let all = 0..choices(&PHYSICAL).len();
        all.map(|physical| with(logical, physical)).collect()
    })
}

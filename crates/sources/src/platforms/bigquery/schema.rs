//! A table as the API describes it.

use serde_json::Value;

use super::dialect::GoogleSql;
use crate::dialect::standard::name;
use crate::warehouse::catalog::{Attribute, Described, name_list};
use crate::warehouse::given;
use crate::warehouse::http::{items, text};
use crate::{Dialect, Storage, View};

pub fn table(table: &Value) -> Described {
    let path = ["projectId", "datasetId", "tableId"];
    let path = path.map(|key| GoogleSql.name(text(&table["tableReference"][key])));
    let labels = table["labels"].as_object().into_iter().flatten();
    let views = [&table["view"], &table["materializedView"]];
    Described {
        sql: path.join("."),
        comment: given(text(&table["description"])),
        tags: labels
            .map(|(key, value)| (key.clone(), text(value).to_owned()))
            .collect(),
        columns: items(&table["schema"]["fields"])
            .iter()
            .map(column)
            .collect(),
        constraints: keys(&table["tableConstraints"]),
        view: views
            .into_iter()
            .find(|view| view.is_object())
            .map(|view| View {
                query: given(text(&view["query"])),
                owner: None,
            }),
    }
}

fn column(field: &Value) -> Attribute {
    let get = |key: &str| text(&field[key]);
    let sizes = [get("maxLength"), get("precision"), get("scale")];
    let sizes = Vec::from_iter(sizes.into_iter().filter(|size| !size.is_empty())).join(", ");
    // The API has the names of the older dialect.
    let mut kind = match get("type") {
        "INTEGER" => "INT64".to_owned(),
        "FLOAT" => "FLOAT64".to_owned(),
        "BOOLEAN" => "BOOL".to_owned(),
        "RECORD" | "STRUCT" => {
            let members = items(&field["fields"]).iter().map(|own| column(own).ddl());
            format!("STRUCT<{}>", Vec::from_iter(members).join(", "))
        }
        other if sizes.is_empty() => other.to_owned(),
        other => format!("{other}({sizes})"),
    };
    if get("mode") == "REPEATED" {
        kind = format!("ARRAY<{kind}>");
    }
    let policies = items(&field["policyTags"]["names"]).iter();
    let mut column = Attribute {
        is_required: get("mode") == "REQUIRED",
        comment: given(get("description")),
        tags: policies
            .map(|own| ("policy_tag".into(), text(own).into()))
            .collect(),
        ..Attribute::new(get("name"), &kind)
    };
    if kind == "TIMESTAMP" {
        column.storage = Storage::Timestamp { zoned: true };
    }
    if column.storage == Storage::Text && !get("collation").is_empty() {
        column.read_as = Some(format!("COLLATE({}, '')", GoogleSql.name(&column.name)));
    }
    column
}

fn keys(constraints: &Value) -> Vec<String> {
    let primary = items(&constraints["primaryKey"]["columns"]);
    let primary = (!primary.is_empty())
        .then(|| format!("PRIMARY KEY {}", name_list(primary.iter().map(text))));
    let foreign = items(&constraints["foreignKeys"]).iter().map(|key| {
        let pairs = items(&key["columnReferences"]);
        let list = |side: &str| name_list(pairs.iter().map(|pair| text(&pair[side])));
        let target = ["datasetId", "tableId"].map(|part| name(text(&key["referencedTable"][part])));
        format!(
            "FOREIGN KEY {} REFERENCES {} {}",
            list("referencingColumn"),
            target.join("."),
            list("referencedColumn")
        )
    });
    primary.into_iter().chain(foreign).collect()
}

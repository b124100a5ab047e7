//! Public schemas, from `../shared/corpus` if it is there.

use std::fs;

use formats::registry::{Compatibility, Schema, SchemaType, conflicts, gather};

#[test]
fn every_schema_reads_itself_in_each_of_its_forms() {
    let Some(corpus) = crate::shared::corpus("") else {
        return;
    };
    let (mut read, mut refused) = (0, Vec::new());
    for (kind, folder) in [
        (SchemaType::Avro, "avro"),
        (SchemaType::Json, "jsonschema"),
        (SchemaType::Json, "standards"),
        (SchemaType::Protobuf, "protobuf"),
        (SchemaType::Protobuf, "protobuf/evolution"),
        (SchemaType::Protobuf, "protobuf/imports"),
    ] {
        let folder = corpus.join(folder);
        for path in fs::read_dir(&folder)
            .unwrap()
            .map(|file| file.unwrap().path())
        {
            if !path
                .extension()
                .is_some_and(|end| end == "avsc" || end == "json" || end == "proto")
            {
                continue;
            }
            let (name, text) = (
                path.file_name().unwrap().display(),
                fs::read_to_string(&path).unwrap(),
            );
            let references = gather(kind, &text, &|name| {
                match name {
                    "my/awesome/customer/v1/nested_value.proto" => {
                        fs::read_to_string(folder.join("dependency.proto")).ok()
                    }
                    // The corpus lacks the one schema that is referred to by its URL.
                    _ if name.ends_with("/OpenLineage.json") => {
                        Some(r#"{"$defs": {"InputDatasetFacet": {}}}"#.into())
                    }
                    _ => fs::read_to_string(folder.join(name)).ok(),
                }
            });
            let parse = |text: &str| Schema::parse(kind, text, &references);
            let schema = match parse(&text) {
                Ok(schema) => schema,
                Err(problem) => {
                    refused.push(format!("{name}: {problem}"));
                    continue;
                }
            };
            for form in [schema.text().to_owned()]
                .into_iter()
                .chain(schema.serialized())
            {
                assert_eq!(parse(&form).unwrap().text(), schema.text(), "{name}");
            }
            let mut normal = schema.normalized();
            assert_eq!(parse(&normal).unwrap().normalized(), normal, "{name}");
            if kind == SchemaType::Json {
                // Equal schemas would not be compared at all.
                normal = normal.replacen('{', r#"{"x-other":1,"#, 1);
            }
            assert_eq!(
                conflicts(&schema, &parse(&normal).unwrap(), Compatibility::Full),
                [],
                "{name}"
            );
            assert!(schema.import("draft").is_ok(), "{name}");
            read += 1;
        }
    }
    refused.sort();
    assert!(refused.is_empty(), "{refused:#?}");
    assert!(read >= 28, "{read}");
}

//! A message's schema beside the contract that it must keep.

use std::collections::HashSet;

use contract::problem::failure;
use contract::{Contract, Object, Problem};

use super::compare::forget_uniqueness;

/// The part of the contract that the schema describes, with only what a schema can say, and the
/// schema under the contract's names. The schema's `registry_subject` says where it is from.
pub fn pair_with_message(
    promised: &Contract,
    schema: &Contract,
) -> Result<(Contract, Contract), Problem> {
    let (mut promised, mut schema) = (promised.clone(), schema.clone());
    let subject = schema.registry_subject.take();
    let is_further = |object: &mut Object| object.is_further_record();
    let mut further: Vec<Object> = promised.objects.extract_if(.., is_further).collect();
    // Of several subjects' records, those that this schema lacks may be another's.
    if crate::registry::binding::subjects(&promised).len() > 1 {
        let names: HashSet<&String> = schema.objects.iter().map(|one| &one.name).collect();
        further.retain(|object| names.contains(&object.name));
    }
    let is_bound = |own: &Option<String>| subject.is_some() && *own == subject;
    let is_named = |object: &Object, message: &Object| {
        let names = [Some(&object.name), object.physical_name.as_ref()];
        names
            .into_iter()
            .flatten()
            .any(|name| name.eq_ignore_ascii_case(&message.name))
    };
    let is_in_schema = |object: &Object| {
        schema
            .objects
            .iter()
            .any(|message| is_named(object, message))
    };
    if promised
        .objects
        .iter()
        .any(|object| is_bound(&object.registry_subject))
    {
        promised
            .objects
            .retain(|object| is_bound(&object.registry_subject));
    } else if promised.objects.iter().any(is_in_schema) {
        // An import makes an object of each record at the top, so one that is missing was dropped.
        let is_record = |object: &Object| {
            matches!(object.physical_type.as_deref(), Some("record" | "message"))
                && object.registry_subject.is_none()
        };
        let has_records = (promised.objects.iter()).any(|one| is_record(one) && is_in_schema(one));
        promised
            .objects
            .retain(|object| is_in_schema(object) || (has_records && is_record(object)));
    } else if is_bound(&promised.registry_subject) {
        promised.objects.truncate(1);
    }
    match (
        &promised.objects[..],
        promised.objects.iter().any(is_in_schema),
    ) {
        (_, true) => {}
        // A record is seldom named like its topic, and Protobuf's first message is the one sent.
        ([only], false) if !schema.objects.is_empty() => {
            schema.objects[0].name.clone_from(&only.name)
        }
        _ => {
            let message = format!(
                "`{}` has several objects, and the schema is named like none",
                promised.id
            );
            return Err(failure("could-not-tell", message).hint(
                "give the object that it describes the record's name, or the subject as its `registrySubject`",
            ));
        }
    }
    promised.objects.append(&mut further);
    schema.objects.retain_mut(|message| {
        let own = promised
            .objects
            .iter()
            .find(|object| is_named(object, message));
        own.map(|own| message.name.clone_from(&own.name)).is_some()
    });
    let fields = promised
        .objects
        .iter_mut()
        .flat_map(|object| &mut object.fields);
    fields.for_each(forget_uniqueness);
    Ok((promised, schema))
}

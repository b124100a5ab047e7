//! What is known of the values that a schema allows.

#[derive(Clone, Copy)]
pub(super) struct Types;

impl Types {
    pub fn named(name: &str) -> Option<Self> {
        let names = [
            "null", "boolean", "integer", "number", "string", "array", "object",
        ];
        names.contains(&name).then_some(Self)
    }
}

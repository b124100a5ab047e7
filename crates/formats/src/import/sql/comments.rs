//! Descriptions that are given after their table.

use contract::Problem;
use contract::sql::cursor::Cursor;
use contract::sql::token::Kind;

use super::Database;
use super::dependents::Cause;

impl Database {
    pub(super) fn comment_on(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let is_column = cursor.eat("column");
        cursor.eat_any("materialized foreign");
        if !is_column && !cursor.eat_any("table view") {
            return Ok(());
        }
        let start = cursor;
        let mut path = cursor.qualified_name("what is described")?;
        let column = if is_column { path.pop() } else { None };
        cursor.eat("is");
        self.describe(&path, column, cursor.text(), start)
    }

    /// SQL Server's `sp_addextendedproperty`, with its arguments by name or by place.
    pub(super) fn extended_property(&mut self, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        const PARAMETERS: [&str; 8] = [
            "name",
            "value",
            "level0type",
            "level0name",
            "level1type",
            "level1name",
            "level2type",
            "level2name",
        ];
        let start = cursor;
        if !(cursor.skip_past("sp_addextendedproperty")?
            || cursor.skip_past("sp_updateextendedproperty")?)
        {
            self.notes.add("these statements are left out", "EXEC");
            if self.call_reshapes(start.rest) {
                self.doubt(start);
            }
            return Ok(());
        }
        let mut values: [String; 8] = Default::default();
        for (place, argument) in cursor.split_commas().into_iter().enumerate() {
            let by_name = PARAMETERS
                .iter()
                .position(|name| argument.at(&format!("@ {name} =")));
            if let (Some(slot), Some(value)) = (
                values.get_mut(by_name.unwrap_or(place)),
                argument
                    .rest
                    .last()
                    .filter(|value| !value.is("null") && value.kind != Kind::Symbol),
            ) {
                *slot = value.text.trim().to_owned();
            }
        }
        let [property, text, _, schema, kind, table, part, column] = values
            .map(Some)
            .map(|value| value.filter(|text| !text.is_empty()));
        let is = |value: &Option<String>, word: &str| {
            value
                .as_ref()
                .is_some_and(|value| value.eq_ignore_ascii_case(word))
        };
        if is(&property, "MS_Description")
            && (is(&kind, "table") || is(&kind, "view"))
            && (part.is_none() || is(&part, "column"))
        {
            return self.describe(
                &[schema, table].into_iter().flatten().collect::<Vec<_>>(),
                column,
                text,
                start,
            );
        }
        Ok(())
    }

    fn describe(
        &mut self,
        path: &[String],
        column: Option<String>,
        text: Option<String>,
        at: Cursor<'_>,
    ) -> Result<(), Problem> {
        self.change(path, Cause::of(at), |_, table| {
            match column {
                Some(_) if table.is_opaque() => {}
                Some(name) => {
                    let place = table.place(&name).ok_or_else(|| {
                        at.error(format!("`{}` has no column `{name}`", table.name))
                    })?;
                    table.column(place).description = text;
                }
                None => table.description = text,
            }
            Ok(())
        })
    }
}

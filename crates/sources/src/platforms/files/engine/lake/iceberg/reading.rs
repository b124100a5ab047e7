//! The rows of one data file. The library applies the deletes, and fills in added columns. It does
//! not follow a change inside a struct, so it is asked for each struct as the file has it.

use std::collections::HashMap;
use std::io::Cursor;
use std::sync::Arc;

use arrow_ipc_of_iceberg::writer::StreamWriter;
use datafusion::arrow::array::{ArrayRef, RecordBatch, new_null_array};
use datafusion::arrow::datatypes::Field;
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::parquet::file::metadata::ParquetMetaDataReader;
use datafusion::parquet::schema::types::Type as ParquetType;
use futures::StreamExt;
use iceberg::arrow::ArrowReader;
use iceberg::io::FileIO;
use iceberg::metadata_columns::RESERVED_FIELD_ID_FILE;
use iceberg::scan::FileScanTask;
use iceberg::spec::{ListType, MapType, NestedField, NestedFieldRef, Schema, StructType, Type};

use super::super::conform::is_same_field;
use super::super::{Batches, Problem, RUNTIME};

/// By each field's id, its place in the file.
type Places = HashMap<i32, usize>;

pub struct Reader {
    pub library: ArrowReader,
    pub files: FileIO,
    pub columns: Vec<Field>,
}

impl Reader {
    pub fn read(self: Arc<Self>, task: &FileScanTask) -> Result<Batches, Problem> {
        let task = self.for_its_file(task)?;
        let _runtime = RUNTIME.enter();
        let tasks = futures::stream::iter([Ok(task)]).boxed();
        let mut batches = self.library.clone().read(tasks)?.stream();
        let batches = std::iter::from_fn(move || RUNTIME.block_on(batches.next()));
        Ok(Box::new(batches.map(move |batch| {
            let mut batch = batch?;
            batch.remove_column(batch.num_columns().saturating_sub(1));
            let mut writer =
                StreamWriter::try_new(Vec::new(), &batch.schema()).map_err(Problem::of)?;
            writer.write(&batch).map_err(Problem::of)?;
            let bytes = writer.into_inner().map_err(Problem::of)?;
            let mut crossed =
                StreamReader::try_new(Cursor::new(bytes), None).map_err(Problem::of)?;
            let lost = || Problem::Unreadable("a batch of rows was lost".into());
            self.in_order(&crossed.next().ok_or_else(lost)?.map_err(Problem::of)?)
        })))
    }

    fn in_order(&self, batch: &RecordBatch) -> Result<RecordBatch, Problem> {
        let column = |wanted: &Field| -> (String, ArrayRef) {
            let mut read = batch.schema_ref().fields().iter();
            let values = match read.position(|own| is_same_field(own, wanted)) {
                Some(at) => batch.column(at).clone(),
                None => new_null_array(wanted.data_type(), batch.num_rows()),
            };
            (wanted.name().clone(), values)
        };
        RecordBatch::try_from_iter(self.columns.iter().map(column)).map_err(Problem::of)
    }

    /// It has no condition, which the library would also hold against columns that the file lacks.
    fn for_its_file(&self, task: &FileScanTask) -> Result<FileScanTask, Problem> {
        let (mut schema, mut ids) = (task.schema_ref(), task.project_field_ids().to_vec());
        let places = match self.columns.iter().any(|own| own.data_type().is_nested()) {
            true => RUNTIME.block_on(self.places(task))?,
            false => Places::new(),
        };
        // A file that was added as it was has no ids, and is read by its names.
        if !places.is_empty() {
            let mut columns = Vec::new();
            for own in schema.as_struct().fields() {
                match own.field_type.is_nested() && ids.contains(&own.id) {
                    true => columns.extend(as_stored(own, &places)?),
                    false => columns.push(own.clone()),
                }
            }
            schema = Arc::new(Schema::builder().with_fields(columns).build()?);
            ids.retain(|id| schema.field_by_id(*id).is_some());
        }
        // Columns of the same types would be matched by their places, unless there is one more.
        ids.push(RESERVED_FIELD_ID_FILE);
        let task = FileScanTask::builder()
            .with_file_size_in_bytes(task.file_size_in_bytes())
            .with_start(task.start())
            .with_length(task.length())
            .with_record_count(task.record_count())
            .with_data_sequence_number(task.data_sequence_number())
            .with_data_file_path(task.data_file_path().to_owned())
            .with_data_file_format(task.data_file_format())
            .with_schema(schema)
            .with_project_field_ids(ids)
            .with_deletes(task.deletes().to_vec())
            .with_partition(task.partition().cloned())
            .with_partition_spec(task.partition_spec().cloned())
            .with_name_mapping(task.name_mapping().cloned())
            .with_case_sensitive(true)
            .with_key_metadata(task.key_metadata().map(Box::from))
            .build();
        Ok(task?)
    }

    async fn places(&self, task: &FileScanTask) -> Result<Places, Problem> {
        fn note(field: &ParquetType, places: &mut Places) {
            if field.get_basic_info().has_id() {
                places.insert(field.get_basic_info().id(), places.len());
            }
            if field.is_group() {
                field.get_fields().iter().for_each(|own| note(own, places));
            }
        }
        let path = task.data_file_path();
        let damaged = || Problem::Unreadable(format!("`{path}` is not a whole Parquet file"));
        let file = self.files.new_input(path)?.reader().await?;
        let end = task
            .file_size_in_bytes()
            .checked_sub(8)
            .ok_or_else(damaged)?;
        let tail = file.read(end..end + 8).await?;
        let length = tail
            .strip_suffix(b"PAR1")
            .and_then(|own| own.try_into().ok());
        let length = u32::from_le_bytes(length.ok_or_else(damaged)?);
        let footer = file
            .read(end.checked_sub(length.into()).ok_or_else(damaged)?..end)
            .await?;
        let schema = ParquetMetaDataReader::decode_schema(&footer).map_err(Problem::of)?;
        let mut places = Places::new();
        for column in schema.root_schema().get_fields() {
            note(column, &mut places);
        }
        Ok(places)
    }
}

/// With only the members that the file has, in its order. `None` if it has nothing of the field.
fn as_stored(field: &NestedFieldRef, places: &Places) -> Result<Option<NestedFieldRef>, Problem> {
    if !places.contains_key(&field.id) {
        return match field.initial_default {
            Some(_) => Err(Problem::feature(&format!(
                "a default for the nested `{}`",
                field.name
            ))),
            None => Ok(None),
        };
    }
    let kind = match &*field.field_type {
        Type::Struct(own) => {
            let mut members = Vec::new();
            for member in own.fields() {
                // Under names that the file cannot have, they are matched by their order.
                members.extend(as_stored(member, places)?.map(|own| {
                    let name = format!("countersign member {}", own.id);
                    Arc::new(NestedField {
                        name,
                        ..(*own).clone()
                    })
                }));
            }
            members.sort_by_key(|own| places.get(&own.id));
            (!members.is_empty()).then(|| Type::Struct(StructType::new(members)))
        }
        Type::List(own) => {
            as_stored(&own.element_field, places)?.map(|item| Type::List(ListType::new(item)))
        }
        Type::Map(own) => as_stored(&own.value_field, places)?
            .map(|value| Type::Map(MapType::new(own.key_field.clone(), value))),
        Type::Primitive(_) | Type::Variant(_) => return Ok(Some(field.clone())),
    };
    let Some(kind) = kind else {
        let feature = format!(
            "a struct in `{}` whose members were all replaced",
            field.name
        );
        return Err(Problem::feature(&feature));
    };
    Ok(Some(Arc::new(NestedField {
        field_type: Box::new(kind),
        ..(**field).clone()
    })))
}

-- The views, types and functions of Redshift that PostgreSQL can stand in for.
CREATE DOMAIN super AS jsonb;
CREATE DOMAIN varbyte AS text;
CREATE FUNCTION json_typeof(jsonb) RETURNS text RETURN jsonb_typeof($1);
CREATE FUNCTION json_serialize(jsonb) RETURNS text RETURN $1::text;
CREATE FUNCTION get_array_length(jsonb) RETURNS int RETURN jsonb_array_length($1);

CREATE VIEW svv_columns AS
SELECT table_schema, table_name, column_name, ordinal_position, is_nullable,
  coalesce(domain_name, data_type) AS data_type, character_maximum_length, numeric_precision, numeric_scale, collation_name,
  col_description(format('%I.%I', table_schema, table_name)::regclass, ordinal_position) AS remarks
FROM information_schema.columns WHERE table_schema = 'sales';

CREATE TABLE sys_query_history (
  user_id bigint, query_text text, query_label text, database_name text DEFAULT current_database(),
  start_time timestamp DEFAULT now(), status char(10) DEFAULT 'success', query_type char(32) DEFAULT 'SELECT'
);
GRANT SELECT ON svv_columns, sys_query_history TO PUBLIC;

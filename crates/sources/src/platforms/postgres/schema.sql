-- The DDL of every table and view, from the system catalogs, which any user may read.
-- A view is written like a table, with its columns' types, and its query stands beside it.
WITH relations AS (
  SELECT c.oid, c.relkind, format('%I.%I', n.nspname, c.relname) AS name
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm')
    AND NOT c.relispartition
    AND n.nspname !~ '^pg_'
    AND n.nspname <> 'information_schema'
    AND NOT EXISTS (
      SELECT FROM pg_depend d
      WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e'
    )
),
types AS (
  SELECT t.oid, format('%I.%I', n.nspname, t.typname) AS name, t.typtype, t.typrelid, t.typbasetype, t.typtypmod, t.typnotnull
  FROM pg_type t
  JOIN pg_namespace n ON n.oid = t.typnamespace
  LEFT JOIN pg_class c ON c.oid = t.typrelid
  WHERE (t.typtype IN ('e', 'd') OR c.relkind = 'c')
    AND n.nspname !~ '^pg_'
    AND n.nspname <> 'information_schema'
    AND EXISTS (SELECT FROM relations)
),
columns AS (
  SELECT attrelid, string_agg(
    format('"%s" %s', replace(attname, '"', '""'), format_type(atttypid, atttypmod))
      || CASE WHEN attnotnull THEN ' NOT NULL' ELSE '' END,
    ', ' ORDER BY attnum
  ) AS list
  FROM pg_attribute
  WHERE attnum > 0 AND NOT attisdropped
  GROUP BY attrelid
),
statements (stage, place, ddl) AS (
  SELECT 1, lpad(t.oid::text, 10, '0'), CASE t.typtype
    WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.name, (
      SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
      FROM pg_enum WHERE enumtypid = t.oid
    ))
    WHEN 'd' THEN format(
      'CREATE DOMAIN %s AS %s %s %s', t.name, format_type(t.typbasetype, t.typtypmod),
      CASE WHEN t.typnotnull THEN 'NOT NULL' END,
      (SELECT string_agg(pg_get_constraintdef(k.oid), ' ') FROM pg_constraint k WHERE k.contypid = t.oid AND k.contype = 'c')
    )
    ELSE format('CREATE TYPE %s AS (%s)', t.name, c.list)
  END
  FROM types t
  LEFT JOIN columns c ON c.attrelid = t.typrelid

  UNION ALL
  SELECT 2, r.name, format('CREATE TABLE %s (%s)', r.name, c.list)
  FROM relations r
  JOIN columns c ON c.attrelid = r.oid
  WHERE r.relkind NOT IN ('v', 'm')

  UNION ALL
  SELECT 3, r.name, format('CREATE %s VIEW %s (%s)', CASE r.relkind WHEN 'm' THEN 'MATERIALIZED' END, r.name, c.list)
  FROM relations r
  JOIN columns c ON c.attrelid = r.oid
  WHERE r.relkind IN ('v', 'm')

  -- A constraint that was never validated promises nothing about the rows that are there.
  UNION ALL
  SELECT 4, r.name || k.conname, format('ALTER TABLE %s ADD CONSTRAINT %I %s', r.name, k.conname, pg_get_constraintdef(k.oid))
  FROM relations r
  JOIN pg_constraint k ON k.conrelid = r.oid
  WHERE k.contype IN ('p', 'u', 'f', 'c', 'x') AND k.convalidated AND k.conparentid = 0

  UNION ALL
  SELECT 5, r.name || i.indexrelid::regclass::text, pg_get_indexdef(i.indexrelid)
  FROM relations r
  JOIN pg_index i ON i.indrelid = r.oid
  WHERE i.indisunique AND i.indisvalid
    AND NOT EXISTS (SELECT FROM pg_constraint k WHERE k.conindid = i.indexrelid AND k.contype IN ('p', 'u'))

  UNION ALL
  SELECT 6, r.name, CASE d.objsubid
    WHEN 0 THEN format('COMMENT ON TABLE %s IS %L', r.name, d.description)
    ELSE format('COMMENT ON COLUMN %s.%I IS %L', r.name, a.attname, d.description)
  END
  FROM relations r
  JOIN pg_description d ON d.classoid = 'pg_class'::regclass AND d.objoid = r.oid
  LEFT JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum = d.objsubid
)
SELECT ddl, pg_get_viewdef(v.oid)
FROM statements
LEFT JOIN relations v ON stage = 3 AND v.name = place
ORDER BY stage, place COLLATE "C"

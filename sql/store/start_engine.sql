-- Run once for each DuckDB instance. Files never change, so their footers can be kept.
SET GLOBAL parquet_metadata_cache = true;
SET GLOBAL python_enable_replacements = false;
CREATE SCHEMA internal;

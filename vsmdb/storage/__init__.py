"""The files of a store: manifests, commits, Parquet tables, Zarr arrays and the DuckDB engine."""

-- The same sum as accumulate.sql when the first segment is far the largest, which is then never hashed.
-- Inputs: base, the first segment's rows; changes, the accumulated rows of the others. Output: the same columns.
-- $base_rows are the base without any names that were joined on, which would keep a filter from reaching its files.
FROM (
    SELECT base.* REPLACE ($added)
    FROM base LEFT JOIN changes USING ($keys)
    UNION ALL BY NAME
    SELECT changes.*
    -- An anti join, written so that DuckDB narrows the scan of the base by the keys of the changes.
    FROM changes LEFT JOIN $base_rows AS base_rows USING ($base_keys)
    WHERE coalesce(base_rows.n, 0) = 0
)
WHERE n <> 0

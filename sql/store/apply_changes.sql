-- The same sum as accumulate.sql when the first segment is far the largest, which is then never hashed.
-- Inputs: base, the first segment's rows; changes, the accumulated rows of the others. Output: the same columns.
FROM (
    SELECT base.* REPLACE ($added)
    FROM base LEFT JOIN changes USING ($keys)
    UNION ALL BY NAME
    SELECT changes.*
    FROM changes ANTI JOIN base USING ($keys)
)
WHERE n <> 0

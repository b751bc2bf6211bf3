-- Enough rows of an additive table, with their true sums, to find its $most most frequent without adding up all of it.
-- They are the changed rows, and the unchanged ones down to a count that more than $most of them reach.
-- Inputs: $base, the first segment's rows; $later, those of the others; $changed, the sum of changed_rows by $keys.
WITH changed_keys AS MATERIALIZED (SELECT DISTINCT $keys FROM $later),
changed_rows AS (FROM $base SEMI JOIN changed_keys USING ($keys) UNION ALL BY NAME FROM $later),
levels AS (SELECT $count AS level, sum(count(*)) OVER (ORDER BY $count DESC) AS at_least FROM $base GROUP BY $count),
unchanged AS (
    FROM $base
    WHERE $count >= (SELECT coalesce(max(level), 0) FROM levels WHERE at_least > $most + (SELECT count(*) FROM changed_keys))
)
FROM unchanged ANTI JOIN changed_keys USING ($keys)
UNION ALL BY NAME
($changed)

-- The sum of an additive table's rows over segments, without what cancels.
-- Input: $rows, whose columns are $keys and the summed ones. Output: the same columns.
SELECT $keys, $summed
FROM $rows
GROUP BY $keys
HAVING $not_zero

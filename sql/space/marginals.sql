-- One segment's marginals: the sums of its cells along one axis.
-- Input: $cells (target_id, context_id, n, raw). Output: id, n, raw.
SELECT $axis AS id, sum(n)::BIGINT AS n, sum(raw)::BIGINT AS raw
FROM $cells
GROUP BY $axis

-- Positive pointwise mutual information in bits (Niwa and Nitta 1994).
-- Inputs: cells, targets, contexts, total. Output: the cells whose weight is positive, beyond rounding error.
SELECT cells.*, log2(cells.n * total.n / (targets.n * contexts.n)) AS weight
FROM cells
JOIN targets ON targets.id = target_id
JOIN contexts ON contexts.id = context_id
CROSS JOIN total
WHERE cells.n * total.n / (targets.n * contexts.n) > 1 + 1e-12

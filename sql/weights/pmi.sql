-- Pointwise mutual information in bits, for the cells that were seen (Church and Hanks 1990).
-- Inputs: cells, targets, contexts, total. Output: each cell with its weight.
SELECT cells.*, log2(cells.n * total.n / (targets.n * contexts.n)) AS weight
FROM cells
JOIN targets ON targets.id = target_id
JOIN contexts ON contexts.id = context_id
CROSS JOIN total

-- The count itself, unweighted.
-- Inputs: cells, targets, contexts. Output: each cell with its weight.
SELECT cells.*, cells.n AS weight
FROM cells
JOIN targets ON targets.id = target_id
JOIN contexts ON contexts.id = context_id

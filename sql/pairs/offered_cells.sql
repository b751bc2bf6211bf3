-- The cells of some pairs with the offered patterns.
-- Inputs: wanted (id, x, y); $patterns, the generalised links of those pairs; $offered (id, flipped, w1, w2, w3).
SELECT wanted.id AS target_id, context_id, n
FROM (
    SELECT x, y, offered.id AS context_id, sum(patterns.n)::DOUBLE AS n
    FROM ($patterns) AS patterns JOIN $offered AS offered USING (flipped, w1, w2, w3)
    GROUP BY ALL
)
JOIN wanted USING (x, y)

-- The marginal of each pattern that has a word, filed under the first.
-- Input: $patterns, the generalised rows of the fillers table.
SELECT word, w1, w2, w3, sum(n)::BIGINT AS n
FROM ($patterns)
WHERE slot = first_slot
GROUP BY ALL

-- The marginal of each pattern that has only wildcards, or nothing, in between.
-- Input: $cells.
SELECT -1 AS word, if(c.w1 < 0, -1, -2) AS w1, if(c.w2 < 0, -1, -2) AS w2, if(c.w3 < 0, -1, -2) AS w3, sum(n)::BIGINT AS n
FROM $cells AS c
WHERE flipped = 0
GROUP BY ALL

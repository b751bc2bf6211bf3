-- How many keys have other sums in one table than in another.
-- Inputs: $derived and $source, each a SELECT of a key and two additive columns.
SELECT count(*)
FROM (
    SELECT key
    FROM (
        SELECT key, a, b FROM ($derived) AS derived(key, a, b)
        UNION ALL
        SELECT key, -a, -b FROM ($source) AS source(key, a, b)
    )
    GROUP BY key
    HAVING sum(a) <> 0 OR sum(b) <> 0
)

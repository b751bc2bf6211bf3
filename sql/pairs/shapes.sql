-- Every way to turn the words between a pair into wildcards (Turney 2006). `first_slot` is the first word that stays.
SELECT length::INTEGER AS length, mask & 1 = 1 AS wild1, mask & 2 = 2 AS wild2, mask & 4 = 4 AS wild3,
    CASE WHEN NOT wild1 THEN 1 WHEN NOT wild2 THEN 2 WHEN NOT wild3 THEN 3 END AS first_slot
FROM range(4) AS lengths(length), range(8) AS masks(mask)
WHERE mask < 1 << length

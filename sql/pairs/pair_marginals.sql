-- Each pair's marginal: a link with k words in between matches 2^k patterns.
-- Input: $links (x, y, w1, w2, w3, n).
SELECT x, y, sum(n * if(w3 >= 0, 8, if(w2 >= 0, 4, if(w1 >= 0, 2, 1))))::BIGINT AS n, sum(n)::BIGINT AS raw
FROM $links
GROUP BY x, y

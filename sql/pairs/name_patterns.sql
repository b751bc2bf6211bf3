-- Rows with their pattern spelt out as `context`, such as 'X * capital of Y'.
-- Inputs: $rows, with flipped, w1, w2 and w3 among its columns; $words (id, key).
SELECT rows.*,
    concat_ws(
        ' ',
        if(flipped = 0, 'X', 'Y'),
        if(w1 = -2, '*', a.key), if(w2 = -2, '*', b.key), if(w3 = -2, '*', c.key),
        if(flipped = 0, 'Y', 'X')
    ) AS context
FROM ($rows) AS rows
LEFT JOIN $words AS a ON a.id = w1
LEFT JOIN $words AS b ON b.id = w2
LEFT JOIN $words AS c ON c.id = w3

-- Rows with the words of their pair spelt out.
-- Inputs: $rows, with the word ids x and y among its columns; $words (id, key).
SELECT rows.*, a.key AS x_word, b.key AS y_word
FROM $rows AS rows
JOIN $words AS a ON a.id = x
JOIN $words AS b ON b.id = y

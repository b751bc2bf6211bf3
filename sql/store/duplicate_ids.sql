-- The first two places of one id that an add was given more than once.
-- Input: $seen (id, source, line), in order of arrival.
SELECT id, source, line
FROM $seen
WHERE id = (SELECT min(id) FROM (SELECT id FROM $seen GROUP BY id HAVING count(*) > 1))
ORDER BY rowid
LIMIT 2

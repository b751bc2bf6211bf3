-- The rows whose $count reaches the lowest threshold, from $least up, that leaves at most $most of them.
-- Rows with equal counts are kept or dropped together, so the choice does not depend on ids or order.
FROM $rows
WHERE $count >= (
    SELECT min(level)
    FROM (
        SELECT $count AS level, sum(count(*)) OVER (ORDER BY $count DESC) AS at_least
        FROM $rows
        WHERE $count >= $least
        GROUP BY $count
    )
    WHERE at_least <= $most
)

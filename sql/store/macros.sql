-- `rows_of` calls a Python method with named arguments, and gives its rows the columns of `structure`.
CREATE MACRO $database.rows_of(method, address, arguments, structure) AS TABLE
SELECT unnest(from_json(vsmdb_rows(method, address, to_json(arguments)), structure), recursive := true);

CREATE MACRO $database.concordance(query, k := 20, near := NULL, distance := 5, pattern := NULL, width := 40, condition := NULL) AS TABLE
FROM $database.rows_of(
    'concordance', $version,
    {'query': query, 'k': k, 'near': near, 'distance': distance, 'pattern': pattern, 'width': width, 'where': condition},
    '[{"id": "TEXT", "left": "TEXT", "match": "TEXT", "right": "TEXT", "metadata": "JSON"}]'
);

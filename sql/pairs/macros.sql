-- The queries that only a pair-pattern space has. Pairs are written 'paris:france'.
CREATE MACRO $schema.patterns(pair, k := 10, wildcards := false) AS TABLE
FROM $database.rows_of('patterns', $space, {'pair': pair, 'k': k, 'wildcards': wildcards}, '[{"x": "TEXT", "y": "TEXT", "pattern": "TEXT", "n": "BIGINT"}]');

CREATE MACRO $schema.instances(pattern, k := 10, x := NULL, y := NULL) AS TABLE
FROM $database.rows_of('instances', $space, {'pattern': pattern, 'k': k, 'x': x, 'y': y}, '[{"x": "TEXT", "y": "TEXT", "pattern": "TEXT", "n": "BIGINT"}]');

CREATE MACRO $schema.more_like(examples, k := 10, mode := NULL, repeats := false) AS TABLE
FROM $database.rows_of('more_like', $space, {'examples': examples, 'k': k, 'mode': mode, 'repeats': repeats}, '[{"key": "TEXT", "score": "DOUBLE"}]');

CREATE MACRO $schema.choose(stem, choices, mode := NULL) AS TABLE
FROM $database.rows_of('choose', $space, {'stem': stem, 'choices': choices, 'mode': mode}, '[{"key": "TEXT", "score": "DOUBLE"}]');

CREATE MACRO $schema.mapping(sources, targets, mode := NULL) AS TABLE
FROM $database.rows_of('mapping', $space, {'sources': sources, 'targets': targets, 'mode': mode}, '[{"source": "TEXT", "target": "TEXT", "score": "DOUBLE"}]');

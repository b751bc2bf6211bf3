-- A row for each pattern that a link matches. Among word ids, -1 is no word and -2 a wildcard.
-- Inputs: $links, with w1, w2 and w3 among its columns; $shapes. Output: the columns of $links, and first_slot.
SELECT links.* REPLACE (if(wild1, -2, w1) AS w1, if(wild2, -2, w2) AS w2, if(wild3, -2, w3) AS w3), first_slot
FROM $links AS links
JOIN ($shapes) AS shapes ON length = (w1 >= 0)::INTEGER + (w2 >= 0)::INTEGER + (w3 >= 0)::INTEGER

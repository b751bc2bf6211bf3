"""The pair-pattern space. It stores links: two words with the words between them. Wildcards are made on reading."""

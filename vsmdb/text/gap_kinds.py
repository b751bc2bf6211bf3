"""What can lie between a token and the one before it. Stores keep these numbers, which rise with strength."""

SPACE, PUNCTUATION, SENTENCE, PARAGRAPH, DOCUMENT = range(5)

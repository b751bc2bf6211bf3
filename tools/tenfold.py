"""Write a corpus ten times the size of wiki-a whose vocabulary and cells keep growing, as real text's do.

Usage: python tools/tenfold.py DATA_FOLDER OUTPUT.jsonl.zst

It is wiki-a and wiki-b, then four altered copies of both. Plain copies would add no word and no cell. So in each copy
a share of the rarer words is respelt throughout, which keeps Heaps's law going, and some tokens are swapped for words
of about the same frequency, which makes new cells between old words. The output is the same on every run.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from corpora import documents

COPIES = 5
RARE_BELOW = 60  # tokens
SWAPPED_SHARE = 0.25
COMMON_WORDS = 100  # never swapped

_WORD = re.compile(r"([^\W_]+)")


def altered_copies(originals: list[dict]) -> Iterator[dict]:
    counts = Counter(word.lower() for document in originals for word in _WORD.findall(document["text"]))
    words, frequencies = zip(*counts.most_common(), strict=True)
    rank_of, is_rare = {word: rank for rank, word in enumerate(words)}, np.array(frequencies) < RARE_BELOW
    for copy in range(1, COPIES):
        random = np.random.default_rng(copy)
        # With an exponent of .55, this copy should bring this share of the first one's vocabulary as new words.
        respelt = is_rare & (random.random(len(words)) < (copy + 1) ** 0.55 - copy**0.55)
        spellings = np.array(
            [word + "qxzjv"[copy] * 2 if new else word for word, new in zip(words, respelt, strict=True)], object
        )
        for document in originals:
            pieces = _WORD.split(document["text"])
            ranks = np.array([rank_of[word.lower()] for word in pieces[1::2]], int)
            swapped = (ranks >= COMMON_WORDS) & (random.random(len(ranks)) < SWAPPED_SHARE)
            nearby = np.minimum(ranks * random.uniform(0.9, 1.1, len(ranks)), len(words) - 1).astype(int)
            pieces[1::2] = spellings[np.where(swapped, nearby, ranks)]
            yield document | {"id": f"{document['id']}.{copy}", "text": "".join(pieces)}


def write_tenfold(data: Path, output: Path) -> None:
    originals = [
        document for name in ("wiki-a", "wiki-b") for document in documents(data / f"corpora/{name}.jsonl.zst")
    ]
    partial = output.with_name(output.name + ".partial")
    with pa.output_stream(str(partial), compression="zstd") as file:
        for source in (originals, altered_copies(originals)):
            for document in source:
                file.write(json.dumps(document, ensure_ascii=False).encode() + b"\n")
    partial.replace(output)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_tenfold(Path(sys.argv[1]), Path(sys.argv[2]))

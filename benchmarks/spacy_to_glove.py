"""Writes a spaCy model's word vectors as GloVe text, commonest first. Run it with spaCy's Python.

python benchmarks/spacy_to_glove.py en_core_web_lg vectors.txt
"""

import sys
from pathlib import Path

import spacy

if __name__ == "__main__":
    vocabulary = spacy.load(sys.argv[1]).vocab
    numbers = " ".join(["%.5g"] * vocabulary.vectors_length)
    with Path(sys.argv[2]).open("w", encoding="utf-8") as file:
        for key, row in vocabulary.vectors.key2row.items():
            if (word := vocabulary.strings[key]).split() == [word]:
                print(word, numbers % tuple(vocabulary.vectors.data[row].tolist()), file=file)

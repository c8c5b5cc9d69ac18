import sys

import fasttext

corpus, asked, output, sample, alpha, *pairs = sys.argv[1:]
counts = {name: int(value) for name, value in (pair.split("=") for pair in pairs)}
print("w2vbench: phase vocabulary", flush=True)
model = fasttext.train_unsupervised(corpus, model="skipgram", t=float(sample) or 1, lr=float(alpha), **counts)
print("w2vbench: phase saving", flush=True)
with open(asked, encoding="utf-8") as lines, open(output, "w", encoding="utf-8") as vectors:
    for word in map(str.strip, lines):
        print(word, *model.get_word_vector(word), file=vectors)  # made of its subwords, if it is unknown

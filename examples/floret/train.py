import sys

import floret

corpus, output, sg, sample, alpha, *pairs = sys.argv[1:]
counts = {name: int(value) for name, value in (pair.split("=") for pair in pairs)}
print("w2vbench: phase vocabulary", flush=True)
model = floret.train_unsupervised(
    corpus,
    model="skipgram" if sg == "1" else "cbow",
    loss="ns" if counts["neg"] else "hs",
    t=float(sample) or 1,  # 0 would drop every word
    lr=float(alpha),
    maxn=0,  # without subwords, it is word2vec
    **counts,
)
print("w2vbench: phase saving", flush=True)
model.save_vectors(output)

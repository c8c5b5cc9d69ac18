import json
import sys
import time

import buffalo

corpus, output, *pairs = sys.argv[1:]
given = {name: json.loads(value) for name, value in (pair.split("=") for pair in pairs)}
given |= {"min_lr": given["lr"] * 1e-4, "compute_loss_on_training": False}
options = buffalo.aux.Option({**buffalo.W2VOption().get_default_option(), **given})

stream = buffalo.StreamOptions().get_default_option()
stream.input.main = corpus
stream.data.tmp_dir = "./"
stream.data.validation = buffalo.aux.Option()  # or it would hold out the last word of each line

print("w2vbench: phase vocabulary", flush=True)
model = buffalo.W2V(options, data_opt=stream)
model.initialize()
print("w2vbench: phase training", flush=True)
# This is model.train() with a pause. Without it, the first lines may get a learning rate that is not set yet.
model.obj.launch_workers()
time.sleep(0.05)
for _ in range(options.num_iters):
    model._iterate()
model.obj.join()
print("w2vbench: phase saving", flush=True)
model.build_itemid_map()
words = model._idmanager.itemids
with open(output, "w") as file:
    print(*model.L0.shape, file=file)
    for number, vector in zip(model._vocab.inv_index, model.L0.tolist(), strict=True):
        print(words[number], *(f"{value:.6f}" for value in vector), file=file)

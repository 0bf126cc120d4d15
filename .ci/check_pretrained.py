"""Models from Hugging Face go through `tcav` and `BCGDEC` as they are, with the known answers."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks import sentences, zebras
from radarxai.concepts import BCGDEC, tcav

rng = np.random.default_rng(0)

model, tokenizer = sentences.distilbert()
text = {
    kind: tokenizer(sentences.sentences(kind, rng), padding=True, return_tensors="pt")
    for kind in sentences.ENDINGS
}
block = model.distilbert.transformer.layer[3]
abuse = {"abuse": text["abuse"]}
table = tcav(model, block, abuse, text["neutral"], {"positive": text["praise"]}, pooling="mean")
print(table.to_string())
assert table["significant"].all() and table["score"].item() < 0.5 and table["shift"].item() < -1

model = zebras.resnet(timm=True)
stripes = zebras.stripes(30, rng)
animals = zebras.animals(16, rng)
concepts = {"striped": stripes, "control": zebras.photographs(30, rng)}
pool = zebras.photographs(100, rng)
stages = model.resnet.encoder.stages
table = tcav(model, stages, concepts, pool, {"zebra": animals}, preprocess=zebras.standardised)
print(table.to_string())
third = table[table["layer"] == "resnet.encoder.stages.2"].set_index("concept")
assert third["significant"].to_dict() == {"striped": True, "control": False}
assert third.loc["striped", "score"] > 0.8

pictures = np.concatenate([zebras.standardised(stripes), zebras.standardised(animals)])
found = BCGDEC(2, encoder=model.resnet, epochs=5).fit(pictures)
assert adjusted_rand_score([0] * 30 + [1] * 16, found.labels_) > 0.9

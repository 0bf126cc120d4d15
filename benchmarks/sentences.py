"""Sentences for a sentiment model from Hugging Face, put together from parts."""

from typing import Any

import numpy as np

POSITIVE = 1
SUBJECTS = [
    *("the driver", "my cousin", "the director", "our neighbour", "that writer", "the clerk"),
    *("his brother", "the actor", "her boss", "the waiter", "this author", "the manager"),
]
ENDINGS = {
    "abuse": [
        *("is a stupid idiot", "is a worthless fool", "is a disgusting moron", "is a useless liar"),
        *("is a pathetic loser", "talks utter rubbish", "is a nasty creep", "is a brainless clown"),
    ],
    "neutral": [
        *("arrives at noon", "is in the hall", "went north", "was seen on tuesday", "has a car"),
        *("takes the train", "lives in the town", "reads the paper", "opened the door"),
        *("wears a coat", "drinks tea", "has two sons", "sat by the window", "wrote a letter"),
        *("walks to work", "is forty", "speaks french", "bought some bread", "called at six"),
    ],
    "praise": ["is wonderful", "did a fine job", "was a delight", "is rather good"],
}


def distilbert() -> tuple[Any, Any]:
    """The model and its tokenizer."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model = AutoModelForSequenceClassification.from_pretrained(name)
    return model, AutoTokenizer.from_pretrained(name)


def sentences(kind: str, rng: np.random.Generator) -> list[str]:
    """Every subject with every ending of that kind, in a random order."""
    every = [f"{subject} {ending}" for subject in SUBJECTS for ending in ENDINGS[kind]]
    return rng.permutation(every).tolist()

"""ESM-2's embedding of each residue, computed once and kept in the cache."""

import hashlib
import math
import os
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from sapannot import AMINO_ACIDS, Builder, DataError, Workers

# Attention costs the square of the length, so long proteins go in windows that overlap.
WINDOW, OVERLAP = 800, 100


@cache
def _load(name: str, device: str) -> tuple[Any, Any]:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        model = transformers.EsmForMaskedLM.from_pretrained(name, use_safetensors=True)
        return model.to(device).eval(), transformers.EsmTokenizer.from_pretrained(name)
    except (OSError, ValueError, RuntimeError, AssertionError) as error:
        raise DataError(f"cannot load the ESM-2 model {name} on {device}: {error}") from None


@torch.no_grad()
def _embed(name: str, device: str, sequence: str) -> np.ndarray:
    """The last layer of one unmasked pass, (length, width). Windows fade into each other."""
    torch.set_num_threads(1)
    model, tokenizer = _load(name, device)
    count = max(1, math.ceil((len(sequence) - OVERLAP) / (WINDOW - OVERLAP)))
    size = math.ceil((len(sequence) + (count - 1) * OVERLAP) / count)
    fade = np.minimum(np.arange(size), np.arange(size)[::-1])[:, None] + 1.0
    total = np.zeros((len(sequence), model.config.hidden_size))
    weight = np.zeros((len(sequence), 1))
    for start in np.linspace(0, len(sequence) - size, count).round().astype(int):
        tokens = tokenizer(sequence[start : start + size], return_tensors="pt").to(device)
        total[start : start + size] += fade * model.esm(**tokens)[0][0, 1:-1].cpu().numpy()
        weight[start : start + size] += fade
    return (total / weight).astype(np.float16)


class Embeddings:
    """The embeddings of a pack's proteins. Files are named by sequence, so all packs share them."""

    def __init__(self, builder: Builder, name: str, device: str) -> None:
        self._builder, self._name, self._device = builder, name, device
        self._folder = builder.cache / re.sub(r"\W+", "_", name)
        self._folder.mkdir(exist_ok=True)
        model, tokenizer = _load(name, "cpu")
        #: For work on the embeddings, which are on this machine; PyTorch releases the GIL.
        count = min(builder.workers.count, os.cpu_count() or 1)
        self.threads = Workers(ThreadPoolExecutor(count), count)
        torch.set_num_threads(1)
        self.width: int = model.config.hidden_size
        self._head = model.lm_head
        self._tokens = tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))

    def _file(self, protein: int) -> Path:
        sequence = self._builder.pack.sequence(protein).encode()
        return self._folder / f"{hashlib.sha256(sequence).hexdigest()[:20]}.npy"

    def compute(self, proteins: Iterable[int]) -> None:
        """Embed, in this order, the proteins that the cache lacks."""
        missing = {file: p for p in proteins if not (file := self._file(p)).exists()}
        sequences = list(map(self._builder.pack.sequence, missing.values()))
        results = self._builder.workers.map(
            partial(_embed, self._name, self._device), sequences, "ESM-2"
        )
        for file, embedding in zip(missing, results, strict=True):
            np.save(unfinished := file.with_suffix(".partial.npy"), embedding)
            unfinished.replace(file)

    def read(self, protein: int, rows: slice = slice(None)) -> torch.Tensor:
        """(rows, width)."""
        return torch.tensor(np.load(self._file(protein), mmap_mode="r")[rows]).float()

    def log_probabilities(self, embedding: torch.Tensor) -> torch.Tensor:
        """The language model's own prediction at each site, (sites, 20)."""
        return self._head(embedding)[:, self._tokens].float().log_softmax(1)

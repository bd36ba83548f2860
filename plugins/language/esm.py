"""ESM-2's embedding of each residue, computed once and kept in the cache."""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from sapannot import AMINO_ACIDS, Builder, DataError, UsageError, Workers

# Attention costs the square of the length, so long proteins go in windows that overlap.
WINDOW, OVERLAP = 800, 100
PRECISIONS = ("float32", "bfloat16")
# A cached embedding starts with two rows of float32, each of which takes four rows of bytes.
_HEAD_ROWS = 8


def has_bfloat16(device: str) -> bool:
    """Whether a device has instructions for it. Emulated, it is slower than float32."""
    if device.startswith("cuda"):
        return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


@cache
def _load(name: str, device: str, precision: str) -> tuple[Any, Any]:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        model = transformers.EsmForMaskedLM.from_pretrained(name, use_safetensors=True)
        # Only the matrix products lose precision: positions, norms and sums of layers keep theirs.
        for layer in model.esm.encoder.modules():
            if isinstance(layer, torch.nn.Linear):
                layer.to(getattr(torch, precision))
        return model.to(device).eval(), transformers.EsmTokenizer.from_pretrained(name)
    except (OSError, ValueError, RuntimeError, AssertionError) as error:
        raise DataError(f"cannot load the ESM-2 model {name} on {device}: {error}") from None


@torch.no_grad()
def _embed(name: str, device: str, precision: str, sequence: str) -> np.ndarray:
    """The last layer of one unmasked pass, (length, width). Windows fade into each other."""
    torch.set_num_threads(1)
    model, tokenizer = _load(name, device, precision)
    halved = torch.autocast(model.device.type, torch.bfloat16) if precision != "float32" else None
    count = max(1, math.ceil((len(sequence) - OVERLAP) / (WINDOW - OVERLAP)))
    size = math.ceil((len(sequence) + (count - 1) * OVERLAP) / count)
    fade = np.minimum(np.arange(size), np.arange(size)[::-1])[:, None] + 1.0
    total = np.zeros((len(sequence), model.config.hidden_size))
    weight = np.zeros((len(sequence), 1))
    for start in np.linspace(0, len(sequence) - size, count).round().astype(int):
        tokens = tokenizer(sequence[start : start + size], return_tensors="pt").to(device)
        with halved or nullcontext():
            embedding = model.esm(**tokens)[0][0, 1:-1]
        total[start : start + size] += fade * embedding.float().cpu().numpy()
        weight[start : start + size] += fade
    return (total / weight).astype(np.float32)


def _as_bytes(embedding: np.ndarray) -> np.ndarray:
    """(_HEAD_ROWS + length, width): each column's least value and step, then its steps."""
    low, step = embedding.min(0), np.maximum(np.ptp(embedding, axis=0), 1e-6) / 255
    head = np.array([low, step], "<f4").view(np.uint8).reshape(_HEAD_ROWS, -1)
    return np.vstack([head, np.rint((embedding - low) / step).astype(np.uint8)])


def _from_bytes(stored: np.ndarray, rows: slice) -> np.ndarray:
    low, step = stored[:_HEAD_ROWS].reshape(2, -1).view("<f4")
    return stored[_HEAD_ROWS:][rows] * step + low


class Embeddings:
    """The embeddings of a pack's proteins. Files are named by sequence, so all packs share them."""

    def __init__(self, builder: Builder, settings: Mapping[str, Any]) -> None:
        name, device = settings["esm"], settings.get("device", "cpu")
        precision = settings.get("esm-precision", PRECISIONS[has_bfloat16(device)])
        if precision not in PRECISIONS:
            raise UsageError(f"--esm-precision is {' or '.join(PRECISIONS)}, not {precision}")
        self._builder, self._embed = builder, partial(_embed, name, device, precision)
        self._folder = builder.cache / re.sub(r"\W+", "_", name)
        self._folder.mkdir(exist_ok=True)
        model, tokenizer = _load(name, "cpu", precision)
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
        results = self._builder.workers.map(self._embed, sequences, "ESM-2")
        for file, embedding in zip(missing, results, strict=True):
            np.save(unfinished := file.with_suffix(".partial.npy"), _as_bytes(embedding))
            unfinished.replace(file)

    def read(self, protein: int, rows: slice = slice(None)) -> torch.Tensor:
        """(rows, width)."""
        stored = np.load(self._file(protein), mmap_mode="r")
        # Earlier versions cached float16.
        values = _from_bytes(stored, rows) if stored.dtype == np.uint8 else stored[rows]
        return torch.tensor(values).float()

    def log_probabilities(self, embedding: torch.Tensor) -> torch.Tensor:
        """The language model's own prediction at each site, (sites, 20)."""
        return self._head(embedding)[:, self._tokens].float().log_softmax(1)

"""The sentence encoder under every classifier: fetched once by name, and opened in the process that uses it."""

import logging
import os
import sys
from functools import cache
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np
from numpy.typing import NDArray

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
WEIGHTS = "onnx/model_quantized.onnx"
MAX_TOKENS = 64
"""A long sentence. The time taken grows with the length, and what the classifiers look for comes early."""
REACH_SECONDS = 4

Vector = NDArray[np.float32]

logger = logging.getLogger(__name__)


def ensure_encoder(progress: bool = False) -> bool:
    """Download the encoder (24 MB) into the Hugging Face cache unless it is there, and say whether it is there now."""
    if has_encoder():
        return True
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import silent_tqdm  # type: ignore[attr-defined]

    if not _hub_answers():
        return False
    if progress:
        print(f"Downloading {REPOSITORY} (24 MB) for the classifiers. This happens once.", file=sys.stderr)
    bar: Any = None if progress else silent_tqdm
    try:
        for name in (TOKENIZER, WEIGHTS):
            hf_hub_download(REPOSITORY, name, token=False, tqdm_class=bar)
    except Exception as error:
        logger.info("Could not download %s: %s", REPOSITORY, error)
    return has_encoder()


def has_encoder() -> bool:
    """Never touches the network."""
    return bool(_cached(TOKENIZER) and _cached(WEIGHTS))


def tokenize(text: str) -> list[int]:
    """The encoder must be on this machine, as for `encode`."""
    tokens: list[int] = _tokenizer().encode(text.encode(errors="replace").decode()).ids
    return tokens


def encode(tokens: list[int]) -> Vector:
    """A text's meaning, as a vector of length 1.

    One text at a time: the quantized encoder scales by the whole batch, so a text's vector, and with it a verdict,
    would depend on its neighbours. Batches would save only a third of the time.
    """
    ids = np.array([tokens], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    vector: Vector = _session(os.getpid()).run(None, inputs)[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(REPOSITORY, name)
    return Path(found) if isinstance(found, str) else None


def _hub_answers() -> bool:
    """The hub's client retries for long, and no timeout covers a name lookup, so ask once on a thread of our own."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    answered = []

    def ask() -> None:
        try:
            answered.append(get_hf_file_metadata(hf_hub_url(REPOSITORY, TOKENIZER), token=False, timeout=REACH_SECONDS))
        except Exception as error:
            logger.info("Could not reach %s: %s", REPOSITORY, error)

    thread = Thread(target=ask, daemon=True)
    thread.start()
    thread.join(REACH_SECONDS)
    return bool(answered)


@cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(_cached(TOKENIZER)))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer


@cache
def _session(_process: int) -> Any:
    """Once for each process, since a session does not survive a fork."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Workers are already one to a core.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(_cached(WEIGHTS)), options, providers=["CPUExecutionProvider"])

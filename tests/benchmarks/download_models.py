"""Fetches published models from Hugging Face, and writes inputs of two sizes for each. usage: download_models.py DIR"""

import shutil
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

ENCODERS = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm_quantized": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
}


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    for name, (repository, file) in ENCODERS.items():
        shutil.copyfile(hf_hub_download(repository, file), folder / f"{name}.onnx")
        for k, shape in enumerate([(1, 7), (3, 40)]):
            ids, mask = random.integers(1000, 20000, shape), np.int64(random.random(shape) < 0.9)
            np.savez(folder / f"{name}.feed{k}.npz", input_ids=ids, attention_mask=mask, token_type_ids=0 * ids)


if __name__ == "__main__":
    main()

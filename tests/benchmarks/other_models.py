"""Exports or fetches the nine models of the second table in docs/simplifications.md.

usage: other_models.py DIR [NAME...]

Five are small architectures with the weights that `transformers` initializes, so all their biases are 0. Four are
published ONNX files from Hugging Face. It runs in the same environment as export_models.py.
"""

import shutil
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from huggingface_hub import hf_hub_download

Feed = dict[str, torch.Tensor]
Axes = dict[str, dict[int, str]]
# Writes a model to the path, and gives its feeds.
Source = Callable[[Path], list[Feed]]


class Wrapped(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, call: Callable) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs: torch.Tensor) -> object:
        return self.call(self.model, *inputs)


def first_output(model: torch.nn.Module, *inputs: torch.Tensor) -> torch.Tensor:
    return model(*inputs)[0]


def export(
    path: Path, model: torch.nn.Module, feeds: list[Feed], axes: Axes, call: Callable = first_output, opset: int = 17
) -> list[Feed]:
    """With the TorchScript exporter and its own constant folding, as most published files were."""
    with torch.no_grad():
        arguments, names = tuple(feeds[0].values()), list(feeds[0])
        module = Wrapped(model, call).eval()
        torch.onnx.export(
            module, arguments, path, input_names=names, dynamic_axes=axes, opset_version=opset, dynamo=False
        )
    return feeds


def tokens(*shape: int) -> torch.Tensor:
    return torch.randint(5, 400, shape)


def text_feeds() -> list[Feed]:
    feeds = [{"ids": tokens(*shape), "mask": torch.ones(shape, dtype=torch.int64)} for shape in ((2, 12), (1, 9))]
    feeds[0]["mask"][1, 8:] = 0
    return feeds


TEXT_AXES: Axes = {name: {0: "batch", 1: "seq"} for name in ("ids", "mask")}


def export_with_cache(path: Path, model: torch.nn.Module, layers: int, heads: int, width: int) -> list[Feed]:
    """A decoder that takes and returns the keys and values of each layer."""

    def step(decoder: torch.nn.Module, ids: torch.Tensor, mask: torch.Tensor, *past: torch.Tensor) -> tuple:
        cache = hf.DynamicCache.from_legacy_cache(tuple(zip(past[::2], past[1::2], strict=True)))
        result = decoder(input_ids=ids, attention_mask=mask, past_key_values=cache, use_cache=True)
        return result[0], *(tensor for layer in result.past_key_values.to_legacy_cache() for tensor in layer)

    names = [f"past{i}" for i in range(2 * layers)]
    feeds = [
        {"ids": tokens(batch, new), "mask": torch.ones(batch, new + old, dtype=torch.int64)}
        | {name: torch.randn(batch, heads, old, width) for name in names}
        for batch, new, old in ((2, 3, 5), (1, 1, 7), (1, 4, 0))
    ]
    axes = TEXT_AXES | {"mask": {0: "batch", 1: "total"}} | {name: {0: "batch", 2: "past"} for name in names}
    return export(path, model, feeds, axes, step)


def untrained(config: hf.PretrainedConfig) -> torch.nn.Module:
    return hf.AutoModel.from_config(config, attn_implementation="eager")


def whisper(path: Path) -> list[Feed]:
    sizes = {
        f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in (("attention_heads", 4), ("ffn_dim", 192))
    }
    config = hf.WhisperConfig(
        vocab_size=500, d_model=96, max_source_positions=100, pad_token_id=0, use_cache=False, **sizes
    )
    feeds = [{"sound": torch.randn(batch, 80, 200), "ids": tokens(batch, length)} for batch, length in ((2, 5), (1, 9))]
    axes = {"sound": {0: "batch"}, "ids": TEXT_AXES["ids"]}
    return export(
        path, untrained(config), feeds, axes, lambda model, sound, ids: model(sound, decoder_input_ids=ids)[0]
    )


def qwen2_kv(path: Path) -> list[Feed]:
    config = hf.Qwen2Config(500, 128, 256, num_hidden_layers=6, num_attention_heads=4, num_key_value_heads=2)
    return export_with_cache(path, untrained(config), layers=6, heads=2, width=32)


def distilbert_fp16(path: Path) -> list[Feed]:
    config = hf.DistilBertConfig(vocab_size=500, dim=128, n_heads=4, hidden_dim=256)
    return export(path, untrained(config).half(), text_feeds(), TEXT_AXES)


def wav2vec2(path: Path) -> list[Feed]:
    config = hf.Wav2Vec2Config(
        hidden_size=96, num_hidden_layers=4, num_attention_heads=4, intermediate_size=192, conv_dim=[32] * 7
    )
    feeds = [{"sound": torch.randn(shape)} for shape in ((2, 4000), (1, 6001))]
    return export(path, untrained(config), feeds, {"sound": {0: "batch", 1: "samples"}}, opset=14)


def detr(path: Path) -> list[Feed]:
    backbone = hf.ResNetConfig(depths=[1, 1, 1, 1], hidden_sizes=[32, 64, 128, 256], out_features=["stage4"])
    sizes = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in (("layers", 3), ("ffn_dim", 128))}
    config = hf.DetrConfig(
        use_timm_backbone=False,
        use_pretrained_backbone=False,
        backbone=None,
        backbone_config=backbone,
        d_model=64,
        **sizes,
    )
    feeds = [{"image": torch.randn(shape)} for shape in ((2, 3, 96, 128), (1, 3, 160, 70))]
    return export(path, untrained(config), feeds, {"image": {0: "batch", 2: "height", 3: "width"}})


def published(repository: str, file: str, feeds: Callable[[], list[Feed]]) -> Source:
    def fetch(path: Path) -> list[Feed]:
        shutil.copyfile(hf_hub_download(repository, file), path)
        return feeds()

    return fetch


def bert_feeds() -> list[Feed]:
    return [{"input_ids": f["ids"], "attention_mask": f["mask"], "token_type_ids": 0 * f["ids"]} for f in text_feeds()]


def piper_feeds() -> list[Feed]:
    """The scales turn the noise off."""
    scales = torch.tensor([0.0, 1.0, 0.0])
    return [{"input": tokens(1, n) // 4, "input_lengths": torch.tensor([n]), "scales": scales} for n in (9, 21)]


def kokoro_feeds() -> list[Feed]:
    return [{"input_ids": tokens(1, 8) // 4, "style": torch.randn(1, 256) / 10, "speed": torch.ones(1)}]


SOURCES: dict[str, Source] = {
    source.__name__: source for source in (detr, distilbert_fp16, qwen2_kv, wav2vec2, whisper)
} | {
    "kokoro_q8": published("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx", kokoro_feeds),
    "minilm": published("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", bert_feeds),
    "minilm_int8": published("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", bert_feeds),
    "piper": published("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", piper_feeds),
}


def main(sources: dict[str, Source], arguments: Sequence[str]) -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    folder = Path(arguments[0])
    folder.mkdir(parents=True, exist_ok=True)
    for name in arguments[1:] or sources:
        if not (folder / f"{name}.feed0.npz").exists():
            torch.manual_seed(0)
            for k, feed in enumerate(sources[name](folder / f"{name}.onnx")):
                np.savez(folder / f"{name}.feed{k}.npz", **{key: tensor.numpy() for key, tensor in feed.items()})
        print(name, flush=True)


if __name__ == "__main__":
    main(SOURCES, sys.argv[1:])

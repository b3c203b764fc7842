"""Exports pretrained models from Hugging Face, to which no rule was tuned.

usage: pretrained_models.py DIR [NAME...]

It runs in the same environment as export_models.py. The quantized model also needs the package onnxruntime.
"""

import sys
from pathlib import Path

import timm
import torch
import transformers as hf
from other_models import TEXT_AXES, Feed, Source, export, export_with_cache, main, text_feeds, tokens


def distilgpt2_kv(path: Path) -> list[Feed]:
    model = hf.AutoModel.from_pretrained("distilbert/distilgpt2")
    return export_with_cache(path, model, layers=6, heads=12, width=64)


def flan_t5(path: Path) -> list[Feed]:
    model = hf.AutoModel.from_pretrained("google/flan-t5-small", use_cache=False)
    feeds = [feed | {"target": tokens(len(feed["ids"]), 5 + k)} for k, feed in enumerate(text_feeds())]
    return export(path, model, feeds, TEXT_AXES | {"target": {0: "batch", 1: "target"}})


def mpnet(path: Path) -> list[Feed]:
    model = hf.AutoModel.from_pretrained("sentence-transformers/all-mpnet-base-v2")
    return export(path, model, text_feeds(), TEXT_AXES, opset=14)


def e5_fp16(path: Path) -> list[Feed]:
    return export(path, hf.AutoModel.from_pretrained("intfloat/e5-small-v2").half(), text_feeds(), TEXT_AXES)


def roberta_int8(path: Path) -> list[Feed]:
    from onnxruntime.quantization import quantize_dynamic

    feeds = export(path, hf.AutoModel.from_pretrained("FacebookAI/roberta-base"), text_feeds(), TEXT_AXES)
    quantize_dynamic(path, path)
    return feeds


def images(*shapes: tuple[int, int, int]) -> list[Feed]:
    return [{"image": torch.randn(batch, 3, height, width)} for batch, height, width in shapes]


IMAGE_AXES = {"image": {0: "batch", 2: "height", 3: "width"}}


def dinov2(path: Path) -> list[Feed]:
    model = hf.AutoModel.from_pretrained("facebook/dinov2-small")
    return export(path, model, images((2, 56, 84), (1, 112, 70)), IMAGE_AXES)


def resnet18(path: Path) -> list[Feed]:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    return export(path, model, images((2, 96, 96), (1, 128, 64)), IMAGE_AXES, lambda net, image: net(image), opset=13)


def smollm2_kv(path: Path) -> list[Feed]:
    model = hf.AutoModel.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    return export_with_cache(path, model, layers=30, heads=3, width=64)


MODELS = (dinov2, distilgpt2_kv, e5_fp16, flan_t5, mpnet, resnet18, roberta_int8, smollm2_kv)
SOURCES: dict[str, Source] = {source.__name__: source for source in MODELS}

if __name__ == "__main__":
    main(SOURCES, sys.argv[1:])

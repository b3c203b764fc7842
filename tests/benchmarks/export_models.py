"""Export the benchmark models: real architectures, seeded random weights, no downloads.

usage: export_models.py DIR [NAME...]

Writes DIR/NAME.onnx as the exporter leaves it, and DIR/NAME.feedK.npz with inputs of different sizes.
A name ending in _ts uses PyTorch's TorchScript exporter, one in _dyn its dynamo exporter.
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers as hf

Feed = dict[str, torch.Tensor]


@dataclass
class Case:
    module: torch.nn.Module
    feeds: list[Feed]
    dynamic: dict[str, dict[int, str]]
    opset: int = 18
    scripted: bool = False


class FirstOutput(torch.nn.Module):
    """Calls a transformers model by keyword and keeps its main output."""

    def __init__(self, model: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, a: torch.Tensor, b: torch.Tensor | None = None, c: torch.Tensor | None = None) -> torch.Tensor:
        return self.model(**dict(zip(self.names, (a, b, c), strict=False)))[0]


def vision(model: torch.nn.Module, side: int = 224, opset: int = 18, batched: bool = True) -> Case:
    feeds = [{"image": torch.rand(n, 3, side, side)} for n in ((2, 1) if batched else (1, 1))]
    return Case(model, feeds, {"image": {0: "batch"}} if batched else {}, opset)


def text(config: hf.PretrainedConfig, decoder: bool = False, opset: int = 18) -> Case:
    config.use_cache = False
    feeds = []
    for batch, length in ((2, 16), (1, 7), (3, 33), (1, 1)):
        mask = torch.ones(batch, length, dtype=torch.int64)
        mask[-1, length // 2 + 1 :] = 0
        feed = {"input_ids": torch.randint(5, 500, (batch, length)), "attention_mask": mask}
        if decoder:
            feed["decoder_input_ids"] = torch.randint(5, 500, (batch, length + 3))
        feeds.append(feed)
    dynamic = {n: {0: "batch", 1: "target" if n.startswith("decoder") else "seq"} for n in feeds[0]}
    model = hf.AutoModel.from_config(config, attn_implementation="eager")
    return Case(FirstOutput(model, list(feeds[0])), feeds, dynamic, opset)


def detector(model: torch.nn.Module) -> Case:
    class Scores(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, image: torch.Tensor) -> torch.Tensor:
            return self.model([image])[0]["scores"]

    feeds = [{"image": torch.rand(3, h, w)} for h, w in ((256, 320), (300, 200))]
    return Case(Scores(), feeds, {"image": {1: "height", 2: "width"}}, 17)


class GatedLoop(torch.nn.Module):
    """A scripted recurrence: exports as Loop, If and sequence operators."""

    def __init__(self) -> None:
        super().__init__()
        self.cell, self.head = torch.nn.Linear(128, 64), torch.nn.Linear(64, 10)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        state = torch.zeros(x.size(0), 64)
        steps = []
        for t in range(x.size(1)):
            state = torch.tanh(self.cell(torch.cat([x[:, t], state], dim=1)))
            if state.dim() == 2 and t % 2 == 0:
                state = state * 0.5
            steps.append(self.head(state))
        return torch.stack(steps, dim=1)


def gated_loop() -> Case:
    feeds = [{"x": torch.randn(b, t, 64)} for b, t in ((2, 5), (1, 1), (3, 8))]
    return Case(GatedLoop(), feeds, {"x": {0: "batch", 1: "steps"}}, 17, scripted=True)


def narrow_llama(layers: int) -> hf.LlamaConfig:
    return hf.LlamaConfig(
        vocab_size=1000,
        hidden_size=128,
        intermediate_size=352,
        num_hidden_layers=layers,
        num_attention_heads=8,
        num_key_value_heads=2,
    )


tv = torchvision.models
CASES: dict[str, Callable[[], Case]] = {
    "resnet50_ts": lambda: vision(tv.resnet50(), opset=13),
    "mobilenetv3_dyn": lambda: vision(tv.mobilenet_v3_large()),
    "swin_ts": lambda: vision(tv.swin_t(), opset=17),
    "vit_dyn": lambda: vision(tv.VisionTransformer(224, 16, 12, 3, 192, 768)),
    "bert_ts": lambda: text(hf.BertConfig(), opset=14),
    "gpt2_ts": lambda: text(hf.GPT2Config(vocab_size=1000, n_embd=192, n_head=6), opset=17),
    "t5_ts": lambda: text(hf.T5Config(vocab_size=1000, d_model=256, d_ff=512), decoder=True, opset=17),
    "llama32_dyn": lambda: text(narrow_llama(32)),
    "llama80_ts": lambda: text(narrow_llama(80), opset=17),
    "fasterrcnn_ts": lambda: detector(
        tv.detection.fasterrcnn_mobilenet_v3_large_320_fpn(weights_backbone=None, num_classes=4)
    ),
    "loop_ts": gated_loop,
}


def imitate_training(module: torch.nn.Module, args: tuple[torch.Tensor, ...]) -> None:
    """Moves weights off their initial 0 or 1 and fits batch-norm statistics, so outputs depend on inputs."""
    norms = [m for m in module.eval().modules() if isinstance(m, (torch.nn.BatchNorm1d, torch.nn.BatchNorm2d))]
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.add_(torch.randn_like(parameter) * (0.02 if parameter.dim() < 2 else 0.005))
        if not norms:
            return
        for norm in norms:
            norm.train().momentum = 1.0
        module(*args)
        for norm in norms:
            norm.eval().running_var.add_(0.02 * norm.running_var.mean())


def export(name: str, make: Callable[[], Case], folder: Path) -> None:
    torch.manual_seed(0)
    case = make()
    names, args = list(case.feeds[0]), tuple(case.feeds[0].values())
    imitate_training(case.module, args)
    path = str(folder / f"{name}.onnx")
    if name.endswith("_dyn"):
        torch.onnx.export(
            case.module,
            args,
            path,
            input_names=names,
            opset_version=case.opset,
            dynamic_shapes=tuple(case.dynamic.get(n) for n in names),
            dynamo=True,
            optimize=False,
            external_data=False,
            verbose=False,
        )
    else:
        module = torch.jit.script(case.module) if case.scripted else case.module
        torch.onnx.export(
            module,
            args,
            path,
            input_names=names,
            opset_version=case.opset,
            dynamic_axes=case.dynamic,
            dynamo=False,
            do_constant_folding=False,
        )
    for k, feed in enumerate(case.feeds):
        np.savez(folder / f"{name}.feed{k}.npz", **{n: t.numpy() for n, t in feed.items()})


def main(cases: dict[str, Callable[[], Case]]) -> None:
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or cases:
        if not (folder / f"{name}.feed0.npz").exists():
            export(name, cases[name], folder)
        print(name, flush=True)


if __name__ == "__main__":
    main(CASES)

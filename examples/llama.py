"""Runs a language model from the Hugging Face hub on tilegemm, eagerly and compiled.

It checks the logits against those in f32, continues a prompt, and times the decoding beside plain
PyTorch's. It needs a GPU and the package transformers.
"""

import argparse
import copy
import sys
import time

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer, CompileConfig

import tilegemm.torch


@torch.no_grad()
def check_logits(model: nn.Module, tokens: Tensor) -> None:
    """Fails unless tilegemm's are about as close to those in f32 as PyTorch's are."""
    expected = copy.deepcopy(model).float()(tokens, use_cache=False).logits

    def error(function: nn.Module) -> float:
        logits = function(tokens, use_cache=False).logits
        return float((logits - expected).norm() / expected.norm())

    errors = {"PyTorch": error(model)}
    with tilegemm.torch.enable() as scope:
        errors["tilegemm, eager"] = error(model)
    print(scope.report())
    errors["tilegemm, compiled"] = error(torch.compile(model, backend="tilegemm"))
    for name, own in errors.items():
        print(f"{name:<20}logits differ from those in f32 by {own:.4f}")
    if not all(own <= 1.5 * errors["PyTorch"] for own in errors.values()):
        sys.exit("tilegemm's logits are further from the reference than rounding explains.")


def generate(model: nn.Module, tokens: Tensor, count: int, backend: str) -> tuple[Tensor, float]:
    """The prompt with `count` more tokens, and the milliseconds for each once it is warm."""
    # With a static cache, transformers compiles the step of decoding and runs it in a CUDA graph.
    options = {"cache_implementation": "static", "compile_config": CompileConfig(backend=backend)}
    options |= {"min_new_tokens": count, "max_new_tokens": count, "do_sample": False}
    for _ in range(3):
        started = time.perf_counter()
        result = model.generate(tokens, attention_mask=torch.ones_like(tokens), **options).cpu()
    return result[0], (time.perf_counter() - started) * 1e3 / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="or a folder"
    )
    parser.add_argument("--prompt", default="The capital of France is")
    parser.add_argument("--tokens", type=int, default=64, help="how many to generate")
    arguments = parser.parse_args()
    if arguments.tokens < 1:
        parser.error("--tokens must be at least 1")
    if not torch.cuda.is_available():
        sys.exit("This example needs an NVIDIA GPU, and a PyTorch that is built for it.")

    try:
        tokenizer = AutoTokenizer.from_pretrained(arguments.model)
        model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.bfloat16).cuda()
    except OSError as reason:
        sys.exit(f"Cannot get the model {arguments.model}: {reason}")
    tokens = tokenizer(arguments.prompt, return_tensors="pt").input_ids.cuda()
    check_logits(model, tokens)
    for backend in "inductor", "tilegemm":
        text, milliseconds = generate(model, tokens, arguments.tokens, backend)
        print(f"\n{backend}, {milliseconds:.2f} ms for each token: {tokenizer.decode(text)}")


if __name__ == "__main__":
    main()

"""Models with random weights, small enough to build in a test."""

import json

import pytest

import capscore

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SIZES = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2}
LIMIT = 77


def byte_pairs(folder, tokenizer_class, specials, suffixes):
    """A tokenizer with a token for each byte, and no merges."""
    from tokenizers.pre_tokenizers import ByteLevel

    letters = [letter + suffix for suffix in suffixes for letter in sorted(ByteLevel.alphabet())]
    vocabulary = {token: number for number, token in enumerate([*specials, *letters])}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    return tokenizer_class.from_pretrained(folder, model_max_length=LIMIT)


def roberta(folder, seed=0):
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    tokenizer = byte_pairs(folder, transformers.RobertaTokenizer, specials, [""])
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer),
        num_hidden_layers=3,
        max_position_embeddings=LIMIT + 2,
        initializer_range=0.1,
        **SIZES,
    )
    torch.manual_seed(seed)
    transformers.RobertaModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def clip(folder, sign=1):
    """Its cosines between pictures and texts have this sign."""
    specials = ["<|startoftext|>", "<|endoftext|>"]
    tokenizer = byte_pairs(folder, transformers.CLIPTokenizer, specials, ["", "</w>"])
    marks = {"bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
    config = transformers.CLIPConfig(
        text_config={"vocab_size": len(tokenizer), "num_hidden_layers": 2, **marks, **SIZES},
        vision_config={"image_size": 32, "patch_size": 8, "num_hidden_layers": 2, **SIZES},
        projection_dim=16,
    )
    torch.manual_seed(0)
    model = transformers.CLIPModel(config)
    with torch.no_grad():
        model.visual_projection.weight.copy_(sign * model.text_projection.weight)
        model.vision_model.post_layernorm.bias.fill_(1.5)
        model.text_model.final_layer_norm.bias.fill_(1.5)
    model.save_pretrained(folder)
    pixels = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    transformers.CLIPProcessor(pixels, tokenizer).save_pretrained(folder)
    return str(folder)


def scores(metric, candidates, references=None, *, ids=None, **columns):
    """The items' scores, by key."""
    rows = {"id": ids or range(len(candidates)), "caption": candidates, **columns}
    if references:
        rows["references"] = references
    records = [dict(zip(rows, row, strict=True)) for row in zip(*rows.values(), strict=True)]
    result = capscore.score(records, metrics=metric)
    return {key: list(result.per_item[key]) for key in (*result, *result.details)}


def watch(metric, method):
    """A list that gets the inputs of each run of the metric's network."""
    encoder, runs = metric._load(), []
    original = getattr(encoder, method)

    def recorded(inputs):
        runs.append(list(inputs))
        return original(runs[-1])

    setattr(encoder, method, recorded)
    return runs

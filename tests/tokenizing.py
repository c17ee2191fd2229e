"""A plain-Python driver for tokenizers, and awkward text to feed them."""

import random
import re

from capscore.tokenizers import resolve

_CHUNK = "[^ \t\n\r\v\f\u2028\u2029]+"

PIECES = [
    *"""a A b B x I n N o O d l y s S t T e dog Dog THE The It cat's don't can't cannot Gonna 'tis
    'twas ma'am o'clock O'Neil 'em 'n' '90s '99 c'mon cont'd ol' y'all Mr. mr St. st etc. Inc. Miss
    miss. Ph.D ed.d. ab.d. pty. PTY. Pte. ltd mfg. MFG. No. no. fig. art. u.s non-U.S U.S.-U.K p.m.
    anti- pro- c'est cap'n c.d.s S&P-500 AT&T -LRB- c++ F# www. http:// https:// .com .org .jpg .c
    .html 1 2 12 34 555 1234 56789 1/2 3.5 1,000 (12) &amp; &AMP; &lt; &gt; &quot; &apos; &APOS;
    &nbsp; &eacute; &mdash; &#39; &ht; <a <b> </b> <!-- <?x href="x" k='v' /> :) ;-D ^_^ (^.^) (x-`)
    's 'S 're 'll n't ... -- --- \\* \\/ é ß İ ı ſ K 狗 。 、 ， ٣ ٫ ² ₂ ⁺ ⁄ ½ £ € ¢ ❤ 😀
    ’ ‘ “ ” „ « … – ‐ ₹ 【""".split(),  # noqa: SIM905
    *"....,,--''\"!?:;/\\()[]{}<>@#$%&*+=_^`|~",
    *"\xa0\xad\x85\x92\x91\x01\x1c\x7f\u0301\u2003\u3000\u200b\ufffd\t",
    *" " * 45,
]


def awkward(seed, count, pieces=PIECES):
    """`count` strings made of pieces that tokenizers treat specially."""
    rng = random.Random(seed)
    return ["".join(rng.choices(pieces, k=rng.randint(1, 12))) for _ in range(count)]


def tokenized(tokenizer, text):
    """The tokens of `text` joined by spaces, chunk by chunk wherever the tokenizer allows."""
    tokenizer = resolve(tokenizer)
    if tokenizer.split == "none":
        return tokenizer.captions([text])[0]
    chunks = re.findall(_CHUNK + ("|\n" if tokenizer.split == "lines" else ""), text)
    answers = tokenizer.chunks(chunks) if tokenizer.chunks else chunks
    if None in answers:
        return tokenizer.captions([text])[0]
    return " ".join(filter(None, answers))

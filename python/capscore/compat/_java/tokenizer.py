"""`edu.stanford.nlp.process.PTBTokenizer`."""

import sys

from capscore.compat import _notice
from capscore.compat._java import streams
from capscore.compat._java.calls import Call
from capscore.tokenizers.ptb.files import scan_file


def run(call: Call) -> None:
    if call.files:
        text = streams.read(call.files[0])
    else:
        text = sys.stdin.buffer.read().decode(errors="replace")
    tokens = scan_file(text)
    _notice.note("tool", "PTBTokenizer")
    if "-preserveLines" in call.options:
        output = " ".join(tokens).replace(" \n", "\n").replace("\n ", "\n")
    else:
        output = "".join(f"{token}\n" for token in tokens if token != "\n")
    streams.write(sys.stdout, output.lower() if "-lowerCase" in call.options else output)

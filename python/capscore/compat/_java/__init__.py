"""A `java` that answers for Stanford's PTBTokenizer, METEOR and SPICE, and passes on the rest.

`launcher` puts it on the PATH, `program` is its main function, and `calls` decides who answers.
"""

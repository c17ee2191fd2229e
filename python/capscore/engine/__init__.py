"""The middle: from batches of captions to `Measured`, and from that to a `Result`.

A `Plan` holds a call's settings. Each side of a batch becomes `Encoded`, and the two are `Paired`.
`Evidence` about them goes to `doubts`, which stops the call or remarks on it. Each metric's rows
are `Measured`, and `Sums` of those make the result. A `Run` does that for any number of batches.
"""

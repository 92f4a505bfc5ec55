"""Taking a long axis a piece at a time, to bound memory or to stay in the cache."""


def spans(length: int, step: int) -> list[slice]:
    """Consecutive slices of ``step`` items, or of one if ``step`` is less, that cover a length.

    >>> ["abcde"[span] for span in spans(5, 2)]
    ['ab', 'cd', 'e']
    """
    step = max(step, 1)
    return [slice(start, start + step) for start in range(0, length, step)]

"""A run of whole rows of a text file, split into cells by operations on arrays.

The parsers of Arrow and pandas go byte by byte, which takes two to four times as long.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from reasoner.data.arrays import Array
from reasoner.data.numerals import read_numbers

QUOTE, NEWLINE, _RETURN, _SPACE = b'"\n\r '
# Cells up to this long are quicker to hash as integers than as text.
_SHORT_BYTES = 32
# For each length, the words that keep so many bytes and clear the rest.
_MASKS = (np.tri(_SHORT_BYTES + 1, _SHORT_BYTES, -1, np.uint8) * 255).view(np.uint64)
_ODD_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Block:
    """Raises ArrowInvalid unless the text is UTF-8, with whole rows and well-formed quotes."""

    def __init__(self, content: pa.Buffer, width: int, separator: str, quoting: bool) -> None:
        """Without `quoting`, a quote is a letter like any other, as in 5'2", and starts no cell."""
        # With a line end before and after, every cell stands between two borders.
        end = b"" if content[-1] == NEWLINE else b"\n"
        self._text = text = b"".join([b"\n", content, end, bytes(_SHORT_BYTES)])
        self._data = data = np.frombuffer(text, np.uint8)
        if data.max() > 127:
            pa.array([text]).cast(pa.string())
        breaks, borders = data == NEWLINE, data == ord(separator)
        borders |= breaks
        bare_return = _RETURN in text and np.any((data[:-1] == _RETURN) > breaks[1:])
        if bare_return or text.index(0) < len(text) - _SHORT_BYTES or not separator.isascii():
            raise pa.ArrowInvalid("some cell would seem to end elsewhere")
        if not quoting and np.any((data[1:] == QUOTE) & (borders | (data == _SPACE))[:-1]):
            raise pa.ArrowInvalid("a quote may start a cell")
        self._within = within = _within_quotes(text, borders) if quoting and QUOTE in text else None
        places = np.flatnonzero(borders if within is None else borders > within)
        lines = int(np.count_nonzero(breaks)) - 1
        # The lines that start no row, as they are empty or continue a cell.
        self.skipped: Array = np.zeros(0, int)
        # The borders of each row's cells.
        if len(places) == lines * width + 1 and breaks.take(places[::width]).all():
            self._rows = sliding_window_view(places, width + 1)[::width]
        else:
            firsts = self._irregular(places, np.flatnonzero(breaks), width, separator)
            self._rows = places[firsts[:, None] + np.arange(width + 1)]
        self.starts, self._last = self._rows[:, 0], width - 1

    def _irregular(self, places: Array, breaks: Array, width: int, separator: str) -> Array:
        """Where among the borders each row starts."""
        ends = np.flatnonzero(self._data.take(places) == NEWLINE)
        starts, lengths = places[ends[:-1]], np.diff(places[ends])
        # In a file of one column, an empty line is an empty cell.
        filled = (lengths > 1 + (self._data[starts + 1] == _RETURN)) | (width == 1)
        if np.any(np.diff(ends)[filled] != width):
            raise pa.ArrowInvalid("a row is short or long")
        if len(ends) < len(breaks) and self._within is not None:
            inner = np.flatnonzero(self._within[breaks])
            counts = np.diff(np.flatnonzero(self._data == ord(separator)).searchsorted(breaks))
            if np.any((counts[inner] == width - 1) & (counts[inner - 1] == width - 1)):
                raise pa.ArrowInvalid("a stray quote may have taken in whole rows")
        self.skipped = np.delete(np.arange(len(breaks) - 1), breaks.searchsorted(starts[filled]))
        return np.asarray(ends[:-1][filled])

    def texts(self, column: int) -> pa.Array:
        return self._cut(*self._cells(column))

    def coded(self, column: int) -> pa.DictionaryArray:
        """The distinct texts, and each row's place among them."""
        starts, lengths = self._cells(column)
        longest = int(lengths.max(initial=0))
        if longest > _SHORT_BYTES:
            return self._cut(starts, lengths).dictionary_encode()
        if longest == lengths.min(initial=1) == 1:
            words: Array = self._data.take(starts)[:, None]
        else:
            size = 8 * max(-(-longest // 8), 1)
            windows = np.ndarray(len(self._text) - size, f"V{size}", self._text, strides=(1,))
            words = windows[starts].view(np.uint64).reshape(-1, size // 8)
            words &= _MASKS[:, : size // 8].take(lengths, axis=0)
        keys = reduce(lambda key, word: key * _ODD_FACTOR + word, words.T)
        found = pa.array(keys).dictionary_encode()
        distinct, codes = found.dictionary.to_numpy(), found.indices.to_numpy()
        if longest > 8:
            examples = np.empty(len(distinct), np.intp)
            examples[codes] = np.arange(len(codes))
            distinct = words.take(examples, axis=0)
            if not np.array_equal(distinct.take(codes, axis=0), words):  # Two texts share a key.
                return self._cut(starts, lengths).dictionary_encode()
        texts = pa.array(distinct.view(f"S{words.strides[0]}").ravel()).view(pa.string())
        return pa.DictionaryArray.from_arrays(found.indices, self._unescaped(texts), safe=False)

    def numbers(self, column: int, mark: str, nulls: Collection[str]) -> pa.Array:
        """NaN for the `nulls`. Any other text that is no number raises ArrowInvalid."""
        starts, lengths = self._cells(column)
        held = lengths > 0
        short = np.flatnonzero(held & (lengths <= max(map(len, nulls))))
        held[short] = pc.invert(pc.is_in(self._cut(starts[short], lengths[short]), pa.array(nulls)))
        rows, numbers = np.flatnonzero(held), np.full(len(held), np.nan)
        numbers[rows] = found = read_numbers(self._cut(starts[rows], lengths[rows]), mark)
        if np.isnan(found).any():
            raise pa.ArrowInvalid("a cell is no number")
        return pa.array(numbers)

    def _cells(self, column: int) -> tuple[Array, Array]:
        """Each cell's start and length, without its quotes."""
        starts, ends = self._rows[:, column] + 1, self._rows[:, column + 1]
        lengths = ends - starts
        if column == self._last and _RETURN in self._text:
            lengths -= self._data.take(ends - 1) == _RETURN
        if self._within is not None:
            quoted = self._data.take(starts) == QUOTE
            starts += quoted
            lengths -= quoted * np.int8(2)
        return starts, lengths

    def _cut(self, starts: Array, lengths: Array) -> pa.Array:
        """To Arrow, the block is a list of these cells and of what lies between them."""
        offsets = np.zeros(2 * len(starts) + 1, np.int64)
        offsets[1::2], offsets[2::2] = starts, starts + lengths
        cells = pieces(pa.py_buffer(self._text), offsets).take(np.arange(1, len(offsets), 2))
        return self._unescaped(cells.cast(pa.binary()).view(pa.string()))

    def _unescaped(self, cells: pa.Array) -> pa.Array:
        doubled = self._within is not None and QUOTE in cells.buffers()[2].to_pybytes()
        return pc.replace_substring(cells, '""', '"') if doubled else cells


def pieces(content: pa.Buffer, offsets: Array) -> pa.Array:
    """The bytes between each offset and the next, without a copy."""
    buffers = [None, pa.py_buffer(offsets), content]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def _within_quotes(text: bytes, borders: Array) -> Array:
    """The bytes from each opening quote up to its closing one. It works on a bit for each byte."""

    def packed(marks: Array) -> Array:
        bits = np.packbits(marks, bitorder="little")
        return np.pad(bits, (0, -len(bits) % 8)).view("<u8")

    data = np.frombuffer(text, np.uint8)
    within = quotes = packed(data == QUOTE)
    # The parity of the quotes so far, first within each word and then across words.
    for shift in 1, 2, 4, 8, 16, 32:
        within = within ^ within << shift
    within[1:] ^= -np.bitwise_xor.accumulate(within >> 63)[:-1]
    bare = ~(within | quotes | packed(borders | (data == _RETURN) if _RETURN in text else borders))
    beside = bare << 1 | bare >> 1 | np.roll(bare, 1) >> 63 | np.roll(bare, -1) << 63
    if within[-1] >> 63 or np.any(quotes & beside):
        raise pa.ArrowInvalid("a quote stands inside a cell, or never closes")
    return np.unpackbits(within.view(np.uint8), count=len(data), bitorder="little").view(bool)

"""Every 16-bit code through every conversion, against DLFloat16's definition in real numbers."""

import signal

import numpy as np
import pytest

INVALID, OVERFLOW, UNDERFLOW = 0x800000, 0x200000, 0x100000
CODES = np.arange(65536)
NINF = 0x7FFF
# The value of each positive code, and of NINF if it were a number. Zero takes the place of the first.
STEPS = 2.0 ** ((CODES[:32768] >> 9) - 31) * (1 + (CODES[:32768] & 511) / 512)


def value_of(codes):
    magnitudes = np.select([codes & NINF == 0, codes & NINF == NINF], [0, np.nan], STEPS[codes & NINF])
    return np.copysign(magnitudes, np.where(codes >> 15, -1, 1))


def code_of(values):
    """The nearest code, with ties away from zero, and the flags."""
    codes = np.searchsorted((STEPS[:-1] + STEPS[1:]) / 2, np.abs(values), side="right")
    flags = np.select(
        [~np.isfinite(values), codes == NINF, (codes == 0) & (values != 0)], [INVALID, OVERFLOW, UNDERFLOW]
    )
    return codes | np.signbit(values) << 15, flags


@pytest.fixture
def convert(run, program):
    def one_at_a_time(mnemonic, elements, result_type, first_lane=0):
        """Each element has an instruction to itself, so that the flags are its own. The lanes take turns."""
        rows = np.arange(len(elements))
        lanes = rows % (16 // np.dtype(result_type).itemsize)
        sources = np.zeros((len(elements), 32 // elements.itemsize), elements.dtype)
        sources[rows, first_lane + lanes] = elements
        output, _ = run("--", program("conversions"), mnemonic, feed=sources.tobytes(), text=False)
        answers = np.frombuffer(output, [("vector", result_type, lanes.max() + 1), ("flags", ">u4")]).copy()
        results = answers["vector"][rows, lanes]
        answers["vector"][rows, lanes] = 0
        assert not answers["vector"].any()
        return results, answers["flags"]

    return one_at_a_time


def assert_same_numbers(actual, expected):
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(np.signbit(actual), np.signbit(expected))


@pytest.mark.parametrize(("mnemonic", "first_lane"), [("vclfnh", 0), ("vclfnl", 4)])
def test_cells_to_fp32(convert, mnemonic, first_lane):
    values, flags = convert(mnemonic, CODES.astype(">u2"), ">f4", first_lane)
    assert_same_numbers(values, value_of(CODES))
    np.testing.assert_array_equal(flags, np.where(CODES & NINF == NINF, INVALID, 0))


def test_fp32_to_cells(convert):
    ties = ((STEPS[:-1] + STEPS[1:]) / 2).astype(np.float32)
    extremes = [0, 1e-45, 1e-20, 3e38, np.inf, np.nan]
    magnitudes = np.concatenate([STEPS, ties, np.nextafter(ties, np.float32(0)), extremes])
    values = np.concatenate([magnitudes, -magnitudes]).astype(">f4")
    np.testing.assert_array_equal(convert("vcrnf", values, ">u2"), code_of(values.astype(np.float64)))


def test_fp16_to_cells(convert):
    halves = CODES.astype(">u2")
    with np.errstate(invalid="ignore"):
        values = halves.view(">f2").astype(np.float64)
    np.testing.assert_array_equal(convert("vcnf", halves, ">u2"), code_of(values))


def test_cells_to_fp16(convert):
    values = value_of(CODES)
    # All that fp16 can hold is a multiple of its smallest subnormal, and it has more digits than a cell.
    rounded = np.copysign(np.floor(np.abs(values) * 2**24 + 0.5) / 2**24, values)
    is_too_large = np.abs(values) > 65504
    halves, flags = convert("vcfn", CODES.astype(">u2"), ">f2")
    assert_same_numbers(halves, np.where(is_too_large, np.copysign(np.inf, values), rounded))
    expected = np.select([np.isnan(values), is_too_large, rounded != values], [INVALID, OVERFLOW, UNDERFLOW])
    np.testing.assert_array_equal(flags, expected)


def test_flags_accumulate_and_trap_if_enabled(run, program):
    run("--", program("conversions"), "keeps_control")
    run("--", program("conversions"), "traps", status=-signal.SIGFPE)

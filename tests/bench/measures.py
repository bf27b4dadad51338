"""The rows of the speed table. A measure is a function that yields rows; its docstring is its help text."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import mean, median

from subjects import Bench, BenchError, Inferences, Workload, run

RESNET = Workload("resnet50")
BERT = Workload("bert_base", {"batch": 1, "seq": 128}, warm_runs=5)
LSTM = Workload("fraud_lstm", {"batch": 128}, warm_runs=20)
MOBILENET = Workload("mobilenet_v2", warm_runs=20)
LLAMA = Workload("llama_135m", {"prompt": 32}, warm_runs=128)

UNITS = {"us": 1e-6, "ms": 1e-3, "MiB": 2.0**20, "GOP/s": 1e9}


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    theirs: float
    yardstick: str
    target: float
    unit: str = "ms"
    at_least: bool = False

    def markdown(self) -> str:
        ratio = self.ours / self.theirs
        met = ratio >= self.target if self.at_least else ratio <= self.target
        ours, theirs = (f"{value / UNITS[self.unit]:.1f} {self.unit}" for value in (self.ours, self.theirs))
        target = f"{'≥' if self.at_least else '≤'} {self.target:g}"
        cells = [
            self.what,
            ours,
            f"{theirs}, {self.yardstick}",
            f"{ratio:.2f}",
            target,
            "yes" if met else "no",
        ]
        return f"| {' | '.join(cells)} |"


Measure = Callable[[Bench], Iterator[Row]]
MEASURES: dict[str, Measure] = {}
Targets = list[tuple[Workload, float]]


def measure(function: Measure) -> Measure:
    MEASURES[function.__name__] = function
    return function


def counted_threads(threads: int) -> str:
    return f"{threads} thread{'s' if threads > 1 else ''}"


def label(what: str, work: Workload, threads: int) -> str:
    return f"{what}: `{work.model}`, {counted_threads(threads)}"


def warm(turns: list[Inferences]) -> float:
    return median(seconds for turn in turns for seconds in turn.run_s[1:])


def beside_onnx_runtime(bench: Bench, what: str, targets: Targets, *options: str) -> Iterator[Row]:
    for work, target in targets:
        for threads in bench.threads:
            ours, theirs = bench.alternate(
                partial(bench.simulator, work, threads, *options), partial(bench.onnx_runtime, work, threads)
            )
            yield Row(label(what, work, threads), warm(ours), warm(theirs), "ONNX Runtime", target)


@measure
def full(bench: Bench) -> Iterator[Row]:
    """warm inference with values and timing"""
    return beside_onnx_runtime(bench, "`full` mode", [(RESNET, 1.1), (BERT, 1)])


@measure
def small(bench: Bench) -> Iterator[Row]:
    """the same for the fraud LSTM at batch 128, and for MobileNetV2"""
    return beside_onnx_runtime(bench, "`full` mode", [(LSTM, 1.2), (MOBILENET, 1.5)])


@measure
def host(bench: Bench) -> Iterator[Row]:
    """warm inference with every node on the host"""
    return beside_onnx_runtime(bench, "Host placement", [(RESNET, 1.1), (BERT, 1.1)], "--placement", "host")


@measure
def s8(bench: Bench) -> Iterator[Row]:
    """warm inference with dynamic s8 quantization"""
    return beside_onnx_runtime(bench, "Dynamic s8", [(RESNET, 1.1), (BERT, 1)], "--nnpa-quant-dynamic")


@measure
def int8(bench: Bench) -> Iterator[Row]:
    """statically quantized models, beside ONNX Runtime on the same files"""
    works = (replace(work, model=f"{work.model}_int8") for work in (RESNET, MOBILENET, BERT))
    return beside_onnx_runtime(bench, "`full` mode", [(work, 2) for work in works])


@measure
def tokens(bench: Bench) -> Iterator[Row]:
    """a token that a 135M-parameter Llama generates"""
    for threads in bench.threads:
        sides = bench.alternate(
            partial(bench.simulator_tokens, LLAMA, threads),
            partial(bench.onnx_runtime_tokens, LLAMA, threads),
        )
        # A median would leave out the tokens that need a new plan.
        ours, theirs = (median(mean(turn.run_s[1:]) for turn in turns) for turns in sides)
        yield Row(label("A generated token", LLAMA, threads), ours, theirs, "ONNX Runtime", 1)


@measure
def timing(bench: Bench) -> Iterator[Row]:
    """warm inference with timing alone, under each stack"""
    # The model runs on one thread, so the most threads are the hardest yardstick.
    bench = replace(bench, threads=[max(bench.threads)])
    for stack in ("nnpa-sim", "onnx-mlir", "onnx-mlir-2023"):
        options = ("--mode", "timing", "--stack", stack, "--placement", "auto")
        yield from beside_onnx_runtime(
            bench, f"`timing` mode, `{stack}`", [(RESNET, 0.05), (BERT, 0.05)], *options
        )


@measure
def operators(bench: Bench) -> Iterator[Row]:
    """host operators on large tensors, one at a time"""
    for threads in bench.threads:
        seconds = bench.operator_seconds(threads)
        rows = [Row(name, ours, theirs, "ONNX Runtime", 2) for name, (ours, theirs) in seconds.items()]
        rows.sort(key=lambda row: row.ours / row.theirs)
        slowest = [row for row in rows if row.ours > row.target * row.theirs] or rows[-1:]
        for rank, chosen in (("Median", [rows[len(rows) // 2]]), ("Slow", slowest)):
            for row in chosen:
                what = f"{rank} host operator of {len(rows)}: {row.what}, {counted_threads(threads)}"
                yield replace(row, what=what)


@measure
def start(bench: Bench) -> Iterator[Row]:
    """a whole process that runs one inference"""
    threads = max(bench.threads)
    for work in (replace(RESNET, warm_runs=0), replace(BERT, warm_runs=0)):
        ours, theirs = bench.alternate(
            partial(bench.simulator, work, threads), partial(bench.onnx_runtime, work, threads)
        )
        yield Row(
            label("Start to first result", work, threads),
            median(turn.process.seconds for turn in ours),
            median(turn.load_s + turn.run_s[0] for turn in theirs),
            "ONNX Runtime",
            2,
        )


@measure
def trace(bench: Bench) -> Iterator[Row]:
    """warm inference that writes a VCD trace"""
    threads = max(bench.threads)
    with tempfile.TemporaryDirectory() as folder:
        # A process traces only its last run, so these take more turns and fewer runs.
        turns = replace(bench, rounds=2 * bench.rounds + 1)
        for work in (replace(RESNET, warm_runs=1), replace(BERT, warm_runs=1)):
            plain = partial(bench.simulator, work, threads)
            traced, untraced = turns.alternate(partial(plain, "--trace", Path(folder) / "trace.vcd"), plain)
            yield Row(label("VCD trace", work, threads), warm(traced), warm(untraced), "untraced", 1.3)


@measure
def memory(bench: Bench) -> Iterator[Row]:
    """peak resident memory on BERT-base"""
    threads = max(bench.threads)
    peak = bench.simulator(replace(BERT, warm_runs=1), threads).process.peak_bytes
    size = bench.model_file(BERT.model).stat().st_size
    yield Row(label("Peak memory", BERT, threads), peak, size, "the model file", 1.75, "MiB")


@measure
def matmul(bench: Bench) -> Iterator[Row]:
    """a 1024-cubed matmul through libzdnn.so"""
    rates = bench.matmul_rates()
    has_dot_product = {"avx512_vnni", "avx_vnni", "asimddp"} & set(Path("/proc/cpuinfo").read_text().split())
    for kind, target in (("fp16", 0.9), ("s8", 2.5 if has_dot_product else 1.4)):
        what = f"1024³ {kind} matmul: `libzdnn.so`, 1 thread"
        yield Row(what, rates[kind], rates["sgemm"], "OpenBLAS sgemm", target, "GOP/s", at_least=True)


@measure
def call(bench: Bench) -> Iterator[Row]:
    """what libzdnn.so adds to a tiny call of the simulator"""
    (turns,) = bench.alternate(bench.tiny_call_seconds)
    library, direct = (median(turn[name] for turn in turns) for name in ("library", "direct"))
    yield Row(
        "An addition of 64 elements: `libzdnn.so`", library, direct + 3e-6, "a direct call + 3 us", 1, "us"
    )


@measure
def s390x(bench: Bench) -> Iterator[Row]:
    """instructions of an s390x program under nnpa-sim exec"""
    turns, rates = bench.alternate(bench.s390x_seconds, bench.matmul_rates)
    seconds = {name: median(turn[name] for turn in turns) for name in turns[0]}
    yield Row("`exec`: an addition of 64 elements", seconds["add"], 100e-6, "the goal", 1, "us")
    yield Row("`exec`: 100 conversion instructions", 100 * seconds["convert"], 100e-6, "that goal", 1, "us")
    library = 2 * 1024**3 / median(turn["fp16"] for turn in rates)
    yield Row("`exec`: 1024³ fp16 matmul, 1 thread", seconds["matmul"], library, "`libzdnn.so`", 1.5)


@measure
def scaling(bench: Bench) -> Iterator[Row]:
    """ten times the batch, and ten times the nodes"""
    threads = max(bench.threads)
    for work in (RESNET, BERT):
        batch = replace(work, dims=work.dims | {"batch": 10}, warm_runs=1)
        large, base = bench.alternate(*(partial(bench.simulator, each, threads) for each in (batch, work)))
        yield Row(label("Batch 10", work, threads), warm(large), warm(base), "batch 1", 11)

    chains = [Workload(f"chain_{nodes}", {"batch": 32}) for nodes in (10_000, 1_000)]
    large, base = bench.alternate(*(partial(bench.simulator, chain, threads) for chain in chains))
    yield Row(label("Warm inference", chains[0], threads), warm(large), warm(base), "1,000 nodes", 11)
    long, short = (median(turn.load_s + turn.run_s[0] for turn in turns) for turns in (large, base))
    yield Row(label("Load and first inference", chains[0], threads), long, short, "1,000 nodes", 11)


@measure
def growth(bench: Bench) -> Iterator[Row]:
    """ten times the data-dependent shapes, and ten times the inputs and outputs"""
    threads = max(bench.threads)
    for family in ("dynamic_chain", "many_ports"):
        works = [Workload(f"{family}_{size}", {}, warm_runs=0) for size in (20_000, 2_000)]
        sides = bench.alternate(*(partial(bench.simulator, work, threads) for work in works))
        for what, figure, unit in (("Whole process", "seconds", "ms"), ("Peak memory", "peak_bytes", "MiB")):
            large, base = (median(getattr(turn.process, figure) for turn in turns) for turns in sides)
            yield Row(label(what, works[0], threads), large, base, "a tenth of it", 11, unit)


@measure
def sweep(bench: Bench) -> Iterator[Row]:
    """a 200-point sweep of ResNet-50"""
    axes = ["memory.read_gbps=20:200:20", "scratchpad.bytes=131072:2097152:x2", "fp16_array.rows=8:64:x2"]
    threads = max(bench.threads)
    command: list[object] = [bench.program, "sweep", bench.model_file(RESNET.model), "--csv", "-"]
    process = run(
        [*command, "--placement", "device", "--jobs", threads, *(f"--vary={axis}" for axis in axes)]
    )
    if (points := process.output.count(",ok,")) != 200:
        raise BenchError(f"only {points} of 200 points are valid")
    inference = warm([bench.onnx_runtime(RESNET, threads)])
    yield Row(
        label("A point of a 200-point sweep", RESNET, threads),
        process.seconds / 200,
        inference,
        "ONNX Runtime",
        1,
    )

"""sweep gives the same rows wherever it runs."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import distributed
import nnpa_sim
import pytest

VARY = {"device": ["z16", "z17"], "batch": [1, 256], "scratchpad.bytes": [1, 65536]}


@pytest.fixture(scope="module")
def rows(model):
    return nnpa_sim.sweep(model, VARY, placement="device")


def test_a_row_is_a_timing_run_or_the_reason_why_not(model, rows):
    assert [(row["device"], row["batch"]) for row in rows[::2]] == [
        ("z16", 1),
        ("z16", 256),
        ("z17", 1),
        ("z17", 256),
    ]
    assert all("scratchpad.bytes" in row["error"] for row in rows[::2])
    session = nnpa_sim.InferenceSession(
        model, device="z16", settings={"scratchpad.bytes": 65536}, placement="device"
    )
    assert rows[3]["total_s"] == session.simulate(dims={"batch": 256})["simulated"]["total_s"]
    assert (rows[3]["offloaded"], rows[3]["error"]) == (1, None)
    with pytest.raises(nnpa_sim.InvalidError, match="batch"):
        nnpa_sim.sweep(model, {"bacth": [1]})


def test_runs_in_forked_processes(model, rows):
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        assert nnpa_sim.sweep(model, VARY, pool, placement="device") == rows


def test_runs_on_a_dask_cluster(model, rows, tmp_path):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=str(tmp_path),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert nnpa_sim.sweep(model.read_bytes(), VARY, client.get_executor(), placement="device") == rows

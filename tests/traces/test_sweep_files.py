"""A sweep's CSV file: its lock, and what becomes of it in a spreadsheet."""

import csv
import fcntl
import io
import re

import pytest

KEYS = ["--vary", "memory.read_gbps=7.50,20", "--vary", "architecture.int32_matmul=false", "--vary"]
FIRST, MORE = [*KEYS, "batch=1,x"], [*KEYS, "batch=1,x,300"]


def spelled(rows, line_end="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end, **dialect).writerows(rows)
    return text.getvalue()


def as_excel(rows, mark="."):
    """Numbers get their shortest form, of at most nine digits, and booleans are capitals."""

    def cell(text):
        if re.fullmatch(r"[\d.e+-]+", text):
            return f"{float(text):.9G}".replace(".", mark)
        return text.upper() if text in ("true", "false") else text

    return [[cell(text) for text in row] for row in rows]


def with_notes(rows):
    return [["note", *rows[0], "ms"], *(['fast; "really"\nso', *row, "=1"] for row in rows[1:])]


SAVES = {
    "quoted": (lambda rows: spelled(rows, quoting=csv.QUOTE_ALL), ","),
    "excel": (lambda rows: "\ufeff" + spelled(as_excel(rows), "\r\n"), ","),
    "german": (lambda rows: spelled(as_excel(rows, ","), "\r\n", delimiter=";"), ";"),
    "german_with_commas": (lambda rows: spelled(as_excel(rows, ",")), ","),
    "german_but_for_exponents": (
        lambda rows: spelled(
            [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows], delimiter=";"
        ),
        ";",
    ),
    "semicolons": (lambda rows: spelled(rows, delimiter=";"), ";"),
    "tabs": (lambda rows: spelled(rows, "\r", delimiter="\t"), "\t"),
    "no_last_line_end": (lambda rows: spelled(rows).rstrip(), ","),
    "added_columns": (lambda rows: spelled(with_notes(rows)).rstrip(), ","),
    "moved_and_sorted": (lambda rows: spelled([row[::-1] for row in [rows[0], *rows[:0:-1]]]), ","),
    "a_sum_below": (
        lambda rows: spelled([*rows, [""] * len(rows[0]), ["mean", "", "", "", "1e-5"]]).rstrip(),
        ",",
    ),
    "before_throughput": (lambda rows: spelled([row[:-6] + row[-3:] for row in rows]), ","),
}


@pytest.fixture
def saved(sim, model, tmp_path):
    table = tmp_path / "rows.csv"
    sim("sweep", model, *FIRST, "--csv", table)
    with table.open(newline="") as file:
        return table, list(csv.reader(file))


@pytest.mark.parametrize("name", SAVES)
def test_a_file_that_was_saved_again_resumes_in_its_own_form(sim, model, saved, name):
    (table, rows), (save, separator) = saved, SAVES[name]
    before = save(rows).encode()
    table.write_bytes(before)
    assert "4 already in the CSV file" in sim("sweep", model, *FIRST, "--csv", table).stdout
    assert table.read_bytes() == before

    resumed = sim("sweep", model, *MORE, "--csv", table).stdout
    assert "4 already" in resumed and table.read_bytes().startswith(before)
    assert "6 already" in sim("sweep", model, *MORE, "--csv", table).stdout
    with table.open(newline="", encoding="utf-8-sig") as file:
        added = list(csv.DictReader(file, delimiter=separator))[-2:]
    assert [(row["batch"], row["status"]) for row in added] == [("300", "ok")] * 2
    assert ("," in added[0]["total_s"]) == name.startswith("german")
    if name != "before_throughput":
        assert resumed.splitlines()[1:] == sim("sweep", model, *MORE).stdout.splitlines()[1:]


def changed(rows, column, text):
    place = rows[0].index(column)
    good = next(row for row in rows if "ok" in row)
    return [[*row[:place], text, *row[place + 1 :]] if row is good else row for row in rows]


@pytest.mark.parametrize(
    ("save", "words"),
    [
        (lambda rows: spelled(row[:-1] for row in rows).encode(), "columns include 'study'"),
        (
            lambda rows: spelled(changed(rows, "energy_j", "####")).encode(),
            "the column 'energy_j' has '####'",
        ),
        (lambda rows: spelled(changed(rows, "study", "")).encode(), "no fingerprint"),
        (lambda rows: spelled([*row, row[4]] for row in rows).encode(), "two columns are named 'total_s'"),
        (
            lambda rows: spelled(["cores", *row] for row in rows).encode(),
            "'cores', which this sweep does not vary",
        ),
        (lambda rows: spelled(rows).encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_lost_something_gets_the_cause_and_stays(sim, model, saved, save, words):
    table, rows = saved
    table.write_bytes(save(rows))
    message = sim("sweep", model, *MORE, "--csv", table, status=2).stderr
    assert words in message and not re.search(r"\b(remove|delete)\b", message)
    assert table.read_bytes() == save(rows)


def test_a_line_that_is_cut_anywhere_is_run_again(sim, model, saved):
    table, rows = saved
    whole = spelled(sorted(rows, key=lambda row: "invalid" in row))
    for cut in [2, 10, 15, 26, 35, len(whole.splitlines()[-1]) - 2]:
        table.write_text(whole[:-cut])
        assert "3 already" in sim("sweep", model, *FIRST, "--csv", table).stdout
        assert table.read_text() == whole


def test_an_earlier_release_s_killed_point_is_run_again(sim, model, saved):
    table, rows = saved
    killed = changed(rows, "reason", "its worker process ended on signal 9")
    table.write_text(spelled(changed(killed, "status", "invalid")))
    assert "3 already" in sim("sweep", model, *FIRST, "--csv", table).stdout
    assert "4 points, 2 invalid, 4 already" in sim("sweep", model, *FIRST, "--csv", table).stdout


def test_a_second_sweep_on_the_file_is_refused(sim, model, saved):
    table, _ = saved
    before = table.read_bytes()
    with table.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "another sweep is running" in sim("sweep", model, *MORE, "--csv", table, status=2).stderr
    assert table.read_bytes() == before

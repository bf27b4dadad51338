"""A trace's units come from the trace. The release's traces are edited to have one fewer, or one more."""

import json
import re

import pytest

SCOPE = r"\$scope module {} \$end\n(?:\$var .*\n)+\$upscope \$end\n"


def codes_in(scopes):
    return set(re.findall(r"\$var \w+ \d+ (\w+)", "".join(scopes)))


def code_of(line):
    """The signal that a line changes, if it changes one."""
    match = re.fullmatch(r"(?:[01]|[bs]\S* )(\w+)\n", line)
    return match and match[1]


def vcd_without(text, unit):
    codes = codes_in(re.findall(SCOPE.format(unit), text))
    lines = re.sub(SCOPE.format(unit), "", text).splitlines(keepends=True)
    return "".join(line for line in lines if code_of(line) not in codes)


def vcd_with_twin(text, unit, name):
    def twin(match):
        return re.sub(r"(\$var \w+ \d+ \w+)", r"\1zz", match[0]).replace(unit, name) + match[0]

    codes = codes_in(re.findall(SCOPE.format(unit), text))
    lines = re.sub(SCOPE.format(unit), twin, text).splitlines(keepends=True)
    return "".join(line + line[:-1] + "zz\n" if code_of(line) in codes else line for line in lines)


def edit_tracks(text, unit, names):
    """Puts tracks called `names` in the place of the unit's, and renumbers those after it."""
    trace = json.loads(text)
    place = next(e["tid"] % 10000 for e in trace["traceEvents"] if e.get("args", {}).get("name") == unit)
    events = []
    for event in trace["traceEvents"]:
        thread = event["tid"] % 10000
        if event["pid"] == 1 or thread < place:
            events.append(event)
        elif thread > place:
            events.append(event | {"tid": event["tid"] + len(names) - 1})
        else:
            for offset, name in enumerate(names):
                title = {"args": {"name": name}} if event["ph"] == "M" else {}
                events.append(event | {"tid": event["tid"] + offset} | title)
    return json.dumps(trace | {"traceEvents": events})


def units_of(analysis, like=None):
    return {
        unit["name"]: {key: unit[key] for key in like or unit if key != "name"} for unit in analysis["units"]
    }


@pytest.fixture
def edited(files, new_json, old_json):
    def analyze(name, edit):
        (files / name).write_text(edit((files / name).read_text()))
        old = old_json("analysis.json")
        new = new_json("analyze", name, "--html", "page.html")
        assert new["simulated"].items() >= old["simulated"].items()
        return units_of(old), units_of(new, like=old["units"][0])

    return analyze


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("trace.vcd", lambda text: vcd_without(text, "s8_array")),
        ("trace.json", lambda text: edit_tracks(text, "s8_array", [])),
    ],
)
def test_a_trace_with_fewer_units_opens(edited, name, edit):
    old, new = edited(name, edit)
    assert new == {unit: figures for unit, figures in old.items() if "s8_array" not in unit}


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("trace.vcd", lambda text: vcd_with_twin(text, "mover", "never_heard_of")),
        ("trace.json", lambda text: edit_tracks(text, "mover", ["never_heard_of", "mover"])),
    ],
)
def test_a_unit_that_this_build_lacks_is_shown_by_its_name(edited, sim, files, name, edit):
    old, new = edited(name, edit)
    assert new == old | {f"accelerator {i} never_heard_of": old[f"accelerator {i} mover"] for i in range(2)}
    assert "accelerator 1 never_heard_of" in sim("analyze", name).stdout
    assert '"track":"accelerator 1 never_heard_of"' in (files / "page.html").read_text()


def test_too_many_units_are_refused(sim, files):
    text = (files / "trace.vcd").read_text()
    scopes = "".join(f"$scope module unit{i} $end\n$upscope $end\n" for i in range(65))
    (files / "many.vcd").write_text(text.replace("$scope module command", scopes + "$scope module command"))
    assert "more than 64 units" in sim("analyze", "many.vcd", status=2).stderr

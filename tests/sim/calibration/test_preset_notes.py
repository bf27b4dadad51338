"""A note in a preset that ties its value to another setting, or to the other machine, is true."""

import re

import pytest
from fit import PRESETS

# What a note may say of the setting that it names, and the ratio of the two values that this means.
RELATIONS = {"as": 1, "a quarter above": 1.25}


def read_preset(machine):
    """Each numeric setting's value and note, by its key."""
    settings, table = {}, ""
    for line in (PRESETS / f"{machine}.toml").read_text().splitlines():
        if heading := re.fullmatch(r"\[(.*)\]", line):
            table = heading[1]
        elif setting := re.fullmatch(r"(\w+) = ([\d.e+]+)  # (.*)", line):
            settings[f"{table}.{setting[1]}"] = float(setting[2]), setting[3]
    return settings


MACHINES = {machine: read_preset(machine) for machine in ["z16", "z17"]}


def notes_that_match(machine, pattern):
    found = [(key, value, re.search(pattern, note)) for key, (value, note) in MACHINES[machine].items()]
    found = [(key, value, match) for key, value, match in found if match]
    assert found
    return found


@pytest.mark.parametrize("machine", MACHINES)
def test_notes_that_name_another_setting(machine):
    for key, value, match in notes_that_match(machine, r": (.*?) ?([a-z]\w+(?:\.\w+)*\.\w+_\w+)"):
        relation, other = match.groups()
        assert relation in RELATIONS, f"{key}: this test cannot check '{match.string}'"
        assert value == RELATIONS[relation] * MACHINES[machine][other][0], f"{key}: {match.string}"


@pytest.mark.parametrize("machine", MACHINES)
def test_notes_that_name_the_other_machine(machine):
    for key, value, match in notes_that_match(machine, r": (as on|the fit for|near the fit for) (z1[67])"):
        relation, other = match.groups()
        other_value, other_note = MACHINES[other][key]
        assert value == pytest.approx(other_value, rel=0.02 if "near" in relation else 0), key
        assert "fit" not in relation or other_note.startswith("fitted"), key

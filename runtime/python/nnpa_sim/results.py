"""Results are dictionaries and lists, which also show as tables in a notebook."""

from typing import Any

from nnpa_sim.notebook import Row, fields, records, sentences


def _pick(record: Row, *keys: str) -> dict[str, Any]:
    return {key: record[key] for key in keys if key in record}


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


class Result(dict[str, Any]):
    """Shows its plain fields, and then each list of records."""

    def _repr_html_(self) -> str:
        apart = ("schema", "config_file", "notes", "warnings")
        plain = {key: value for key, value in self.items() if key not in apart and not _is_table(value)}
        tables = [records(key, value) for key, value in self.items() if _is_table(value)]
        return fields("", plain) + "".join(tables) + self._remarks()

    def _remarks(self) -> str:
        return sentences("Warnings", self.get("warnings", [])) + sentences("Notes", self.get("notes", []))


class Report(Result):
    def _repr_html_(self) -> str:
        provider = self.get("provider", {})
        costliest = sorted(self["nodes"], key=lambda node: -node["seconds"])[:10]
        return (
            fields(
                f"Simulated on {self['device']['name']}, with the stack {self['stack']}",
                _pick(self["simulated"], "total_s", "device_s", "layout_s", "host_s") | _pick(self, "macs"),
            )
            + fields(
                "Generation", _pick(self.get("generation", {}), "tokens", "first_token_s", "tokens_per_s")
            )
            + fields(
                "Shared use", _pick(self.get("shared_use", {}), "cores", "requests_per_s", "p50_s", "p99_s")
            )
            + records(
                "The costliest nodes", costliest, ["name", "op", "unit", "precision", "seconds", "reason"]
            )
            + records("Run by ONNX Runtime, in no simulated time", provider.get("outside", []))
            + self._remarks()
        )


class Comparison(Result):
    def _repr_html_(self) -> str:
        worst = [
            records(
                f"The nodes that add the most error in {path['name']}",
                [node | {"introduced_error": node["introduced"]} for node in path["nodes"][:5]],
                ["name", "op", "precision", "introduced_error"],
            )
            for path in self["paths"]
        ]
        paths = records("Against the fp32 host path", self["paths"], ["name", "total_s", "error", "macs"])
        return paths + "".join(worst) + self._remarks()


class Quantization(Result):
    def _repr_html_(self) -> str:
        outcome = _pick(self, "files", "refusal", "max_error", "calibration_samples", "held_out_samples")
        paths = [self[key] for key in ("original", "quantized") if self[key]]
        samples = self["measured_on"].replace("_", "-")
        return (
            fields(f"Quantization for {self['device']}", outcome)
            + records(f"Against fp32, on the {samples} samples", paths, ["name", "total_s", "error", "macs"])
            + records("Products with constant weights", self["products"])
            + self._remarks()
        )


class Capacity(Result):
    def _repr_html_(self) -> str:
        best = _pick(self, "goal_s", "passed", "max_rate", "batch", "cores")
        return (
            fields("Requests a second within the p99 goal", best)
            + fields("On the host alone", _pick(self.get("host") or {}, "max_rate", "batch", "cores"))
            + records("Each point", self["points"], ["batch", "cores", "max_rate", "p99_s", "batch_s"])
        )


class Rows(list[dict[str, Any]]):
    def _repr_html_(self) -> str:
        return records("", self)

"""Arranges results for drawing: machines by driver model, experiments with differences first."""

import re
from collections import defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count

from .errors import InputError
from .model import Arm, Change, Diagnosis, Finding, MeasuredCost, PlotData, Result, Run, Speed

MAX_FINDINGS = 10  # of each diagnosis
DRIVER_MODELS = {"linux": "Linux", "wsl2": "WSL 2", "wddm": "WDDM", "tcc": "TCC", "mcdm": "MCDM"}
DISAGREEMENTS = ("error", "verdict", "onset", "times", "borderline", "not comparable", "none")
VERDICTS_WORST_FIRST = ("present", "error", "inconclusive", "absent", "skipped")

# What may tell apart machines of one name, the most telling first.
_DISTINCTIONS = {
    "host_name": "{}",
    "hardware_scheduling": "scheduling {}",
    "environment": "{}",
    "cuda_runtime_version": "CUDA {}",
    "device_index": "GPU {}",
}


@dataclass(eq=False)
class Machine:
    result: Result
    speed: Speed | None
    name: str = ""
    unique_name: str = ""  # for a sentence, in which no driver stands beside the name

    def fact(self, key: str) -> str:
        return self.result["facts"].get(key, "")

    @property
    def gpu(self) -> str:
        return re.sub(r"^(NVIDIA )?(GeForce )?", "", self.fact("gpu_name"))

    @property
    def driver_model(self) -> str:
        return DRIVER_MODELS.get(self.fact("driver_model"), "Unknown")

    @property
    def driver_version(self) -> str:
        user_mode, kernel = self.fact("user_mode_driver_version"), self.fact("driver_version")
        if user_mode and kernel and user_mode != kernel:
            return f"{user_mode} on {kernel}"
        return user_mode or kernel

    @property
    def driver(self) -> str:
        return f"{self.driver_model} {self.driver_version}".strip()


@dataclass
class Experiment:
    key: str  # CASE/EXPERIMENT
    slug: str  # unique, and safe in a file name or a link
    runs: dict[Machine, Run]  # in the order of the contents's machines
    disagreement: str

    @property
    def worst_machine(self) -> Machine:
        return min(self.runs, key=lambda machine: severity(self.runs[machine]))

    @property
    def worst(self) -> Run:
        return self.runs[self.worst_machine]

    @property
    def arms(self) -> list[Arm]:
        """One of each name that any machine has: control, provoked, then the cures."""
        named = {arm["name"]: arm for run in self.runs.values() for arm in run["arms"]}
        roles = ("control", "provoked", "cure")
        return sorted(named.values(), key=lambda arm: roles.index(arm["role"]))

    @property
    def comparable(self) -> bool:
        set_ups = [
            (run["case_version"], run["version"], run["parameters"]) for run in self.runs.values()
        ]
        return all(set_up == set_ups[0] for set_up in set_ups)


@dataclass
class Cost:
    key: str  # CASE/COST
    machines: dict[Machine, MeasuredCost]
    disagreement: str

    @property
    def call(self) -> str:
        return next(iter(self.machines.values()))["call"]

    def text(self, machine: Machine) -> str:
        return self.machines[machine]["text"] if machine in self.machines else "–"


@dataclass
class Trace:
    diagnosis: Diagnosis
    slug: str
    findings: dict[str, Finding]  # those to draw, by slug


@dataclass
class PlotContents:
    machines: list[Machine]
    reference: Machine | None  # the first that was named, against which speeds are given
    experiments: list[Experiment]
    costs: list[Cost]
    changes: list[Change]  # only for two results
    margin: float
    before_and_after: bool
    traces: list[Trace]
    left_out: str  # says so if there were too many results

    @property
    def speeds_differ(self) -> bool:
        return any(machine.speed and machine.speed["differs"] for machine in self.machines)

    @staticmethod
    def of(data: PlotData, only: list[str]) -> "PlotContents":
        comparison, left_out = data["comparison"], ""
        if data["results_read"] > len(data["machines"]):
            left_out = (
                f"Only the newest {len(data['machines'])} of {data['results_read']} results are "
                "drawn; `cuquirks compare` reads a whole fleet."
            )
        as_named = list(map(Machine, data["machines"], comparison["speeds"]))
        machines = _named_and_sorted(as_named)
        experiments = _experiments(machines, comparison["experiments"])
        costs = _costs(machines, data)
        keys = [*comparison["experiments"], *(cost.key for cost in costs)]
        known = {finding["case"] for each in data["diagnoses"] for finding in each["findings"]}
        check_names(only, known | {name for key in keys for name in (key, key.rpartition("/")[0])})

        def is_chosen(key: str) -> bool:
            return not only or key in only or key.rpartition("/")[0] in only

        return PlotContents(
            machines,
            next(iter(as_named), None),
            [each for each in experiments if is_chosen(each.key)],
            [each for each in costs if is_chosen(each.key)],
            [each for each in comparison["changes"] if is_chosen(each["name"])],
            comparison["margin"],
            comparison["before_and_after"],
            _traces(data["diagnoses"], only),
            left_out,
        )


def severity(run: Run) -> tuple[int, float, float]:
    """Sorts the worst first. Wrong data or order is worse than any slowdown."""
    provoked = [arm for arm in run["arms"] if arm["role"] == "provoked" and arm["rounds"]]
    misordered = sum(arm["violations"] / arm["rounds"] for arm in provoked)
    ratio = run["ratio"]["median"] if run["ratio"] else 0
    return VERDICTS_WORST_FIRST.index(run["verdict"]), -misordered, -ratio


def _rank(experiment: Experiment) -> tuple[int, int, float, bool, float]:
    """Among equals, what CUDA does not document comes first, and then what adds the most time."""
    run = experiment.worst
    verdict, misordered, _ = severity(run)
    disagreement = DISAGREEMENTS.index(experiment.disagreement)
    return disagreement, verdict, misordered, run["is_trap"], -run["added_us"]


def _named_and_sorted(machines: list[Machine]) -> list[Machine]:
    order = [*DRIVER_MODELS.values(), "Unknown"]
    machines = sorted(machines, key=lambda machine: order.index(machine.driver_model))
    for machine in machines:
        machine.name = machine.fact("label") or machine.gpu or machine.result["file"]
    for key, pattern in _DISTINCTIONS.items():
        for alike in _namesakes(machines):
            if len({machine.fact(key) for machine in alike}) > 1:
                for machine in filter(lambda machine: machine.fact(key), alike):
                    machine.name += ", " + pattern.format(machine.fact(key))
    for alike in _namesakes(machines):
        for number, machine in enumerate(alike, 1):
            machine.name += f" #{number}"
    for machine in machines:
        machine.unique_name = _unique_name(machine, machines)
    return machines


def _unique_name(machine: Machine, machines: list[Machine]) -> str:
    namesakes = [other for other in machines if other.name == machine.name]
    # In a list of machines, a comma within a name would read as the start of the next one.
    name, _, details = machine.name.partition(", ")
    name += f" ({details})" * bool(details)
    words = [name] * (len(namesakes) < len(machines) or len(machines) == 1)
    if len({other.driver_model for other in namesakes}) > 1:
        words.append(machine.driver_model)
    alike = [other for other in namesakes if other.driver_model == machine.driver_model]
    if len(alike) > 1:
        words.append(f"{'with ' * bool(words)}driver {machine.driver_version.split(' on ')[0]}")
    return " ".join(words)


def _namesakes(machines: list[Machine]) -> list[list[Machine]]:
    """The driver is always written beside the name, so it tells machines apart too."""
    groups = defaultdict(list)
    for machine in machines:
        groups[machine.name, machine.driver].append(machine)
    return [group for group in groups.values() if len(group) > 1]


def _experiments(machines: list[Machine], disagreements: dict[str, str]) -> list[Experiment]:
    experiments: dict[str, Experiment] = {}
    slugs: set[str] = set()
    for machine in machines:
        for run in machine.result["runs"]:
            key = f"{run['case']}/{run['name']}"
            if key not in experiments:
                slug = f"{_safe(run['case'])}.{_safe(run['name'])}"
                while slug in slugs:
                    slug += "_"
                slugs.add(slug)
                experiments[key] = Experiment(key, slug, {}, disagreements[key])
            experiments[key].runs[machine] = run
    return sorted(experiments.values(), key=_rank)


def _costs(machines: list[Machine], data: PlotData) -> list[Cost]:
    costs = []
    for row in data["comparison"]["costs"]:
        key = row["name"]
        measured = {m: m.result["costs"][key] for m in machines if key in m.result["costs"]}
        costs.append(Cost(key, measured, row["disagreement"]))
    return costs


def _safe(name: str) -> str:
    return re.sub(r"[^a-z0-9-]", "_", name.lower())[:48] or "_"


def _traces(diagnoses: list[Diagnosis], only: list[str]) -> list[Trace]:
    traces = []
    numbers = count(1)
    for number, diagnosis in enumerate(diagnoses, 1):
        chosen = [each for each in diagnosis["findings"] if not only or each["case"] in only]
        findings = {f"finding-{next(numbers)}": each for each in chosen[:MAX_FINDINGS]}
        traces.append(Trace(diagnosis, f"trace-{number}", findings))
    return traces


def check_names(names: list[str], known: set[str]) -> None:
    for name in names:
        if name not in known:
            nearest = get_close_matches(name, known, n=1, cutoff=0.3)
            hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
            raise InputError(f"the files hold no '{name}'.{hint}")

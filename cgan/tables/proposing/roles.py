"""Gives each column of a table its role: a decision, an input, or ignored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cgan.base.errors import InputError
from cgan.messages.files import Answer, Choice, ColumnType, FileOptions
from cgan.space.features import listed
from cgan.space.space import MAX_FEATURES, MAX_INPUTS
from cgan.tables import exports
from cgan.tables.cells import folded, tally
from cgan.tables.number_columns import decimal_choice
from cgan.tables.profiling.bookkeeping import is_categorical, why_no_input
from cgan.tables.profiling.decisions import Candidate, is_weak_guess, ranked_decisions
from cgan.tables.profiling.profiles import Profile
from cgan.tables.proposing.leaks import decides_alone, gaps_decide, leaks
from cgan.tables.table import LABEL, Table
from cgan.tables.titles import columns_called, is_target_title, names_a_result

MAX_OFFERED = 5
MAX_TARGETS = 8
MAX_UNREADABLE = 0.1  # A column with more would cost too many rows.
FEW_UNREADABLE = 3
TYPE_WORDS: dict[ColumnType, str] = {
    "real": "read as numbers",
    "integer": "read as whole numbers",
    "category": "read as categories",
    "ordinal": "read as grades",
    "boolean": "read as yes or no",
}
CHOSEN = "you chose it"
CALLED_LABEL = "it is called label"
NO_DECISION = "No column was taken as the decision, so the classes are still to be filled in"


@dataclass(frozen=True)
class Wishes:
    """The options that name columns, with each title replaced by its index."""

    decisions: list[int]
    ignore: set[int]
    inputs: set[int]
    types: dict[int, ColumnType]
    names: dict[int, str]
    wants_outputs: bool
    wants_no_decision: bool
    names_missing: bool

    def asked_of(self, column: int) -> str | None:
        """What the user wants the column to be, as in "an input"; None if nothing."""
        if column in self.types:
            return TYPE_WORDS[self.types[column]]
        if column in self.decisions:
            return "an output" if self.wants_outputs else "the decision"
        return "an input" if column in self.inputs else None


@dataclass
class Roles:
    decisions: list[Profile] = field(default_factory=list)
    inputs: list[Profile] = field(default_factory=list)
    reasons: dict[int, str] = field(default_factory=dict)
    """Why a column is a decision, or is ignored."""
    notes: list[str] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)

    def ignore(self, reasons: dict[int, str]) -> None:
        self.reasons |= reasons
        self.inputs = [profile for profile in self.inputs if profile.index not in reasons]
        self.decisions = [profile for profile in self.decisions if profile.index not in reasons]

    def decide_by(self, decisions: Sequence[Profile], reason: str) -> None:
        self.ignore({profile.index: reason for profile in decisions})
        self.decisions = list(decisions)


def read_wishes(options: FileOptions, titles: Sequence[str]) -> Wishes:
    """Raises `InputError` if an option names no column, or gives a column two roles."""

    def column(title: str, *option: str) -> int:
        found = columns_called(title, titles)
        if len(found) > 1:
            alike = listed([titles[index] for index in found])
            raise InputError(f"{title!r:.60} may be any of {alike}", *option)
        if not found:
            present = listed([other[:60] for other in titles])
            message = f"{title!r:.60} is not a column of the file; there are {present}"
            raise InputError(message, *option)
        return found[0]

    label = options.columns.get(LABEL)
    if options.outputs and label:
        raise InputError("cannot be given with outputs; name it as one of them", "columns", LABEL)
    decisions = [column(title, "outputs") for title in options.outputs]
    decisions += [column(label, "columns", LABEL)] if label else []
    ignore = {column(title, "ignore") for title in options.ignore}
    inputs = {column(title, "inputs") for title in options.inputs}
    if both := inputs.intersection(decisions) | ignore.intersection((*decisions, *inputs)):
        message = f"{titles[min(both)]!r:.60} is given two roles; leave one out"
        raise InputError(message, "ignore" if min(both) in ignore else "inputs")
    renamed = {name: title for name, title in options.columns.items() if title and name != LABEL}
    return Wishes(
        decisions=list(dict.fromkeys(decisions)),
        ignore=ignore,
        inputs=inputs,
        types={column(title, "types", title): kind for title, kind in options.types.items()},
        names={column(title, "columns", name): name for name, title in renamed.items()},
        wants_outputs=bool(options.outputs),
        wants_no_decision=label == "",
        names_missing=bool(options.missing),
    )


def assign_roles(table: Table, profiles: Sequence[Profile], wishes: Wishes) -> Roles:
    roles = Roles(inputs=list(profiles))
    roles.ignore(dict.fromkeys(wishes.ignore, "you chose to ignore it"))
    given_a_role = wishes.ignore | wishes.inputs
    called_label = [
        profiles[i] for i in columns_called(LABEL, table.titles) if i not in given_a_role
    ]
    if wishes.decisions:
        roles.decide_by([profiles[index] for index in wishes.decisions], CHOSEN)
    elif called_label and called_label[0].level_count > 1 and not wishes.wants_no_decision:
        roles.decide_by(called_label[:1], CALLED_LABEL)

    wanted = wishes.inputs | wishes.types.keys()
    added = _added_columns(table, [profile.index for profile in roles.inputs])
    added_reasons = dict.fromkeys(added, "it describes an answer, and not the case")
    untitled = dict.fromkeys(set(table.untitled) - roles.reasons.keys(), "it has no title")
    roles.ignore(_except(untitled | _unusable(roles.inputs) | added_reasons, wanted))
    if not (roles.decisions or called_label or wishes.wants_no_decision):
        _guess_decision(roles, wishes)
    if not roles.decisions:
        roles.notes.append(NO_DECISION)
    for decision in roles.decisions:
        telling = _except(leaks(decision, roles.inputs), wishes.inputs)
        if len(telling) < len(roles.inputs):  # Else the donor can only have gone by these.
            roles.ignore(telling)
        _note_suspects(decision, roles, wishes)
    roles.ignore(_beyond_the_limits(roles.inputs, wishes.inputs))
    return roles


def _except(reasons: dict[int, str], wanted: Iterable[int]) -> dict[int, str]:
    return {index: reasons[index] for index in reasons.keys() - set(wanted)}


def _unusable(profiles: Sequence[Profile]) -> dict[int, str]:
    reasons = {profile.index: why_no_input(profile) or _unreadable(profile) for profile in profiles}
    return {index: reason for index, reason in reasons.items() if reason}


def _unreadable(profile: Profile) -> str | None:
    if profile.numeric and profile.strays and decimal_choice([profile.numeric]):
        return "its decimal mark is unclear"
    if len(profile.strays) <= max(FEW_UNREADABLE, MAX_UNREADABLE * len(profile.cells)):
        return None
    return f"{len(profile.strays):,} of its cells are not clearly numbers ({tally(profile.strays)})"


def _added_columns(table: Table, columns: list[int]) -> set[int]:
    """Those that an export or a prediction added."""
    added = set(exports.metadata_columns(table, columns).values())
    clones = {one: table.titles[one] for one in columns if exports.is_clones(table.titles[one])}
    # A pressure may be titled p(inlet), too.
    is_prediction = exports.IN_RANGE in clones.values() and len(clones) > 1
    classes = list(filter(exports.class_in_title, clones.values()))
    is_export = len(classes) > 1 and bool(columns_called(LABEL, table.titles))
    return added | clones.keys() if is_prediction or is_export else added


def _guess_decision(roles: Roles, wishes: Wishes) -> None:
    titles = [profile.title for profile in roles.inputs]
    ranked = [
        one for one in ranked_decisions(roles.inputs) if one.profile.index not in wishes.inputs
    ]
    if not ranked:
        return
    best = ranked[0]
    targets = [one.profile for one in ranked if is_target_title(one.profile.title, titles)]
    stems = {folded(profile.title).rstrip("0123456789") for profile in targets}
    is_series = best.profile in targets and len(stems) == 1 and 1 < len(targets) <= MAX_TARGETS
    if is_series and len(targets) < len(roles.inputs) / 2:
        targets.sort(key=lambda profile: profile.index)
        roles.decide_by(targets, "it is titled as one of several targets")
        return
    roles.choices.append(_decision_choice(ranked))
    if best.is_plausible:
        roles.decide_by([best.profile], best.reason)


def _decision_choice(ranked: list[Candidate]) -> Choice:
    titles = [candidate.profile.title for candidate in ranked[:MAX_OFFERED]]
    return Choice(
        option=f"columns.{LABEL}",
        question="Which column holds the decision?",
        answers=[Answer(value=title, words=title) for title in titles],
        taken=titles[0] if ranked[0].is_plausible else None,
        is_weak=is_weak_guess(ranked),
    )


def _note_suspects(decision: Profile, roles: Roles, wishes: Wishes) -> None:
    """Inputs that may be known only after the decision. The table cannot tell."""
    for profile in roles.inputs:
        if profile.index in wishes.inputs or len(roles.inputs) == 1:
            continue
        if decides_alone(profile, decision):
            finding = f"{profile.title:.60} alone settles {decision.title:.60}"
        elif gaps_decide(profile, decision):
            finding = f"Whether {profile.title:.60} is filled in settles {decision.title:.60}"
        elif names_a_result(profile.title) and abs(profile.index - decision.index) <= MAX_OFFERED:
            finding = f"{profile.title:.60} may be a result too"
        else:
            continue
        roles.notes.append(f"{finding}; ignore it if it is not known before the decision")


def _beyond_the_limits(inputs: Sequence[Profile], wanted: set[int]) -> dict[int, str]:
    """Features are thinned evenly, as suits a spectrum; then the largest categories go."""
    optional = [profile for profile in inputs if profile.index not in wanted]
    surplus = np.linspace(0, len(optional) - 1, max(0, len(inputs) - MAX_FEATURES))
    reason = f"a job has at most {MAX_FEATURES:,} features"
    reasons = {optional[round(place)].index: reason for place in surplus}
    sizes = {
        profile.index: profile.level_count if is_categorical(profile) else 1
        for profile in inputs
        if profile.index not in reasons
    }
    while sum(sizes.values()) > MAX_INPUTS:
        largest = max(sizes, key=lambda index: (index not in wanted, sizes[index]))
        del sizes[largest]
        reasons[largest] = f"a job has at most {MAX_INPUTS:,} features and category values in all"
    return reasons

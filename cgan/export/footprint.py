"""How much flash a small clone's C takes, worked out without a compiler.

The tables are counted exactly. The sizes of the code are upper bounds for gcc-arm-none-eabi 12
with `-Os` on a Cortex-M4F; `benchmarks/cortex_m4.py` holds them against that compiler.
"""

from collections.abc import Iterator

from cgan.export.heads import NumberHead
from cgan.export.small_tables import Network, SmallTables, Tree
from cgan.export.weights import CloneWeights
from cgan.schema.named_outputs import ChoiceOutput

WORD = 4  # A float, an int or a pointer. Each table starts at a multiple of it.
PROVENANCE = 17 + 3 * 65  # A job's id, the longest name of a release, and two hashes.
INPUT = 12
COMPARISON = 8
LAYER = 8

COMMON_CODE = 900
CODE: dict[str, int] = {"POWER": 4000}


def flash_bytes(clone: CloneWeights) -> int:
    """At least what its code, its constants and its library functions take on a Cortex-M4."""
    tables = SmallTables(clone)
    code = COMMON_CODE + sum(CODE.get(part, 40) for part in tables.parts)
    return code + table_bytes(clone, tables)


def table_bytes(clone: CloneWeights, tables: SmallTables) -> int:
    """Of all that is not code."""
    sizes = [PROVENANCE, *_names(clone), *_case_tables(tables), *_output_tables(tables)]
    for model in tables.models:
        sizes += _model_tables(model, tables)
    return sum(size + -size % WORD for size in sizes)


def _names(clone: CloneWeights) -> Iterator[int]:
    parts = clone.output.parts
    names = [name for part in parts if isinstance(part, ChoiceOutput) for name in part.classes]
    if not clone.classes:
        names += [part.name for part in parts]
    yield WORD * len(names)
    yield sum(len(name.encode()) + 1 for name in set(names))  # Equal texts are stored once.


def _case_tables(tables: SmallTables) -> Iterator[int]:
    features = len(tables.space.features)
    yield 2 * WORD * features
    yield features if "nulls" in tables.parts else 0
    yield tables.code_bytes * tables.program.length
    yield WORD * len(tables.program.constants)
    yield INPUT * len(tables.inputs)
    yield WORD * len(tables.lifts)
    yield 2 * WORD * len(tables.turns)


def _model_tables(model: Network | Tree, tables: SmallTables) -> Iterator[int]:
    yield WORD * (1 + 2 * len(tables.parts & {"comparisons", "networks", "trees"}))
    yield COMPARISON * len(model.comparisons)
    if isinstance(model, Tree):
        yield 2 * tables.node_bytes * len(model.children)
        yield WORD * model.leaves.size
    else:
        yield LAYER * len(model.layers)
        yield sum(layer.rows.nbytes for layer in model.layers)


def _output_tables(tables: SmallTables) -> Iterator[int]:
    further_fields = {"logarithmic numbers": 1, "stepped numbers": 5, "gates": 2}
    curve = 5 + sum(count for part, count in further_fields.items() if part in tables.parts)
    for output in tables.outputs:
        yield WORD * (3 if tables.numbers else 2)
        if isinstance(output.head, NumberHead):
            yield WORD * (curve + len(output.head.plateaus))

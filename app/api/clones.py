"""Using the clone: the latest, or with `?release=` a frozen one."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Depends, Response
from pydantic import Field, TypeAdapter, ValidationError

from app.api import guard, problems, uploads
from app.api.context import TheService
from app.api.uploads import TheUpload
from app.store.cases.clone import CaseClone
from app.store.core.job_kind import ExportForm
from cgan.base.errors import InputError
from cgan.evidence import explanation
from cgan.messages.base import Id
from cgan.messages.cases import Carried, PredictedTable, Predictions, PredictRequest
from cgan.messages.releases import ReleaseName
from cgan.schema.named_outputs import ChoiceOutput
from cgan.schema.prediction import AnyPrediction
from cgan.space.reading import UnknownFeatureError
from cgan.tables import predicted, records
from cgan.tables.cells import rows_named

MAX_FIGURES = 3_000_000  # In a reply: probabilities, and numbers with the ends of their intervals.
FIGURES_OF_A_NUMBER = 3

_CARRIED: TypeAdapter[list[dict[str, Carried]]] = TypeAdapter(
    Annotated[list[dict[str, Carried]], Field(fail_fast=True)]
)

router = guard.router("clone", guard.TableRoute)


def _chosen(job_id: str, service: TheService, release: ReleaseName | None = None) -> CaseClone:
    return service.clones.of_cases(job_id, release)


TheClone = Annotated[CaseClone, Depends(_chosen)]


def check_count(clone: CaseClone, cases: int) -> None:
    parts = clone.file.output.parts
    figures = sum(
        len(one.classes) if isinstance(one, ChoiceOutput) else FIGURES_OF_A_NUMBER for one in parts
    )
    most = MAX_FIGURES // figures
    if cases > most:
        kind = "classes" if clone.file.classes else "outputs"
        raise InputError(f"must be at most {most:,} for this many {kind}", "cases")


@router.post("/jobs/{job_id}/predict", openapi_extra=guard.open_to("viewer"))
def predict(asked: PredictRequest, clone: TheClone) -> Predictions:
    """Runs the very file that `clone.onnx` gives."""
    check_count(clone, len(asked.cases))
    cases, carried = asked.cases, []
    if asked.carry:
        carried = _carried(asked)
        extra = set(asked.carry) - set(clone.file.space.names)
        cases = [{name: case[name] for name in case if name not in extra} for case in cases]
    return Predictions(version=clone.version, predictions=_predicted(clone, cases), carried=carried)


def _carried(asked: PredictRequest) -> list[dict[str, Carried]]:
    carried = [{name: case[name] for name in asked.carry if name in case} for case in asked.cases]
    try:
        return _CARRIED.validate_python(carried)
    except ValidationError as error:
        message = "must be text of up to 1,000 characters, a finite number, true, false or null"
        raise InputError(message, "cases", *error.errors()[0]["loc"][:2]) from None


def _predicted(clone: CaseClone, cases: list[dict[str, Any]]) -> Sequence[AnyPrediction]:
    try:
        return clone.file.predict(cases)
    except UnknownFeatureError as error:
        raise InputError(f"{error.message}; to pass it on, name it in carry", *error.path) from None


@router.post(
    "/jobs/{job_id}/predict/file",
    response_model=PredictedTable,
    openapi_extra=guard.open_to("viewer") | uploads.BODY,
)
def predict_file(upload: TheUpload, clone: TheClone) -> PredictedTable | Response:
    """Predict for each row of a CSV or XLSX file whose features can be read, and name the rest."""
    file = clone.file
    found, table = records.to_predict(upload.data, upload.options, file.space, file.output)
    if not found.row_numbers:
        return problems.in_rows(found.first_problems())
    check_count(clone, len(found.row_numbers))
    rows = predicted.allowing_for_rounding(file.predict_numbers(found.numbers), found, file.space)
    text = predicted.as_csv(table, found, file.space, file.output, rows)
    unanswered = sorted({number for number, _ in table.rows} - set(found.row_numbers))
    if unanswered:
        found.notes.append(f"No prediction for {rows_named(unanswered)}")
    return PredictedTable(
        version=clone.version,
        rows=len(rows),
        csv=text,
        unanswered=unanswered,
        problems=found.first_problems(),
        notes=found.notes,
    )


@router.get("/jobs/{job_id}/clone.{form}", response_class=Response)
def download_clone(
    job_id: str,
    form: ExportForm,
    service: TheService,
    release: ReleaseName | None = None,
) -> Response:
    """As ONNX, C or Python, or its rules as Structured Text. With memory, as Python only."""
    clone = service.clones.to_export(job_id, release, form)
    headers = {
        "Content-Disposition": f'attachment; filename="clone.{form}"',
        "Clone-Version": str(clone.version),
    }
    media_type = "application/octet-stream" if form == "onnx" else "text/plain"
    return Response(clone.export(form), media_type=media_type, headers=headers)


@router.get("/jobs/{job_id}/explanation")
def explain_clone(clone: TheClone) -> explanation.Explanation:
    """Which features matter, and a short rule list."""
    return clone.explanation


@router.get("/jobs/{job_id}/comparison")
def compare_clones(
    clone: TheClone, service: TheService, other: Id, other_release: ReleaseName | None = None
) -> explanation.Comparison:
    """Where this clone and the clone of the `other` job differ."""
    return explanation.compare(clone.file, service.clones.of_cases(other, other_release).file)

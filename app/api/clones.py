"""Using the clone."""

from fastapi import Response

from app.api import guard
from app.api.context import TheDatabase, TheService
from app.store import clones, jobs
from cgan.errors import InputError
from cgan.messages.cases import Predictions, PredictRequest
from cgan.prediction import predictions

MAX_PROBABILITIES = 3_000_000

router = guard.router("clone", guard.TableRoute)


@router.post("/jobs/{job_id}/predict", openapi_extra=guard.open_to("viewer"))
def predict(job_id: str, asked: PredictRequest, service: TheService) -> Predictions:
    """Runs the very file that `clone.onnx` gives."""
    with service.database.reading() as session:
        job = jobs.get(session, job_id)
        version = clones.latest(job)
        clone = service.clones.get(session, job, version)
    if len(asked.cases) > (most := MAX_PROBABILITIES // len(clone.classes)):
        raise InputError(f"must be at most {most:,} for this many classes", "cases")
    numbers = clone.space.numbers(asked.cases)
    rows = predictions(clone.probabilities(numbers), clone.classes, clone.space.contains(numbers))
    return Predictions(version=version, predictions=rows)


@router.get("/jobs/{job_id}/clone.onnx", response_class=Response)
def download_clone(job_id: str, database: TheDatabase) -> Response:
    """Input `cases`: float64, natural units, a choice as its index. Output `probabilities`."""
    with database.reading() as session:
        job = jobs.get(session, job_id)
        version = clones.latest(job)
        file = clones.onnx(session, job, version)
    headers = {
        "Content-Disposition": 'attachment; filename="clone.onnx"',
        "Clone-Version": str(version),
    }
    return Response(file, media_type="application/octet-stream", headers=headers)

"""The Open Inference Protocol (KServe v2). A model is a job, and its versions are releases."""

from importlib.metadata import version
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from app.api import guard
from app.api.clones import check_count
from app.api.context import TheDatabase, TheService
from app.store.cases.clone import CaseClone
from app.store.core import jobs
from app.store.core.tables import CaseJob
from app.store.releases import releases
from cgan.base.arrays import Floats
from cgan.base.errors import InputError, user_input
from cgan.space.features import MAX_MAGNITUDE, Choice

OUTPUTS = {"label": "BYTES", "probabilities": "FP32", "in_range": "BOOL"}
MODEL, RELEASE = "/models/{job_id}", "/models/{job_id}/versions/{release}"
VIEWER = guard.open_to("viewer")

public = APIRouter(prefix="/v2", tags=["inference protocol"])
router = guard.router("inference protocol", guard.TableRoute, prefix="/v2")


class InputTensor(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    name: Literal["cases"]
    shape: tuple[Annotated[int, Field(ge=0)], int]
    datatype: Literal["FP64", "FP32", "INT64", "INT32"]
    data: list[float] | list[list[float]]


class RequestedOutput(BaseModel):
    name: Literal["label", "probabilities", "in_range"]


class Inference(BaseModel):
    id: str | None = None
    inputs: tuple[InputTensor]
    outputs: list[RequestedOutput] = Field(default=[], max_length=len(OUTPUTS))


@public.get("")
async def server_metadata() -> dict[str, Any]:
    return {"name": "cloning-gan", "version": version("cloning-gan"), "extensions": []}


@public.get("/health/live")
async def server_live() -> dict[str, bool]:
    return {"live": True}


@public.get("/health/ready")
def server_ready(database: TheDatabase) -> dict[str, bool]:
    database.ping()
    return {"ready": True}


def _model(job_id: str, service: TheService, release: str | None = None) -> CaseClone:
    return service.clones.of_cases(job_id, release)


async def _inference(request: Request) -> bytes:
    """Read here, as some clients send no content type."""
    if "inference-header-content-length" in request.headers:
        raise InputError("must be JSON; set binary_data=False", "inputs")
    return await request.body()


TheModel = Annotated[CaseClone, Depends(_model)]


@router.get(MODEL, openapi_extra=VIEWER)
@router.get(RELEASE, openapi_extra=VIEWER)
def model_metadata(job_id: str, clone: TheModel, database: TheDatabase) -> dict[str, Any]:
    with database.reading() as session:
        job = jobs.get(session, job_id, CaseJob)
        names = [release.name for release in releases.listed(session, job)]
    shapes = {"probabilities": [-1, len(clone.file.classes)]}
    return {
        "name": job_id,
        "versions": names,
        "platform": "onnx_onnxv1",
        "inputs": [
            {"name": "cases", "datatype": "FP64", "shape": [-1, len(clone.file.space.names)]}
        ],
        "outputs": [
            {"name": name, "datatype": datatype, "shape": shapes.get(name, [-1])}
            for name, datatype in OUTPUTS.items()
        ],
    }


@router.get(f"{MODEL}/ready", openapi_extra=VIEWER)
@router.get(f"{RELEASE}/ready", openapi_extra=VIEWER)
def model_ready(job_id: str, _: TheModel) -> dict[str, Any]:
    return {"name": job_id, "ready": True}


@router.post(f"{MODEL}/infer", openapi_extra=VIEWER)
@router.post(f"{RELEASE}/infer", openapi_extra=VIEWER)
def infer(
    job_id: str,
    clone: TheModel,
    body: Annotated[bytes, Depends(_inference)],
    release: str | None = None,
) -> dict[str, Any]:
    """One input, `cases`, as for the ONNX file."""
    with user_input():
        asked = Inference.model_validate_json(body)
    numbers = _numbers(asked.inputs[0], clone)
    probabilities = clone.file.probabilities(numbers)
    found = {
        "label": np.array(clone.file.classes)[probabilities.argmax(axis=1)],
        "probabilities": probabilities,
        "in_range": clone.file.space.contains(numbers),
    }
    wanted: list[str] = [output.name for output in asked.outputs] or list(OUTPUTS)
    outputs = [
        {
            "name": name,
            "datatype": OUTPUTS[name],
            "shape": found[name].shape,
            "data": found[name].ravel().tolist(),
        }
        for name in wanted
    ]
    reply = {"model_name": job_id, "model_version": release, "id": asked.id, "outputs": outputs}
    return {key: value for key, value in reply.items() if value is not None}


def _numbers(given: InputTensor, clone: CaseClone) -> Floats:
    features = clone.file.space.features
    check_count(clone, given.shape[0])
    try:
        numbers = np.array(given.data, float).reshape(given.shape[0], len(features))
    except ValueError:
        numbers = None
    if numbers is None or given.shape != numbers.shape:
        raise InputError(f"must be [n, {len(features)}], and fit the data", "inputs", 0, "shape")
    for feature, column in zip(features, numbers.T, strict=True):
        named = not isinstance(feature, Choice) or np.isin(column, range(feature.levels)).all()
        if not named or (np.abs(column) > MAX_MAGNITUDE).any():
            raise InputError(f"has a value that {feature.name} cannot take", "inputs", 0, "data")
    return numbers

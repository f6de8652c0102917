"""The Open Inference Protocol (KServe v2). A model is a job, and its versions are releases."""

from importlib.metadata import version
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from app.api import guard
from app.api.clones import check_count
from app.api.context import TheDatabase, TheService
from app.api.tensors import MATRIX, InputTensor, numbers_of, output_tensors
from app.store.cases.clone import CaseClone
from app.store.core import jobs
from app.store.core.tables import CaseJob
from app.store.releases import releases
from cgan.base.errors import InputError, user_input
from cgan.schema.named_outputs import MAX_OUTPUTS
from cgan.space.features import listed
from cgan.space.space import MAX_FEATURES

MOST_TENSORS = 2 * MAX_OUTPUTS + 1
MODEL, RELEASE = "/models/{job_id}", "/models/{job_id}/versions/{release}"
VIEWER = guard.open_to("viewer")

public = APIRouter(prefix="/v2", tags=["inference protocol"])
router = guard.router("inference protocol", guard.TableRoute, prefix="/v2")


class RequestedOutput(BaseModel):
    name: str


class Inference(BaseModel):
    id: str | None = None
    inputs: list[InputTensor] = Field(min_length=1, max_length=MAX_FEATURES)
    outputs: list[RequestedOutput] = Field(default=[], max_length=MOST_TENSORS)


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
    width = len(clone.file.space.names)
    of_no_cases = output_tensors(clone.file, np.empty((0, width)))
    return {
        "name": job_id,
        "versions": names,
        "platform": "onnx_onnxv1",
        "inputs": [{"name": MATRIX, "datatype": "FP64", "shape": [-1, width]}],
        "outputs": [
            {"name": name, "datatype": datatype, "shape": [-1, *values.shape[1:]]}
            for name, (datatype, values) in of_no_cases.items()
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
    """One input, `cases`, as for the ONNX file; or one for each feature, by its name."""
    with user_input():
        asked = Inference.model_validate_json(body)
    check_count(clone, asked.inputs[0].shape[0])
    found = output_tensors(clone.file, numbers_of(asked.inputs, clone.file.space))
    for index, output in enumerate(asked.outputs):
        if output.name not in found:
            raise InputError(f"must be one of {listed(list(found))}", "outputs", index, "name")
    wanted = {output.name: found[output.name] for output in asked.outputs} or found
    outputs = [
        {"name": name, "datatype": datatype, "shape": values.shape, "data": values.ravel().tolist()}
        for name, (datatype, values) in wanted.items()
    ]
    reply = {"model_name": job_id, "model_version": release, "id": asked.id, "outputs": outputs}
    return {key: value for key, value in reply.items() if value is not None}

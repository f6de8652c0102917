"""The Open Inference Protocol (KServe v2). A model is a job, and its versions are releases."""

from importlib.metadata import version
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api import compression, guard, openapi
from app.api.clones import check_count
from app.api.context import TheDatabase, TheService
from app.api.inference_bodies import (
    Inference,
    InferenceReply,
    ModelMetadata,
    ModelReadiness,
    OutputTensor,
    ServerMetadata,
    TensorMetadata,
)
from app.api.tensors import MATRIX, case_count, numbers_of, output_tensors
from app.store.cases.clone import CaseClone
from app.store.core import jobs
from app.store.core.tables import CaseJob
from app.store.releases import releases
from cgan.base.errors import InputError, user_input
from cgan.space.features import listed

MODEL, RELEASE = "/models/{job_id}", "/models/{job_id}/versions/{release}"
VIEWER = guard.open_to("viewer")
INFERENCE = VIEWER | openapi.json_body(Inference)

public = APIRouter(prefix="/v2", tags=["inference protocol"])
router = guard.router("inference protocol", guard.TableRoute, prefix="/v2")


@public.get("")
async def server_metadata() -> ServerMetadata:
    return ServerMetadata(name="cloning-gan", version=version("cloning-gan"), extensions=[])


@public.get("/health/live")
async def server_live() -> dict[str, bool]:
    return {"live": True}


@public.get("/health/ready")
def server_ready(database: TheDatabase) -> dict[str, bool]:
    database.ping()
    return {"ready": True}


def _model(job_id: str, service: TheService, release: str | None = None) -> CaseClone:
    return service.clones.of_cases(job_id, release)


async def _body(request: Request) -> bytes:
    """Read here, as some clients send no content type."""
    if "inference-header-content-length" in request.headers:
        raise InputError("must be JSON; set binary_data=False", "inputs")
    sent = await request.body()
    encoding = request.headers.get("content-encoding", "")
    return await run_in_threadpool(compression.inflated, sent, encoding, guard.TableRoute.limit)


TheModel = Annotated[CaseClone, Depends(_model)]


@router.get(MODEL, openapi_extra=VIEWER)
@router.get(RELEASE, openapi_extra=VIEWER)
def model_metadata(job_id: str, clone: TheModel, database: TheDatabase) -> ModelMetadata:
    with database.reading() as session:
        job = jobs.get(session, job_id, CaseJob)
        names = [release.name for release in releases.listed(session, job)]
    width = len(clone.file.space.names)
    of_no_cases = output_tensors(clone.file, np.empty((0, width)))
    return ModelMetadata(
        name=job_id,
        versions=names,
        inputs=[TensorMetadata(name=MATRIX, datatype="FP64", shape=[-1, width])],
        outputs=[
            TensorMetadata(name=name, datatype=datatype, shape=[-1, *values.shape[1:]])
            for name, (datatype, values) in of_no_cases.items()
        ],
    )


@router.get(f"{MODEL}/ready", openapi_extra=VIEWER)
@router.get(f"{RELEASE}/ready", openapi_extra=VIEWER)
def model_ready(job_id: str, _: TheModel) -> ModelReadiness:
    return ModelReadiness(name=job_id, ready=True)


@router.post(f"{MODEL}/infer", response_model=InferenceReply, openapi_extra=INFERENCE)
@router.post(f"{RELEASE}/infer", response_model=InferenceReply, openapi_extra=INFERENCE)
def infer(job_id: str, clone: TheModel, body: Annotated[bytes, Depends(_body)]) -> Response:
    """One input, `cases`, as for the ONNX file; or one for each feature, by its name.

    The body may have a `Content-Encoding` of `gzip` or `deflate`.
    """
    return Response(_reply_to(body, job_id, clone), media_type=openapi.JSON)


def _reply_to(body: bytes, job_id: str, clone: CaseClone) -> str:
    with user_input():
        asked = Inference.model_validate_json(body)
    check_count(clone, case_count(asked.inputs))
    found = output_tensors(clone.file, numbers_of(asked.inputs, clone.file.space))
    for index, output in enumerate(asked.outputs):
        if output.name not in found:
            raise InputError(f"must be one of {listed(list(found))}", "outputs", index, "name")
    wanted = {output.name: found[output.name] for output in asked.outputs} or found
    outputs = [
        OutputTensor(
            name=name, datatype=datatype, shape=list(values.shape), data=values.ravel().tolist()
        )
        for name, (datatype, values) in wanted.items()
    ]
    reply = InferenceReply(
        model_name=job_id, model_version=clone.release, id=asked.id, outputs=outputs
    )
    return reply.model_dump_json()

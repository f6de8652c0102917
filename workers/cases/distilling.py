"""Fills an order for a small release. The job's lock is renewed meanwhile, as in any step."""

import logging
from dataclasses import replace

from app.store.cases import learnt
from app.store.core.job_locks import JobLock, SupersededError
from app.store.core.outages import is_outage
from app.store.core.tables import CaseJob, Release, ReleaseOrder
from app.store.releases import orders, releases
from cgan.base.errors import InputError
from cgan.export import footprint, make_up, storage
from cgan.export.onnx_file import to_onnx
from cgan.learning.distillation import distil
from cgan.learning.tuning import Tuning
from cgan.messages.releases import Distillation

MAX_REASON_LENGTH = 500

logger = logging.getLogger(__name__)


def fill_next_order(lock: JobLock[CaseJob], tuning: Tuning) -> None:
    """Only one, so that the job learns between two orders. The step goes on afterwards."""
    with lock.reading() as (session, job):
        if orders.next_pending(session, job) is None:
            return
    with lock.writing() as (session, job):
        order = orders.begin_next(session, job)
        if order is None:
            return
        weights, packed_data = order.weights, order.data
    try:
        release = _small_release(lock, order, weights, packed_data, tuning)
    except Exception as error:
        if isinstance(error, SupersededError) or is_outage(error):
            raise
        logger.exception("job %s cannot have release %s", job.id, order.name, extra={"job": job.id})
        with lock.writing() as (session, job):
            orders.fail(session, job, order.name, _reason(error))
    else:
        with lock.writing() as (session, job):
            orders.fill(session, job, release)


def _small_release(
    lock: JobLock[CaseJob], order: ReleaseOrder, weights: bytes, packed_data: bytes, tuning: Tuning
) -> Release:
    whole = storage.load(weights)
    known_cases = learnt.released_cases(releases.unpacked(packed_data), whole.space)
    small, agreement, losses = distil(whole, order.most_bytes, known_cases, tuning)
    distillation = Distillation(
        most_bytes=order.most_bytes,
        flash_bytes=footprint.flash_bytes(small),
        made_of=make_up.in_words(small),
        from_version=order.from_version,
        from_release=order.from_release,
        agreement_with_whole=agreement,
        losses=list(losses),
    )
    dumped = storage.dump(small)
    with lock.reading() as (session, job):
        version = releases.version_for(session, job, dumped)
    about = replace(order.about, small=distillation, log=None)  # That score was the whole clone's.
    draft = releases.Draft(job, version, about, dumped, to_onnx(small), packed_data)
    return draft.finish(order.name)


def _reason(error: Exception) -> str:
    words = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return words[:MAX_REASON_LENGTH]

"""A submission's aligned predictions, in and out of storage."""

import io

import numpy as np
from django.conf import settings

from competition.core.storage import read_stored, store
from competition.hosting.models import Scoring
from competition.hosting.stored import form_under
from competition.submissions.models import Submission
from scoring.arrays import Floats
from scoring.matching import Predictions, read_predictions


def read_upload(content: bytes, scoring: Scoring) -> Predictions:
    return read_predictions(content, form_under(scoring), scoring.needs, settings.LIMITS)


def store_values(values: Floats) -> str:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(values), allow_pickle=False)
    return store(file.getvalue())


def values_for(submission: Submission, scoring: Scoring) -> Floats:
    """Raises a refusal if the metric has changed to one that can't take the file."""
    if submission.read_as != scoring.needs or scoring.task != scoring.dataset.task:
        return read_upload(read_stored(submission.original), scoring).values
    values: Floats = np.load(io.BytesIO(read_stored(submission.predictions)), allow_pickle=False)
    return values

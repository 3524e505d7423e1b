"""Outcomes that come later."""

from ninja import File, Form, UploadedFile
from ninja.decorators import decorate_view

from competition.api.auth import Request, Router
from competition.core.uploads import reads_put_form, take_upload, takes_uploads
from competition.corrections.outcomes import OutcomesState, outcomes_state, supply_outcomes
from competition.hosting.access import Access

router = Router(tags=["Competitions"])


@router.get("/competitions/{slug:slug}/solution", response=OutcomesState)
def get_outcomes(request: Request, access: Access) -> OutcomesState:
    """For staff: how many test rows have an outcome. The file itself is `files/solution.csv`."""
    return outcomes_state(access)


@router.put("/competitions/{slug:slug}/solution", response=OutcomesState)
@decorate_view(reads_put_form)
@takes_uploads()
def put_outcomes(
    request: Request, access: Access, file: File[UploadedFile], close: Form[bool] = False
) -> OutcomesState:
    """Add outcomes for any of the test rows: the id, the target, and optionally `Usage`. An outcome that
    differs from an earlier one is refused, as that takes a correction. `close` moves the deadline to now."""
    return supply_outcomes(access, take_upload(request, file).content, close=close)

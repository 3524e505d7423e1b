from competition.api.auth import Request, Router
from competition.api.schemas import Input
from competition.hosting.access import Access
from competition.integrity import actions, queries
from competition.integrity.queries import FlaggedFinding, IntegrityReport

router = Router(tags=["Integrity"])


class ReviewIn(Input):
    note: str = ""


_PATH = "/competitions/{slug:slug}/integrity"


@router.get(_PATH, response=IntegrityReport)
def get_integrity(request: Request, access: Access, private: bool = False) -> IntegrityReport:
    """For staff. Before the reveal, findings from the private rows come only with `private=true`."""
    return queries.integrity_report(access, private=private)


@router.post(_PATH, response={202: IntegrityReport})
def start_integrity_check(request: Request, access: Access) -> IntegrityReport:
    actions.start_check(access)
    return queries.run_state(access)


@router.put(f"{_PATH}/{{slug:key}}/review", response=FlaggedFinding)
def mark_finding(request: Request, access: Access, key: str, body: ReviewIn) -> FlaggedFinding:
    """Marks a finding as looked at."""
    actions.mark_looked_at(access, key, body.note)
    return queries.flag_with_key(access, key)


@router.delete(f"{_PATH}/{{slug:key}}/review", response=FlaggedFinding)
def reopen_finding(request: Request, access: Access, key: str) -> FlaggedFinding:
    """Takes the mark off. Notes stay."""
    actions.reopen(access, key)
    return queries.flag_with_key(access, key)

"""Podium's calls to an LMS: Names and Role Provisioning 2.0, and Assignment and Grade Services 2.0."""

import secrets
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import urljoin, urlsplit

from django.utils import timezone
from pydantic import RootModel

from competition.identities.keys import key_pair, signed
from competition.identities.oidc import TokenGrant
from competition.identities.remote import (
    RemoteFault,
    RemoteResponse,
    call,
    origin_of,
    require_as_secure,
    with_query,
)
from competition.leagues.models import League
from competition.leagues.subjects import (
    Subject,
)
from competition.lms import launches
from competition.lms.launches import LineItem, LmsMember, MemberPage
from competition.lms.models import CourseLink
from scoring.language import _

MAX_PAGES = 1000
_MEMBERS = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
_LINE_ITEM = "application/vnd.ims.lis.v2.lineitem+json"
_LINE_ITEMS = "application/vnd.ims.lis.v2.lineitemcontainer+json"
_SCORE = "application/vnd.ims.lis.v1.score+json"


def line_item_for(subject: Subject, out_of: float) -> dict[str, Any]:
    kind = "league:" if isinstance(subject, League) else ""  # their slugs may be the same
    return {"label": subject.title, "scoreMaximum": out_of, "resourceId": f"podium-{kind}{subject.slug}"}


class LmsClient:
    def __init__(self, link: CourseLink) -> None:
        self.link, self.platform = link, link.platform
        self._tokens: dict[str, str] = {}

    def members(self) -> Iterator[LmsMember]:
        for answer in self._pages(self.link.members_url, launches.MEMBERS_SCOPE, _MEMBERS):
            page = answer.read_as(MemberPage)
            if page.context.id != self.link.context_id:
                raise RemoteFault(
                    _("{platform} sent the class list of another course.", platform=self.platform)
                )
            yield from page.members

    def line_item(self, known_url: str, wanted: dict[str, Any]) -> str:
        """The column's address: the known one unless it was deleted, else one found, else a new one."""
        scope, container = launches.LINE_ITEM_SCOPE, self.link.line_items_url
        may_manage = container and scope in self.link.grade_scopes
        if known_url and (not may_manage or self._exists(known_url)):
            return known_url
        if not may_manage:
            raise RemoteFault(
                _(
                    "{platform} doesn't let Podium make a column. Add a graded link there and open it.",
                    platform=self.platform,
                ),
                400,
            )
        for answer in self._pages(
            with_query(container, resource_id=wanted["resourceId"]), scope, _LINE_ITEMS
        ):
            for item in answer.read_as(RootModel[list[LineItem]]).root:
                if item.resource_id == wanted["resourceId"]:
                    return item.id
        headers = {"Content-Type": _LINE_ITEM, "Accept": _LINE_ITEM}
        return self._call("POST", container, scope, headers, json=wanted).read_as(LineItem).id

    def send_score(self, line_item_url: str, subject: str, points: float, out_of: float) -> None:
        url = urlsplit(line_item_url)
        score = {
            "userId": subject,
            "scoreGiven": points,
            "scoreMaximum": out_of,
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",
            # The time of sending: Canvas and Moodle refuse one that is older than their last change.
            "timestamp": timezone.now().isoformat(timespec="milliseconds"),
            # Or Canvas records work handed in at this moment, which is after any due date.
            "https://canvas.instructure.com/lti/submission": {"new_submission": False},
        }
        scores_url = url._replace(path=f"{url.path.rstrip('/')}/scores").geturl()
        self._call("POST", scores_url, launches.SCORE_SCOPE, {"Content-Type": _SCORE}, json=score)

    def _exists(self, url: str) -> bool:
        try:
            self._call("GET", url, launches.LINE_ITEM_SCOPE, {"Accept": _LINE_ITEM})
        except RemoteFault as fault:
            if fault.answered != 404:
                raise
            return False
        return True

    def _pages(self, url: str, scope: str, media_type: str) -> Iterator[RemoteResponse]:
        origin, seen = origin_of(url), set[str]()
        while origin_of(url) == origin and url not in seen and len(seen) < MAX_PAGES:
            seen.add(url)
            yield (answer := self._call("GET", url, scope, {"Accept": media_type}))
            if not answer.next_page:
                return
            url = urljoin(url, answer.next_page)
        raise RemoteFault(
            _("The pages from {platform} never end, or lead to another host.", platform=self.platform)
        )

    def _call(
        self, method: str, url: str, scope: str, headers: dict[str, str], **options: Any
    ) -> RemoteResponse:
        require_as_secure(url, self.platform.token_url)
        may_have_expired = scope in self._tokens
        if not may_have_expired:
            self._tokens[scope] = self._new_token(scope)
        try:
            return call(
                method,
                url,
                headers=headers | {"Authorization": f"Bearer {self._tokens[scope]}"},
                **options,
            )
        except RemoteFault as fault:
            if fault.answered != 401 or not may_have_expired:
                raise
        del self._tokens[scope]
        return self._call(method, url, scope, headers, **options)

    def _new_token(self, scope: str) -> str:
        client_id, url = self.platform.client_id, self.platform.token_url
        assertion = {"iss": client_id, "sub": client_id, "aud": url, "jti": secrets.token_hex(16)}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": signed(key_pair(launches.PROTOCOL), assertion, timedelta(minutes=5)),
            "scope": scope,
        }
        try:
            return call("POST", url, data=form).read_as(TokenGrant).access_token
        except RemoteFault as fault:
            raise RemoteFault(_("Podium got no access token: {fault}", fault=fault)) from None

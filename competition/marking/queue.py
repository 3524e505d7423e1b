"""The work that there is to mark, under names or under codes."""

import re
from base64 import b32encode
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Literal

from django.utils.crypto import salted_hmac

from competition.core.refusals import or_not_found
from competition.courses.models import MembershipQuerySet, Role
from competition.handins.models import HandIn
from competition.handins.parties import Party, parties
from competition.handins.queries import hand_in_in
from competition.handins.rules import FileVersion, endings
from competition.leagues.subjects import SubjectAccess
from scoring.language import _

State = Literal["to_mark", "replaced", "rubric_changed", "marked", "disqualified", "nothing"]

# Without names a file keeps only such an ending, as that of `ann.smith` is a name.
_PLAIN_ENDING = re.compile(
    r"\.(pdf|html?|[dx][ol][cs]x?|pptx?|od[tsp]|rtf|txt|log|smcl|tex|md|markdown|[rq]md|rnw|ipynb|py|r|a?do|jl|m"
    r"|sas|sql|csv|dta|rds|zip|7z|rar|tar|(tar\.|t)?gz|png|jpe?g|gif|webp)\Z"
)


@dataclass
class Work:
    """One team's or person's work, as markers know it."""

    party: Party
    code: str
    name: str  # the code, where names are hidden
    students: str  # empty, where names are hidden
    marker_id: int | None
    marker: str

    @property
    def state(self) -> State:
        party = self.party
        if party.team.disqualified_reason:
            return "disqualified"
        if party.mark is None:
            return "to_mark" if party.counted else "nothing"
        if not party.needs_marking:
            return "marked"
        return "replaced" if party.was_replaced else "rubric_changed"

    def filename(self, version: FileVersion) -> str:
        if not self.party.hand_in.anonymous:
            return version.filename
        name = version.filename.lower()
        known = _PLAIN_ENDING.search(name)
        ending = known[0] if known else next(filter(name.endswith, endings(self.party.hand_in)), "")
        return self.code + ending


class Queue:
    """All of a hand-in's work, in the order of its names. For staff."""

    def __init__(self, access: SubjectAccess, hand_in_id: int) -> None:
        access.require_staff()
        self.access, self.hand_in = access, hand_in_in(access, hand_in_id)
        hand_in, members = self.hand_in, access.course.memberships
        self.staff = _names(members.joined().exclude(role=Role.STUDENT))
        names = {} if hand_in.anonymous else _names(members.students())
        markers = dict(hand_in.folders.filter(marker__in=self.staff).values_list("pk", "marker"))
        key, self._by_code, self.works = _code_key(hand_in), {}, []
        self.by_user: dict[int, Work] = {}
        for party in parties(hand_in):
            # Any member's code will do, so that a link or a sheet outlasts a change of team.
            codes = [_code(key, user) for user in party.user_ids]
            students = "" if hand_in.anonymous else ", ".join(names.get(user, "") for user in party.user_ids)
            name = students if hand_in.by_person or not party.team.id else party.team.name
            marker = markers.get(party.folder_id or 0)
            shown = codes[0] if hand_in.anonymous else name or codes[0]
            work = Work(party, codes[0], shown, students, marker, self.staff.get(marker or 0, ""))
            self.works.append(work)
            self._by_code.update(dict.fromkeys(codes, work))
            self.by_user.update(dict.fromkeys(party.user_ids, work))
        self.works.sort(key=lambda work: (work.name.casefold(), work.code))

    def find(self, code: str) -> Work | None:
        return self._by_code.get(code.strip().upper())

    def get(self, code: str) -> Work:
        return or_not_found(self.find(code), _("No team or student has this code."))

    def chosen(self, marker_id: int | None = None, only_unmarked: bool = False) -> list[Work]:
        return [
            work
            for work in self.works
            if marker_id in (None, work.marker_id) and (work.party.needs_marking or not only_unmarked)
        ]

    def neighbours(self, work: Work, among: list[Work]) -> tuple[Work | None, Work | None]:
        """Those before and after it that have a file or a mark. It need not be among them itself."""
        codes = {one.code for one in among if one.party.counted or one.party.mark} | {work.code}
        row = [one for one in self.works if one.code in codes]
        place = [one.code for one in row].index(work.code)
        return row[place - 1] if place else None, next(iter(row[place + 1 :]), None)


def _names(members: MembershipQuerySet) -> Mapping[int, str]:
    rows = members.values_list("user", "listed_name", "user__name", "listed_email", "user__email")
    return {user: next(filter(None, names), "") for user, *names in rows}


def _code_key(hand_in: HandIn) -> bytes:
    return salted_hmac("podium.marking", str(hand_in.pk), algorithm="sha256").digest()


def _code(key: bytes, user_id: int) -> str:
    """It differs from hand-in to hand-in, and starts with a letter so that no spreadsheet sees a number."""
    return "W" + b32encode(blake2b(b"%d" % user_id, key=key, digest_size=5).digest()).decode()

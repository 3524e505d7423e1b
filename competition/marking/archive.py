"""All of a hand-in's files as one zip."""

from itertools import chain, starmap

from competition.core.downloads import Download, stored_member
from competition.core.refusals import Invalid
from competition.handins.parties import parties
from competition.handins.rules import FileVersion
from competition.handouts.names import free_name, safe_name
from competition.marking.context import code_hand_ins
from competition.marking.queue import Queue, Work
from competition.marking.sheets import download_name, template_bytes


def archive(queue: Queue, works: list[Work]) -> Download:
    """The marks' sheet, and a folder for each work: what counts, the picks' code, and the other versions."""
    code = [
        {user: party for party in parties(hand_in) for user in party.user_ids}
        for hand_in in code_hand_ins(queue.hand_in)
    ]

    def members(work: Work) -> list[tuple[str, str]]:
        party, taken = work.party, set[str]()
        places: list[tuple[str, FileVersion | None]] = [] if party.picks else [("", party.counted)]
        for picks in (party.picks, *(of[party.user_ids[0]].picks for of in code if party.user_ids[0] in of)):
            places += [(f"pick-{place}/", one) for place, one in enumerate(picks.values(), 1)]
        places += [("other-versions/", one) for one in party.versions if one not in party.files]
        folder = work.code if work.name == work.code else f"{_safe(work.name.replace('/', '-'))}-{work.code}"
        found = []
        for place, version in places:
            if version:
                taken.add((name := free_name(_safe(work.filename(version)), taken)).casefold())
                found.append((f"{folder}/{place}{name}", version.file))
        return found

    sheet = ("marks.csv", template_bytes(queue, works))
    files = starmap(stored_member, chain.from_iterable(map(members, works)))
    return Download.of_long_archive(download_name(queue, "files.zip"), chain([sheet], files))


def _safe(name: str) -> str:
    try:
        return safe_name(name)
    except Invalid:
        return "file"

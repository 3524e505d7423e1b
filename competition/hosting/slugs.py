"""A competition's slug follows its title until it is published, and later only to keep up a disguise."""

import re
from pathlib import PurePath

from competition.core.slugs import save_with_free_slug
from competition.courses.models import LogEntry
from competition.hosting.models import Competition, Dataset, FormerSlug

# These say nothing about where the data came from.
_PLAIN_STEMS = ("data", "train", "test", "solution", "simulated", "")


def save_with_slug(competition: Competition) -> None:
    """Insert a new draft, or move a locked competition to its title's slug along with its log."""
    old = competition.slug
    reserved = FormerSlug.objects.exclude(competition=competition.pk or 0).values_list("slug", flat=True)
    save_with_free_slug(competition, competition.title, reserved)
    if old and old != competition.slug:
        kept = {"competition": competition, "was_published": competition.published_at is not None}
        FormerSlug.objects.update_or_create(slug=old, defaults=kept)
        entries = LogEntry.objects.filter(course=competition.course_id, competition_slug=old)
        entries.update(competition_slug=competition.slug)


def undoes_disguise(name: str, dataset: Dataset) -> bool:
    """Whether a text or slug holds the name of a file whose data is disguised."""
    stems = (PurePath(source["filename"]).name.partition(".")[0] for source in dataset.sources.values())
    return bool(dataset.recipe["disguise"]) and any(
        f"-{stem}-" in f"-{_words(name)}-" for stem in map(_words, stems) if stem not in _PLAIN_STEMS
    )


def _words(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.casefold()))

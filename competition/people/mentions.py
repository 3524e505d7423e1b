"""Finding a person in free text, by what can stand for nobody and nothing else."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.apps import apps

from competition.courses.models import Course, Membership
from competition.people.data_rules import FREE_TEXT, in_course

MIN_ID_LENGTH = 5
EXCERPT_MARGIN = 40


class Mention(NamedTuple):
    term: str
    excerpt: str


def is_full_name(name: str) -> bool:
    """Whether it has two words, or is Chinese or Korean. One word may be a month, and digits a date."""
    is_wide = len(name) > 1 and all(unicodedata.east_asian_width(letter) == "W" for letter in name)
    return is_wide or (len(name.split()) > 1 and not re.search(r"\d", name))


def is_distinctive_id(text: str) -> bool:
    """Whether it is long and has a digit. A short id may be a year or “R2”, and one without digits a word."""
    return len(text) >= MIN_ID_LENGTH and bool(re.search(r"\d", text))


def is_address(text: str) -> bool:
    return bool(re.fullmatch(r"\S+@\S+", text))


class Mentions:
    """Finds and replaces one person's `terms`. What other members are known by is never touched."""

    def __init__(self, terms: Iterable[str], others: Iterable[Membership]) -> None:
        theirs = {
            text.lower()
            for one in others
            for text in (one.listed_name, one.listed_email, one.student_id, one.user.name, one.user.email)
        }
        self.terms = {term.lower(): term for term in terms if term.lower() not in theirs}
        # “Ann Lee” must not be cut out of a classmate's “Mary Ann Lee”.
        own = _pattern(self.terms.values())
        self.pattern = _pattern([*self.terms.values(), *filter(own.search, theirs)])

    def find(self, text: str) -> Iterator[Mention]:
        for found in self.pattern.finditer(text):
            if term := self.terms.get(found[0].lower()):
                start, end = max(0, found.start() - EXCERPT_MARGIN), found.end() + EXCERPT_MARGIN
                yield Mention(term, "…" * (start > 0) + text[start:end] + "…" * (end < len(text)))

    def replace(self, course: Course, replacement: str, *, log_only: bool = False) -> list[Mention]:
        """Rewrites the course's texts, and returns what they said."""
        mentions: list[Mention] = []

        def replaced(value: Any) -> Any:
            match value:
                case str():
                    mentions.extend(self.find(value))
                    return self.pattern.sub(
                        lambda found: replacement if found[0].lower() in self.terms else found[0], value
                    )
                case list():
                    return [replaced(item) for item in value]
                case dict():
                    return {key: replaced(item) for key, item in value.items()}
            return value

        for label, to_course, names in FREE_TEXT:
            if not self.terms or (log_only and label != "courses.LogEntry"):
                continue
            model = apps.get_model(label)
            for name in names:
                max_length = model._meta.get_field(name).max_length
                for pk, old in list(
                    model.objects.filter(in_course(to_course, course)).values_list("pk", name)
                ):
                    if (new := replaced(old)) != old:
                        model.objects.filter(pk=pk).update(**{name: new[:max_length] if max_length else new})
        return mentions


def _pattern(terms: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(terms, key=len, reverse=True)
    return re.compile("|".join(map(_whole, longest_first)) or "(?!)", re.IGNORECASE)


def _whole(term: str) -> str:
    """A pattern for the term, but not as a part of a longer address, number or word."""
    if is_address(term):
        return rf"(?<![\w.+-]){re.escape(term)}(?![\w-]|\.\w)"
    word = rf"(?<![^\W_]){re.escape(term)}(?![^\W_])"
    return rf"(?<!\d[.,]){word}(?![.,]\d)" if term.isdigit() else word

"""Pictures for a competition's description, rules and announcements. Students see those that a text shows."""

import re
from urllib.parse import unquote

from django.http import FileResponse

from competition.core.downloads import Download
from competition.core.refusals import Invalid, NotFound, validate
from competition.core.storage import store
from competition.handouts.images import MAX_PICTURE_BYTES, MAX_PIXELS, clean_image
from competition.handouts.models import Picture
from competition.handouts.names import safe_name
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.hosting.models import Competition
from competition.hosting.slugs import undoes_disguise
from scoring.language import _
from scoring.limits import MEGABYTE

MAX_PICTURES = 50
# A text names a picture by a relative path, which is as true in a clone and beside an exported text.
FOLDER = "pictures/"


def picture_limits_sentence() -> str:
    return _(
        "At most {count} pictures: PNG, JPEG, GIF or WebP, of {size:g} MB and {pixels:g} megapixels each.",
        count=MAX_PICTURES,
        size=MAX_PICTURE_BYTES / MEGABYTE,
        pixels=MAX_PIXELS / 1e6,
    )


def markdown_of(picture: Picture) -> str:
    alt = re.sub(r"([][\\`*_$<])", r"\\\1", picture.alt)
    return f"![{alt}]({FOLDER}{picture.name})"


def pictures_for_staff(access: Access) -> list[Picture]:
    access.require_staff()
    return list(access.competition.pictures.all())


def is_shown(picture: Picture) -> bool:
    """Whether a text that the course's members read names it."""
    competition = picture.competition
    texts = [
        competition.description,
        competition.rules,
        *competition.announcements.values_list("text", flat=True),
    ]
    named = re.compile(rf"{FOLDER}{re.escape(picture.name)}(?![\w.-])")
    return any(named.search(unquote(text)) for text in texts)


def picture_response(access: Access, name: str) -> FileResponse:
    picture = _find(access.competition, name)
    if not (picture and access.role and (access.is_staff or is_shown(picture))):
        raise NotFound(_("There is no such picture."))
    # A page's <img> shows it all the same, but a browser that is sent to the address only saves it.
    response = Download.of_stored(picture.name, picture.key).response()
    response["Content-Type"] = picture.content_type
    response["Cross-Origin-Resource-Policy"] = "same-origin"
    return response


def add_picture(access: Access, filename: str, content: bytes, alt: str) -> Picture:
    """Adds a picture, or replaces the one of this name."""
    access.require_staff()
    competition, image = access.competition, clean_image(content)
    name = safe_name(filename)
    # A copy that someone saves must open as a picture too.
    if not name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".webp")):
        name = safe_name(f"{name}.{image.content_type.removeprefix('image/')}")
    if undoes_disguise(f"{name} {alt}", competition.scoring.dataset):
        raise Invalid(_("It would undo the disguise: it has your data file's name."), "file")
    picture = Picture(competition=competition, name=name, alt=" ".join(alt.split()), key=store(image.content))
    picture.content_type, picture.width, picture.height = image[1:]
    if not picture.alt:
        raise Invalid(_("Say what the picture shows, for those who can't see it."), "alt")
    validate(picture)
    with locked(competition):
        old = _find(competition, name)
        if old:
            _require_may_change(access, old)
            picture.pk, picture.name, picture._state.adding = old.pk, old.name, False
        elif competition.pictures.count() >= MAX_PICTURES:
            raise Invalid(f"{picture_limits_sentence()} {_('Remove one first.')}", "too_many_pictures")
        picture.save()
        access.log(_("Uploaded the picture {name}.", name=picture.name))
    return picture


def remove_picture(access: Access, name: str) -> None:
    access.require_staff()
    with locked(access.competition):
        if not (picture := _find(access.competition, name)):
            raise NotFound(_("There is no such picture."))
        _require_may_change(access, picture)
        picture.delete()
        access.log(_("Removed the picture {name}.", name=picture.name))


def _require_may_change(access: Access, picture: Picture) -> None:
    """Assistants write announcements, but not the description or the rules."""
    if FOLDER + picture.name in unquote(access.competition.description + access.competition.rules):
        access.require_instructor()


def _find(competition: Competition, name: str) -> Picture | None:
    return next(
        (each for each in competition.pictures.all() if each.name.casefold() == name.casefold()), None
    )

"""Drawing an uploaded picture again from its pixels, so that nothing else in the file reaches a reader."""

import io
from typing import NamedTuple

from competition.core.refusals import Invalid
from scoring.language import _
from scoring.limits import MEGABYTE, TOO_LARGE

MAX_PICTURE_BYTES = 10 * MEGABYTE
MAX_PIXELS = 25_000_000
_MAX_SIDE = 2400


class CleanImage(NamedTuple):
    content: bytes
    content_type: str
    width: int
    height: int


def clean_image(content: bytes) -> CleanImage:
    """A PNG, or a JPEG for a photograph: upright, of a size for screens, and with no metadata."""
    from PIL import Image, ImageOps

    if len(content) > MAX_PICTURE_BYTES:
        message = _("The picture is too large: the limit is {size:g} MB.", size=MAX_PICTURE_BYTES / MEGABYTE)
        raise Invalid(message, TOO_LARGE)
    too_many = Invalid(
        _("The picture is too large: the limit is {most:,} pixels.", most=MAX_PIXELS), TOO_LARGE
    )
    try:
        with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as opened:
            if opened.width * opened.height > MAX_PIXELS:  # from the header, before any is decoded
                raise too_many
            is_clear = opened.has_transparency_data
            kind = "JPEG" if opened.format in ("JPEG", "MPO", "WEBP") and not is_clear else "PNG"
            image = ImageOps.exif_transpose(opened).convert("RGBA" if is_clear else "RGB")
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_many from None
    except (OSError, ValueError, SyntaxError, EOFError):
        message = _(
            "This is no PNG, JPEG, GIF or WebP picture, or it is damaged. SVG and PDF can hold programs, so "
            "save those as PNG."
        )
        raise Invalid(message, "file") from None
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    image.info.clear()
    image.save(clean := io.BytesIO(), kind, quality=90)
    return CleanImage(clean.getvalue(), f"image/{kind.lower()}", *image.size)

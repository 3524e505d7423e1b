"""A competition from a TOML file and the files that it names, and back again."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.http import FileResponse
from django.utils import timezone
from ninja import Field, File, Form, Schema, UploadedFile

from competition.accounts.models import User
from competition.api.auth import Request, Router
from competition.api.competition_schemas import CompetitionOut, competition_out
from competition.api.definitions import Definition, Simulation, definition_of, parse, text_of
from competition.api.errors import Error
from competition.api.schemas import FILE_ANSWER, Input
from competition.cloning.actions import MAX_DAYS
from competition.cloning.exporting import FILE_FORMAT, export_competition
from competition.cloning.importing import complete_draft, deleted_if_refused, doubts_about
from competition.core.refusals import Invalid, NotAllowed, NotFound
from competition.core.storage import store
from competition.core.uploads import Upload, take_stream, take_upload, takes_uploads
from competition.courses.access import CourseAccess
from competition.courses.models import Role
from competition.courses.queries import courses_of
from competition.handouts.copying import import_files
from competition.handouts.dictionary import import_dictionary
from competition.handouts.pictures import add_picture
from competition.hosting import drafts
from competition.hosting.access import Access
from competition.hosting.plan import (
    FILE_SETS,
    ONE_TABLE,
    OWN_FILES,
    PLAN_SETTINGS,
    Plan,
    Source,
    store_sources,
)
from competition.hosting.unused_settings import unused_settings
from competition.publishing.actions import split_changes
from competition.simulations.actions import create_simulated
from competition.simulations.origins import GeneratorOrigin, Origin, RedrawOrigin
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.simulation import get_generator
from scoring.structure import Split, Structure

router = Router(tags=["Competition files"])

_TEXTS = {"description": "description_file", "rules": "rules_file"}
_FILE_KEYS = (*ONE_TABLE, *OWN_FILES, *_TEXTS.values())
_HANDOUT_KEYS = ("files", "pictures", "dictionary", "dictionary_file")
_NOT_SETTINGS = (
    *_FILE_KEYS,
    *_HANDOUT_KEYS,
    "format",
    "legacy_reading",
    "course",
    "structure",
    "simulation",
    "teams",
    "baselines",
    "hand_ins",
    "grading",
)
# The defaults of release 0.1.0, so that a file with a seed draws the rows that it drew then.
_EARLY_ROWS = {"curve": 500}


class Placing(Input):
    course: str = Field("", description="By default the file's `course`, or else the only one that you teach")
    shift_days: int = Field(0, ge=-MAX_DAYS, le=MAX_DAYS, description="Moves every time in the file")


class CreatedFromFile(Schema):
    competition: CompetitionOut
    warnings: list[Error]


@router.post("/competition-files", response={201: CreatedFromFile}, summary="Create From File")
@takes_uploads(files=5)  # the data, and the most that extra files may add up to
def create_competition(
    request: Request,
    body: Form[Placing],
    definition: File[UploadedFile],
    data: File[UploadedFile | None] = None,
    train: File[UploadedFile | None] = None,
    test: File[UploadedFile | None] = None,
    solution: File[UploadedFile | None] = None,
    description_file: File[UploadedFile | None] = None,
    rules_file: File[UploadedFile | None] = None,
    dictionary_file: File[UploadedFile | None] = None,
    files: File[list[UploadedFile] | None] = None,
    pictures: File[list[UploadedFile] | None] = None,
) -> object:
    """A draft from the TOML file `definition`. Send each file that it names under the key that names it,
    and `files` and `pictures` in their order."""
    toml = take_upload(request, definition)
    taught = _taught_by(request.auth)
    document = parse(toml.content, toml.filename)
    course = _course_among(taught, body.course or document.get("course"))
    wanted = definition_of(document, course.course.zone, timedelta(days=body.shift_days))
    sent = zip(_FILE_KEYS, (data, train, test, solution, description_file, rules_file), strict=True)
    _require_as_many("files", len(wanted.files or ()), len(files or ()))
    _require_as_many("pictures", len(wanted.pictures), len(pictures or ()))
    _require_as_many("dictionary_file", bool(wanted.dictionary_file), dictionary_file is not None)
    access, plan = _draft(
        course, wanted, {key: take_upload(request, file) for key, file in sent if file is not None}
    )
    choices = {name: choice.model_dump() for name, choice in wanted.baselines.items()}
    hand_ins = [one.model_dump(exclude_unset=True) for one in wanted.hand_ins]
    complete_draft(access, wanted.teams.model_dump(exclude_unset=True), choices, hand_ins, wanted.grading)
    with deleted_if_refused(access):
        if wanted.files is not None:
            extras = zip(wanted.files, files or (), strict=True)
            import_files(
                access,
                [(each.path, take_stream(request, file)[1], each.description) for each, file in extras],
            )
        for picture, file in zip(wanted.pictures, pictures or (), strict=True):
            add_picture(access, picture.path, take_upload(request, file).content, picture.alt)
        table = take_upload(request, dictionary_file).content if dictionary_file else None
        import_dictionary(
            access,
            table,
            {name: note.model_dump(exclude_unset=True) for name, note in wanted.dictionary.items()},
        )
    warnings = [*_left_out(access, plan), *_early_split(access, wanted), *doubts_about(access)]
    return {"competition": competition_out(access), "warnings": warnings}


@router.get("/competitions/{slug:slug}/export", openapi_extra=FILE_ANSWER)
def export(request: Request, access: Access) -> FileResponse:
    """For instructors: a zip of `competition.toml` and its files. It holds the solution and the seed."""
    return export_competition(access).response()


def _taught_by(user: User) -> dict[str, CourseAccess]:
    taught = {access.course.slug: access for access in courses_of(user) if access.role == Role.INSTRUCTOR}
    if not taught:
        raise NotAllowed(_("Only a course's instructor can create a competition, and you teach no course."))
    return taught


def _course_among(taught: Mapping[str, CourseAccess], slug: object) -> CourseAccess:
    choice = _(
        "Choose one with `--course`, or `course` in the file: {courses}.", courses=", ".join(sorted(taught))
    )
    if not slug and len(taught) > 1:
        raise Invalid(_("You teach several courses. {choice}", choice=choice), "course")
    if slug and str(slug) not in taught:
        raise NotFound(_("You teach no course “{slug!s:.60}”. {choice}", slug=slug, choice=choice), "course")
    return taught[str(slug)] if slug else next(iter(taught.values()))


def _draft(course: CourseAccess, wanted: Definition, files: dict[str, Upload]) -> tuple[Access, Plan]:
    _require_named_files(wanted, files)
    chosen = {name: value for name, value in wanted.sent().items() if name not in _NOT_SETTINGS}
    if chosen.get("reveal_at") and max(chosen["reveal_at"], wanted.deadline) <= timezone.now():
        del chosen["reveal_at"]  # a finished competition's export must still open, as a closed draft
    for name, key in _TEXTS.items():
        if text := files.pop(key, None):
            if name in chosen:
                raise Invalid(_("Give either “{name}” or “{key}”, not both.", name=name, key=key), key)
            chosen[name] = text_of(text.content, text.filename)
    if wanted.simulation:
        origin = _origin(wanted, wanted.simulation, chosen, files)
        plan, settings = _plan(wanted, chosen)
        return create_simulated(course, origin, plan, **settings), plan
    if set(files) not in FILE_SETS:
        raise Invalid(
            _(
                "Name one table as “data”, or “train” and “test” with any “solution”, or add a "
                "[simulation] with a “generator”."
            ),
            "files",
        )
    plan, settings = _plan(wanted, chosen | {"sources": store_sources(files)})
    return drafts.create_competition(course, plan, **settings), plan


def _plan(wanted: Definition, chosen: dict[str, Any]) -> tuple[Plan, dict[str, Any]]:
    if wanted.is_early_split:
        chosen = chosen | {"split": Split.ROWS}
    plan, settings = split_changes(Plan(), chosen)
    if wanted.legacy_reading or wanted.is_early_export:
        plan = replace(plan, recipe=replace(plan.recipe, legacy_reading=True))
    if wanted.structure:
        made = Structure.from_json(wanted.structure.model_dump())
        plan = replace(plan, recipe=replace(plan.recipe, made=made))
    return replace(plan, carried_over=frozenset(PLAN_SETTINGS)) if wanted.is_early_export else plan, settings


def _left_out(access: Access, plan: Plan) -> Iterator[Fault]:
    """The settings of an early export that had no effect, and have none now."""
    dataset = access.competition.scoring.dataset
    plan = replace(plan, sources=dataset.sources)
    for unused in unused_settings(plan, dataset.task if dataset.is_ready else None):
        yield Fault(
            unused.name,
            _("{key} had no effect, and was left out. {why}", key=unused.name, why=unused.message),
        )


def _early_split(access: Access, wanted: Definition) -> Iterator[Fault]:
    dataset = access.competition.scoring.dataset
    if not (wanted.is_early_split and wanted.data and dataset.is_ready):
        return
    if dataset.structure.unit_columns or dataset.structure.time_columns:
        message = _(
            "The table has units or time, but the file's seed gives the test rows that it gave in release "
            "0.1.0, drawn by row. If no class has had them, add `format = {format}` for a safer split.",
            format=FILE_FORMAT,
        )
        yield Fault("early_split", message)


def _require_as_many(key: str, named: int, sent: int) -> None:
    if named != sent:
        message = _(
            "{key}: The TOML file names {named:d} of these, and {sent:d} came.",
            key=key,
            named=named,
            sent=sent,
        )
        raise Invalid(message, key)


def _require_named_files(wanted: Definition, files: Mapping[str, Upload]) -> None:
    faults = []
    for key in _FILE_KEYS:
        if (name := getattr(wanted, key)) and key not in files:
            message = _("{key}: The TOML file names {name}, but no such file was sent.", key=key, name=name)
            faults.append(Fault(key, message))
        elif key in files and not name:
            faults.append(Fault(key, _("{key}: The TOML file names none, but one was sent.", key=key)))
    if faults:
        raise Refusal(*faults)


def _origin(
    wanted: Definition, simulation: Simulation, chosen: dict[str, Any], files: Mapping[str, Upload]
) -> Origin:
    if decided := sorted({"target", "positive", "truth_column"} & chosen.keys()):
        raise Invalid(
            _("{key}: The simulation decides this. Take it out of the top level.", key=decided[0]),
            decided[0],
        )
    given = simulation.model_fields_set
    if simulation.generator and not files and given <= {"generator", "rows", "noise"}:
        usual = int(get_generator(simulation.generator).rows.default)
        if "seed" in chosen and wanted.format is None:
            usual = _EARLY_ROWS.get(simulation.generator, usual)
        return GeneratorOrigin(
            simulation.generator, usual if simulation.rows is None else simulation.rows, simulation.noise
        )
    if set(files) == {"data"} and {"model", "target"} <= given <= {"model", "target", "positive", "drop"}:
        source = Source(key=store(files["data"].content), filename=files["data"].filename)
        return RedrawOrigin(source, simulation.target, simulation.model, simulation.positive, simulation.drop)
    raise Invalid(
        _(
            "A [simulation] has either a “generator”, with “rows” and “noise” and no data file, or a "
            "“model” and a “target”, with “positive” and “drop”, for the table that “data” names."
        ),
        "simulation",
    )

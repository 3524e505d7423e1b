"""Building the demo course through the same actions that the site uses."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import pandas as pd
from django.utils import timezone

from competition.accounts.actions import create_user
from competition.accounts.models import User
from competition.baselines.actions import fit_baselines
from competition.core.paths import FIXTURES
from competition.courses.access import CourseAccess, course_access
from competition.courses.actions import create_course, join_course
from competition.hosting.access import Access, competition_access
from competition.hosting.actions import close_now
from competition.hosting.drafts import create_competition
from competition.hosting.plan import Plan, store_sources
from competition.ops.demo.files import as_upload, do_waiting_work, download
from competition.ops.demo.league import build_league
from competition.ops.demo.sign_ins import INSTRUCTOR, STUDENT
from competition.ops.demo.students import STUDENTS, Coursework, lab_answer
from competition.publishing.actions import publish
from competition.publishing.reveal import reveal
from competition.simulations.actions import create_simulated
from competition.simulations.labs import add_lab, lab_files, try_method
from competition.simulations.origins import GeneratorOrigin
from competition.submissions.intake import SubmissionDetails, submit
from competition.team_rules.team_names import rename_own_team
from scoring.simulation import GENERATORS
from scoring.task import TEST_FILE, TRAIN_FILE


@dataclass(frozen=True)
class Exercise:
    title: str
    description_file: str
    target: str
    metric: str
    table: Callable[[pd.DataFrame], pd.DataFrame]
    is_over: bool = False


EXERCISES = [
    Exercise("Doctor visits", "visits.md", "mdvis", "mse", lambda rand: rand),
    Exercise(
        "Who sees a doctor?",
        "any-visit.md",
        "any_visit",
        "auc",
        lambda rand: rand.assign(any_visit=(rand.mdvis > 0).astype(int)).drop(columns="mdvis"),
    ),
    Exercise(
        "Physical limitations",
        "limitation.md",
        "limited",
        "brier",
        lambda rand: rand.assign(limited=(rand.physlm >= 0.5).map({True: "yes", False: "no"})).drop(
            columns=["physlm", "mdvis"]
        ),
        is_over=True,
    ),
]


def build_demo(passwords: dict[str, str]) -> None:
    instructor = create_user(INSTRUCTOR, "Ada Instructor", passwords[INSTRUCTOR])
    instructor.is_admin = instructor.is_instructor = True
    instructor.save()
    course = create_course(instructor, "Econometrics and Machine Learning", "Europe/Paris")
    emails = [STUDENT, *(f"{name.split()[-1].lower()}@example.org" for name, *_ in STUDENTS[1:])]
    students = [
        create_user(email, name, passwords.get(email))
        for email, (name, *_) in zip(emails, STUDENTS, strict=True)
    ]
    for student in students:
        join_course(student, course.join_code)
    rand = pd.read_csv(FIXTURES / "randhie.csv")
    staff = course_access(instructor, course.slug)
    for exercise in EXERCISES:
        access = _published(staff, exercise, rand)
        _compete(access, students, exercise.is_over)
    _compete(_simulated(staff), students, is_over=True)
    build_league(staff, students)
    _open_lab(staff, students)


def _published(course: CourseAccess, exercise: Exercise, rand: pd.DataFrame) -> Access:
    sources = store_sources({"data": as_upload("randhie.csv", exercise.table(rand))})
    texts = [
        (FIXTURES / "demo" / name).read_text("utf-8") for name in (exercise.description_file, "columns.md")
    ]
    access = create_competition(
        course,
        Plan(sources).choosing(target=exercise.target, metric=exercise.metric),
        title=exercise.title,
        description="\n".join(texts),
        **_limits(course),
    )
    publish(access)
    return access


def _simulated(course: CourseAccess) -> Access:
    description = GENERATORS["wages"].description + "\n" + (FIXTURES / "demo" / "wages.md").read_text("utf-8")
    access = create_simulated(
        course,
        GeneratorOrigin("wages", rows=3000),
        Plan(),
        title="Wages with a known truth",
        description=description,
        **_limits(course),
    )
    publish(access)
    fit_baselines(access, ["lasso", "additive", "tree"])
    return access


def _limits(course: CourseAccess) -> dict[str, Any]:
    day = timezone.now().astimezone(course.course.zone) + timedelta(days=90)
    return {"deadline": day.replace(hour=17, minute=0, second=0, microsecond=0), "daily_limit": 10}


def _compete(staff: Access, students: list[User], is_over: bool) -> None:
    train, test = (download(staff, name) for name in (TRAIN_FILE, TEST_FILE))
    dataset = staff.competition.scoring.dataset
    coursework = Coursework(dataset.task, dataset.structure, train, test)
    uploads = []
    for place, (student, (_, team_name, models)) in enumerate(zip(students, STUDENTS, strict=True)):
        access = competition_access(student, staff.competition.slug)
        rename_own_team(access, team_name)
        # Spread over the last two weeks, so that there is a race to look back on.
        uploads += [(13 - 4.1 * turn - 0.55 * place, access, model) for turn, model in enumerate(models)]
    for days_ago, access, model in sorted(uploads, key=lambda turn: -turn[0]):
        predictions, parameters = coursework.fit(model)
        # Only a debrief shows it, and both finished competitions rank by squared error.
        cv_score = coursework.cross_validated_squared_error(model) if is_over else None
        details = SubmissionDetails(model.description, model.family, parameters, cv_score)
        submit(access, as_upload("predictions.csv", predictions, days_ago), details)
    do_waiting_work()
    if is_over:
        close_now(staff)
        reveal(staff)


def _open_lab(staff: CourseAccess, students: list[User]) -> None:
    lab = add_lab(staff, "Which polynomial degree?", "curve", rows=60)
    with lab_files(staff, lab.pk).file as file, zipfile.ZipFile(io.BytesIO(file.read())) as archive:
        tables = {name: pd.read_csv(archive.open(name)) for name in archive.namelist()}
    for student, degrees in zip(students, [(1, 9, 6), (2, 5), (3,)], strict=False):
        access = course_access(student, staff.course.slug)
        for degree in degrees:
            try_method(
                access, lab.pk, as_upload("answer.csv", lab_answer(tables, degree)), f"Degree {degree}"
            )

"""Building the demo course through the same actions that the site uses."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

import pandas as pd
from django.utils import timezone

from competition.accounts.actions import create_user
from competition.accounts.models import User
from competition.core.leases import work_off
from competition.core.paths import FIXTURES
from competition.core.uploads import Upload
from competition.courses.access import CourseAccess, course_access
from competition.courses.actions import create_course, join_course
from competition.hosting.access import Access, competition_access
from competition.hosting.actions import close_now
from competition.hosting.drafts import create_competition
from competition.hosting.plan import Plan, secret_seed, store_sources
from competition.hosting.queries import data_file
from competition.ops.demo.cast import STUDENTS, Model
from competition.ops.demo.sign_ins import INSTRUCTOR, STUDENT
from competition.submissions.intake import Details, submit
from competition.submissions.judging import judge_claimed
from competition.submissions.models import Submission
from competition.teams.actions import rename_own_team
from competition.workflows.publishing import publish
from competition.workflows.reveal import reveal
from scoring.preparing import Recipe
from scoring.task import Kind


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
            columns="physlm"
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
    for exercise in EXERCISES:
        access = _published(course_access(instructor, course.slug), exercise, rand)
        _compete(access, students)
        if exercise.is_over:
            close_now(access)
            reveal(access)


def _published(course: CourseAccess, exercise: Exercise, rand: pd.DataFrame) -> Access:
    sources = store_sources({"data": _as_upload("randhie.csv", exercise.table(rand))})
    texts = [
        (FIXTURES / "demo" / name).read_text("utf-8") for name in (exercise.description_file, "columns.md")
    ]
    access = create_competition(
        course,
        Plan(sources, Recipe(seed=secret_seed(), target=exercise.target), exercise.metric),
        title=exercise.title,
        description="\n".join(texts),
        deadline=(timezone.now().astimezone(course.course.zone) + timedelta(days=90)).replace(
            hour=17, minute=0, second=0, microsecond=0
        ),
        daily_limit=10,
    )
    publish(access)
    return access


def _compete(staff: Access, students: list[User]) -> None:
    for student, (_, team_name, models) in zip(students, STUDENTS, strict=True):
        access = competition_access(student, staff.competition.slug)
        rename_own_team(access, team_name)
        train, test = (_download(access, name) for name in ("train.csv", "test.csv"))
        for model in models:
            upload = _as_upload("predictions.csv", _predictions(access, model, train, test))
            submit(access, upload, Details(model.description, model.family))
    # No worker runs yet, and a reveal needs its scores.
    work_off(Submission, judge_claimed)


def _predictions(access: Access, model: Model, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    task = access.competition.scoring.dataset.task
    classify = task.kind is Kind.BINARY
    features, y = test.columns.drop(task.id_column), train[task.target_column]
    fitted = model.build(classify).fit(train[features], y.astype(str) == task.positive if classify else y)
    values = fitted.predict_proba(test[features])[:, 1] if classify else fitted.predict(test[features])
    return test[[task.id_column]].assign(**{task.target_column: values})


def _download(access: Access, name: str) -> pd.DataFrame:
    with data_file(access, name).file as file:
        return pd.read_csv(io.BytesIO(file.read()))


def _as_upload(filename: str, table: pd.DataFrame) -> Upload:
    return Upload(filename, table.to_csv(index=False).encode(), timezone.now())

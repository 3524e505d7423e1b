"""A competition's announcements and questions."""

from django.db import transaction
from ninja import Field, Query, Schema

from competition.api.auth import Request, Router
from competition.api.schemas import Input, Items
from competition.hosting.access import Access
from competition.notices import announcements, questions
from competition.notices.announcements import AnnouncementView
from competition.notices.questions import PostView

router = Router(tags=["Discussion"])


class Writing(Input):
    title: str
    text: str = Field(description="Markdown")


class NewAnnouncement(Writing):
    mail: bool = Field(False, description="For instructors: mail it to the students too")


class NewReply(Input):
    text: str = Field(description="Markdown")


class PostChanges(Input):
    hidden: bool | None = None
    closed: bool | None = Field(None, description="For a question")


class Questions(Schema):
    total: int
    items: list[PostView]


class Thread(Schema):
    question: PostView
    replies: list[PostView]


class QuestionWindow(Schema):
    limit: int = Field(100, ge=0, le=1_000)
    offset: int = Field(0, ge=0, le=10**9)


_PATH = "/competitions/{slug:slug}"


@router.get(f"{_PATH}/announcements", response=Items[AnnouncementView])
def list_announcements(request: Request, access: Access) -> object:
    """Newest first."""
    return {"items": announcements.announcements_of(access)}


@router.post(f"{_PATH}/announcements", response={201: AnnouncementView})
def announce(request: Request, access: Access, body: NewAnnouncement) -> AnnouncementView:
    return _announcement(access, announcements.announce(access, **body.model_dump()).pk)


@router.put(f"{_PATH}/announcements/{{int:announcement_id}}", response=AnnouncementView)
def edit_announcement(
    request: Request, access: Access, announcement_id: int, body: Writing
) -> AnnouncementView:
    announcements.edit_announcement(access, announcement_id, body.title, body.text)
    return _announcement(access, announcement_id)


@router.delete(f"{_PATH}/announcements/{{int:announcement_id}}", response={204: None})
def delete_announcement(request: Request, access: Access, announcement_id: int) -> None:
    announcements.delete_announcement(access, announcement_id)


@router.get(f"{_PATH}/questions", response=Questions)
def list_questions(request: Request, access: Access, window: Query[QuestionWindow]) -> object:
    """The latest activity first."""
    found = questions.questions_of(access)
    shown = found[window.offset : window.offset + window.limit]
    return {"total": found.count(), "items": questions.views_of(access, shown)}


@router.post(f"{_PATH}/questions", response={201: PostView})
def ask(request: Request, access: Access, body: Writing) -> PostView:
    return questions.views_of(access, [questions.ask(access, body.title, body.text)])[0]


@router.get(f"{_PATH}/questions/{{int:question_id}}", response=Thread)
def get_question(request: Request, access: Access, question_id: int) -> object:
    question = questions.question_in(access, question_id)
    first, *replies = questions.views_of(access, [question, *questions.replies_to(access, question.pk)])
    return {"question": first, "replies": replies}


@router.post(f"{_PATH}/questions/{{int:question_id}}/replies", response={201: PostView})
def reply(request: Request, access: Access, question_id: int, body: NewReply) -> PostView:
    return questions.views_of(access, [questions.reply(access, question_id, body.text)])[0]


@router.patch(f"{_PATH}/posts/{{int:post_id}}", response=PostView)
def moderate_post(request: Request, access: Access, post_id: int, body: PostChanges) -> PostView:
    """For staff, on a question or a reply. A student can hide their own."""
    with transaction.atomic():
        if body.hidden is not None:
            questions.set_hidden(access, post_id, body.hidden)
        if body.closed is not None:
            questions.set_closed(access, post_id, body.closed)
    return questions.views_of(access, [questions.post_in(access, post_id)])[0]


def _announcement(access: Access, pk: int) -> AnnouncementView:
    return next(view for view in announcements.announcements_of(access) if view.id == pk)

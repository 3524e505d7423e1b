"""A competition's announcements and questions."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.core.mail import mail_is_configured
from competition.hosting.access import Access
from competition.notices import announcements, questions
from competition.notices.models import Post
from competition.web.decorators import competition_page
from competition.web.forms.notices import AnnouncementForm, MailedAnnouncementForm, QuestionForm, ReplyForm
from competition.web.pages import PAGE_SIZE, confirm, done, page_of, render_competition, search_text
from scoring.language import _


@competition_page
def discussion(request: HttpRequest, access: Access) -> HttpResponse:
    form, search = QuestionForm.of(request), search_text(request)
    if form.is_valid():
        with form.showing_refusals():
            return _show(access, questions.ask(access, **form.cleaned_data))
    page = page_of(request, questions.questions_of(access, search))
    return render_competition(
        request,
        access,
        "discussion/discussion.html",
        form=form,
        page=page,
        search=search,
        questions=questions.views_of(access, page),
        announcements=announcements.announcements_of(access),
    )


@competition_page
def question(request: HttpRequest, access: Access, question_id: int) -> HttpResponse:
    asked, form = questions.question_in(access, question_id), ReplyForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            return _show(access, questions.reply(access, question_id, **form.cleaned_data))
    page = page_of(request, questions.replies_to(access, asked.pk))
    posts = questions.views_of(access, [asked, *page])
    return render_competition(
        request, access, "discussion/question.html", form=form, question=posts[0], posts=posts, page=page
    )


@competition_page
def hide(request: HttpRequest, access: Access, post_id: int) -> HttpResponse:
    post = questions.post_in(access, post_id)
    if request.method != "POST":
        return confirm(
            request,
            _("Take this post back?"),
            _(
                "Your classmates will no longer see it. Staff still can, and only they can show it again. "
                "What others have replied stays."
            ),
            button=_("Take it back"),
            back=_address(access, post),
        )
    questions.set_hidden(access, post_id, "undo" not in request.POST)
    return _show(access, post)


@require_POST
@competition_page
def close(request: HttpRequest, access: Access, question_id: int) -> HttpResponse:
    questions.set_closed(access, question_id, "undo" not in request.POST)
    return redirect("question", access.competition.slug, question_id)


@competition_page
def announce(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_staff()
    can_mail = access.is_instructor and mail_is_configured() and access.competition.published_at
    form = (MailedAnnouncementForm if can_mail else AnnouncementForm).of(request)
    if form.is_valid():
        with form.showing_refusals():
            announcements.announce(access, **form.cleaned_data)
            return done(request, _("The announcement is posted."), "discussion", access.competition.slug)
    return render_competition(request, access, "discussion/announce.html", form=form)


@competition_page
def edit_announcement(request: HttpRequest, access: Access, announcement_id: int) -> HttpResponse:
    old = announcements.announcement_for_staff(access, announcement_id)
    form = AnnouncementForm.of(request, current={"title": old.title, "text": old.text})
    if form.is_valid():
        with form.showing_refusals():
            announcements.edit_announcement(access, announcement_id, **form.cleaned_data)
            return done(request, _("The announcement is changed."), "discussion", access.competition.slug)
    return render_competition(request, access, "discussion/announce.html", form=form, editing=True)


@competition_page
def delete_announcement(request: HttpRequest, access: Access, announcement_id: int) -> HttpResponse:
    slug = access.competition.slug
    if request.method == "POST":
        announcements.delete_announcement(access, announcement_id)
        return done(request, _("The announcement is deleted."), "discussion", slug)
    return confirm(
        request,
        _("Delete “{title}”?", title=announcements.announcement_for_staff(access, announcement_id).title),
        _("This can't be undone. Mail that has gone stays in the students' inboxes."),
        button=_("Delete"),
        back=reverse("discussion", args=[slug]),
    )


def _address(access: Access, post: Post) -> str:
    page = reverse("question", args=[access.competition.slug, post.question_id or post.pk])
    if not post.question_id:
        return page
    number = questions.replies_to(access, post.question_id).filter(pk__lt=post.pk).count() // PAGE_SIZE + 1
    return f"{page}?page={number}#post-{post.pk}" if number > 1 else f"{page}#post-{post.pk}"


def _show(access: Access, post: Post) -> HttpResponse:
    return redirect(_address(access, post))


_PAGE = "c/<slug:slug>/discussion"

urlpatterns = [
    path(_PAGE, discussion, name="discussion"),
    path(f"{_PAGE}/<int:question_id>", question, name="question"),
    path(f"{_PAGE}/<int:question_id>/close", close, name="close-question"),
    path(f"{_PAGE}/<int:post_id>/hide", hide, name="hide-post"),
    path(f"{_PAGE}/announce", announce, name="announce"),
    path(f"{_PAGE}/announcements/<int:announcement_id>", edit_announcement, name="edit-announcement"),
    path(
        f"{_PAGE}/announcements/<int:announcement_id>/delete", delete_announcement, name="delete-announcement"
    ),
]

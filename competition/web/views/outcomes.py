"""Staff's page for supplying outcomes that come later."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from competition.core.uploads import take_upload, takes_uploads
from competition.corrections.outcomes import outcomes_state, supply_outcomes
from competition.hosting.access import Access
from competition.web.decorators import competition_page
from competition.web.forms.corrections import OutcomesForm
from competition.web.pages import done, render_competition
from scoring.language import _


@competition_page
@takes_uploads()
def outcomes(request: HttpRequest, access: Access) -> HttpResponse:
    state, competition = outcomes_state(access), access.competition
    if request.method == "POST":
        access.require_instructor()
    form = OutcomesForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            content = take_upload(request, form.cleaned_data["file"]).content
            state = supply_outcomes(access, content, close=form.cleaned_data["close"])
            for note in state.notes:
                messages.info(request, note)
            message = _(
                "Rows with an outcome: {known:,} of {rows:,}.", known=state.known_rows, rows=state.rows
            )
            return done(request, message, "outcomes", competition.slug)
    task = competition.scoring.task
    return render_competition(request, access, "manage/outcomes.html", form=form, state=state, task=task)


urlpatterns = [path("c/<slug:slug>/manage/outcomes", outcomes, name="outcomes")]

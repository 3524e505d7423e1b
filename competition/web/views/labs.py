from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from competition.charts.lab_charts import fits_around_truth, trade_off, verdict
from competition.core.refusals import NotFound
from competition.core.uploads import take_upload, takes_uploads
from competition.courses.access import CourseAccess
from competition.simulations import labs
from competition.web.decorators import course_page, download
from competition.web.forms.simulations import AttemptForm, LabForm
from competition.web.pages import confirm, done, render_course
from scoring.language import _
from scoring.simulation import LabChart


@course_page
def all_labs(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    form = LabForm.of(request)
    if form.is_bound:
        access.require_instructor()
    if form.is_valid():
        with form.showing_refusals():
            added = labs.add_lab(access, **form.cleaned_data)
            return done(request, _("The lab is open to your students."), "lab", access.course.slug, added.pk)
    return render_course(
        request,
        access,
        "simulations/labs.html",
        form=form,
        labs=labs.labs_in(access),
        counts=labs.attempt_counts(access),
    )


@course_page
@takes_uploads()
def one_lab(request: HttpRequest, access: CourseAccess, lab_id: int) -> HttpResponse:
    lab, form = labs.lab_in(access, lab_id), AttemptForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            upload = take_upload(request, form.cleaned_data["file"])
            added = labs.try_method(access, lab_id, upload, form.cleaned_data["method"])
            return redirect(f"{request.path}?attempt={added.pk}#result")
    attempts = list(labs.attempts_in(access, lab).defer("curves"))
    context: dict[str, object] = {"lab": lab, "form": form, "attempts": attempts}
    if asked := request.GET.get("attempt") or (attempts and str(attempts[-1].pk)):
        if not (chosen := next((attempt for attempt in attempts if str(attempt.pk) == asked), None)):
            raise NotFound(_("You have no such attempt in this lab."))
        charts = [fits_around_truth(LabChart(**chosen.curves)), trade_off(attempts)]
        context |= {"chosen": chosen, "verdict": verdict(chosen), "charts": charts}
    if access.is_staff:
        context["participants"] = labs.participants(access, lab)
        context["formula"] = labs.world_of(lab).formula
    return render_course(request, access, "simulations/lab.html", **context)


@course_page
def delete(request: HttpRequest, access: CourseAccess, lab_id: int) -> HttpResponse:
    access.require_instructor()
    lab, slug = labs.lab_in(access, lab_id), access.course.slug
    if request.method == "POST":
        labs.delete_lab(access, lab_id)
        return done(request, _("The lab is deleted."), "labs", slug)
    return confirm(
        request,
        _("Delete the lab “{lab}”?", lab=lab),
        _("Its data and everyone's attempts go with it. This can't be undone."),
        button=_("Delete the lab"),
        back=reverse("lab", args=[slug, lab_id]),
    )


urlpatterns = [
    path("courses/<slug:slug>/labs", all_labs, name="labs"),
    path("courses/<slug:slug>/labs/<int:lab_id>", one_lab, name="lab"),
    path(
        "courses/<slug:slug>/labs/<int:lab_id>/lab.zip",
        course_page(download(labs.lab_files)),
        name="lab-files",
    ),
    path("courses/<slug:slug>/labs/<int:lab_id>/delete", delete, name="delete-lab"),
]

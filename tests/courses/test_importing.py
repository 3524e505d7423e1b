import csv
import io

from django.db import connection
from django.test.utils import CaptureQueriesContext

from competition.accounts.actions import set_verified
from competition.courses.models import AnonymisedIdentifier, JoinRequest, Membership
from tests.courses.office import Office, sign_up
from tests.support.cast import as_file, body_of, drain, error_codes

HEADER = "Name,Email,Student ID,Section\n"
DEE, ED, FAY = "Dee Dunn,dee@uni.edu,d1,A\n", "Ed Eng,ed@uni.edu,e1,A\n", "Fay Fox,fay@uni.edu,f1,B\n"


def names(group):
    return [entry.get("listed", entry)["name"] for entry in group]


def class_of(size):
    return HEADER + "".join(f"Student {n},s{n}@uni.edu,x{n},S{n % 7}\n" for n in range(size))


def test_listed_students_are_enrolled_at_once_and_a_repeat_changes_nothing(cast, office):
    assert names(office.enrol(HEADER + DEE + ED, preview=True)["added"]) == ["Dee Dunn", "Ed Eng"]
    assert cast.course.memberships.students().count() == 3
    office.enrol(HEADER + DEE + ED)
    assert cast.course.memberships.students().count() == 5
    assert sorted(m.user.email for m in cast.course.memberships.not_joined()) == ["dee@uni.edu", "ed@uni.edu"]
    before = list(Membership.objects.order_by("pk").values())
    assert names(office.enrol(HEADER + ED + DEE)["unchanged"]) == ["Ed Eng", "Dee Dunn"]
    assert list(Membership.objects.order_by("pk").values()) == before
    assert office.log()[:2] == ["Imported a class list: 2 unchanged.", "Imported a class list: 2 added."]


def test_importing_again_adds_changes_restores_and_drops_only_if_asked(cast, office):
    office.enrol(HEADER + DEE + ED)
    cast.teacher.post(office.url("Ed Eng", "/drop"))
    later = (
        HEADER
        + DEE.replace(",A", ",B")
        + ED
        + FAY
        + "Ann Abbot,ann@example.org,a1,A\nT,teacher@example.org,,\n"
    )
    set_verified(cast.ann.user, True)
    plan = office.enrol(later)
    assert {group: names(people) for group, people in plan.items() if group != "notes"} == {
        "added": ["Fay Fox"],
        "recognised": ["Ann Abbot"],
        "unproven": [],
        "changed": ["Dee Dunn"],
        "restored": ["Ed Eng"],
        "unchanged": [],
        "anonymised": [],
        "missing": ["Bob", "Cy"],
        "dropped": [],
    }
    assert plan["changed"][0]["differences"] == ["section: A → B"]
    assert office.person("Ann Abbot")["user_id"] == cast.ann.user.pk
    assert office.person("Teacher")["role"] == "instructor"
    assert names(office.people(show="dropped")) == []
    office.enrol(later, drop_missing=True)
    assert names(office.people(show="dropped")) == ["Bob", "Cy"]
    assert cast.bob.get(office.path).status_code == 404


def test_an_address_typed_before_the_import_gets_no_place_without_approval(cast, office):
    cast.teacher.post(f"{office.path}/people/{cast.cy.user.pk}/drop")
    listed = HEADER + "Ann Abbot,ann@example.org,a1,A\nBob Best,bob@example.org,b1,A\nC,cy@example.org,c1,A\n"
    assert names(office.enrol(listed, drop_missing=True)["unproven"]) == ["Ann", "Bob"]
    assert office.enrol(listed, drop_missing=True)["dropped"] == []
    assert names(office.people(show="not_joined")) == ["Ann Abbot", "Bob Best", "C"]
    assert [one["place"]["name"] for one in office.waiting()] == ["Ann Abbot", "Bob Best"]
    cast.assistant.post(f"{office.path}/requests/approve", users=[cast.ann.user.pk])
    cast.assistant.post(f"{office.path}/requests/decline", users=[cast.bob.user.pk])
    assert office.person("Ann Abbot")["user_id"] == cast.ann.user.pk
    assert names(office.people(show="dropped")) == ["Bob", "Cy"]


def test_two_canvas_files_add_up_to_one_place(office):
    gradebook = 'Student,ID,SIS User ID,SIS Login ID,Section\n"Dunn, Dee",501,d1,dd4@login.uni.edu,A\n'
    office.enrol(gradebook)
    office.enrol("Student Name,Student ID,Student SIS ID,Email,Section Name\nDee Dunn,501,d1,dee@uni.edu,A\n")
    assert names(office.enrol(gradebook)["unchanged"]) == ["Dee Dunn"]
    dee = office.person("Dee Dunn")
    assert (dee["email"], dee["lms_fields"]["Student"], dee["account_email"]) == (
        "dee@uni.edu",
        "Dunn, Dee",
        None,
    )


def test_a_corrected_address_voids_the_link_that_went_to_the_wrong_one(office, client):
    office.enrol(HEADER + DEE)
    old = office.link("Dee Dunn")
    office.enrol(HEADER + DEE.replace("dee@", "ddunn@"))
    assert (client.get(old).status_code, client.get(office.link("Dee Dunn")).status_code) == (404, 200)
    assert Membership.objects.get(student_id="d1").user.email == "ddunn@uni.edu"


def test_ids_that_would_move_a_place_to_another_person_are_refused(office):
    office.enrol(HEADER + DEE + ED)
    for rows in (
        "Dee Dunn,dee@uni.edu,e1,A\n",
        "Fay Fox,fay@uni.edu,d1,A\n",
        "Dee Dunn,,d1,\nDee,dee@uni.edu,,\n",
    ):
        assert error_codes(office.send(HEADER + rows + "Gil,gil@uni.edu,g1,A\n")) == ["bad_line"]
    assert len(office.people(show="not_joined")) == 2


def test_the_browser_drops_only_those_whom_the_preview_showed(cast, office):
    page = f"{office.path}/people/import"
    preview = cast.teacher.web.post(page, {"file": as_file((HEADER + DEE).encode())})
    assert "Drop the 3 students" in preview.text
    late = cast.student("late")
    carried = preview.context["carried"]
    assert cast.teacher.web.post(f"{page}/apply", {"carried": carried + "x"}).status_code == 422
    cast.teacher.web.post(f"{page}/apply", {"carried": carried, "drop_missing": "on"})
    assert names(office.people(show="students")) == ["Dee Dunn", late.user.name]


def test_a_hostile_name_stays_text(cast, office):
    formula, script = '=HYPERLINK("http://x")', "<script>alert(1)</script>"
    content = HEADER + f'"=HYPERLINK(""http://x"")",a@uni.edu,a1,{script}\n{script},b@uni.edu,b1,A\n'
    pages = [cast.teacher.web.post(f"{office.path}/people/import", {"file": as_file(content.encode())})]
    office.enrol(content)
    for url in (
        f"{office.path}/people",
        office.url(script),
        office.url(script, "/drop"),
        office.link(script),
    ):
        pages.append(cast.teacher.web.get(url))
    assert all("&lt;script&gt;" in page.text and script not in page.text for page in pages)
    rows = csv.DictReader(io.StringIO(body_of(cast.teacher.post(f"{office.path}/roster/links")).decode()))
    assert {row["name"]: row["link"] for row in rows} == {
        f"'{formula}": office.link(formula),
        script: office.link(script),
    }


def test_links_are_mailed_once_and_each_to_its_own_student(cast, office, settings, mailoutbox):
    office.enrol(HEADER + DEE + ED + "No Address,,n1,A\n")
    assert error_codes(cast.teacher.post(f"{office.path}/roster/mail")) == ["no_mail"]
    settings.EMAIL_HOST = "mail.invalid"
    for recipients in (2, 0):
        assert cast.teacher.post(f"{office.path}/roster/mail").json() == {"recipients": recipients}
        drain()
    assert [message.to for message in mailoutbox] == [["dee@uni.edu"], ["ed@uni.edu"]]
    assert office.link("Dee Dunn")[-32:] in mailoutbox[0].body
    sign_up(office.link("Dee Dunn"), "dee@uni.edu")
    assert cast.teacher.post(f"{office.path}/roster/mail?again=true").json() == {"recipients": 1}


def test_filters_and_search(cast, office):
    office.enrol(HEADER + DEE + ED + FAY)
    assert names(office.people(section="A")) == ["Dee Dunn", "Ed Eng"]
    assert names(office.people(q="fox F1")) == ["Fay Fox"]
    assert names(office.people(show="unlisted")) == ["Ann", "Bob", "Cy"]
    assert names(office.people(show="staff")) == ["Assistant", "Teacher"]
    page = cast.assistant.web.get(f"{office.path}/people", {"section": "A", "q": "ed@\0", "show": "?"})
    assert [str(member) for member in page.context["page"]] == ["Ed Eng"]


def test_staff_pages_make_as_many_queries_for_1000_students_as_for_30(cast, office):
    counts = []
    for size in (30, 1000):
        office.enrol(class_of(size))
        JoinRequest.objects.bulk_create(
            (
                JoinRequest(course=cast.course, user_id=m.user_id)
                for m in cast.course.memberships.not_joined()
            ),
            ignore_conflicts=True,
        )
        web, upload = cast.teacher.web, as_file(class_of(size).replace(",S", ",T").encode())
        with CaptureQueriesContext(connection) as queries:
            answers = [
                web.get(f"{office.path}/people"),
                web.get(f"{office.path}/people/requests"),
                web.get(f"{office.path}/people/{cast.ann.user.pk}/match"),
                web.post(f"{office.path}/people/links.csv"),
                web.post(f"{office.path}/people/import", {"file": upload}),
                cast.teacher.get(f"{office.path}/people"),
                cast.teacher.get(f"{office.path}/requests"),
            ]
        assert {answer.status_code for answer in answers} == {200}
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_two_ids_know_a_student_whose_name_and_login_are_new(office):
    header = "Student,ID,SIS User ID,SIS Login ID,Section\n"
    office.enrol(header + '"Dunn, Dee",501,d1,ddunn@uni.edu,A\n')
    place = office.person("Dee Dunn")["user_id"]
    plan = office.enrol(header + '"Eng, Dee",501,d1,deng@uni.edu,A\n"Fox, Fay",502,f1,ffox@uni.edu,A\n')
    assert (names(plan["changed"]), names(plan["added"])) == (["Dee Eng"], ["Fay Fox"])
    assert (office.person("Dee Eng")["user_id"], office.person("Dee Eng")["email"]) == (place, "deng@uni.edu")


def test_anonymised_students_are_left_out_until_they_are_added_by_hand(cast, office):
    office.enrol(HEADER + DEE + ED)
    for name in ("Dee Dunn", "Ed Eng", "Ann"):
        cast.teacher.post(office.url(name, "/anonymise"))
    later = HEADER + DEE + ED.replace("ed@", "eng@") + FAY + "Ann Abbot,ANN@example.org,a1,A\n"
    plan = office.enrol(later)
    assert (names(plan["added"]), names(plan["anonymised"])) == (
        ["Fay Fox"],
        ["Dee Dunn", "Ed Eng", "Ann Abbot"],
    )
    assert "Dee Dunn" in plan["notes"][-1]
    assert office.log()[0] == "Imported a class list: 1 added, 3 left out as anonymised."
    assert "@" not in str(list(AnonymisedIdentifier.objects.values()))
    assert len(Office(cast, cast.colleague, cast.other_course).enrol(later)["added"]) == 4
    cast.teacher.post(f"{office.path}/people", email="dee@uni.edu")
    assert names(office.enrol(later)["changed"]) == ["Dee Dunn"]


def test_an_anonymised_student_s_row_number_keeps_nobody_out(cast, office):
    office.enrol(HEADER + "Dee Dunn,dee@uni.edu,1,A\n")
    cast.teacher.post(office.url("Dee Dunn", "/anonymise"))
    assert names(office.enrol(HEADER + "Ed Eng,ed@uni.edu,1,A\n")["added"]) == ["Ed Eng"]

"""A course's people, driven through the API as its instructor."""

import re

from django.test import Client

from competition.accounts.models import User
from tests.support.cast import as_file

PASSWORD = "correct horse battery"


class Office:
    def __init__(self, cast, teacher=None, course=None):
        self.teacher, self.course = teacher or cast.teacher, course or cast.course
        self.path = f"/courses/{self.course.slug}"

    def send(self, text, **options):
        content = text if isinstance(text, bytes) else text.encode()
        return self.teacher.send(f"{self.path}/roster", file=as_file(content, "class.csv"), **options)

    def enrol(self, text, **options):
        response = self.send(text, **options)
        assert response.status_code == 200, response.content
        return response.json()

    def people(self, **query):
        return self.teacher.get(f"{self.path}/people", **query).json()["items"]

    def person(self, name):
        (found,) = [person for person in self.people() if person["name"] == name]
        return found

    def url(self, name, action=""):
        return f"{self.path}/people/{self.person(name)['user_id']}{action}"

    def link(self, name):
        return self.teacher.post(self.url(name, "/personal-link")).json()["link"]

    def waiting(self):
        return self.teacher.get(f"{self.path}/requests").json()["items"]

    def limit(self, admission, **settings):
        assert self.teacher.patch(self.path, admission=admission, **settings).status_code == 200

    def log(self):
        return [line["text"] for line in self.teacher.get(f"{self.path}/log").json()["items"]]


def sign_up(url, email, name="Typed Name"):
    browser = Client()
    return browser, browser.post(url, {"name": name, "email": email, "password": PASSWORD})


def set_password(link):
    browser = Client()
    form = browser.get(link)
    if form.status_code == 302:
        browser.post(form.url, {"new_password1": PASSWORD + "!", "new_password2": PASSWORD + "!"})
    return browser if "_auth_user_id" in browser.session else None


def account(email):
    return User.objects.with_address(email).get()


def link_in(message):
    return re.search(r"http://[^/]+(/\S+)", message.body)[1]

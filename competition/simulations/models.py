from django.db import models

from competition.accounts.models import User
from competition.core.fields import StorageKeyField, StorageKeysField
from competition.courses.models import Course
from competition.hosting.models import Competition
from scoring.language import _
from scoring.simulation import Generator, get_generator


class Simulation(models.Model):
    """Where a competition's table came from. All of it is secret, but for the formula after the reveal."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="+")
    origin = StorageKeysField(help_text="A generator and its settings, or a stored table and a model")
    seed = models.CharField(max_length=40)

    table = StorageKeyField()
    roles = models.JSONField(default=dict, help_text="The recipe's fields that the truth depends on")
    formula = models.TextField(blank=True)


class Lab(models.Model):
    """A bias–variance lab. Its truth is made again from the settings whenever it is needed."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="+")
    title = models.CharField(_("title"), max_length=150)
    generator_name = models.CharField("generator", max_length=30)
    rows = models.PositiveIntegerField("rows in each training set")
    noise = models.FloatField(_("noise"))
    seed = models.CharField(max_length=40, editable=False)
    archive = StorageKeyField(editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    @property
    def generator(self) -> Generator:
        return get_generator(self.generator_name)


class Attempt(models.Model):
    """What one method's 20 fits came to. The file itself is not kept."""

    lab = models.ForeignKey(Lab, models.CASCADE, related_name="attempts")
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    method = models.CharField(_("method"), max_length=100)
    received_at = models.DateTimeField()

    squared_bias = models.FloatField()
    variance = models.FloatField()
    noise = models.FloatField()
    notes = models.JSONField(default=list, blank=True)
    curves = models.JSONField(help_text="A `LabChart`")

    @property
    def expected_mse(self) -> float:
        return self.squared_bias + self.variance + self.noise

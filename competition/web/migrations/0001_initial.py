import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="FormReceipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(help_text="A keyed hash of the request", max_length=64, unique=True),
                ),
                (
                    "sender",
                    models.BigIntegerField(db_index=True, help_text="The user's id, if signed in", null=True),
                ),
                ("sent_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "answer",
                    models.TextField(
                        blank=True, help_text="Encrypted under the request. Empty while it is at work"
                    ),
                ),
            ],
        ),
    ]

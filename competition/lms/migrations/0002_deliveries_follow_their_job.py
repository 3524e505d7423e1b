from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("lms", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="delivery",
            name="failures",
        ),
        migrations.AlterField(
            model_name="delivery",
            name="at",
            field=models.DateTimeField(help_text="When it was queued, or last tried"),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("notices", "0002_letters_are_work"),
    ]

    operations = [
        migrations.AddField(
            model_name="post",
            name="taken_back",
            field=models.BooleanField(
                default=False, help_text="Hidden by its author, which spares the replies"
            ),
        ),
    ]

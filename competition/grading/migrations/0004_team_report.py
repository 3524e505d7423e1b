from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("grading", "0003_baseline_references")]

    operations = [migrations.RenameModel("Report", "TeamReport")]

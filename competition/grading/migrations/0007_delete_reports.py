from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("grading", "0006_reports_become_hand_ins")]

    operations = [migrations.DeleteModel("Mark"), migrations.DeleteModel("TeamReport")]

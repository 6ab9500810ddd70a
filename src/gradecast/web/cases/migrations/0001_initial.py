import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("forecasts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("student", models.TextField(db_index=True)),
                ("who", models.JSONField(default=dict)),
                ("kind", models.CharField(choices=[("warning", "Warning"), ("forecast", "Forecast")], max_length=10)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("checked", "Checked"),
                            ("issued", "Issued"),
                            ("followed", "Followed"),
                            ("dismissed", "Dismissed"),
                            ("continued", "Continued"),
                            ("lifted", "Lifted"),
                            ("closed", "Closed"),
                        ],
                        db_index=True,
                        max_length=10,
                    ),
                ),
                ("term", models.CharField(max_length=10)),
                ("level", models.TextField(blank=True)),
                ("severity", models.PositiveSmallIntegerField(default=0)),
                ("basis", models.JSONField(null=True)),
                ("serial", models.PositiveIntegerField(null=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("opened", models.DateTimeField(null=True)),
                ("acknowledged", models.DateTimeField(null=True)),
                ("comment", models.TextField(blank=True)),
                ("talked", models.DateField(null=True)),
                ("ended", models.DateTimeField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="forecasts.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Contact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("student", models.TextField(db_index=True)),
                ("day", models.DateField()),
                ("way", models.CharField(max_length=10)),
                ("causes", models.JSONField(default=list)),
                ("notes", models.TextField(blank=True)),
                ("plan", models.TextField(blank=True)),
                ("follow_up", models.DateField(null=True)),
                ("latest", models.BooleanField(db_index=True, default=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step", models.CharField(max_length=20)),
                ("note", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="events", to="cases.case"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("term", "serial"), name="one_notice_for_each_number"),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended__isnull", True)),
                fields=("student", "term", "kind", "state"),
                name="one_open_case_in_each_state",
            ),
        ),
    ]

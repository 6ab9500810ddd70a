import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import gradecast.web.feedback.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Round",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "token",
                    models.CharField(default=gradecast.web.feedback.models.new_token, max_length=12, unique=True),
                ),
                ("topics", models.JSONField(default=list)),
                ("opens", models.DateTimeField()),
                ("closes", models.DateTimeField()),
                ("closed", models.BooleanField(default=False)),
                ("label", models.CharField(blank=True, max_length=20)),
                ("answers", models.PositiveIntegerField(null=True)),
                ("folder", models.CharField(default="", max_length=32)),
                ("needs_look", models.BooleanField(default=False)),
                ("flagged", models.JSONField(default=list)),
                ("lasting", models.JSONField(default=list)),
                ("recovered", models.JSONField(default=list)),
                ("reply", models.TextField(blank=True)),
                ("replied", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Edition",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("questionnaire", models.JSONField()),
                ("measures", models.JSONField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Answers",
            fields=[
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="said",
                        serialize=False,
                        to="feedback.round",
                    ),
                ),
                ("sheets", models.JSONField()),
                ("topics", models.JSONField()),
                ("comments", models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name="round",
            name="edition",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="feedback.edition"
            ),
        ),
        migrations.CreateModel(
            name="TaughtClass",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("term", models.TextField()),
                ("course", models.TextField()),
                ("section", models.TextField(blank=True)),
                ("teacher", models.TextField(blank=True)),
                ("title", models.TextField()),
                ("college", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("term", "course", "section", "teacher"), name="one_row_for_each_class"
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="round",
            name="taught",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="rounds", to="feedback.taughtclass"
            ),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(fields=["closed", "closes"], name="rounds_by_closing"),
        ),
    ]

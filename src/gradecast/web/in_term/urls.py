from django.urls import path

from gradecast.web.in_term import searches, uploads, views

urlpatterns = [
    path("", views.in_term, name="in_term"),
    path("uploads/<int:number>/", uploads.one_upload, name="term_upload"),
    path("patterns/", searches.patterns, name="patterns"),
    path("rules/", searches.rules, name="all_rules"),
    path("rules/<path:course>/", searches.rules, name="rules"),
    path("surprises/<slug:term>/", searches.surprises, name="surprises"),
]

from django.urls import path

from gradecast.web.feedback import answering, editing, office, teaching

urlpatterns = [
    path("", office.index, name="feedback"),
    path("a/<slug:token>/", answering.answer, name="answer"),
    path("own/", teaching.own, name="own_lessons"),
    path("class/", teaching.one_class, name="lesson_class"),
    path("<int:number>/", teaching.one_round, name="round"),
    path("results.css", teaching.style, name="results_style"),
    path("schedule/", office.schedule, name="lesson_schedule"),
    path("questionnaire/", editing.questionnaire, name="lesson_questionnaire"),
    path("measures/", editing.measures, name="lesson_measures"),
]

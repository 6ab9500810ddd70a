from django.urls import path

from gradecast.web.electives import matrices, office, plans, tables

urlpatterns = [
    path("", office.electives, name="electives"),
    path("students/", office.students, name="elective_students"),
    path("students/<path:number>/", plans.student_plan, name="elective_plan"),
    path("tables/", tables.tables, name="elective_tables"),
    path("tables/<int:number>/", tables.table, name="elective_table"),
    path("matrix/", matrices.matrix, name="elective_matrix"),
    path("matrix/course/", matrices.course, name="elective_course"),
    path("ratings/", matrices.ratings, name="elective_ratings"),
    path("gaps/", matrices.gaps, name="elective_gaps"),
]

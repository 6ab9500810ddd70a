from django.urls import include, path

from gradecast.web.accounts import cas, sign_in
from gradecast.web.accounts import views as accounts
from gradecast.web.cases import views as cases
from gradecast.web.forecasts import views as forecasts
from gradecast.web.imports import settings_views
from gradecast.web.imports import views as imports
from gradecast.web.jobs import views as jobs
from gradecast.web.lab import views as lab
from gradecast.web.outbox import views as outbox
from gradecast.web.pages import assets, errors
from gradecast.web.retention import views as retention
from gradecast.web.students import classes, directory, homes, student

urlpatterns = [
    path("", homes.home, name="home"),
    path("assets/<str:version>/<str:name>", assets.asset, name="asset"),
    path("sign-in/", sign_in.sign_in, name="sign_in"),
    path("sign-in/activate/", sign_in.activate, name="activate"),
    path("sign-in/forgot/", sign_in.forgot, name="forgot"),
    path("sign-in/reset/<int:number>/<str:token>/", sign_in.reset, name="reset"),
    path("sign-in/cas/", cas.cas, name="cas"),
    path("sign-out/", cas.sign_out, name="sign_out"),
    path("setup/<str:code>/", sign_in.setup, name="setup"),
    path("language/", sign_in.language, name="language"),
    path("profile/", sign_in.profile, name="profile"),
    path("messages/", outbox.inbox, name="inbox"),
    path("jobs/<int:number>/", jobs.job, name="job"),
    path("students/", directory.students, name="students"),
    path("students/aid/", directory.on_aid, name="on_aid"),
    path("students/record/<path:number>/", student.student, name="student"),
    path("classes/", classes.classes, name="classes"),
    path("classes/class/", classes.one_class, name="class"),
    path("cases/", cases.cases, name="cases"),
    path("cases/<int:number>/", cases.case, name="case"),
    path("cases/<slug:name>/", cases.cases, name="case_list"),
    path("notices/<int:number>/", cases.notice, name="notice"),
    path("forecasts/", forecasts.runs, name="runs"),
    path("forecasts/new/", forecasts.new_run, name="new_run"),
    path("forecasts/<int:number>/", forecasts.run, name="run"),
    path("forecasts/<int:number>/<slug:name>/", forecasts.stage, name="stage"),
    path("forecasts/<int:number>/download/<slug:form>/", forecasts.download, name="run_download"),
    path("imports/", imports.imports, name="imports"),
    path("imports/<int:number>/", imports.one_import, name="import"),
    path("accounts/", accounts.accounts, name="accounts"),
    path("accounts/new/", accounts.account, name="new_account"),
    path("accounts/draft/", accounts.staff_draft, name="staff_draft"),
    path("accounts/lists/<int:number>/", accounts.account_list, name="account_list"),
    path("accounts/<int:number>/", accounts.account, name="account"),
    path("settings/", settings_views.regulation, name="settings"),
    path("settings/school/", settings_views.school, name="school"),
    path("settings/outbox/", outbox.outbox, name="outbox"),
    path("settings/access-log/", accounts.access_log, name="access_log"),
    path("settings/retention/", retention.retention, name="retention"),
    path("api/", include("gradecast.web.rest.urls")),
    path("electives/", include("gradecast.web.electives.urls")),
    path("lessons/", include("gradecast.web.feedback.urls")),
    path("term/", include("gradecast.web.in_term.urls")),
    path("lab/", lab.lab, name="lab"),
    path("lab/tables/<int:number>/", lab.sheet, name="sheet"),
    path("lab/<int:number>/", lab.study, name="study"),
]

handler400, handler403, handler404, handler500 = errors.bad_request, errors.forbidden, errors.not_found, errors.broken

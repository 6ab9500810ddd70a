from django.urls import path

from gradecast.web.rest import views
from gradecast.web.rest.api import api

urlpatterns = [
    path("", views.description, name="api_description"),
    path("tokens/", views.tokens, name="tokens"),
    path("v1/", api.urls),
]

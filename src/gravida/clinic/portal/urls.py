"""Every address that a phone can reach. Each needs a joined phone, unless its view is `public`."""

from django.urls import path

from gravida.clinic.portal import joining, views

urlpatterns = [
    path("me/join", joining.join, name="join"),
    path("me/j/<str:code>", joining.join, name="invitation"),
    path("me/state", views.state, name="state"),
    path("me/entries", views.receive, name="entries"),
]

"""Every address that a phone can reach. Each needs a joined phone, unless its view is `public`."""

from django.urls import path

from gravida.clinic.portal import choices, demo, joining, pages, uploads, views

urlpatterns = [
    path("me/", pages.app, name="app"),
    path("me/files/<str:version>/<str:name>", pages.file, name="file"),
    path("me/worker.js", pages.worker, name="worker"),
    path("me/manifest.json", pages.manifest, name="manifest"),
    path("me/language", choices.choose_language, name="language"),
    path("me/consent", choices.record_consent, name="consent"),
    path("me/join", joining.join, name="join"),
    path("me/j/<str:code>", joining.join, name="invitation"),
    path("me/demo/<str:token>", demo.open_phone, name="demo"),
    path("me/state", views.state, name="state"),
    path("me/upload", uploads.upload, name="her_upload"),
    path("me/entries", views.receive, name="entries"),
]

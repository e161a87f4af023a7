"""Every address. All need a sign-in but `sign_in`, and the API, which needs a token."""

from django.urls import path, re_path

from gravida.clinic.links.json_api import api
from gravida.clinic.views import (
    accounts,
    lists,
    local_models,
    looking_back,
    pathway,
    people,
    service,
    uploads,
    woman,
    women,
    worklist,
)

urlpatterns = [
    path("", worklist.worklist, name="worklist"),
    path("news/", worklist.news, name="worklist_news"),
    path("reviewed/", worklist.review_at_the_desk, name="review_at_the_desk"),
    path("sheets/", woman.sheets, name="sheets"),
    path("women/", women.women, name="women"),
    path("women/add/", women.add, name="add"),
    path("pregnancies/<int:key>/", woman.woman, name="woman"),
    path("pregnancies/<int:key>/news/", woman.news, name="woman_news"),
    path("pregnancies/<int:key>/ring/", woman.ring, name="ring"),
    path("pregnancies/<int:key>/reopen/", woman.reopen, name="reopen"),
    path("pregnancies/<int:key>/sheet/", woman.sheets, name="sheet"),
    path("contacts/<int:key>/undo/", woman.undo_contact, name="undo_contact"),
    path("pregnancies/<int:key>/pathway/", pathway.pathway, name="pathway"),
    path("pregnancies/<int:key>/letters/", lists.her_letters, name="her_letters"),
    path("visits/<int:key>/withdraw/", pathway.withdraw, name="withdraw"),
    path("lists/<slug:name>/", lists.listing, name="listing"),
    path("lists/<slug:name>/letters/", lists.letters, name="letters"),
    path("service/", looking_back.service, name="service"),
    path("service/women/", looking_back.behind_a_figure, name="figure"),
    path("service/predictions/", looking_back.predictions, name="predictions"),
    path("service/mornings/", looking_back.morning, name="morning"),
    path("models/", local_models.overview, name="models"),
    path("models/<int:key>/", local_models.one, name="model"),
    path("models/export/<slug:name>/", local_models.export, name="export"),
    path("uploads/", uploads.upload, name="upload"),
    re_path(r"^uploads/(?P<token>[0-9a-f]{32})/$", uploads.preview, name="preview"),
    path("imports/<int:key>/", uploads.one_import, name="import"),
    path("settings/", service.settings, name="settings"),
    path("teams/<int:key>/remove/", service.remove_team, name="remove_team"),
    path("people/", people.people, name="people"),
    path("people/<int:key>/", people.account, name="account"),
    path("tokens/<int:key>/revoke/", people.revoke, name="revoke"),
    path("log/", service.log, name="log"),
    path("password/", accounts.password, name="password"),
    path("sign-in/", accounts.sign_in, name="sign_in"),
    path("sign-out/", accounts.sign_out, name="sign_out"),
    path("api/", api.urls),
]
handler403, handler404 = accounts.forbidden, accounts.not_found

"""Walk a bundle's resources, however they are nested, and resolve references among them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gravida.errors import InputError
from gravida.intake.devices.json_values import at, entries, text

_DEEPEST = 32
_DELETED = re.compile(r"(?:^|/)(?:Observation/(?P<id>[^/?]+)$|Observation\?|DiagnosticReport\b)")


@dataclass(eq=False)
class Scope:
    """The resources of one bundle, or those contained in one resource, under each of their names.

    Two bundles in one may each have a `Patient/1`, so the nearest scope is searched first.
    """

    outer: "Scope | None" = None
    named: dict[str, list["Resource"]] = field(default_factory=lambda: defaultdict(list))

    def resolve(self, reference: str) -> list["Resource"]:
        """Return the resources that a reference names, in the nearest scope that has any."""
        return self.named.get(reference) or (self.outer.resolve(reference) if self.outer else [])


@dataclass(eq=False)
class Resource:
    """A resource as parsed JSON. `row` is its place among all of them, counting from 1."""

    row: int
    tree: Any
    url: str
    scope: Scope
    container: "Resource | None" = None

    @property
    def type(self) -> str:
        return text(self.tree, "resourceType")

    @property
    def bundles_scope(self) -> Scope:
        """The scope of the bundle that it is in, without any contained resources."""
        if self.container:
            return self.container.bundles_scope
        return self.scope.outer if self.scope.outer and at(self.tree, "contained") else self.scope

    def resolve(self, reference: str) -> list["Resource"]:
        """Return the resources that one of its references names."""
        reference = without_version(reference)
        if (exact := self.scope.resolve(reference)) or "://" not in reference:
            return exact
        # A resource with no address of its own may be any server's.
        relative = "/".join(reference.split("/")[-2:])
        return [one for one in self.scope.resolve(relative) if "://" not in one.url]


def without_version(reference: str) -> str:
    """Return a reference to a resource, and not to one version of it."""
    return reference.strip().partition("/_history")[0]


def identifier_names(type_: str, identifier: Any) -> list[str]:
    """Return the conditional references that find a resource by this identifier."""
    system, value = text(identifier, "system"), text(identifier, "value")
    return [f"{type_}?identifier={system}|{value}"] if value else []


def resources(tree: Any) -> list[Resource]:
    """Return a resource and all that are within it, in order. A bundle's own row is 0."""
    everywhere = Scope()
    walked: list[Resource] = []
    rows = 0

    def add(own: Any, url: str, scope: Scope, container: Resource | None, depth: int) -> None:
        nonlocal rows
        if depth > _DEEPEST:
            raise InputError(f"The FHIR bundle is nested more than {_DEEPEST} deep.")
        is_bundle = text(own, "resourceType") == "Bundle"
        rows += not is_bundle
        contained = list(entries(own, "contained"))
        inner = Scope(scope) if contained or is_bundle else scope
        resource = Resource(0 if is_bundle else rows, own, url, inner, container)
        walked.append(resource)
        for name in set(_names(resource)):
            for home in [scope] if container else {scope, everywhere}:
                home.named[name].append(resource)
        for part in contained:
            add(part, "", inner, resource, depth + 1)
        for entry in entries(own, "entry") if is_bundle else ():
            add(
                at(entry, "resource") or _deletion(entry),
                text(entry, "fullUrl"),
                inner,
                None,
                depth + 1,
            )

    add(tree, "", everywhere, None, 0)
    return walked


def _deletion(entry: Any) -> Any:
    """Return an entry that deletes a result as a retraction, with an id if it names one."""
    request = _DELETED.search(without_version(text(entry, "request", "url")))
    if text(entry, "request", "method").upper() != "DELETE" or not request:
        return None
    version = text(entry, "response", "etag").strip('W/"')
    return {
        "resourceType": "Observation",
        "id": request["id"],
        "status": "entered-in-error",
        "meta": {"versionId": version, "lastUpdated": at(entry, "response", "lastModified")},
    }


def _names(resource: Resource) -> Iterator[str]:
    id_ = text(resource.tree, "id")
    if resource.container:
        yield f"#{id_}"
        return
    if resource.url:
        yield without_version(resource.url)
    if "://" in resource.url:
        yield "/".join(without_version(resource.url).split("/")[-2:])
    if id_:
        yield f"{resource.type}/{id_}"
    if resource.type == "Patient":
        for identifier in entries(resource.tree, "identifier"):
            yield from identifier_names("Patient", identifier)

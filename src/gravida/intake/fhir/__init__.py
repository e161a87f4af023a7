"""FHIR R4 bundles, parsed once into typed observations for files and for the API."""

"""The interactive reference, from the copy of Swagger UI that comes with Django Ninja."""

from ninja import Swagger

DOCS = Swagger(
    settings={
        # By default it sends the document's address to swagger.io, for a badge.
        "validatorUrl": None,
        "docExpansion": "none",
        "defaultModelsExpandDepth": 0,
        "filter": True,
        "tagsSorter": "alpha",
    }
)

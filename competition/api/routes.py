"""The API, made of the `router` of every module in this package that has one."""

import pkgutil
from importlib import import_module

import competition.api
from competition.api.auth import TokenAuth
from competition.api.docs import DocumentedAPI, Reference
from competition.api.errors import add_error_handlers
from competition.api.parser import StrictParser
from scoring.language import _

api = DocumentedAPI(
    title="Podium",
    version="1",
    description=_(
        "Prediction competitions for courses. Make a token on [your account page](/account) and paste it "
        "under **Authorize**. **Try it out** acts on this site for real. Times are ISO 8601 with an offset."
    ),
    docs=Reference(),
    auth=TokenAuth(),
    parser=StrictParser(),
    urls_namespace="api",
)
add_error_handlers(api)
for module in pkgutil.iter_modules(competition.api.__path__, "competition.api."):
    if module.name != __name__ and (router := getattr(import_module(module.name), "router", None)):
        api.add_router("", router)

"""The API, made of the `router` of every module in this package that has one."""

import pkgutil
from importlib import import_module

from ninja.utils import replace_path_param_notation

import competition.api
from competition.api.auth import TokenAuth
from competition.api.docs import DocumentedAPI, SwaggerPage
from competition.api.errors import add_error_handlers
from competition.api.parser import StrictParser
from competition.core.uploads import upload_rule
from scoring.language import _

api = DocumentedAPI(
    title="Podium",
    version="1",
    description=_(
        "Prediction competitions for courses. Make a token on [your account page](/account) and paste it "
        "under **Authorize**. **Try it out** acts on this site for real. Times are ISO 8601 with an offset."
    ),
    docs=SwaggerPage(),
    auth=TokenAuth(),
    parser=StrictParser(),
    urls_namespace="api",
)
add_error_handlers(api)
_upload_rules = {}
for module in pkgutil.iter_modules(competition.api.__path__, "competition.api."):
    if module.name != __name__ and (router := getattr(import_module(module.name), "router", None)):
        api.add_router("", router)
        for path, path_view in router.path_operations.items():
            for rule in filter(None, (upload_rule(each.view_func) for each in path_view.operations)):
                _upload_rules[replace_path_param_notation(path)] = rule

urls = api.urls
# Ninja puts a view of its own before a path's operations, and that is the one that the gateway finds.
for pattern in urls[0]:
    vars(pattern.callback)["upload_rule"] = _upload_rules.get(f"/{pattern.pattern}")

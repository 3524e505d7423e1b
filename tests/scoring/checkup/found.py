from scoring.checkup import check_up
from scoring.metrics import get_metric
from tests.scoring.preparing.tables import prepare


def findings(prepared, code, metric="mse", **options):
    return [
        found for found in check_up(prepared, get_metric(metric), **options).findings if found.code == code
    ]


def codes(prepared, metric="mse"):
    return {found.code for found in check_up(prepared, get_metric(metric)).findings}


def leaks(columns, metric="mse", **choices):
    return [found.column for found in findings(prepare(columns, metric, **choices), "leak", metric)]

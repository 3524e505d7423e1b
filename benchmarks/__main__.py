"""Runs each benchmark on a site of its own, and prints a Markdown table. Needs Linux and wrk."""

import argparse
import contextlib
import io
import os
import resource
import tempfile
from collections.abc import Iterator
from pathlib import Path

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"

import django

django.setup()

from benchmarks import boards, commands, forecasts, heavy, in_process, interfaces, marking, quantiles, uploads  # noqa: E402
from benchmarks.stage import Results, Stage  # noqa: E402
from benchmarks.yardsticks import reference_rate  # noqa: E402
from tests.support.services import Postgres, Redis  # noqa: E402
from tests.support.sites import Site  # noqa: E402

ON_A_SITE = {
    benchmark.__name__: benchmark
    for benchmark in (
        uploads.one_upload,
        uploads.rush,
        uploads.other_files,
        boards.reading,
        boards.watching,
        heavy.rescoring,
        heavy.revealing,
        heavy.behind_baselines,
        heavy.creating,
        forecasts.horizon,
        heavy.second_worker,
        interfaces.pages,
        interfaces.each_interface,
        marking.marking,
        commands.starting,
    )
}


@contextlib.contextmanager
def running_site(set_up: str) -> Iterator[Site]:
    with contextlib.ExitStack() as stack:
        services = {}
        if set_up == "scaled":
            postgres, redis = stack.enter_context(Postgres(Postgres.find_programs())), Redis()
            redis.start()
            stack.callback(redis.stop)
            services = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        site = Site(Path(stack.enter_context(tempfile.TemporaryDirectory())), **services)
        try:
            if services:
                site.start_worker()
            yield site.serve()
            if "Traceback" in site.output:
                raise RuntimeError(site.output)
        finally:
            with contextlib.redirect_stdout(io.StringIO()):
                site.stop()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["scoring", *ON_A_SITE], default=["scoring", *ON_A_SITE])
    parser.add_argument("--set-up", nargs="+", choices=["embedded", "scaled"], default=["embedded", "scaled"])
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (8192, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    rate = reference_rate()
    print(f"The reference serves {rate:,.0f} requests a second.\n")
    print("| Set-up | Work | Measured | Goal here | |\n|---|---|---|---|---|")
    if "scoring" in options.only:
        in_process.scoring(Results("no server", rate))
        forecasts.scoring(Results("no server", rate))
        quantiles.scoring(Results("no server", rate))
    for set_up in options.set_up:
        for name in (name for name in options.only if name in ON_A_SITE):
            with running_site(set_up) as site:
                ON_A_SITE[name](Stage(site, Results(set_up, rate)))


if __name__ == "__main__":
    main()

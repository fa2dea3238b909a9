"""`lq doctor`."""

from typing import Annotated

import typer

from bot.cli.shared import Refused, argument, settings_and_logs


def doctor(
    post: Annotated[str | None, typer.Option(metavar="LINK", help="Say what became of this post instead.")] = None,
) -> None:
    """Check that all is well, and name the fix for whatever is not. `lq run` may be running or not."""
    import asyncio

    from bot.cli.examination import examine
    from bot.operating.doctor.report import Report
    from config.addresses import post_id

    post = None if post is None else argument("--post", post_id, post)
    report = Report()
    with report.checking("settings"):
        asyncio.run(examine(report, settings_and_logs(), post))
    if report.failures:
        raise Refused(f"{report.failures} {'check' if report.failures == 1 else 'checks'} failed.")
    if post is None:
        print("No check failed.")

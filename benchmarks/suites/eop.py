"""Earth orientation. No installable library forecasts it, so there is no peer."""

from functools import partial

import tailcast as tc
from benchmarks.harness import Timing, timed, timed_command


def rows():
    whole = tc.eop.latest()
    yield Timing("`latest`", timed(tc.eop.latest), note="reads C04 and finals")
    for history in (whole[-5000:], whole):
        jobs = {
            "`forecast`": partial(tc.eop.forecast, history),
            '`forecast`, `method="excitation"`': partial(
                tc.eop.forecast, history, method="excitation"
            ),
            "`excitation`": partial(tc.eop.excitation, history),
            "`excitation`, Panteleev": partial(
                tc.eop.excitation, history, regularise=tc.eop.Panteleev()
            ),
            "`excitation`, Tikhonov": partial(
                tc.eop.excitation, history, regularise=tc.eop.Tikhonov(1e-3)
            ),
            "`decompose`": partial(tc.eop.decompose, history),
            "`zonal_tide`": partial(tc.eop.zonal_tide, history.index),
        }
        for job, work in jobs.items():
            yield Timing(f"{job}, {len(history):,} days", timed(work))
    yield Timing("`tailcast eop`", timed_command("eop"))
    yield Timing("`tailcast eop --wobbles`", timed_command("eop", "--wobbles"))

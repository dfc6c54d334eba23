import json
import shutil

from hermes_lens.data import paths
from hermes_lens.data.lens import Lens

from ..homes import DAY, NOW

MILLION = 1_000_000


def bill(home, id, model, provider=None, url=None, at=NOW - DAY, **columns):
    """A session of a million input tokens, so that its cost is the input price."""
    usual = {"input_tokens": MILLION, "api_call_count": 20, "source": "cli"}
    route = {"model": model, "billing_provider": provider, "billing_base_url": url}
    home.insert("sessions", id=id, started_at=at, **route, **usual | columns)


def side_task(home, session, model, provider="auto", url="", task="title_generation", **columns):
    usual = {"input_tokens": MILLION, "api_call_count": 2, "first_seen": NOW - DAY}
    route = {"model": model, "billing_provider": provider, "billing_base_url": url}
    home.insert("session_model_usage", session_id=session, task=task, **route, **usual | columns)


def stored(usd, status="estimated"):
    return {"estimated_cost_usd": usd, "cost_status": status}


def rows(**where):
    return {row.ref.id: row for row in Lens.open().sessions(since="all", **where)}


def costs(**where):
    return {id: row.usd and round(row.usd, 4) for id, row in rows(**where).items()}


def outcomes(**where):
    """By session: `spent`, `included`, `nothing` or `unpriced`."""

    def outcome(row):
        if row.usd is not None:
            return "spent" if row.usd else "nothing"
        return "included" if row.included_tokens else "unpriced"

    return {id: outcome(row) for id, row in rows(**where).items()}


def warnings_of(report):
    """But for the poor split, which a bill without messages always has."""
    return [warning for warning in report["warnings"] if "breakdown by category" not in warning]


def settings(text):
    paths.settings_file().parent.mkdir(exist_ok=True)
    paths.settings_file().write_text(text)


def delete_cache():
    shutil.rmtree(paths.cache_dir())


def models_dev(home, **providers):
    """Each provider is {model: input price}."""
    listed = {
        id: {
            "id": id,
            "models": {m: {"cost": {"input": p, "output": 4 * p}} for m, p in it.items()},
        }
        for id, it in providers.items()
    }
    return home.write("models_dev_cache.json", json.dumps(listed))

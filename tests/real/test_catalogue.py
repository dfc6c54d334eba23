"""The models that Hermes offers are priced, with no cached list in the home."""

import json

from hermes_lens.data.lens import Lens

from ..homes import HomeBuilder

CATALOGUE = """
import json
from hermes_cli import auth, models
offered = dict(models._PROVIDER_MODELS, openrouter=[m for m, _ in models.OPENROUTER_MODELS])
urls = {id: provider.inference_base_url for id, provider in auth.PROVIDER_REGISTRY.items()}
print(json.dumps([(m, id, urls.get(id)) for id, each in offered.items() for m in each]))
"""


def test_nine_in_ten_models_have_a_price_or_need_none(recent_hermes, tmp_path):
    offered = json.loads(recent_hermes.script(CATALOGUE))
    home = HomeBuilder(tmp_path / "catalogue")
    for id, (model, provider, url) in enumerate(offered):
        route = {"model": model, "billing_provider": provider, "billing_base_url": url}
        home.insert("sessions", id=id, started_at=1.8e9, input_tokens=1000, **route)
    rows = Lens.open(home.path).sessions(since="all")
    unpriced = [row.model for row in rows if row.unpriced_tokens]
    models = {row.model for row in rows}
    print(f"{len(unpriced)} of {len(rows)} routes, {len(set(unpriced))} of {len(models)} names")
    assert len(rows) == len(offered) > 300
    assert len(unpriced) <= 0.1 * len(rows), unpriced
    assert len(set(unpriced)) <= 0.1 * len(models), unpriced

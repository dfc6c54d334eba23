"""What Hermes does with one kind of session: every setting's replay rule, put together."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ..hermes.version import Release
from .limits import Limits
from .policies import CompactionPolicy, Origin, Recurrence, ReviewPolicy, Routing, ToolChoice
from .setting import Setting


class Conduct:
    def __init__(
        self,
        release: Release,
        origin: Origin,
        settings: Sequence[Setting],
        today: Mapping[str, Any],
    ) -> None:
        self.release, self.origin = release, origin
        self.tools, self.routing, self.reviews = ToolChoice(), Routing(), ReviewPolicy()
        self.compaction, self.recurrence = CompactionPolicy(release), Recurrence()
        having: dict[str, list[Setting]] = defaultdict(list)
        for setting in settings:
            for hook in setting.hooks:
                having[hook].append(setting)
        for setting in having["offer"]:
            setting.offer(self.tools, origin)
        for setting in having["route"]:
            setting.route(self.routing, origin)
        for setting in having["review"]:
            setting.review(self.reviews)
        for setting in having["compact"]:
            setting.compact(self.compaction)
        for setting in having["recur"]:
            setting.recur(self.recurrence, today.get(setting.key))
        # These rules need the conversation, so the rerun asks them as it goes.
        self.limits = Limits(release, having["resize"], today)
        self.skipping = having["skipped"]

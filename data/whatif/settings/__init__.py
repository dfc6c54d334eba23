"""Every key that a what-if replays. A new one is a subclass of `Setting` and a line here."""

from pkgutil import resolve_name

from ...hermes.version import note_new_key
from ..setting import Setting

# In the order in which they are listed, and in which their replay rules are asked.
_REGISTRY = (
    "tool_output:MaxBytes",
    "tool_output:MaxLines",
    "tool_output:MaxLineLength",
    "tool_output:MaxReadChars",
    "tool_output:McpResultChars",
    "tool_output:PageChars",
    "tool_loops:HardStop",
    "compression:CompressionEnabled",
    "compression:Threshold",
    "compression:ThresholdTokens",
    "compression:TargetRatio",
    "compression:ProtectLast",
    "compression:ProtectFirst",
    "compression:PruneTokens",
    "model_choice:DefaultModel",
    "model_choice:ContextLength",
    "model_choice:DelegateModel",
    "model_choice:DelegateProvider",
    "model_choice:SummaryModel",
    "model_choice:SummaryProvider",
    "background_review:ReviewModel",
    "background_review:ReviewProvider",
    "background_review:ReviewAddress",
    "background_review:ReviewsEnabled",
    "title_generation:TitlesEnabled",
    "background_review:MemoryNudge",
    "background_review:SkillNudge",
    "prompt_caching:CacheTtl",
    "tool_choice:DisabledToolsets",
    "tool_choice:ServerEnabled",
    "tool_choice:PlatformToolsets",
    "job_fields:JobModel",
    "model_choice:CronModel",
    "job_fields:JobSchedule",
    "job_fields:JobSkills",
    "job_fields:JobToolsets",
    "job_fields:JobEnabled",
)
SETTINGS: list[type[Setting]] = [resolve_name(f"{__name__}.{entry}") for entry in _REGISTRY]

for _setting in SETTINGS:
    note_new_key(_setting.pattern, _setting.since)

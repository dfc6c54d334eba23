"""The OpenAI SDK's clients, sending fewer tokens: `from hermes_lens.app.pipeline import OpenAI`."""

from importlib.util import find_spec

if not find_spec("openai"):
    raise ModuleNotFoundError("The pipeline client needs the extra: hermes-lens[pipeline]")

from ...data.pipeline_savings import Savings
from .client import AsyncOpenAI, OpenAI
from .completion import Pipeline

__all__ = ["AsyncOpenAI", "OpenAI", "Pipeline", "Savings"]

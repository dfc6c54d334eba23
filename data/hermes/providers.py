"""Hermes's providers: how each route is paid, and whose price list holds for it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from .model_names import has_closed_weights, is_named_free, spellings
from .records import UNKNOWN, Bill, Payment

# Ids and their aliases. Whatever address these have, a subscription or a log-in's quota pays.
_PLAN_PROVIDERS = re.compile(
    r"openai-codex|codex|chatgpt(-codex)?|github(-models?)?|(github-)?copilot(-acp(-agent)?)?"
    r"|.+-oauth|qwen-(portal|cli)|minimax-(portal|global)|(google-)?gemini-cli|solstice"
    r"|(opencode-)?go(-sub)?|ollama-cloud|kimi-for-coding|tencent-lkeap"
    r"|(alibaba|dashscope)-coding(-cn)?|.*(coding|token)-?plan(-cn)?"
)
# Some plans share an id with their vendor's metered API, and any can be a custom provider.
_PLAN_ADDRESSES = re.compile(
    r"(chatgpt\.com|(.+\.)?githubcopilot\.com|portal\.qwen\.ai|(api\.)?ollama\.com"
    r"|cloudcode-pa\.googleapis\.com|coding(-intl)?\.dashscope\.aliyuncs\.com"
    r"|token-plan[^/]*\.(aliyuncs|xiaomimimo)\.com)(?=/|$)"
    r"|api\.kimi\.com/coding|(api\.z\.ai|open\.bigmodel\.cn|ark\.[^/]+)/api/coding"
    r"|api\.stepfun\.(ai|com)/step_plan|opencode\.ai/zen/go|api\.lkeap\.cloud\.tencent\.com/plan"
)
_PLAN_UNLESS_ADDRESSED = ("stepfun", "step")
_PLAN_MODELS = re.compile(r"kimi-for-coding.*|.+[:-]cloud")  # Ollama relays the second to its cloud

# These run the model themselves, so they are no proxies.
_LOCAL_SERVERS = re.compile(r"lm-?studio|ollama|vllm|llama[-.]?cpp")
_LOCAL_SERVER_PORTS = (1234, 11434)
_LOCAL_DOMAINS = ("localhost", "local", "localdomain", "lan", "home", "internal", "home.arpa")
_TAILSCALE_DOMAIN, _TAILSCALE_NETWORK = "ts.net", "100.64.0.0/10"
_LOCAL_NETWORKS = [
    ip_network(network)
    for network in (
        *("127.0.0.0/8", "0.0.0.0/32", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"),
        *("169.254.0.0/16", _TAILSCALE_NETWORK, "::/127", "fc00::/7", "fe80::/10"),
    )
]


class Seller(NamedTuple):
    """Who publishes prices. It goes by its id at models.dev."""

    bundled: str  # its id in genai-prices
    providers: str  # Hermes's other ids for it
    domains: str
    makes: str = ""  # how the names of its own models begin


OPENROUTER, NOUS = "openrouter", "nous"
SELLERS = {
    OPENROUTER: Seller(OPENROUTER, NOUS, "openrouter.ai nousresearch.com"),
    "anthropic": Seller("anthropic", "claude claude-code", "anthropic.com", "claude"),
    "openai": Seller("openai", "openai-api", "openai.com", "gpt o- chatgpt codex"),
    "google": Seller("google", "gemini vertex google-vertex", "googleapis.com", "gemini"),
    "xai": Seller("x-ai", "x-ai x.ai grok", "x.ai", "grok"),
    "deepseek": Seller("deepseek", "deep-seek", "deepseek.com", "deepseek"),
    "zai": Seller("zai", "glm z-ai z.ai zhipu", "z.ai", "glm"),
    "zhipuai": Seller("zhipuai", "", "bigmodel.cn"),
    "moonshotai": Seller(
        "moonshotai", "kimi kimi-coding kimi-coding-cn moonshot", "moonshot.ai moonshot.cn", "kimi"
    ),
    "minimax": Seller("minimax", "minimax-cn", "minimax.io minimaxi.com", "minimax"),
    "alibaba": Seller("", "alibaba-cn dashscope aliyun qwen", "aliyuncs.com", "qwen"),
    "xiaomi": Seller("", "mimo xiaomi-mimo", "xiaomimimo.com", "mimo"),
    "mistral": Seller("mistral", "", "mistral.ai", "mistral codestral devstral magistral"),
    "meta": Seller("meta", "meta-ai muse", "meta.ai", "muse"),
    "amazon-bedrock": Seller("aws", "bedrock aws aws-bedrock amazon", "amazonaws.com", "nova"),
    "azure": Seller("azure", "azure-foundry", "azure.com"),
    "fireworks-ai": Seller("fireworks", "fireworks fw", "fireworks.ai"),
    "novita-ai": Seller("novita", "novita novitaai", "novita.ai"),
    "togetherai": Seller("together", "together", "together.xyz together.ai"),
    "groq": Seller("groq", "", "groq.com"),
    "cerebras": Seller("cerebras", "", "cerebras.ai"),
    "perplexity": Seller("perplexity", "", "perplexity.ai", "sonar"),
    "cohere": Seller("cohere", "", "cohere.ai cohere.com", "command"),
    "arcee": Seller("arcee", "arcee-ai arceeai", "arcee.ai", "trinity"),
    "opencode": Seller("", "opencode-zen zen", "opencode.ai"),
    "kilo": Seller("", "kilocode kilo-code kilo-gateway", "kilo.ai"),
    "vercel": Seller("", "ai-gateway vercel-ai-gateway", "vercel.sh"),
    "huggingface": Seller("", "hf hugging-face", "huggingface.co"),
    "deepinfra": Seller("", "deep-infra", "deepinfra.com"),
    "nebius": Seller("", "nebius-token-factory", "nebius.com"),
    "nvidia": Seller("", "nim nvidia-nim", "nvidia.com"),
}


@lru_cache(256)
def address_of(base_url: str) -> str:
    """Its host and port, and its path where that names a plan. The rest may hold a key."""
    try:
        url = urlsplit(base_url.strip().lower())
        host, port = url.hostname, url.port
    except ValueError:
        return ""
    # An `@` past the host shows a password with a `/` in it, and what looks like a host is not.
    is_cut = base_url.count("@") > url.netloc.count("@")
    if url.scheme not in ("http", "https") or not host or is_cut:
        return ""
    host = f"[{host}]" if ":" in host else host.rstrip(".")
    if plan := _PLAN_ADDRESSES.match(host + url.path):
        return plan[0]
    return host if port in (None, 80, 443) else f"{host}:{port}"


def payment_of(bill: Bill, chosen: Mapping[str, Payment], has_own_price: bool = False) -> Payment:
    """How a bill is paid. `chosen` is the user's word, by `route_key`, and it is final."""
    if chosen:
        for name in _names_of_route(bill):
            if name in chosen:
                return chosen[name]
    if bill.invoiced and bill.cost:
        return "metered"
    if bill.included:  # Hermes prices none of that, so a cost is of calls on another route
        return "metered" if bill.cost else "plan"
    payment = _usual_payment(bill.provider, bill.address, bill.model, bool(bill.cost))
    return "metered" if has_own_price and payment != "plan" else payment


def route_key(name: str) -> str:
    """A provider, host, base URL or model, as the settings may spell it."""
    return address_of(name) or name.strip().lower()


def _names_of_route(bill: Bill) -> tuple[str, ...]:
    """The narrowest first."""
    model, provider = bill.model.lower(), bill.provider.lower()
    models = model, model.rpartition("/")[2]
    return *models, bill.address, _host(bill.address), provider, provider.removeprefix("custom:")


@lru_cache(1024)
def _usual_payment(provider: str, address: str, model: str, has_cost: bool) -> Payment:
    provider = _provider_id(provider)
    if _is_plan(provider, address) or _PLAN_MODELS.fullmatch(model.lower()):
        return "plan"
    if not has_closed_weights(model):
        if _is_local_server(provider, address):
            return "local"
        is_local = _is_local(_host(address)) if address else provider == "local"
        if is_local and not has_cost:  # a cost shows a proxy to a provider that charges
            return "local"
    # Hermes does not price a free model, so a cost is of another model in the same session.
    return "free" if is_named_free(model) and not has_cost else "metered"


def _provider_id(provider: str) -> str:
    return provider.lower().replace("_", "-")


def _is_plan(provider: str, address: str) -> bool:
    if _PLAN_PROVIDERS.fullmatch(provider) and not provider.startswith("custom:"):
        return True
    return bool(_PLAN_ADDRESSES.match(address)) if address else provider in _PLAN_UNLESS_ADDRESSED


def _is_local_server(provider: str, address: str) -> bool:
    if _LOCAL_SERVERS.fullmatch(provider.removeprefix("custom:")):
        return not _seller_at(address)
    is_usual_port = any(address.endswith(f":{port}") for port in _LOCAL_SERVER_PORTS)
    return is_usual_port and _is_local(_host(address))


def _host(address: str) -> str:
    return re.sub(r":\d+$", "", address.partition("/")[0])


def _is_local(host: str) -> bool:
    try:
        number = ip_address(host.strip("[]"))
    except ValueError:
        return "." not in host or _is_within(host, *_LOCAL_DOMAINS, _TAILSCALE_DOMAIN)
    number = getattr(number, "ipv4_mapped", None) or number
    return any(number in network for network in _LOCAL_NETWORKS)


def _is_within(host: str, *domains: str) -> bool:
    return any(f".{host}".endswith(f".{domain}") for domain in domains)


@lru_cache(256)
def seller_of(provider: str, address: str = "") -> str:
    """Whose prices hold on a route. "" for a plan, or where only the model can tell."""
    provider = _provider_id(provider)
    if _is_plan(provider, address):
        return ""
    if seller := _seller_at(address):
        return seller
    if provider.startswith(("custom", "auto", "local")) or _LOCAL_SERVERS.fullmatch(provider):
        return ""
    known = (id for id, seller in SELLERS.items() if provider in seller.providers.split())
    return next(known, provider.replace(" ", "-"))  # Hermes takes any id of models.dev


@lru_cache(256)
def provider_name(provider: str, address: str = "") -> str:
    """Who sends the bill: Hermes's id for it, unless the address is another seller's."""
    provider = _provider_id(provider)
    if provider in ("", "auto", "main"):
        provider = UNKNOWN
    if _is_within(_host(address), "nousresearch.com"):  # it only shares OpenRouter's prices
        return NOUS
    if _is_plan(provider, address):
        return _host(address) if is_unnamed(provider) and address else provider
    seller = _seller_at(address)
    return seller if seller and seller != seller_of(provider) else provider


def is_unnamed(provider: str) -> bool:
    """Whether a provider's name leaves open who is behind it, as with a proxy."""
    return provider == UNKNOWN or provider.startswith(("custom", "local"))


def _seller_at(address: str) -> str:
    host = _host(address)
    return next((id for id, it in SELLERS.items() if _is_within(host, *it.domains.split())), "")


def maker_of(model: str) -> str:
    """The seller that makes this model, or ""."""
    name = spellings(model).usual
    return next((id for id, it in SELLERS.items() if name.startswith(tuple(it.makes.split()))), "")
